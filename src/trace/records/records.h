/* Each record is read whole and checked before any of it is added, so a damaged trace is sound up to there.
 */
#pragma once

#include "trace/trace-private.h"

/* Nine years, and a petabyte. */
#define TH_TRACE_LATEST_TIME ((int64_t)1 << 58)
#define TH_TRACE_MOST_BYTES ((int64_t)1 << 50)

/* fields.c */
int th_field_number(ThFields *fields, const GArray *array);
int th_field_optional(ThFields *fields, const GArray *array);
ThTime th_note_trace_time(ThTraceStore *store, const ThFields *fields, ThTime time);
ThTime th_field_time(ThTraceStore *store, ThFields *fields);
bool th_field_flag(ThFields *fields);
const char *th_keep_trace_text(ThTraceStore *store, const char *text, size_t bytes);
const char *th_field_text(ThTraceStore *store, ThFields *fields);
const char *th_field_path(ThTraceStore *store, ThFields *fields);

/* heading.c */
void th_take_program(ThTraceStore *store, ThFields *fields);
void th_take_graph(ThTraceStore *store, ThFields *fields);
void th_take_host(ThTraceStore *store, ThFields *fields);
void th_take_capacity(ThTraceStore *store, ThFields *fields);
void th_take_step(ThTraceStore *store, ThFields *fields);
void th_take_prediction(ThTraceStore *store, ThFields *fields);
void th_take_start(ThTraceStore *store, ThFields *fields);

/* tasks.c */
void th_take_block(ThTraceStore *store, ThFields *fields);
void th_take_frame(ThTraceStore *store, ThFields *fields);
void th_take_task(ThTraceStore *store, ThFields *fields);
int th_first_live_task(const ThTrace *trace);
void th_take_lanes(ThTraceStore *store, ThFields *fields);
void th_take_peak(ThTraceStore *store, ThFields *fields);
void th_take_started(ThTraceStore *store, ThFields *fields);
void th_take_failed_try(ThTraceStore *store, ThFields *fields);
void th_take_reused(ThTraceStore *store, ThFields *fields);
void th_take_ended(ThTraceStore *store, ThFields *fields);
void th_take_pause(ThTraceStore *store, ThFields *fields);
void th_take_halt(ThTraceStore *store, ThFields *fields);
void th_take_release(ThTraceStore *store, ThFields *fields);

/* hosts.c */
void th_take_host_ready(ThTraceStore *store, ThFields *fields);
void th_take_away(ThTraceStore *store, ThFields *fields);
void th_take_host_lost(ThTraceStore *store, ThFields *fields);
void th_take_rollback(ThTraceStore *store, ThFields *fields);
void th_take_transfer(ThTraceStore *store, ThFields *fields);
void th_take_moved(ThTraceStore *store, ThFields *fields);
void th_take_memory(ThTraceStore *store, ThFields *fields);

/* data.c */
void th_take_variable(ThTraceStore *store, ThFields *fields);
void th_take_sections(ThTraceStore *store, ThFields *fields);
/* For the transfer that is about to be added, whose variable may be unknown. Returns its move, or TH_NONE. */
int th_add_move(ThTraceStore *store, int task, const char *name, const ThSpan *box, int rank);
void th_take_probe(ThTraceStore *store, ThFields *fields);
void th_take_probe_sample(ThTraceStore *store, ThFields *fields);
void th_take_halt_sample(ThTraceStore *store, ThFields *fields);

/* results.c */
void th_add_trace_line(ThTraceStore *store, ThTraceLine line);
void th_take_print(ThTraceStore *store, ThFields *fields);
void th_take_finished(ThTraceStore *store, ThFields *fields);
void th_take_table(ThTraceStore *store, ThFields *fields);
void th_take_output(ThTraceStore *store, ThFields *fields);
void th_take_end(ThTraceStore *store, ThFields *fields);
