/* Writing a trace in the Pajé format. */
#include "trace/export.h"

#include "trace/series.h"
#include "trace/timeline.h"

/* In the order of their definitions. */
typedef enum { PUSH_STATE, POP_STATE, START_LINK, END_LINK } Kind;

typedef struct {
    ThTime time;
    Kind kind;
    int number;
} Event;

static void write_definitions(FILE *file)
{
    static const char *const definitions[][8] = {
        {"PajePushState", "Time date", "Container string", "Type string", "Value string"},
        {"PajePopState", "Time date", "Container string", "Type string"},
        {"PajeStartLink", "Time date", "Container string", "Type string", "StartContainer string",
         "Value string", "Key string"},
        {"PajeEndLink", "Time date", "Container string", "Type string", "EndContainer string", "Value string",
         "Key string"},
        {"PajeDefineContainerType", "Name string", "Type string"},
        {"PajeDefineStateType", "Name string", "Type string"},
        {"PajeDefineLinkType", "Name string", "Type string", "StartContainerType string",
         "EndContainerType string"},
        {"PajeCreateContainer", "Time date", "Alias string", "Type string", "Container string",
         "Name string"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(definitions); i++) {
        fprintf(file, "%%EventDef %s %zu\n", definitions[i][0], i);
        for (const char *const *field = definitions[i] + 1; *field; field++)
            fprintf(file, "%% %s\n", *field);
        fputs("%EndEventDef\n", file);
    }
    fputs("4 Host 0\n4 Slot Host\n5 Call Slot\n6 Transfer 0 Host Host\n", file);
}

/* The format has no escapes. */
static void write_name(FILE *file, const char *name, const char *suffix)
{
    g_autofree char *safe = g_strdelimit(g_strdelimit(g_strdup(name), "\"", '\''), "\r\n", ' ');
    fprintf(file, "\"%s%s\"", safe, suffix);
}

static void write_containers(FILE *file, const ThTrace *trace)
{
    for (int number = 0; number < (int)trace->hosts->len; number++) {
        const ThTraceHost *host = th_trace_host(trace, number);
        fprintf(file, "7 0 \"#h%d\" Host 0 ", number);
        write_name(file, host->name, "");
        for (int slot = 0; slot < host->n_lanes; slot++) {
            g_autofree char *suffix =
                slot < host->slots ? g_strdup_printf(" slot %d", slot) : g_strdup(" local");
            fprintf(file, "\n7 0 \"#s%d\" Slot \"#h%d\" ", host->first_lane + slot, number);
            write_name(file, host->name, suffix);
        }
        fputc('\n', file);
    }
}

static void add_pair(GArray *events, Kind first, int number, ThTime start, ThTime end)
{
    const Event pair[] = {{start, first, number}, {end, first + 1, number}};
    g_array_append_vals(events, pair, 2);
}

/* The sort is stable, so a call's end stays before the start of the next in its lane. */
static GArray *list_events(const ThTrace *trace)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(Event));

    for (int lane = 0; lane < (int)trace->lanes->len; lane++) {
        for (int place = 0, number; (number = th_lane_task(trace, lane, place)) != TH_NONE; place++) {
            const ThTraceTask *task = th_trace_task(trace, number);
            if (th_is_exported(task))
                add_pair(events, PUSH_STATE, number, task->start, task->end);
        }
    }
    for (int number = 0; number < (int)trace->transfers->len; number++) {
        const ThTraceTransfer *transfer = th_trace_transfer(trace, number);
        if (transfer->arrival != TH_NEVER)
            add_pair(events, START_LINK, number, transfer->departure, transfer->arrival);
    }
    g_array_sort(events, th_compare_times);
    return events;
}

void th_export_paje(FILE *file, const ThTrace *trace)
{
    g_autoptr(GArray) events = list_events(trace);

    write_definitions(file);
    write_containers(file, trace);
    for (guint i = 0; i < events->len; i++) {
        const Event *event = &g_array_index(events, Event, i);
        fprintf(file, "%d " TH_SECONDS_FORMAT, (int)event->kind, TH_SECONDS(event->time));
        if (event->kind >= START_LINK) {
            const ThTraceTransfer *transfer = th_trace_transfer(trace, event->number);
            fprintf(file, " 0 Transfer \"#h%d\" ", event->kind == START_LINK ? transfer->from : transfer->to);
            write_name(file, transfer->variable, "");
            fprintf(file, " t%d", event->number);
        } else {
            const ThTraceTask *task = th_trace_task(trace, event->number);
            fprintf(file, " \"#s%d\" Call%s", task->lane, event->kind == PUSH_STATE ? " " : "");
            if (event->kind == PUSH_STATE)
                write_name(file, th_trace_step(trace, task->step)->id, "");
        }
        fputc('\n', file);
    }
}
