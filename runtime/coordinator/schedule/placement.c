/* A ready call is held for the host where it would finish first, and is sent only when that host is about to
 * need it; until then a host that has run out may take it. A short call goes ahead instead, for good. */
#include "coordinator/schedule/placement.h"

#include <glib.h>
#include <math.h>

/* Each slot is kept supplied for this long: enough to hide a round trip, too little to upset the balance. */
#define HORIZON 2e-3
/* Over a slow link it is longer by the way of a report, an order and an input, and a margin. */
#define ROUND_TRIPS_AHEAD 2
#define MOST_CALLS_PER_SLOT 256
/* The first calls of a fan may be far shorter than the rest, so a batch is only a share of those seen. */
#define TIMED_PER_BATCHED 32
/* With this many times more work to come, the supply may last as many times longer, in fewer messages. */
#define PLENTY 8

/* A held call can still be moved if its queue stays long, but data that has moved has cost its time. */
#define TRANSFER_WEIGHT 10
/* Among hosts that each have a slot free, the least loaded is a little better. */
#define FREE_SLOT_WEIGHT 0.01
/* Estimates are rough, and a chain that starts late cannot catch up. */
#define CRITICAL_SHARE 0.5

/* On one host, holding a call gains only a better order, and costs a chain of calls a round trip each. */
bool th_placement_is_short(double seconds, int n_hosts)
{
    return seconds < (n_hosts > 1 ? HORIZON / 4 : 2 * HORIZON);
}

bool th_placement_is_critical(double chain_seconds, double work_seconds, int n_slots)
{
    return chain_seconds * n_slots >= CRITICAL_SHARE * work_seconds;
}

/* Calls that are overdue are expected to take as long again. Of short ones, only the news is late. */
static double runnable_left(const ThHostLoad *host, double now)
{
    int n_running = host->runnable.count < host->slots ? host->runnable.count : host->slots;

    if (host->runnable.seconds <= HORIZON * host->runnable.count)
        return host->runnable.seconds;
    return fabs(host->runnable.seconds - (now - host->since) * n_running);
}

static double backlog(const ThHostLoad *host, const ThEstimate *estimate, double now)
{
    double unsent =
        estimate->is_critical ? host->critical.seconds : host->held.seconds + host->chains.seconds;
    /* A chain that moves to the host waits for the calls there once, but gains by its speed at every link. */
    bool brings_chain = estimate->sequel_seconds > 0 && host->chains.count == 0;
    double weight = brings_chain ? estimate->seconds / (estimate->seconds + estimate->sequel_seconds) : 1;

    return (unsent + weight * runnable_left(host, now) + host->ahead.seconds) / host->slots;
}

static double wait_for_slot(const ThHostLoad *host, const ThEstimate *estimate, double now)
{
    int n_held = estimate->is_critical ? host->critical.count : host->held.count;
    bool has_free_slot =
        n_held + host->runnable.count + host->ahead.count + estimate->more_slots < host->slots;

    return backlog(host, estimate, now) * (has_free_slot ? FREE_SLOT_WEIGHT : 1);
}

/* `unreported` is the work ahead that is taken to be done, if its time has passed. */
static double wait_for_turn(const ThHostLoad *host, const ThEstimate *estimate, double now, double unreported)
{
    double wait = wait_for_slot(host, estimate, now);

    if (host->ahead.count < host->slots)
        return wait;
    return MAX(wait - unreported / host->slots, host->ahead_ends - now);
}

/* A transfer takes the host's time even when it delays nothing. */
static double finish_after(double wait, const ThEstimate *estimate)
{
    return MAX(wait + estimate->transfer_seconds, estimate->inputs_arrive_in) + estimate->seconds;
}

double th_placement_finish(const ThHostLoad *host, const ThEstimate *estimate, double now)
{
    return finish_after(wait_for_turn(host, estimate, now, 0), estimate);
}

static double ready_finish(const ThHostLoad *host, const ThEstimate *estimate, double now)
{
    return wait_for_slot(host, estimate, now) + TRANSFER_WEIGHT * estimate->transfer_seconds +
           estimate->seconds;
}

