/* Each record is read whole and checked before any of it is added, so a damaged trace is sound up to there.
 */
#include "trace/trace-private.h"

#include "coordinator/error.h"
#include "protocol/messages.h"

#include <glib/gi18n.h>

/* Nine years, and a petabyte. */
#define LATEST_TIME ((int64_t)1 << 58)
#define MOST_BYTES ((int64_t)1 << 50)

#define DEEPEST_BLOCK ((TH_MAX_BLOCK_DEPTH + 1) * (TH_MAX_CALL_DEPTH + 1))

static int read_number(ThFields *fields, const GArray *array)
{
    return (int)th_field(fields, 0, array->len);
}

static int read_optional(ThFields *fields, const GArray *array)
{
    return (int)th_field(fields, TH_NONE, array->len);
}

static ThTime note_time(ThTraceStore *store, const ThFields *fields, ThTime time)
{
    if (!fields->bad)
        store->public.end = MAX(store->public.end, time);
    return time;
}

static ThTime read_time(ThTraceStore *store, ThFields *fields)
{
    return note_time(store, fields, th_field(fields, 0, LATEST_TIME));
}

static bool read_flag(ThFields *fields)
{
    return th_field(fields, 0, 2) != 0;
}

static const char *keep_text(ThTraceStore *store, const char *text, size_t bytes)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)bytes);
    return g_string_chunk_insert(store->strings, valid);
}

static const char *read_text(ThTraceStore *store, ThFields *fields)
{
    size_t bytes;
    const char *text = th_field_bytes(fields, &bytes);

    return keep_text(store, text, bytes);
}

static const char *read_path(ThTraceStore *store, ThFields *fields)
{
    size_t bytes;
    const char *path = th_field_bytes(fields, &bytes);

    return g_string_chunk_insert_len(store->strings, path, (gssize)bytes);
}

static GBytes *read_file(ThFields *fields)
{
    size_t bytes;
    const char *contents = th_field_bytes(fields, &bytes);

    return g_bytes_new(contents, bytes);
}

ThMoment *th_add_moment(GArray **moments, ThTime time, int number, int64_t amount)
{
    if (!*moments)
        *moments = g_array_new(FALSE, FALSE, sizeof(ThMoment));

    ThMoment last =
        (*moments)->len > 0 ? g_array_index(*moments, ThMoment, (*moments)->len - 1) : (ThMoment){0};
    ThMoment moment = {MAX(time, last.time), last.total + amount, number};
    g_array_append_val(*moments, moment);
    return &g_array_index(*moments, ThMoment, (*moments)->len - 1);
}

static void take_program(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;

    if (trace->program) {
        fields->bad = true;
        return;
    }
    trace->serial = read_flag(fields);
    trace->program_path = read_path(store, fields);
    trace->program_name = read_text(store, fields);
    trace->program = read_file(fields);
    trace->pool = read_file(fields);
    g_array_append_vals(trace->graphs, &(ThTraceGraph){trace->program_path, "", g_bytes_ref(trace->program)},
                        1);
}

static void take_graph(ThTraceStore *store, ThFields *fields)
{
    GArray *graphs = store->public.graphs;

    th_field(fields, MAX(graphs->len, 1), graphs->len + 1);
    ThTraceGraph graph = {.path = read_path(store, fields)};
    graph.prefix = read_text(store, fields);
    graph.text = read_file(fields);
    if (fields->bad)
        g_bytes_unref(graph.text);
    else
        g_array_append_val(graphs, graph);
}

static void take_host(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    ThTraceHost host = {.architecture = "", .first_lane = (int)trace->lanes->len};

    host.slots = (int)th_field(fields, 0, TH_MAX_SLOTS + 1);
    host.n_lanes = (int)th_field(fields, MAX(host.slots, 1), host.slots + 2);
    host.name = read_text(store, fields);
    host.speed = (double)th_field(fields, 0, INT64_MAX) / 1000;
    if ((fields->bad |= trace->hosts->len == TH_MAX_PREDICTED_HOSTS))
        return;
    for (int slot = 0; slot < host.n_lanes; slot++) {
        g_array_append_vals(trace->lanes, &(ThTraceLane){(int)trace->hosts->len, slot, slot >= host.slots},
                            1);
        g_array_append_vals(store->lane_indexes, &(ThLaneIndex){.running = TH_NONE}, 1);
    }
    g_array_append_val(trace->hosts, host);
    g_array_append_vals(store->host_indexes, &(ThHostIndex){.open_loss = TH_NONE}, 1);
    trace->n_slots += host.slots;
}

