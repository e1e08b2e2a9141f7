/* The actions of `thence network` that compare: schemes of multicast, dimensions, and numbers of contexts. */
#include "cli/network-choice.h"
#include "cli/option-values.h"
#include "cli/printing.h"
#include "network/collectives.h"
#include "network/processors.h"

#include <glib/gi18n.h>
#include <stdio.h>

#define SCHEME_WIDTH 20
#define MOST_COMPARED_DIMENSIONS 10

/* Appends the schemes that are named or, if none is, all that suit the network. */
static bool choose_schemes(const char *text, const ThNetworkDesign *design, GArray *schemes, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text ? text : "", ",", -1);

    for (char **word = words; *word; word++) {
        int scheme = 0;
        if (!th_read_name(g_strstrip(*word), "--multicast", th_multicast_names, sizeof(char *), &scheme,
                          error))
            return false;
        g_array_append_val(schemes, scheme);
    }
    for (int scheme = TH_MULTICAST_SEPARATE; !words[0] && scheme < TH_N_MULTICASTS; scheme++) {
        if (scheme == TH_MULTICAST_SEPARATE || th_multicast_check((ThMulticast)scheme, design, NULL))
            g_array_append_val(schemes, scheme);
    }
    return true;
}

static char *list_schemes(void)
{
    g_autofree char *names = g_strjoinv("\n  ", (char **)th_multicast_names + TH_MULTICAST_SEPARATE);

    return g_strconcat(
        _("Example:\n  thence network collective --destinations 8,16,32,63\n\nSchemes of multicast:"), "\n  ",
        names, NULL);
}

static void print_collective(const ThCollective *collective, double cycles, bool json)
{
    if (json) {
        printf("{\"multicast\": \"%s\", \"destinations\": %d, \"deadlocked\": %s",
               th_multicast_names[collective->scheme], collective->n_destinations,
               isnan(cycles) ? "true" : "false");
        th_print_figure("cycles", cycles);
        putchar('}');
    } else {
        th_print_figure_cell(cycles, 0, _("deadlock"));
    }
    fflush(stdout);
}

