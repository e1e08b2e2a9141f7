/* A cycle of the fabric: flits and credits arrive, heads get channels, and each busy link takes a flit. */
#include "network/fabric.h"

#define NO_LINK (-1)
#define NO_CHANNEL (-1)
/* A head takes a detour once it has waited for this many packets' time. */
#define PATIENCE 4

static const ThNetworkDesign *design_of(const ThFabric *self)
{
    return &self->routing->design;
}

/* A head spends one of the router's cycles on getting its channel, which the flits after it do not. */
static int flit_delay(int router_delay)
{
    return MAX(router_delay - 1, 1);
}

static int credit_delay(int router_delay)
{
    return MIN(router_delay, 2);
}

int th_credit_round_trip(int router_delay)
{
    return flit_delay(router_delay) + credit_delay(router_delay);
}

/* With the old ring in both halves, each entry is where its number now points. */
static void enlarge(ThDelayLine *line)
{
    line->entries = g_renew(ThDelayed, line->entries, 2 * line->size);
    memcpy(line->entries + line->size, line->entries, line->size * sizeof(ThDelayed));
    line->size *= 2;
}

static inline void delay(ThFabric *self, int line_number, void *subject)
{
    ThDelayLine *line = &self->lines[line_number];

    if (G_UNLIKELY(line->end - line->first == line->size))
        enlarge(line);
    line->entries[line->end++ & (line->size - 1)] = (ThDelayed){self->cycle + line->delay, subject};
}

static void *take_due(ThFabric *self, int line_number)
{
    ThDelayLine *line = &self->lines[line_number];
    const ThDelayed *next = &line->entries[line->first & (line->size - 1)];

    if (line->first == line->end || next->cycle > self->cycle)
        return NULL;
    line->first++;
    return next->subject;
}

static ThStation *station_before(const ThFabric *self, int link)
{
    const ThLinkEnds *ends = &self->routing->links[link];

    return &self->stations[ends->from >= 0 ? ends->from : design_of(self)->topology.n_routers + ends->node];
}

static void wake(ThFabric *self, ThStation *station)
{
    if (!station->is_due && station->requests.head) {
        station->is_due = true;
        self->due_stations[self->n_due_stations++] = (int)(station - self->stations);
    }
}

static ThSegment *new_segment(ThFabric *self, ThFlight *flight, int link, int channel, int hop)
{
    ThSegment *segment = g_new(ThSegment, 1);

    *segment = (ThSegment){flight, .link = link, .channel = channel, .hop = hop};
    flight->n_segments++;
    if (channel == NO_CHANNEL) {
        g_hash_table_add(self->loose, segment);
    } else {
        *th_fabric_holder(self, link, channel) = segment;
        self->links[link].free &= ~(1U << channel);
    }
    return segment;
}

static void free_segment(void *data)
{
    ThSegment *segment = data;

    if (segment && --segment->flight->n_segments == 0)
        g_free(segment->flight);
    g_free(segment);
}

static void release(ThFabric *self, ThSegment *segment)
{
    if (segment->channel == NO_CHANNEL) {
        g_hash_table_remove(self->loose, segment);
        return;
    }
    *th_fabric_holder(self, segment->link, segment->channel) = NULL;
    self->links[segment->link].free |= 1U << segment->channel;
    wake(self, station_before(self, segment->link));
    free_segment(segment);
}

/* Queues it for its link, if it can take a flit. */
static inline void offer(ThFabric *self, ThSegment *segment)
{
    if (segment->is_ready || !segment->parent || segment->n_sent == segment->parent->n_arrived ||
        segment->n_sent - segment->n_credited == design_of(self)->buffer)
        return;

    ThFabricLink *link = &self->links[segment->link];
    segment->is_ready = true;
    segment->next_ready = NULL;
    *(link->first_ready ? &link->last_ready->next_ready : &link->first_ready) = segment;
    link->last_ready = segment;
    if (!link->is_active)
        self->active_links[self->n_active_links++] = segment->link;
    link->is_active = true;
}

static void ask(ThFabric *self, ThSegment *segment, int hop, const ThRoutingChoice *choices, int n_choices)
{
    ThRequest *request = g_malloc(sizeof *request + (size_t)n_choices * sizeof *choices);
    const ThRoute *route = segment->flight->worm.route;
    ThStation *station = station_before(self, choices->link);
    bool is_in_step = route && route->is_in_step && hop > 0 && choices->channels;

    *request = (ThRequest){{request}, segment, self->cycle, .hop = hop, .n_choices = n_choices};
    memcpy(request->choices, choices, (size_t)n_choices * sizeof *choices);
    segment->n_wanted++;
    g_queue_push_tail_link(is_in_step ? &segment->flight->requests : &station->requests, &request->place);
    wake(self, station);
    if (choices[n_choices - 1].kind == TH_CHOICE_DETOUR)
        delay(self, TH_LINE_DETOURS, station);
}

