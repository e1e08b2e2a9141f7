/* The file behind something that the editor has open, which another program may change. Its signals:
 *   "written"           someone has written to it, perhaps the editor itself
 *   "conflict-changed" */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>

#define TH_TYPE_WATCHED_FILE (th_watched_file_get_type())
G_DECLARE_FINAL_TYPE(ThWatchedFile, th_watched_file, TH, WATCHED_FILE, GObject)

struct _ThWatchedFile {
    GObject parent;
    char *path;
    char *checksum;    /* Of the version that the editor's is based on; empty if there was no file. */
    bool has_conflict; /* Both it and the editor's version have changed, and the user has yet to choose. */
    GFileMonitor *monitor;
};

ThWatchedFile *th_watched_file_new(const char *path);
/* A file that is gone has not changed: saving makes it again. */
bool th_watched_file_has_changed(ThWatchedFile *self);
/* The editor's version is now based on what is on disk, which ends any conflict. */
void th_watched_file_accept(ThWatchedFile *self);
/* For edits that were made earlier, to the version with that checksum. */
void th_watched_file_rebase(ThWatchedFile *self, const char *checksum);
void th_watched_file_set_conflict(ThWatchedFile *self, bool has_conflict);
/* Fails while there is a conflict. */
bool th_watched_file_may_be_written(ThWatchedFile *self, GError **error);
