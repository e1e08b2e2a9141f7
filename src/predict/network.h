/* Messages crossing a modelled network, whole or as flits.
 *
 * Alone, L bytes over d switches take 2 overhead + d latency + L / bandwidth. Storing and forwarding, the
 * last term counts d times. */
#pragma once

#include "coordinator/run.h"
#include "network/messaging.h"

/* In seconds, and bytes a second. */
typedef struct {
    ThTopology topology;
    ThSwitching switching;
    double bandwidth, latency; /* Of a link, and of a switch. */
    double overhead;           /* Of a host, in sending a message and again in receiving it. */
    double total_bandwidth;    /* Of a star's switch; 0 for no limit. */
    /* For a star that was probed, by sender and receiver. Its latencies include the overheads. */
    const ThLinkSpec *pairs;
    ThRouting routing;
    ThMulticast multicast;
    bool uses_flits;
} ThNetworkSpec;

/* Between two hosts that have the network to themselves: of the wire alone, and with all else. */
ThLinkSpeed th_network_wire_speed(const ThNetworkSpec *spec, int from, int to);
ThLinkSpeed th_network_speed(const ThNetworkSpec *spec, int from, int to);
/* Refuses what makes no sense, or could deadlock. */
bool th_network_spec_check(const ThNetworkSpec *spec, GError **error);

typedef struct ThNetwork ThNetwork;

ThNetwork *th_network_new(const ThNetworkSpec *spec, ThEventQueue *event_queue);
void th_network_free(ThNetwork *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThNetwork, th_network_free)

typedef struct {
    int from;
    const int *to; /* A multidestination message passes each in turn. */
    int n_to;
    int64_t bytes;
    ThHappening *left;    /* The sender may send another. Its number is the sender. */
    ThHappening *arrived; /* Its number is the receiver. */
    void *subject;
} ThPacket;

void th_network_send(ThNetwork *self, const ThPacket *packet);