static void ask_for_hop(ThFabric *self, ThSegment *segment, int hop)
{
    const ThHop *wanted = th_route_hop(segment->flight->worm.route, hop);

    ask(self, segment, hop, &(ThRoutingChoice){wanted->link, wanted->channels}, 1);
}

static void route_head(ThFabric *self, ThSegment *segment)
{
    ThFlight *flight = segment->flight;
    const ThRoute *route = flight->worm.route;
    ThRoutingChoice choices[TH_MOST_CHOICES];

    if (!route) {
        ask(self, segment, TH_NO_HOP, choices,
            th_routing_choose(self->routing, (ThVirtualChannel){segment->link, segment->channel},
                              flight->worm.destination, choices));
        return;
    }
    for (int hop = th_route_hop(route, segment->hop)->first_child; hop != TH_NO_HOP;
         hop = th_route_hop(route, hop)->next_sibling)
        ask_for_hop(self, segment, hop);
    if (--flight->n_moving_heads == 0 && flight->requests.head)
        g_ptr_array_add(self->halted, flight);
}

/* A router that stores a packet does so only between two others. */
static bool is_stored(const ThFabric *self, const ThSegment *segment)
{
    const ThWorm *worm = &segment->flight->worm;
    const ThLinkEnds *ends = &self->routing->links[segment->link];

    if (design_of(self)->switching != TH_SWITCHING_STORE_AND_FORWARD || ends->node >= 0)
        return false;
    if (!worm->route)
        return ends->to != th_topology_router_of(&design_of(self)->topology, worm->destination);

    const ThHop *next = th_route_hop(worm->route, th_route_hop(worm->route, segment->hop)->first_child);
    return next->channels || next->next_sibling != TH_NO_HOP;
}

static void take_flit(ThFabric *self, ThSegment *segment)
{
    const ThWorm *worm = &segment->flight->worm;
    const ThLinkEnds *ends = &self->routing->links[segment->link];

    segment->n_arrived++;
    if (segment->is_leaf) {
        segment->n_left++;
        delay(self, TH_LINE_CREDITS, segment);
        if (segment->n_arrived == worm->size)
            worm->arrived(worm, ends->node);
        return;
    }
    if (segment->n_arrived == (is_stored(self, segment) ? worm->size : 1))
        route_head(self, segment);
    for (ThSegment *child = segment->first_child; child; child = child->next_sibling)
        offer(self, child);
}

static void grant(ThFabric *self, GQueue *requests, ThRequest *request, const ThRoutingChoice *choice)
{
    ThSegment *parent = request->segment;
    ThFlight *flight = parent->flight;
    int channel =
        choice->channels ? __builtin_ctz(choice->channels & self->links[choice->link].free) : NO_CHANNEL;
    ThSegment *child = new_segment(self, flight, choice->link, channel, request->hop);

    child->is_leaf = flight->worm.route
                         ? th_route_hop(flight->worm.route, child->hop)->first_child == TH_NO_HOP
                         : self->routing->links[child->link].to < 0;
    flight->n_moving_heads += !child->is_leaf;
    child->parent = parent;
    child->next_sibling = parent->first_child;
    parent->first_child = child;
    parent->n_wanted--;
    g_queue_unlink(requests, &request->place);
    g_free(request);
    offer(self, child);
}

/* Of the best kind that has any, the one with the most channels free; or NULL. */
static const ThRoutingChoice *choose(const ThFabric *self, const ThRequest *request)
{
    bool may_detour = self->cycle >= request->since + self->lines[TH_LINE_DETOURS].delay;
    const ThRoutingChoice *best = NULL;
    int most = 0;

    for (const ThRoutingChoice *choice = request->choices; choice < request->choices + request->n_choices;
         choice++) {
        ThChannels free = choice->channels & self->links[choice->link].free;
        if ((best && choice->kind != best->kind) || (choice->kind == TH_CHOICE_DETOUR && !may_detour))
            break;
        if (!choice->channels || (free && request->n_choices == 1))
            return choice;
        if (free && __builtin_popcount(free) > most) {
            most = __builtin_popcount(free);
            best = choice;
        }
    }
    return best;
}

static unsigned input_of(const ThFabric *self, const ThRequest *request)
{
    return (unsigned)(request->segment->link * design_of(self)->channels + request->segment->channel);
}

