#include "project/source-buffer.h"

#include <adwaita.h>
#include <glib/gi18n.h>

struct _ThSourceBuffer {
    GtkSourceBuffer parent;
    char *path;
    GtkSourceFile *file;
    GFileMonitor *monitor;
    char *checksum; /* Of the file, when it was last read or written. */
    bool has_conflict;
};

G_DEFINE_FINAL_TYPE(ThSourceBuffer, th_source_buffer, GTK_SOURCE_TYPE_BUFFER)

static void keep_result(GObject *source, GAsyncResult *result, void *place)
{
    *(GAsyncResult **)place = g_object_ref(result);
}

/* GtkSourceView keeps a file's encoding and line ends, but only works asynchronously. Sources are small, so
 * it is waited for, in a context of its own in which nothing else can happen. */
static bool transfer(ThSourceBuffer *self, bool saving, GError **error)
{
    g_autoptr(GMainContext) context = g_main_context_new();
    g_autoptr(GAsyncResult) result = NULL;
    g_autoptr(GtkSourceFileSaver) saver =
        saving ? gtk_source_file_saver_new(GTK_SOURCE_BUFFER(self), self->file) : NULL;
    g_autoptr(GtkSourceFileLoader) loader =
        saving ? NULL : gtk_source_file_loader_new(GTK_SOURCE_BUFFER(self), self->file);

    g_main_context_push_thread_default(context);
    if (saving) {
        gtk_source_file_saver_set_flags(saver, GTK_SOURCE_FILE_SAVER_FLAGS_IGNORE_MODIFICATION_TIME);
        gtk_source_file_saver_save_async(saver, G_PRIORITY_DEFAULT, NULL, NULL, NULL, NULL, keep_result,
                                         &result);
    } else {
        gtk_source_file_loader_load_async(loader, G_PRIORITY_DEFAULT, NULL, NULL, NULL, NULL, keep_result,
                                          &result);
    }
    while (!result)
        g_main_context_iteration(context, TRUE);
    g_main_context_pop_thread_default(context);
    return saving ? gtk_source_file_saver_save_finish(saver, result, error)
                  : gtk_source_file_loader_load_finish(loader, result, error);
}

static char *checksum_on_disk(ThSourceBuffer *self)
{
    g_autoptr(GBytes) bytes = g_file_load_bytes(gtk_source_file_get_location(self->file), NULL, NULL, NULL);
    return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, bytes) : NULL;
}

void th_source_buffer_keep_own(ThSourceBuffer *self)
{
    g_free(self->checksum);
    self->checksum = checksum_on_disk(self);
    self->has_conflict = false;
    g_signal_emit_by_name(self, "disk-changed");
}

bool th_source_buffer_reload(ThSourceBuffer *self, GError **error)
{
    GtkTextBuffer *buffer = GTK_TEXT_BUFFER(self);
    GtkTextIter cursor;

    gtk_text_buffer_get_iter_at_mark(buffer, &cursor, gtk_text_buffer_get_insert(buffer));
    int line = gtk_text_iter_get_line(&cursor);
    if (!transfer(self, false, error))
        return false;
    gtk_text_buffer_get_iter_at_line(buffer, &cursor, line);
    gtk_text_buffer_place_cursor(buffer, &cursor);
    th_source_buffer_keep_own(self);
    return true;
}

static void look_at_disk(ThSourceBuffer *self)
{
    g_autofree char *checksum = checksum_on_disk(self);

    if (!checksum || g_strcmp0(checksum, self->checksum) == 0)
        return;
    if (gtk_text_buffer_get_modified(GTK_TEXT_BUFFER(self)) || !th_source_buffer_reload(self, NULL)) {
        self->has_conflict = true;
        g_signal_emit_by_name(self, "disk-changed");
    }
}

bool th_source_buffer_save(ThSourceBuffer *self, GError **error)
{
    look_at_disk(self);
    if (!gtk_text_buffer_get_modified(GTK_TEXT_BUFFER(self)))
        return true;
    if (self->has_conflict) {
        g_set_error(
            error, G_IO_ERROR, G_IO_ERROR_WRONG_ETAG,
            _("“%s” was also changed by another program. Choose on the Code page which version to keep."),
            self->path);
        return false;
    }
    if (!transfer(self, true, error))
        return false;
    th_source_buffer_keep_own(self);
    return true;
}

static void on_file_changed(ThSourceBuffer *self, GFile *file, GFile *other, GFileMonitorEvent event)
{
    if (event == G_FILE_MONITOR_EVENT_CHANGES_DONE_HINT)
        look_at_disk(self);
}

static void follow_style(ThSourceBuffer *self)
{
    bool dark = adw_style_manager_get_dark(adw_style_manager_get_default());

    gtk_source_buffer_set_style_scheme(
        GTK_SOURCE_BUFFER(self),
        gtk_source_style_scheme_manager_get_scheme(gtk_source_style_scheme_manager_get_default(),
                                                   dark ? "Adwaita-dark" : "Adwaita"));
}

ThSourceBuffer *th_source_buffer_open(const char *path, GError **error)
{
    const char *language = g_str_has_suffix(path, ".c") || g_str_has_suffix(path, ".h") ? "c" : "fortran";
    g_autoptr(GFile) location = g_file_new_for_path(path);
    g_autoptr(ThSourceBuffer) self = g_object_new(
        TH_TYPE_SOURCE_BUFFER, "language",
        gtk_source_language_manager_get_language(gtk_source_language_manager_get_default(), language), NULL);

    self->path = g_strdup(path);
    gtk_source_file_set_location(self->file, location);
    if (!th_source_buffer_reload(self, error))
        return NULL;
    self->monitor = g_file_monitor_file(location, G_FILE_MONITOR_NONE, NULL, NULL);
    if (self->monitor)
        g_signal_connect_object(self->monitor, "changed", G_CALLBACK(on_file_changed), self,
                                G_CONNECT_SWAPPED);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark", G_CALLBACK(follow_style), self,
                            G_CONNECT_SWAPPED);
    follow_style(self);
    return g_steal_pointer(&self);
}

const char *th_source_buffer_path(ThSourceBuffer *self)
{
    return self->path;
}

char *th_source_buffer_text(ThSourceBuffer *self)
{
    char *text;

    g_object_get(self, "text", &text, NULL);
    return text;
}

bool th_source_buffer_has_conflict(ThSourceBuffer *self)
{
    return self->has_conflict;
}

static void th_source_buffer_finalize(GObject *object)
{
    ThSourceBuffer *self = TH_SOURCE_BUFFER(object);

    g_clear_object(&self->monitor);
    g_object_unref(self->file);
    g_free(self->checksum);
    g_free(self->path);
    G_OBJECT_CLASS(th_source_buffer_parent_class)->finalize(object);
}

static void th_source_buffer_class_init(ThSourceBufferClass *class)
{
    G_OBJECT_CLASS(class)->finalize = th_source_buffer_finalize;
    g_signal_new("disk-changed", TH_TYPE_SOURCE_BUFFER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                 0);
}

static void th_source_buffer_init(ThSourceBuffer *self)
{
    self->file = gtk_source_file_new();
}
