/* Each routing, as the choices that it leaves a packet. */
#include "network/routing.h"

#define UNREACHED G_MAXUINT16

ThRoutingFunction *th_routing_new(const ThNetworkDesign *design)
{
    ThRoutingFunction *self = g_new(ThRoutingFunction, 1);
    int n_links = th_topology_count_links(&design->topology);

    *self = (ThRoutingFunction){*design, n_links, g_new(ThLinkEnds, n_links),
                                g_new0(guint16 *, design->topology.n_nodes)};
    for (int link = 0; link < n_links; link++)
        self->links[link] = th_topology_link(&design->topology, link);
    return self;
}

void th_routing_free(ThRoutingFunction *self)
{
    for (int node = 0; node < self->design.topology.n_nodes; node++)
        g_free(self->distances[node]);
    g_free(self->distances);
    g_free(self->links);
    g_free(self);
}

static ThChannels lower_half(int n_channels)
{
    return (1U << (n_channels + 1) / 2) - 1;
}

/* On a torus, a packet that has yet to wrap round takes the upper half of the channels, and any other the
 * lower. So neither half closes a ring (Dally and Seitz). */
static ThRoutingChoice in_dimension_order(const ThTopology *topology, int router, int destination,
                                          int n_channels, ThChoiceKind kind)
{
    int port = th_topology_port(topology, router, destination);
    ThChannels all = (1U << n_channels) - 1, lower = lower_half(n_channels);
    ThRoutingChoice choice = {router * topology->n_ports + port, all, kind};

    if (topology->shape == TH_NETWORK_TORUS && n_channels > 1) {
        bool is_behind = th_topology_coordinate(topology, destination, port / 2) <
                         th_topology_coordinate(topology, router, port / 2);
        choice.channels = is_behind != port % 2 ? all & ~lower : lower;
    }
    return choice;
}

/* With no other channels to leave by, a packet that has wrapped round keeps to the upper half until it turns,
 * which evens out the halves' loads. It never gets half way round, so that closes no ring either. */
static ThRoutingChoice only_in_dimension_order(const ThRoutingFunction *self, ThVirtualChannel held,
                                               int destination)
{
    const ThNetworkDesign *design = &self->design;
    int n_ports = design->topology.n_ports;
    ThRoutingChoice choice = in_dimension_order(&design->topology, self->links[held.link].to, destination,
                                                design->channels, TH_CHOICE_USUAL);
    ThChannels upper = th_all_channels(design) & ~lower_half(design->channels);

    if (design->topology.shape == TH_NETWORK_TORUS && self->links[held.link].node < 0 &&
        held.link % n_ports == choice.link % n_ports && upper >> held.number & 1)
        choice.channels = upper;
    return choice;
}

/* The set of a cube's ports that lead nearer. */
static unsigned find_nearer_ports(const ThTopology *topology, int router, int destination)
{
    int radix = topology->radix;
    unsigned ports = 0;

    for (int port = 0; router != destination; router /= radix, destination /= radix, port += 2) {
        int steps = th_topology_steps(topology, router % radix, destination % radix);
        bool is_halfway = topology->shape == TH_NETWORK_TORUS && 2 * abs(steps) == radix;
        ports |= (is_halfway ? 3U : steps > 0 ? 1U : steps < 0 ? 2U : 0U) << port;
    }
    return ports;
}

static int offer_ports(const ThTopology *topology, int router, unsigned ports, ThChannels channels,
                       ThRoutingChoice *choices)
{
    int count = 0;

    for (; ports; ports &= ports - 1)
        choices[count++] = (ThRoutingChoice){router * topology->n_ports + __builtin_ctz(ports), channels};
    return count;
}

/* Duato's example. North-last routing is the escape, and a further class of channels lets a packet go north
 * sooner. */
static int choose_with_split_north(const ThNetworkDesign *design, int router, unsigned ports,
                                   ThRoutingChoice *choices)
{
    unsigned north = 1U << TH_NORTH;
    int n_usual =
        offer_ports(&design->topology, router, ports & north, th_all_channels(design) & ~1U, choices);
    int count = n_usual + offer_ports(&design->topology, router, ports == north ? north : ports & ~north, 1,
                                      choices + n_usual);

    for (int i = n_usual; i < count; i++)
        choices[i].kind = TH_CHOICE_ESCAPE;
    return count;
}

