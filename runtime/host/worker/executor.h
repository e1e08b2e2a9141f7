/* Carrying out one job in a worker: assembling its operands, and calling the routine on them. */
#pragma once

#include "host/routines/caller.h"
#include "host/shared/halt-point.h"
#include "host/worker/repeater.h"

typedef struct ThExecutor ThExecutor;

/* A worker's private buffers, kept from job to job. `halt point` may be NULL, and so may `repeater`, which it
 * takes over. Each call starts with the floating-point mode that holds now. */
ThExecutor *th_executor_new(ThJobTable *job_table, ThHaltPoint *halt_point, ThRepeater *repeater,
                            ThCaller *caller);
void th_executor_free(ThExecutor *executor);

/* Sets the job's times, cause and number. */
void th_executor_run(ThExecutor *executor, ThJob *job);
