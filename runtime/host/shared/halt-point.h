/* Where a worker halts before a call, in a run that is paused or has breakpoints. */
#pragma once

#include "host/shared/job-table.h"

/* The start of one operand of a halted call. */
typedef struct {
    ThType type;
    int count;
    int64_t total;
    ThCell elements[TH_PREVIEW_BYTES / sizeof(ThCell)];
} ThPreview;

/* A worker's own, in shared memory. */
typedef struct {
    atomic_bool is_news; /* It has halted, and the agent has yet to report that. */
    bool at_breakpoint;
    sem_t released;
    int n_previews;
    ThPreview previews[TH_MAX_ARGUMENTS + 1];
} ThHaltPoint;

/* Needs the job table's lock. Returns NULL when memory is short. */
ThHaltPoint *th_halt_point_new(ThJobTable *job_table);

static inline bool th_job_must_halt(const ThJobTable *job_table, const ThJob *job)
{
    return job_table->halts_at[TH_EVERY_STEP] || job_table->halts_at[job->step];
}

void th_halt_point_show(ThHaltPoint *halt_point, int operand, ThType type, const void *elements,
                        const ThView *view);
/* Returns once the agent has released the call. */
void th_halt_point_halt(ThHaltPoint *halt_point, ThJobTable *job_table, const ThJob *job, int n_operands);

/* For the agent. Does nothing unless the halt is news. */
void th_halt_point_report(ThHaltPoint *halt_point, const ThJob *job, ThWriter *reports);
