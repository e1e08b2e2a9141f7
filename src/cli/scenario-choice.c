/* Turning the options of `thence predict` into scenarios. */
#include "cli/scenario-choice.h"

#include "cli/command.h"
#include "cli/option-values.h"

#include <glib/gi18n.h>

#define USUAL_PRESET "ethernet-1g"

GOptionEntry *th_scenario_options(ThScenarioChoice *choice, const GOptionEntry *own)
{
    ThScenarioWords *words = &choice->words;
    const GOptionEntry entries[] = {
        {"pool", 0, 0, G_OPTION_ARG_FILENAME, &words->pool,
         N_("Use the hosts of a pool file or a PVM hostfile"), N_("FILE")},
        {"hosts", 0, 0, G_OPTION_ARG_STRING, &words->hosts, N_("Predict for each of these numbers of hosts"),
         "N,…"},
        {"slots", 0, 0, G_OPTION_ARG_STRING, &words->slots, N_("Run up to N calls at once on each host"),
         "N"},
        {"speeds", 0, 0, G_OPTION_ARG_STRING, &words->speeds, N_("Give the hosts these speeds, in turn"),
         "X,…"},
        {"schedule", 0, 0, G_OPTION_ARG_STRING, &words->schedule,
         N_("Place calls by finish-time (the default), cost-matrix or round-robin"), N_("POLICY")},
        {"network", 0, 0, G_OPTION_ARG_STRING, &words->network,
         N_("Join the hosts by one of the networks below"), N_("NAME")},
        {"topology", 0, 0, G_OPTION_ARG_STRING, &words->topology,
         N_("Arrange its links as a star, bus, mesh, torus, hypercube or fat-tree"), N_("NAME")},
        {"dimensions", 0, 0, G_OPTION_ARG_STRING, &words->dimensions,
         N_("Of a mesh or a torus, or the levels of a fat tree (2 by default)"), "N"},
        {"switching", 0, 0, G_OPTION_ARG_STRING, &words->switching,
         N_("One of wormhole (the default), cut-through and store-and-forward"), N_("NAME")},
        {"routing", 0, 0, G_OPTION_ARG_STRING, &words->routing,
         N_("One of dimension-order (the default), west-first, negative-first and adaptive"), N_("NAME")},
        {"multicast", 0, 0, G_OPTION_ARG_STRING, &words->multicast,
         N_("Either tree (the default), or a scheme that 'thence network collective --help' lists"),
         N_("NAME")},
        {"flits", 0, 0, G_OPTION_ARG_NONE, &choice->uses_flits, N_("Simulate each flit, which is slower"),
         NULL},
        {"bandwidth", 0, 0, G_OPTION_ARG_STRING, &words->bandwidth,
         N_("A link's bytes a second, in place of the network's"), "X"},
        {"latency", 0, 0, G_OPTION_ARG_STRING, &words->latency,
         N_("A switch's delay, in place of the network's"), N_("SECONDS")},
        {"overhead", 0, 0, G_OPTION_ARG_STRING, &words->overhead,
         N_("A host's time to send or to receive a message"), N_("SECONDS")},
    };

    return th_join_options(own, entries, G_N_ELEMENTS(entries));
}

static bool choose_hosts(ThScenarioChoice *choice, GError **error)
{
    const ThScenarioWords *words = &choice->words;
    double slots = 0;
    int policy = 0;

    choice->counts = g_array_new(FALSE, FALSE, sizeof(double));
    choice->speeds = g_array_new(FALSE, FALSE, sizeof(double));
    if (!th_read_numbers(words->hosts, (ThBounds){"--hosts", 1, TH_MAX_PREDICTED_HOSTS, true}, choice->counts,
                         error) ||
        !th_read_numbers(words->speeds, (ThBounds){"--speeds", 1e-3, 1e3}, choice->speeds, error) ||
        !th_read_number(words->slots, (ThBounds){"--slots", 1, TH_MAX_SLOTS, true}, &slots, error) ||
        !th_read_name(words->schedule, "--schedule", th_policies, sizeof(ThPolicy), &policy, error))
        return false;
    if (!words->pool && choice->counts->len == 0)
        return th_refuse_usage(error, _("say what to predict for, with --pool FILE or --hosts N,…"));
    if (!(choice->pool =
              words->pool ? th_pool_load(words->pool, error) : th_pool_new_virtual(TH_MAX_PREDICTED_HOSTS)))
        return false;
    th_pool_expand_queues(choice->pool);
    if (choice->counts->len == 0)
        g_array_append_vals(choice->counts, &(double){choice->pool->hosts->len}, 1);
    choice->scenario = (ThScenario){choice->pool, choice->speeds, .slots = (int)slots,
                                    .policy = &th_policies[policy], .uses_flits = choice->uses_flits};
    return true;
}

