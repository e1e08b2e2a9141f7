/* Turning the options of `thence predict` into scenarios. */
#include "cli/scenario-choice.h"

#include "cli/command.h"

#include <glib/gi18n.h>

#define USUAL_PRESET "ethernet-1g"

GOptionEntry *th_scenario_options(ThScenarioWords *words, const GOptionEntry *own)
{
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
         N_("Arrange its links as a star, bus, mesh, torus or hypercube"), N_("NAME")},
        {"dimensions", 0, 0, G_OPTION_ARG_STRING, &words->dimensions,
         N_("Of a mesh or a torus (2 by default)"), "N"},
        {"switching", 0, 0, G_OPTION_ARG_STRING, &words->switching,
         N_("One of wormhole (the default), cut-through and store-and-forward"), N_("NAME")},
        {"multicast", 0, 0, G_OPTION_ARG_STRING, &words->multicast,
         N_("One of tree (the default), separate and multidestination"), N_("NAME")},
        {"bandwidth", 0, 0, G_OPTION_ARG_STRING, &words->bandwidth,
         N_("A link's bytes a second, in place of the network's"), "X"},
        {"latency", 0, 0, G_OPTION_ARG_STRING, &words->latency,
         N_("A switch's delay, in place of the network's"), N_("SECONDS")},
        {"overhead", 0, 0, G_OPTION_ARG_STRING, &words->overhead,
         N_("A host's time to send or to receive a message"), N_("SECONDS")},
    };

    return th_join_options(own, entries, G_N_ELEMENTS(entries));
}

typedef struct {
    const char *option;
    double least, most;
    bool is_whole;
} Bounds;

/* Like the next two, it leaves the value as it is if the option was not given. */
static bool read_number(const char *text, Bounds bounds, double *value, GError **error)
{
    char least[G_ASCII_DTOSTR_BUF_SIZE], most[G_ASCII_DTOSTR_BUF_SIZE], *end;

    if (!text)
        return true;
    *value = g_ascii_strtod(text, &end);
    if (end > text && *end == '\0' && *value >= bounds.least && *value <= bounds.most &&
        (!bounds.is_whole || *value == floor(*value)))
        return true;
    return th_refuse_usage(error,
                           bounds.is_whole ? _("%s takes whole numbers from %s to %s, not '%s'")
                                           : _("%s takes numbers from %s to %s, not '%s'"),
                           bounds.option, g_ascii_formatd(least, sizeof least, "%g", bounds.least),
                           g_ascii_formatd(most, sizeof most, "%g", bounds.most), text);
}

static bool read_numbers(const char *text, Bounds bounds, GArray *values, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text ? text : "", ",", -1);
    double value = 0;

    for (char **word = words; *word; word++) {
        if (!read_number(g_strstrip(*word), bounds, &value, error))
            return false;
        g_array_append_val(values, value);
    }
    return true;
}

/* The names start structures of `stride` bytes, and end with NULL. */
static bool read_name(const char *text, const char *option, const void *names, size_t stride, int *place,
                      GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    const char *name;

    for (int i = 0; text && (name = G_STRUCT_MEMBER(const char *, names, i *stride)); i++) {
        if (g_str_equal(text, name)) {
            *place = i;
            return true;
        }
        g_string_append_printf(list, "%s%s", i > 0 ? ", " : "", name);
    }
    return !text || th_refuse_usage(error, _("%s takes one of %s, not '%s'"), option, list->str, text);
}

