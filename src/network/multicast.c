/* Planning each scheme of multicast. docs/networks.md says where each comes from. */
#include "network/multicast.h"

#include <glib/gi18n.h>

const char *const th_multicast_names[] = {"tree",
                                          "separate",
                                          "multidestination",
                                          "unicast-tree",
                                          "single-channel-tree",
                                          "double-channel-tree",
                                          "dual-path",
                                          "multi-path",
                                          "fixed-path",
                                          "base-routed",
                                          "replicated",
                                          NULL};

bool th_multicast_check(ThMulticast scheme, const ThNetworkDesign *design, GError **error)
{
    const char *name = th_multicast_names[scheme];

    if (th_multicast_has_own_routing(scheme) && !th_topology_is_plane(&design->topology))
        return th_refuse(error, _("%s is for a mesh of two dimensions"), name);
    if (th_multicast_has_own_routing(scheme) && design->routing != TH_ROUTING_DIMENSION_ORDER)
        return th_refuse(error, _("%s has routes of its own, so it takes no other routing"), name);
    if (scheme == TH_MULTICAST_DOUBLE_CHANNEL_TREE && design->channels < 2)
        return th_refuse(error, _("%s needs two channels"), name);
    if (scheme == TH_MULTICAST_BASE_ROUTED && design->topology.shape != TH_NETWORK_MESH)
        return th_refuse(error, _("%s is for a mesh"), name);
    if (scheme == TH_MULTICAST_REPLICATED && design->topology.shape != TH_NETWORK_FAT_TREE)
        return th_refuse(error, _("%s is for a fat tree"), name);
    if (scheme == TH_MULTICAST_REPLICATED && design->buffer < design->packet)
        return th_refuse(
            error,
            _("a switch that replicates must be able to hold a packet, of %d flits, but its buffers hold %d"),
            design->packet, design->buffer);
    return design->routing != TH_ROUTING_BY_TURNS ||
           th_refuse(error, _("a multicast cannot go with forbidden turns"));
}

typedef struct {
    const ThNetworkDesign *design;
    const ThTopology *topology;
    ThMulticast scheme;
    int source;
    GArray *plan;
} Planner;

/* A worm whose route is being laid. */
typedef struct {
    ThPlannedWorm worm;
    int hop, router;
} Path;

static Path start_path(const Planner *self, int sender)
{
    Path path = {{sender, -1}, .router = th_topology_router_of(self->topology, sender)};

    path.hop = th_route_extend(&path.worm.route, TH_NO_HOP, th_injection_link(self->topology, sender),
                               th_all_channels(self->design));
    return path;
}

static void go(const Planner *self, Path *path, int port, ThChannels channels)
{
    int link = path->router * self->topology->n_ports + port;

    path->hop = th_route_extend(&path->worm.route, path->hop, link, channels);
    path->router = th_topology_link(self->topology, link).to;
}

static void drop_copy(const Planner *self, Path *path, int node)
{
    th_route_extend(&path->worm.route, path->hop, th_ejection_link(self->topology, node), 0);
}

static void finish_path(const Planner *self, Path *path)
{
    if (path->worm.route.hops->len > 1)
        g_array_append_val(self->plan, path->worm);
    else
        th_route_clear(&path->worm.route);
}

static void add_unicast(const Planner *self, int sender, int receiver)
{
    g_array_append_vals(self->plan, &(ThPlannedWorm){sender, receiver}, 1);
}

/* In a cube the first dimension counts most, so that the halves of a chain share no link. */
static int place_in_chain(const ThTopology *topology, int node)
{
    int place = 0;

    for (int d = 0; d < topology->dimensions; d++)
        place = place * topology->radix + th_topology_coordinate(topology, node, d);
    return th_topology_is_cube(topology) ? place : node;
}

static int compare_in_chain(const void *a, const void *b, void *topology)
{
    return place_in_chain(topology, *(const int *)a) - place_in_chain(topology, *(const int *)b);
}

static int compare_ranks(const void *a, const void *b, void *topology)
{
    return th_topology_rank(topology, *(const int *)a) - th_topology_rank(topology, *(const int *)b);
}

/* The holder hands the other half to its nearest member. */
static void halve_chain(const Planner *self, const int *chain, int count, int holder)
{
    int half = count / 2;

    if (count < 2)
        return;
    add_unicast(self, chain[holder], chain[holder < half ? half : half - 1]);
    halve_chain(self, chain, half, MIN(holder, half - 1));
    halve_chain(self, chain + half, count - half, MAX(holder - half, 0));
}

static void plan_unicast_tree(const Planner *self, GArray *nodes)
{
    int holder = 0;

    g_array_append_val(nodes, self->source);
    g_array_sort_with_data(nodes, compare_in_chain, (void *)self->topology);
    while (g_array_index(nodes, int, holder) != self->source)
        holder++;
    halve_chain(self, &g_array_index(nodes, int, 0), (int)nodes->len, holder);
}

