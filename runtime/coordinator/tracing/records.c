/* Each function writes one record's fields, in their order in the file. */
#include "coordinator/tracing/records.h"

static void put_text(ThTraceWriter *writer, GBytes *text)
{
    th_trace_put_bytes(writer, g_bytes_get_size(text) > 0 ? g_bytes_get_data(text, NULL) : "",
                       g_bytes_get_size(text));
}

void th_record_program(ThTraceWriter *writer, bool is_serial, const char *path, const char *name,
                       GBytes *text, const char *pool_text)
{
    TH_TRACE(writer, TH_RECORD_PROGRAM, is_serial);
    th_trace_put_string(writer, path);
    th_trace_put_string(writer, name);
    put_text(writer, text);
    th_trace_put_string(writer, pool_text);
}

void th_record_graph(ThTraceWriter *writer, int number, const char *path, const char *prefix, GBytes *text)
{
    TH_TRACE(writer, TH_RECORD_GRAPH, number);
    th_trace_put_string(writer, path);
    th_trace_put_string(writer, prefix);
    put_text(writer, text);
}

void th_record_step(ThTraceWriter *writer, const ThStepRecord *step)
{
    TH_TRACE(writer, TH_RECORD_STEP, step->kind, step->parent);
    th_trace_put_string(writer, step->id);
    th_trace_put_string(writer, step->routine);
    th_trace_put_string(writer, step->index);
    th_trace_put(writer, step->graph);
    th_trace_put(writer, step->callee);
    th_trace_put(writer, step->is_local);
    th_trace_put(writer, step->needs.cores);
    th_trace_put(writer, step->needs.gpus);
    th_trace_put(writer, step->needs.memory);
    th_trace_put(writer, step->granted_cores);
}

void th_record_host_ready(ThTraceWriter *writer, int host, int64_t time, const char *architecture)
{
    TH_TRACE(writer, TH_RECORD_HOST_READY, host, time);
    th_trace_put_string(writer, architecture);
}

void th_record_start(ThTraceWriter *writer, int64_t real_time)
{
    TH_TRACE(writer, TH_RECORD_START, real_time);
}

void th_record_block(ThTraceWriter *writer, int64_t step, int64_t frame, int64_t n_planned, int64_t n_earlier)
{
    TH_TRACE(writer, TH_RECORD_BLOCK, step, frame, n_planned, n_earlier);
}

void th_record_frame(ThTraceWriter *writer, int64_t block, int64_t index)
{
    TH_TRACE(writer, TH_RECORD_FRAME, block, index);
}

void th_record_task(ThTraceWriter *writer, ThTraceKind kind, int64_t step, int64_t frame, int64_t time,
                    int64_t n_edges)
{
    TH_TRACE(writer, TH_RECORD_TASK, kind, step, frame, time, n_edges);
}

void th_record_edge(ThTraceWriter *writer, int64_t distance, int64_t bytes)
{
    th_trace_put(writer, distance);
    th_trace_put(writer, bytes);
}

void th_record_moved(ThTraceWriter *writer, int64_t transfer, int64_t departure, int64_t arrival)
{
    TH_TRACE(writer, TH_RECORD_MOVED, transfer, departure, arrival);
}

void th_record_finished(ThTraceWriter *writer, int64_t time)
{
    TH_TRACE(writer, TH_RECORD_FINISHED, time);
}

void th_record_end(ThTraceWriter *writer, int exit_status, const char *message)
{
    TH_TRACE(writer, TH_RECORD_END, exit_status);
    th_trace_put_string(writer, message);
}
