/* The simulator of flits. The *fabric* is the routers and links of a design, with all that is in them.
 *
 * A head waits at each router for a virtual channel. Then its flits follow while the channel's buffer has
 * room, of which the sender learns by *credits*. In a cycle, one flit enters each link and one leaves each
 * link's buffers. Only what moves costs time. */
#pragma once

#include "network/event-queue.h"
#include "network/routing.h"
#include "network/worm.h"

/* A worm, with what the fabric knows of it. */
typedef struct {
    ThWorm worm;
    int64_t serial;
    int n_segments;
    int n_moving_heads; /* These two are for a worm that goes in step. */
    GQueue requests;
    bool is_stuck; /* Only th_fabric_find_deadlock() has a use for it, or for a request's. */
} ThFlight;

typedef struct ThSegment ThSegment;

/* A worm's hold on one channel; or, with no link, what is still at its source. */
struct ThSegment {
    ThFlight *flight;
    ThSegment *parent, *first_child, *next_sibling; /* Until all of the flits have passed between them. */
    ThSegment *next_ready;
    int link, channel, hop;
    int n_sent, n_arrived, n_left, n_credited; /* Flits. */
    int n_wanted;                              /* The branches that have no channel yet. */
    int n_stuck;
    bool is_leaf, is_ready;
};

/* A head's wish for a channel. */
typedef struct {
    GList place;
    ThSegment *segment;
    int64_t since;
    bool is_stuck;
    int hop, n_choices;
    ThRoutingChoice choices[];
} ThRequest;

typedef struct {
    ThChannels free;
    ThSegment *first_ready, *last_ready; /* Those that have a flit for it, and a credit. */
    bool is_active;
    int64_t read_at; /* The last cycle in which a flit left its buffers, and whose it was. */
    const ThSegment *read;
} ThFabricLink;

/* Where heads wait: a router or, after those, a node. */
typedef struct {
    GQueue requests;
    GQueue unsent; /* A node's worms, as segments. It sends the first. */
    bool is_due;
} ThStation;

typedef struct {
    int64_t cycle;
    void *subject;
} ThDelayed;

/* What is to happen a fixed number of cycles after it is added. It is a ring, whose size is a power of two.
 */
typedef struct {
    ThDelayed *entries;
    size_t first, end, size;
    int delay;
} ThDelayLine;

enum { TH_LINE_INJECTED, TH_LINE_FLITS, TH_LINE_CREDITS, TH_LINE_DETOURS, TH_N_LINES };

typedef struct {
    ThCarrier carrier; /* Its units are flits. */
    ThRoutingFunction *routing;
    ThEventQueue *event_queue;
    int64_t cycle_length, cycle, n_sent;
    bool is_ticking;

    ThFabricLink *links;
    ThSegment **holders; /* By link and channel. */
    unsigned *turns;     /* Likewise: the input that comes first when it is next free. */
    ThStation *stations;
    ThDelayLine lines[TH_N_LINES];
    int *active_links, n_active_links;
    int *due_stations, n_due_stations;
    GPtrArray *halted; /* Flights in step whose heads all wait. */
    GHashTable *loose; /* The segments that hold no numbered channel. */
} ThFabric;

ThFabric *th_fabric_new(const ThNetworkDesign *design, ThEventQueue *event_queue, int64_t cycle_length);
void th_fabric_free(ThFabric *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThFabric, th_fabric_free)

static inline ThSegment **th_fabric_holder(const ThFabric *fabric, int link, int channel)
{
    return &fabric->holders[link * fabric->routing->design.channels + channel];
}

static inline int th_fabric_count_stations(const ThFabric *fabric)
{
    return fabric->routing->design.topology.n_routers + fabric->routing->design.topology.n_nodes;
}

/* The cycles from a credit's being spent to its return, if the flit does not wait. A smaller buffer slows a
 * link. */
int th_credit_round_trip(int router_delay);
