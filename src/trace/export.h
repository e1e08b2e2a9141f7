/* A trace in the formats of other tools. */
#pragma once

#include "trace/trace.h"

#include <stdio.h>

/* Chrome's trace JSON, which Perfetto opens: a slice for each call, named after its node. */
void th_export_perfetto(FILE *file, const ThTrace *trace);
/* For ViTE and PajeNG: a state for each call, and a link for each transfer. */
void th_export_paje(FILE *file, const ThTrace *trace);
/* A row for each call and each transfer. */
void th_export_csv(FILE *file, const ThTrace *trace);

/* What they share. A call is exported once it has ended on a worker. */
static inline bool th_is_exported(const ThTraceTask *task)
{
    return task->kind == TH_TRACE_CALL && (task->lane != TH_NONE || task->is_reused) && task->end != TH_NEVER;
}

/* Exact, and the same in every locale. */
#define TH_SECONDS_FORMAT "%jd.%09d"
#define TH_SECONDS(time) (intmax_t)((time) / 1000000000), (int)((time) % 1000000000)
