/* A worker: a process that loads the program's library and takes jobs from the job table until told to stop.
 */
#pragma once

#include "host/routines/call.h"
#include "host/shared/crews.h"
#include "host/shared/halt-point.h"
#include "host/worker/crash-report.h"

/* A worker's state, in shared memory, where the agent can still read it after a crash. */
typedef struct {
    int number;
    ThLane lane;
    const ThCrew *crew; /* NULL for the usual workers. */
    ThQueue *queue;
    ThHaltPoint *halt_point; /* NULL unless the run is under control. */
    ThWaiter waiter;
    ThJob *job;
    atomic_bool loaded;
    atomic_int setup;     /* The one that it is in, from 1; or 0. */
    bool has_called;      /* A routine, other than a setup. */
    int state_lost;       /* The signal that killed a predecessor whose state its calls may need; or 0. */
    bool has_local_state; /* A local routine may have left files open in it, or static data. */
    pid_t groups[TH_N_GROUPS];
    ThCrashReport crash_report;
} ThWorkerState;

/* What all of a host's workers are to run. */
typedef struct {
    char *library, *interpreter;
    char *contents, *temporary; /* As for a ThCaller. */
    ThRoutineTable table;
    ThContentsId *needed; /* Contents that must have come before a worker starts. */
    size_t n_needed;
    void *setups; /* A message of packed calls. */
    size_t setup_bytes;
    bool *is_repeated; /* By routine: whether a sample of its calls is. */
    int n_repeated;    /* The length of that list. */

    int64_t memory, array_budget; /* The host's. */
    char *gpus[TH_MAX_GPUS];
    int n_gpus;
    ThRoutineNeeds *needs;
    int n_needs; /* 0 unless some routine needs anything. */
} ThProgram;

void th_program_clear(ThProgram *program);

_Noreturn void th_worker_main(ThJobTable *job_table, ThWorkerState *state, const ThProgram *program);