static bool choose_hosts(ThScenarioChoice *choice, GError **error)
{
    const ThScenarioWords *words = &choice->words;
    double slots = 0;
    int policy = 0;

    choice->counts = g_array_new(FALSE, FALSE, sizeof(double));
    choice->speeds = g_array_new(FALSE, FALSE, sizeof(double));
    if (!read_numbers(words->hosts, (Bounds){"--hosts", 1, TH_MAX_PREDICTED_HOSTS, true}, choice->counts,
                      error) ||
        !read_numbers(words->speeds, (Bounds){"--speeds", 1e-3, 1e3}, choice->speeds, error) ||
        !read_number(words->slots, (Bounds){"--slots", 1, TH_MAX_SLOTS, true}, &slots, error) ||
        !read_name(words->schedule, "--schedule", th_policies, sizeof(ThPolicy), &policy, error))
        return false;
    if (!words->pool && choice->counts->len == 0)
        return th_refuse_usage(error, _("say what to predict for, with --pool FILE or --hosts N,…"));
    if (!(choice->pool =
              words->pool ? th_pool_load(words->pool, error) : th_pool_new_virtual(TH_MAX_PREDICTED_HOSTS)))
        return false;
    th_pool_expand_queues(choice->pool);
    if (choice->counts->len == 0)
        g_array_append_vals(choice->counts, &(double){choice->pool->hosts->len}, 1);
    choice->scenario =
        (ThScenario){choice->pool, choice->speeds, .slots = (int)slots, .policy = &th_policies[policy]};
    return true;
}

static bool choose_network(ThScenario *scenario, const ThScenarioWords *words, GError **error)
{
    bool is_modelled =
        !words->pool || words->network || words->topology || words->bandwidth || words->latency;
    int preset = 0, switching = 0, multicast = 0;
    double dimensions = 2;

    if (!read_name(words->network ? words->network : USUAL_PRESET, "--network", th_presets, sizeof(ThPreset),
                   &preset, error))
        return false;

    int shape = (int)th_presets[preset].shape;
    scenario->preset = is_modelled ? &th_presets[preset] : NULL;
    scenario->bandwidth = th_presets[preset].bandwidth;
    scenario->latency = th_presets[preset].latency;
    scenario->overhead = TH_USUAL_OVERHEAD;
    if (!read_name(words->topology, "--topology", th_network_shape_names, sizeof(char *), &shape, error) ||
        !read_name(words->switching, "--switching", th_switching_names, sizeof(char *), &switching, error) ||
        !read_name(words->multicast, "--multicast", th_multicast_names, sizeof(char *), &multicast, error) ||
        !read_number(words->dimensions, (Bounds){"--dimensions", 1, TH_MAX_DIMENSIONS, true}, &dimensions,
                     error) ||
        !read_number(words->bandwidth, (Bounds){"--bandwidth", 1e3, 1e14}, &scenario->bandwidth, error) ||
        !read_number(words->latency, (Bounds){"--latency", 0, 10}, &scenario->latency, error) ||
        !read_number(words->overhead, (Bounds){"--overhead", 0, 10}, &scenario->overhead, error))
        return false;
    if (words->switching && shape < TH_NETWORK_MESH)
        return th_refuse_usage(
            error, _("--switching is for a mesh, a torus or a hypercube; choose one with --topology"));
    if (words->dimensions && shape != TH_NETWORK_MESH && shape != TH_NETWORK_TORUS)
        return th_refuse_usage(error, _("--dimensions is for a mesh or a torus; choose one with --topology"));
    scenario->shape = (ThShapeOfNetwork)shape;
    scenario->dimensions = (int)dimensions;
    scenario->switching = (ThSwitching)switching;
    scenario->multicast = (ThMulticast)multicast;
    return true;
}

bool th_scenario_choose(ThScenarioChoice *choice, GError **error)
{
    return choose_hosts(choice, error) && choose_network(&choice->scenario, &choice->words, error);
}

void th_scenario_choice_clear(ThScenarioChoice *choice)
{
    char *words[sizeof choice->words / sizeof(char *)];

    memcpy(words, &choice->words, sizeof words);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        g_free(words[i]);
    g_clear_pointer(&choice->pool, th_pool_free);
    g_clear_pointer(&choice->counts, g_array_unref);
    g_clear_pointer(&choice->speeds, g_array_unref);
}
