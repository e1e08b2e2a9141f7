/* `thence predict`: saying how a recorded run would go on other hosts. */
#include "predict/predict.h"
#include "arrays/output-file.h"
#include "cli/command.h"
#include "cli/printing.h"
#include "cli/scenario-choice.h"
#include "protocol/bundle.h"

#include <glib/gi18n.h>

#define MANY_CALLS 1000

static void put_point(const ThPrediction *point)
{
    printf("\"hosts\": %d, \"slots\": %d", point->n_hosts, point->n_slots);
    th_print_real("seconds", point->seconds);
    th_print_real("speedup", point->seconds > 0 ? point->work / point->seconds : 0);
    th_print_real("work_limit_seconds", point->least_by_work);
    th_print_real("path_limit_seconds", point->least_by_path);
    th_print_real("placement_seconds", point->placement_seconds);
    printf(", \"bytes_between_hosts\": %lld", (long long)point->bytes_between_hosts);
}

static void print_json(const ThPrediction *points, guint count, const char *network)
{
    const ThPrediction *last = &points[count - 1];

    printf("{\"status\": \"ok\", \"calls\": %lld, \"bytes_between_hosts\": %lld", (long long)last->calls,
           (long long)last->bytes_between_hosts);
    th_print_real("seconds", last->seconds);
    th_print_real("work_seconds", last->work);
    th_print_text(", \"network\": ", network);
    fputs(", \"curve\": [", stdout);
    for (guint i = 0; i < count; i++) {
        fputs(i > 0 ? ", {" : "{", stdout);
        put_point(&points[i]);
        putchar('}');
    }
    puts("]}");
}

static void print_cell(const char *text)
{
    putchar(' ');
    th_print_padded(text, 11);
}

static void print_table(const ThPrediction *points, guint count, const char *network)
{
    const char *const headings[] = {_("Hosts"), _("Time"), _("Speed-up"), _("Limit"), _("Traffic")};

    printf(_("Predicted for: %s\n"), network);
    for (size_t i = 0; i < G_N_ELEMENTS(headings); i++)
        print_cell(headings[i]);
    for (const ThPrediction *point = points; point < points + count; point++) {
        g_autofree char *time = th_format_time(th_duration(point->seconds));
        g_autofree char *traffic = g_format_size((guint64)point->bytes_between_hosts);
        double least = MAX(point->least_by_work, point->least_by_path);
        printf("\n%12d", point->n_hosts);
        print_cell(time);
        printf("%12.2f%12.2f", least > 0 ? point->work / point->seconds : 0,
               least > 0 ? point->work / least : 0);
        print_cell(traffic);
    }
    putchar('\n');
    if (points->calls >= MANY_CALLS && points->work < (double)points->calls * TH_SHORT_CALL_SECONDS)
        puts(_("These calls are short. A run with no trace may send them in bundles, and be much faster than "
               "this."));
}

static char *list_networks(void)
{
    GString *text = g_string_new(
        _("The trace is from 'thence run --trace'; record it with --slots 1 for true times.\n"
          "With --pool, the links are as 'thence pool probe' measured them, unless a network is chosen.\n"
          "\n"
          "Example:\n"
          "  thence predict run.trace --hosts 1,4,16,64 --network myrinet --topology torus\n"
          "\n"
          "Networks:"));

    for (const ThPreset *preset = th_presets; preset->name; preset++)
        g_string_append_printf(text, "\n  %-15s %s", preset->name, _(preset->title));
    return g_string_free(text, FALSE);
}

static bool predict(const ThCommand *command, char ***arguments, GError **error)
{
    g_auto(ThScenarioChoice) choice = {0};
    g_autofree char *output = NULL;
    gboolean json = FALSE;
    const GOptionEntry own[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, N_("Print one JSON object, and nothing else"), NULL},
        {"trace", 0, 0, G_OPTION_ARG_FILENAME, &output,
         N_("Write the last of the predicted runs, to watch or analyse"), N_("FILE")},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree GOptionEntry *options = th_scenario_options(&choice, own);
    g_autofree char *details = list_networks();
    const char *path = th_command_parse(command, arguments, options, details, error);
    g_autoptr(ThRecording) recording =
        path && th_scenario_choose(&choice, error) ? th_recording_load(path, error) : NULL;
    if (!recording)
        return false;
    if (output &&
        (th_is_same_file(output, path) || (choice.words.pool && th_is_same_file(output, choice.words.pool))))
        return th_refuse_usage(error, _("the trace cannot go to %s, which the run uses for something else"),
                               output);

    guint count = choice.counts->len;
    g_autofree ThPrediction *points = g_new0(ThPrediction, count);
    for (guint i = 0; i < count; i++) {
        choice.scenario.n_hosts = (int)g_array_index(choice.counts, double, i);
        if (!th_predict(recording, &choice.scenario, i + 1 == count ? output : NULL, &points[i], error))
            return false;
    }
    g_autofree char *network = th_describe_network(&choice.scenario);
    (json ? print_json : print_table)(points, count, network);
    return true;
}

const ThCommand th_predict_command = {"predict", N_("Say how a recorded run would go on other hosts"),
                                      predict, N_("TRACE")};
