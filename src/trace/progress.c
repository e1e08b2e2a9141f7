/* The file says when calls and built-in tasks start and end. When anything is ready follows from the edges.
 * Hosts report apart, so a task may be known to have started, or ended, before its last dependency is. */
#include "trace/trace-private.h"

static ThTaskIndex *index_of(const ThTraceStore *store, int task)
{
    return &g_array_index(store->task_indexes, ThTaskIndex, task);
}

/* Whether it is one of the things that the user drew. */
static bool is_counted(const ThTraceTask *task)
{
    return task->kind == TH_TRACE_CALL || task->kind == TH_TRACE_ASSIGNMENT;
}

#define FOR_FRAMES(number, trace, task)                                                                      \
    for (int number = (task)->frame; (number) != TH_NONE;                                                    \
         (number) = th_trace_block(trace, th_trace_frame(trace, number)->block)->frame)

/* A node that calls a graph counts all that runs within it; once, however deep it recurs. */
static void count(ThTraceStore *store, const ThTraceTask *task, ThStage stage, ThTime time)
{
    const ThTrace *trace = &store->public;

    th_series_add(&th_step_index(store, task->step)->stages[stage], time);
    if (store->n_of_kind[TH_STEP_GRAPH] == 0)
        return;
    store->n_counted++;
    FOR_FRAMES (number, trace, task) {
        int step = th_trace_block(trace, th_trace_frame(trace, number)->block)->step;
        ThStepIndex *index = th_step_index(store, step);
        if (th_trace_step(trace, step)->kind == TH_STEP_GRAPH && index->last_counted != store->n_counted)
            th_series_add(&index->stages[stage], time);
        index->last_counted = store->n_counted;
    }
}

static void start_frame(ThTraceStore *store, const ThTraceFrame *frame, ThTime time)
{
    const ThTraceBlock *block = th_trace_block(&store->public, frame->block);
    ThStepIndex *step = th_step_index(store, block->step);
    guint n_started = step->blocks ? step->blocks->len : 0;

    if (n_started == 0 || g_array_index(step->blocks, ThMoment, n_started - 1).number < frame->block)
        th_add_moment(&step->blocks, time, frame->block, 0);
    if (th_trace_step(&store->public, block->step)->kind != TH_STEP_LOOP)
        return;

    GArray *turns = g_hash_table_lookup(store->turns, GINT_TO_POINTER(frame->block));
    bool is_first = turns == NULL;
    th_add_moment(&turns, time, 0, 0);
    if (is_first)
        g_hash_table_insert(store->turns, GINT_TO_POINTER(frame->block), turns);
}

static void mark_started(ThTraceStore *store, ThTraceTask *task, ThTime time)
{
    ThTrace *trace = &store->public;

    task->start = time;
    if (!is_counted(task))
        return;
    count(store, task, TH_STAGE_STARTED, time);
    FOR_FRAMES (number, trace, task) {
        ThTraceFrame *frame = th_trace_frame(trace, number);
        /* An assignment may be made long before the calls around it, so it does not start its frames. */
        if (task->kind != TH_TRACE_CALL &&
            th_step_index(store, th_trace_block(trace, frame->block)->step)->has_calls)
            break;
        if (frame->start == TH_NEVER)
            start_frame(store, frame, time);
        if (time < frame->start && task->lane != TH_NONE)
            frame->host = th_trace_lane(trace, task->lane)->host;
        frame->start = MIN(frame->start, time);
    }
}

