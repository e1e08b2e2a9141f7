/* Sending each party's worms once it has had those that are for it. */
#include "network/messaging.h"

typedef struct {
    int n_awaited; /* It is -1 for one that starts the plan. */
    GSList *worms; /* Their numbers in the plan. */
} Party;

typedef struct {
    ThMessaging *messaging;
    GArray *plan;
    ThMessage message;
    GHashTable *parties;
    int n_first;  /* The worms that awaited nothing, and are yet to leave. */
    int n_events; /* Departures and receipts that are to come. */
} Delivery;

static void free_party(void *party)
{
    g_slist_free(((Party *)party)->worms);
    g_free(party);
}

static void free_delivery(void *data)
{
    Delivery *delivery = data;

    g_array_unref(delivery->plan);
    g_hash_table_unref(delivery->parties);
    g_free(delivery);
}

ThMessaging *th_messaging_new(ThCarrier *carrier, ThEventQueue *event_queue, const ThTopology *topology,
                              int64_t overhead)
{
    ThMessaging *self = g_new(ThMessaging, 1);

    *self = (ThMessaging){carrier,
                          event_queue,
                          topology,
                          overhead,
                          g_new0(int64_t, topology->n_nodes),
                          g_hash_table_new_full(NULL, NULL, free_delivery, NULL)};
    return self;
}

void th_messaging_free(ThMessaging *self)
{
    g_hash_table_unref(self->deliveries);
    g_free(self->busy_until);
    g_free(self);
}

static Party *party_of(const Delivery *delivery, int number)
{
    Party *party = g_hash_table_lookup(delivery->parties, GINT_TO_POINTER(number));

    if (!party) {
        party = g_new0(Party, 1);
        g_hash_table_insert(delivery->parties, GINT_TO_POINTER(number), party);
    }
    return party;
}

static const ThPlannedWorm *planned(const Delivery *delivery, int number)
{
    return &g_array_index(delivery->plan, ThPlannedWorm, number);
}

/* Has it happen once the party has spent its overhead on it. */
static void handle(Delivery *delivery, int party, ThHappening *happen, int number)
{
    const ThMessaging *self = delivery->messaging;
    int64_t time = self->event_queue->now;

    if (party < self->topology->n_nodes)
        time = self->busy_until[party] =
            MIN(MAX(time, self->busy_until[party]) + self->overhead, th_duration(TH_MOST_PREDICTED_SECONDS));
    th_event_queue_add(self->event_queue, time, happen, delivery, number);
}

static void end_event(Delivery *delivery)
{
    if (--delivery->n_events == 0)
        g_hash_table_remove(delivery->messaging->deliveries, delivery);
}

static void on_left(const ThWorm *worm)
{
    Delivery *delivery = worm->subject;

    if (party_of(delivery, worm->source)->n_awaited < 0 && --delivery->n_first == 0 && delivery->message.left)
        delivery->message.left(delivery->message.subject, worm->source);
    end_event(delivery);
}

static void on_received(void *subject, int number);

static void on_arrived(const ThWorm *worm, int node)
{
    int party = worm->destination >= 0 ? worm->destination : node;

    handle(worm->subject, party, on_received, party);
}

static void launch(void *subject, int number)
{
    Delivery *delivery = subject;
    const ThPlannedWorm *worm = planned(delivery, number);
    ThCarrier *carrier = delivery->messaging->carrier;

    carrier->send(carrier, &(ThWorm){worm->sender, worm->receiver, worm->route.hops ? &worm->route : NULL,
                                     delivery->message.size, .left = on_left, .arrived = on_arrived,
                                     .subject = delivery});
}

static void on_received(void *subject, int number)
{
    Delivery *delivery = subject;
    Party *party = party_of(delivery, number);

    if (--party->n_awaited == 0) {
        for (const GSList *worm = party->worms; worm; worm = worm->next)
            handle(delivery, number, launch, GPOINTER_TO_INT(worm->data));
        if (number < delivery->messaging->topology->n_nodes)
            delivery->message.received(delivery->message.subject, number);
    }
    end_event(delivery);
}

static void expect(Delivery *delivery, int party)
{
    party_of(delivery, party)->n_awaited++;
    delivery->n_events++;
}

void th_messaging_send(ThMessaging *self, GArray *plan, ThMessage message)
{
    Delivery *delivery = g_new(Delivery, 1);

    *delivery = (Delivery){self, plan, message, g_hash_table_new_full(NULL, NULL, NULL, free_party),
                           .n_events = (int)plan->len};
    g_hash_table_add(self->deliveries, delivery);
    for (int number = (int)plan->len - 1; number >= 0; number--) {
        const ThPlannedWorm *worm = planned(delivery, number);
        Party *sender = party_of(delivery, worm->sender);
        sender->worms = g_slist_prepend(sender->worms, GINT_TO_POINTER(number));
        if (worm->receiver >= 0)
            expect(delivery, worm->receiver);
        for (int hop = 0; worm->receiver < 0 && hop < (int)worm->route.hops->len; hop++) {
            if (th_route_hop(&worm->route, hop)->first_child == TH_NO_HOP)
                expect(delivery,
                       th_topology_link(self->topology, th_route_hop(&worm->route, hop)->link).node);
        }
    }
    for (int number = 0; number < (int)plan->len; number++) {
        Party *sender = party_of(delivery, planned(delivery, number)->sender);
        if (sender->n_awaited <= 0) {
            sender->n_awaited = -1;
            delivery->n_first++;
            handle(delivery, planned(delivery, number)->sender, launch, number);
        }
    }
}
