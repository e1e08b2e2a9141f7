/* What comes before the start: the program, its steps, and the pool. */
#include "trace/records/records.h"

#include "protocol/messages.h"

static GBytes *read_file(ThFields *fields)
{
    size_t bytes;
    const char *contents = th_field_bytes(fields, &bytes);

    return g_bytes_new(contents, bytes);
}

void th_take_program(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;

    if (trace->program) {
        fields->bad = true;
        return;
    }
    trace->serial = th_field_flag(fields);
    trace->program_path = th_field_path(store, fields);
    trace->program_name = th_field_text(store, fields);
    trace->program = read_file(fields);
    trace->pool = read_file(fields);
    g_array_append_vals(trace->graphs, &(ThTraceGraph){trace->program_path, "", g_bytes_ref(trace->program)},
                        1);
}

void th_take_graph(ThTraceStore *store, ThFields *fields)
{
    GArray *graphs = store->public.graphs;

    th_field(fields, MAX(graphs->len, 1), graphs->len + 1);
    ThTraceGraph graph = {.path = th_field_path(store, fields)};
    graph.prefix = th_field_text(store, fields);
    graph.text = read_file(fields);
    if (fields->bad)
        g_bytes_unref(graph.text);
    else
        g_array_append_val(graphs, graph);
}

void th_take_host(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    ThTraceHost host = {.architecture = "", .route = "", .first_lane = (int)trace->lanes->len};

    host.slots = (int)th_field(fields, 0, TH_MAX_SLOTS + 1);
    host.n_lanes = (int)th_field(fields, MAX(host.slots, 1), host.slots + 2);
    host.name = th_field_text(store, fields);
    host.speed = (double)th_field(fields, 0, INT64_MAX) / 1000;
    if (fields->next < fields->end) {
        host.memory = th_field(fields, 0, TH_MOST_MEMORY + 1);
        host.n_gpus = (int)th_field(fields, 0, TH_MAX_GPUS + 1);
    }
    if ((fields->bad |= trace->hosts->len == TH_MAX_PREDICTED_HOSTS))
        return;
    for (int slot = 0; slot < host.n_lanes; slot++) {
        g_array_append_vals(trace->lanes, &(ThTraceLane){(int)trace->hosts->len, slot, slot >= host.slots},
                            1);
        g_array_append_vals(store->lane_indexes, &(ThLaneIndex){.running = TH_NONE}, 1);
    }
    g_array_append_val(trace->hosts, host);
    g_array_append_vals(store->host_indexes, &(ThHostIndex){.open_loss = TH_NONE, .open_absence = TH_NONE},
                        1);
    trace->n_slots += host.slots;
}

void th_take_capacity(ThTraceStore *store, ThFields *fields)
{
    int from = th_field_number(fields, store->public.hosts);
    int to = th_field_number(fields, store->public.hosts);
    ThTraceCapacity capacity = {.latency = th_field(fields, 0, TH_TRACE_LATEST_TIME)};

    capacity.bandwidth = (double)th_field(fields, 1, TH_TRACE_MOST_BYTES);
    capacity.contended_latency = th_field(fields, 0, TH_TRACE_LATEST_TIME);
    capacity.contended_bandwidth = (double)th_field(fields, 1, TH_TRACE_MOST_BYTES);
    if (!fields->bad)
        g_hash_table_insert(store->capacities, th_host_pair(from, to), g_memdup2(&capacity, sizeof capacity));
}

void th_take_step(ThTraceStore *store, ThFields *fields)
{
    ThTrace *trace = &store->public;
    ThTraceStep step = {.kind = (ThStepKind)th_field(fields, TH_STEP_CALL, TH_STEP_GRAPH + 1),
                        .callee = TH_NONE};
    int depth = 0;

    step.parent = th_field_optional(fields, trace->steps);
    step.id = th_field_text(store, fields);
    step.routine = th_field_text(store, fields);
    step.index = th_field_text(store, fields);
    if (fields->next < fields->end) {
        step.graph = th_field_number(fields, trace->graphs);
        step.callee = th_field_optional(fields, trace->graphs);
    }
    step.is_local = fields->next < fields->end && th_field_flag(fields);
    if (fields->next < fields->end) {
        step.needs.cores = (int)th_field(fields, 0, INT32_MAX);
        step.needs.gpus = (int)th_field(fields, 0, TH_MAX_GPUS + 1);
        step.needs.memory = th_field(fields, 0, TH_MOST_MEMORY + 1);
        step.granted_cores = (int)th_field(fields, 0, step.needs.cores + 1);
    }
    fields->bad |= (step.kind == TH_STEP_GRAPH) != (step.callee != TH_NONE);
    for (int outer = step.parent; outer != TH_NONE; outer = th_trace_step(trace, outer)->parent)
        depth++;
    if ((fields->bad |= depth > TH_MAX_BLOCK_DEPTH))
        return;

    store->n_of_kind[step.kind]++;
    if (step.kind == TH_STEP_CALL && !g_hash_table_contains(store->routine_numbers, step.routine))
        g_hash_table_insert(store->routine_numbers, (char *)step.routine,
                            GUINT_TO_POINTER(g_hash_table_size(store->routine_numbers) + 1));
    step.routine_number = GPOINTER_TO_INT(g_hash_table_lookup(store->routine_numbers, step.routine)) - 1;
    g_hash_table_insert(store->step_numbers, (void *)step.id, GUINT_TO_POINTER(trace->steps->len));
    g_array_append_val(trace->steps, step);
    g_array_append_vals(store->step_indexes, &(ThStepIndex){.first_block = TH_NONE}, 1);
    for (int outer = (int)trace->steps->len - 1; outer != TH_NONE;
         outer = th_trace_step(trace, outer)->parent) {
        th_step_index(store, outer)->end = (int)trace->steps->len;
        th_step_index(store, outer)->has_calls |= step.kind == TH_STEP_CALL || step.kind == TH_STEP_GRAPH;
    }
}

void th_take_prediction(ThTraceStore *store, ThFields *fields)
{
    ThShapeOfNetwork shape = (ThShapeOfNetwork)th_field(fields, 0, TH_N_NETWORK_SHAPES);
    int dimensions = (int)th_field(fields, 1, TH_MAX_DIMENSIONS + 1);
    const char *text = th_field_text(store, fields);

    if (fields->bad)
        return;
    store->public.prediction = text;
    store->public.topology = (ThTopology){shape, .dimensions = dimensions};
}

void th_take_start(ThTraceStore *store, ThFields *fields)
{
    store->public.started_at = th_field(fields, 0, TH_TRACE_LATEST_TIME);
    fields->bad |= !store->public.program || store->public.n_slots == 0;
    store->public.has_started = !fields->bad;
    if (!fields->bad)
        store->public.topology = th_topology_of(store->public.topology.shape, (int)store->public.hosts->len,
                                                store->public.topology.dimensions);
}
