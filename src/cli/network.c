/* `thence network`: the laboratory's check for deadlock, and its simulation of traffic. */
#include "cli/network-choice.h"
#include "cli/option-values.h"
#include "cli/printing.h"
#include "network/models.h"
#include "network/traffic.h"
#include "network/verdict.h"

#include <glib/gi18n.h>
#include <stdio.h>

static void print_channel(const ThTopology *topology, ThVirtualChannel channel, bool json)
{
    ThLinkEnds ends = th_topology_link(topology, channel.link);
    g_autofree char *from = th_name_router(topology, ends.from);
    g_autofree char *to = th_name_router(topology, ends.to);

    if (json)
        printf("{\"from\": %d, \"to\": %d, \"channel\": %d}", ends.from, ends.to, channel.number);
    else
        printf(_("channel %d from %s to %s"), channel.number, from, to);
}

static void print_verdict(const ThVerdict *verdict, const ThTopology *topology, bool json)
{
    if (json) {
        printf("{\"status\": \"ok\", \"deadlock_free\": %s, \"connected\": %s",
               th_verdict_is_free(verdict) ? "true" : "false", verdict->is_connected ? "true" : "false");
        th_print_text(", \"reason\": ", th_verdict_reason(verdict));
        fputs(", \"cycle\": [", stdout);
    } else {
        printf("%s %s\n", th_verdict_is_free(verdict) ? _("It is free of deadlock.") : _("It can deadlock."),
               th_verdict_reason(verdict));
    }
    for (guint i = 0; i < verdict->cycle->len; i++) {
        fputs(!json ? "  " : i > 0 ? ", " : "", stdout);
        print_channel(topology, g_array_index(verdict->cycle, ThVirtualChannel, i), json);
        fputs(json ? "" : "\n", stdout);
    }
    if (json || !verdict->is_connected)
        puts(json ? "]}" : _("Some nodes have no route to some others."));
}

static bool check(const ThCommand *command, char ***arguments, GError **error)
{
    g_autofree char *multicast = NULL;
    const GOptionEntry own[] = {
        {"multicast", 0, 0, G_OPTION_ARG_STRING, &multicast, N_("Check it for this scheme of multicast"),
         N_("NAME")},
        G_OPTION_ENTRY_NULL,
    };
    ThNetworkDesign design;
    gboolean json = FALSE;
    int scheme = TH_MULTICAST_SEPARATE;

    if (!th_parse_network_action(
            command, arguments, own,
            _("Example:\n  thence network check --topology torus --routing adaptive --channels 3"), &design,
            &json, error) ||
        !th_read_name(multicast, "--multicast", th_multicast_names, sizeof(char *), &scheme, error))
        return false;
    if ((multicast && !th_multicast_check((ThMulticast)scheme, &design, error)) ||
        !th_verdict_is_feasible(&design, (ThMulticast)scheme, error))
        return th_make_usage_error(error);

    g_autoptr(ThVerdict) verdict = th_verdict_new(&design, (ThMulticast)scheme);
    print_verdict(verdict, &design.topology, json);
    return true;
}

static void print_stuck_packets(const GArray *packets, const ThTopology *topology, bool json)
{
    for (guint i = 0; packets && i < packets->len; i++) {
        const ThStuckPacket *packet = &g_array_index(packets, ThStuckPacket, i);
        if (json)
            printf("%s{\"source\": %d, \"destination\": %d, \"holds\": ", i > 0 ? ", " : "", packet->source,
                   packet->destination);
        else
            printf(_("  A packet from node %d to node %d holds "), packet->source, packet->destination);
        print_channel(topology, packet->held, json);
        fputs(json ? ", \"awaits\": " : _(", and awaits "), stdout);
        print_channel(topology, packet->awaited, json);
        fputs(json ? "}" : "\n", stdout);
    }
}

static void print_point(const ThTrafficRun *run, const ThNetworkDesign *design, bool json)
{
    double load = run->traffic.load;
    double model = run->traffic.pattern == TH_TRAFFIC_UNIFORM ? th_model_latency(design, load) : NAN;

    if (json) {
        printf("{\"deadlocked\": %s, \"cycles\": %jd", run->deadlock ? "true" : "false",
               (intmax_t)run->cycle);
        th_print_real("load", load);
        th_print_real("accepted", th_traffic_run_accepted(run));
        th_print_figure("latency", th_traffic_run_latency(run));
        th_print_figure("model_latency", model);
        fputs(", \"stuck\": [", stdout);
    } else {
        th_print_figure_cell(load, 3, NULL);
        th_print_figure_cell(th_traffic_run_accepted(run), 3, NULL);
        th_print_figure_cell(th_traffic_run_latency(run), 1, run->deadlock ? _("deadlock") : "–");
        th_print_figure_cell(model, 1, "–");
        putchar('\n');
    }
    print_stuck_packets(run->deadlock, &design->topology, json);
    fputs(json ? "]}" : "", stdout);
    fflush(stdout);
}

