/* The layouts of the records that both a run and a prediction write. docs/traces.md describes their fields.
 */
#pragma once

#include "coordinator/tracing/trace-writer.h"
#include "protocol/admission.h"

typedef struct {
    int kind, parent;
    const char *id, *routine, *index;
    int graph, callee;
    bool is_local;
    ThNeeds needs;
    int granted_cores;
} ThStepRecord;

void th_record_program(ThTraceWriter *writer, bool is_serial, const char *path, const char *name,
                       GBytes *text, const char *pool_text);
void th_record_graph(ThTraceWriter *writer, int number, const char *path, const char *prefix, GBytes *text);
void th_record_step(ThTraceWriter *writer, const ThStepRecord *step);
void th_record_host_ready(ThTraceWriter *writer, int host, int64_t time, const char *architecture);
void th_record_start(ThTraceWriter *writer, int64_t real_time);
void th_record_block(ThTraceWriter *writer, int64_t step, int64_t frame, int64_t n_planned,
                     int64_t n_earlier);
void th_record_frame(ThTraceWriter *writer, int64_t block, int64_t index);
/* Its edges follow, each from the task that many before it. */
void th_record_task(ThTraceWriter *writer, ThTraceKind kind, int64_t step, int64_t frame, int64_t time,
                    int64_t n_edges);
void th_record_edge(ThTraceWriter *writer, int64_t distance, int64_t bytes);
void th_record_moved(ThTraceWriter *writer, int64_t transfer, int64_t departure, int64_t arrival);
void th_record_finished(ThTraceWriter *writer, int64_t time);
void th_record_end(ThTraceWriter *writer, int exit_status, const char *message);
