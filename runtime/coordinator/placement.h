/* Placement decides which host runs a call, and when. It sees loads, costs and bytes, and nothing of PVM or
 * of the program, so it can be tested by itself. Times are in seconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int count;
    double seconds;
} ThWork;

typedef struct {
    int slots;
    ThWork held;     /* Ready, and meant for the host, but not sent: another may still take it. */
    ThWork runnable; /* Sent, and its inputs exist. */
    ThWork ahead;    /* Sent before its inputs exist. */
} ThHostLoad;

/* What one call would mean for one host. */
typedef struct {
    double seconds; /* Infinite if the host may not run it. */
    int64_t missing_bytes;
    double inputs_exist_in;
} ThBid;

/* A call this short gains by being sent before its inputs exist. */
bool th_placement_is_short(double seconds);

/* The host to hold a ready call for. */
int th_placement_choose_ready(const ThHostLoad *hosts, const ThBid *bids, int n_hosts);
/* The host to send a call ahead to, or -1 if that host has enough for now. */
int th_placement_choose_ahead(const ThHostLoad *hosts, const ThBid *bids, int n_hosts);

/* When the call would finish there. */
double th_placement_finish(const ThHostLoad *host, const ThBid *bid);

/* Whether to send the host another ready call. `n_held` is how many there are to be had. */
bool th_placement_has_room(const ThHostLoad *host, int n_held);
/* Whether a host that has run out should take a call that is held for another. */
bool th_placement_should_take(const ThHostLoad *taker, const ThBid *taker_bid, const ThHostLoad *holder,
                              const ThBid *holder_bid);
