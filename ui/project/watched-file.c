/* Telling by a checksum whether a file is still the version that the editor knows. */
#include "project/watched-file.h"

#include <glib/gi18n.h>

G_DEFINE_FINAL_TYPE(ThWatchedFile, th_watched_file, G_TYPE_OBJECT)

static char *checksum_on_disk(const ThWatchedFile *self)
{
    g_autoptr(GFile) file = g_file_new_for_path(self->path);
    g_autoptr(GBytes) bytes = g_file_load_bytes(file, NULL, NULL, NULL);

    return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA1, bytes) : g_strdup("");
}

static void on_changed(ThWatchedFile *self, GFile *file, GFile *other, GFileMonitorEvent event)
{
    if (event == G_FILE_MONITOR_EVENT_CHANGES_DONE_HINT)
        g_signal_emit_by_name(self, "written");
}

ThWatchedFile *th_watched_file_new(const char *path)
{
    ThWatchedFile *self = g_object_new(TH_TYPE_WATCHED_FILE, NULL);
    g_autoptr(GFile) file = g_file_new_for_path(path);

    self->path = g_strdup(path);
    self->checksum = checksum_on_disk(self);
    self->monitor = g_file_monitor_file(file, G_FILE_MONITOR_NONE, NULL, NULL);
    if (self->monitor)
        g_signal_connect_object(self->monitor, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
    return self;
}

bool th_watched_file_has_changed(ThWatchedFile *self)
{
    g_autofree char *checksum = checksum_on_disk(self);
    return checksum[0] != '\0' && !g_str_equal(checksum, self->checksum);
}

void th_watched_file_set_conflict(ThWatchedFile *self, bool has_conflict)
{
    if (self->has_conflict == has_conflict)
        return;
    self->has_conflict = has_conflict;
    g_signal_emit_by_name(self, "conflict-changed");
}

void th_watched_file_accept(ThWatchedFile *self)
{
    g_free(self->checksum);
    self->checksum = checksum_on_disk(self);
    th_watched_file_set_conflict(self, false);
}

void th_watched_file_rebase(ThWatchedFile *self, const char *checksum)
{
    g_free(self->checksum);
    self->checksum = g_strdup(checksum);
    th_watched_file_set_conflict(self, th_watched_file_has_changed(self));
}

bool th_watched_file_may_be_written(ThWatchedFile *self, GError **error)
{
    g_autofree char *name = g_filename_display_basename(self->path);

    if (self->has_conflict)
        g_set_error(
            error, G_IO_ERROR, G_IO_ERROR_WRONG_ETAG,
            _("“%s” was also changed by another program. Choose which version to keep, in the bar at the "
              "top of the window."),
            name);
    return !self->has_conflict;
}

static void th_watched_file_finalize(GObject *object)
{
    ThWatchedFile *self = TH_WATCHED_FILE(object);

    g_clear_object(&self->monitor);
    g_free(self->checksum);
    g_free(self->path);
    G_OBJECT_CLASS(th_watched_file_parent_class)->finalize(object);
}

static void th_watched_file_class_init(ThWatchedFileClass *class)
{
    static const char *const signals[] = {"written", "conflict-changed"};

    G_OBJECT_CLASS(class)->finalize = th_watched_file_finalize;
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++)
        g_signal_new(signals[i], TH_TYPE_WATCHED_FILE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                     0);
}

static void th_watched_file_init(ThWatchedFile *self)
{
}
