/* The conditions of Dally and Seitz, and of Duato. A vertex is a link's number times the channels, plus a
 * channel's. */
#include "network/verdict.h"

#include "network/digraph.h"

#include <glib/gi18n.h>

/* A multicast's dependencies are found by planning it for each source and each two destinations. */
#define MOST_MULTICAST_NODES 100
#define NO_LABEL (-1)

typedef struct {
    ThRoutingFunction *routing;
    const ThNetworkDesign *design;
    int n_vertices;
    ThDigraph *dependencies;
    guint8 *may_hold; /* A bit for each vertex and destination: whether a packet for there can be in that
                         channel. */
    guint8 *depends;  /* A bit for each vertex and each one that leaves the router at its end. */
    bool *is_escape;
    bool is_connected;
} Judge;

static int vertex_of(const Judge *self, int link, ThChannels channels)
{
    return link * self->design->channels + __builtin_ctz(channels);
}

static ThVirtualChannel channel_of(const Judge *self, int vertex)
{
    return (ThVirtualChannel){vertex / self->design->channels, vertex % self->design->channels};
}

static bool is_between_routers(const Judge *self, int link)
{
    return self->routing->links[link].node < 0;
}

static size_t bit_of(const Judge *self, int vertex, int destination)
{
    return (size_t)destination * (size_t)self->n_vertices + (size_t)vertex;
}

/* Returns whether it was clear. */
static bool set_bit(guint8 *bits, size_t bit)
{
    bool was_clear = !(bits[bit / 8] >> bit % 8 & 1);

    bits[bit / 8] |= 1 << bit % 8;
    return was_clear;
}

static bool may_hold(const Judge *self, int vertex, int destination)
{
    return self->may_hold[bit_of(self, vertex, destination) / 8] >> bit_of(self, vertex, destination) % 8 & 1;
}

/* Follows every way to the destination, from every node. */
static void add_ways_to(Judge *self, int destination)
{
    g_autoptr(GArray) reached = g_array_new(FALSE, FALSE, sizeof(int));
    ThRoutingChoice choices[TH_MOST_CHOICES];
    int n_leaving = self->design->topology.n_ports * self->design->channels;

    for (int source = 0; source < self->design->topology.n_nodes; source++)
        g_array_append_vals(
            reached, &(int){vertex_of(self, th_injection_link(&self->design->topology, source), 1)}, 1);
    for (guint i = 0; i < reached->len; i++) {
        int held = g_array_index(reached, int, i), link = channel_of(self, held).link;
        int count = th_routing_choose(self->routing, channel_of(self, held), destination, choices);
        self->is_connected &= count > 0;
        for (const ThRoutingChoice *choice = choices;
             choice < choices + count && is_between_routers(self, choice->link); choice++) {
            int awaited = vertex_of(self, choice->link, choice->channels);
            self->is_escape[awaited] |= choice->kind == TH_CHOICE_ESCAPE;
            if (is_between_routers(self, link) &&
                set_bit(self->depends, (size_t)held * (size_t)n_leaving +
                                           (size_t)(awaited - self->routing->links[link].to * n_leaving)))
                th_digraph_add(self->dependencies, held, awaited, held);
            if (set_bit(self->may_hold, bit_of(self, awaited, destination)))
                g_array_append_val(reached, awaited);
        }
    }
}

/* A worm may hold an escape channel, pass through other channels, and then wait for another escape channel.
 * Those *indirect* dependencies go through a further vertex for each router and destination. Returns NULL if
 * there is not always an escape. */
static ThDigraph *extend_escape_dependencies(const Judge *self)
{
    const ThTopology *topology = &self->design->topology;

    if (!memchr(self->is_escape, true, (size_t)self->n_vertices))
        return NULL;

    g_autoptr(ThDigraph) graph = th_digraph_new(self->n_vertices + topology->n_nodes * topology->n_nodes);
    ThRoutingChoice choices[TH_MOST_CHOICES];
    for (int pair = 0; pair < topology->n_nodes * topology->n_nodes; pair++) {
        int destination = pair / topology->n_nodes, router = pair % topology->n_nodes;
        int count = th_routing_choose(self->routing, (ThVirtualChannel){th_injection_link(topology, router)},
                                      destination, choices);
        if (router != destination && choices[count - 1].kind != TH_CHOICE_ESCAPE)
            return NULL;
        for (const ThRoutingChoice *choice = choices; choice < choices + count && router != destination;
             choice++) {
            int channel = vertex_of(self, choice->link, choice->channels);
            int here = self->n_vertices + pair, next = here - router + self->routing->links[choice->link].to;
            if (choice->kind == TH_CHOICE_ESCAPE) {
                th_digraph_add(graph, here, channel, NO_LABEL);
                th_digraph_add(graph, channel, next, channel);
            } else {
                th_digraph_add(graph, here, next, channel);
            }
        }
    }
    return g_steal_pointer(&graph);
}

