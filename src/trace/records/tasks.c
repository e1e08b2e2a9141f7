/* The graph as it unfolds, and its tasks as they run or are held up. */
#include "trace/records/records.h"

#include "protocol/messages.h"

#define DEEPEST_BLOCK ((TH_MAX_BLOCK_DEPTH + 1) * (TH_MAX_CALL_DEPTH + 1))

/* A frame must be one of the block that the step is in, or of a call of its graph. */
static bool is_misplaced(const ThTrace *trace, int step, int frame)
{
    if (step == TH_NONE)
        return false;

    const ThTraceStep *record = th_trace_step(trace, step);
    int block_step =
        frame == TH_NONE ? TH_NONE : th_trace_block(trace, th_trace_frame(trace, frame)->block)->step;
    if (record->parent != TH_NONE)
        return record->parent != block_step;
    return record->graph != (block_step == TH_NONE ? 0 : th_trace_step(trace, block_step)->callee);
}

void th_take_block(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    ThTraceBlock block = {.step = th_field_number(fields, trace->steps)};

    block.frame = th_field_optional(fields, trace->frames);
    block.n_planned = th_field(fields, TH_NONE, INT64_MAX);
    if (fields->next < fields->end)
        block.n_earlier = th_field(fields, 0, MIN(INT64_MAX - MAX(block.n_planned, 0), TH_TRACE_LATEST_TIME));
    block.depth = block.frame == TH_NONE
                      ? 0
                      : th_trace_block(trace, th_trace_frame(trace, block.frame)->block)->depth + 1;
    if (fields->bad ||
        (fields->bad = is_misplaced(trace, block.step, block.frame) || block.depth > DEEPEST_BLOCK))
        return;

    ThStepIndex *index = th_step_index(store, block.step);
    if (index->first_block == TH_NONE)
        index->first_block = (int)trace->blocks->len;
    if (th_trace_step(trace, block.step)->kind == TH_STEP_GRAPH)
        th_add_moment(&index->invocations, trace->end, (int)trace->blocks->len, 0);
    block.frames = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_val(trace->blocks, block);
}

void th_take_frame(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    ThTraceFrame frame = {.start = TH_NEVER, .end = TH_NEVER, .host = TH_NONE};
    int number = (int)trace->frames->len;

    frame.block = th_field_number(fields, trace->blocks);
    frame.index = th_field(fields, INT64_MIN, INT64_MAX);
    if (fields->bad)
        return;
    g_array_append_val(th_trace_block(trace, frame.block)->frames, number);
    g_array_append_val(trace->frames, frame);
    g_array_append_vals(store->frame_ends, &(ThTime){0}, 1);
}

static void take_reads(ThTraceStore *store, ThFields *fields, int task)
{
    for (int64_t n_left = th_field(fields, 0, INT32_MAX); n_left > 0 && !fields->bad; n_left--) {
        int back = (int)th_field(fields, 0, task + 1);
        ThTraceRead read = {task, back > 0 ? task - back : TH_NONE, th_field(fields, 1, INT64_MAX)};
        size_t length;

        read.piece_bytes = th_field(fields, 1, TH_TRACE_MOST_BYTES);
        read.bytes.lo = th_field(fields, 0, read.piece_bytes);
        read.bytes.hi = read.bytes.lo + th_field(fields, 1, read.piece_bytes - read.bytes.lo + 1);
        const char *name = th_field_bytes(fields, &length);
        g_autofree char *variable = g_utf8_make_valid(name, (gssize)length);
        read.variable = g_string_chunk_insert_const(store->strings, variable);
        g_array_append_val(store->public.reads, read);
    }
}

void th_take_task(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    int number = (int)trace->tasks->len;
    ThTraceTask task = {.ready = TH_NEVER, .start = TH_NEVER, .end = TH_NEVER, .lane = TH_NONE};

    task.kind = (uint8_t)th_field(fields, 0, TH_N_TRACE_KINDS);
    task.step = task.kind == TH_TRACE_CALL || task.kind == TH_TRACE_ASSIGNMENT
                    ? th_field_number(fields, trace->steps)
                    : th_field_optional(fields, trace->steps);
    task.frame = th_field_optional(fields, trace->frames);
    task.known = th_field_time(store, fields);
    task.first_edge = (int)trace->edges->len;
    task.n_edges = (int)th_field(fields, 0, INT32_MAX - task.first_edge);
    for (int i = 0; i < task.n_edges && !fields->bad; i++) {
        ThTraceEdge edge = {.from = number - (int)th_field(fields, 1, number + 1), .to = number};
        edge.bytes = th_field(fields, 0, TH_TRACE_MOST_BYTES);
        g_array_append_val(trace->edges, edge);
    }
    guint n_reads = trace->reads->len;
    if (fields->next < fields->end)
        take_reads(store, fields, number);
    if (fields->bad || (fields->bad = is_misplaced(trace, task.step, task.frame))) {
        g_array_set_size(trace->reads, n_reads);
        g_array_set_size(trace->edges, (guint)task.first_edge);
        return;
    }
    g_array_append_val(trace->tasks, task);
    th_progress_add(store);
}

int th_first_live_task(const ThTrace *trace)
{
    return trace->rollbacks->len > 0 ? th_trace_rollback(trace, (int)trace->rollbacks->len - 1)->n_tasks : 0;
}

/* Only a call or a built-in task is started or ended by a record, and only once. */
static int read_open_task(ThTraceStore *store, ThFields *fields)
{
    int number = th_field_number(fields, store->public.tasks);
    const ThTraceTask *task = fields->bad ? NULL : th_trace_task(&store->public, number);

    fields->bad |= task && (task->kind > TH_TRACE_BUILTIN || task->end != TH_NEVER ||
                            number < th_first_live_task(&store->public));
    return number;
}