static void mark_ended(ThTraceStore *store, int number, ThTime time)
{
    ThTrace *trace = &store->public;
    ThTraceTask *task = th_trace_task(trace, number);

    task->end = time;
    if (is_counted(task) && !task->failed)
        count(store, task, task->is_taken ? TH_STAGE_FAILED : TH_STAGE_DONE, time);
    FOR_FRAMES (outer, trace, task) {
        ThTraceFrame *frame = th_trace_frame(trace, outer);
        ThTime *latest = &g_array_index(store->frame_ends, ThTime, outer);
        frame->failed |= task->failed || task->is_taken;
        if (!is_counted(task))
            continue;
        *latest = MAX(*latest, time);
        frame->end = --frame->n_open == 0 ? *latest : TH_NEVER;
    }

    for (int edge = index_of(store, number)->first_waiter; edge != TH_NONE && !task->failed;
         edge = g_array_index(store->next_waiters, int, edge)) {
        int waiter = th_trace_edge(trace, edge)->to;
        if (--index_of(store, waiter)->n_awaited == 0)
            g_array_append_val(store->freed, waiter);
    }
}

static void mark_ready(ThTraceStore *store, ThTraceTask *task, ThTime time)
{
    task->ready = MIN(time, task->start);
    if (is_counted(task))
        count(store, task, TH_STAGE_READY, task->ready);
}

/* A chain of junctions is as long as a fan is wide, so it is followed without recursion. */
static void follow_freed(ThTraceStore *store)
{
    ThTrace *trace = &store->public;

    while (store->freed->len > 0) {
        int number = g_array_index(store->freed, int, --store->freed->len);
        ThTraceTask *task = th_trace_task(trace, number);
        ThTime time = task->known;

        for (int edge = task->first_edge; edge < task->first_edge + task->n_edges; edge++)
            time = MAX(time, th_trace_task(trace, th_trace_edge(trace, edge)->from)->end);
        if (task->ready == TH_NEVER)
            mark_ready(store, task, time);
        if (task->kind == TH_TRACE_ASSIGNMENT || task->kind == TH_TRACE_JUNCTION) {
            mark_started(store, task, time);
            mark_ended(store, number, time);
        }
    }
}

void th_progress_add(ThTraceStore *store)
{
    ThTrace *trace = &store->public;
    int number = (int)trace->tasks->len - 1;
    const ThTraceTask *task = th_trace_task(trace, number);
    ThTaskIndex index = {.first_waiter = TH_NONE};

    g_array_set_size(store->next_waiters, trace->edges->len);
    for (int edge = task->first_edge; edge < task->first_edge + task->n_edges; edge++) {
        int from = th_trace_edge(trace, edge)->from;
        if (th_trace_task(trace, from)->end != TH_NEVER && !th_trace_task(trace, from)->failed)
            continue;
        g_array_index(store->next_waiters, int, edge) = index_of(store, from)->first_waiter;
        index_of(store, from)->first_waiter = edge;
        index.n_awaited++;
    }
    g_array_append_val(store->task_indexes, index);

    if (is_counted(task)) {
        count(store, task, TH_STAGE_KNOWN, task->known);
        FOR_FRAMES (outer, trace, task) {
            th_trace_frame(trace, outer)->n_open++;
            th_trace_frame(trace, outer)->end = TH_NEVER;
        }
    }
    if (index.n_awaited == 0) {
        g_array_append_val(store->freed, number);
        follow_freed(store);
    }
}

/* The first is the task's own. */
static ThLaneIndex *lane_of(const ThTraceStore *store, int number, int own, int place)
{
    int lane = place == 0
                   ? own
                   : g_array_index(store->more_lanes, int, index_of(store, number)->more_lanes + place - 1);

    return &g_array_index(store->lane_indexes, ThLaneIndex, lane);
}

/* With TH_NEVER, its lanes keep no record of it. */
static void vacate(ThTraceStore *store, int number, ThTime time)
{
    const ThTraceTask *task = th_trace_task(&store->public, number);

    for (int i = 0; task->lane != TH_NONE && i <= task->n_more_lanes; i++) {
        ThLaneIndex *lane = lane_of(store, number, task->lane, i);
        if (time != TH_NEVER && lane->running == number)
            th_add_moment(&lane->ended, time, number, time - task->start);
        lane->running = TH_NONE;
    }
}

static void cut_off(ThTraceStore *store, ThLaneIndex *lane, ThTime time)
{
    if (lane->running == TH_NONE)
        return;
    ThTraceTask *task = th_trace_task(&store->public, lane->running);
    task->end = MAX(time, task->start);
    task->failed = true;
    vacate(store, lane->running, task->end);
}

