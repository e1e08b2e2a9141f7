/* The ways to take one message to several nodes. Each comes to a *plan* of worms. */
#pragma once

#include "network/routing.h"
#include "network/worm.h"

typedef enum {
    TH_MULTICAST_TREE, /* The runtime's own, which is only for predictions. */
    TH_MULTICAST_SEPARATE,
    TH_MULTICAST_MULTIDESTINATION,
    TH_MULTICAST_UNICAST_TREE,
    TH_MULTICAST_SINGLE_CHANNEL_TREE,
    TH_MULTICAST_DOUBLE_CHANNEL_TREE,
    TH_MULTICAST_DUAL_PATH,
    TH_MULTICAST_MULTI_PATH,
    TH_MULTICAST_FIXED_PATH,
    TH_MULTICAST_BASE_ROUTED,
    TH_MULTICAST_REPLICATED,
    TH_N_MULTICASTS,
} ThMulticast;

extern const char *const th_multicast_names[];

/* Such a scheme takes the routing function's place, for a message to one node too. */
static inline bool th_multicast_has_own_routing(ThMulticast scheme)
{
    return scheme >= TH_MULTICAST_SINGLE_CHANNEL_TREE && scheme <= TH_MULTICAST_FIXED_PATH;
}

bool th_multicast_check(ThMulticast scheme, const ThNetworkDesign *design, GError **error);

/* One worm of a plan. A *party* is a node or, numbered after those, a router that combines what it gets. A
 * party sends its worms, in order, once it has had all that are for it. */
typedef struct {
    int sender;
    int receiver; /* With no route, a node. With one, the party at its end, or -1 for the nodes that it
                     reaches. */
    ThRoute route;
} ThPlannedWorm;

/* Of ThPlannedWorm. */
GArray *th_multicast_plan_new(void);
GArray *th_plan_multicast(ThMulticast scheme, const ThNetworkDesign *design, int source,
                          const int *destinations, int count);
/* A multicast's plan backwards. Where a worm dropped a copy or branched, the router now combines. */
GArray *th_plan_reduction(const GArray *multicast, const ThNetworkDesign *design);
