/* Moving each message along its route, a link at a time. */
#include "predict/network.h"

#define NO_LINK (-1)

typedef struct {
    int n_free;     /* More than one only for a star's switch. */
    GQueue waiting; /* Of Worms. */
} Link;

struct ThNetwork {
    const ThNetworkSpec *spec;
    ThEventQueue *event_queue;
    Link *links;
    int switch_link;         /* It stands for the limit of a star's switch; or NO_LINK. */
    double switch_bandwidth; /* Of each connection through that. */
    GArray *route;
};

typedef struct {
    int link;
    int destination; /* The place of the one at its end, or -1. */
} Hop;

/* A message on its way. */
typedef struct {
    ThNetwork *network;
    ThPacket packet;
    int64_t length, latency; /* Its time on a link, and in a switch. */
    int64_t tail;            /* When its last byte will be where its head is. */
    int first_held, next, n_hops;
    Hop hops[];
} Worm;

static ThLinkSpeed wire_speed(const ThNetworkSpec *spec, int from, int to)
{
    const ThLinkSpec *pair = spec->pairs ? &spec->pairs[from * spec->topology.n_hosts + to] : NULL;

    return pair ? (ThLinkSpeed){MAX(pair->alone.latency - 2 * spec->overhead, 0), pair->alone.bandwidth}
                : (ThLinkSpeed){spec->latency, spec->bandwidth};
}

ThLinkSpeed th_network_speed(const ThNetworkSpec *spec, int from, int to)
{
    ThLinkSpeed wire = wire_speed(spec, from, to);

    return (ThLinkSpeed){2 * spec->overhead + th_topology_distance(&spec->topology, from, to) * wire.latency,
                         wire.bandwidth};
}

ThNetwork *th_network_new(const ThNetworkSpec *spec, ThEventQueue *event_queue)
{
    int n_links = th_topology_count_links(&spec->topology);
    ThNetwork *network = g_new(ThNetwork, 1);

    *network = (ThNetwork){spec, event_queue, g_new0(Link, n_links + 1), NO_LINK,
                           .route = g_array_new(FALSE, FALSE, sizeof(int))};
    for (int link = 0; link < n_links; link++)
        network->links[link].n_free = 1;
    if (spec->total_bandwidth > 0 && spec->topology.shape == TH_NETWORK_STAR) {
        network->switch_link = n_links;
        network->links[n_links].n_free =
            (int)CLAMP(spec->total_bandwidth / spec->bandwidth, 1, spec->topology.n_hosts);
        network->switch_bandwidth =
            MAX(spec->total_bandwidth / network->links[n_links].n_free, spec->bandwidth);
    }
    return network;
}

void th_network_free(ThNetwork *network)
{
    g_array_unref(network->route);
    g_free(network->links);
    g_free(network);
}

static void cross(Worm *worm);

static void release(void *subject, int number)
{
    Link *link = &((ThNetwork *)subject)->links[number];
    Worm *next = g_queue_pop_head(&link->waiting);

    if (next)
        cross(next);
    else
        link->n_free++;
}

/* Its head has come to the next link. */
static void advance(void *subject, int unused)
{
    Worm *worm = subject;
    Link *link = &worm->network->links[worm->hops[worm->next].link];

    if (link->n_free == 0) {
        g_queue_push_tail(&link->waiting, worm);
        return;
    }
    link->n_free--;
    cross(worm);
}

/* Worms that each held a link of a ring could wait for each other for ever. So one is taken into a buffer
 * where it wraps around, and at each destination, where its order of dimensions starts again. */
static bool holds_on(const Worm *worm, const Hop *hop)
{
    const ThNetworkSpec *spec = worm->network->spec;

    return spec->switching == TH_SWITCHING_WORMHOLE && th_topology_is_cube(&spec->topology) &&
           hop->destination < 0 && !th_topology_link(&spec->topology, hop->link).wraps;
}

static void let_go(Worm *worm, int64_t time)
{
    ThNetwork *network = worm->network;

    if (worm->first_held == 0)
        th_event_queue_add(network->event_queue, time, worm->packet.left, worm->packet.subject,
                           worm->packet.from);
    for (; worm->first_held < worm->next; worm->first_held++)
        th_event_queue_add(network->event_queue, time, release, network, worm->hops[worm->first_held].link);
}

/* It has got the next link. */
static void cross(Worm *worm)
{
    ThNetwork *network = worm->network;
    const ThNetworkSpec *spec = network->spec;
    const Hop *hop = &worm->hops[worm->next++], *end = worm->hops + worm->n_hops;
    bool is_star = spec->topology.shape == TH_NETWORK_STAR;
    int64_t now = network->event_queue->now, latency = is_star && worm->next > 1 ? 0 : worm->latency;
    int64_t passed = now + (hop->link == network->switch_link
                                ? th_duration((double)worm->packet.bytes / network->switch_bandwidth)
                                : worm->length);

    worm->tail = MAX(worm->tail, passed) + latency;
    if (!holds_on(worm, hop))
        let_go(worm, passed);
    for (const Hop *here = hop; here < end && (here == hop || here->link == NO_LINK); here++) {
        worm->next += here != hop;
        if (here->destination >= 0)
            th_event_queue_add(network->event_queue, worm->tail + th_duration(spec->overhead),
                               worm->packet.arrived, worm->packet.subject, here->destination);
    }
    if (worm->next == worm->n_hops)
        g_free(worm);
    else
        th_event_queue_add(network->event_queue,
                           spec->switching == TH_SWITCHING_STORE_AND_FORWARD && !is_star ? worm->tail
                                                                                         : now + latency,
                           advance, worm, 0);
}

/* A star's switch copies a message to each port, and on a bus all hear it at once. */
static void extend_route(ThNetwork *network, int from, int to)
{
    const ThTopology *topology = &network->spec->topology;
    GArray *route = network->route;
    guint length = route->len;

    th_topology_route(topology, from, to, route);
    if (length > 0 && topology->shape == TH_NETWORK_BUS)
        g_array_index(route, int, length) = NO_LINK;
    else if (length > 0 && topology->shape == TH_NETWORK_STAR)
        g_array_remove_index(route, length);
    else if (network->switch_link != NO_LINK)
        g_array_insert_val(route, 1, network->switch_link);
}

void th_network_send(ThNetwork *network, const ThPacket *packet)
{
    g_autofree guint *ends = g_new(guint, packet->n_to);
    ThLinkSpeed wire = wire_speed(network->spec, packet->from, packet->to[0]);
    GArray *route = g_array_set_size(network->route, 0);

    for (int i = 0; i < packet->n_to; i++) {
        extend_route(network, i == 0 ? packet->from : packet->to[i - 1], packet->to[i]);
        ends[i] = route->len - 1;
    }
    Worm *worm = g_malloc(sizeof *worm + route->len * sizeof(Hop));
    *worm = (Worm){network, *packet, th_duration((double)packet->bytes / wire.bandwidth),
                   th_duration(wire.latency), .n_hops = (int)route->len};
    for (guint i = 0; i < route->len; i++)
        worm->hops[i] = (Hop){g_array_index(route, int, i), -1};
    for (int i = 0; i < packet->n_to; i++)
        worm->hops[ends[i]].destination = i;
    th_event_queue_add(network->event_queue, network->event_queue->now + th_duration(network->spec->overhead),
                       advance, worm, 0);
}
