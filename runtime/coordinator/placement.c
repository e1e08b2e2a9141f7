/* A ready call is held for the host that has its data, and is sent only when that host is about to need it;
 * until then a host that has run out may take it. A short call goes ahead instead, for good, to where it
 * would finish first. */
#include "coordinator/placement.h"

/* Each slot is kept supplied for this long: enough to hide a round trip, too little to upset the balance. */
#define HORIZON 2e-3
#define MOST_CALLS_PER_SLOT 256
/* With this many times more work to come, the supply may last as many times longer, in fewer messages. */
#define PLENTY 8

#define TRANSFER_LATENCY 40e-6
#define TRANSFER_BYTES_PER_SECOND 0.5e9

/* Held calls can still be moved, so queues count for little against data and costs, which cannot. */
#define QUEUE_WEIGHT 0.1

bool th_placement_is_short(double seconds)
{
    return seconds < HORIZON / 4;
}

static double transfer_seconds(const ThBid *bid)
{
    return bid->missing_bytes > 0 ? TRANSFER_LATENCY + (double)bid->missing_bytes / TRANSFER_BYTES_PER_SECOND
                                  : 0;
}

static double backlog(const ThHostLoad *host)
{
    return (host->held.seconds + host->runnable.seconds + host->ahead.seconds) / host->slots;
}

double th_placement_finish(const ThHostLoad *host, const ThBid *bid)
{
    double data_arrives = bid->inputs_exist_in + transfer_seconds(bid);
    return (backlog(host) > data_arrives ? backlog(host) : data_arrives) + bid->seconds;
}

static double ready_score(const ThHostLoad *host, const ThBid *bid)
{
    return transfer_seconds(bid) + bid->seconds + QUEUE_WEIGHT * backlog(host);
}

/* A transfer takes the processors' time even when it delays nothing. */
static double ahead_score(const ThHostLoad *host, const ThBid *bid)
{
    return th_placement_finish(host, bid) + transfer_seconds(bid);
}

static int best_host(const ThHostLoad *hosts, const ThBid *bids, int n_hosts,
                     double (*score)(const ThHostLoad *, const ThBid *))
{
    int best = 0;
    double least = score(&hosts[0], &bids[0]);

    for (int host = 1; host < n_hosts; host++) {
        double candidate = score(&hosts[host], &bids[host]);
        if (candidate < least) {
            least = candidate;
            best = host;
        }
    }
    return best;
}

int th_placement_choose_ready(const ThHostLoad *hosts, const ThBid *bids, int n_hosts)
{
    return best_host(hosts, bids, n_hosts, ready_score);
}

int th_placement_choose_ahead(const ThHostLoad *hosts, const ThBid *bids, int n_hosts)
{
    int best = best_host(hosts, bids, n_hosts, ahead_score);
    return hosts[best].ahead.seconds < 2 * HORIZON * hosts[best].slots ? best : -1;
}

bool th_placement_has_room(const ThHostLoad *host, int n_held)
{
    int count = host->runnable.count;

    if (count < host->slots)
        return true;
    /* One more for each slot lets inputs arrive during the current calls, but not near the end of the work,
     * where it could leave another host idle. */
    if (count < 2 * host->slots && n_held > host->slots)
        return true;
    double horizon = n_held > PLENTY * count ? PLENTY * HORIZON : HORIZON;
    return host->runnable.seconds < horizon * host->slots && count < MOST_CALLS_PER_SLOT * host->slots;
}

bool th_placement_should_take(const ThHostLoad *taker, const ThBid *taker_bid, const ThHostLoad *holder,
                              const ThBid *holder_bid)
{
    double others = backlog(holder) - holder_bid->seconds / holder->slots;
    double wait = taker->runnable.count < taker->slots ? 0 : backlog(taker);

    return wait + transfer_seconds(taker_bid) + taker_bid->seconds <
           others + transfer_seconds(holder_bid) + holder_bid->seconds;
}
