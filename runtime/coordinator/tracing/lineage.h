/* What depends on what, for the trace. The scheduler forgets a dependency as soon as it is met, and never
 * sees one that was met before its task was found; so lineage is kept apart, and does not vary with timing.
 */
#pragma once

#include "coordinator/tracing/trace-writer.h"

/* A task's, a frame's or a block's number in the trace, plus one. 0 is for none. */
typedef int64_t ThMark;

/* What a step comes after, beside the data that it reads. */
typedef struct {
    ThMark finished; /* The calls that arcs put before it. Only an ordinary call waits for these. */
    ThMark decided;  /* The makers of the values that led the run here: ranges, tests and subscripts. */
} ThCauses;

typedef struct ThLineage ThLineage;

/* Without `has_ordinary_calls`, nothing will ask what has finished. */
ThLineage *th_lineage_new(ThTraceWriter *writer, bool has_ordinary_calls);
void th_lineage_free(ThLineage *lineage);

/* A task is written by giving its dependencies, and then closing it. A junction that would have only one is
 * not written: that one stands for it. */
void th_lineage_depend(ThLineage *lineage, ThMark maker, int64_t bytes);
ThMark th_lineage_close(ThLineage *lineage, ThTraceKind kind, ThMark step, ThMark frame, int64_t time);
ThMark th_lineage_close_junction(ThLineage *lineage);

/* The values that the step in hand has read, which become the dependencies of the task that uses them. */
void th_lineage_note_read(ThLineage *lineage, ThMark maker, int64_t bytes);
void th_lineage_depend_on_reads(ThLineage *lineage);
void th_lineage_forget_reads(ThLineage *lineage);

ThMark th_lineage_join(ThLineage *lineage, ThMark a, ThMark b);
void th_lineage_join_causes(ThLineage *lineage, ThCauses *causes, ThCauses more);

/* `n_planned` is -1 if a test decides. Neither counts the other: earlier runs are from before a snapshot. */
ThMark th_lineage_block(ThLineage *lineage, ThMark step, ThMark frame, int64_t n_planned, int64_t n_earlier);
ThMark th_lineage_frame(ThLineage *lineage, ThMark block, int64_t index);