static void take_capacity(ThTraceStore *store, ThFields *fields)
{
    int from = read_number(fields, store->public.hosts);
    int to = read_number(fields, store->public.hosts);
    ThTraceCapacity capacity = {.latency = th_field(fields, 0, LATEST_TIME)};

    capacity.bandwidth = (double)th_field(fields, 1, MOST_BYTES);
    capacity.contended_latency = th_field(fields, 0, LATEST_TIME);
    capacity.contended_bandwidth = (double)th_field(fields, 1, MOST_BYTES);
    if (!fields->bad)
        g_hash_table_insert(store->capacities, th_host_pair(from, to), g_memdup2(&capacity, sizeof capacity));
}

static void take_step(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    ThTraceStep step = {.kind = (ThStepKind)th_field(fields, TH_STEP_CALL, TH_STEP_GRAPH + 1),
                        .callee = TH_NONE};
    int depth = 0;

    step.parent = read_optional(fields, trace->steps);
    step.id = read_text(store, fields);
    step.routine = read_text(store, fields);
    step.index = read_text(store, fields);
    if (fields->next < fields->end) {
        step.graph = read_number(fields, trace->graphs);
        step.callee = read_optional(fields, trace->graphs);
    }
    step.is_local = fields->next < fields->end && read_flag(fields);
    fields->bad |= (step.kind == TH_STEP_GRAPH) != (step.callee != TH_NONE);
    for (int outer = step.parent; outer != TH_NONE; outer = th_trace_step(trace, outer)->parent)
        depth++;
    if ((fields->bad |= depth > TH_MAX_BLOCK_DEPTH))
        return;

    step.rank = store->n_of_kind[step.kind]++;
    g_hash_table_insert(store->step_numbers, (void *)step.id, GUINT_TO_POINTER(trace->steps->len));
    g_array_append_val(trace->steps, step);
    g_array_append_vals(store->step_indexes, &(ThStepIndex){.first_block = TH_NONE}, 1);
    for (int outer = (int)trace->steps->len - 1; outer != TH_NONE;
         outer = th_trace_step(trace, outer)->parent) {
        th_step_index(store, outer)->end = (int)trace->steps->len;
        th_step_index(store, outer)->has_calls |= step.kind == TH_STEP_CALL || step.kind == TH_STEP_GRAPH;
    }
}

static void add_line(ThTraceStore *store, ThTraceLine line)
{
    GArray *lines = store->public.lines;

    if (lines->len > 0)
        line.time = MAX(line.time, th_trace_line(&store->public, (int)lines->len - 1)->time);
    g_array_append_val(lines, line);
}

static void take_host_ready(ThTraceStore *store, ThFields *fields)
{
    int host = read_number(fields, store->public.hosts);
    ThTime time = read_time(store, fields);
    const char *architecture = read_text(store, fields);

    if (fields->bad)
        return;
    th_trace_host(&store->public, host)->architecture = architecture;
    ThHostIndex *index = &g_array_index(store->host_indexes, ThHostIndex, host);
    if (index->open_loss == TH_NONE)
        return;
    ThTraceLoss *loss = th_trace_loss(&store->public, index->open_loss);
    loss->end = MAX(time, loss->start);
    index->open_loss = TH_NONE;
    add_line(store, (ThTraceLine){time, _("The host is back."), TH_VOICE_EVENT, host, TH_NONE});
}

static void take_host_lost(ThTraceStore *store, ThFields *fields)
{
    int host = read_number(fields, store->public.hosts);
    ThTime time = read_time(store, fields);

    if (fields->bad ||
        (fields->bad = g_array_index(store->host_indexes, ThHostIndex, host).open_loss != TH_NONE))
        return;
    g_array_index(store->host_indexes, ThHostIndex, host).open_loss = (int)store->public.losses->len;
    g_array_append_vals(store->public.losses, &(ThTraceLoss){time, TH_NEVER, host}, 1);
    add_line(store, (ThTraceLine){time, _("The host was lost."), TH_VOICE_EVENT, host, TH_NONE});
}

static int first_live_task(const ThTrace *trace)
{
    return trace->rollbacks->len > 0 ? th_trace_rollback(trace, (int)trace->rollbacks->len - 1)->n_tasks : 0;
}

