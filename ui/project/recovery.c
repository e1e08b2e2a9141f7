/* Unsaved work is written to the desk shortly after each change. */
#include "project/project.h"

#include <glib/gstdio.h>

#define DELAY_MILLISECONDS 1000
#define FILE_NAME "recovery"
/* Version; the program's path, whether it is a draft, its text; the pool's path and text; sources by path. */
#define FORMAT "(uaybsaysa(ays))"
#define VERSION 1

static gboolean write_recovery(void *data)
{
    ThProject *self = data;
    g_autofree char *path = g_build_filename(self->desk->path, FILE_NAME, NULL);
    g_autoptr(GList) buffers = g_hash_table_get_values(self->sources);
    GVariantBuilder sources;

    self->recovery_timeout = 0;
    if (!th_project_is_modified(self)) {
        g_unlink(path);
        return G_SOURCE_REMOVE;
    }
    g_variant_builder_init(&sources, G_VARIANT_TYPE("a(ays)"));
    for (const GList *buffer = buffers; buffer; buffer = buffer->next) {
        g_autofree char *text =
            gtk_text_buffer_get_modified(buffer->data) ? th_source_buffer_text(buffer->data) : NULL;
        if (text)
            g_variant_builder_add(&sources, "(^ays)", th_source_buffer_path(buffer->data), text);
    }
    g_autoptr(GVariant) state =
        g_variant_ref_sink(g_variant_new("(u^aybs^aysa(ays))", VERSION, self->program->path, self->is_draft,
                                         self->program_text, self->pool->path, self->pool_text, &sources));
    g_file_set_contents(path, g_variant_get_data(state), (gssize)g_variant_get_size(state), NULL);
    return G_SOURCE_REMOVE;
}

void th_project_schedule_recovery(ThProject *self)
{
    if (self->recovery_timeout == 0)
        self->recovery_timeout = g_timeout_add(DELAY_MILLISECONDS, write_recovery, self);
}

static void restore(ThProject *self, ThDocument *document, const char *text)
{
    g_autoptr(ThDocument) recovered = th_document_parse(document->path, text, strlen(text), NULL);

    if (recovered)
        th_edit_assign(self->history, document->root, recovered->root);
}

/* As an edit, since a buffer whose text is merely set counts as saved. */
static void restore_source(GtkTextBuffer *buffer, const char *text)
{
    GtkTextIter start, end;

    gtk_text_buffer_get_bounds(buffer, &start, &end);
    gtk_text_buffer_begin_user_action(buffer);
    gtk_text_buffer_delete(buffer, &start, &end);
    gtk_text_buffer_insert(buffer, &start, text, -1);
    gtk_text_buffer_end_user_action(buffer);
}

/* A file whose place has gone comes back on the desk, so that its text is not lost with it. */
static char *put_on_desk(const ThDesk *desk, const char *path, const char *text)
{
    g_autofree char *name = g_path_get_basename(path);
    char *spare = g_build_filename(desk->path, name, NULL);

    g_file_set_contents(spare, text, -1, NULL);
    return spare;
}

static ThProject *recover(ThDesk *desk, GVariant *state)
{
    const char *path, *text, *pool_path, *pool_text, *source_path, *source_text;
    g_autoptr(GVariantIter) sources = NULL;
    gboolean is_draft;
    guint32 version;

    g_variant_get(state, "(u^&ayb&s^&ay&sa(ays))", &version, &path, &is_draft, &text, &pool_path, &pool_text,
                  &sources);
    if (version != VERSION)
        return NULL;
    ThProject *self = th_project_open_on(desk, path, is_draft, NULL);
    g_autofree char *spare = self ? NULL : put_on_desk(desk, path, text);
    if (!self && !(self = th_project_open_on(desk, spare, true, NULL)))
        return NULL;

    self->draft_has_work = self->is_draft;
    if (!g_str_equal(pool_path, self->pool->path))
        th_project_open_pool(self, pool_path, NULL);
    restore(self, self->program, text);
    restore(self, self->pool, pool_text);
    while (g_variant_iter_next(sources, "(^&ay&s)", &source_path, &source_text)) {
        ThSourceBuffer *buffer = th_project_source(self, source_path, NULL);
        if (buffer)
            restore_source(GTK_TEXT_BUFFER(buffer), source_text);
        else
            g_free(put_on_desk(desk, source_path, source_text));
    }
    th_project_commit(self, 0);
    return self;
}

GPtrArray *th_projects_recover(void)
{
    g_autoptr(GPtrArray) desks = th_desks_abandoned();
    GPtrArray *projects = g_ptr_array_new_with_free_func(g_object_unref);

    for (guint i = 0; i < desks->len; i++) {
        ThDesk *desk = desks->pdata[i];
        g_autoptr(GFile) file = g_file_new_build_filename(desk->path, FILE_NAME, NULL);
        g_autoptr(GBytes) bytes = g_file_load_bytes(file, NULL, NULL, NULL);
        g_autoptr(GVariant) state =
            bytes ? g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(FORMAT), bytes, FALSE)) : NULL;
        ThProject *project = state ? recover(desk, state) : NULL;
        if (project)
            g_ptr_array_add(projects, project);
        else
            (state ? th_desk_free : th_desk_clear_away)(desk);
    }
    return projects;
}
