/* Writing a trace as a table, with a row for each call and transfer. */
#include "trace/export.h"

/* A spreadsheet would take text that starts like a formula for one. */
static void write_text(FILE *file, const char *text)
{
    bool is_quoted = strpbrk(text, ",\"\r\n") != NULL;

    fputs(is_quoted ? ",\"" : ",", file);
    if (text[0] != '\0' && strchr("=+-@\t\r", text[0]))
        fputc('\'', file);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', file);
        fputc(*text, file);
    }
    fputs(is_quoted ? "\"" : "", file);
}

static void write_time(FILE *file, ThTime time)
{
    fputc(',', file);
    if (time != TH_NEVER)
        fprintf(file, TH_SECONDS_FORMAT, TH_SECONDS(time));
}

static void write_call(FILE *file, const ThTrace *trace, int number)
{
    const ThTraceTask *task = th_trace_task(trace, number);
    g_autofree char *indices = th_trace_format_indices(trace, task->frame);

    fprintf(file, "call,%d", number);
    write_text(file, th_trace_step(trace, task->step)->id);
    write_text(file, indices);
    if (task->is_reused) {
        fputs(",,", file);
    } else {
        write_text(file, th_trace_host(trace, th_trace_lane(trace, task->lane)->host)->name);
        fprintf(file, ",%d", th_trace_lane(trace, task->lane)->slot);
    }
    write_time(file, task->ready);
    write_time(file, task->start);
    write_time(file, task->end);
    fprintf(file, ",%s,,,\n", task->failed ? "failed" : task->is_reused ? "reused" : "done");
}

static void write_transfer(FILE *file, const ThTrace *trace, int number)
{
    const ThTraceTransfer *transfer = th_trace_transfer(trace, number);

    fprintf(file, "transfer,%d,,", number);
    write_text(file, th_trace_host(trace, transfer->to)->name);
    fputs(",,", file);
    write_time(file, transfer->departure);
    write_time(file, transfer->arrival);
    fputs(transfer->arrival == TH_NEVER ? ",failed" : ",done", file);
    write_text(file, th_trace_host(trace, transfer->from)->name);
    write_text(file, transfer->section);
    fprintf(file, ",%jd\n", (intmax_t)transfer->bytes);
}

void th_export_csv(FILE *file, const ThTrace *trace)
{
    fputs("kind,number,node,indices,host,slot,ready,start,end,status,from,section,bytes\n", file);
    for (int task = 0; task < (int)trace->tasks->len; task++) {
        if (th_is_exported(th_trace_task(trace, task)))
            write_call(file, trace, task);
    }
    for (int transfer = 0; transfer < (int)trace->transfers->len; transfer++)
        write_transfer(file, trace, transfer);
}
