/* The networks that can be named, and the hosts and links that a scenario comes to. */
#include "predict/scenario.h"

#include "pool/measurements.h"

#include <glib/gi18n.h>

/* A full frame takes 1,538 bytes' time, of which TCP leaves 1,460. A switch stores a frame before it forwards
 * it. */
#define ETHERNET(bits) (bits) / 8 * 1460 / 1538, 1538 * 8 / (bits)

const ThPreset th_presets[] = {
    {"ethernet-10m", N_("Shared Ethernet, 10 Mb/s"), TH_NETWORK_BUS, ETHERNET(10e6)},
    {"ethernet-100m", N_("Ethernet, 100 Mb/s"), TH_NETWORK_STAR, ETHERNET(100e6)},
    {"ethernet-1g", N_("Ethernet, 1 Gb/s"), TH_NETWORK_STAR, ETHERNET(1e9)},
    {"ethernet-10g", N_("Ethernet, 10 Gb/s"), TH_NETWORK_STAR, ETHERNET(10e9)},
    {"ethernet-100g", N_("Ethernet, 100 Gb/s"), TH_NETWORK_STAR, ETHERNET(100e9)},
    {"myrinet", N_("Myrinet, 640 Mb/s"), TH_NETWORK_STAR, 640e6 / 8, 550e-9},
    {"nectar", N_("Nectar, 100 Mb/s"), TH_NETWORK_STAR, 100e6 / 8, 700e-9, 1.6e9 / 8},
    {NULL},
};

static void add_host(const ThScenario *scenario, ThScenarioPool *pool, int number, const double *pool_speeds)
{
    guint n_given = scenario->pool->hosts->len, turn = (guint)number / n_given;
    const ThPoolHost *model = scenario->pool->hosts->pdata[(guint)number % n_given];
    const GArray *speeds = scenario->speeds;
    g_autofree char *name =
        turn == 0 ? g_strdup(model->name) : g_strdup_printf("%s-%u", model->name, turn + 1);
    ThPoolHost *host = th_pool_add(pool->pool, name, model->kind);

    host->slots = scenario->slots > 0 ? scenario->slots : MAX(model->slots, 1);
    host->speed = speeds->len > 0 ? g_array_index(speeds, double, (guint)number % speeds->len)
                                  : pool_speeds[(guint)number % n_given];
    g_hash_table_unref(host->costs);
    host->costs = g_hash_table_ref(model->costs);
    host->memory = model->memory;
    host->gpus = model->gpus;
    pool->hosts[number] = (ThHostSpec){host->name, model->settings[TH_SETTING_ARCH], host->slots,
                                       .memory = host->memory, .n_gpus = host->gpus};
}

/* A host and its repetition are joined as that host is to the next. */
static ThLinkSpec probed_link(GKeyFile *map, const GPtrArray *hosts, guint from, guint to)
{
    const ThPoolHost *sender = hosts->pdata[from],
                     *receiver = hosts->pdata[to == from ? (to + 1) % hosts->len : to];
    ThLinkSpec link = th_usual_link(sender->kind == TH_HOST_VIRTUAL && receiver->kind == TH_HOST_VIRTUAL);

    th_map_get_link(map, sender, receiver, &link);
    return link;
}

/* What all the hosts achieved at once is the most that the switch between them is taken to carry. */
static void use_probed_links(const ThScenario *scenario, ThScenarioPool *pool, GKeyFile *map)
{
    const GPtrArray *hosts = scenario->pool->hosts;
    guint n_given = hosts->len, n_hosts = (guint)scenario->n_hosts, n_pairs = n_given * n_given;
    g_autofree ThLinkSpec *probed = g_new(ThLinkSpec, n_pairs);
    double alone = 0, contended = 0;

    for (guint pair = 0; pair < n_pairs; pair++) {
        probed[pair] = probed_link(map, hosts, pair / n_given, pair % n_given);
        alone += probed[pair].alone.bandwidth / n_pairs;
        contended += probed[pair].contended.bandwidth / n_pairs;
    }
    for (guint pair = 0; pair < n_hosts * n_hosts; pair++) {
        pool->links[pair] = probed[pair / n_hosts % n_given * n_given + pair % n_hosts % n_given];
        pool->links[pair].is_measured &= n_hosts <= n_given;
    }
    pool->network.pairs = pool->links;
    pool->network.bandwidth = alone;
    pool->network.total_bandwidth = contended < 0.9 * alone ? contended * n_given : 0;
}

