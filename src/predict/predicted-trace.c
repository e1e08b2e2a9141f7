#include "predict/recording.h"

static void put_file(ThTraceWriter *writer, GBytes *text)
{
    th_trace_put_bytes(writer, g_bytes_get_data(text, NULL), g_bytes_get_size(text));
}

void th_copy_program(ThTraceWriter *writer, const ThTrace *trace, const char *pool_text)
{
    TH_TRACE(writer, TH_RECORD_PROGRAM, false);
    th_trace_put_string(writer, trace->program_path);
    th_trace_put_string(writer, trace->program_name);
    put_file(writer, trace->program);
    th_trace_put_string(writer, pool_text);
    for (int number = 1; number < (int)trace->graphs->len; number++) {
        const ThTraceGraph *graph = th_trace_graph(trace, number);
        TH_TRACE(writer, TH_RECORD_GRAPH, number);
        th_trace_put_string(writer, graph->path);
        th_trace_put_string(writer, graph->prefix);
        put_file(writer, graph->text);
    }
    for (int number = 0; number < (int)trace->steps->len; number++) {
        const ThTraceStep *step = th_trace_step(trace, number);
        TH_TRACE(writer, TH_RECORD_STEP, step->kind, step->parent);
        th_trace_put_string(writer, step->id);
        th_trace_put_string(writer, step->routine);
        th_trace_put_string(writer, step->index);
        th_trace_put(writer, step->graph);
        th_trace_put(writer, step->callee);
        th_trace_put(writer, step->is_local);
    }
}

/* Each block and frame comes after the one that it is in. */
void th_copy_blocks(ThTraceWriter *writer, const ThTrace *trace)
{
    int next_frame = 0;

    for (int number = 0; number < (int)trace->blocks->len; number++) {
        const ThTraceBlock *block = th_trace_block(trace, number);
        TH_TRACE(writer, TH_RECORD_BLOCK, block->step, block->frame, block->n_planned, block->n_earlier);
        for (; next_frame < (int)trace->frames->len && th_trace_frame(trace, next_frame)->block <= number;
             next_frame++)
            TH_TRACE(writer, TH_RECORD_FRAME, th_trace_frame(trace, next_frame)->block,
                     th_trace_frame(trace, next_frame)->index);
    }
}

void th_copy_task(ThTraceWriter *writer, const ThRecording *recording, int task, ThTime time)
{
    const ThTraceTask *record = th_trace_task(recording->trace, task);
    /* A built-in task of the coordinator's takes no time, and so needs no record of its end. */
    bool is_instant = record->lane == TH_NONE && record->kind != TH_TRACE_ASSIGNMENT;

    TH_TRACE(writer, TH_RECORD_TASK, is_instant ? TH_TRACE_JUNCTION : record->kind, record->step,
             record->frame, time, record->n_edges);
    for (int edge = record->first_edge; edge < record->first_edge + record->n_edges; edge++) {
        th_trace_put(writer, task - th_trace_edge(recording->trace, edge)->from);
        th_trace_put(writer, th_trace_edge(recording->trace, edge)->bytes);
    }
}

void th_copy_outputs(ThTraceWriter *writer, const ThTrace *trace)
{
    for (int number = 0; number < (int)trace->outputs->len; number++) {
        const ThTraceOutput *output = th_trace_output(trace, number);
        th_trace_put_output(writer, output->name, output->path, output->type, &output->view,
                            output->array ? output->array->data : NULL);
    }
}
