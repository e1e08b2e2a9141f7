/* Tasks on their way to the hosts, where placement.c sends them. With one host there is nothing to choose but
 * the order, so a short call is sent as soon as its producers have been. */
#include "coordinator/schedule/dispatch.h"

#include "coordinator/hosts/jobs.h"
#include "coordinator/hosts/orders.h"
#include "coordinator/schedule/candidates.h"
#include "coordinator/schedule/critical-path.h"
#include "coordinator/schedule/estimates.h"

#include <math.h>

#define BATCH_BYTES ((size_t)32 * 1024)
/* The held calls are ranked and placed afresh so seldom that it takes this share of the time. */
#define REPLANNING_SHARE 0.02
/* It takes at least this for each task. Beyond some thousand, a share of them must first have returned too.
 */
#define SECONDS_TO_RANK 1e-7
#define FEW_TASKS 1024
#define TASKS_PER_RETURN 4
/* In a large pool, a host looks at so many others for calls to take. */
#define HOLDERS_TRIED 4
#define ECHO_SECONDS 0.05

/* Follows each change of a host's load. */
static void note_load_change(ThDispatcher *dispatcher, int host)
{
    const ThHostLoad *load = &dispatcher->loads[host];

    if (dispatcher->options->n_hosts <= TH_FEW_HOSTS)
        return;
    th_host_set_put(&dispatcher->changed, host, true);
    th_host_set_put(&dispatcher->holding, host, load->held.count > 0);
    th_host_set_put(&dispatcher->idle, host,
                    load->held.count == 0 &&
                        load->runnable.count + load->ahead.count < dispatcher->options->hosts[host].slots);
}

void th_dispatcher_init(ThDispatcher *dispatcher, ThTaskTable *tasks, ThHosts *hosts,
                        ThAdmitLocal admit_local, void *data)
{
    int n_hosts = tasks->options->n_hosts;

    *dispatcher = (ThDispatcher){tasks->options, tasks->status, tasks, hosts, admit_local, data};
    dispatcher->held = g_new0(ThHeap, n_hosts);
    dispatcher->echoes = g_new0(ThEchoes, n_hosts);
    dispatcher->loads = g_new0(ThHostLoad, n_hosts);
    dispatcher->candidates = (ThCandidates){0, g_new(int, TH_FEW_HOSTS), g_new(ThHostLoad, TH_FEW_HOSTS),
                                            g_new(ThEstimate, TH_FEW_HOSTS)};
    dispatcher->changed = th_host_set_new(n_hosts);
    dispatcher->idle = th_host_set_new(n_hosts);
    dispatcher->holding = th_host_set_new(n_hosts);
    dispatcher->transfers_end = g_new0(double, n_hosts);
    dispatcher->n_tasks_at = g_new0(int, n_hosts);
    dispatcher->held_slots = g_new0(int64_t, tasks->options->costs->n_routines + 1);
    th_quotas_init(&dispatcher->quotas, tasks->options);
    for (int host = 0; host < n_hosts; host++) {
        dispatcher->loads[host].slots = MAX(dispatcher->options->hosts[host].slots, 1);
        hosts->n_bundles[host] = 0;
        note_load_change(dispatcher, host);
    }
}

void th_dispatcher_clear(ThDispatcher *dispatcher)
{
    g_free(dispatcher->held);
    g_free(dispatcher->echoes);
    g_free(dispatcher->loads);
    g_free(dispatcher->candidates.hosts);
    g_free(dispatcher->candidates.loads);
    g_free(dispatcher->candidates.estimates);
    th_host_set_clear(&dispatcher->changed);
    th_host_set_clear(&dispatcher->idle);
    th_host_set_clear(&dispatcher->holding);
    g_free(dispatcher->transfers_end);
    g_free(dispatcher->n_tasks_at);
    g_free(dispatcher->held_slots);
    th_quotas_clear(&dispatcher->quotas);
}

static void add_work(ThWork *work, const ThTask *task, double seconds)
{
    work->count += task->n_slots;
    work->seconds += seconds * task->n_slots;
}

static void remove_work(ThWork *work, const ThTask *task, double seconds)
{
    work->count -= task->n_slots;
    work->seconds = work->count > 0 ? work->seconds - seconds * task->n_slots : 0;
}

/* The task has been given to its host or, with -1, taken from there. */
static void use_quota(ThDispatcher *dispatcher, const ThTask *task, int count)
{
    if (th_task_has_quota(&dispatcher->quotas, task))
        *th_quota_left(&dispatcher->quotas, task, task->host) -= count;
}