/* Every host starts afresh, with nothing in its store or on its way. */
static void take_rollback(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    ThTime time = read_time(store, fields);

    if (fields->bad)
        return;
    th_progress_give_up(store, first_live_task(trace), time);
    g_array_append_vals(trace->rollbacks, &(ThTraceRollback){time, (int)trace->tasks->len}, 1);
    store->has_finished = false;
    for (guint host = 0; host < trace->hosts->len; host++)
        th_add_moment(&g_array_index(store->host_indexes, ThHostIndex, host).memory, time, 0, 0)->total = 0;
    for (guint link = 0; link < trace->links->len; link++) {
        GArray *travelling = g_array_index(store->link_indexes, ThLinkIndex, link).travelling;
        while (travelling->len > 0)
            th_trace_transfer(trace, g_array_index(travelling, int, --travelling->len))->departure = TH_NEVER;
    }
    for (int i = 0; i < (int)trace->halts->len; i++)
        th_trace_halt(trace, i)->end = MIN(th_trace_halt(trace, i)->end, time);
    add_line(store, (ThTraceLine){time, _("The hosts start again, from what the run has saved."),
                                  TH_VOICE_EVENT, TH_NONE, TH_NONE});
}

static void take_prediction(ThTraceStore *store, ThFields *fields)
{
    ThShapeOfNetwork shape = (ThShapeOfNetwork)th_field(fields, 0, TH_N_NETWORK_SHAPES);
    int dimensions = (int)th_field(fields, 1, TH_MAX_DIMENSIONS + 1);
    const char *text = read_text(store, fields);

    if (fields->bad)
        return;
    store->public.prediction = text;
    store->public.topology = (ThTopology){shape, .dimensions = dimensions};
}

static void take_start(ThTraceStore *store, ThFields *fields)
{
    store->public.started_at = th_field(fields, 0, LATEST_TIME);
    fields->bad |= !store->public.program || store->public.n_slots == 0;
    store->public.has_started = !fields->bad;
    if (!fields->bad)
        store->public.topology = th_topology_of(store->public.topology.shape, (int)store->public.hosts->len,
                                                store->public.topology.dimensions);
}

static void take_now(ThTraceStore *store, ThFields *fields)
{
    read_time(store, fields);
}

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

static void take_block(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    ThTraceBlock block = {.step = read_number(fields, trace->steps)};

    block.frame = read_optional(fields, trace->frames);
    block.n_planned = th_field(fields, TH_NONE, INT64_MAX);
    if (fields->next < fields->end)
        block.n_earlier = th_field(fields, 0, MIN(INT64_MAX - MAX(block.n_planned, 0), LATEST_TIME));
    block.depth = block.frame == TH_NONE
                      ? 0
                      : th_trace_block(trace, th_trace_frame(trace, block.frame)->block)->depth + 1;
    if (fields->bad ||
        (fields->bad = is_misplaced(trace, block.step, block.frame) || block.depth > DEEPEST_BLOCK))
        return;

    ThStepIndex *index = th_step_index(store, block.step);
    if (index->first_block == TH_NONE)
        index->first_block = (int)trace->blocks->len;
    block.frames = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_append_val(trace->blocks, block);
}

static void take_frame(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    ThTraceFrame frame = {.start = TH_NEVER, .end = TH_NEVER, .host = TH_NONE};
    int number = (int)trace->frames->len;

    frame.block = read_number(fields, trace->blocks);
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

        read.piece_bytes = th_field(fields, 1, MOST_BYTES);
        read.bytes.lo = th_field(fields, 0, read.piece_bytes);
        read.bytes.hi = read.bytes.lo + th_field(fields, 1, read.piece_bytes - read.bytes.lo + 1);
        const char *name = th_field_bytes(fields, &length);
        g_autofree char *variable = g_utf8_make_valid(name, (gssize)length);
        read.variable = g_string_chunk_insert_const(store->strings, variable);
        g_array_append_val(store->public.reads, read);
    }
}

