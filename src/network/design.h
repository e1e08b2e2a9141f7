/* A network of routers, as it would be built. Each link has several *virtual channels*, which take turns to
 * carry a *flit* a cycle. Each channel has a buffer at its far end, and belongs to one packet from its head
 * to its tail. */
#pragma once

#include "base/error.h"
#include "network/topology.h"

#include <stdint.h>

#define TH_MOST_NODES 4096
#define TH_MOST_CHANNELS 16

typedef enum {
    TH_SWITCHING_WORMHOLE,    /* A packet that is blocked keeps the channels behind it. */
    TH_SWITCHING_CUT_THROUGH, /* It waits in one buffer. */
    TH_SWITCHING_STORE_AND_FORWARD,
} ThSwitching;

typedef enum {
    TH_ROUTING_DIMENSION_ORDER,
    TH_ROUTING_WEST_FIRST,
    TH_ROUTING_NEGATIVE_FIRST,
    TH_ROUTING_ADAPTIVE,
    TH_ROUTING_UNRESTRICTED,
    TH_ROUTING_SPLIT_NORTH,
    TH_ROUTING_BY_TURNS, /* It has no name, but forbidden turns. */
} ThRouting;

extern const char *const th_switching_names[], *const th_routing_names[];

/* The ports of a 2-D mesh, and their initials. */
typedef enum { TH_EAST, TH_WEST, TH_NORTH, TH_SOUTH, TH_N_DIRECTIONS } ThDirection;
#define TH_DIRECTION_LETTERS "EWNS"

static inline unsigned th_turn(int going, int turning)
{
    return 1U << (going * TH_N_DIRECTIONS + turning);
}

/* A set of a link's virtual channels. */
typedef unsigned ThChannels;

typedef struct {
    ThTopology topology;
    ThRouting routing;
    unsigned forbidden; /* Of th_turn(). */
    ThSwitching switching;
    int channels;
    int buffer, packet; /* In flits. */
    int router_delay;   /* The cycles in which a head crosses a router and the next link. */
} ThNetworkDesign;

static inline ThChannels th_all_channels(const ThNetworkDesign *design)
{
    return (1U << design->channels) - 1;
}

/* The fewest with which the routing is what it is meant to be. */
int th_count_needed_channels(const ThNetworkDesign *design);
/* Refuses what makes no sense. The laboratory's refusals name no place, since the editor shows them too. */
bool th_network_design_check(const ThNetworkDesign *design, GError **error);
