/* Printing a trace's figures, as text or as JSON. */
#include "cli/summary.h"

#include "cli/printing.h"
#include "json.h"
#include "trace/timeline.h"

#include <glib/gi18n.h>

#define MOST_NODES 20
#define LABEL_WIDTH 22

static const ThStepTime *step_time(const ThAnalysis *analysis, int step)
{
    return &g_array_index(analysis->steps, ThStepTime, step);
}

static int compare_by_time(const void *a, const void *b, void *analysis)
{
    ThTime first = step_time(analysis, *(const int *)a)->time;
    ThTime second = step_time(analysis, *(const int *)b)->time;

    return (first < second) - (first > second);
}

/* Those that call routines, the costliest first. */
static GArray *list_nodes(const ThTrace *trace, const ThAnalysis *analysis)
{
    GArray *nodes = g_array_new(FALSE, FALSE, sizeof(int));

    for (int step = 0; step < (int)trace->steps->len; step++) {
        if (th_trace_step(trace, step)->kind == TH_STEP_CALL)
            g_array_append_val(nodes, step);
    }
    g_array_sort_with_data(nodes, compare_by_time, (void *)analysis);
    return nodes;
}

typedef struct {
    int64_t calls;
    ThTime busy;
} HostUse;

static HostUse use_of(const ThTrace *trace, const ThTraceHost *host)
{
    HostUse use = {0};

    for (int lane = host->first_lane; lane < host->first_lane + host->n_lanes; lane++) {
        use.busy += th_lane_busy(trace, lane, trace->end);
        for (int place = 0; place < th_lane_seek(trace, lane, trace->end); place++) {
            const ThTraceTask *task = th_trace_task(trace, th_lane_task(trace, lane, place));
            use.calls += task->kind == TH_TRACE_CALL && !task->failed && task->lane == lane;
        }
    }
    return use;
}

static void print_time(const char *label, ThTime time, double whole)
{
    g_autofree char *text = th_format_time(time);

    fputs("  ", stdout);
    th_print_padded(label, -LABEL_WIDTH);
    th_print_padded(text, 9);
    if (whole > 0)
        printf(" %4.0f%%", 100 * (double)time / whole);
}

static void print_row(const char *label, ThTime time, double whole)
{
    print_time(label, time, whole);
    putchar('\n');
}

static void print_calls(int64_t calls)
{
    printf(ngettext("  %'jd call", "  %'jd calls", (unsigned long)calls), (intmax_t)calls);
}

static void print_heading(const ThTrace *trace)
{
    static const char *const states[] = {N_("is still running"), N_("succeeded"), N_("failed"),
                                         N_("was interrupted"), N_("has a trace that is cut short")};
    g_autofree char *bytes = g_format_size((guint64)trace->bytes_between_hosts);
    g_autofree char *file = g_filename_display_basename(trace->program_path);

    printf("%s %s:", trace->program_name[0] ? trace->program_name : file, _(states[trace->state]));
    printf(ngettext(" %'jd call", " %'jd calls", (unsigned long)trace->n_calls), (intmax_t)trace->n_calls);
    if (trace->n_reused > 0)
        printf(_(" made and %'jd reused"), (intmax_t)trace->n_reused);
    printf(ngettext(" on %d slot", " on %d slots", (unsigned long)trace->n_slots), trace->n_slots);
    if (trace->hosts->len > 1)
        printf(_(", with %s between hosts"), bytes);
    putchar('\n');
    for (int i = 0; i < (int)trace->lines->len; i++) {
        if (th_trace_line(trace, i)->stream == TH_STREAM_FAILURE)
            puts(th_trace_line(trace, i)->text);
    }
}

/* The first step of each routine, with the most memory that the calls of any of its steps have had. */
static GArray *list_routines(const ThTrace *trace)
{
    GArray *routines = g_array_new(FALSE, FALSE, sizeof(ThTraceStep));

    for (int number = 0; number < (int)trace->steps->len; number++) {
        const ThTraceStep *step = th_trace_step(trace, number);
        if (step->kind != TH_STEP_CALL)
            continue;
        if (step->routine_number == (int)routines->len)
            g_array_append_vals(routines, step, 1);
        ThTraceStep *first = &g_array_index(routines, ThTraceStep, step->routine_number);
        first->peak_memory = MAX(first->peak_memory, step->peak_memory);
    }
    return routines;
}