/* Returns how many choices a packet for the destination has in that channel, if it can be there and they are
 * all full. */
static int count_full_choices(const Judge *self, const int *packets, int vertex, ThRoutingChoice *choices)
{
    int count = may_hold(self, vertex, packets[vertex])
                    ? th_routing_choose(self->routing, channel_of(self, vertex), packets[vertex], choices)
                    : 0;

    for (int i = 0; i < count; i++) {
        if (packets[vertex_of(self, choices[i].link, choices[i].channels)] == self->design->topology.n_nodes)
            return 0;
    }
    return count;
}

/* Seeks the greatest set of channels that can each hold a packet which waits only for others of the set.
 * Every channel starts with a packet for node 0, and tries the next destination whenever its packet could
 * move; past the last it is empty. Where a blocked packet is in one buffer, such a set is what a deadlock is,
 * so this is Duato's exact condition for those kinds of switching. */
static GArray *find_cycle_of_full_buffers(const Judge *self)
{
    int n_nodes = self->design->topology.n_nodes;
    g_autofree int *packets = g_new0(int, self->n_vertices);
    g_autoptr(ThDigraph) waits = th_digraph_new(self->n_vertices);
    ThRoutingChoice choices[TH_MOST_CHOICES];

    for (int vertex = 0; vertex < self->n_vertices; vertex++)
        packets[vertex] = self->dependencies->first_arcs[vertex] == TH_NO_ARC ? n_nodes : 0;
    for (bool has_changed = true; has_changed;) {
        has_changed = false;
        for (int vertex = 0; vertex < self->n_vertices; vertex++) {
            for (; packets[vertex] < n_nodes && count_full_choices(self, packets, vertex, choices) == 0;
                 packets[vertex]++)
                has_changed = true;
        }
    }
    for (int vertex = 0; vertex < self->n_vertices; vertex++) {
        for (int i = packets[vertex] < n_nodes ? count_full_choices(self, packets, vertex, choices) : 0;
             i-- > 0;)
            th_digraph_add(waits, vertex, vertex_of(self, choices[i].link, choices[i].channels), vertex);
    }
    return th_digraph_find_cycle(waits);
}

static ThFinding judge_routing(Judge *self, GArray **cycle)
{
    for (int destination = 0; destination < self->design->topology.n_nodes; destination++)
        add_ways_to(self, destination);

    g_autoptr(GArray) direct = th_digraph_find_cycle(self->dependencies);
    if (!direct)
        return TH_FREE_WITHOUT_CYCLES;

    g_autoptr(ThDigraph) extended = extend_escape_dependencies(self);
    g_autoptr(GArray) indirect = extended ? th_digraph_find_cycle(extended) : NULL;
    if (extended && !indirect && self->design->switching == TH_SWITCHING_WORMHOLE)
        return TH_FREE_BY_ESCAPE;
    if ((*cycle = find_cycle_of_full_buffers(self)))
        return TH_UNSAFE_WHEN_FULL;
    if (self->design->switching != TH_SWITCHING_WORMHOLE)
        return TH_FREE_WITH_BUFFERS;
    *cycle = g_array_ref(indirect ? indirect : direct);
    return TH_UNSAFE_FOR_WORMS;
}

/* A worm that goes in step holds the channels of all its branches while any of them waits. */
static void add_route(const Judge *self, const ThRoute *route)
{
    g_autofree int *depths = g_new0(int, route->hops->len);

    for (int i = 1; i < (int)route->hops->len; i++)
        depths[i] = depths[th_route_hop(route, i)->parent] + 1;
    for (int i = 1; i < (int)route->hops->len; i++) {
        const ThHop *awaited = th_route_hop(route, i);
        for (int j = 1; j < (int)route->hops->len && awaited->channels; j++) {
            const ThHop *hop = th_route_hop(route, j);
            if (hop->channels && (route->is_in_step ? depths[j] + 1 == depths[i] : j == awaited->parent)) {
                int held = vertex_of(self, hop->link, hop->channels);
                int next = vertex_of(self, awaited->link, awaited->channels);
                if (!th_digraph_has(self->dependencies, held, next))
                    th_digraph_add(self->dependencies, held, next, held);
            }
        }
    }
}

/* A dependency involves at most two destinations. On a path it is at the first of them, so the source may as
 * well be beside that. */
