/* Placement decides which host runs a call, and when. It sees loads and times, and nothing of PVM or of the
 * program, so it can be tested by itself. Times are in seconds. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A call that takes several slots counts that many times. */
typedef struct {
    int count;
    double seconds;
} ThWork;

typedef struct {
    int slots;
    ThWork held;       /* Ready, and meant for the host, but not sent: another may still take it. */
    ThWork runnable;   /* Sent, and its inputs exist. */
    ThWork ahead;      /* Sent before its inputs exist. */
    ThWork critical;   /* Of those held, the ones that go first. */
    ThWork chains;     /* What is to follow those sent that head a critical chain. */
    double since;      /* When it last finished a call, or stopped being idle. */
    double ahead_ends; /* When the last of those ahead should, what with waiting for their inputs. */
    double round_trip; /* From the coordinator. */
    double input_trip; /* The longest such trip to a sender, for the latest call that needed transfers. */
    int64_t n_sent;
} ThHostLoad;

/* What one call would mean for one host. */
typedef struct {
    double seconds; /* Infinite if the host may not run it. */
    double transfer_seconds;
    double inputs_arrive_in;
    bool is_critical;
    double sequel_seconds; /* Of the critical chain that is to follow it, if any. */
    int more_slots;        /* Than one. */
} ThEstimate;

typedef struct ThPolicy {
    const char *name;
    /* It goes by timings and the critical path, and changes its mind until a call is sent. */
    bool adapts;
    /* A call goes to the host with the least. The second is for one that is sent before it is ready. */
    double (*ready_score)(const ThHostLoad *host, const ThEstimate *estimate, double now);
    double (*ahead_score)(const ThHostLoad *host, const ThEstimate *estimate, double now);
} ThPolicy;

/* The first is the usual one. One with no name ends the list. */
extern const ThPolicy th_policies[];

/* A call this short gains by being sent before its inputs exist. */
bool th_placement_is_short(double seconds, int n_hosts);
/* Whether a chain of calls this long would still be running once the slots had done the rest of the work. */
bool th_placement_is_critical(double chain_seconds, double work_seconds, int n_slots);

/* The host to hold a ready call for. */
int th_placement_choose_ready(const ThPolicy *policy, const ThHostLoad *hosts, const ThEstimate *estimates,
                              int n_hosts, double now);
/* The host to send a call ahead to, or -1 if that host has enough for now. */
int th_placement_choose_ahead(const ThPolicy *policy, const ThHostLoad *hosts, const ThEstimate *estimates,
                              int n_hosts, double now);

/* In how long the call would finish there. */
double th_placement_finish(const ThHostLoad *host, const ThEstimate *estimate, double now);

/* Whether to send the host another ready call. `n_held` is how many there are to be had, and `n_timed` how
 * many of its kind its estimate rests on. */
bool th_placement_has_room(const ThHostLoad *host, int n_held, int64_t n_timed);
/* Whether a host that has run out should take a call that is held for another. */
bool th_placement_should_take(const ThHostLoad *taker, const ThEstimate *taker_estimate,
                              const ThHostLoad *holder, const ThEstimate *holder_estimate, double now);
