/* Running a plan on hosts whose agents are already started. This is the coordinator's whole interface. */
#pragma once

#include "base/error.h"
#include "coordinator/recovery/checkpoint.h"
#include "coordinator/schedule/costs.h"
#include "coordinator/schedule/placement.h"
#include "coordinator/status/options.h"
#include "coordinator/tasks/taken-failure.h"

typedef struct {
    GPtrArray *outputs;  /* Of ThArray, row-major, by arg; NULL for an `in`. */
    GPtrArray *failures; /* Of ThTakenFailure, in the order of their steps and indices. */
    ThStatistics statistics;
} ThRunResult;

ThRunResult *th_run(const ThRunOptions *options, GError **error);
void th_run_result_free(ThRunResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThRunResult, th_run_result_free)