/* Placement is told what a probe would find. */
static void use_modelled_links(ThScenarioPool *pool, int n_hosts)
{
    for (int pair = 0; pair < n_hosts * n_hosts; pair++) {
        ThLinkSpeed speed = th_network_speed(&pool->network, pair / n_hosts, pair % n_hosts);
        pool->links[pair] = (ThLinkSpec){speed, speed};
        if (pool->network.topology.shape == TH_NETWORK_BUS)
            pool->links[pair].contended.bandwidth /= n_hosts;
    }
}

ThNetworkSpec th_scenario_network(const ThScenario *scenario)
{
    return (ThNetworkSpec){th_topology_of(scenario->shape, scenario->n_hosts, scenario->dimensions),
                           scenario->switching,
                           scenario->bandwidth,
                           scenario->latency,
                           scenario->overhead,
                           scenario->preset ? scenario->preset->total_bandwidth : 0,
                           NULL,
                           scenario->routing,
                           scenario->multicast,
                           scenario->uses_flits};
}

ThScenarioPool th_scenario_pool_of(const ThScenario *scenario)
{
    int n_hosts = scenario->n_hosts;
    g_autoptr(GKeyFile) map = scenario->pool->path ? th_map_load() : g_key_file_new();
    g_autofree double *pool_speeds = g_new(double, scenario->pool->hosts->len);
    ThScenarioPool pool = {
        th_pool_new(NULL),
        g_new(ThHostSpec, n_hosts),
        g_new(ThLinkSpec, (gsize)n_hosts * n_hosts),
        th_scenario_network(scenario),
    };

    th_relative_speeds(map, scenario->pool->hosts, pool_speeds);
    for (int host = 0; host < n_hosts; host++)
        add_host(scenario, &pool, host, pool_speeds);
    if (scenario->preset)
        use_modelled_links(&pool, n_hosts);
    else
        use_probed_links(scenario, &pool, map);
    return pool;
}

void th_scenario_pool_clear(ThScenarioPool *pool)
{
    th_pool_free(pool->pool);
    g_free(pool->hosts);
    g_free(pool->links);
}

char *th_describe_network(const ThScenario *scenario)
{
    const ThPreset *preset = scenario->preset;
    ThTopology topology = th_topology_of(scenario->shape, scenario->n_hosts, scenario->dimensions);
    GString *text = g_string_new(preset ? _(preset->title) : _("The pool’s own links"));

    if (preset && (scenario->bandwidth != preset->bandwidth || scenario->latency != preset->latency))
        g_string_printf(text, "%g MB/s, %g µs", scenario->bandwidth / 1e6, scenario->latency * 1e6);
    if (preset && scenario->shape != preset->shape)
        g_string_append_printf(text, ", %s", th_network_shape_names[scenario->shape]);
    for (int d = 0;
         th_topology_is_cube(&topology) && scenario->shape != TH_NETWORK_HYPERCUBE && d < topology.dimensions;
         d++)
        g_string_append_printf(text, d == 0 ? " %d" : " × %d", topology.radix);
    if (scenario->shape == TH_NETWORK_FAT_TREE)
        g_string_append_printf(text, " %d^%d", topology.radix, topology.dimensions);
    if (th_topology_has_routers(&topology))
        g_string_append_printf(text, ", %s", th_switching_names[scenario->switching]);
    if (scenario->routing != TH_ROUTING_DIMENSION_ORDER)
        g_string_append_printf(text, ", %s", th_routing_names[scenario->routing]);
    if (scenario->multicast != TH_MULTICAST_TREE)
        g_string_append_printf(text, ", %s", th_multicast_names[scenario->multicast]);
    if (scenario->uses_flits)
        g_string_append(text, _(", as flits"));
    return g_string_free(text, FALSE);
}
