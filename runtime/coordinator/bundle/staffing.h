/* Which hosts and workers a bundle gets, and whether it would beat making its calls one by one. Times are in
 * seconds. */
#pragma once

#include "coordinator/bundle/template.h"
#include "coordinator/hosts/hosts.h"

/* What the coordinator spends on a call that is made by itself, and on each part that the call reads. */
#define TH_SECONDS_PER_CALL 1.2e-6
#define TH_SECONDS_PER_PART 0.3e-6

/* How fast one nest's bundles have gone. */
typedef struct {
    double call_seconds;
    double assembly_seconds; /* What a call that is made by itself spends on joining its operands' parts. */
    double overhead_seconds; /* And what the coordinator spends on it. */
    double *call_seconds_on; /* By host; 0 where it is not known. */
    double exchange_seconds; /* After a phase that has calls, among several members; or 0. */
    int most_members;        /* With more, one had too many peers; or 0. */
} ThPace;

typedef struct {
    int n_members;
    struct {
        int host, n_workers;
        double share_end; /* It and the earlier ones have this fraction of each phase. */
    } members[TH_MAX_HOSTS];
    int n_exchanges; /* In a repeat. */
    /* Of a repeat: in all, and leaving out the exchanges; and if its calls were not bundled. */
    double seconds, local_seconds, unbundled_seconds;
} ThStaff;

/* Which of a phase's entries are the member's. */
ThSpan th_staff_share(const ThStaff *staff, int member, int64_t n_entries);

void th_pace_learn(ThPace *pace, int host, double call_seconds);

/* It has no members if no host can run it. Several are chosen only if they `may_meet`. */
ThStaff th_staff_loop(const ThHosts *hosts, const ThTemplate *template, ThPace *pace, bool may_meet);
/* To start the members with arrays of that size, and to end them. */
double th_staff_moving_seconds(const ThHosts *hosts, const ThStaff *staff, int64_t bytes);
/* `local_bytes` goes by host, and says how much of what it reads is there. It may return TH_NO_HOST. */
int th_choose_fan_host(const ThHosts *hosts, const ThTemplate *template, const ThPace *pace,
                       const int64_t *local_bytes);
