/* Why a run was not faster. Time for which it was paused is left out of every figure. */
#pragma once

#include "trace/trace.h"

typedef struct {
    int64_t calls, reused;
    ThTime time;
    ThTime critical_time; /* Its part of the critical path. */
} ThStepTime;

typedef enum {
    TH_BOTTLENECK_NONE, /* There were no calls. */
    TH_BOTTLENECK_SLOTS,
    TH_BOTTLENECK_CRITICAL_PATH,
    TH_BOTTLENECK_IMBALANCE,
    TH_BOTTLENECK_TRANSFERS,
    TH_BOTTLENECK_OVERHEAD,
} ThBottleneck;

typedef struct {
    ThTime elapsed;
    int n_hosts, n_slots;
    int64_t calls, bytes_between_hosts;

    ThTime work;          /* The time of all the calls, on each of their slots. */
    ThTime critical_path; /* That of the longest chain of calls, each of which depends on the one before. */
    double speedup;       /* work / elapsed */
    double parallelism;   /* work / critical_path: the most that any pool could give */
    double possible_speedup; /* The most that these slots could. */

    /* With the work, these make up the slots' time, n_slots × elapsed. A slot was idle… */
    ThTime lost_to_transfers; /* while a ready call's operands travelled; */
    ThTime lost_to_waiting;   /* while no call was ready; */
    ThTime lost_to_overhead;  /* or though one was, or else it did the runtime's built-in tasks. */

    GArray *critical_tasks; /* Of int, ascending. */
    GArray *steps;          /* Of ThStepTime, by step. Those of blocks are zero. */

    ThBottleneck bottleneck;
    char *verdict; /* One sentence. */
} ThAnalysis;

/* Takes a pass over the trace, which may still be growing. It only reads, so another thread may do it as long
 * as nobody calls th_trace_read() meanwhile. The result does not refer to the trace. */
ThAnalysis *th_analyse(const ThTrace *trace);
ThAnalysis *th_analysis_ref(ThAnalysis *analysis);
void th_analysis_unref(ThAnalysis *analysis);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThAnalysis, th_analysis_unref)

bool th_analysis_is_critical(const ThAnalysis *analysis, int task);