void th_progress_start(ThTraceStore *store, int number, int lane, ThTime time)
{
    ThTraceTask *task = th_trace_task(&store->public, number);

    bool is_retry = task->start != TH_NEVER;
    if (is_retry && (task->lane != TH_NONE || lane == TH_NONE))
        return;
    for (int i = 0; lane != TH_NONE && i <= task->n_more_lanes; i++) {
        ThLaneIndex *index = lane_of(store, number, lane, i);
        /* A call whose files are still on their way ends, in the trace, after its worker has gone on. */
        if (index->running != TH_NONE && index->running != number)
            th_progress_take_back(store, index->running);
        /* A correction of its host's clock must not make two of a worker's tasks overlap. */
        if (index->ended)
            time = MAX(time, g_array_index(index->ended, ThMoment, index->ended->len - 1).time);
        index->running = number;
    }
    task->lane = lane;
    task->ready = task->ready == TH_NEVER ? TH_NEVER : MIN(task->ready, time);
    if (is_retry)
        task->start = MAX(time, task->start);
    else
        mark_started(store, task, time);
}

void th_progress_take_back(ThTraceStore *store, int number)
{
    ThTraceTask *task = th_trace_task(&store->public, number);

    vacate(store, number, TH_NEVER);
    task->lane = TH_NONE;
}

void th_progress_end(ThTraceStore *store, int number, ThTime time, bool failed)
{
    ThTraceTask *task = th_trace_task(&store->public, number);

    task->failed = failed;
    store->public.n_calls += task->kind == TH_TRACE_CALL && !failed && !task->is_reused;
    if (task->is_reused) {
        store->public.n_reused++;
        FOR_FRAMES (frame, &store->public, task)
            th_trace_frame(&store->public, frame)->has_reused = true;
    }
    vacate(store, number, time);
    if (failed && task->ready == TH_NEVER)
        mark_ready(store, task, time);
    /* A built-in task shows among its step's counts only by failing, and then passes through all the stages
     * at once.
     */
    for (int stage = 0; failed && task->step != TH_NONE && stage <= TH_STAGE_FAILED; stage++) {
        if (stage == TH_STAGE_FAILED || (!is_counted(task) && stage != TH_STAGE_DONE))
            count(store, task, (ThStage)stage, time);
    }
    mark_ended(store, number, time);
    follow_freed(store);
}

/* It passes through the stages that it had left, so that it counts in none. */
static void give_up(ThTraceStore *store, ThTraceTask *task, ThTime time)
{
    ThTrace *trace = &store->public;

    if (task->ready == TH_NEVER)
        count(store, task, TH_STAGE_READY, time);
    if (task->start == TH_NEVER)
        count(store, task, TH_STAGE_STARTED, time);
    count(store, task, TH_STAGE_GIVEN_UP, task->start == TH_NEVER ? time : MAX(time, task->start));
    FOR_FRAMES (number, trace, task) {
        ThTraceFrame *frame = th_trace_frame(trace, number);
        if (--frame->n_open == 0 && frame->start != TH_NEVER)
            frame->end = MAX(time, frame->start);
    }
}

void th_progress_give_up(ThTraceStore *store, int first, ThTime time)
{
    for (int number = first; number < (int)store->public.tasks->len; number++) {
        ThTraceTask *task = th_trace_task(&store->public, number);
        index_of(store, number)->first_waiter = TH_NONE;
        if (task->end == TH_NEVER && is_counted(task))
            give_up(store, task, time);
    }
    for (guint lane = 0; lane < store->lane_indexes->len; lane++)
        cut_off(store, &g_array_index(store->lane_indexes, ThLaneIndex, lane), time);
}

void th_progress_cut_off(ThTraceStore *store)
{
    for (guint lane = 0; lane < store->lane_indexes->len; lane++)
        cut_off(store, &g_array_index(store->lane_indexes, ThLaneIndex, lane), store->public.end);
}
