/* Moving each message along its route, a link at a time. */
#include "predict/messages.h"

#define NO_LINK (-1)

typedef struct {
    int n_free;     /* More than one only for a star's switch. */
    GQueue waiting; /* Of Hops. */
} Link;

struct ThMessageModel {
    ThCarrier carrier;
    const ThNetworkSpec *spec;
    ThEventQueue *event_queue;
    ThRoutingFunction *routing;
    int64_t buffer_time;
    Link *links;
    int switch_link;         /* It stands for the limit of a star's switch; or NO_LINK. */
    double switch_bandwidth; /* Of each connection through that. */
};

typedef struct Message Message;

typedef struct {
    Message *message;
    int link, parent;
    int64_t passed; /* When its last byte will have entered the link, unless it is blocked. */
    int64_t tail;   /* When that will be at the far end. */
    int n_waiting;  /* The branches after it that have yet to get their links. */
    bool is_held;
    bool is_shortcut; /* Adaptive routing took it, out of the order of dimensions. */
} Hop;

/* With no route, it gets its hops from the routing function as it goes. */
struct Message {
    ThMessageModel *model;
    ThWorm worm;
    ThRoute own_route;
    int64_t length, latency; /* Its time on a link, and in a switch. */
    bool may_block;
    int n_events;
    Hop hops[];
};

static ThLinkEnds ends_of(const Hop *hop)
{
    const ThMessageModel *self = hop->message->model;

    return hop->link == self->switch_link ? (ThLinkEnds){.node = -1}
                                          : th_topology_link(&self->spec->topology, hop->link);
}

static void schedule(Hop *hop, int64_t time, ThHappening *happen)
{
    hop->message->n_events++;
    th_event_queue_add(hop->message->model->event_queue, time, happen, hop, 0);
}

static void end_event(Message *message)
{
    if (--message->n_events > 0)
        return;
    th_route_clear(&message->own_route);
    g_free(message);
}

static void cross(Hop *hop);

static void release(void *subject, int unused)
{
    Hop *hop = subject;
    Link *link = &hop->message->model->links[hop->link];

    if (hop->parent == TH_NO_HOP)
        hop->message->worm.left(&hop->message->worm);
    if (link->waiting.head)
        cross(g_queue_pop_head(&link->waiting));
    else
        link->n_free++;
    end_event(hop->message);
}

static void arrive(void *subject, int unused)
{
    const Hop *hop = subject;

    hop->message->worm.arrived(&hop->message->worm, ends_of(hop).node);
    end_event(hop->message);
}

/* The link with the shortest queue. A message that has an escape waits for no other. */
static int choose_link(Hop *hop)
{
    const ThMessageModel *self = hop->message->model;
    ThRoutingChoice choices[TH_MOST_CHOICES];
    int count = th_routing_choose(self->routing, (ThVirtualChannel){hop->message->hops[hop->parent].link},
                                  hop->message->worm.destination, choices);
    int best = NO_LINK, shortest = INT_MAX;

    bool has_escape = choices[count - 1].kind == TH_CHOICE_ESCAPE;
    for (int i = 0; i < count; i++) {
        const Link *link = &self->links[choices[i].link];
        if (has_escape && link->n_free == 0 && i < count - 1)
            continue;
        if ((int)link->waiting.length - link->n_free < shortest) {
            shortest = (int)link->waiting.length - link->n_free;
            best = choices[i].link;
        }
    }
    hop->is_shortcut = has_escape && best != choices[count - 1].link;
    return best;
}

/* A head has come to the link. The event lasts until it has crossed. */
static void advance(void *subject, int unused)
{
    Hop *hop = subject;

    if (hop->link == NO_LINK)
        hop->link = choose_link(hop);

    Link *link = &hop->message->model->links[hop->link];
    if (link->n_free == 0) {
        g_queue_push_tail(&link->waiting, hop);
        return;
    }
    link->n_free--;
    cross(hop);
}

/* Whether it keeps this link, if it is blocked at the next. Where real routers need further virtual channels
 * against deadlock, it is taken out of the network instead: where it wraps round a torus, and after a
 * shortcut. */
static bool holds_on(const Hop *hop)
{
    ThLinkEnds ends = ends_of(hop);

    return hop->message->may_block && ends.to >= 0 && !ends.wraps && !hop->is_shortcut;
}

/* A link is freed once the buffers from there to the head can hold all of the message, and the tail has left
 * its own. */
static void let_go(Hop *head)
{
    Message *message = head->message;
    bool is_blockable = holds_on(head);
    int64_t room = 0;

    if (!is_blockable)
        schedule(head, head->passed, release);
    head->is_held = is_blockable;
    for (Hop *hop = head; hop->parent != TH_NO_HOP;) {
        bool is_next = hop == head;
        hop = &message->hops[hop->parent];
        if (!hop->is_held || (is_next && --hop->n_waiting > 0))
            break;
        hop->is_held = is_blockable && room + message->model->buffer_time < message->length;
        if (!hop->is_held)
            schedule(hop, MAX(hop->passed, head->passed - room), release);
        room += message->model->buffer_time;
    }
}

static void go_on(Hop *hop, int next, int link, int64_t time)
{
    Message *message = hop->message;

    hop->n_waiting++;
    message->hops[next] = (Hop){message, link, (int)(hop - message->hops)};
    schedule(&message->hops[next], time, advance);
}