static bool choose_network(ThScenario *scenario, const ThScenarioWords *words, GError **error)
{
    bool is_modelled =
        !words->pool || words->network || words->topology || words->bandwidth || words->latency;
    int preset = 0, switching = 0, routing = 0, multicast = 0;
    double dimensions = 2;

    if (!th_read_name(words->network ? words->network : USUAL_PRESET, "--network", th_presets,
                      sizeof(ThPreset), &preset, error))
        return false;

    int shape = (int)th_presets[preset].shape;
    scenario->preset = is_modelled ? &th_presets[preset] : NULL;
    scenario->bandwidth = th_presets[preset].bandwidth;
    scenario->latency = th_presets[preset].latency;
    scenario->overhead = TH_USUAL_OVERHEAD;
    if (!th_read_name(words->topology, "--topology", th_network_shape_names, sizeof(char *), &shape, error) ||
        !th_read_name(words->switching, "--switching", th_switching_names, sizeof(char *), &switching,
                      error) ||
        !th_read_name(words->routing, "--routing", th_routing_names, sizeof(char *), &routing, error) ||
        !th_read_name(words->multicast, "--multicast", th_multicast_names, sizeof(char *), &multicast,
                      error) ||
        !th_read_number(words->dimensions, (ThBounds){"--dimensions", 1, TH_MAX_DIMENSIONS, true},
                        &dimensions, error) ||
        !th_read_number(words->bandwidth, (ThBounds){"--bandwidth", 1e3, 1e14}, &scenario->bandwidth,
                        error) ||
        !th_read_number(words->latency, (ThBounds){"--latency", 0, 10}, &scenario->latency, error) ||
        !th_read_number(words->overhead, (ThBounds){"--overhead", 0, 10}, &scenario->overhead, error))
        return false;
    const char *for_routers = words->switching       ? "--switching"
                              : words->routing       ? "--routing"
                              : scenario->uses_flits ? "--flits"
                                                     : NULL;
    if (for_routers && shape < TH_NETWORK_MESH)
        return th_refuse_usage(
            error, _("%s is for a mesh, a torus, a hypercube or a fat tree; choose one with --topology"),
            for_routers);
    if (words->dimensions && (shape < TH_NETWORK_MESH || shape == TH_NETWORK_HYPERCUBE))
        return th_refuse_usage(
            error, _("--dimensions is for a mesh, a torus or a fat tree; choose one with --topology"));
    scenario->routing = (ThRouting)routing;
    scenario->shape = (ThShapeOfNetwork)shape;
    scenario->dimensions = (int)dimensions;
    scenario->switching = (ThSwitching)switching;
    scenario->multicast = (ThMulticast)multicast;
    return true;
}

static bool check_network(ThScenario scenario, GError **error)
{
    scenario.n_hosts = 1;

    ThNetworkSpec spec = th_scenario_network(&scenario);
    return th_network_spec_check(&spec, error) || th_make_usage_error(error);
}

bool th_scenario_choose(ThScenarioChoice *choice, GError **error)
{
    return choose_hosts(choice, error) && choose_network(&choice->scenario, &choice->words, error) &&
           check_network(choice->scenario, error);
}

void th_scenario_choice_clear(ThScenarioChoice *choice)
{
    th_clear_words(&choice->words, sizeof choice->words);
    g_clear_pointer(&choice->pool, th_pool_free);
    g_clear_pointer(&choice->counts, g_array_unref);
    g_clear_pointer(&choice->speeds, g_array_unref);
}