static bool choose_traffic(const char *pattern, const char *locality, const ThTopology *topology,
                           ThTrafficSpec *traffic, GError **error)
{
    int number = locality ? TH_TRAFFIC_LOCAL : TH_TRAFFIC_UNIFORM;

    if (!th_read_name(pattern, "--traffic", th_traffic_names, sizeof(char *), &number, error) ||
        !th_read_number(locality, (ThBounds){"--locality", 1e-4, 1}, &traffic->locality, error))
        return false;
    if (locality && number != TH_TRAFFIC_LOCAL)
        return th_refuse_usage(error, _("--locality is for --traffic local"));
    traffic->pattern = (ThTrafficPattern)number;
    return th_traffic_check(traffic, topology, error) || th_make_usage_error(error);
}

static bool simulate(const ThCommand *command, char ***arguments, GError **error)
{
    g_autofree char *pattern = NULL, *locality = NULL, *load = NULL, *length = NULL, *seed_text = NULL;
    const GOptionEntry own[] = {
        {"traffic", 0, 0, G_OPTION_ARG_STRING, &pattern,
         N_("One of uniform (the default), transpose, bit-complement, tornado, hot-spot and local"),
         N_("NAME")},
        {"locality", 0, 0, G_OPTION_ARG_STRING, &locality,
         N_("The share of the nodes that local traffic goes to (0.25 by default)"), "X"},
        {"load", 0, 0, G_OPTION_ARG_STRING, &load,
         N_("Offer each of these numbers of flits, for each node and cycle"), "X,…"},
        {"cycles", 0, 0, G_OPTION_ARG_STRING, &length,
         N_("Simulate this many, of which the first third warm up (15000 by default)"), "N"},
        {"seed", 0, 0, G_OPTION_ARG_STRING, &seed_text, N_("Of the random numbers (1 by default)"), "N"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GArray) loads = g_array_new(FALSE, FALSE, sizeof(double));
    ThTrafficSpec traffic = {.locality = TH_USUAL_LOCALITY};
    ThNetworkDesign design;
    gboolean json = FALSE;
    int cycles = TH_USUAL_CYCLES, seed = 1;

    if (!th_parse_network_action(command, arguments, own,
                                 _("Example:\n  thence network simulate --routing adaptive --traffic "
                                   "transpose --load 0.1,0.2,0.3"),
                                 &design, &json, error) ||
        !choose_traffic(pattern, locality, &design.topology, &traffic, error) ||
        !th_read_numbers(load ? load : "0.05,0.1,0.2,0.3,0.4,0.5", (ThBounds){"--load", 0, 1}, loads,
                         error) ||
        !th_read_count(length, "--cycles", 1, TH_MOST_CYCLES, &cycles, error) ||
        !th_read_count(seed_text, "--seed", 0, INT_MAX, &seed, error))
        return false;

    const char *const headings[] = {_("Load"), _("Accepted"), _("Latency"), _("Model")};
    for (size_t i = 0; i < G_N_ELEMENTS(headings) && !json; i++)
        th_print_heading_cell(headings[i]);
    fputs(json ? "{\"status\": \"ok\", \"points\": [" : "\n", stdout);
    traffic.seed = (guint32)seed;
    traffic.warm_up = cycles / 3;
    for (guint i = 0; i < loads->len; i++) {
        traffic.load = g_array_index(loads, double, i);
        g_autoptr(ThTrafficRun) run = th_traffic_run_new(&design, &traffic);
        th_traffic_run_until(run, cycles);
        fputs(json && i > 0 ? ", " : "", stdout);
        print_point(run, &design, json);
    }
    fputs(json ? "]}\n" : "", stdout);
    return true;
}

static const ThCommand actions[] = {
    {"network check", N_("Say whether a network can deadlock, and why"), check, ""},
    {"network simulate", N_("Measure latency and throughput under a pattern of traffic"), simulate, ""},
    {"network collective", N_("Time a multicast, an all-to-all, a reduction or a barrier in several ways"),
     th_compare_collectives, ""},
    {"network dimensions", N_("Compare cubes of different dimensions by Agarwal's model"),
     th_compare_dimensions, ""},
    {"network contexts", N_("Measure how well several ready contexts hide a network's latency"),
     th_compare_contexts, ""},
    {NULL},
};

static bool dispatch(const ThCommand *command, char ***arguments, GError **error)
{
    return th_command_dispatch(command, actions, arguments, error);
}

const ThCommand th_network_command = {"network", N_("Check and simulate networks of routers"), dispatch};
