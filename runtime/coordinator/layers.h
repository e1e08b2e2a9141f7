/* A run is one of each layer, joined by their hooks. Only the files of this folder see them all. They take
 * turns in one thread. */
#pragma once

#include "coordinator/control.h"
#include "coordinator/membership.h"
#include "coordinator/recovery/recovery.h"
#include "coordinator/reuse/reuse.h"

typedef struct {
    const ThRunOptions *options;
    ThStatus status;
    ThPieceRegistry registry;
    ThTracer *tracer; /* NULL unless it is asked for, like the control. */
    ThTaskTable tasks;
    ThHosts hosts;
    ThDispatcher dispatcher;
    ThUnfolder unfolder;
    ThReuse *reuse;           /* NULL if there is no cache. */
    ThMembership *membership; /* NULL if no host is supplied. */
    ThPieceSaver saver;
    ThRecovery *recovery; /* NULL if it has neither a checkpoint nor a restarter. */
    ThControl *control;

    int64_t last_progress;
    void *collected; /* A slab of an output on its way to a file. It outlasts the tasks that fill it. */
    GHashTable *impure_routines; /* Those declared pure that have been found not to be. */
} ThRun;

void th_run_init(ThRun *run, const ThRunOptions *options);
/* Drops all that has been unfolded, for an attempt on new hosts. */
void th_run_empty(ThRun *run);
/* The status and its error outlast this. */
void th_run_clear(ThRun *run);
