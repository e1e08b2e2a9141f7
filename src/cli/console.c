/* Printing a run's progress, warnings and results, as text or as JSON. */
#include "cli/console.h"

#include "cli/printing.h"
#include "json.h"
#include "reuse/explanation.h"
#include "trace/trace.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
/* A run that is over in a moment should not flicker. */
#define PROGRESS_AFTER_SECONDS 0.3
#define BAR_WIDTH 20
#define FAILURES_SHOWN 3

ThConsole th_console_new(bool json, bool quiet)
{
    return (ThConsole){.json = json, .quiet = quiet, .is_terminal = isatty(STDERR_FILENO)};
}

void th_console_clear_progress(ThConsole *console)
{
    if (console->progress_shown)
        fputs(ERASE_LINE, stderr);
    console->progress_shown = false;
}

void th_console_print(int descriptor, const char *lines, size_t bytes, void *data)
{
    ThConsole *console = data;
    FILE *file = descriptor == STDERR_FILENO || console->json ? stderr : stdout;

    if (console->quiet)
        return;
    th_console_clear_progress(console);
    if ((fwrite(lines, 1, bytes, file) < bytes || fflush(file) != 0) && file == stdout &&
        !console->write_error)
        console->write_error = errno;
}

void th_console_warn(const char *message, void *console)
{
    th_console_clear_progress(console);
    fprintf(stderr, _("thence: warning: %s\n"), message);
}

static char *format_calls(int64_t calls)
{
    return g_strdup_printf(ngettext("%'jd call", "%'jd calls", (unsigned long)calls), (intmax_t)calls);
}

void th_console_progress(const ThStatistics *statistics, void *data)
{
    ThConsole *console = data;

    if (!console->is_terminal || statistics->seconds < PROGRESS_AFTER_SECONDS ||
        g_strcmp0(g_getenv("TERM"), "dumb") == 0)
        return;
    g_autofree char *duration = th_format_time((ThTime)(statistics->seconds * 1e9));
    g_autofree char *calls = format_calls(statistics->calls);
    g_autofree char *line =
        g_strdup_printf(_("%s: %s done, %d under way"), duration, calls, statistics->n_running);
    fprintf(stderr, ERASE_LINE "%s", line);
    console->progress_shown = true;
}

static void print_host_use(const ThHostSpec *host, const ThHostStatistics *use, double seconds,
                           int name_width)
{
    double share = seconds > 0 ? MIN(use->busy_seconds / seconds / host->slots, 1) : 0;
    g_autofree char *calls = format_calls(use->calls);
    g_autofree char *slots =
        g_strdup_printf(ngettext("%d slot", "%d slots", (unsigned long)host->slots), host->slots);
    g_autofree char *bar = g_strnfill((gsize)lround(share * BAR_WIDTH), '#');

    fprintf(stderr, _("  %s%*s  [%-*s] %3.0f%% busy, %s on %s\n"), host->name,
            name_width - (int)g_utf8_strlen(host->name, -1), "", BAR_WIDTH, bar, 100 * share, calls, slots);
}

void th_console_sum_up(const ThConsole *console, const ThHostSpec *hosts, const ThStatistics *statistics)
{
    if (!console->is_terminal)
        return;

    g_autofree char *duration = th_format_time((ThTime)(statistics->seconds * 1e9));
    g_autofree char *calls = format_calls(statistics->calls);
    g_autofree char *bytes = g_format_size((guint64)statistics->bytes_between_hosts);
    int name_width = 0;

    if (statistics->reused > 0)
        fprintf(
            stderr,
            ngettext("%'jd call was reused\n", "%'jd calls were reused\n", (unsigned long)statistics->reused),
            (intmax_t)statistics->reused);

    if (statistics->n_hosts > 1)
        fprintf(stderr, _("%s in %s, with %s between hosts\n"), calls, duration, bytes);
    else
        fprintf(stderr, _("%s in %s\n"), calls, duration);
    for (int i = 0; i < statistics->n_hosts; i++)
        name_width = MAX(name_width, (int)g_utf8_strlen(hosts[i].name, -1));
    for (int i = hosts[0].slots == 0; i < statistics->n_hosts; i++)
        print_host_use(&hosts[i], &statistics->hosts[i], statistics->seconds, name_width);
    for (guint i = 0; i < statistics->losses->len; i++) {
        const ThLoss *loss = &g_array_index(statistics->losses, ThLoss, i);
        g_autofree char *text =
            th_describe_loss(hosts[loss->host].name, (ThTime)(loss->lost * 1e9),
                             loss->returned < 0 ? TH_NEVER : (ThTime)(loss->returned * 1e9));
        fprintf(stderr, "  %s\n", text);
    }
}

static void print_value(FILE *file, ThValue value)
{
    g_autoptr(GString) text = g_string_new(NULL);

    th_append_value(text, value);
    fputs(text->str, file);
}

static void print_json_path(FILE *file, ThValue path)
{
    th_json_string(file, path.string[0] ? path.string : NULL);
}

static void print_quoted(FILE *file, ThValue value)
{
    th_json_string(file, value.string);
}

