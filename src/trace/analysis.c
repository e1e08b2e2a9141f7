/* Finding a trace's critical path, and where the slots' time went. */
#include "trace/analysis.h"

#include "trace/series.h"
#include "trace/verdict.h"

/* What a change is of. Each kind comes in time order, more or less, which is what a series sorts quickly. */
typedef enum { RUNNING, TRAVELLING, READY, PAUSED, N_QUANTITIES } Quantity;

/* When each quantity goes up by one, and when down. */
typedef struct {
    ThSeries rises[N_QUANTITIES], falls[N_QUANTITIES];
    ThTime end;
} Changes;

static ThTime duration_of(const ThTrace *trace, const ThTraceTask *task)
{
    return task->kind == TH_TRACE_CALL && task->start != TH_NEVER ? MIN(task->end, trace->end) - task->start
                                                                  : 0;
}

static void add_up_work(ThAnalysis *analysis, const ThTrace *trace)
{
    for (int number = 0; number < (int)trace->tasks->len; number++) {
        const ThTraceTask *task = th_trace_task(trace, number);
        if (task->kind != TH_TRACE_CALL)
            continue;
        ThStepTime *step = &g_array_index(analysis->steps, ThStepTime, task->step);
        step->calls += task->end != TH_NEVER && !task->failed && !task->is_reused;
        step->reused += task->is_reused;
        step->time += duration_of(trace, task) * (1 + task->n_more_lanes);
        analysis->work += duration_of(trace, task) * (1 + task->n_more_lanes);
    }
}

/* The dependency at the end of the longest chain, or TH_NONE. */
static int longest_before(const ThTrace *trace, const ThTraceTask *task, const ThTime *lengths)
{
    int longest = TH_NONE;

    for (int edge = task->first_edge; edge < task->first_edge + task->n_edges; edge++) {
        int from = th_trace_edge(trace, edge)->from;
        if (longest == TH_NONE || lengths[from] > lengths[longest])
            longest = from;
    }
    return longest;
}

static int compare_numbers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* Whether that attempt had been given up by the time of the task. */
static bool has_rolled_back(const ThTrace *trace, int attempt, int task)
{
    return attempt < (int)trace->rollbacks->len && th_trace_rollback(trace, attempt)->n_tasks <= task;
}

/* What a rollback restored has no maker in the trace, so the longest chain so far stands for it. */
static void find_critical_path(ThAnalysis *analysis, const ThTrace *trace)
{
    g_autofree ThTime *lengths = g_new0(ThTime, trace->tasks->len + 1);
    g_autofree int *befores = g_new(int, trace->tasks->len + 1);
    int last = TH_NONE, restored = TH_NONE;

    for (int number = 0, attempt = 0; number < (int)trace->tasks->len; number++) {
        const ThTraceTask *task = th_trace_task(trace, number);
        for (; has_rolled_back(trace, attempt, number); attempt++)
            restored = last;
        int before = befores[number] = task->n_edges > 0 ? longest_before(trace, task, lengths) : restored;
        lengths[number] = (before == TH_NONE ? 0 : lengths[before]) + duration_of(trace, task);
        if (lengths[number] > analysis->critical_path) {
            analysis->critical_path = lengths[number];
            last = number;
        }
    }
    for (; last != TH_NONE; last = befores[last]) {
        const ThTraceTask *task = th_trace_task(trace, last);
        if (task->kind != TH_TRACE_CALL || task->is_reused)
            continue;
        g_array_append_val(analysis->critical_tasks, last);
        g_array_index(analysis->steps, ThStepTime, task->step).critical_time += duration_of(trace, task);
    }
    g_array_sort(analysis->critical_tasks, compare_numbers);
}

static void add_stretch(Changes *changes, Quantity quantity, ThTime start, ThTime end)
{
    if (start >= MIN(end, changes->end))
        return;
    th_series_add(&changes->rises[quantity], start);
    th_series_add(&changes->falls[quantity], MIN(end, changes->end));
}

/* A call counts as ready once the calls that it depends on have ended: all that the runtime takes after that,
 * even to find the call, is overhead. */
static void list_changes(Changes *changes, const ThTrace *trace)
{
    g_autofree ThTime *ends = g_new0(ThTime, trace->tasks->len + 1);
    g_autofree ThTime *departures = g_new0(ThTime, trace->tasks->len + 1);
    g_autofree ThTime *arrivals = g_new0(ThTime, trace->tasks->len + 1);

    for (int i = (int)trace->transfers->len - 1; i >= 0; i--) {
        const ThTraceTransfer *transfer = th_trace_transfer(trace, i);
        if (transfer->task == TH_NONE || transfer->departure == TH_NEVER)
            continue;
        departures[transfer->task] = transfer->departure;
        arrivals[transfer->task] = MAX(arrivals[transfer->task], transfer->arrival);
    }
    for (int number = 0, attempt = 0; number < (int)trace->tasks->len; number++) {
        while (has_rolled_back(trace, attempt, number))
            attempt++;
        const ThTraceTask *task = th_trace_task(trace, number);
        int latest = longest_before(trace, task, ends);
        ThTime ready = latest != TH_NONE ? ends[latest]
                       : attempt > 0     ? th_trace_rollback(trace, attempt - 1)->time
                                         : 0;
        ThTime given_up =
            attempt < (int)trace->rollbacks->len ? th_trace_rollback(trace, attempt)->time : TH_NEVER;
        bool is_call = task->kind == TH_TRACE_CALL;

        ends[number] = !is_call ? ready : task->failed ? TH_NEVER : task->end;
        add_stretch(changes, TRAVELLING, MAX(ready, departures[number]),
                    MIN(MAX(task->fed, arrivals[number]), given_up));
        for (int slot = 0; is_call && slot <= task->n_more_lanes; slot++) {
            add_stretch(changes, READY, ready, MIN(task->start, given_up));
            add_stretch(changes, RUNNING, task->start, task->end);
        }
    }
    for (int i = 0; i < (int)trace->pauses->len; i++)
        add_stretch(changes, PAUSED, th_trace_pause(trace, i)->start, th_trace_pause(trace, i)->end);
}

