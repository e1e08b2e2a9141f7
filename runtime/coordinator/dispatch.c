/* Tasks on their way to the hosts. With one host there is nothing to choose, and a task is sent as soon as
 * its producers have been; the host's own queue keeps the order. With more, placement.c chooses. */
#include "coordinator/run-private.h"

#include "protocol/clock.h"

/* A routine that has not been timed counts as long, so that the first calls are spread one to a slot. */
#define UNKNOWN_SECONDS 10e-3
#define LEARNING_RATE 0.25
#define BATCH_BYTES ((size_t)32 * 1024)

void th_dispatcher_init(ThRun *run)
{
    ThDispatcher *dispatcher = &run->dispatcher;
    int n_hosts = run->options->n_hosts;

    dispatcher->held = g_new0(ThHeap, n_hosts);
    dispatcher->loads = g_new0(ThHostLoad, n_hosts);
    dispatcher->bids = g_new0(ThBid, n_hosts);
    dispatcher->routine_seconds = g_new0(double, run->options->plan->n_routines);
    for (int host = 0; host < n_hosts; host++)
        dispatcher->loads[host].slots = run->options->hosts[host].slots;
}

void th_dispatcher_clear(ThRun *run)
{
    ThDispatcher *dispatcher = &run->dispatcher;

    g_free(dispatcher->held);
    g_free(dispatcher->loads);
    g_free(dispatcher->bids);
    g_free(dispatcher->routine_seconds);
    th_writer_clear(&dispatcher->recipe);
    th_writer_clear(&dispatcher->inputs);
}

static const ThRoutine *routine_of(const ThTask *task)
{
    return task->kind == TH_TASK_CALL ? task->origin.step->routine : NULL;
}

/* Whether the task is one of those that the hosts' loads count, and that may go to any of them. */
static bool is_balanced(const ThTask *task)
{
    return task->run->options->n_hosts > 1 && routine_of(task) && !routine_of(task)->local;
}

static double base_seconds(const ThTask *task)
{
    double measured = task->run->dispatcher.routine_seconds[routine_of(task)->number];
    return measured > 0 ? measured : UNKNOWN_SECONDS;
}

static double seconds_on(const ThTask *task, int host)
{
    const ThRoutine *routine = routine_of(task);
    return routine ? base_seconds(task) * task->run->options->hosts[host].costs[routine->number] : 0;
}

static ThBid bid_of(const ThTask *task, int host)
{
    ThBid bid = {.seconds = seconds_on(task, host)};

    for (const ThOperand *operand = task->operands; operand < task->operands + task->n_operands; operand++) {
        for (const ThPart *part = operand->box ? operand->parts.first : NULL; part; part = part->next) {
            const ThTask *producer = part->piece->producer;
            bid.missing_bytes += th_part_missing_bytes(part, host);
            if (producer)
                bid.inputs_exist_in =
                    MAX(bid.inputs_exist_in, producer->expected_finish - task->run->dispatcher.now);
        }
    }
    return bid;
}

static const ThBid *take_bids(const ThTask *task)
{
    ThBid *bids = task->run->dispatcher.bids;

    for (int host = 0; host < task->run->options->n_hosts; host++)
        bids[host] = bid_of(task, host);
    return bids;
}

static void add_work(ThWork *work, const ThTask *task)
{
    work->count++;
    work->seconds += task->seconds;
}

static void remove_work(ThWork *work, const ThTask *task)
{
    work->seconds = --work->count > 0 ? work->seconds - task->seconds : 0;
}

static void hold(ThTask *task)
{
    ThDispatcher *dispatcher = &task->run->dispatcher;
    const ThBid *bids = take_bids(task);

    task->state = TH_TASK_HELD;
    task->host = th_placement_choose_ready(dispatcher->loads, bids, task->run->options->n_hosts);
    task->seconds = bids[task->host].seconds;
    add_work(&dispatcher->loads[task->host].held, task);
    th_heap_push(&dispatcher->held[task->host], &task->by_age);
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

    if (task->state == TH_TASK_REPORTED) {
        g_queue_push_tail_link(&dispatcher->due, &task->link);
    } else if (!is_balanced(task)) {
        if (task->state == TH_TASK_WAITING && (ready || !task->here))
            enqueue(task, TH_TASK_DUE, &dispatcher->due);
    } else if (task->state == TH_TASK_SENT) {
        remove_work(&dispatcher->loads[task->host].ahead, task);
        add_work(&dispatcher->loads[task->host].runnable, task);
    } else if (ready) {
        if (task->state == TH_TASK_AHEAD)
            g_queue_unlink(&dispatcher->ahead, &task->link);
        hold(task);
    } else if (th_placement_is_short(base_seconds(task))) {
        enqueue(task, TH_TASK_AHEAD, &dispatcher->ahead);
    }
}

