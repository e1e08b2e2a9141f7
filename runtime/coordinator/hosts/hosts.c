/* The hosts on a run's link, from their agents' set-up to their stop or their loss. */
#include "coordinator/run-private.h"

#include "protocol/pacing.h"

#include <glib/gi18n.h>

#define TICK_MILLISECONDS 100
/* For those who watch the trace, or give commands. */
#define TRACED_TICK_MILLISECONDS 20
#define FIRST_PINGS 4
/* After a failure, how long idle workers get to flush their files. */
#define GRACE_NANOSECONDS INT64_C(2000000000)

int th_run_count_workers(const ThRun *run, int host)
{
    const ThRunOptions *options = run->options;
    int slots = options->hosts[host].slots;

    return slots + (slots == 0 || (host == 0 && !options->serial && options->plan->has_local_calls));
}

static ThLoss *find_open_loss(const ThRun *run, int host)
{
    for (guint i = 0; i < run->statistics.losses->len; i++) {
        ThLoss *loss = &g_array_index(run->statistics.losses, ThLoss, i);
        if (loss->host == host && loss->returned < 0)
            return loss;
    }
    return NULL;
}

static void note_loss(ThRun *run, int host, ThLossCause cause)
{
    static const char *const causes[] = {
        [TH_LOSS_CLOSED] = N_("its connection closed"),
        [TH_LOSS_SILENT] = N_("it has fallen silent"),
        [TH_LOSS_UNREACHABLE] = N_("another host cannot reach it"),
        [TH_LOSS_NO_START] = N_("it does not start again"),
    };
    const char *name = run->options->hosts[host].name;

    run->host_states[host] = TH_HOST_ABSENT;
    if (find_open_loss(run, host))
        return;
    g_array_append_vals(run->statistics.losses, &(ThLoss){host, th_run_seconds(run), -1}, 1);
    if (run->tracer)
        th_tracer_lose_host(run, host);
    if (run->options->restarter)
        th_run_warn(run, _("host '%s' was lost: %s"), name, _(causes[cause]));
    else
        th_run_fail(run, _("host '%s' was lost: %s"), name, _(causes[cause]));
}

void th_run_note_ready(ThRun *run, int host)
{
    ThLoss *loss = find_open_loss(run, host);

    run->host_states[host] = TH_HOST_READY;
    if (!loss)
        return;
    loss->returned = th_run_seconds(run);
    th_run_warn(run, _("host '%s' is back, and is used again"), run->options->hosts[host].name);
}

void th_run_lose_host(ThRun *run, int host, ThLossCause cause)
{
    if (run->host_states[host] > TH_HOST_READY)
        return;
    if (cause != TH_LOSS_CLOSED && run->liveness)
        th_pvm_link_cut(run->link, host);
    note_loss(run, host, cause);
    run->must_restart = true;
}

/* Without our daemon, libpvm gives up every route. */
static void lose_link(ThRun *run)
{
    th_run_lose_host(run, 0, TH_LOSS_CLOSED);
    for (int host = 0; host < run->options->n_hosts; host++)
        run->host_states[host] = MAX(run->host_states[host], TH_HOST_STOPPED);
    run->must_restart = true;
}

static int patience_of(const ThRun *run)
{
    int patience = run->tracer ? TRACED_TICK_MILLISECONDS : TICK_MILLISECONDS;
    return run->liveness ? MIN(patience, (int)(run->options->timeout * 1000 / TH_BEATS_PER_TIMEOUT / 2))
                         : patience;
}

void th_run_hear(ThRun *run, bool wait)
{
    ThLink *link = run->link;
    ThLinkStatus status = TH_LINK_MESSAGE;
    int n_messages = 0;
    ThReader message;
    int host;

    while (n_messages < TH_MESSAGES_PER_TURN &&
           (status = link->receive(link, &host, &message)) == TH_LINK_MESSAGE) {
        if (run->liveness)
            th_liveness_hear(run->liveness, host);
        if (run->host_states[host] != TH_HOST_ABSENT)
            th_take_reports(run, host, &message);
        n_messages++;
    }
    if (status == TH_LINK_LOST && host < 0)
        lose_link(run);
    else if (status == TH_LINK_LOST)
        th_run_lose_host(run, host, TH_LOSS_CLOSED);
    else if (status == TH_LINK_EMPTY && run->liveness)
        th_liveness_judge(run->liveness);

    if (wait && n_messages == 0 && status == TH_LINK_EMPTY) {
        struct pollfd descriptors[TH_MAX_LINK_DESCRIPTORS];
        poll(descriptors, (nfds_t)link->descriptors(link, descriptors), patience_of(run));
    }
    th_run_tick(run);
}

static bool all_hosts_reach(const ThRun *run, ThHostState state)
{
    for (int host = 0; host < run->options->n_hosts; host++) {
        if (run->host_states[host] < state)
            return false;
    }
    return true;
}

static void align_clocks(ThRun *run)
{
    run->tracer->n_pings = 0;
    for (int i = 0; i < FIRST_PINGS && th_run_goes_on(run); i++) {
        th_tracer_ping(run);
        while (th_run_goes_on(run) && run->tracer->n_pings > 0)
            th_run_hear(run, true);
    }
}

void th_run_start_hosts(ThRun *run)
{
    const ThRunOptions *options = run->options;

    run->n_slots = 0;
    if (options->timeout > 0)
        run->liveness = th_liveness_new(run);
    for (int host = 0; host < options->n_hosts; host++) {
        if (options->restarter && options->hosts[host].address == 0) {
            note_loss(run, host, TH_LOSS_NO_START);
            continue;
        }
        run->host_states[host] = TH_HOST_STARTING;
        run->n_slots += options->hosts[host].slots;
        th_order_setup(run, host);
    }
    run->n_slots = MAX(run->n_slots, 1);
    th_orders_flush(run);
    while (th_run_goes_on(run) && !all_hosts_reach(run, TH_HOST_READY))
        th_run_hear(run, true);
    if (run->tracer)
        align_clocks(run);
}

void th_run_leave_hosts(ThRun *run)
{
    g_clear_pointer(&run->liveness, th_liveness_free);
    run->link = NULL;
}

void th_run_stop_hosts(ThRun *run)
{
    int64_t deadline = th_nanoseconds() + GRACE_NANOSECONDS;

    if (!run->link)
        return;
    run->is_stopping = true;
    for (int host = 0; host < run->options->n_hosts; host++) {
        run->registry.orders[host].length = 0;
        if (run->host_states[host] == TH_HOST_READY)
            TH_PUT_RECORD(th_orders_to(&run->registry, host), TH_ORDER_STOP);
        else
            run->host_states[host] = MAX(run->host_states[host], TH_HOST_STOPPED);
    }
    th_orders_flush(run);
    while (!all_hosts_reach(run, TH_HOST_STOPPED) && (!run->error || th_nanoseconds() < deadline))
        th_run_hear(run, true);
    th_run_leave_hosts(run);
}