static int choose_in_cube(const ThNetworkDesign *design, int router, int destination,
                          ThRoutingChoice *choices)
{
    const ThTopology *topology = &design->topology;
    unsigned ports = find_nearer_ports(topology, router, destination);
    unsigned first = design->routing == TH_ROUTING_WEST_FIRST       ? 1U << TH_WEST
                     : design->routing == TH_ROUTING_NEGATIVE_FIRST ? 0xAAAAAAAA
                                                                    : 0;

    if (design->routing == TH_ROUTING_SPLIT_NORTH)
        return choose_with_split_north(design, router, ports, choices);
    if (design->routing != TH_ROUTING_ADAPTIVE)
        return offer_ports(topology, router, ports & first ? ports & first : ports, th_all_channels(design),
                           choices);

    int n_escapes = th_count_needed_channels(design) - 1;
    int count =
        offer_ports(topology, router, ports, th_all_channels(design) >> n_escapes << n_escapes, choices);
    choices[count] = in_dimension_order(topology, router, destination, n_escapes, TH_CHOICE_ESCAPE);
    return count + 1;
}

/* Any way up will do. They start with the fixed one, so that an idle tree spreads its traffic. */
static int choose_in_tree(const ThNetworkDesign *design, int router, int destination,
                          ThRoutingChoice *choices)
{
    const ThTopology *topology = &design->topology;
    int port = th_topology_port(topology, router, destination),
        count = port < topology->radix ? topology->radix : 1;

    for (int i = 0; i < count; i++)
        choices[i] = (ThRoutingChoice){router * topology->n_ports + (count > 1 ? (port + i) % count : port),
                                       th_all_channels(design)};
    return count;
}

static bool may_turn(const ThNetworkDesign *design, int going, int turning)
{
    return turning != (going ^ 1) && !(design->forbidden & th_turn(going, turning));
}

/* How many more links a packet needs after each one, by a search backwards from the destination. */
static guint16 *measure_distances(const ThRoutingFunction *self, int destination)
{
    int n_links = th_injection_link(&self->design.topology, 0), n_found = 0;
    guint16 *distances = memset(g_new(guint16, n_links), 0xFF, sizeof(guint16) * (size_t)n_links);
    g_autofree int *found = g_new(int, n_links);

    for (int next = -1; next < n_found; next++) {
        int router = next < 0 ? destination : self->links[found[next]].from;
        for (int going = 0; going < TH_N_DIRECTIONS; going++) {
            int before = self->links[router * TH_N_DIRECTIONS + (going ^ 1)].to,
                link = before * TH_N_DIRECTIONS + going;
            if (before >= 0 && before != destination && distances[link] == UNREACHED &&
                (next < 0 || may_turn(&self->design, going, found[next] % TH_N_DIRECTIONS))) {
                distances[link] = next < 0 ? 0 : distances[found[next]] + 1;
                found[n_found++] = link;
            }
        }
    }
    return distances;
}

static int choose_by_turns(ThRoutingFunction *self, int link, int destination, ThRoutingChoice *choices)
{
    int first = self->links[link].to * TH_N_DIRECTIONS, distances[TH_N_DIRECTIONS], least = UNREACHED,
        count = 0;

    if (!self->distances[destination])
        self->distances[destination] = measure_distances(self, destination);
    for (int port = 0; port < TH_N_DIRECTIONS; port++) {
        bool is_allowed =
            self->links[link].node >= 0 || may_turn(&self->design, link % TH_N_DIRECTIONS, port);
        distances[port] = is_allowed ? self->distances[destination][first + port] : UNREACHED;
        least = MIN(least, distances[port]);
    }
    for (int is_detour = 0; is_detour < 2; is_detour++) {
        for (int port = 0; port < TH_N_DIRECTIONS; port++) {
            if (distances[port] != UNREACHED && (distances[port] > least) == is_detour)
                choices[count++] = (ThRoutingChoice){first + port, th_all_channels(&self->design),
                                                     is_detour ? TH_CHOICE_DETOUR : TH_CHOICE_USUAL};
        }
    }
    return count;
}

int th_routing_choose(ThRoutingFunction *self, ThVirtualChannel held, int destination,
                      ThRoutingChoice *choices)
{
    const ThNetworkDesign *design = &self->design;
    const ThTopology *topology = &design->topology;
    int router = self->links[held.link].to;

    if (router == th_topology_router_of(topology, destination))
        choices[0] = (ThRoutingChoice){th_ejection_link(topology, destination), th_all_channels(design)};
    else if (design->routing == TH_ROUTING_DIMENSION_ORDER)
        choices[0] = only_in_dimension_order(self, held, destination);
    else if (design->routing == TH_ROUTING_BY_TURNS)
        return choose_by_turns(self, held.link, destination, choices);
    else
        return (th_topology_is_cube(topology) ? choose_in_cube : choose_in_tree)(design, router, destination,
                                                                                 choices);
    return 1;
}

bool th_routing_connects(ThRoutingFunction *self, int source, int destination)
{
    ThRoutingChoice choices[TH_MOST_CHOICES];

    return self->design.routing != TH_ROUTING_BY_TURNS ||
           th_routing_choose(self, (ThVirtualChannel){th_injection_link(&self->design.topology, source)},
                             destination, choices) > 0;
}