static void send_to(ThTask *task, int host, const ThBid *bid)
{
    ThRun *run = task->run;
    ThHostLoad *load = &run->dispatcher.loads[host];
    bool is_local = routine_of(task) && routine_of(task)->local && !run->options->serial;

    task->host = host;
    if (bid)
        task->expected_finish = run->dispatcher.now + th_placement_finish(load, bid);
    if (bid && is_balanced(task)) {
        task->seconds = bid->seconds;
        add_work(task->n_unmade == 0 ? &load->runnable : &load->ahead, task);
    }
    run->statistics.n_running += task->kind == TH_TASK_CALL;

    th_order_job(task, is_local ? TH_LANE_LOCAL : TH_LANE_SHARED);
    th_task_sent(task);
    th_orders_flush(run, BATCH_BYTES);
}

/* A chore goes to wherever most of its data is. */
static void send_unbalanced(ThTask *task)
{
    int n_hosts = task->run->options->n_hosts;
    const ThBid *bids = n_hosts > 1 && !routine_of(task) ? take_bids(task) : NULL;
    int best = 0;

    for (int host = 1; bids && host < n_hosts; host++) {
        if (bids[host].missing_bytes < bids[best].missing_bytes)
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
            send_unbalanced(task);
    }
}

static void send_held(ThDispatcher *dispatcher, int holder, int taker, const ThBid *bid)
{
    ThTask *task = (ThTask *)th_heap_pop(&dispatcher->held[holder]);

    remove_work(&dispatcher->loads[holder].held, task);
    send_to(task, taker, bid);
}

static void supply(ThDispatcher *dispatcher, int host)
{
    const ThHostLoad *load = &dispatcher->loads[host];

    while (load->held.count > 0 && th_placement_has_room(load, load->held.count)) {
        ThBid bid = bid_of((ThTask *)dispatcher->held[host].least, host);
        send_held(dispatcher, host, host, &bid);
    }
}

static void take_from_others(ThDispatcher *dispatcher, int taker, int n_hosts)
{
    const ThHostLoad *loads = dispatcher->loads;

    for (int i = 1; i < n_hosts && loads[taker].held.count == 0; i++) {
        int holder = (taker + i) % n_hosts;
        while (loads[holder].held.count > 0 &&
               th_placement_has_room(&loads[taker], loads[holder].held.count - loads[holder].slots)) {
            const ThTask *task = (ThTask *)dispatcher->held[holder].least;
            ThBid bid = bid_of(task, taker);
            ThBid holder_bid = bid_of(task, holder);
            if (!th_placement_should_take(&loads[taker], &bid, &loads[holder], &holder_bid))
                break;
            send_held(dispatcher, holder, taker, &bid);
        }
    }
}

static void send_ahead(ThDispatcher *dispatcher, int n_hosts)
{
    while (dispatcher->ahead.head) {
        ThTask *task = dispatcher->ahead.head->data;
        const ThBid *bids = take_bids(task);
        int host = th_placement_choose_ahead(dispatcher->loads, bids, n_hosts);
        if (host < 0)
            return;
        ThBid bid = bids[host];
        g_queue_pop_head_link(&dispatcher->ahead);
        send_to(task, host, &bid);
    }
}

void th_dispatch(ThRun *run)
{
    ThDispatcher *dispatcher = &run->dispatcher;
    int n_hosts = run->options->n_hosts;

    dispatcher->now = (double)(th_nanoseconds() - run->start) * 1e-9;
    do {
        send_due(dispatcher);
        for (int host = 0; host < n_hosts; host++)
            supply(dispatcher, host);
        for (int host = 0; host < n_hosts; host++)
            take_from_others(dispatcher, host, n_hosts);
        send_ahead(dispatcher, n_hosts);
    } while (dispatcher->due.head);
    th_orders_flush(run, 0);
}

void th_dispatch_returned(ThTask *task, double seconds)
{
    ThRun *run = task->run;
    ThHostLoad *load = &run->dispatcher.loads[task->host];

    run->statistics.n_running -= task->kind == TH_TASK_CALL;
    if (!is_balanced(task))
        return;
    remove_work(task->n_unmade == 0 ? &load->runnable : &load->ahead, task);
    if (seconds < 0)
        return;

    int routine = routine_of(task)->number;
    double *estimate = &run->dispatcher.routine_seconds[routine];
    double measured = MAX(seconds, 1e-7) / run->options->hosts[task->host].costs[routine];
    *estimate = *estimate > 0 ? *estimate + LEARNING_RATE * (measured - *estimate) : measured;
}