/* A channel goes round the inputs that want it. `first` is one of those, and the others come after it. */
static ThRequest *take_turn(ThFabric *self, const GList *first, const ThRoutingChoice **choice)
{
    const ThRoutingChoice *wanted = *choice;
    unsigned *turn = &self->turns[wanted->link * design_of(self)->channels +
                                  __builtin_ctz(wanted->channels & self->links[wanted->link].free)];
    ThRequest *winner = first->data;

    for (const GList *place = first->next; place; place = place->next) {
        const ThRoutingChoice *rival = input_of(self, place->data) - *turn < input_of(self, winner) - *turn
                                           ? choose(self, place->data)
                                           : NULL;
        if (rival && rival->link == wanted->link && rival->channels == wanted->channels) {
            winner = place->data;
            *choice = rival;
        }
    }
    *turn = input_of(self, winner) + 1;
    return winner;
}

static void grant_what_is_free(ThFabric *self, GQueue *requests)
{
    for (GList *place = requests->head; place;) {
        const ThRoutingChoice *choice = choose(self, place->data);
        ThRequest *winner = choice && choice->channels ? take_turn(self, place, &choice) : place->data;
        if (winner == place->data)
            place = place->next;
        if (choice)
            grant(self, requests, winner, choice);
    }
}

static void allocate_channels(ThFabric *self)
{
    for (guint i = 0; i < self->halted->len;) {
        GQueue *requests = &((ThFlight *)self->halted->pdata[i])->requests;
        const GList *place = requests->head;
        while (place && choose(self, place->data))
            place = place->next;
        if (place) {
            i++;
        } else {
            grant_what_is_free(self, requests);
            g_ptr_array_remove_index(self->halted, i);
        }
    }
    for (int i = 0; i < self->n_due_stations; i++) {
        ThStation *station = &self->stations[self->due_stations[i]];
        station->is_due = false;
        grant_what_is_free(self, &station->requests);
    }
    self->n_due_stations = 0;
}

static void start(ThFabric *self, ThSegment *source)
{
    const ThWorm *worm = &source->flight->worm;

    if (worm->route)
        ask_for_hop(self, source, 0);
    else
        ask(self, source, TH_NO_HOP,
            &(ThRoutingChoice){th_injection_link(&design_of(self)->topology, worm->source),
                               th_all_channels(design_of(self))},
            1);
}

static void finish_source(ThFabric *self, ThSegment *source, int first_link)
{
    GQueue *unsent = &station_before(self, first_link)->unsent;

    if (g_queue_peek_head(unsent) == source && g_queue_pop_head(unsent) && unsent->head)
        start(self, g_queue_peek_head(unsent));
    source->flight->worm.left(&source->flight->worm);
    release(self, source);
}

/* A flit leaves a buffer once every branch has had it. */
static void send_flit(ThFabric *self, ThSegment *segment)
{
    ThSegment *parent = segment->parent;
    int length = (int)segment->flight->worm.size, n_left = parent->n_wanted > 0 ? 0 : length;

    segment->is_ready = false;
    segment->n_sent++;
    delay(self, self->routing->links[segment->link].from < 0 ? TH_LINE_INJECTED : TH_LINE_FLITS, segment);
    for (ThSegment **child = &parent->first_child; *child;) {
        n_left = MIN(n_left, (*child)->n_sent);
        if ((*child)->n_sent < length)
            child = &(*child)->next_sibling;
        else
            *child = (*child)->next_sibling;
    }
    if (segment->n_sent == length)
        segment->parent = NULL;
    offer(self, segment);
    for (; parent->n_left < n_left; parent->n_left++) {
        if (parent->link != NO_LINK)
            delay(self, TH_LINE_CREDITS, parent);
    }
    if (parent->link == NO_LINK && n_left == length)
        finish_source(self, parent, segment->link);
}

/* The branches of one worm may read its buffer together. */
static bool claim_input(ThFabric *self, const ThSegment *segment)
{
    ThFabricLink *input = segment->link == NO_LINK ? NULL : &self->links[segment->link];

    if (!input)
        return true;
    if (input->read_at == self->cycle && input->read != segment)
        return false;
    input->read_at = self->cycle;
    input->read = segment;
    return true;
}

static void serve_link(ThFabric *self, ThFabricLink *link)
{
    ThSegment *segment = link->first_ready, *before = NULL;

    for (; segment && !claim_input(self, segment->parent); segment = segment->next_ready)
        before = segment;
    if (!segment)
        return;
    *(before ? &before->next_ready : &link->first_ready) = segment->next_ready;
    if (link->last_ready == segment)
        link->last_ready = before;
    send_flit(self, segment);
}

/* Odd cycles go the other way, so that no link always has first claim on an input. */
static void move_flits(ThFabric *self)
{
    int count = self->n_active_links;

    for (int i = 0; i < count; i++)
        serve_link(self, &self->links[self->active_links[self->cycle % 2 ? count - 1 - i : i]]);
    self->n_active_links = 0;
    for (int i = 0; i < count; i++) {
        ThFabricLink *link = &self->links[self->active_links[i]];
        link->is_active = link->first_ready;
        self->active_links[self->n_active_links] = self->active_links[i];
        self->n_active_links += link->is_active;
    }
}