static void enqueue(ThTask *task, ThTaskState state, GQueue *queue)
{
    task->state = state;
    g_queue_push_tail_link(queue, &task->link);
}

static void add_runnable(const ThDispatcher *dispatcher, ThHostLoad *load, const ThTask *task)
{
    if (load->runnable.count == 0)
        load->since = dispatcher->now;
    add_work(&load->runnable, task, task->seconds);
}

static void count_held(ThDispatcher *dispatcher, const ThTask *task, int count)
{
    if (dispatcher->options->supplier)
        dispatcher->held_slots[task->origin.step->routine->number] += (int64_t)count * task->n_slots;
}

/* Returns false if it must wait for a host, or for a host's quota. */
static bool hold(ThDispatcher *dispatcher, ThTask *task)
{
    const ThRunOptions *options = dispatcher->options;
    ThCandidates list = th_task_candidates(dispatcher, task);
    int choice =
        th_placement_choose_ready(options->policy, list.loads, list.estimates, list.count, dispatcher->now);

    if (isinf(list.estimates[choice].seconds) &&
        (options->supplier || th_task_has_quota(&dispatcher->quotas, task))) {
        enqueue(task, TH_TASK_DUE, &dispatcher->quotas.waiting[task->origin.step->routine->number]);
        return false;
    }
    task->state = TH_TASK_HELD;
    task->host = list.hosts[choice];
    use_quota(dispatcher, task, 1);
    count_held(dispatcher, task, 1);
    task->seconds = list.estimates[choice].seconds;
    add_work(&dispatcher->loads[task->host].held, task, task->seconds);
    if (th_task_is_critical(task))
        add_work(&dispatcher->loads[task->host].critical, task, task->seconds);
    th_heap_push(&dispatcher->held[task->host], &task->by_priority);
    dispatcher->holds_long_calls |= !th_task_is_short(task);
    note_load_change(dispatcher, task->host);
    return true;
}

static ThTask *unhold(ThDispatcher *dispatcher, int host)
{
    ThTask *task = (ThTask *)th_heap_pop(&dispatcher->held[host]);

    remove_work(&dispatcher->loads[host].held, task, task->seconds);
    if (th_task_is_critical(task))
        remove_work(&dispatcher->loads[host].critical, task, task->seconds);
    task->state = TH_TASK_WAITING;
    use_quota(dispatcher, task, -1);
    count_held(dispatcher, task, -1);
    note_load_change(dispatcher, host);
    return task;
}

void th_dispatch_reconsider(ThDispatcher *dispatcher, ThTask *task)
{
    bool ready = task->n_unmade == 0;

    if (task->state == TH_TASK_WAITING)
        task->is_placed = task->cost && (dispatcher->options->n_hosts > 1 || !th_task_is_short(task));

    if (task->state == TH_TASK_REPORTED) {
        g_queue_push_tail_link(&dispatcher->due, &task->link);
    } else if (task->is_journalled) {
        if (ready)
            enqueue(task, TH_TASK_DUE, &dispatcher->local);
    } else if (!task->is_placed) {
        if (task->state == TH_TASK_WAITING && (ready || !task->here))
            enqueue(task, TH_TASK_DUE, &dispatcher->due);
    } else if (task->state == TH_TASK_SENT) {
        remove_work(&dispatcher->loads[task->host].ahead, task, task->seconds);
        add_runnable(dispatcher, &dispatcher->loads[task->host], task);
        note_load_change(dispatcher, task->host);
    } else if (ready) {
        if (task->state == TH_TASK_AHEAD)
            g_queue_unlink(&dispatcher->ahead, &task->link);
        hold(dispatcher, task);
    } else if (th_task_is_short(task) && !th_task_has_quota(&dispatcher->quotas, task)) {
        enqueue(task, TH_TASK_AHEAD, &dispatcher->ahead);
    }
}

static void account(ThDispatcher *dispatcher, ThTask *task, const ThEstimate *estimate)
{
    ThHostLoad *load = &dispatcher->loads[task->host];

    task->expected_finish = dispatcher->now + th_placement_finish(load, estimate, dispatcher->now);
    if (estimate->transfer_seconds > 0)
        th_task_book_links(dispatcher, task, estimate);
    if (!task->is_placed)
        return;
    task->seconds = estimate->seconds;
    task->sequel_seconds = estimate->sequel_seconds;
    if (task->sequel_seconds > 0)
        add_work(&load->chains, task, task->sequel_seconds);
    load->n_sent += task->n_slots;
    use_quota(dispatcher, task, 1);
    if (task->n_unmade == 0) {
        add_runnable(dispatcher, load, task);
        return;
    }
    /* With several slots, the first of them is free that much sooner. */
    load->ahead_ends = task->expected_finish - task->seconds * (load->slots - 1) / load->slots;
    add_work(&load->ahead, task, task->seconds);
}

