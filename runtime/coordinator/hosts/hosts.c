/* The hosts on a run's link, from their agents' set-up to their stop or their loss. */
#include "coordinator/hosts/hosts.h"

#include "coordinator/hosts/liveness.h"
#include "coordinator/hosts/orders.h"
#include "coordinator/hosts/uploads.h"
#include "protocol/pacing.h"

#include <glib/gi18n.h>

#define TICK_MILLISECONDS 100
/* For those who watch the trace, or give commands. */
#define TRACED_TICK_MILLISECONDS 20
#define FIRST_PINGS 4
#define PING_NANOSECONDS INT64_C(1000000000)
/* After a failure, how long idle workers get to flush their files. */
#define GRACE_NANOSECONDS INT64_C(2000000000)

void th_hosts_init(ThHosts *hosts, ThStatus *status, const ThTaskTable *tasks, ThHostHooks hooks)
{
    const ThRunOptions *options = status->options;

    *hosts = (ThHosts){
        .options = options,
        .status = status,
        .registry = tasks->registry,
        .tracer = tasks->tracer,
        .hooks = hooks,
        .link = options->link,
        .doubted_routines = g_hash_table_new(NULL, NULL),
        .downloads = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
        .passing_copies = g_ptr_array_new(),
        .states = g_new0(ThHostState, options->n_hosts),
        .absences = g_new0(ThAbsence, options->n_hosts),
        .is_closed = g_new0(bool, options->n_hosts),
        .ports = g_new0(int, options->n_hosts),
        .n_bundles = g_new0(int, options->n_hosts),
        .statistics = {.n_hosts = options->n_hosts,
                       .hosts = g_new0(ThHostStatistics, options->n_hosts),
                       .losses = g_array_new(FALSE, FALSE, sizeof(ThLoss))},
    };
    for (int host = 0; host < options->n_hosts; host++)
        hosts->n_slots += options->hosts[host].slots;
    th_uploads_init(hosts);
}

void th_hosts_clear(ThHosts *hosts)
{
    th_uploads_clear(hosts);
    g_free(hosts->statistics.hosts);
    g_array_unref(hosts->statistics.losses);
    g_free(hosts->states);
    g_free(hosts->absences);
    g_free(hosts->is_closed);
    g_free(hosts->ports);
    g_free(hosts->n_bundles);
    g_hash_table_unref(hosts->downloads);
    g_ptr_array_unref(hosts->passing_copies);
    g_free(hosts->file_reads);
    g_hash_table_unref(hosts->doubted_routines);
    th_writer_clear(&hosts->recipe);
    th_writer_clear(&hosts->inputs);
}

void th_hosts_count_task(ThHosts *hosts, const ThTask *task, double seconds)
{
    /* A bundle counts only once it is taken. */
    hosts->statistics.hosts[task->host].busy_seconds +=
        task->kind == TH_TASK_BUNDLE ? 0 : seconds * task->n_slots;
    hosts->statistics.hosts[task->host].calls += task->kind == TH_TASK_CALL;
    hosts->statistics.calls += task->kind == TH_TASK_CALL;
}

void th_hosts_reset_calls(ThHosts *hosts, const int64_t *n_calls, int64_t n_reused)
{
    hosts->statistics.reused = n_reused;
    hosts->statistics.calls = 0;
    for (int host = 0; host < hosts->options->n_hosts; host++)
        hosts->statistics.calls += hosts->statistics.hosts[host].calls = n_calls[host];
}

static ThLoss *find_open_loss(const ThHosts *hosts, int host)
{
    for (guint i = 0; i < hosts->statistics.losses->len; i++) {
        ThLoss *loss = &g_array_index(hosts->statistics.losses, ThLoss, i);
        if (loss->host == host && loss->returned < 0)
            return loss;
    }
    return NULL;
}

static void note_loss(ThHosts *hosts, int host, ThLossCause cause)
{
    static const char *const causes[] = {
        [TH_LOSS_CLOSED] = N_("its connection closed"),
        [TH_LOSS_SILENT] = N_("it has fallen silent"),
        [TH_LOSS_UNREACHABLE] = N_("another host cannot reach it"),
        [TH_LOSS_NO_START] = N_("it does not start again"),
    };
    const char *name = hosts->options->hosts[host].name;

    hosts->states[host] = TH_HOST_ABSENT;
    hosts->absences[host] = cause == TH_LOSS_UNREACHABLE ? TH_ABSENCE_CUT_OFF : TH_ABSENCE_LOST;
    if (find_open_loss(hosts, host))
        return;
    g_array_append_vals(hosts->statistics.losses, &(ThLoss){host, th_status_seconds(hosts->status), -1}, 1);
    if (hosts->tracer)
        th_tracer_lose_host(hosts->tracer, host);
    if (hosts->options->restarter)
        th_status_warn(hosts->status, _("host '%s' was lost: %s"), name, _(causes[cause]));
    else
        th_status_fail(hosts->status, _("host '%s' was lost: %s"), name, _(causes[cause]));
}

