/* Judging from heartbeats whether a host is late or lost.
 *
 * Time is counted in steps of limited size, so a coordinator that was itself stopped, or blocked on its
 * output, does not take the hosts for silent. */
#include "coordinator/hosts/liveness.h"

#include "base/error.h"

/* In timeouts. */
#define SILENCE_LIMIT 0.85
#define FIRST_ANSWER_LIMIT 2
#define MEETING_LIMIT 6
#define HEARING 0.25
#define LONGEST_STEP (1.0 / TH_BEATS_PER_TIMEOUT)
/* In beats. */
#define SEND_LIMIT 6

typedef struct {
    double silence, limit;
    int witness;
    double suspected_for; /* Negative if it is not. */
} Health;

struct ThLiveness {
    ThHosts *hosts;
    int64_t last_look;
    Health *by_host;

    GThread *watchdog;
    GAsyncQueue *dismissal;
};

/* libpvm blocks for as long as the receiver does not read. */
static void *keep_watch(void *data)
{
    ThLiveness *liveness = data;
    ThLink *link = liveness->hosts->link;
    guint64 beat = (guint64)(liveness->hosts->options->timeout * G_USEC_PER_SEC / TH_BEATS_PER_TIMEOUT);
    int64_t last = 0;

    for (int n_beats = 0; !g_async_queue_timeout_pop(liveness->dismissal, beat);) {
        int64_t sending = link->sending;
        n_beats = sending != 0 && sending == last ? n_beats + 1 : 0;
        last = sending;
        if (n_beats == SEND_LIMIT && link->cut)
            link->cut(link, (int)(sending % TH_MAX_HOSTS));
    }
    return NULL;
}

void th_liveness_await(ThLiveness *liveness, int host)
{
    liveness->by_host[host] = (Health){.limit = FIRST_ANSWER_LIMIT, .suspected_for = -1};
}

ThLiveness *th_liveness_new(ThHosts *hosts)
{
    ThLiveness *liveness = g_new(ThLiveness, 1);

    *liveness = (ThLiveness){hosts, th_nanoseconds(), g_new(Health, hosts->options->n_hosts),
                             .dismissal = g_async_queue_new()};
    for (int host = 0; host < hosts->options->n_hosts; host++)
        th_liveness_await(liveness, host);
    g_autoptr(GError) error = NULL;
    if (!(liveness->watchdog = th_thread_new("send-watchdog", keep_watch, liveness, &error)))
        th_status_fail(hosts->status, "%s", error->message);
    return liveness;
}

void th_liveness_free(ThLiveness *liveness)
{
    g_async_queue_push(liveness->dismissal, liveness);
    g_clear_pointer(&liveness->watchdog, g_thread_join);
    g_async_queue_unref(liveness->dismissal);
    g_free(liveness->by_host);
    g_free(liveness);
}

void th_liveness_hear(ThLiveness *liveness, int host)
{
    liveness->by_host[host].silence = 0;
    liveness->by_host[host].limit = SILENCE_LIMIT;
}

void th_liveness_excuse(ThLiveness *liveness, int host)
{
    liveness->by_host[host].limit = MEETING_LIMIT;
}

void th_liveness_suspect(ThLiveness *liveness, int witness, int host)
{
    if (liveness->by_host[host].suspected_for >= 0)
        return;
    liveness->by_host[host].witness = witness;
    liveness->by_host[host].suspected_for = 0;
}

void th_liveness_judge(ThLiveness *liveness)
{
    ThHosts *hosts = liveness->hosts;
    int64_t now = th_nanoseconds();
    double step = (double)(now - liveness->last_look) * 1e-9 / hosts->options->timeout;

    if (step < LONGEST_STEP / 4)
        return;
    step = MIN(step, LONGEST_STEP);
    liveness->last_look = now;

    /* A host that falls silent in the moment of opening its routes holds up all the others. The last is then
     * taken for the cause. */
    for (int host = hosts->options->n_hosts - 1; host >= 0; host--) {
        Health *health = &liveness->by_host[host];
        if (hosts->states[host] > TH_HOST_READY)
            continue;
        health->silence += step;
        health->suspected_for += health->suspected_for >= 0 ? step : 0;
        if (health->silence > health->limit) {
            th_hosts_lose(hosts, host, TH_LOSS_SILENT);
            return;
        }
        /* Both ends of a broken route are alive, and one must go. The user's machine cannot. */
        if (health->suspected_for > HEARING &&
            (health->silence < HEARING || hosts->states[host] == TH_HOST_STARTING)) {
            health->suspected_for = -1;
            th_hosts_lose(hosts, host > 0 ? host : health->witness, TH_LOSS_UNREACHABLE);
        }
    }
}
