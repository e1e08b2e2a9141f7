/* Numbering the links of each shape of network, and routing through them. */
#include "network/topology.h"

const char *const th_network_shape_names[] = {"star", "bus", "mesh", "torus", "hypercube", "fat-tree", NULL};

static int power(int base, int exponent)
{
    return exponent == 0 ? 1 : base * power(base, exponent - 1);
}

ThTopology th_topology_of(ThShapeOfNetwork shape, int n_hosts, int dimensions)
{
    ThTopology topology = {shape, n_hosts, n_hosts, 1, n_hosts};

    if (!th_topology_has_routers(&topology))
        return topology;
    topology.dimensions =
        shape == TH_NETWORK_HYPERCUBE ? (int)g_bit_storage((gulong)n_hosts - 1) : dimensions;
    for (topology.radix = 2; power(topology.radix, topology.dimensions) < n_hosts;)
        topology.radix++;
    topology.n_nodes = power(topology.radix, topology.dimensions);
    topology.n_routers = shape == TH_NETWORK_FAT_TREE
                             ? topology.dimensions * topology.n_nodes / topology.radix
                             : topology.n_nodes;
    topology.n_ports = 2 * (shape == TH_NETWORK_FAT_TREE ? topology.radix : topology.dimensions);
    return topology;
}

int th_topology_count_links(const ThTopology *topology)
{
    return topology->shape == TH_NETWORK_BUS ? 1 : th_injection_link(topology, topology->n_nodes);
}

int th_topology_coordinate(const ThTopology *topology, int node, int dimension)
{
    return node / power(topology->radix, dimension) % topology->radix;
}

/* Of two ways round that are as long, odd nodes take the other, so that both carry as much. */
int th_topology_steps(const ThTopology *topology, int from, int to)
{
    int radix = topology->radix, up = (to - from + radix) % radix;

    if (topology->shape != TH_NETWORK_TORUS)
        return to - from;
    return 2 * up < radix || (2 * up == radix && from % 2 == 0) ? up : up - radix;
}

static int routers_in_level(const ThTopology *topology)
{
    return topology->n_nodes / topology->radix;
}

int th_topology_router_of(const ThTopology *topology, int node)
{
    return topology->shape == TH_NETWORK_FAT_TREE ? node / topology->radix : node;
}

bool th_topology_is_above(const ThTopology *topology, int router, int node)
{
    div_t place = div(router, routers_in_level(topology));
    int span = power(topology->radix, place.quot);

    return place.rem / span == node / topology->radix / span;
}

int th_topology_port(const ThTopology *topology, int router, int node)
{
    int radix = topology->radix, port = 0;

    if (topology->shape == TH_NETWORK_FAT_TREE)
        return th_topology_coordinate(topology, node, router / routers_in_level(topology)) +
               (th_topology_is_above(topology, router, node) ? radix : 0);
    for (; router % radix == node % radix; router /= radix, node /= radix)
        port += 2;
    return port + (th_topology_steps(topology, router % radix, node % radix) < 0);
}

static int with_coordinate(const ThTopology *topology, int node, int dimension, int coordinate)
{
    return node + (coordinate - th_topology_coordinate(topology, node, dimension)) *
                      power(topology->radix, dimension);
}

/* Routers of neighbouring levels are joined if their places differ in no digit but the lower level's. */
static int follow_tree_link(const ThTopology *topology, int from, int port)
{
    div_t place = div(from, routers_in_level(topology));
    int level = place.quot + (port < topology->radix ? 1 : -1);

    if (level < 0 || level == topology->dimensions)
        return -1;
    return level * routers_in_level(topology) +
           with_coordinate(topology, place.rem, MIN(level, place.quot), port % topology->radix);
}

ThLinkEnds th_topology_link(const ThTopology *topology, int link)
{
    int of_nodes = link - th_injection_link(topology, 0);

    if (of_nodes >= 0) {
        int router = th_topology_router_of(topology, of_nodes / 2);
        return (ThLinkEnds){of_nodes % 2 ? router : -1, of_nodes % 2 ? -1 : router, of_nodes / 2};
    }
    int from = link / topology->n_ports, port = link % topology->n_ports;
    if (topology->shape == TH_NETWORK_FAT_TREE)
        return (ThLinkEnds){from, follow_tree_link(topology, from, port), -1};

    int there = th_topology_coordinate(topology, from, port / 2) + (port % 2 ? -1 : 1);
    bool wraps = there < 0 || there == topology->radix;
    int to = with_coordinate(topology, from, port / 2, (there + topology->radix) % topology->radix);
    return (ThLinkEnds){from, wraps && topology->shape != TH_NETWORK_TORUS ? -1 : to, -1, wraps};
}

void th_topology_route(const ThTopology *topology, int from, int to, GArray *links)
{
    bool is_tree = topology->shape == TH_NETWORK_FAT_TREE;

    if (topology->shape == TH_NETWORK_BUS)
        g_array_append_vals(links, &(int){0}, 1);
    if (topology->shape == TH_NETWORK_STAR || is_tree)
        g_array_append_vals(links, &(int){th_injection_link(topology, from)}, 1);
    for (int router = th_topology_router_of(topology, from);
         th_topology_has_routers(topology) && router != th_topology_router_of(topology, to);) {
        int link = router * topology->n_ports + th_topology_port(topology, router, to);
        g_array_append_val(links, link);
        router = th_topology_link(topology, link).to;
    }
    if (topology->shape == TH_NETWORK_STAR || is_tree)
        g_array_append_vals(links, &(int){th_ejection_link(topology, to)}, 1);
}

int th_topology_distance(const ThTopology *topology, int from, int to)
{
    int distance = 0;

    if (!th_topology_has_routers(topology))
        return from != to;
    for (; from != to; from /= topology->radix, to /= topology->radix)
        distance += th_topology_is_cube(topology)
                        ? abs(th_topology_steps(topology, from % topology->radix, to % topology->radix))
                    : distance == 0 ? 1
                                    : 2;
    return distance;
}

char *th_name_router(const ThTopology *topology, int router)
{
    if (topology->shape == TH_NETWORK_FAT_TREE)
        return g_strdup_printf("%d:%d", router / routers_in_level(topology),
                               router % routers_in_level(topology));

    GString *name = g_string_new(NULL);
    for (int d = 0; d < topology->dimensions; d++)
        g_string_append_printf(name, d == 0 ? "(%d" : ", %d", th_topology_coordinate(topology, router, d));
    return g_string_free(g_string_append_c(name, ')'), FALSE);
}

int th_topology_rank(const ThTopology *topology, int node)
{
    int rank = 0;

    for (int d = topology->dimensions - 1; d >= 0; d--) {
        int coordinate = th_topology_coordinate(topology, node, d);
        rank = rank * topology->radix + (rank % 2 ? topology->radix - 1 - coordinate : coordinate);
    }
    return rank;
}