static void send_to(ThDispatcher *dispatcher, ThTask *task, int host, const ThEstimate *estimate)
{
    const ThRunOptions *options = dispatcher->options;
    bool is_local = task->kind == TH_TASK_CALL && task->origin.step->routine->local && !options->serial;

    task->host = host;
    if (estimate)
        account(dispatcher, task, estimate);
    note_load_change(dispatcher, host);
    dispatcher->n_at_hosts++;
    dispatcher->n_tasks_at[host]++;
    dispatcher->n_running += task->kind == TH_TASK_CALL;
    th_order_job(dispatcher->hosts, task,
                 is_local || options->hosts[host].slots == 0 ? TH_LANE_LOCAL : TH_LANE_SHARED);
    task->state = TH_TASK_SENT;
    if (!task->is_withheld)
        th_task_sent(task);
    th_orders_send_beyond(dispatcher->hosts, host, BATCH_BYTES);
}

/* A built-in task goes to wherever most of its data is, and a call that needs no placing to the first host.
 */
static void send_unplaced(ThDispatcher *dispatcher, ThTask *task)
{
    if (dispatcher->options->n_hosts == 1 || task->kind == TH_TASK_CALL || task->kind == TH_TASK_BUNDLE) {
        send_to(dispatcher, task, task->kind == TH_TASK_BUNDLE ? task->host : 0, NULL);
        return;
    }
    ThCandidates list = th_task_candidates(dispatcher, task);
    int best = 0;
    for (int i = 1; i < list.count; i++) {
        if (list.estimates[i].transfer_seconds < list.estimates[best].transfer_seconds)
            best = i;
    }
    send_to(dispatcher, task, list.hosts[best], &list.estimates[best]);
}

static void send_due(ThDispatcher *dispatcher)
{
    for (GList *link; (link = g_queue_pop_head_link(&dispatcher->due));) {
        ThTask *task = link->data;
        if (task->state == TH_TASK_REPORTED)
            th_task_done(task);
        else if (task->here)
            th_task_do_here(task);
        else
            send_unplaced(dispatcher, task);
    }
}

static int compare_priorities(const void *a, const void *b)
{
    int64_t first = (*(ThTask *const *)a)->by_priority.key, second = (*(ThTask *const *)b)->by_priority.key;
    return (first > second) - (first < second);
}

static GPtrArray *unhold_all(ThDispatcher *dispatcher)
{
    GPtrArray *tasks = g_ptr_array_new();

    for (int host = 0; host < dispatcher->options->n_hosts; host++) {
        while (dispatcher->held[host].least)
            g_ptr_array_add(tasks, unhold(dispatcher, host));
    }
    return tasks;
}

void th_dispatch_regroup(ThDispatcher *dispatcher)
{
    g_autoptr(GPtrArray) tasks = unhold_all(dispatcher);

    for (int routine = 0; routine < dispatcher->options->costs->n_routines; routine++) {
        for (GList *link; (link = g_queue_pop_head_link(&dispatcher->quotas.waiting[routine]));)
            g_ptr_array_add(tasks, link->data);
    }
    g_ptr_array_sort(tasks, compare_priorities);
    for (guint i = 0; i < tasks->len; i++) {
        ((ThTask *)tasks->pdata[i])->shunned_host = 0;
        hold(dispatcher, tasks->pdata[i]);
    }
}

/* Estimates and the critical path change as the run goes on. The most pressing calls get the first choice. */
static void replan(ThDispatcher *dispatcher)
{
    double start = th_status_seconds(dispatcher->status);
    g_autoptr(GPtrArray) tasks = unhold_all(dispatcher);

    if (tasks->len > 1)
        th_rank_tasks(dispatcher);
    g_ptr_array_sort(tasks, compare_priorities);
    dispatcher->holds_long_calls = false;
    for (guint i = 0; i < tasks->len; i++)
        hold(dispatcher, tasks->pdata[i]);
    dispatcher->next_replan = start + MAX(th_status_seconds(dispatcher->status) - start,
                                          dispatcher->tasks->count * SECONDS_TO_RANK) /
                                          REPLANNING_SHARE;
    dispatcher->n_returned_at_replan = dispatcher->n_returned;
}

