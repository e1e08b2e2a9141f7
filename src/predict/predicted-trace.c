/* Copying into a prediction's trace what it has in common with the run that it was made from. */
#include "coordinator/tracing/records.h"
#include "predict/recording.h"

void th_copy_program(ThTraceWriter *writer, const ThTrace *trace, const char *pool_text)
{
    th_record_program(writer, false, trace->program_path, trace->program_name, trace->program, pool_text);
    for (int number = 1; number < (int)trace->graphs->len; number++) {
        const ThTraceGraph *graph = th_trace_graph(trace, number);
        th_record_graph(writer, number, graph->path, graph->prefix, graph->text);
    }
    for (int number = 0; number < (int)trace->steps->len; number++) {
        const ThTraceStep *step = th_trace_step(trace, number);
        th_record_step(writer, &(ThStepRecord){step->kind, step->parent, step->id, step->routine, step->index,
                                               step->graph, step->callee, step->is_local, step->needs,
                                               step->granted_cores});
    }
}

/* Each block and frame comes after the one that it is in. */
void th_copy_blocks(ThTraceWriter *writer, const ThTrace *trace)
{
    int next_frame = 0;

    for (int number = 0; number < (int)trace->blocks->len; number++) {
        const ThTraceBlock *block = th_trace_block(trace, number);
        th_record_block(writer, block->step, block->frame, block->n_planned, block->n_earlier);
        for (; next_frame < (int)trace->frames->len && th_trace_frame(trace, next_frame)->block <= number;
             next_frame++)
            th_record_frame(writer, th_trace_frame(trace, next_frame)->block,
                            th_trace_frame(trace, next_frame)->index);
    }
}

void th_copy_task(ThTraceWriter *writer, const ThRecording *recording, int task, ThTime time)
{
    const ThTraceTask *record = th_trace_task(recording->trace, task);
    /* A built-in task of the coordinator's takes no time, and so needs no record of its end. */
    bool is_instant = record->lane == TH_NONE && record->kind != TH_TRACE_ASSIGNMENT;

    th_record_task(writer, is_instant ? TH_TRACE_JUNCTION : record->kind, record->step, record->frame, time,
                   record->n_edges);
    for (int number = record->first_edge; number < record->first_edge + record->n_edges; number++) {
        const ThTraceEdge *edge = th_trace_edge(recording->trace, number);
        th_record_edge(writer, task - edge->from, edge->bytes);
    }
}

void th_copy_outputs(ThTraceWriter *writer, const ThTrace *trace)
{
    for (int number = 0; number < (int)trace->outputs->len; number++) {
        const ThTraceOutput *output = th_trace_output(trace, number);
        th_trace_put_output(writer, output->name, output->path, output->type, &output->view, output->array);
    }
}
