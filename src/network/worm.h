/* A *worm* is a packet on its way. A *carrier* takes worms through a network, a flit or a whole message at a
 * time. */
#pragma once

#include "network/design.h"

#define TH_NO_HOP (-1)

typedef struct {
    int link;
    ThChannels channels; /* None on the way out to a node, which always has a channel for a multicast. */
    int parent, first_child, next_sibling;
} ThHop;

/* A tree of links, whose root is the first hop. */
typedef struct {
    GArray *hops;
    /* Its branches go *in step*: no head goes on until all can. Otherwise each goes as soon as it is free to.
     */
    bool is_in_step;
} ThRoute;

static inline const ThHop *th_route_hop(const ThRoute *route, int hop)
{
    return &g_array_index(route->hops, ThHop, hop);
}

/* Returns the hop that follows `parent` by that link, which it adds if there is none. The route starts
 * zeroed. */
int th_route_extend(ThRoute *route, int parent, int link, ThChannels channels);
void th_route_clear(ThRoute *route);

typedef struct ThWorm ThWorm;

struct ThWorm {
    int source, destination;
    const ThRoute
        *route;   /* NULL leaves it to the routing function. It must last until the worm has all arrived. */
    int64_t size; /* In the carrier's units. */
    int64_t made;
    void (*left)(const ThWorm *worm);              /* Its tail has left the source. */
    void (*arrived)(const ThWorm *worm, int node); /* For a route that ends at a router, the node is -1. */
    void *subject;
};

typedef struct ThCarrier ThCarrier;

struct ThCarrier {
    /* It copies the worm. */
    void (*send)(ThCarrier *carrier, const ThWorm *worm);
};
