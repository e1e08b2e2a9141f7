/* Deciding from the routing function whether a network can deadlock.
 *
 * One channel *depends* on another if a packet may hold the first while it waits for the second. Channels of
 * a link that are always offered together count as one, and go by the lowest number among them. */
#pragma once

#include "network/deadlock.h"
#include "network/multicast.h"

#define TH_MOST_JUDGED_NODES 1024

typedef enum {
    TH_FREE_WITHOUT_CYCLES,
    TH_FREE_BY_ESCAPE,
    TH_FREE_WITH_BUFFERS,
    TH_UNSAFE_WHEN_FULL,
    TH_UNSAFE_FOR_WORMS,
    TH_UNSAFE_FOR_MULTICASTS,
} ThFinding;

typedef struct {
    ThVirtualChannel held, awaited;
    bool is_escape; /* Both are escape channels. */
} ThChannelDependency;

typedef struct {
    ThFinding finding;
    bool is_connected;    /* Every node has a route to every other. */
    GArray *dependencies; /* Of ThChannelDependency. */
    GArray *cycle;        /* Of ThVirtualChannel. It is empty if the network is free. */
} ThVerdict;

static inline bool th_verdict_is_free(const ThVerdict *verdict)
{
    return verdict->finding <= TH_FREE_WITH_BUFFERS;
}

/* Refuses a network that is too large to judge. */
bool th_verdict_is_feasible(const ThNetworkDesign *design, ThMulticast scheme, GError **error);
ThVerdict *th_verdict_new(const ThNetworkDesign *design, ThMulticast scheme);
void th_verdict_free(ThVerdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThVerdict, th_verdict_free)

const char *th_verdict_reason(const ThVerdict *verdict);
