/* Numbering the links of each shape of network, and routing through them. */
#include "predict/topology.h"

const char *const th_network_shape_names[] = {"star", "bus", "mesh", "torus", "hypercube", NULL};

static int power(int base, int exponent)
{
    return exponent == 0 ? 1 : base * power(base, exponent - 1);
}

ThTopology th_topology_of(ThShapeOfNetwork shape, int n_hosts, int dimensions)
{
    ThTopology topology = {shape, n_hosts, n_hosts, 1, n_hosts};

    if (!th_topology_is_cube(&topology))
        return topology;
    topology.dimensions =
        shape == TH_NETWORK_HYPERCUBE ? (int)g_bit_storage((gulong)n_hosts - 1) : dimensions;
    for (topology.radix = 2; power(topology.radix, topology.dimensions) < n_hosts;)
        topology.radix++;
    topology.n_nodes = power(topology.radix, topology.dimensions);
    return topology;
}

int th_topology_count_links(const ThTopology *topology)
{
    return topology->shape == TH_NETWORK_BUS ? 1 : 2 * topology->dimensions * topology->n_nodes;
}

int th_topology_coordinate(const ThTopology *topology, int node, int dimension)
{
    return node / power(topology->radix, dimension) % topology->radix;
}

/* Of two ways round that are as long, odd nodes take the other, so that both carry as much. */
static int steps_between(const ThTopology *topology, int from, int to)
{
    int radix = topology->radix, up = (to - from + radix) % radix;

    if (topology->shape != TH_NETWORK_TORUS)
        return to - from;
    return 2 * up < radix || (2 * up == radix && from % 2 == 0) ? up : up - radix;
}

/* A node's links go up and down each dimension in turn. */
ThCubeLink th_topology_link(const ThTopology *topology, int link)
{
    int from = link / 2 / topology->dimensions, dimension = link / 2 % topology->dimensions;
    int here = th_topology_coordinate(topology, from, dimension), there = here + (link % 2 ? -1 : 1);
    bool wraps = there < 0 || there == topology->radix;
    int to = from + ((there + topology->radix) % topology->radix - here) * power(topology->radix, dimension);

    return (ThCubeLink){from, wraps && topology->shape != TH_NETWORK_TORUS ? -1 : to, dimension, wraps};
}

void th_topology_route(const ThTopology *topology, int from, int to, GArray *links)
{
    if (topology->shape == TH_NETWORK_BUS)
        g_array_append_vals(links, &(int){0}, 1);
    if (topology->shape == TH_NETWORK_STAR)
        g_array_append_vals(links, (int[]){2 * from, 2 * to + 1}, 2);
    for (int d = 0; th_topology_is_cube(topology) && d < topology->dimensions; d++) {
        int steps = steps_between(topology, th_topology_coordinate(topology, from, d),
                                  th_topology_coordinate(topology, to, d));
        for (int i = 0; i < ABS(steps); i++) {
            int link = 2 * (from * topology->dimensions + d) + (steps < 0);
            g_array_append_val(links, link);
            from = th_topology_link(topology, link).to;
        }
    }
}

int th_topology_distance(const ThTopology *topology, int from, int to)
{
    int distance = 0;

    if (!th_topology_is_cube(topology))
        return from != to;
    for (; from != to; from /= topology->radix, to /= topology->radix)
        distance += abs(steps_between(topology, from % topology->radix, to % topology->radix));
    return distance;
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
