/* The unfolder walks the plan, and makes a task for each run of a node. It keeps a window ahead of the hosts.
 */
#pragma once

#include "coordinator/data/variable.h"
#include "coordinator/hosts/hosts.h"

typedef struct ThBundling ThBundling;
typedef struct ThFrame ThFrame;

/* What counts against the window. */
typedef struct {
    int64_t n_events, n_frames, local_bytes, orphan_bytes, bulk;
    int64_t n_waits; /* Of what a serial run waits for before it goes on. */
} ThWindowUse;

typedef struct {
    const ThRunOptions *options;
    ThPieceRegistry *registry;
    ThTaskTable *tasks;
    ThHosts *hosts;

    ThFrame *root;
    GQueue next_steps;    /* Steps to unfold next, as a stack. */
    GQueue turns;         /* Loops and pipes, which go round in turn. */
    GQueue fans;          /* Fans with instances yet to start, innermost first. */
    GQueue waiting;       /* Blocks that go on once any more tasks are done. */
    int64_t n_done;       /* The tasks that were, when those last went on. */
    ThBundling *bundling; /* NULL if the run makes no bundles. */
    bool is_replaying;    /* A journal has calls to answer, which it knows only one by one. */
    bool fans_go_next;
    int n_frames, n_parked;
    int64_t local_bytes;     /* Of blocks' frames and their variables. */
    GArray *tape;            /* Of ThLeaf: what the expression in hand has read. */
    int64_t bytes_per_slot;  /* Of each of the window's budgets. */
    int most_pending;        /* Events. The window may allow fewer. */
    ThWindowUse written_off; /* That of what waits for ever, for a call that has been abandoned. */
    bool is_paused, finished;
    ThEvent *end;
} ThUnfolder;

void th_unfolder_init(ThUnfolder *unfolder, ThTaskTable *tasks, ThHosts *hosts);
void th_unfolder_clear(ThUnfolder *unfolder);

/* From the program's first step. */
void th_unfolder_start(ThUnfolder *unfolder);
/* In place of that: an outermost frame with no variables yet, for a snapshot to fill. */
ThFrame *th_unfolder_make_root(ThUnfolder *unfolder);
/* Unfolds a few hundred steps. Returns whether it could go straight on. */
bool th_unfolder_advance(ThUnfolder *unfolder);
void th_unfolder_pause(ThUnfolder *unfolder, bool is_paused);

/* How many events may be pending. */
int th_unfolder_window(const ThUnfolder *unfolder);
void th_unfolder_limit_window(ThUnfolder *unfolder, int most_pending);

/* For when nothing can run, since all that is unfolded depends on abandoned calls. It makes room in the
 * window for more. Returns false if that cannot help. */
bool th_unfolder_write_off(ThUnfolder *unfolder);

/* marking.c. Marks each string, file and object that the variables or the tasks hold. */
void th_unfolder_mark(const ThUnfolder *unfolder);

/* bundling.c. Returns NULL for a run that has a use for each single call. */
ThBundling *th_bundling_new(const ThRunOptions *options);
void th_bundling_free(ThBundling *bundling);
/* A host has made a call by itself. */
void th_bundling_note_call(ThBundling *bundling, const ThTask *task, double seconds);

ThVariable *th_unfolder_arg(const ThUnfolder *unfolder, int arg);
