/* Operations in which many nodes take part, timed on a fabric that carries nothing else. */
#pragma once

#include "network/deadlock.h"
#include "network/messaging.h"

typedef enum {
    TH_COLLECTIVE_MULTICAST,
    TH_COLLECTIVE_BROADCAST,
    TH_COLLECTIVE_ALL_TO_ALL, /* Every node multicasts at once. */
    TH_COLLECTIVE_REDUCTION,
    TH_COLLECTIVE_BARRIER, /* A reduction of one flit, and then a multicast of one. */
} ThCollectiveKind;

extern const char *const th_collective_names[];

#define TH_USUAL_OVERHEAD_CYCLES 100

typedef struct {
    ThCollectiveKind kind;
    ThMulticast scheme;
    int n_destinations; /* They are drawn at random, as is the root. */
    int overhead;       /* A node's cycles to send a packet, and again to receive one. */
} ThCollective;

bool th_collective_check(const ThCollective *collective, const ThNetworkDesign *design, GError **error);

typedef struct {
    ThCollective collective;
    ThEventQueue event_queue;
    ThFabric *fabric;
    ThMessaging *messaging;
    int root;
    GArray *members;  /* Of int: the root's destinations. */
    GArray *release;  /* The plan of a barrier's second half, until that starts. */
    int64_t *reached; /* By node: the cycle of its last receipt, or 0. */
    int64_t cycle, finish;
    GArray *deadlock; /* Of ThStuckPacket, once there is one. */
} ThCollectiveRun;

ThCollectiveRun *th_collective_run_new(const ThNetworkDesign *design, const ThCollective *collective,
                                       guint32 seed);
void th_collective_run_free(ThCollectiveRun *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThCollectiveRun, th_collective_run_free)

/* Goes on to that cycle. Returns false once it has finished or deadlocked. */
bool th_collective_run_until(ThCollectiveRun *run, int64_t end);
/* The mean of the cycles that it takes with that many seeds, from the first; NaN if it deadlocks with any. */
double th_time_collective(const ThNetworkDesign *design, const ThCollective *collective, guint32 seed,
                          int n_trials);
