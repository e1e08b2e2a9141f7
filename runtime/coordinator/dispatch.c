/* Tasks on their way to the hosts, where placement.c sends them. With one host there is nothing to choose but
 * the order, so a short call is sent as soon as its producers have been. */
#include "coordinator/recovery.h"

#define BATCH_BYTES ((size_t)32 * 1024)
/* The held calls are ranked and placed afresh so seldom that it takes this share of the time. */
#define REPLANNING_SHARE 0.02
#define ECHO_SECONDS 0.05

void th_dispatcher_init(ThRun *run)
{
    ThDispatcher *dispatcher = &run->dispatcher;
    int n_hosts = run->options->n_hosts;

    *dispatcher = (ThDispatcher){0};
    dispatcher->held = g_new0(ThHeap, n_hosts);
    dispatcher->echoes = g_new0(ThEchoes, n_hosts);
    dispatcher->loads = g_new0(ThHostLoad, n_hosts);
    dispatcher->bids = g_new0(ThBid, n_hosts);
    dispatcher->transfers_end = g_new0(double, n_hosts);
    for (int host = 0; host < n_hosts; host++)
        dispatcher->loads[host].slots = MAX(run->options->hosts[host].slots, 1);
}

void th_dispatcher_clear(ThRun *run)
{
    ThDispatcher *dispatcher = &run->dispatcher;

    g_free(dispatcher->held);
    g_free(dispatcher->echoes);
    g_free(dispatcher->loads);
    g_free(dispatcher->bids);
    g_free(dispatcher->transfers_end);
    th_writer_clear(&dispatcher->recipe);
    th_writer_clear(&dispatcher->inputs);
}

static void add_work(ThWork *work, double seconds)
{
    work->count++;
    work->seconds += seconds;
}

static void remove_work(ThWork *work, double seconds)
{
    work->seconds = --work->count > 0 ? work->seconds - seconds : 0;
}

static void add_runnable(ThHostLoad *load, const ThTask *task)
{
    if (load->runnable.count == 0)
        load->since = task->run->dispatcher.now;
    add_work(&load->runnable, task->seconds);
}

static void hold(ThTask *task)
{
    const ThRunOptions *options = task->run->options;
    ThDispatcher *dispatcher = &task->run->dispatcher;
    const ThBid *bids = th_task_bids(task);

    task->state = TH_TASK_HELD;
    task->host = th_placement_choose_ready(options->policy, dispatcher->loads, bids, options->n_hosts,
                                           dispatcher->now);
    task->seconds = bids[task->host].seconds;
    add_work(&dispatcher->loads[task->host].held, task->seconds);
    if (th_task_is_critical(task))
        add_work(&dispatcher->loads[task->host].critical, task->seconds);
    th_heap_push(&dispatcher->held[task->host], &task->by_priority);
    dispatcher->holds_long_calls |= !th_task_is_short(task);
}

static ThTask *unhold(ThDispatcher *dispatcher, int host)
{
    ThTask *task = (ThTask *)th_heap_pop(&dispatcher->held[host]);

    remove_work(&dispatcher->loads[host].held, task->seconds);
    if (th_task_is_critical(task))
        remove_work(&dispatcher->loads[host].critical, task->seconds);
    return task;
}

static void enqueue(ThTask *task, ThTaskState state, GQueue *queue)
{
    task->state = state;
    g_queue_push_tail_link(queue, &task->link);
}

void th_dispatch_reconsider(ThTask *task)
{
    ThDispatcher *dispatcher = &task->run->dispatcher;
    bool ready = task->n_unmade == 0;

    if (task->state == TH_TASK_WAITING)
        task->is_placed = task->cost && (task->run->options->n_hosts > 1 || !th_task_is_short(task));

    if (task->state == TH_TASK_REPORTED) {
        g_queue_push_tail_link(&dispatcher->due, &task->link);
    } else if (task->is_guarded) {
        if (ready)
            enqueue(task, TH_TASK_DUE, &task->run->recovery->journal.ready);
    } else if (!task->is_placed) {
        if (task->state == TH_TASK_WAITING && (ready || !task->here))
            enqueue(task, TH_TASK_DUE, &dispatcher->due);
    } else if (task->state == TH_TASK_SENT) {
        remove_work(&dispatcher->loads[task->host].ahead, task->seconds);
        add_runnable(&dispatcher->loads[task->host], task);
    } else if (ready) {
        if (task->state == TH_TASK_AHEAD)
            g_queue_unlink(&dispatcher->ahead, &task->link);
        hold(task);
    } else if (th_task_is_short(task)) {
        enqueue(task, TH_TASK_AHEAD, &dispatcher->ahead);
    }
}