bool th_compare_collectives(const ThCommand *command, char ***arguments, GError **error)
{
    g_autofree char *operation = NULL, *multicast = NULL, *destinations = NULL, *overhead = NULL,
                    *trials = NULL, *seed_text = NULL;
    const GOptionEntry own[] = {
        {"operation", 0, 0, G_OPTION_ARG_STRING, &operation,
         N_("One of multicast (the default), broadcast, all-to-all, reduction and barrier"), N_("NAME")},
        {"multicast", 0, 0, G_OPTION_ARG_STRING, &multicast,
         N_("Compare these schemes (by default, all that suit the network)"), N_("NAME,…")},
        {"destinations", 0, 0, G_OPTION_ARG_STRING, &destinations,
         N_("Try each of these numbers of other nodes (by default, all of them)"), "N,…"},
        {"overhead", 0, 0, G_OPTION_ARG_STRING, &overhead,
         N_("A node's cycles to send or to receive a packet (100 by default)"), "N"},
        {"trials", 0, 0, G_OPTION_ARG_STRING, &trials,
         N_("Take the mean of this many random choices of nodes (10 by default)"), "N"},
        {"seed", 0, 0, G_OPTION_ARG_STRING, &seed_text, N_("Of the random numbers (1 by default)"), "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree char *details = list_schemes();
    g_autoptr(GArray) schemes = g_array_new(FALSE, FALSE, sizeof(int)),
                      counts = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(ThCollective));
    ThNetworkDesign design;
    gboolean json = FALSE;
    int kind = 0, cycles = TH_USUAL_OVERHEAD_CYCLES, n_trials = 10, seed = 1;

    if (!th_parse_network_action(command, arguments, own, details, &design, &json, error) ||
        !th_read_name(operation, "--operation", th_collective_names, sizeof(char *), &kind, error) ||
        !choose_schemes(multicast, &design, schemes, error) ||
        !th_read_numbers(destinations, (ThBounds){"--destinations", 1, TH_MOST_NODES, true}, counts, error) ||
        !th_read_count(overhead, "--overhead", 0, 1000000, &cycles, error) ||
        !th_read_count(trials, "--trials", 1, 10000, &n_trials, error) ||
        !th_read_count(seed_text, "--seed", 0, INT_MAX, &seed, error))
        return false;
    if (kind == TH_COLLECTIVE_BROADCAST && destinations)
        return th_refuse_usage(error,
                               _("a broadcast goes to all nodes; for fewer, the operation is multicast"));
    if (counts->len == 0)
        g_array_append_vals(counts, &(double){design.topology.n_nodes - 1}, 1);
    for (guint i = 0; i < schemes->len * counts->len; i++) {
        ThCollective collective = {(ThCollectiveKind)kind,
                                   (ThMulticast)g_array_index(schemes, int, i / counts->len),
                                   (int)g_array_index(counts, double, i % counts->len), cycles};
        if (!th_collective_check(&collective, &design, error))
            return th_make_usage_error(error);
        g_array_append_val(cases, collective);
    }

    printf("%-*s", json ? 0 : SCHEME_WIDTH, json ? "{\"status\": \"ok\", \"results\": [" : _("Destinations"));
    for (guint i = 0; i < counts->len && !json; i++)
        th_print_figure_cell(g_array_index(counts, double, i), 0, NULL);
    for (guint i = 0; i < cases->len; i++) {
        const ThCollective *collective = &g_array_index(cases, ThCollective, i);
        if (!json && i % MAX(counts->len, 1) == 0)
            printf("\n%-*s", SCHEME_WIDTH, th_multicast_names[collective->scheme]);
        fputs(json && i > 0 ? ", " : "", stdout);
        print_collective(collective, th_time_collective(&design, collective, (guint32)seed, n_trials), json);
    }
    puts(json ? "]}" : "");
    return true;
}

bool th_compare_dimensions(const ThCommand *command, char ***arguments, GError **error)
{
    g_autofree char *nodes = NULL, *bits = NULL, *delay = NULL, *rate = NULL;
    const GOptionEntry own[] = {
        {"nodes", 0, 0, G_OPTION_ARG_STRING, &nodes, N_("Of the machine (1024 by default)"), "N"},
        {"bits", 0, 0, G_OPTION_ARG_STRING, &bits, N_("Of a message (160 by default)"), "N"},
        {"switch-delay", 0, 0, G_OPTION_ARG_STRING, &delay,
         N_("In delays of the shortest wire (4 by default)"), "X"},
        {"rate", 0, 0, G_OPTION_ARG_STRING, &rate,
         N_("The messages from each node in a cycle (0.005 by default)"), "X"},
        G_OPTION_ENTRY_NULL,
    };
    const char *const headings[] = {_("Dimensions"), _("Channel width"), _("Bisection"), _("Node size")};
    ThPlanarMachine machine = {1024, 160, 4, 0.005};
    gboolean json = FALSE;

    if (!th_parse_network_action(
            command, arguments, own,
            _("It gives the latency, in delays of the shortest wire, with each of three things held equal."),
            NULL, &json, error) ||
        !th_read_count(nodes, "--nodes", 4, INT_MAX, &machine.n_nodes, error) ||
        !th_read_count(bits, "--bits", 1, INT_MAX, &machine.bits, error) ||
        !th_read_number(delay, (ThBounds){"--switch-delay", 0, 1e6}, &machine.switch_delay, error) ||
        !th_read_number(rate, (ThBounds){"--rate", 0, 1}, &machine.rate, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(headings) && !json; i++)
        th_print_heading_cell(headings[i]);
    fputs(json ? "{\"status\": \"ok\", \"points\": [" : "\n", stdout);
    for (int dimensions = 2; dimensions <= MOST_COMPARED_DIMENSIONS && 1 << dimensions <= machine.n_nodes;
         dimensions++) {
        if (json)
            printf("%s{\"dimensions\": %d", dimensions > 2 ? ", " : "", dimensions);
        else
            th_print_figure_cell(dimensions, 0, NULL);
        for (ThPackaging packaging = 0; packaging < TH_N_CONSTRAINTS; packaging++) {
            double latency = th_model_dimensions(&machine, dimensions, packaging);
            if (json)
                th_print_figure(th_packaging_names[packaging], latency);
            else
                th_print_figure_cell(latency, 0, _("saturated"));
        }
        putchar(json ? '}' : '\n');
    }
    fputs(json ? "]}\n" : "", stdout);
    return true;
}

bool th_compare_contexts(const ThCommand *command, char ***arguments, GError **error)
{
    g_autofree char *contexts = NULL, *run = NULL, *cost = NULL, *length = NULL, *seed_text = NULL;
    const GOptionEntry own[] = {
        {"contexts", 0, 0, G_OPTION_ARG_STRING, &contexts,
         N_("Give each processor each of these numbers of contexts"), "N,…"},
        {"run-length", 0, 0, G_OPTION_ARG_STRING, &run,
         N_("The mean of a context's cycles between requests (100 by default)"), "N"},
        {"switch-cost", 0, 0, G_OPTION_ARG_STRING, &cost, N_("The cycles to change context (4 by default)"),
         "N"},
        {"cycles", 0, 0, G_OPTION_ARG_STRING, &length,
         N_("Simulate this many, of which the first third warm up (15000 by default)"), "N"},
        {"seed", 0, 0, G_OPTION_ARG_STRING, &seed_text, N_("Of the random numbers (1 by default)"), "N"},
        G_OPTION_ENTRY_NULL,
    };
    const char *const headings[] = {_("Contexts"), _("Utilisation"), _("Model")};
    g_autoptr(GArray) counts = g_array_new(FALSE, FALSE, sizeof(double));
    ThMultithreading processor = {.run_length = 100, .switch_cost = 4};
    ThNetworkDesign design;
    gboolean json = FALSE;
    int cycles = TH_USUAL_CYCLES, seed = 1;

    if (!th_parse_network_action(
            command, arguments, own,
            _("Example:\n  thence network contexts --topology torus --channels 4 --packet 4 --run-length 40"),
            &design, &json, error) ||
        !th_read_numbers(contexts ? contexts : "1,2,3,4,6,8", (ThBounds){"--contexts", 1, 256, true}, counts,
                         error) ||
        !th_read_count(run, "--run-length", 1, TH_MOST_CYCLES, &processor.run_length, error) ||
        !th_read_count(cost, "--switch-cost", 0, TH_MOST_CYCLES, &processor.switch_cost, error) ||
        !th_read_count(length, "--cycles", 1, TH_MOST_CYCLES, &cycles, error) ||
        !th_read_count(seed_text, "--seed", 0, INT_MAX, &seed, error))
        return false;
    if (design.routing == TH_ROUTING_BY_TURNS)
        return th_refuse_usage(
            error,
            _("every request needs its reply, which forbidden turns may not allow; choose a --routing"));
    for (size_t i = 0; i < G_N_ELEMENTS(headings) && !json; i++)
        th_print_heading_cell(headings[i]);
    fputs(json ? "{\"status\": \"ok\", \"points\": [" : "\n", stdout);
    for (guint i = 0; i < counts->len; i++) {
        processor.n_contexts = (int)g_array_index(counts, double, i);
        double measured = th_simulate_utilisation(&design, &processor, cycles, (guint32)seed);
        if (json) {
            printf("%s{\"contexts\": %d", i > 0 ? ", " : "", processor.n_contexts);
            th_print_figure("utilisation", measured);
            th_print_figure("model_utilisation", th_model_utilisation(&design, &processor));
        } else {
            th_print_figure_cell(processor.n_contexts, 0, NULL);
            th_print_figure_cell(measured, 2, _("deadlock"));
            th_print_figure_cell(th_model_utilisation(&design, &processor), 2, "–");
        }
        putchar(json ? '}' : '\n');
    }
    fputs(json ? "]}\n" : "", stdout);
    return true;
}
