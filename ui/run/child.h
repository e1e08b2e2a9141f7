/* A run of a project's program. It is a child `thence run`, so nothing that it does can block or harm the
 * window. Its trace and its outputs lie on a work directory of their own until it is freed. */
#pragma once

#include "project/project.h"
#include "run/follower.h"
#include "run/left-run.h"

typedef struct {
    /* "machine", "pool", "serial", or a number of hosts with one slot each. */
    const char *where;
    const char *schedule; /* As for --schedule, or NULL. */
    bool starts_paused;
    void (*changed)(void *data);
    void *data;
} ThChildOptions;

typedef struct {
    bool is_running;      /* Once it is not, `status` and `messages` are set. */
    int status;           /* 0, or a ThError. */
    char *messages;       /* From the checker, the compilers and a failure. */
    GString *heard;       /* The same as far as they have come, which may be within a character. */
    ThFollower *follower; /* NULL if it could not be started. */

    char *program_text; /* The project's, when it started. */
    ThChildOptions options;
    ThWorkDir *work_dir;
    GSubprocess *process; /* NULL if an earlier window started it. Then it takes no commands. */
    int pidfd, note;      /* For such a one, as in ThLeftRun. */
    int control, lifeline[2], message_file;
    guint exit_watch;
    bool is_left;
    GHashTable *breakpoints, *probes; /* Those that it has been told of. */
    GCancellable *cancellable;
} ThChild;

/* The project must have been saved. */
ThChild *th_child_start(ThProject *project, ThWatch *watch, ThChildOptions options);
/* One that an earlier window has left going, even if it has ended since; or NULL. */
ThChild *th_child_find(ThProject *project, ThWatch *watch, ThChildOptions options);
/* It will go on when it is freed. */
bool th_child_leave(ThChild *self, const ThProject *project, GError **error);
/* Stops it too, unless it has been left. */
void th_child_free(ThChild *self);

void th_child_stop(ThChild *self);
/* One of the commands of `thence run --control`. */
void th_child_tell(ThChild *self, const char *command);
/* It goes on to its end, and takes no more commands. */
void th_child_let_go(ThChild *self);
/* Tells it of the changes to the breakpoints and the probes. */
void th_child_follow_watch(ThChild *self, const ThWatch *watch);

/* remarks.c. Takes the errors and warnings that name a file and a line as the project's remarks. */
void th_collect_remarks(ThProject *project, const char *messages);