static void account(ThTask *task, const ThBid *bid)
{
    ThDispatcher *dispatcher = &task->run->dispatcher;
    ThHostLoad *load = &dispatcher->loads[task->host];

    task->expected_finish = dispatcher->now + th_placement_finish(load, bid, dispatcher->now);
    if (bid->transfer_seconds > 0)
        th_task_book_links(task, bid);
    if (!task->is_placed)
        return;
    task->seconds = bid->seconds;
    task->sequel_seconds = bid->sequel_seconds;
    if (task->sequel_seconds > 0)
        add_work(&load->chains, task->sequel_seconds);
    load->n_sent++;
    if (task->n_unmade == 0) {
        add_runnable(load, task);
        return;
    }
    /* With several slots, the first of them is free that much sooner. */
    load->ahead_ends = task->expected_finish - task->seconds * (load->slots - 1) / load->slots;
    add_work(&load->ahead, task->seconds);
}

static void send_to(ThTask *task, int host, const ThBid *bid)
{
    const ThRunOptions *options = task->run->options;
    bool is_local = task->kind == TH_TASK_CALL && task->origin.step->routine->local && !options->serial;

    task->host = host;
    if (bid)
        account(task, bid);
    task->run->statistics.n_running += task->kind == TH_TASK_CALL;
    th_order_job(task, is_local || options->hosts[host].slots == 0 ? TH_LANE_LOCAL : TH_LANE_SHARED);
    th_task_sent(task);
    th_orders_flush(task->run, BATCH_BYTES);
}

/* A chore goes to wherever most of its data is, and a call that needs no placing to the first host. */
static void send_unplaced(ThTask *task)
{
    int n_hosts = task->run->options->n_hosts;
    const ThBid *bids = n_hosts > 1 && task->kind != TH_TASK_CALL ? th_task_bids(task) : NULL;
    int best = 0;

    for (int host = 1; bids && host < n_hosts; host++) {
        if (bids[host].transfer_seconds < bids[best].transfer_seconds)
            best = host;
    }
    send_to(task, best, bids ? &bids[best] : NULL);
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
            send_unplaced(task);
    }
}

static int compare_priorities(const void *a, const void *b)
{
    int64_t first = (*(ThTask *const *)a)->by_priority.key, second = (*(ThTask *const *)b)->by_priority.key;
    return (first > second) - (first < second);
}

/* Estimates and the critical path change as the run goes on. The most pressing calls get the first choice. */
static void replan(ThRun *run)
{
    ThDispatcher *dispatcher = &run->dispatcher;
    g_autoptr(GPtrArray) tasks = g_ptr_array_new();
    double start = th_run_seconds(run);

    for (int host = 0; host < run->options->n_hosts; host++) {
        while (dispatcher->held[host].least)
            g_ptr_array_add(tasks, unhold(dispatcher, host));
    }
    if (tasks->len > 1)
        th_rank_tasks(run);
    g_ptr_array_sort(tasks, compare_priorities);
    dispatcher->holds_long_calls = false;
    for (guint i = 0; i < tasks->len; i++)
        hold(tasks->pdata[i]);
    dispatcher->next_replan = start + (th_run_seconds(run) - start) / REPLANNING_SHARE;
}

static bool has_room(const ThHostLoad *load, const ThHeap *held, int n_held)
{
    return held->least && th_placement_has_room(load, n_held, ((const ThTask *)held->least)->cost->n_timed);
}

static void send_held(ThDispatcher *dispatcher, int host)
{
    const ThHostLoad *load = &dispatcher->loads[host];

    while (has_room(load, &dispatcher->held[host], load->held.count)) {
        ThBid bid = th_task_bid((ThTask *)dispatcher->held[host].least, host);
        send_to(unhold(dispatcher, host), host, &bid);
    }
}