static void take_task(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    int number = (int)trace->tasks->len;
    ThTraceTask task = {.ready = TH_NEVER, .start = TH_NEVER, .end = TH_NEVER, .lane = TH_NONE};

    task.kind = (uint8_t)th_field(fields, 0, TH_N_TRACE_KINDS);
    task.step = task.kind == TH_TRACE_CALL || task.kind == TH_TRACE_ASSIGNMENT
                    ? read_number(fields, trace->steps)
                    : read_optional(fields, trace->steps);
    task.frame = read_optional(fields, trace->frames);
    task.known = read_time(store, fields);
    task.first_edge = (int)trace->edges->len;
    task.n_edges = (int)th_field(fields, 0, INT32_MAX - task.first_edge);
    for (int i = 0; i < task.n_edges && !fields->bad; i++) {
        ThTraceEdge edge = {.from = number - (int)th_field(fields, 1, number + 1), .to = number};
        edge.bytes = th_field(fields, 0, MOST_BYTES);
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

/* Only a call or a chore is started or ended by a record, and only once. */
static int read_open_task(ThTraceStore *store, ThFields *fields)
{
    int number = read_number(fields, store->public.tasks);
    const ThTraceTask *task = fields->bad ? NULL : th_trace_task(&store->public, number);

    fields->bad |= task && (task->kind > TH_TRACE_CHORE || task->end != TH_NEVER ||
                            number < first_live_task(&store->public));
    return number;
}

static void take_started(ThTraceStore *store, ThFields *fields)
{
    int task = read_open_task(store, fields);
    int lane = read_number(fields, store->public.lanes);
    ThTime time = read_time(store, fields);

    if (!fields->bad)
        th_progress_start(store, task, lane, time);
}

static void take_ended(ThTraceStore *store, ThFields *fields)
{
    int task = read_open_task(store, fields);
    int lane = read_optional(fields, store->public.lanes);
    ThTime start = read_time(store, fields);
    ThTime duration = th_field(fields, 0, LATEST_TIME - start);
    ThTime fed = th_field(fields, 0, LATEST_TIME);
    bool failed = read_flag(fields);

    if (fields->bad || (fields->bad = lane == TH_NONE && !failed &&
                                      th_trace_task(&store->public, task)->kind == TH_TRACE_CALL))
        return;
    th_progress_start(store, task, lane, start);
    ThTraceTask *record = th_trace_task(&store->public, task);
    record->fed = MIN(fed, record->start);
    th_progress_end(store, task, note_time(store, fields, MAX(start + duration, record->start)), failed);
}

static void take_transfer(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    ThTraceTransfer transfer = {TH_NEVER, TH_NEVER, .from = read_number(fields, trace->hosts)};
    ThSpan box[TH_MAX_RANK];
    size_t length;

    transfer.via = transfer.from;
    transfer.to = read_number(fields, trace->hosts);
    transfer.bytes = th_field(fields, 0, MIN(MOST_BYTES, INT64_MAX - trace->bytes_between_hosts));
    transfer.maker = read_optional(fields, trace->tasks);
    transfer.task = read_optional(fields, trace->tasks);
    const char *name = th_field_bytes(fields, &length);
    int rank = (int)th_field(fields, 0, TH_MAX_RANK + 1);
    for (int d = 0; d < rank; d++) {
        box[d].lo = th_field(fields, 0, INT64_MAX);
        box[d].hi = th_field(fields, box[d].lo, INT64_MAX);
    }
    if ((fields->bad |= transfer.from == transfer.to))
        return;

    g_autofree char *variable = length > 0 ? g_utf8_make_valid(name, (gssize)length) : g_strdup(_("a value"));
    g_autofree char *section =
        th_format_section(variable, box, length > 0 && !trace->prediction ? rank : 0, 0);
    transfer.variable = g_string_chunk_insert_const(store->strings, variable);
    transfer.section = g_string_chunk_insert(store->strings, section);
    g_array_append_val(trace->transfers, transfer);
    trace->bytes_between_hosts += transfer.bytes;
}

static ThLinkIndex *link_for(ThTraceStore *store, const ThTraceTransfer *transfer)
{
    void *pair = th_host_pair(transfer->from, transfer->to);
    guint place = GPOINTER_TO_UINT(g_hash_table_lookup(store->link_places, pair));

    if (place == 0) {
        g_array_append_vals(store->public.links, &(ThTraceLink){transfer->from, transfer->to}, 1);
        g_array_append_vals(store->link_indexes,
                            &(ThLinkIndex){g_array_new(FALSE, FALSE, sizeof(ThMoment)),
                                           g_array_new(FALSE, FALSE, sizeof(int))},
                            1);
        place = store->link_indexes->len;
        g_hash_table_insert(store->link_places, pair, GUINT_TO_POINTER(place));
    }
    return &g_array_index(store->link_indexes, ThLinkIndex, place - 1);
}

static void take_moved(ThTraceStore *store, ThFields *fields)
{
    int number = read_number(fields, store->public.transfers);
    ThTime departure = read_time(store, fields);
    ThTime arrival = note_time(store, fields, th_field(fields, TH_NONE, LATEST_TIME));
    int via = fields->next < fields->end ? read_number(fields, store->public.hosts) : TH_NONE;
    ThTraceTransfer *transfer = fields->bad ? NULL : th_trace_transfer(&store->public, number);

    if (!transfer ||
        (fields->bad = transfer->arrival != TH_NEVER || (arrival != TH_NONE && arrival < departure)))
        return;
    ThLinkIndex *link = link_for(store, transfer);
    for (guint i = 0; i < link->travelling->len; i++) {
        if (g_array_index(link->travelling, int, i) == number)
            g_array_remove_index(link->travelling, i);
    }
    transfer->departure = departure;
    transfer->via = via == TH_NONE ? transfer->from : via;
    if (arrival == TH_NONE)
        g_array_append_val(link->travelling, number);
    else
        transfer->arrival = th_add_moment(&link->arrived, arrival, number, transfer->bytes)->time;
}

static void take_memory(ThTraceStore *store, ThFields *fields)
{
    int host = read_number(fields, store->public.hosts);
    ThTime time = th_field(fields, 0, LATEST_TIME);
    int64_t bytes = th_field(fields, 0, MOST_BYTES);

    if (fields->bad)
        return;
    ThHostIndex *index = &g_array_index(store->host_indexes, ThHostIndex, host);
    th_add_moment(&index->memory, time, 0, 0)->total = bytes;
    index->peak_memory = MAX(index->peak_memory, bytes);
}

static void take_lines(ThTraceStore *store, ThFields *fields, ThTraceLine line)
{
    size_t bytes;

    for (const char *text = th_field_bytes(fields, &bytes), *end = text + bytes;
         text < end && !fields->bad;) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        size_t length = (size_t)((newline ? newline : end) - text);
        line.text = keep_text(store, text, length);
        add_line(store, line);
        text += length + (newline != NULL);
    }
}

static void take_print(ThTraceStore *store, ThFields *fields)
{
    ThTraceLine line = {.time = read_time(store, fields)};

    line.voice = (ThTraceVoice)th_field(fields, 0, TH_N_VOICES);
    line.host = read_optional(fields, store->public.hosts);
    line.task = read_optional(fields, store->public.tasks);
    take_lines(store, fields, line);
}

static void take_pause(ThTraceStore *store, ThFields *fields)
{
    GArray *pauses = store->public.pauses;
    ThTracePause *last = pauses->len > 0 ? th_trace_pause(&store->public, (int)pauses->len - 1) : NULL;
    ThTime time = read_time(store, fields);
    bool paused = read_flag(fields);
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

static void take_halt(ThTraceStore *store, ThFields *fields)
{
    ThTraceHalt halt = {.end = TH_NEVER, .task = read_open_task(store, fields)};
    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(ThTraceArgument));

    halt.lane = read_number(fields, store->public.lanes);
    halt.start = read_time(store, fields);
    halt.at_breakpoint = read_flag(fields);
    for (int64_t n_left = th_field(fields, 0, TH_MAX_ARGUMENTS + 1); n_left > 0; n_left--) {
        ThTraceArgument argument = {.name = read_text(store, fields)};
        argument.section = read_text(store, fields);
        argument.value = read_text(store, fields);
        g_array_append_val(arguments, argument);
    }
    if (fields->bad)
        return;
    halt.arguments = g_steal_pointer(&arguments);
    g_array_append_val(store->public.halts, halt);
}

static void take_release(ThTraceStore *store, ThFields *fields)
{
    int task = read_number(fields, store->public.tasks);
    ThTime time = read_time(store, fields);

    for (int i = (int)store->public.halts->len - 1; i >= 0 && !fields->bad; i--) {
        if (th_trace_halt(&store->public, i)->task == task) {
            th_trace_halt(&store->public, i)->end = time;
            return;
        }
    }
}

static void take_finished(ThTraceStore *store, ThFields *fields)
{
    store->public.elapsed = read_time(store, fields);
    store->has_finished = !fields->bad;
}

static void take_output(ThTraceStore *store, ThFields *fields)
{
    ThType type = (ThType)th_field(fields, 0, TH_STRING);
    bool is_swapped = read_flag(fields) != (G_BYTE_ORDER == G_BIG_ENDIAN);
    int rank = (int)th_field(fields, 0, TH_MAX_RANK + 1);
    int64_t extents[TH_MAX_RANK];
    size_t bytes;

    for (int d = 0; d < rank; d++)
        extents[d] = th_field(fields, 0, INT64_MAX);
    ThTraceOutput output = {.name = read_text(store, fields), .type = type, .view.rank = rank};
    memcpy(output.view.extents, extents, (size_t)rank * sizeof *extents);
    output.path = read_path(store, fields);
    const char *elements = th_field_bytes(fields, &bytes);
    bool is_present = th_array_bytes(type, rank, extents) == (int64_t)bytes;
    if ((fields->bad |= th_array_bytes(type, rank, extents) < 0 || (!is_present && bytes > 0)))
        return;

    output.array = is_present ? th_array_new(type, rank, extents, false, NULL) : NULL;
    if (output.array && bytes > 0)
        memcpy(output.array->data, elements, bytes);
    if (output.array && is_swapped)
        th_swap_bytes(type, output.array->data, bytes);
    g_array_append_val(store->public.outputs, output);
}

static void take_end(ThTraceStore *store, ThFields *fields)
{
    int64_t status = th_field(fields, 0, 256);

    take_lines(store, fields, (ThTraceLine){store->public.end, NULL, TH_VOICE_FAILURE, TH_NONE, TH_NONE});
    if (!fields->bad)
        store->public.state = status == 0                      ? TH_TRACE_SUCCEEDED
                              : status == TH_ERROR_INTERRUPTED ? TH_TRACE_INTERRUPTED
                                                               : TH_TRACE_FAILED;
}

void th_take_record(ThTraceStore *store, int64_t kind, ThFields *fields)
{
    typedef enum { ANY_TIME, BEFORE_START, AFTER_START } Place;
    static const struct {
        void (*take)(ThTraceStore *store, ThFields *fields);
        Place place;
    } records[TH_N_RECORDS] = {
        [TH_RECORD_PROGRAM] = {take_program, BEFORE_START},
        [TH_RECORD_HOST] = {take_host, BEFORE_START},
        [TH_RECORD_STEP] = {take_step, BEFORE_START},
        [TH_RECORD_HOST_READY] = {take_host_ready},
        [TH_RECORD_START] = {take_start, BEFORE_START},
        [TH_RECORD_NOW] = {take_now},
        [TH_RECORD_BLOCK] = {take_block, AFTER_START},
        [TH_RECORD_FRAME] = {take_frame, AFTER_START},
        [TH_RECORD_TASK] = {take_task, AFTER_START},
        [TH_RECORD_STARTED] = {take_started, AFTER_START},
        [TH_RECORD_ENDED] = {take_ended, AFTER_START},
        [TH_RECORD_TRANSFER] = {take_transfer, AFTER_START},
        [TH_RECORD_MOVED] = {take_moved, AFTER_START},
        [TH_RECORD_MEMORY] = {take_memory},
        [TH_RECORD_PRINT] = {take_print},
        [TH_RECORD_HOST_LOST] = {take_host_lost},
        [TH_RECORD_PAUSE] = {take_pause, AFTER_START},
        [TH_RECORD_HALT] = {take_halt, AFTER_START},
        [TH_RECORD_RELEASE] = {take_release, AFTER_START},
        [TH_RECORD_FINISHED] = {take_finished, AFTER_START},
        [TH_RECORD_OUTPUT] = {take_output, AFTER_START},
        [TH_RECORD_END] = {take_end},
        [TH_RECORD_CAPACITY] = {take_capacity, BEFORE_START},
        [TH_RECORD_ROLLBACK] = {take_rollback},
        [TH_RECORD_PREDICTION] = {take_prediction, BEFORE_START},
        [TH_RECORD_GRAPH] = {take_graph, BEFORE_START},
    };

    if (kind >= TH_N_RECORDS || !records[kind].take)
        return;
    if (records[kind].place == (store->public.has_started ? BEFORE_START : AFTER_START))
        fields->bad = true;
    else
        records[kind].take(store, fields);
}