/* Early on, each doubling of what has been timed is worth it. */
static bool is_due_to_replan(const ThDispatcher *dispatcher)
{
    return dispatcher->holds_long_calls && dispatcher->now >= dispatcher->next_replan &&
           dispatcher->n_returned - dispatcher->n_returned_at_replan >=
               MIN((dispatcher->tasks->count - FEW_TASKS) / TASKS_PER_RETURN,
                   MAX(dispatcher->n_returned_at_replan, 1));
}

static bool has_room(const ThHostLoad *load, const ThHeap *held, int n_held)
{
    return held->least && th_placement_has_room(load, n_held, ((const ThTask *)held->least)->cost->n_timed);
}

static void send_held(ThDispatcher *dispatcher, int host)
{
    const ThHostLoad *load = &dispatcher->loads[host];

    while (has_room(load, &dispatcher->held[host], load->held.count)) {
        ThEstimate estimate = th_task_estimate(dispatcher, (ThTask *)dispatcher->held[host].least, host);
        send_to(dispatcher, unhold(dispatcher, host), host, &estimate);
    }
}

/* Returns whether it took any. */
static bool take_from(ThDispatcher *dispatcher, int taker, int holder)
{
    const ThHostLoad *loads = dispatcher->loads;
    bool has_taken = false;

    while (
        has_room(&loads[taker], &dispatcher->held[holder], loads[holder].held.count - loads[holder].slots)) {
        const ThTask *task = (ThTask *)dispatcher->held[holder].least;
        ThEstimate estimate = th_task_estimate(dispatcher, task, taker);
        ThEstimate holder_estimate = th_task_estimate(dispatcher, task, holder);
        if (!th_placement_should_take(&loads[taker], &estimate, &loads[holder], &holder_estimate,
                                      dispatcher->now))
            break;
        send_to(dispatcher, unhold(dispatcher, holder), taker, &estimate);
        has_taken = true;
    }
    return has_taken;
}

static void share_among_few(ThDispatcher *dispatcher, int n_hosts, bool adapts)
{
    for (int host = 0; host < n_hosts; host++)
        send_held(dispatcher, host);
    for (int taker = 0; adapts && taker < n_hosts; taker++) {
        for (int i = 1; i < n_hosts && dispatcher->loads[taker].held.count == 0; i++)
            take_from(dispatcher, taker, (taker + i) % n_hosts);
    }
}

static bool take_from_some(ThDispatcher *dispatcher, int taker)
{
    bool has_taken = false;

    for (int i = 0;
         i < MIN(HOLDERS_TRIED, dispatcher->holding.count) && dispatcher->loads[taker].held.count == 0; i++)
        has_taken |= take_from(dispatcher, taker, th_host_set_next(&dispatcher->holding));
    return has_taken;
}

/* Only a host whose load has changed can have room. Idle ones go on trying for as long as that pays. */
static void share_among_many(ThDispatcher *dispatcher, bool adapts)
{
    while (dispatcher->changed.count > 0) {
        int host = dispatcher->changed.members[0];
        send_held(dispatcher, host);
        if (adapts)
            take_from_some(dispatcher, host);
        th_host_set_put(&dispatcher->changed, host, false);
    }
    while (adapts && dispatcher->idle.count > 0 &&
           take_from_some(dispatcher, th_host_set_next(&dispatcher->idle)))
        continue;
}

static void send_ahead(ThDispatcher *dispatcher, const ThRunOptions *options)
{
    while (dispatcher->ahead.head) {
        ThTask *task = dispatcher->ahead.head->data;
        ThCandidates list = th_task_candidates(dispatcher, task);
        int choice = th_placement_choose_ahead(options->policy, list.loads, list.estimates, list.count,
                                               dispatcher->now);
        if (choice < 0 || isinf(list.estimates[choice].seconds))
            return;
        ThEstimate estimate = list.estimates[choice];
        g_queue_pop_head_link(&dispatcher->ahead);
        send_to(dispatcher, task, list.hosts[choice], &estimate);
    }
}

/* An echo goes only with other orders, so an idle run sends none. */
static void ask_for_echo(ThDispatcher *dispatcher, int host)
{
    ThEchoes *echoes = &dispatcher->echoes[host];

    if (dispatcher->hosts->registry->orders[host].length == 0 || dispatcher->now < echoes->next)
        return;
    TH_PUT_RECORD(th_orders_to(dispatcher->hosts->registry, host), TH_ORDER_ECHO);
    echoes->sent = th_status_seconds(dispatcher->status);
    echoes->next = G_MAXDOUBLE;
}

