/* Running a bundle. The worker that has its job is its *leader*, and may post jobs for *helpers*. The leader
 * does whatever they do not claim, so it never waits for one to be free. */
#pragma once

#include "host/routines/call.h"
#include "host/shared/job-table.h"

#include <fenv.h>

typedef struct {
    void *elements;
    int64_t bytes;
    ThHostPiece *output; /* NULL unless it is to be written. */
} ThBundleOperand;

typedef struct {
    ThJobTable *job_table;
    const ThCaller *caller;
    const femode_t *floating_point;
} ThBundleWorker;

/* The recipe is at the template. Returns the cause of any failure; how the bundle has ended is in its tally.
 */
ThCause th_lead_bundle(const ThBundleWorker *worker, ThReader recipe, const ThBundleOperand *operands,
                       int n_operands);
void th_help_bundle(const ThBundleWorker *worker, const ThJob *job);
