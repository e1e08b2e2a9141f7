/* Choosing the routers that a network's figures imply, and the worms for each message. */
#include "predict/network.h"

#include "network/fabric.h"
#include "predict/messages.h"

#include <glib/gi18n.h>

/* Flits are about this large, and larger where a switch would otherwise take many cycles. */
#define USUAL_FLIT_BYTES 256
#define LEAST_FLIT_BYTES 16
#define MOST_ROUTER_DELAY 16
#define MOST_MESSAGE_BYTES (2.0 * TH_CHUNK_BYTES)

struct ThNetwork {
    const ThNetworkSpec *spec;
    ThNetworkDesign design;
    int64_t cycle_length;
    ThFabric *fabric; /* It has one of these two. */
    ThMessageModel *model;
    ThMessaging *messaging;
};

ThLinkSpeed th_network_wire_speed(const ThNetworkSpec *spec, int from, int to)
{
    const ThLinkSpec *pair = spec->pairs ? &spec->pairs[from * spec->topology.n_hosts + to] : NULL;

    return pair ? (ThLinkSpeed){MAX(pair->alone.latency - 2 * spec->overhead, 0), pair->alone.bandwidth}
                : (ThLinkSpeed){spec->latency, spec->bandwidth};
}

ThLinkSpeed th_network_speed(const ThNetworkSpec *spec, int from, int to)
{
    ThLinkSpeed wire = th_network_wire_speed(spec, from, to);

    return (ThLinkSpeed){2 * spec->overhead + th_topology_distance(&spec->topology, from, to) * wire.latency,
                         wire.bandwidth};
}

static int count_flits(const ThNetwork *self, double bytes)
{
    return (int)ceil(bytes / (self->spec->bandwidth * (double)self->cycle_length / 1e9));
}

/* A link has the fewest channels that keep it from deadlock, and buffers that just let it run at full speed
 * twice over. */
static void choose_design(ThNetwork *self)
{
    const ThNetworkSpec *spec = self->spec;
    ThNetworkDesign *design = &self->design;

    *design = (ThNetworkDesign){spec->topology, spec->routing, .switching = spec->switching};
    design->channels =
        th_count_needed_channels(design) + (spec->multicast == TH_MULTICAST_DOUBLE_CHANNEL_TREE);
    design->router_delay =
        (int)CLAMP(ceil(spec->latency * spec->bandwidth / USUAL_FLIT_BYTES), 1, MOST_ROUTER_DELAY);
    self->cycle_length =
        MAX(th_duration(fmax(spec->latency / design->router_delay, LEAST_FLIT_BYTES / spec->bandwidth)), 1);
    design->packet = count_flits(self, MOST_MESSAGE_BYTES);
    design->buffer = 2 * th_credit_round_trip(design->router_delay);
    if (spec->switching != TH_SWITCHING_WORMHOLE || spec->multicast == TH_MULTICAST_REPLICATED)
        design->buffer = MAX(design->buffer, design->packet);
}

bool th_network_spec_check(const ThNetworkSpec *spec, GError **error)
{
    ThNetwork network = {spec};
    bool has_cycles = th_topology_is_cube(&spec->topology) &&
                      (spec->topology.dimensions > 1 || spec->topology.shape == TH_NETWORK_TORUS) &&
                      (spec->routing == TH_ROUTING_UNRESTRICTED ||
                       (spec->routing == TH_ROUTING_SPLIT_NORTH && spec->switching == TH_SWITCHING_WORMHOLE));

    choose_design(&network);
    if (!th_network_design_check(&network.design, error) ||
        !th_multicast_check(spec->multicast, &network.design, error))
        return false;
    if (has_cycles || spec->multicast == TH_MULTICAST_SINGLE_CHANNEL_TREE)
        return th_refuse(error,
                         _("%s can deadlock, so no time can be predicted; 'thence network check' shows why"),
                         has_cycles ? th_routing_names[spec->routing] : th_multicast_names[spec->multicast]);
    return true;
}

ThNetwork *th_network_new(const ThNetworkSpec *spec, ThEventQueue *event_queue)
{
    ThNetwork *self = g_new0(ThNetwork, 1);

    self->spec = spec;
    choose_design(self);
    if (spec->uses_flits)
        self->fabric = th_fabric_new(&self->design, event_queue, self->cycle_length);
    else
        self->model =
            th_message_model_new(spec, &self->design, self->design.buffer * self->cycle_length, event_queue);
    self->messaging =
        th_messaging_new(self->fabric ? &self->fabric->carrier : th_message_model_carrier(self->model),
                         event_queue, &spec->topology, th_duration(spec->overhead));
    return self;
}

void th_network_free(ThNetwork *self)
{
    th_messaging_free(self->messaging);
    g_clear_pointer(&self->fabric, th_fabric_free);
    g_clear_pointer(&self->model, th_message_model_free);
    g_free(self);
}

void th_network_send(ThNetwork *self, const ThPacket *packet)
{
    ThMulticast scheme = self->spec->multicast;
    bool is_one_worm = self->model && packet->n_to > 1 && scheme <= TH_MULTICAST_MULTIDESTINATION;
    GArray *plan = is_one_worm
                       ? th_multicast_plan_new()
                       : th_plan_multicast(scheme, &self->design, packet->from, packet->to, packet->n_to);

    if (is_one_worm)
        g_array_append_vals(
            plan,
            &(ThPlannedWorm){packet->from, -1,
                             th_message_model_route(self->model, packet->from, packet->to, packet->n_to)},
            1);
    th_messaging_send(self->messaging, plan,
                      (ThMessage){self->fabric ? count_flits(self, (double)packet->bytes) : packet->bytes,
                                  packet->left, packet->arrived, packet->subject});
}