static void tick(void *subject, int unused)
{
    ThFabric *self = subject;
    bool allocates_at_once = design_of(self)->router_delay == 1;

    self->cycle = self->event_queue->now / self->cycle_length;
    for (int line = TH_LINE_INJECTED; line <= TH_LINE_FLITS; line++) {
        for (ThSegment *segment; (segment = take_due(self, line));)
            take_flit(self, segment);
    }
    for (ThSegment *segment; (segment = take_due(self, TH_LINE_CREDITS));) {
        if (++segment->n_credited == segment->flight->worm.size)
            release(self, segment);
        else
            offer(self, segment);
    }
    for (ThStation *station; (station = take_due(self, TH_LINE_DETOURS));)
        wake(self, station);
    if (allocates_at_once)
        allocate_channels(self);
    move_flits(self);
    if (!allocates_at_once)
        allocate_channels(self);

    self->is_ticking = self->n_active_links > 0 || self->n_due_stations > 0;
    for (int line = 0; line < TH_N_LINES; line++)
        self->is_ticking |= self->lines[line].first != self->lines[line].end;
    if (self->is_ticking)
        th_event_queue_add(self->event_queue, (self->cycle + 1) * self->cycle_length, tick, self, 0);
}

static void send(ThCarrier *carrier, const ThWorm *worm)
{
    ThFabric *self = (ThFabric *)carrier;
    int link = worm->route ? th_route_hop(worm->route, 0)->link
                           : th_injection_link(&design_of(self)->topology, worm->source);
    bool is_from_node = self->routing->links[link].from < 0;
    ThFlight *flight = g_new(ThFlight, 1);
    GQueue *unsent = &station_before(self, link)->unsent;

    *flight = (ThFlight){*worm, self->n_sent++};
    ThSegment *source = new_segment(self, flight, NO_LINK, NO_CHANNEL, TH_NO_HOP);
    source->n_sent = source->n_arrived = (int)worm->size;
    if (is_from_node)
        g_queue_push_tail(unsent, source);
    if (!is_from_node || unsent->length == 1)
        start(self, source);
    if (!self->is_ticking) {
        int64_t cycle =
            MAX((self->event_queue->now + self->cycle_length - 1) / self->cycle_length, self->cycle + 1);
        th_event_queue_add(self->event_queue, cycle * self->cycle_length, tick, self, 0);
    }
    self->is_ticking = true;
}

ThFabric *th_fabric_new(const ThNetworkDesign *design, ThEventQueue *event_queue, int64_t cycle_length)
{
    const int delays[] = {1, flit_delay(design->router_delay), credit_delay(design->router_delay),
                          PATIENCE * design->packet};
    ThFabric *self = g_new(ThFabric, 1);

    *self = (ThFabric){{send}, th_routing_new(design), event_queue, cycle_length, .cycle = -1};
    self->links = g_new(ThFabricLink, self->routing->n_links);
    for (int link = 0; link < self->routing->n_links; link++)
        self->links[link] = (ThFabricLink){th_all_channels(design), .read_at = -1};
    self->holders = g_new0(ThSegment *, (size_t)self->routing->n_links * (size_t)design->channels);
    self->turns = g_new0(unsigned, (size_t)self->routing->n_links *(size_t)design->channels);
    self->stations = g_new0(ThStation, th_fabric_count_stations(self));
    for (int line = 0; line < TH_N_LINES; line++)
        self->lines[line] = (ThDelayLine){g_new0(ThDelayed, 1), .size = 1, .delay = delays[line]};
    self->active_links = g_new(int, self->routing->n_links);
    self->due_stations = g_new(int, th_fabric_count_stations(self));
    self->halted = g_ptr_array_new();
    self->loose = g_hash_table_new_full(NULL, NULL, free_segment, NULL);
    return self;
}

static void drop_requests(GQueue *requests)
{
    while (requests->head)
        g_free(g_queue_pop_head_link(requests)->data);
}

void th_fabric_free(ThFabric *self)
{
    for (int i = 0; i < self->routing->n_links * design_of(self)->channels; i++) {
        if (self->holders[i])
            drop_requests(&self->holders[i]->flight->requests);
        free_segment(self->holders[i]);
    }
    for (int i = 0; i < th_fabric_count_stations(self); i++) {
        drop_requests(&self->stations[i].requests);
        g_queue_clear(&self->stations[i].unsent);
    }
    for (int line = 0; line < TH_N_LINES; line++)
        g_free(self->lines[line].entries);
    g_hash_table_unref(self->loose);
    g_ptr_array_unref(self->halted);
    g_free(self->due_stations);
    g_free(self->active_links);
    g_free(self->stations);
    g_free(self->holders);
    g_free(self->turns);
    g_free(self->links);
    th_routing_free(self->routing);
    g_free(self);
}
