/* Messages crossing a modelled network. A link carries one message at a time, and the others queue for it.
 *
 * Alone, L bytes over d switches take 2 overhead + d latency + L / bandwidth. Storing and forwarding, the
 * last term counts d times. */
#pragma once

#include "coordinator/run.h"
#include "predict/event-queue.h"
#include "predict/topology.h"

typedef enum {
    TH_SWITCHING_WORMHOLE,    /* A message that is blocked keeps the links behind it. */
    TH_SWITCHING_CUT_THROUGH, /* It waits in a buffer. */
    TH_SWITCHING_STORE_AND_FORWARD,
} ThSwitching;

/* In seconds, and bytes a second. */
typedef struct {
    ThTopology topology;
    ThSwitching switching;
    double bandwidth, latency; /* Of a link, and of a switch. */
    double overhead;           /* Of a host, in sending a message and again in receiving it. */
    double total_bandwidth;    /* Of a star's switch; 0 for no limit. */
    /* For a star that was probed, by sender and receiver. Its latencies include the overheads. */
    const ThLinkSpec *pairs;
} ThNetworkSpec;

/* Between two hosts that have the network to themselves. */
ThLinkSpeed th_network_speed(const ThNetworkSpec *spec, int from, int to);

typedef struct ThNetwork ThNetwork;

ThNetwork *th_network_new(const ThNetworkSpec *spec, ThEventQueue *event_queue);
void th_network_free(ThNetwork *network);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThNetwork, th_network_free)

typedef struct {
    int from;
    const int *to; /* With several, it passes each in turn. */
    int n_to;
    int64_t bytes;
    ThHappening *left;    /* The sender may send another. Its number is the sender. */
    ThHappening *arrived; /* Its number is a place in `to`. */
    void *subject;
} ThPacket;

void th_network_send(ThNetwork *network, const ThPacket *packet);
