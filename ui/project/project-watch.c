/* Following what other programs do to a project's files. */
#include "editing/borrowed.h"
#include "project/project.h"

#include <glib/gi18n.h>

static ThDocument *document_of(ThProject *self, const ThWatchedFile *file)
{
    return file == self->pool_file ? self->pool : self->program;
}

static char **saved_text_of(ThProject *self, const ThWatchedFile *file)
{
    return file == self->pool_file ? &self->saved_pool_text : &self->saved_program_text;
}

/* With NULL, whatever the editor has counts as unsaved. */
static void set_saved(ThProject *self, ThWatchedFile *file, ThDocument *saved)
{
    g_free(*saved_text_of(self, file));
    *saved_text_of(self, file) = saved ? th_document_to_string(saved) : g_strdup("");
    th_watched_file_accept(file);
}

void th_project_adopt(ThProject *self, ThWatchedFile *file, ThDocument *other)
{
    ThDocument *document = document_of(self, file);

    g_free(document->after);
    document->after = g_strdup(other->after);
    document->crlf = other->crlf;
    set_saved(self, file, other);
    th_edit_assign(self->history, document->root, other->root);
    th_project_commit(self, 0);
}

static ThDocument *load_again(ThProject *self, const ThWatchedFile *file, GError **error)
{
    return th_load_for_editing(file->path, document_of(self, file)->root->tag, error);
}

void th_project_look_at_disk(ThProject *self, ThWatchedFile *file)
{
    if (!th_watched_file_has_changed(file)) {
        th_watched_file_set_conflict(file, false);
        return;
    }

    const char *own = file == self->pool_file ? self->pool_text : self->program_text;
    const char *saved = *saved_text_of(self, file);
    g_autoptr(ThDocument) fresh = load_again(self, file, NULL);
    g_autofree char *theirs = fresh ? th_document_to_string(fresh) : NULL;
    g_autofree char *name = g_filename_display_basename(file->path);

    if (g_strcmp0(theirs, own) == 0 || (g_strcmp0(theirs, saved) == 0 && !file->has_conflict)) {
        set_saved(self, file, fresh);
        th_project_state_changed(self);
    } else if (file->has_conflict || !g_str_equal(own, saved)) {
        th_watched_file_set_conflict(file, true);
    } else if (fresh) {
        th_project_adopt(self, file, fresh);
        th_project_notice(self, _("“%s” changed on disk and was reloaded. Undo brings your version back."),
                          name);
    } else {
        th_project_notice(
            self, _("“%s” changed on disk, but cannot be read. This is the last version that could."), name);
    }
}

static void watch_file(ThProject *self, ThWatchedFile **file, const char *path)
{
    if (*file && g_str_equal((*file)->path, path))
        return;
    g_clear_object(file);
    *file = th_watched_file_new(path);
    g_signal_connect_object(*file, "written", G_CALLBACK(th_project_look_at_disk), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(*file, "conflict-changed", G_CALLBACK(th_project_state_changed), self,
                            G_CONNECT_SWAPPED);
}

void th_project_watch(ThProject *self)
{
    watch_file(self, &self->program_file, self->program->path);
    watch_file(self, &self->pool_file, self->pool->path);
}

static gboolean has_conflict(void *path, void *buffer, void *data)
{
    return th_source_buffer_file(buffer)->has_conflict;
}

ThWatchedFile *th_project_conflict(ThProject *self)
{
    ThSourceBuffer *source = g_hash_table_find(self->sources, has_conflict, NULL);

    return self->program_file->has_conflict ? self->program_file
           : self->pool_file->has_conflict  ? self->pool_file
           : source                         ? th_source_buffer_file(source)
                                            : NULL;
}

void th_project_keep_own(ThProject *self, ThWatchedFile *file)
{
    GtkTextBuffer *source = g_hash_table_lookup(self->sources, file->path);

    if (source) {
        gtk_text_buffer_set_modified(source, TRUE);
        th_watched_file_accept(file);
    } else {
        set_saved(self, file, NULL);
    }
}

bool th_project_reload(ThProject *self, ThWatchedFile *file, GError **error)
{
    ThSourceBuffer *source = g_hash_table_lookup(self->sources, file->path);
    g_autoptr(ThDocument) fresh = source ? NULL : load_again(self, file, error);

    if (fresh)
        th_project_adopt(self, file, fresh);
    return source ? th_source_buffer_reload(source, error) : fresh != NULL;
}

static void on_lender_changed(ThProject *self, GFile *file, GFile *other, GFileMonitorEvent event)
{
    if (event == G_FILE_MONITOR_EVENT_CHANGES_DONE_HINT || event == G_FILE_MONITOR_EVENT_DELETED)
        th_project_refresh(self);
}

void th_project_borrow(ThProject *self, ThDocumentCache *cache)
{
    g_autoptr(GPtrArray) paths = th_borrow_routines_with_cache(self->program, cache);

    if (!self->lenders)
        self->lenders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_object_unref);
    for (guint i = 0; i < paths->len; i++) {
        if (g_hash_table_contains(self->lenders, paths->pdata[i]))
            continue;
        g_autoptr(GFile) file = g_file_new_for_path(paths->pdata[i]);
        GFileMonitor *monitor = g_file_monitor_file(file, G_FILE_MONITOR_NONE, NULL, NULL);
        if (!monitor)
            continue;
        g_signal_connect_object(monitor, "changed", G_CALLBACK(on_lender_changed), self, G_CONNECT_SWAPPED);
        g_hash_table_insert(self->lenders, g_strdup(paths->pdata[i]), monitor);
    }
}
