/* A run's trace file, but for what the coordinator writes in it. */
#pragma once

#include "cli/bindings.h"
#include "coordinator/run.h"

/* Refuses to write over any of the run's own files. `pool_path` may be NULL. */
ThTraceWriter *th_recording_start(const char *path, const ThBindings *bindings, const char *pool_path,
                                  GError **error);
/* Adds the outputs or else the failure, and frees the writer. */
void th_recording_finish(ThTraceWriter *writer, const ThBindings *bindings, const ThRunResult *result,
                         const GError *failure);
