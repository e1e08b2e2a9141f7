/* Synthetic traffic over a fabric, and the latency and throughput that it meets. */
#pragma once

#include "network/deadlock.h"

typedef enum {
    TH_TRAFFIC_UNIFORM,
    TH_TRAFFIC_TRANSPOSE,
    TH_TRAFFIC_BIT_COMPLEMENT,
    TH_TRAFFIC_TORNADO,
    TH_TRAFFIC_HOT_SPOT,
    TH_TRAFFIC_LOCAL,
} ThTrafficPattern;

extern const char *const th_traffic_names[];

#define TH_USUAL_LOCALITY 0.25

typedef struct {
    ThTrafficPattern pattern;
    double locality; /* The share of the nodes that a local packet may be for. */
    double load;     /* Flits offered for each node and cycle. */
    int64_t warm_up; /* The cycles that are not measured. */
    guint32 seed;
} ThTrafficSpec;

bool th_traffic_check(const ThTrafficSpec *traffic, const ThTopology *topology, GError **error);
int th_draw_destination(const ThTrafficSpec *traffic, const ThTopology *topology, int source, GRand *random);
/* How many cycles pass up to the first in which a thing happens that has this chance in each. */
int64_t th_draw_wait(GRand *random, double chance);

typedef struct {
    ThTrafficSpec traffic;
    ThEventQueue event_queue;
    ThFabric *fabric;
    GRand *random;
    int64_t *next_packets; /* When each node's is made. It may be long past, for a node that is behind. */
    int64_t cycle, n_arrived, total_latency;
    GArray *deadlock; /* Of ThStuckPacket, once there is one. */
} ThTrafficRun;

ThTrafficRun *th_traffic_run_new(const ThNetworkDesign *design, const ThTrafficSpec *traffic);
void th_traffic_run_free(ThTrafficRun *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThTrafficRun, th_traffic_run_free)

/* Goes on to that cycle. Returns false, having stopped short, once it has found a deadlock. */
bool th_traffic_run_until(ThTrafficRun *run, int64_t end);
/* Flits for each node and cycle, and the mean of the cycles from a packet's making to its tail's arrival;
 * that is NaN after a deadlock, or if none has arrived. */
double th_traffic_run_accepted(const ThTrafficRun *self);
double th_traffic_run_latency(const ThTrafficRun *self);
