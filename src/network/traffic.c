/* Making packets at random. A node makes its next only when the last has left, but dates it as if it had not
 * waited, so a saturated network needs no more memory than another. */
#include "network/traffic.h"

#include <glib/gi18n.h>

#define HOT_SPOT_SHARE 0.1
#define CYCLES_BETWEEN_SEARCHES 256
#define LONGEST_WAIT 1e15

const char *const th_traffic_names[] = {"uniform", "transpose", "bit-complement", "tornado", "hot-spot",
                                        "local",   NULL};

bool th_traffic_check(const ThTrafficSpec *traffic, const ThTopology *topology, GError **error)
{
    if (traffic->pattern == TH_TRAFFIC_TRANSPOSE && topology->dimensions % 2 != 0)
        return th_refuse(error, _("transpose traffic needs an even number of dimensions"));
    if (traffic->pattern == TH_TRAFFIC_TORNADO && topology->radix == 2)
        return th_refuse(error, _("with a radix of 2, tornado traffic would never leave its node"));
    return true;
}

/* The neighbourhood is a box around the source that is as near a cube as may be; in a fat tree, a subtree. */
static int draw_neighbour(const ThTrafficSpec *traffic, const ThTopology *topology, int source, GRand *random)
{
    double rest = traffic->locality * topology->n_nodes;
    int radix = topology->radix, node = 0;

    for (int d = 0, stride = 1; d < topology->dimensions; d++, stride *= radix) {
        double even = th_topology_is_cube(topology) ? pow(rest, 1.0 / (topology->dimensions - d)) : rest;
        int side = (int)CLAMP(lround(even), 1, radix);
        int first = source / stride % radix - (side - g_rand_int_range(random, 0, 2)) / 2;
        first = topology->shape == TH_NETWORK_TORUS ? first + radix : CLAMP(first, 0, radix - side);
        node += (first + g_rand_int_range(random, 0, side)) % radix * stride;
        rest /= side;
    }
    return node;
}

int th_draw_destination(const ThTrafficSpec *traffic, const ThTopology *topology, int source, GRand *random)
{
    int radix = topology->radix, n_nodes = topology->n_nodes, side = (int)lround(sqrt(n_nodes)), node = 0;

    switch (traffic->pattern) {
    case TH_TRAFFIC_TRANSPOSE:
        return source % side * side + source / side;
    case TH_TRAFFIC_BIT_COMPLEMENT:
        return n_nodes - 1 - source;
    case TH_TRAFFIC_TORNADO:
        for (int stride = 1; stride < n_nodes; stride *= radix)
            node += (source / stride + (radix - 1) / 2) % radix * stride;
        return node;
    case TH_TRAFFIC_LOCAL:
        return draw_neighbour(traffic, topology, source, random);
    default:
        return traffic->pattern == TH_TRAFFIC_HOT_SPOT && g_rand_double(random) < HOT_SPOT_SHARE
                   ? 0
                   : g_rand_int_range(random, 0, n_nodes);
    }
}

int64_t th_draw_wait(GRand *random, double chance)
{
    return 1 + (int64_t)(chance > 0 ? fmin(log1p(-g_rand_double(random)) / log1p(-chance), LONGEST_WAIT)
                                    : LONGEST_WAIT);
}

static void make_packet(void *subject, int node);

static void await_packet(ThTrafficRun *self, int node)
{
    self->next_packets[node] +=
        th_draw_wait(self->random, self->traffic.load / self->fabric->routing->design.packet);
    if (self->next_packets[node] <= self->event_queue.now)
        make_packet(self, node);
    else
        th_event_queue_add(&self->event_queue, self->next_packets[node], make_packet, self, node);
}

static void on_left(const ThWorm *worm)
{
    await_packet(worm->subject, worm->source);
}

static void on_arrived(const ThWorm *worm, int node)
{
    ThTrafficRun *self = worm->subject;

    if (self->event_queue.now >= self->traffic.warm_up) {
        self->n_arrived++;
        self->total_latency += self->event_queue.now - worm->made;
    }
}

static void skip_packet(void *subject, int node)
{
    await_packet(subject, node);
}

static void make_packet(void *subject, int node)
{
    ThTrafficRun *self = subject;
    ThRoutingFunction *routing = self->fabric->routing;
    int destination = th_draw_destination(&self->traffic, &routing->design.topology, node, self->random);

    if (th_routing_connects(routing, node, destination))
        self->fabric->carrier.send(&self->fabric->carrier,
                                   &(ThWorm){node, destination, NULL, routing->design.packet,
                                             self->next_packets[node], on_left, on_arrived, self});
    else
        th_event_queue_add(&self->event_queue, 0, skip_packet, self, node);
}

ThTrafficRun *th_traffic_run_new(const ThNetworkDesign *design, const ThTrafficSpec *traffic)
{
    ThTrafficRun *self = g_new(ThTrafficRun, 1);

    *self = (ThTrafficRun){*traffic, .random = g_rand_new_with_seed(traffic->seed),
                           .next_packets = g_new0(int64_t, design->topology.n_nodes)};
    self->fabric = th_fabric_new(design, &self->event_queue, 1);
    for (int node = 0; node < design->topology.n_nodes; node++)
        await_packet(self, node);
    return self;
}

void th_traffic_run_free(ThTrafficRun *self)
{
    th_event_queue_clear(&self->event_queue);
    th_fabric_free(self->fabric);
    g_rand_free(self->random);
    g_free(self->next_packets);
    g_clear_pointer(&self->deadlock, g_array_unref);
    g_free(self);
}

bool th_traffic_run_until(ThTrafficRun *self, int64_t end)
{
    while (self->cycle < end && !self->deadlock) {
        self->cycle = MIN(end, self->cycle + CYCLES_BETWEEN_SEARCHES);
        th_event_queue_run_until(&self->event_queue, self->cycle);
        self->deadlock = th_fabric_find_deadlock(self->fabric);
    }
    return !self->deadlock;
}

double th_traffic_run_accepted(const ThTrafficRun *self)
{
    const ThNetworkDesign *design = &self->fabric->routing->design;

    return (double)self->n_arrived * design->packet / design->topology.n_nodes /
           (double)MAX(self->cycle - self->traffic.warm_up, 1);
}

double th_traffic_run_latency(const ThTrafficRun *self)
{
    return self->deadlock || self->n_arrived == 0 ? NAN
                                                  : (double)self->total_latency / (double)self->n_arrived;
}