static void print_memory(const ThTrace *trace)
{
    g_autoptr(GArray) routines = list_routines(trace);

    for (guint i = 0, n_shown = 0; i < routines->len; i++) {
        const ThTraceStep *step = &g_array_index(routines, ThTraceStep, i);
        g_autofree char *peak = g_format_size_full((guint64)step->peak_memory, G_FORMAT_SIZE_IEC_UNITS);
        g_autofree char *asked = g_format_size_full((guint64)step->needs.memory, G_FORMAT_SIZE_IEC_UNITS);
        if (step->peak_memory == 0)
            continue;
        if (n_shown++ == 0)
            printf("\n%s\n", _("The peak memory of a call"));
        fputs("  ", stdout);
        th_print_padded(step->routine, 1 - LABEL_WIDTH);
        th_print_padded(peak, 10);
        printf(step->needs.memory > 0 ? _(", and it asks for %s\n") : "\n", asked);
    }
}

void th_print_summary(const ThTrace *trace, const ThAnalysis *analysis)
{
    g_autoptr(GArray) nodes = list_nodes(trace, analysis);
    double capacity = (double)analysis->elapsed * analysis->n_slots;

    print_heading(trace);
    if (trace->prediction)
        printf(_("This is a prediction, for: %s\n"), trace->prediction);
    printf("\n%s\n\n", analysis->verdict);
    print_row(C_("its duration", "Run"), analysis->elapsed, 0);
    print_row(_("Work"), analysis->work, 0);
    print_row(_("Critical path"), analysis->critical_path, 0);
    printf(_("  Speed-up %.2f, of a possible %.2f on these slots and %.2f on any number\n"),
           analysis->speedup, analysis->possible_speedup, analysis->parallelism);

    printf("\n%s\n", _("The slots' time"));
    print_row(_("Work"), analysis->work, capacity);
    print_row(_("Transfers"), analysis->lost_to_transfers, capacity);
    print_row(_("Waiting"), analysis->lost_to_waiting, capacity);
    print_row(_("Overhead"), analysis->lost_to_overhead, capacity);

    printf("\n%s\n", nodes->len > MOST_NODES ? _("The costliest nodes") : _("Nodes"));
    for (guint i = 0; i < MIN(nodes->len, MOST_NODES); i++) {
        int step = g_array_index(nodes, int, i);
        g_autofree char *critical = th_format_time(step_time(analysis, step)->critical_time);
        print_time(th_trace_step(trace, step)->id, step_time(analysis, step)->time, (double)analysis->work);
        print_calls(step_time(analysis, step)->calls);
        if (step_time(analysis, step)->reused > 0)
            printf(_(", %'jd reused"), (intmax_t)step_time(analysis, step)->reused);
        printf(step_time(analysis, step)->critical_time > 0 ? _(", %s on the critical path\n") : "\n",
               critical);
    }

    print_memory(trace);

    printf("\n%s\n", _("Hosts"));
    for (int number = 0; number < (int)trace->hosts->len; number++) {
        const ThTraceHost *host = th_trace_host(trace, number);
        g_autofree char *memory = g_format_size((guint64)th_host_peak_memory(trace, number));
        HostUse use = use_of(trace, host);
        print_time(host->name, use.busy, (double)analysis->elapsed * host->slots);
        print_calls(use.calls);
        g_autofree char *disk = g_format_size((guint64)th_host_peak_disk(trace, number));
        if (trace->prediction)
            putchar('\n');
        else if (th_host_peak_disk(trace, number) > 0)
            printf(_(", at most %s of arrays in memory and %s on its disk\n"), memory, disk);
        else
            printf(_(", at most %s of arrays\n"), memory);
    }
    for (int i = 0; i < (int)trace->losses->len; i++) {
        const ThTraceLoss *loss = th_trace_loss(trace, i);
        g_autofree char *text =
            th_describe_loss(th_trace_host(trace, loss->host)->name, loss->start, loss->end);
        printf("  %s\n", text);
    }
}

static void put_seconds(const char *key, ThTime time)
{
    th_print_real(key, (double)time / 1e9);
}