void th_take_lanes(ThTraceStore *store, ThFields *fields)
{
    int number = read_open_task(store, fields), count = 0, lanes[TH_MAX_SLOTS];

    for (; !fields->bad && fields->next < fields->end && count < TH_MAX_SLOTS - 1; count++) {
        lanes[count] = th_field_number(fields, store->public.lanes);
        fields->bad |= count > 0 && lanes[count] <= lanes[count - 1];
    }
    if (fields->bad || th_trace_task(&store->public, number)->lane != TH_NONE)
        return;
    th_trace_task(&store->public, number)->n_more_lanes = (uint8_t)count;
    g_array_index(store->task_indexes, ThTaskIndex, number).more_lanes = (int)store->more_lanes->len;
    g_array_append_vals(store->more_lanes, lanes, (guint)count);
}

void th_take_peak(ThTraceStore *store, ThFields *fields)
{
    int step = th_field_number(fields, store->public.steps);
    int64_t bytes = th_field(fields, 0, TH_TRACE_MOST_BYTES);

    if (!fields->bad)
        th_trace_step(&store->public, step)->peak_memory = bytes;
}

void th_take_started(ThTraceStore *store, ThFields *fields)
{
    int task = read_open_task(store, fields);
    int lane = th_field_number(fields, store->public.lanes);
    ThTime time = th_field_time(store, fields);

    if (!fields->bad)
        th_progress_start(store, task, lane, time);
}

void th_take_ended(ThTraceStore *store, ThFields *fields)
{
    int task = read_open_task(store, fields);
    int lane = th_field_optional(fields, store->public.lanes);
    ThTime start = th_field_time(store, fields);
    ThTime duration = th_field(fields, 0, TH_TRACE_LATEST_TIME - start);
    ThTime fed = th_field(fields, 0, TH_TRACE_LATEST_TIME);
    bool failed = th_field_flag(fields);

    if (fields->bad || (fields->bad = lane == TH_NONE && !failed &&
                                      th_trace_task(&store->public, task)->kind == TH_TRACE_CALL))
        return;
    th_progress_start(store, task, lane, start);
    ThTraceTask *record = th_trace_task(&store->public, task);
    record->fed = MIN(fed, record->start);
    th_progress_end(store, task, th_note_trace_time(store, fields, MAX(start + duration, record->start)),
                    failed);
}

void th_take_reused(ThTraceStore *store, ThFields *fields)
{
    int number = read_open_task(store, fields);
    ThTime time = th_field_time(store, fields);
    ThTraceTask *task = fields->bad ? NULL : th_trace_task(&store->public, number);

    if (!task || (fields->bad = task->kind != TH_TRACE_CALL || task->start != TH_NEVER))
        return;
    task->is_reused = true;
    th_series_add(&th_step_index(store, task->step)->reused, time);
    th_progress_start(store, number, TH_NONE, time);
    th_progress_end(store, number, time, false);
}

void th_take_failed_try(ThTraceStore *store, ThFields *fields)
{
    int task = read_open_task(store, fields);
    ThTime time = th_field_time(store, fields);
    bool is_taken = th_field_flag(fields);

    if (fields->bad)
        return;
    if (!is_taken) {
        th_progress_take_back(store, task);
        return;
    }
    th_progress_start(store, task, TH_NONE, time);
    ThTraceTask *record = th_trace_task(&store->public, task);
    record->is_taken = true;
    store->public.n_taken_failures++;
    th_progress_end(store, task, MAX(time, record->start), false);
}

void th_take_pause(ThTraceStore *store, ThFields *fields)
{
    GArray *pauses = store->public.pauses;
    ThTracePause *last = pauses->len > 0 ? th_trace_pause(&store->public, (int)pauses->len - 1) : NULL;
    ThTime time = th_field_time(store, fields);
    bool paused = th_field_flag(fields);
    bool was_paused = last && last->end == TH_NEVER;

    if ((fields->bad |= paused == was_paused || (last && time < (was_paused ? last->start : last->end))))
        return;
    if (paused)
        g_array_append_vals(pauses, &(ThTracePause){time, TH_NEVER}, 1);
    else if (last && last->start < time)
        last->end = time;
    else
        g_array_set_size(pauses, pauses->len - 1);
}

void th_take_halt(ThTraceStore *store, ThFields *fields)
{
    ThTraceHalt halt = {.end = TH_NEVER, .task = read_open_task(store, fields)};
    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(ThTraceArgument));

    halt.lane = th_field_number(fields, store->public.lanes);
    halt.start = th_field_time(store, fields);
    halt.at_breakpoint = th_field_flag(fields);
    for (int64_t n_left = th_field(fields, 0, TH_MAX_ARGUMENTS + 1); n_left > 0; n_left--) {
        ThTraceArgument argument = {.name = th_field_text(store, fields)};
        argument.section = th_field_text(store, fields);
        argument.value = th_field_text(store, fields);
        g_array_append_val(arguments, argument);
    }
    if (fields->bad)
        return;
    halt.arguments = g_steal_pointer(&arguments);
    g_array_append_val(store->public.halts, halt);
}

void th_take_release(ThTraceStore *store, ThFields *fields)
{
    int task = th_field_number(fields, store->public.tasks);
    ThTime time = th_field_time(store, fields);

    for (int i = (int)store->public.halts->len - 1; i >= 0 && !fields->bad; i--) {
        if (th_trace_halt(&store->public, i)->task == task) {
            th_trace_halt(&store->public, i)->end = time;
            return;
        }
    }
}