/* Which of the four subnetworks has the node: 1 for the west, plus 2 for the south. */
static int quadrant_of(const Planner *self, int node)
{
    int radix = self->topology->radix, east = node % radix - self->source % radix,
        north = node / radix - self->source / radix;

    return east > 0 && north >= 0 ? 0 : east <= 0 && north > 0 ? 1 : east < 0 ? 3 : 2;
}

/* The fixed routes, joined. With double channels there is a tree for each quadrant, and a link's channels are
 * shared out between the two quadrants that use it. In a fat tree all go up the same way, for which the
 * source's digits choose. */
static void plan_tree(const Planner *self, const GArray *nodes, int quadrant)
{
    const ThTopology *topology = self->topology;
    ThChannels all = th_all_channels(self->design), lower = (1U << self->design->channels / 2) - 1;
    Path path = start_path(self, self->source);

    path.worm.route.is_in_step = self->scheme != TH_MULTICAST_REPLICATED;
    for (guint i = 0; i < nodes->len; i++) {
        int node = g_array_index(nodes, int, i);
        if (quadrant >= 0 && quadrant_of(self, node) != quadrant)
            continue;
        for (path.hop = 0, path.router = th_topology_router_of(topology, self->source);
             path.router != th_topology_router_of(topology, node);) {
            int port = th_topology_port(topology, path.router, node);
            if (topology->shape == TH_NETWORK_FAT_TREE && port < topology->radix)
                port = th_topology_port(topology, path.router, self->source) - topology->radix;
            go(self, &path, port,
               quadrant < 0                           ? all
               : quadrant & (port < TH_NORTH ? 2 : 1) ? all & ~lower
                                                      : lower);
        }
        drop_copy(self, &path, node);
    }
    finish_path(self, &path);
}

/* To the neighbour whose rank is nearest the node's without passing it; on a fixed path, to the next in rank.
 */
static int port_by_rank(const Planner *self, int router, int node)
{
    const ThTopology *topology = self->topology;
    int here = th_topology_rank(topology, router), way = th_topology_rank(topology, node) - here, best = 0,
        longest = 0;

    for (int port = 0; port < TH_N_DIRECTIONS; port++) {
        int next = th_topology_link(topology, router * TH_N_DIRECTIONS + port).to;
        int stride = next < 0 ? 0 : (th_topology_rank(topology, next) - here) * (way > 0 ? 1 : -1);
        if (stride > longest && stride <= (self->scheme == TH_MULTICAST_FIXED_PATH ? 1 : abs(way))) {
            longest = stride;
            best = port;
        }
    }
    return best;
}

/* One worm goes up the ranks and one down. With multiple paths, each is split between the source's own row
 * and what lies beyond it in that row's direction, and the rest. */
static void plan_path(const Planner *self, const GArray *nodes, int direction, int side)
{
    const ThTopology *topology = self->topology;
    int radix = topology->radix, onwards = self->source / radix % 2 ? -direction : direction;
    Path path = start_path(self, self->source);

    for (guint i = 0; i < nodes->len; i++) {
        int node = g_array_index(nodes, int, direction > 0 ? i : nodes->len - 1 - i);
        bool is_beyond = (node % radix - self->source % radix) * onwards > 0;
        if (compare_ranks(&node, &self->source, (void *)topology) * direction < 0 ||
            (side >= 0 && is_beyond != side))
            continue;
        if (side == 1 && path.hop == 0)
            go(self, &path, onwards > 0 ? TH_EAST : TH_WEST, th_all_channels(self->design));
        while (path.router != node)
            go(self, &path, port_by_rank(self, path.router, node), th_all_channels(self->design));
        drop_copy(self, &path, node);
    }
    finish_path(self, &path);
}

static int compare_numbers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* The first destination in each line along a dimension is its *leader*, and sends one worm down that line.
 * The leaders are reached likewise along the next dimension, and the last of them by a tree. A straight worm
 * on the escape channel obeys any routing. */
static void plan_leaders(const Planner *self, GArray *nodes, int dimension, int stride)
{
    const ThTopology *topology = self->topology;
    ThRouting routing = self->design->routing;
    ThChannels channels = routing == TH_ROUTING_ADAPTIVE || routing == TH_ROUTING_SPLIT_NORTH
                              ? 1
                              : th_all_channels(self->design);
    g_autoptr(GArray) leaders = g_array_new(FALSE, FALSE, sizeof(int));
    g_autofree Path *lines = g_new0(Path, topology->n_nodes);

    if (dimension == topology->dimensions) {
        plan_unicast_tree(self, nodes);
        return;
    }
    g_array_sort(nodes, compare_numbers);
    for (guint i = 0; i < nodes->len; i++) {
        int node = g_array_index(nodes, int, i);
        Path *line = &lines[node - th_topology_coordinate(topology, node, dimension) * stride];
        if (!line->worm.route.hops) {
            *line = start_path(self, node);
            g_array_append_val(leaders, node);
            continue;
        }
        while (line->router != node)
            go(self, line, 2 * dimension, channels);
        drop_copy(self, line, node);
    }
    plan_leaders(self, leaders, dimension + 1, stride * topology->radix);
    for (Path *line = lines; line < lines + topology->n_nodes; line++) {
        if (line->worm.route.hops)
            finish_path(self, line);
    }
}

