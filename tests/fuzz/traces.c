/* The input is a trace. It is read in slices, as a live one is, and all that was sound is then put to use. */
#include "targets.h"

#include "trace/analysis.h"
#include "trace/export.h"
#include "trace/timeline.h"

#define SLICE_BYTES 500

static void look_at(const ThTrace *trace, ThTime time)
{
    for (int lane = 0; lane < (int)trace->lanes->len; lane++) {
        th_lane_task_at(trace, lane, time);
        th_lane_busy(trace, lane, time);
    }
    for (int link = 0; link < (int)trace->links->len; link++) {
        th_link_transfer(trace, link, th_link_seek(trace, link, time));
        th_link_bytes(trace, link, time);
    }
    for (int host = 0; host < (int)trace->hosts->len; host++)
        th_host_memory(trace, host, time);
    for (int step = 0; step < (int)trace->steps->len; step++) {
        th_step_counts(trace, step, time);
        th_step_block_at(trace, step, time);
    }
    for (int block = 0; block < (int)trace->blocks->len; block++)
        th_block_turns(trace, block, time);
    th_trace_next_event(trace, time);
    th_trace_previous_event(trace, time);
    th_trace_is_paused(trace, time);
}

static void use(const ThTrace *trace)
{
    FILE *sink = fopen("/dev/null", "we");

    th_analysis_unref(th_analyse(trace));
    look_at(trace, trace->end / 2);
    look_at(trace, trace->end);
    for (int task = 0; task < (int)trace->tasks->len; task++) {
        g_free(th_trace_describe_task(trace, task));
        g_array_unref(th_trace_list_sources(trace, task));
    }
    th_export_csv(sink, trace);
    th_export_paje(sink, trace);
    th_export_perfetto(sink, trace);
    fclose(sink);
}

bool fuzz_traces(const char *bytes, size_t length)
{
    g_autoptr(ThTrace) trace = th_trace_open(fuzz_file(bytes, length), NULL);
    gssize got = 1;

    while (got > 0)
        got = th_trace_read(trace, SLICE_BYTES, NULL);
    if (trace->has_started)
        use(trace);
    return got == 0 && trace->has_started;
}