void th_hosts_note_ready(ThHosts *hosts, int host)
{
    ThLoss *loss = find_open_loss(hosts, host);

    hosts->states[host] = TH_HOST_READY;
    if (!loss)
        return;
    loss->returned = th_status_seconds(hosts->status);
    th_status_warn(hosts->status, _("host '%s' is back, and is used again"),
                   hosts->options->hosts[host].name);
}

void th_hosts_lose(ThHosts *hosts, int host, ThLossCause cause)
{
    if (hosts->states[host] > TH_HOST_READY)
        return;
    if (cause != TH_LOSS_CLOSED && hosts->link->cut)
        hosts->link->cut(hosts->link, host);
    note_loss(hosts, host, cause);
    th_status_ask_to_restart(hosts->status);
}

/* Without our daemon, libpvm gives up every route. */
static void lose_link(ThHosts *hosts)
{
    th_hosts_lose(hosts, 0, TH_LOSS_CLOSED);
    for (int host = 0; host < hosts->options->n_hosts; host++)
        hosts->states[host] = MAX(hosts->states[host], TH_HOST_STOPPED);
    th_status_ask_to_restart(hosts->status);
}

/* Asks every host the time, to keep the trace's clocks aligned. */
static void ping(ThHosts *hosts)
{
    hosts->last_ping = th_nanoseconds();
    for (int host = 0; host < hosts->options->n_hosts; host++) {
        ThWriter *orders = th_orders_to(hosts->registry, host);
        if (hosts->states[host] != TH_HOST_READY)
            continue;
        th_put_receipt(orders, TH_ORDER_RECEIPT, &(ThReceipt){0, TH_COORDINATOR, th_nanoseconds()});
        th_orders_send(hosts, host);
        hosts->n_pings++;
    }
}

void th_hosts_note_ping_answered(ThHosts *hosts)
{
    hosts->n_pings--;
}

void th_hosts_tick(ThHosts *hosts)
{
    int64_t now = th_nanoseconds();

    hosts->hooks.tick(now, hosts->hooks.data);
    if (hosts->tracer && th_tracer_tick(hosts->tracer, now) && now - hosts->last_ping > PING_NANOSECONDS)
        ping(hosts);
}

static int patience_of(const ThHosts *hosts)
{
    int patience = hosts->tracer ? TRACED_TICK_MILLISECONDS : TICK_MILLISECONDS;
    return hosts->liveness ? MIN(patience, (int)(hosts->options->timeout * 1000 / TH_BEATS_PER_TIMEOUT / 2))
                           : patience;
}

void th_hosts_hear(ThHosts *hosts, bool wait)
{
    ThLink *link = hosts->link;
    ThLinkStatus status = TH_LINK_MESSAGE;
    int n_messages = 0;
    ThReader message;
    int host;

    while (n_messages < TH_MESSAGES_PER_TURN &&
           (status = link->receive(link, &host, &message)) == TH_LINK_MESSAGE) {
        if (hosts->liveness)
            th_liveness_hear(hosts->liveness, host);
        if (hosts->states[host] != TH_HOST_ABSENT)
            hosts->hooks.message(host, &message, hosts->hooks.data);
        n_messages++;
    }
    if (status == TH_LINK_LOST && host < 0)
        lose_link(hosts);
    else if (status == TH_LINK_LOST)
        th_hosts_lose(hosts, host, TH_LOSS_CLOSED);
    else if (status == TH_LINK_EMPTY && hosts->liveness)
        th_liveness_judge(hosts->liveness);

    if (hosts->n_uploads > 0) {
        th_upload_some(hosts);
    } else if (wait && n_messages == 0 && status == TH_LINK_EMPTY) {
        struct pollfd descriptors[TH_MAX_LINK_DESCRIPTORS];
        poll(descriptors, (nfds_t)link->descriptors(link, descriptors), patience_of(hosts));
    }
    th_hosts_tick(hosts);
}

static bool all_hosts_reach(const ThHosts *hosts, ThHostState state)
{
    for (int host = 0; host < hosts->options->n_hosts; host++) {
        if (hosts->states[host] < state)
            return false;
    }
    return true;
}

static void align_clocks(ThHosts *hosts)
{
    hosts->n_pings = 0;
    for (int i = 0; i < FIRST_PINGS && th_status_goes_on(hosts->status); i++) {
        ping(hosts);
        while (th_status_goes_on(hosts->status) && hosts->n_pings > 0)
            th_hosts_hear(hosts, true);
    }
}

