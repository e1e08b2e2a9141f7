/* Unsaved work is written to the work directory shortly after each change. */
#include "project/project.h"

#include <glib/gstdio.h>

#define DELAY_MILLISECONDS 1000
#define FILE_NAME "recovery"
/* Version; the program's path, whether it is a draft, its text; the pool's path and text; sources by path;
 * and by path, the checksum of the version that each edited file is based on. Version 1 lacks the last. */
#define FORMAT "(uaybsaysa(ays)a(ays))"
#define FORMAT_1 "(uaybsaysa(ays))"
#define VERSION 2

static void add_base(GVariantBuilder *bases, const ThWatchedFile *file, bool is_edited)
{
    if (is_edited || file->has_conflict)
        g_variant_builder_add(bases, "(^ays)", file->path, file->checksum);
}

static gboolean write_recovery(void *data)
{
    ThProject *self = data;
    g_autofree char *path = g_build_filename(self->work_dir->path, FILE_NAME, NULL);
    g_autoptr(GList) buffers = g_hash_table_get_values(self->sources);
    GVariantBuilder sources, bases;

    self->recovery_timeout = 0;
    if (!th_project_is_modified(self)) {
        g_unlink(path);
        return G_SOURCE_REMOVE;
    }
    g_variant_builder_init(&sources, G_VARIANT_TYPE("a(ays)"));
    g_variant_builder_init(&bases, G_VARIANT_TYPE("a(ays)"));
    add_base(&bases, self->program_file, !g_str_equal(self->program_text, self->saved_program_text));
    add_base(&bases, self->pool_file, !g_str_equal(self->pool_text, self->saved_pool_text));
    for (const GList *buffer = buffers; buffer; buffer = buffer->next) {
        g_autofree char *text =
            gtk_text_buffer_get_modified(buffer->data) ? th_source_buffer_text(buffer->data) : NULL;
        if (text)
            g_variant_builder_add(&sources, "(^ays)", th_source_buffer_path(buffer->data), text);
        add_base(&bases, th_source_buffer_file(buffer->data), text);
    }
    g_autoptr(GVariant) state = g_variant_ref_sink(
        g_variant_new("(u^aybs^aysa(ays)a(ays))", VERSION, self->program->path, self->is_draft,
                      self->program_text, self->pool->path, self->pool_text, &sources, &bases));
    g_file_set_contents(path, g_variant_get_data(state), (gssize)g_variant_get_size(state), NULL);
    return G_SOURCE_REMOVE;
}

void th_project_schedule_recovery(ThProject *self)
{
    if (self->recovery_timeout == 0)
        self->recovery_timeout = g_timeout_add(DELAY_MILLISECONDS, write_recovery, self);
}

/* Returns NULL for a file that was not edited. Version 1 does not say, so any file there may be newer. */
static const char *find_base(GVariant *state, const char *path)
{
    if (!g_variant_is_of_type(state, G_VARIANT_TYPE(FORMAT)))
        return "";

    g_autoptr(GVariant) bases = g_variant_get_child_value(state, g_variant_n_children(state) - 1);
    const char *edited, *checksum;
    GVariantIter each;
    for (g_variant_iter_init(&each, bases); g_variant_iter_next(&each, "(^&ay&s)", &edited, &checksum);) {
        if (g_str_equal(edited, path))
            return checksum;
    }
    return NULL;
}

static void restore(ThProject *self, ThDocument *document, ThWatchedFile *file, const char *text,
                    const char *base)
{
    g_autoptr(ThDocument) recovered =
        base ? th_document_parse(document->path, text, strlen(text), NULL) : NULL;

    if (!recovered)
        return;
    th_edit_assign(self->history, document->root, recovered->root);
    th_project_commit(self, 0);
    th_watched_file_rebase(file, base);
    th_project_look_at_disk(self, file);
}