static void take_from_others(ThDispatcher *dispatcher, int taker, int n_hosts)
{
    const ThHostLoad *loads = dispatcher->loads;

    for (int i = 1; i < n_hosts && loads[taker].held.count == 0; i++) {
        int holder = (taker + i) % n_hosts;
        while (has_room(&loads[taker], &dispatcher->held[holder],
                        loads[holder].held.count - loads[holder].slots)) {
            const ThTask *task = (ThTask *)dispatcher->held[holder].least;
            ThBid bid = th_task_bid(task, taker);
            ThBid holder_bid = th_task_bid(task, holder);
            if (!th_placement_should_take(&loads[taker], &bid, &loads[holder], &holder_bid, dispatcher->now))
                break;
            send_to(unhold(dispatcher, holder), taker, &bid);
        }
    }
}

static void send_ahead(ThDispatcher *dispatcher, const ThRunOptions *options)
{
    while (dispatcher->ahead.head) {
        ThTask *task = dispatcher->ahead.head->data;
        const ThBid *bids = th_task_bids(task);
        int host = th_placement_choose_ahead(options->policy, dispatcher->loads, bids, options->n_hosts,
                                             dispatcher->now);
        if (host < 0)
            return;
        ThBid bid = bids[host];
        g_queue_pop_head_link(&dispatcher->ahead);
        send_to(task, host, &bid);
    }
}

/* An echo goes only with other orders, so an idle run sends none. */
static void ask_for_echo(ThRun *run, int host)
{
    ThEchoes *echoes = &run->dispatcher.echoes[host];

    if (run->ledger.orders[host].length == 0 || run->dispatcher.now < echoes->next)
        return;
    TH_PUT_RECORD(&run->ledger.orders[host], TH_ORDER_ECHO);
    echoes->sent = th_run_seconds(run);
    echoes->next = G_MAXDOUBLE;
}

/* The least of a few, since a busy moment at either end delays one. */
void th_dispatch_echoed(ThRun *run, int host)
{
    ThEchoes *echoes = &run->dispatcher.echoes[host];
    double least = echoes->seconds[echoes->count++ % TH_ECHOES_KEPT] = run->dispatcher.now - echoes->sent;

    for (unsigned i = 0; i < MIN(echoes->count, TH_ECHOES_KEPT); i++)
        least = MIN(least, echoes->seconds[i]);
    run->dispatcher.loads[host].round_trip = echoes->count > 1 ? least : 0;
    echoes->next = run->dispatcher.now + (echoes->count < TH_ECHOES_KEPT ? 0 : ECHO_SECONDS);
}

void th_dispatch(ThRun *run)
{
    ThDispatcher *dispatcher = &run->dispatcher;
    int n_hosts = run->options->n_hosts;
    bool adapts = run->options->policy->adapts;

    dispatcher->now = th_run_seconds(run);
    do {
        send_due(dispatcher);
        if (dispatcher->is_closed)
            break;
        ThTask *local = run->n_tasks_guarded > 0 ? th_journal_next_local(run) : NULL;
        if (local)
            send_unplaced(local);
        if (adapts && dispatcher->holds_long_calls && dispatcher->now >= dispatcher->next_replan)
            replan(run);
        for (int host = 0; host < n_hosts; host++)
            send_held(dispatcher, host);
        for (int host = 0; adapts && host < n_hosts; host++)
            take_from_others(dispatcher, host, n_hosts);
        send_ahead(dispatcher, run->options);
    } while (dispatcher->due.head);
    for (int host = 0; n_hosts > 1 && host < n_hosts; host++)
        ask_for_echo(run, host);
    th_orders_flush(run, 0);
}

void th_dispatch_hear(ThRun *run)
{
    run->dispatcher.now = th_run_seconds(run);
}

void th_dispatch_returned(ThTask *task, double seconds)
{
    ThDispatcher *dispatcher = &task->run->dispatcher;
    ThHostLoad *load = &dispatcher->loads[task->host];

    task->run->statistics.n_running -= task->kind == TH_TASK_CALL;
    if (task->cost && seconds >= 0)
        th_cost_learn(task->cost, task->host, seconds, dispatcher->now);
    if (!task->is_placed)
        return;
    remove_work(task->n_unmade == 0 ? &load->runnable : &load->ahead, task->seconds);
    if (task->sequel_seconds > 0)
        remove_work(&load->chains, task->sequel_seconds);
    load->since = dispatcher->now;
}
