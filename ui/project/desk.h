/* A directory for one open project, in the user's state directory. It holds the files of a program that has
 * no place yet, the outputs of runs, and what is needed to recover unsaved work. It is locked while in use,
 * so a desk that is not was left by a crash. */
#pragma once

#include <glib.h>

typedef struct {
    char *path;
    int lock;
} ThDesk;

ThDesk *th_desk_new(GError **error);
/* Takes over the desks that crashes have left. */
GPtrArray *th_desks_abandoned(void);
/* Removes it, with all in it. */
void th_desk_clear_away(ThDesk *desk);
/* Leaves it for the next start. */
void th_desk_free(ThDesk *desk);