static void put_hosts(const ThTrace *trace)
{
    fputs(", \"hosts\": [", stdout);
    for (int number = 0; number < (int)trace->hosts->len; number++) {
        const ThTraceHost *host = th_trace_host(trace, number);
        HostUse use = use_of(trace, host);
        th_print_text(number > 0 ? ", {\"name\": " : "{\"name\": ", host->name);
        th_print_text(", \"arch\": ", host->architecture);
        printf(", \"slots\": %d, \"calls\": %jd, \"peak_bytes\": %jd", host->slots, (intmax_t)use.calls,
               (intmax_t)th_host_peak_memory(trace, number));
        printf(", \"peak_disk_bytes\": %jd", (intmax_t)th_host_peak_disk(trace, number));
        put_seconds("busy_seconds", use.busy);
        putchar('}');
    }
    fputs("], \"losses\": [", stdout);
    for (guint i = 0; i < trace->losses->len; i++) {
        const ThTraceLoss *loss = th_trace_loss(trace, (int)i);
        th_json_loss(stdout, i, th_trace_host(trace, loss->host)->name, (double)loss->start / 1e9,
                     loss->end == TH_NEVER ? -1 : (double)loss->end / 1e9);
    }
    putchar(']');
}

static void put_nodes(const ThTrace *trace, const ThAnalysis *analysis)
{
    g_autoptr(GArray) nodes = list_nodes(trace, analysis);

    fputs(", \"nodes\": [", stdout);
    for (guint i = 0; i < nodes->len; i++) {
        int step = g_array_index(nodes, int, i);
        th_print_text(i > 0 ? ", {\"id\": " : "{\"id\": ", th_trace_step(trace, step)->id);
        printf(", \"calls\": %jd, \"reused\": %jd", (intmax_t)step_time(analysis, step)->calls,
               (intmax_t)step_time(analysis, step)->reused);
        put_seconds("seconds", step_time(analysis, step)->time);
        put_seconds("critical_path_seconds", step_time(analysis, step)->critical_time);
        putchar('}');
    }
    putchar(']');
}

static void put_routines(const ThTrace *trace)
{
    g_autoptr(GArray) routines = list_routines(trace);

    fputs(", \"routines\": [", stdout);
    for (guint i = 0; i < routines->len; i++) {
        const ThTraceStep *step = &g_array_index(routines, ThTraceStep, i);
        th_print_text(i > 0 ? ", {\"name\": " : "{\"name\": ", step->routine);
        printf(", \"peak_bytes\": %jd}", (intmax_t)step->peak_memory);
    }
    putchar(']');
}

void th_print_summary_json(const ThTrace *trace, const ThAnalysis *analysis)
{
    static const char *const states[] = {"running", "succeeded", "failed", "interrupted", "cut-short"};
    static const char *const bottlenecks[] = {"none",      "slots",     "critical-path",
                                              "imbalance", "transfers", "overhead"};

    th_print_text("{\"status\": \"ok\", \"program\": ", trace->program_name);
    th_print_text(", \"run\": ", states[trace->state]);
    put_seconds("seconds", analysis->elapsed);
    printf(", \"calls\": %jd, \"transfers\": %u, \"bytes_between_hosts\": %jd, \"slots\": %d",
           (intmax_t)analysis->calls, trace->transfers->len, (intmax_t)analysis->bytes_between_hosts,
           analysis->n_slots);
    printf(", \"reused\": %jd", (intmax_t)trace->n_reused);
    put_seconds("work_seconds", analysis->work);
    put_seconds("critical_path_seconds", analysis->critical_path);
    printf(", \"critical_path_calls\": %u", analysis->critical_tasks->len);
    th_print_real("speedup", analysis->speedup);
    th_print_real("possible_speedup", analysis->possible_speedup);
    th_print_real("parallelism", analysis->parallelism);
    put_seconds("transfer_seconds", analysis->lost_to_transfers);
    put_seconds("waiting_seconds", analysis->lost_to_waiting);
    put_seconds("overhead_seconds", analysis->lost_to_overhead);
    th_print_text(", \"bottleneck\": ", bottlenecks[analysis->bottleneck]);
    th_print_text(", \"verdict\": ", analysis->verdict);
    th_print_text(", \"prediction\": ", trace->prediction);
    put_nodes(trace, analysis);
    put_routines(trace);
    put_hosts(trace);
    puts("}");
}