/* In a wide graph, where hosts have other work while inputs come, calls that read each other's results stay
 * together until their host is well behind another. In a narrow one that would leave the other idle, which
 * is worth it only for a call that is shorter than its transfer: what it makes will have to travel too. */
static double ahead_finish(const ThHostLoad *host, const ThEstimate *estimate, double now)
{
    /* News of short calls comes in batches, so a choice goes by when they were expected to end. If the host
     * is truly late, th_placement_finish() expects this call later, and so those that wait for it on any
     * host. */
    double wait = wait_for_turn(host, estimate, now, host->ahead.seconds);
    double slack = MAX(wait - estimate->inputs_arrive_in, 0);

    return finish_after(wait, estimate) + MAX(MIN(TRANSFER_WEIGHT * estimate->transfer_seconds, slack),
                                              estimate->transfer_seconds - estimate->seconds);
}

static double cost_of_load(const ThHostLoad *host, const ThEstimate *estimate, double now)
{
    return estimate->seconds * (host->held.count + host->runnable.count + host->ahead.count + 1) /
           host->slots;
}

static double turns_had(const ThHostLoad *host, const ThEstimate *estimate, double now)
{
    return (double)(host->n_sent + host->held.count);
}

const ThPolicy th_policies[] = {
    {"finish-time", true, ready_finish, ahead_finish},
    {"cost-matrix", false, cost_of_load, cost_of_load},
    {"round-robin", false, turns_had, turns_had},
    {NULL},
};

/* A host beside the coordinator still waits long for inputs from far ones. */
static double lead_time(const ThHostLoad *host)
{
    return ROUND_TRIPS_AHEAD * MAX(host->round_trip, host->input_trip);
}

static int best_host(double (*score)(const ThHostLoad *, const ThEstimate *, double), const ThHostLoad *hosts,
                     const ThEstimate *estimates, int n_hosts, double now)
{
    int best = 0;
    double least = INFINITY;

    for (int host = 0; host < n_hosts; host++) {
        double candidate =
            isinf(estimates[host].seconds) ? INFINITY : score(&hosts[host], &estimates[host], now);
        if (candidate < least) {
            least = candidate;
            best = host;
        }
    }
    return best;
}

int th_placement_choose_ready(const ThPolicy *policy, const ThHostLoad *hosts, const ThEstimate *estimates,
                              int n_hosts, double now)
{
    return best_host(policy->ready_score, hosts, estimates, n_hosts, now);
}

int th_placement_choose_ahead(const ThPolicy *policy, const ThHostLoad *hosts, const ThEstimate *estimates,
                              int n_hosts, double now)
{
    int best = best_host(policy->ahead_score, hosts, estimates, n_hosts, now);
    const ThHostLoad *host = &hosts[best];

    return host->ahead.seconds < (PLENTY * HORIZON + lead_time(host)) * host->slots ? best : -1;
}

bool th_placement_has_room(const ThHostLoad *host, int n_held, int64_t n_timed)
{
    int count = host->runnable.count;

    if (count < host->slots)
        return true;
    /* One more for each slot lets inputs arrive during the current calls, but not near the end of the work,
     * where it could leave another host idle; nor where it would come between the calls of a chain. */
    if (count + host->chains.count < 2 * host->slots && n_held > host->slots)
        return true;
    double horizon = n_held > PLENTY * count ? PLENTY * HORIZON : HORIZON;
    if (host->chains.count >= host->slots || count - 2 * host->slots > n_timed / TIMED_PER_BATCHED)
        horizon = 0;
    /* By the time that an order arrives, the host is through the calls of one round trip. */
    return host->runnable.seconds < (horizon + lead_time(host)) * host->slots &&
           count < MOST_CALLS_PER_SLOT * host->slots;
}

bool th_placement_should_take(const ThHostLoad *taker, const ThEstimate *taker_estimate,
                              const ThHostLoad *holder, const ThEstimate *holder_estimate, double now)
{
    double others = fmax(backlog(holder, holder_estimate, now) - holder_estimate->seconds / holder->slots, 0);

    return isfinite(taker_estimate->seconds) &&
           wait_for_slot(taker, taker_estimate, now) + taker_estimate->transfer_seconds +
                   taker_estimate->seconds <
               others + holder_estimate->transfer_seconds + holder_estimate->seconds;
}