static void clear_planned(void *worm)
{
    th_route_clear(&((ThPlannedWorm *)worm)->route);
}

GArray *th_multicast_plan_new(void)
{
    GArray *plan = g_array_new(FALSE, FALSE, sizeof(ThPlannedWorm));

    g_array_set_clear_func(plan, clear_planned);
    return plan;
}

/* Each passes the message on to the next in rank, and the last to the first. */
static void plan_chain(const Planner *self, const GArray *nodes)
{
    guint first = 0;
    int sender = self->source;

    while (first < nodes->len &&
           compare_ranks(&g_array_index(nodes, int, first), &sender, (void *)self->topology) < 0)
        first++;
    for (guint i = 0; i < nodes->len; i++) {
        int receiver = g_array_index(nodes, int, (first + i) % nodes->len);
        add_unicast(self, sender, receiver);
        sender = receiver;
    }
}

GArray *th_plan_multicast(ThMulticast scheme, const ThNetworkDesign *design, int source,
                          const int *destinations, int count)
{
    Planner self = {design, &design->topology, scheme, source, th_multicast_plan_new()};
    g_autoptr(GArray) nodes =
        g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(int)), destinations, (guint)count);

    g_array_sort_with_data(nodes, compare_ranks, (void *)self.topology);
    switch (scheme) {
    case TH_MULTICAST_MULTIDESTINATION:
        plan_chain(&self, nodes);
        break;
    case TH_MULTICAST_UNICAST_TREE:
        plan_unicast_tree(&self, nodes);
        break;
    case TH_MULTICAST_SINGLE_CHANNEL_TREE:
    case TH_MULTICAST_REPLICATED:
        plan_tree(&self, nodes, -1);
        break;
    case TH_MULTICAST_DOUBLE_CHANNEL_TREE:
        for (int quadrant = 0; quadrant < 4; quadrant++)
            plan_tree(&self, nodes, quadrant);
        break;
    case TH_MULTICAST_DUAL_PATH:
    case TH_MULTICAST_FIXED_PATH:
        plan_path(&self, nodes, 1, -1);
        plan_path(&self, nodes, -1, -1);
        break;
    case TH_MULTICAST_MULTI_PATH:
        for (int i = 0; i < 4; i++)
            plan_path(&self, nodes, i % 2 ? -1 : 1, i / 2);
        break;
    case TH_MULTICAST_BASE_ROUTED:
        plan_leaders(&self, nodes, 0, 1);
        break;
    default:
        for (int i = 0; i < count; i++)
            add_unicast(&self, source, destinations[i]);
    }
    return self.plan;
}

static int opposite_link(const ThTopology *topology, int link)
{
    ThLinkEnds ends = th_topology_link(topology, link);
    int opposite = ends.to * topology->n_ports;

    if (ends.node >= 0)
        return link ^ 1;
    while (th_topology_link(topology, opposite).to != ends.from)
        opposite++;
    return opposite;
}

GArray *th_plan_reduction(const GArray *multicast, const ThNetworkDesign *design)
{
    const ThTopology *topology = &design->topology;
    GArray *plan = th_multicast_plan_new();
    int first_party = topology->n_nodes;

    for (guint i = 0; i < multicast->len; i++) {
        const ThPlannedWorm *worm = &g_array_index(multicast, ThPlannedWorm, i);
        int n_hops = worm->route.hops ? (int)worm->route.hops->len : 0;
        if (n_hops == 0)
            g_array_append_vals(plan, &(ThPlannedWorm){worm->receiver, worm->sender}, 1);
        for (int number = 0; number < n_hops; number++) {
            const ThHop *hop = th_route_hop(&worm->route, number);
            ThPlannedWorm back = {hop->first_child == TH_NO_HOP ? th_topology_link(topology, hop->link).node
                                                                : first_party + number,
                                  hop->parent == TH_NO_HOP ? worm->sender : first_party + hop->parent};
            th_route_extend(&back.route, TH_NO_HOP, opposite_link(topology, hop->link),
                            th_all_channels(design));
            g_array_append_val(plan, back);
        }
        first_party += n_hops;
    }
    return plan;
}