static void warn_of_failures(ThConsole *console, const GPtrArray *failures)
{
    g_autoptr(GString) text = g_string_new(NULL);

    g_string_printf(text,
                    ngettext("%u call failed, and the run went on", "%u calls failed, and the run went on",
                             failures->len),
                    failures->len);
    for (guint i = 0; i < MIN(failures->len, FAILURES_SHOWN); i++) {
        const ThTakenFailure *failure = failures->pdata[i];
        g_string_append_printf(text, "\n%s: %s", failure->call, failure->message);
    }
    if (failures->len > FAILURES_SHOWN)
        g_string_append_printf(text, "\n%s", _("--json lists them all."));
    g_string_replace(text, "\n", "\n  ", 0);
    th_console_warn(text->str, console);
}

static void print_json_failures(const GPtrArray *failures)
{
    fputs(", \"failures\": [", stdout);
    for (guint i = 0; i < failures->len; i++) {
        const ThTakenFailure *failure = failures->pdata[i];
        g_autofree char *node = th_step_full_id(failure->step);
        th_print_text(i > 0 ? ", {\"node\": " : "{\"node\": ", node);
        fputs(", \"indices\": [", stdout);
        for (guint d = 0; d < failure->indices->len; d++)
            printf("%s%jd", d > 0 ? ", " : "", (intmax_t)g_array_index(failure->indices, int64_t, d));
        th_print_text("], \"host\": ", failure->host);
        th_print_text(", \"message\": ", failure->message);
        putchar('}');
    }
    putchar(']');
}

/* Files are shown by their paths, wherever they go. */
static void print_outputs(const ThConsole *console, const ThBindings *bindings, const ThRunResult *result)
{
    const char *separator = "";

    for (int i = 0; i < bindings->plan->n_args; i++) {
        const ThDestination *destination = &bindings->destinations.by_arg[i];
        const ThArray *array = destination->paths ? destination->paths : result->outputs->pdata[i];
        if (!array || destination->file || console->quiet || (destination->is_in_table && !console->json))
            continue;
        printf(console->json ? "%s\"%s\": " : "%s%s = ", separator, bindings->plan->args[i].name);
        th_write_nested(stdout, array,
                        console->json ? (destination->paths ? print_json_path : th_json_value)
                        : array->type == TH_STRING && array->view.rank > 0 ? print_quoted
                                                                           : print_value);
        if (console->json)
            separator = ", ";
        else
            putchar('\n');
    }
}

static void print_json_statistics(const ThHostSpec *hosts, const ThStatistics *statistics)
{
    fputs("\"seconds\": ", stdout);
    th_json_value(stdout, th_real(statistics->seconds));
    printf(", \"calls\": %jd, \"reused\": %jd, \"bundled\": %jd, \"bytes_between_hosts\": %jd, \"hosts\": [",
           (intmax_t)statistics->calls, (intmax_t)statistics->reused,
           (intmax_t)MIN(statistics->bundled, statistics->calls), (intmax_t)statistics->bytes_between_hosts);
    /* An extra host for the user's machine is no part of the pool, unless it has run local routines. */
    int first = hosts[0].slots == 0 && statistics->hosts[0].calls == 0;
    for (int i = first; i < statistics->n_hosts; i++) {
        fputs(i > first ? ", {\"name\": " : "{\"name\": ", stdout);
        th_json_string(stdout, hosts[i].name);
        fputs(", \"arch\": ", stdout);
        th_json_string(stdout, hosts[i].architecture);
        printf(", \"slots\": %d, \"calls\": %jd}", hosts[i].slots, (intmax_t)statistics->hosts[i].calls);
    }
    fputs("], \"losses\": [", stdout);
    for (guint i = 0; i < statistics->losses->len; i++) {
        const ThLoss *loss = &g_array_index(statistics->losses, ThLoss, i);
        th_json_loss(stdout, i, hosts[loss->host].name, loss->lost, loss->returned);
    }
    putchar(']');
}

static void print_json_explanations(const GArray *explanations)
{
    fputs(", \"explanations\": [", stdout);
    for (guint i = 0; i < explanations->len; i++) {
        const ThExplanation *explanation = &g_array_index(explanations, ThExplanation, i);
        fputs(i > 0 ? ", {\"node\": " : "{\"node\": ", stdout);
        th_json_string(stdout, explanation->node);
        printf(", \"calls\": %jd, \"reused\": %jd, \"why\": ", (intmax_t)explanation->n_made,
               (intmax_t)explanation->n_reused);
        th_json_string(stdout, explanation->why);
        putchar('}');
    }
    putchar(']');
}

void th_console_report(ThConsole *console, const ThBindings *bindings, const ThHostSpec *hosts,
                       const ThRunResult *result)
{
    if (result->failures->len > 0)
        warn_of_failures(console, result->failures);
    if (console->json)
        fputs("{\"status\": \"ok\", \"outputs\": {", stdout);
    print_outputs(console, bindings, result);
    if (console->json) {
        fputs("}, ", stdout);
        print_json_statistics(hosts, &result->statistics);
        print_json_failures(result->failures);
        if (console->explanations)
            print_json_explanations(console->explanations);
        puts("}");
    }
    console->has_reported = true;
}