/* Passes the times in a series up to `now`, and brings `next` down to the first one left. Returns how many
 * have been passed in all. */
static int64_t pass(const ThSeries *series, guint *place, ThTime now, ThTime *next)
{
    while (*place < series->n_settled && g_array_index(series->times, ThTime, *place) <= now)
        ++*place;
    if (*place < series->n_settled)
        *next = MIN(*next, g_array_index(series->times, ThTime, *place));
    return *place;
}

static void account_for_idleness(ThAnalysis *analysis, const ThTrace *trace)
{
    Changes changes = {.end = trace->elapsed};
    guint rises[N_QUANTITIES] = {0}, falls[N_QUANTITIES] = {0};
    double paused = 0;

    list_changes(&changes, trace);
    for (int i = 0; i < N_QUANTITIES; i++) {
        th_series_settle(&changes.rises[i]);
        th_series_settle(&changes.falls[i]);
    }
    for (ThTime now = 0, next; now < changes.end; now = next) {
        int64_t counts[N_QUANTITIES];
        next = changes.end;
        for (int i = 0; i < N_QUANTITIES; i++)
            counts[i] = pass(&changes.rises[i], &rises[i], now, &next) -
                        pass(&changes.falls[i], &falls[i], now, &next);

        int64_t idle = MAX(trace->n_slots - counts[RUNNING], 0);
        int64_t unblocked = MIN(idle, counts[READY]);
        int64_t starved = MIN(unblocked, counts[TRAVELLING]);
        if (counts[PAUSED] > 0) {
            paused += (double)idle * (double)(next - now) / trace->n_slots;
            continue;
        }
        analysis->lost_to_transfers += starved * (next - now);
        analysis->lost_to_overhead += (unblocked - starved) * (next - now);
        analysis->lost_to_waiting += (idle - unblocked) * (next - now);
    }
    for (int i = 0; i < N_QUANTITIES; i++) {
        th_series_clear(&changes.rises[i]);
        th_series_clear(&changes.falls[i]);
    }

    /* A call that was stepped through counts as spread over the slots, but no run beats its critical path. */
    ThTime unpaused = changes.end - (ThTime)paused;
    analysis->elapsed = paused > 0 ? MAX(unpaused, analysis->critical_path) : unpaused;
    analysis->lost_to_waiting += (analysis->elapsed - unpaused) * trace->n_slots;
}

ThAnalysis *th_analyse(const ThTrace *trace)
{
    ThAnalysis *analysis = g_atomic_rc_box_new(ThAnalysis);

    *analysis = (ThAnalysis){
        .n_hosts = (int)trace->hosts->len,
        .n_slots = trace->n_slots,
        .calls = trace->n_calls,
        .bytes_between_hosts = trace->bytes_between_hosts,
        .critical_tasks = g_array_new(FALSE, FALSE, sizeof(int)),
        .steps = g_array_set_size(g_array_new(FALSE, TRUE, sizeof(ThStepTime)), trace->steps->len),
    };
    add_up_work(analysis, trace);
    find_critical_path(analysis, trace);
    account_for_idleness(analysis, trace);
    if (analysis->work > 0 && analysis->elapsed > 0) {
        analysis->speedup = (double)analysis->work / (double)analysis->elapsed;
        analysis->parallelism = (double)analysis->work / (double)analysis->critical_path;
        analysis->possible_speedup = MAX(MIN(analysis->parallelism, trace->n_slots), analysis->speedup);
    }
    th_give_verdict(analysis, trace);
    return analysis;
}

static void clear_analysis(void *data)
{
    ThAnalysis *analysis = data;

    g_array_unref(analysis->critical_tasks);
    g_array_unref(analysis->steps);
    g_free(analysis->verdict);
}

ThAnalysis *th_analysis_ref(ThAnalysis *analysis)
{
    return g_atomic_rc_box_acquire(analysis);
}

void th_analysis_unref(ThAnalysis *analysis)
{
    g_atomic_rc_box_release_full(analysis, clear_analysis);
}

bool th_analysis_is_critical(const ThAnalysis *analysis, int task)
{
    return g_array_binary_search(analysis->critical_tasks, &task, compare_numbers, NULL);
}
