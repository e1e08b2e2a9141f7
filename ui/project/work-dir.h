/* A directory for one open project, in the user's state directory. It holds the files of a program that has
 * no place yet, the outputs of runs, and what is needed to recover unsaved work. It is locked while in use,
 * so a work directory that is not was left by a crash, unless it has the note of a run that was left going.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TH_LEFT_RUN_NOTE "left-run"

typedef struct {
    char *path;
    int lock;
} ThWorkDir;

ThWorkDir *th_work_dir_new(GError **error);
char **th_work_dir_paths(void);
/* It is not locked yet. */
ThWorkDir *th_work_dir_open(const char *path);
/* Returns false if it is in use. */
bool th_work_dir_lock(ThWorkDir *work_dir);
/* Takes over the work directories that crashes have left. */
GPtrArray *th_work_dirs_abandoned(void);
/* Removes it, with all in it. */
void th_work_dir_remove(ThWorkDir *work_dir);
/* Leaves it for the next start. */
void th_work_dir_free(ThWorkDir *work_dir);