/* The least of a few, since a busy moment at either end delays one. */
void th_dispatch_echoed(ThDispatcher *dispatcher, int host)
{
    ThEchoes *echoes = &dispatcher->echoes[host];
    double least = echoes->seconds[echoes->count++ % TH_ECHOES_KEPT] = dispatcher->now - echoes->sent;

    for (unsigned i = 0; i < MIN(echoes->count, TH_ECHOES_KEPT); i++)
        least = MIN(least, echoes->seconds[i]);
    dispatcher->loads[host].round_trip = echoes->count > 1 ? least : 0;
    echoes->next = dispatcher->now + (echoes->count < TH_ECHOES_KEPT ? 0 : ECHO_SECONDS);
}

void th_dispatch(ThDispatcher *dispatcher)
{
    int n_hosts = dispatcher->options->n_hosts;
    bool adapts = dispatcher->options->policy->adapts;

    dispatcher->now = th_status_seconds(dispatcher->status);
    do {
        send_due(dispatcher);
        if (dispatcher->is_closed)
            break;
        if (dispatcher->local.head && dispatcher->admit_local(dispatcher->local.head->data, dispatcher->data))
            send_unplaced(dispatcher, g_queue_pop_head_link(&dispatcher->local)->data);
        if (adapts && is_due_to_replan(dispatcher))
            replan(dispatcher);
        if (n_hosts <= TH_FEW_HOSTS)
            share_among_few(dispatcher, n_hosts, adapts);
        else
            share_among_many(dispatcher, adapts);
        send_ahead(dispatcher, dispatcher->options);
    } while (dispatcher->due.head || dispatcher->changed.count > 0);
    for (int i = 0; n_hosts > 1 && i < dispatcher->hosts->registry->addressed.count; i++)
        ask_for_echo(dispatcher, dispatcher->hosts->registry->addressed.members[i]);
    th_orders_flush(dispatcher->hosts);
}

void th_dispatcher_close(ThDispatcher *dispatcher)
{
    dispatcher->is_closed = true;
}

void th_dispatch_share(ThDispatcher *dispatcher, int host, int slots)
{
    dispatcher->loads[host].slots = slots;
}

void th_dispatch_hear(ThDispatcher *dispatcher)
{
    dispatcher->now = th_status_seconds(dispatcher->status);
}

static bool has_other_host(const ThDispatcher *dispatcher, const ThTask *task)
{
    for (int host = 0; task->cost && host < dispatcher->options->n_hosts; host++) {
        if (host != task->host && isfinite(th_task_estimate(dispatcher, task, host).seconds))
            return true;
    }
    return false;
}

void th_dispatch_again(ThDispatcher *dispatcher, ThTask *task)
{
    for (int i = 0; i < task->n_operands; i++) {
        if (task->operands[i].output)
            th_piece_withdraw(task->operands[i].output);
    }
    if (task->has_failed) {
        task->cost = NULL;
        task->is_placed = false;
        task->n_slots = 1;
        send_to(dispatcher, task, task->host, NULL);
        return;
    }
    task->shunned_host = 0;
    task->shunned_host = has_other_host(dispatcher, task) ? task->host + 1 : 0;
    task->state = TH_TASK_WAITING;
    th_dispatch_reconsider(dispatcher, task);
}

void th_dispatch_returned(ThDispatcher *dispatcher, ThTask *task, double seconds)
{
    ThHostLoad *load = &dispatcher->loads[task->host];

    dispatcher->n_at_hosts--;
    dispatcher->n_tasks_at[task->host]--;
    dispatcher->hosts->n_bundles[task->host] -= task->kind == TH_TASK_BUNDLE;
    dispatcher->longest_call = MAX(dispatcher->longest_call, seconds);
    dispatcher->n_running -= task->kind == TH_TASK_CALL;
    if (task->cost && seconds >= 0)
        th_cost_learn(task->cost, task->host, seconds, dispatcher->now);
    if (!task->is_placed)
        return;
    remove_work(task->n_unmade == 0 ? &load->runnable : &load->ahead, task, task->seconds);
    if (task->sequel_seconds > 0)
        remove_work(&load->chains, task, task->sequel_seconds);
    load->since = dispatcher->now;
    dispatcher->n_returned++;
    use_quota(dispatcher, task, -1);
    note_load_change(dispatcher, task->host);
    if (!th_task_has_quota(&dispatcher->quotas, task))
        return;
    GQueue *waiting = &dispatcher->quotas.waiting[task->origin.step->routine->number];
    while (waiting->head && hold(dispatcher, g_queue_pop_head_link(waiting)->data))
        continue;
}