static ThFinding judge_multicast(const Judge *self, ThMulticast scheme, GArray **cycle)
{
    const ThTopology *topology = &self->design->topology;
    int n_nodes = topology->n_nodes;

    for (int triple = 0; triple < n_nodes * n_nodes * n_nodes; triple++) {
        int source = triple / n_nodes / n_nodes, pair[] = {triple / n_nodes % n_nodes, triple % n_nodes};
        bool is_needed = pair[0] == pair[1] || (scheme <= TH_MULTICAST_DOUBLE_CHANNEL_TREE
                                                    ? pair[0] < pair[1]
                                                    : th_topology_distance(topology, source, pair[0]) == 1);
        if (!is_needed || source == pair[0] || source == pair[1])
            continue;
        g_autoptr(GArray) plan =
            th_plan_multicast(scheme, self->design, source, pair, pair[0] == pair[1] ? 1 : 2);
        for (guint i = 0; i < plan->len; i++)
            add_route(self, &g_array_index(plan, ThPlannedWorm, i).route);
    }
    return (*cycle = th_digraph_find_cycle(self->dependencies)) ? TH_UNSAFE_FOR_MULTICASTS
                                                                : TH_FREE_WITHOUT_CYCLES;
}

bool th_verdict_is_feasible(const ThNetworkDesign *design, ThMulticast scheme, GError **error)
{
    int most = th_multicast_has_own_routing(scheme) ? MOST_MULTICAST_NODES : TH_MOST_JUDGED_NODES;

    return design->topology.n_nodes <= most ||
           th_refuse(error, _("this check is for at most %d nodes, and the network has %d"), most,
                     design->topology.n_nodes);
}

ThVerdict *th_verdict_new(const ThNetworkDesign *design, ThMulticast scheme)
{
    g_autoptr(ThRoutingFunction) routing = th_routing_new(design);
    int n_vertices = routing->n_links * design->channels;
    g_autoptr(ThDigraph) dependencies = th_digraph_new(n_vertices);
    g_autofree guint8 *bits = g_malloc0((size_t)n_vertices * (size_t)design->topology.n_nodes / 8 + 1);
    size_t n_leaving = (size_t)design->topology.n_ports * (size_t)design->channels;
    g_autofree guint8 *depends =
        g_malloc0((size_t)design->topology.n_routers * n_leaving * n_leaving / 8 + 1);
    g_autofree bool *is_escape = g_new0(bool, n_vertices);
    g_autoptr(GArray) cycle = NULL;
    Judge self = {routing, design, n_vertices, dependencies, bits, depends, is_escape, true};
    ThVerdict *verdict = g_new(ThVerdict, 1);

    verdict->finding = th_multicast_has_own_routing(scheme) ? judge_multicast(&self, scheme, &cycle)
                                                            : judge_routing(&self, &cycle);
    verdict->is_connected = self.is_connected;
    verdict->dependencies = g_array_new(FALSE, FALSE, sizeof(ThChannelDependency));
    verdict->cycle = g_array_new(FALSE, FALSE, sizeof(ThVirtualChannel));
    for (guint i = 0; i < dependencies->arcs->len; i++) {
        const ThDigraphArc *arc = &g_array_index(dependencies->arcs, ThDigraphArc, i);
        ThChannelDependency dependency = {channel_of(&self, arc->from), channel_of(&self, arc->to),
                                          is_escape[arc->from] && is_escape[arc->to]};
        g_array_append_val(verdict->dependencies, dependency);
    }
    for (guint i = 0; cycle && i < cycle->len; i++) {
        ThVirtualChannel channel = channel_of(&self, g_array_index(cycle, int, i));
        if (g_array_index(cycle, int, i) != NO_LABEL)
            g_array_append_val(verdict->cycle, channel);
    }
    return verdict;
}

void th_verdict_free(ThVerdict *verdict)
{
    g_array_unref(verdict->dependencies);
    g_array_unref(verdict->cycle);
    g_free(verdict);
}

const char *th_verdict_reason(const ThVerdict *verdict)
{
    static const char *const reasons[] = {
        [TH_FREE_WITHOUT_CYCLES] = N_("The channel dependency graph has no cycle."),
        [TH_FREE_BY_ESCAPE] =
            N_("The channel dependency graph has cycles, but a packet can always take an escape channel, and "
               "those have no cycle of direct or indirect dependencies."),
        [TH_FREE_WITH_BUFFERS] = N_("The channel dependency graph has cycles, but a blocked packet waits in "
                                    "one buffer, and however the buffers are filled, some packet can move."),
        [TH_UNSAFE_WHEN_FULL] = N_("The channels of a cycle can fill with packets that each wait for the "
                                   "next, and have no other way out."),
        [TH_UNSAFE_FOR_WORMS] = N_("A blocked worm keeps the channels behind it, so it can close a cycle "
                                   "that packets in single buffers could not."),
        [TH_UNSAFE_FOR_MULTICASTS] = N_("A multicast keeps the channels of all its branches while one of "
                                        "them waits, and those dependencies have a cycle."),
    };

    return _(reasons[verdict->finding]);
}
