/* Writing a trace as the JSON that Perfetto reads. */
#include "trace/export.h"

#include "json.h"
#include "trace/trace-private.h"

#define TIME_FORMAT "%jd.%03d"
#define MICROSECONDS(time) (intmax_t)((time) / 1000), (int)((time) % 1000)

/* Leaves the event open. Hosts are processes and slots are threads, both from 1. */
static void begin_event(FILE *file, const char *phase, const char *name, int host, int slot, ThTime time)
{
    fprintf(file, ",\n{\"ph\": \"%s\", \"pid\": %d, \"tid\": %d, \"ts\": " TIME_FORMAT ", \"name\": ", phase,
            host + 1, slot + 1, MICROSECONDS(time));
    th_json_string(file, name);
}

static void end_with_argument(FILE *file, const char *key, const char *value)
{
    fprintf(file, ", \"args\": {\"%s\": ", key);
    th_json_string(file, value);
    fputs("}}", file);
}

static void write_host(FILE *file, const ThTrace *trace, int number)
{
    const ThTraceHost *host = th_trace_host(trace, number);
    const GArray *memory = g_array_index(th_store_of(trace)->host_indexes, ThHostIndex, number).memory;

    begin_event(file, "M", "process_name", number, 0, 0);
    end_with_argument(file, "name", host->name);
    for (int slot = 0; slot < host->n_lanes; slot++) {
        g_autofree char *name = slot < host->slots ? g_strdup_printf("slot %d", slot) : g_strdup("local");
        begin_event(file, "M", "thread_name", number, slot, 0);
        end_with_argument(file, "name", name);
    }
    for (guint i = 0; memory && i < memory->len; i++) {
        begin_event(file, "C", "memory", number, 0, g_array_index(memory, ThMoment, i).time);
        fprintf(file, ", \"args\": {\"bytes\": %jd}}", (intmax_t)g_array_index(memory, ThMoment, i).total);
    }
}

static void write_call(FILE *file, const ThTrace *trace, int number)
{
    const ThTraceTask *task = th_trace_task(trace, number);
    const ThTraceStep *step = th_trace_step(trace, task->step);
    g_autofree char *indices = th_trace_format_indices(trace, task->frame);

    if (task->is_reused) {
        begin_event(file, "i", step->id, 0, 0, task->start);
        fputs(", \"cat\": \"reused\", \"s\": \"p\"", file);
    } else {
        begin_event(file, "X", step->id, th_trace_lane(trace, task->lane)->host,
                    th_trace_lane(trace, task->lane)->slot, task->start);
        fprintf(file, ", \"cat\": \"call\", \"dur\": " TIME_FORMAT, MICROSECONDS(task->end - task->start));
    }
    fprintf(file, ", \"args\": {\"call\": %d, \"failed\": %s, \"routine\": ", number,
            task->failed ? "true" : "false");
    th_json_string(file, step->routine);
    fputs(", \"indices\": ", file);
    th_json_string(file, indices);
    fputs("}}", file);
}

/* Transfers overlap, so they are asynchronous events of the host that receives them. */
static void write_transfer(FILE *file, const ThTrace *trace, int number)
{
    const ThTraceTransfer *transfer = th_trace_transfer(trace, number);

    begin_event(file, "b", transfer->variable, transfer->to, 0, transfer->departure);
    fprintf(file, ", \"cat\": \"transfer\", \"id\": %d, \"args\": {\"bytes\": %jd, \"section\": ", number,
            (intmax_t)transfer->bytes);
    th_json_string(file, transfer->section);
    fputs(", \"from\": ", file);
    th_json_string(file, th_trace_host(trace, transfer->from)->name);
    fputs("}}", file);
    begin_event(file, "e", transfer->variable, transfer->to, 0, transfer->arrival);
    fprintf(file, ", \"cat\": \"transfer\", \"id\": %d}", number);
}

static void write_line(FILE *file, const ThTrace *trace, const ThTraceLine *line)
{
    int lane = line->task == TH_NONE ? TH_NONE : th_trace_task(trace, line->task)->lane;

    begin_event(file, "i", line->stream <= TH_STREAM_ERRORS ? "print" : "message", MAX(line->host, 0),
                lane == TH_NONE ? 0 : th_trace_lane(trace, lane)->slot, line->time);
    end_with_argument(file, "text", line->text);
}

void th_export_perfetto(FILE *file, const ThTrace *trace)
{
    fputs("{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n"
          "{\"ph\": \"M\", \"pid\": 1, \"tid\": 1, \"ts\": 0, \"name\": \"process_labels\"",
          file);
    end_with_argument(file, "labels", trace->program_name);
    for (int host = 0; host < (int)trace->hosts->len; host++)
        write_host(file, trace, host);
    for (int task = 0; task < (int)trace->tasks->len; task++) {
        if (th_is_exported(th_trace_task(trace, task)))
            write_call(file, trace, task);
    }
    for (int transfer = 0; transfer < (int)trace->transfers->len; transfer++) {
        if (th_trace_transfer(trace, transfer)->arrival != TH_NEVER)
            write_transfer(file, trace, transfer);
    }
    for (int line = 0; line < (int)trace->lines->len; line++)
        write_line(file, trace, th_trace_line(trace, line));
    fputs("\n]}\n", file);
}