void th_hosts_start(ThHosts *hosts)
{
    const ThRunOptions *options = hosts->options;

    hosts->n_slots = 0;
    if (options->timeout > 0)
        hosts->liveness = th_liveness_new(hosts);
    for (int host = 0; host < options->n_hosts; host++) {
        hosts->absences[host] = TH_ABSENCE_NONE;
        hosts->is_closed[host] = false;
        if (options->hosts[host].is_away) {
            th_hosts_remove(hosts, host);
            continue;
        }
        if (options->restarter && options->hosts[host].address == 0) {
            note_loss(hosts, host, TH_LOSS_NO_START);
            continue;
        }
        hosts->states[host] = TH_HOST_STARTING;
        hosts->n_slots += options->hosts[host].slots;
        th_order_setup(hosts, host);
    }
    hosts->n_slots = MAX(hosts->n_slots, 1);
    th_orders_flush(hosts);
    while (th_status_goes_on(hosts->status) && !all_hosts_reach(hosts, TH_HOST_READY))
        th_hosts_hear(hosts, true);
    if (hosts->tracer)
        align_clocks(hosts);
}

void th_hosts_add(ThHosts *hosts, int host)
{
    hosts->states[host] = TH_HOST_STARTING;
    hosts->is_closed[host] = true;
    if (hosts->liveness)
        th_liveness_await(hosts->liveness, host);
    th_drop_orders(hosts->registry, host);
    th_order_setup(hosts, host);
    th_orders_send(hosts, host);
}

static void count_slots(ThHosts *hosts)
{
    hosts->n_slots = 0;
    for (int host = 0; host < hosts->options->n_hosts; host++)
        hosts->n_slots += hosts->states[host] == TH_HOST_READY && !hosts->is_closed[host]
                              ? hosts->options->hosts[host].slots
                              : 0;
    hosts->n_slots = MAX(hosts->n_slots, 1);
}

void th_hosts_open(ThHosts *hosts, int host)
{
    hosts->is_closed[host] = false;
    count_slots(hosts);
    if (hosts->tracer)
        ping(hosts);
}

void th_hosts_close(ThHosts *hosts, int host)
{
    hosts->is_closed[host] = true;
    count_slots(hosts);
}

void th_hosts_dismiss(ThHosts *hosts, int host)
{
    TH_PUT_RECORD(th_orders_to(hosts->registry, host), TH_ORDER_LEAVE);
    th_orders_flush(hosts);
}

void th_hosts_remove(ThHosts *hosts, int host)
{
    hosts->states[host] = TH_HOST_ABSENT;
    th_uploads_forget_host(hosts, host);
    if (hosts->tracer)
        TH_TRACE(hosts->tracer->writer, TH_RECORD_AWAY, host, th_tracer_now(hosts->tracer));
}

static void leave(ThHosts *hosts)
{
    th_uploads_forget(hosts);
    g_clear_pointer(&hosts->liveness, th_liveness_free);
    hosts->link = NULL;
}

bool th_hosts_restart(ThHosts *hosts, bool *has_local_process, GError **error)
{
    ThHostRestarter *restarter = hosts->options->restarter;

    for (int host = 0; host < hosts->options->n_hosts; host++)
        hosts->states[host] = TH_HOST_STOPPED;
    leave(hosts);
    hosts->link = restarter->restart(restarter, hosts->absences, has_local_process, error);
    th_hosts_tick(hosts);
    return hosts->link != NULL;
}

bool th_hosts_note_stopped(ThHosts *hosts, int host)
{
    bool was_told = hosts->is_stopping || hosts->is_closed[host];

    if (was_told)
        hosts->states[host] = TH_HOST_STOPPED;
    return was_told;
}

void th_hosts_stop(ThHosts *hosts)
{
    int64_t deadline = th_nanoseconds() + GRACE_NANOSECONDS;

    if (!hosts->link)
        return;
    hosts->is_stopping = true;
    th_uploads_forget(hosts);
    for (int host = 0; host < hosts->options->n_hosts; host++) {
        th_drop_orders(hosts->registry, host);
        if (hosts->states[host] == TH_HOST_READY)
            TH_PUT_RECORD(th_orders_to(hosts->registry, host), TH_ORDER_STOP);
        else
            hosts->states[host] = MAX(hosts->states[host], TH_HOST_STOPPED);
    }
    th_orders_flush(hosts);
    while (!all_hosts_reach(hosts, TH_HOST_STOPPED) && (!hosts->status->error || th_nanoseconds() < deadline))
        th_hosts_hear(hosts, true);
    leave(hosts);
}