/* As an edit, since a buffer whose text is merely set counts as saved. */
static void restore_source(ThSourceBuffer *source, const char *text, const char *base)
{
    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(source);
    GtkTextIter start, end;

    gtk_text_buffer_get_bounds(buffer, &start, &end);
    gtk_text_buffer_begin_user_action(buffer);
    gtk_text_buffer_delete(buffer, &start, &end);
    gtk_text_buffer_insert(buffer, &start, text, -1);
    gtk_text_buffer_end_user_action(buffer);
    th_watched_file_rebase(th_source_buffer_file(source), base ? base : "");
}

/* A file whose place has gone comes back on the work directory, so that its text is not lost with it. */
static char *put_on_work_dir(const ThWorkDir *work_dir, const char *path, const char *text)
{
    g_autofree char *name = g_path_get_basename(path);
    char *spare = g_build_filename(work_dir->path, name, NULL);

    g_file_set_contents(spare, text, -1, NULL);
    return spare;
}

static ThProject *recover(ThWorkDir *work_dir, GVariant *state)
{
    const char *path, *text, *pool_path, *pool_text, *source_path, *source_text;
    g_autoptr(GVariantIter) sources = NULL;
    gboolean is_draft;

    g_variant_get_child(state, 1, "^&ay", &path);
    g_variant_get_child(state, 2, "b", &is_draft);
    g_variant_get_child(state, 3, "&s", &text);
    g_variant_get_child(state, 4, "^&ay", &pool_path);
    g_variant_get_child(state, 5, "&s", &pool_text);
    g_variant_get_child(state, 6, "a(ays)", &sources);
    ThProject *self = th_project_open_on(work_dir, path, is_draft, NULL);
    g_autofree char *spare = self ? NULL : put_on_work_dir(work_dir, path, text);
    if (!self && !(self = th_project_open_on(work_dir, spare, true, NULL)))
        return NULL;

    self->draft_has_work = self->is_draft;
    if (!g_str_equal(pool_path, self->pool->path))
        th_project_open_pool(self, pool_path, NULL);
    restore(self, self->program, self->program_file, text, find_base(state, path));
    restore(self, self->pool, self->pool_file, pool_text, spare ? "" : find_base(state, pool_path));
    while (g_variant_iter_next(sources, "(^&ay&s)", &source_path, &source_text)) {
        ThSourceBuffer *buffer = th_project_source(self, source_path, NULL);
        if (buffer)
            restore_source(buffer, source_text, find_base(state, source_path));
        else
            g_free(put_on_work_dir(work_dir, source_path, source_text));
    }
    return self;
}

/* Returns NULL for a later version. */
static GVariant *parse_state(GBytes *bytes)
{
    guint32 version = 0;

    if (g_bytes_get_size(bytes) >= sizeof version)
        memcpy(&version, g_bytes_get_data(bytes, NULL), sizeof version);
    if (version != 1 && version != VERSION)
        return NULL;
    return g_variant_ref_sink(
        g_variant_new_from_bytes(G_VARIANT_TYPE(version == 1 ? FORMAT_1 : FORMAT), bytes, FALSE));
}

GPtrArray *th_projects_recover(void)
{
    g_autoptr(GPtrArray) work_dirs = th_work_dirs_abandoned();
    GPtrArray *projects = g_ptr_array_new_with_free_func(g_object_unref);

    for (guint i = 0; i < work_dirs->len; i++) {
        ThWorkDir *work_dir = work_dirs->pdata[i];
        g_autoptr(GFile) file = g_file_new_build_filename(work_dir->path, FILE_NAME, NULL);
        g_autoptr(GBytes) bytes = g_file_load_bytes(file, NULL, NULL, NULL);
        g_autoptr(GVariant) state = bytes ? parse_state(bytes) : NULL;
        ThProject *project = state ? recover(work_dir, state) : NULL;
        if (project)
            g_ptr_array_add(projects, project);
        else
            (bytes ? th_work_dir_free : th_work_dir_remove)(work_dir);
    }
    return projects;
}
