/* Each host and each link is timed alone, and then all at once: every slot computing, and every host sending
 * to the host so many places on from it. */
#include "hosts/probe.h"

#include "protocol/probing.h"

#include <glib/gi18n.h>

#define ANSWER_SECONDS 60
/* A link gets an equal share of the first, within the other two. */
#define ALL_LINKS_NANOSECONDS INT64_C(5000000000)
#define LEAST_NANOSECONDS 2000000
#define MOST_NANOSECONDS 100000000

typedef struct {
    ThLink *link;
    const GPtrArray *targets;
    int n_hosts;
    int64_t nanoseconds;
    ThWriter order;
    double figures[TH_MAX_HOSTS][2]; /* Each host's last answer. */
    GError **error;
} Probe;

static const ThTarget *target_at(const Probe *probe, int host)
{
    return probe->targets->pdata[host];
}

static void order(Probe *probe, int host, ThProbeMessage kind, int64_t number)
{
    TH_PUT_RECORD(&probe->order, kind, number, probe->nanoseconds);
    th_link_flush(probe->link, host, &probe->order);
}

static bool await_answers(Probe *probe, int count)
{
    gint64 deadline = th_deadline_in(ANSWER_SECONDS);
    struct pollfd descriptors[TH_MAX_LINK_DESCRIPTORS];

    while (count > 0 && g_get_monotonic_time() < deadline) {
        ThReader answer;
        int host;
        ThLinkStatus status = probe->link->receive(probe->link, &host, &answer);
        if (status == TH_LINK_EMPTY) {
            poll(descriptors, (nfds_t)probe->link->descriptors(probe->link, descriptors), 1000);
            continue;
        }
        if (status == TH_LINK_MESSAGE && th_get(&answer) == TH_PROBE_FIGURES) {
            probe->figures[host][0] = (double)th_get_within(&answer, 1, INT64_MAX);
            probe->figures[host][1] = (double)th_get_within(&answer, 1, INT64_MAX);
        }
        if (status == TH_LINK_LOST || answer.bad)
            return th_refuse(probe->error, _("thence: error: host '%s' was lost while it was probed"),
                             target_at(probe, MAX(host, 0))->host->name);
        count--;
    }
    return count == 0 ||
           th_refuse(probe->error, _("thence: error: the hosts stopped answering while they were probed"));
}

static bool introduce(Probe *probe)
{
    for (int host = 0; host < probe->n_hosts; host++) {
        TH_PUT_RECORD(&probe->order, TH_PROBE_SETUP, host, probe->n_hosts);
        for (int peer = 0; peer < probe->n_hosts; peer++)
            th_put(&probe->order, target_at(probe, peer)->agent);
        th_link_flush(probe->link, host, &probe->order);
    }
    return await_answers(probe, probe->n_hosts);
}

static bool time_hosts(Probe *probe, GKeyFile *map)
{
    double alone[TH_MAX_HOSTS] = {0};

    for (int host = 0; host < probe->n_hosts; host++) {
        order(probe, host, TH_PROBE_COMPUTE, 1);
        if (!await_answers(probe, 1))
            return false;
        alone[host] = probe->figures[host][0];
    }
    for (int host = 0; host < probe->n_hosts; host++)
        order(probe, host, TH_PROBE_COMPUTE, target_at(probe, host)->slots);
    if (!await_answers(probe, probe->n_hosts))
        return false;
    for (int host = 0; host < probe->n_hosts; host++) {
        double contended = target_at(probe, host)->slots > 0 ? probe->figures[host][0] : alone[host];
        th_map_set_speed(map, target_at(probe, host)->host, (ThHostSpeed){alone[host], contended});
    }
    return true;
}

static ThLinkSpeed link_speed(const Probe *probe, int from)
{
    return (ThLinkSpeed){probe->figures[from][0] * 1e-9, probe->figures[from][1]};
}

static bool time_links(Probe *probe, int distance, GKeyFile *map)
{
    ThLinkSpeed alone[TH_MAX_HOSTS] = {0};
    int n_hosts = probe->n_hosts;

    for (int from = 0; from < n_hosts; from++) {
        order(probe, from, TH_PROBE_SEND, (from + distance) % n_hosts);
        if (!await_answers(probe, 1))
            return false;
        alone[from] = link_speed(probe, from);
    }
    for (int from = 0; from < n_hosts; from++)
        order(probe, from, TH_PROBE_SEND, (from + distance) % n_hosts);
    if (!await_answers(probe, n_hosts))
        return false;
    for (int from = 0; from < n_hosts; from++) {
        ThLinkSpec link = {alone[from], link_speed(probe, from)};
        /* Only a prober that is not sending stores what it gets, so contention may seem to help. */
        link.contended.bandwidth = MIN(link.contended.bandwidth, link.alone.bandwidth);
        th_map_set_link(map, target_at(probe, from)->host,
                        target_at(probe, (from + distance) % n_hosts)->host, &link);
    }
    return true;
}

bool th_probe(ThLink *link, const GPtrArray *targets, GKeyFile *map, GError **error)
{
    Probe probe = {link, targets, (int)targets->len, MOST_NANOSECONDS, .error = error};
    bool is_done = introduce(&probe) && time_hosts(&probe, map);

    probe.nanoseconds =
        CLAMP(ALL_LINKS_NANOSECONDS / probe.n_hosts / probe.n_hosts, LEAST_NANOSECONDS, MOST_NANOSECONDS);
    for (int distance = 1; is_done && distance < probe.n_hosts; distance++)
        is_done = time_links(&probe, distance, map);
    th_writer_clear(&probe.order);
    return is_done;
}