/* It has got the link. */
static void cross(Hop *hop)
{
    Message *message = hop->message;
    const ThMessageModel *self = message->model;
    const ThRoute *route = message->worm.route;
    ThLinkEnds ends = ends_of(hop);
    bool is_inner = ends.node < 0 && hop->link != self->switch_link;
    int64_t now = self->event_queue->now;
    int64_t latency = is_inner || (hop->parent == TH_NO_HOP && !th_topology_is_cube(&self->spec->topology))
                          ? message->latency
                          : 0;
    int number = (int)(hop - message->hops);

    hop->passed = now + (hop->link == self->switch_link
                             ? th_duration((double)message->worm.size / self->switch_bandwidth)
                             : message->length);
    hop->tail = MAX(hop->parent == TH_NO_HOP ? 0 : message->hops[hop->parent].tail, hop->passed) + latency;
    let_go(hop);

    int64_t head = now + latency,
            stored = is_inner && self->spec->switching == TH_SWITCHING_STORE_AND_FORWARD ? hop->tail : head;
    if (ends.to < 0)
        schedule(hop, hop->tail, arrive);
    else if (!route)
        go_on(hop, number + 1, NO_LINK,
              ends.to == th_topology_router_of(&self->spec->topology, message->worm.destination) ? head
                                                                                                 : stored);
    for (int next = route ? th_route_hop(route, number)->first_child : TH_NO_HOP; next != TH_NO_HOP;
         next = th_route_hop(route, next)->next_sibling)
        go_on(hop, next, th_route_hop(route, next)->link,
              th_route_hop(route, next)->first_child == TH_NO_HOP ? head : stored);
    end_event(message);
}

ThRoute th_message_model_route(const ThMessageModel *self, int from, const int *to, int n_to)
{
    const ThTopology *topology = &self->spec->topology;
    g_autoptr(GArray) links = g_array_new(FALSE, FALSE, sizeof(int));
    ThRoute route = {0};
    int hop = th_route_extend(&route, TH_NO_HOP,
                              topology->shape == TH_NETWORK_BUS ? 0 : th_injection_link(topology, from), 0);

    if (self->switch_link != NO_LINK)
        hop = th_route_extend(&route, hop, self->switch_link, 0);
    for (int i = 0; i < n_to; i++) {
        th_topology_route(topology, i == 0 ? from : to[i - 1], to[i], g_array_set_size(links, 0));
        for (guint j = 0; j < links->len; j++) {
            if (g_array_index(links, int, j) < th_injection_link(topology, 0))
                hop = th_route_extend(&route, hop, g_array_index(links, int, j), 0);
        }
        th_route_extend(&route, hop, th_ejection_link(topology, to[i]), 0);
    }
    return route;
}

static void send(ThCarrier *carrier, const ThWorm *worm)
{
    ThMessageModel *self = (ThMessageModel *)carrier;
    const ThTopology *topology = &self->spec->topology;
    ThRoute own_route = worm->route || self->routing
                            ? (ThRoute){0}
                            : th_message_model_route(self, worm->source, &worm->destination, 1);
    const ThRoute *route = own_route.hops ? &own_route : worm->route;
    int n_hops =
        route ? (int)route->hops->len : th_topology_distance(topology, worm->source, worm->destination) + 2;
    int last =
        route ? th_topology_link(topology, th_route_hop(route, n_hops - 1)->link).node : worm->destination;
    ThLinkSpeed wire = th_network_wire_speed(self->spec, worm->source, last);
    Message *message = g_malloc(sizeof *message + (size_t)n_hops * sizeof(Hop));

    *message = (Message){self,
                         *worm,
                         own_route,
                         th_duration((double)worm->size / wire.bandwidth),
                         th_duration(wire.latency),
                         self->routing != NULL,
                         1};
    if (own_route.hops)
        message->worm.route = &message->own_route;
    /* A snaking message starts its order of dimensions again at each host, and a tree in step has channels of
     * its own. */
    if (route && (route->is_in_step || self->spec->multicast <= TH_MULTICAST_MULTIDESTINATION))
        message->may_block = false;
    message->hops[0] = (Hop){
        message, route ? th_route_hop(route, 0)->link : th_injection_link(topology, worm->source), TH_NO_HOP};
    advance(message->hops, 0);
}

ThMessageModel *th_message_model_new(const ThNetworkSpec *spec, const ThNetworkDesign *design,
                                     int64_t buffer_time, ThEventQueue *event_queue)
{
    int n_links = th_injection_link(&spec->topology, spec->topology.n_nodes);
    ThMessageModel *self = g_new(ThMessageModel, 1);

    *self = (ThMessageModel){
        {send},      spec,
        event_queue, th_topology_has_routers(&spec->topology) ? th_routing_new(design) : NULL,
        buffer_time, g_new0(Link, n_links + 1),
        NO_LINK};
    for (int link = 0; link < n_links; link++)
        self->links[link].n_free = 1;
    if (spec->total_bandwidth > 0 && spec->topology.shape == TH_NETWORK_STAR) {
        self->switch_link = n_links;
        self->links[n_links].n_free =
            (int)CLAMP(spec->total_bandwidth / spec->bandwidth, 1, spec->topology.n_hosts);
        self->switch_bandwidth = MAX(spec->total_bandwidth / self->links[n_links].n_free, spec->bandwidth);
    }
    return self;
}

void th_message_model_free(ThMessageModel *self)
{
    g_clear_pointer(&self->routing, th_routing_free);
    g_free(self->links);
    g_free(self);
}

ThCarrier *th_message_model_carrier(ThMessageModel *self)
{
    return &self->carrier;
}
