/* Opening and freeing a trace, and looking things up in it. */
#include "trace/trace-private.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <unistd.h>

static void clear_array(GArray **array)
{
    g_clear_pointer(array, g_array_unref);
}

static void clear_block(void *block)
{
    clear_array(&((ThTraceBlock *)block)->frames);
}

static void clear_halt(void *halt)
{
    clear_array(&((ThTraceHalt *)halt)->arguments);
}

static void clear_variable(void *variable)
{
    clear_array(&((ThTraceVariable *)variable)->uses);
    clear_array(&((ThTraceVariable *)variable)->tiles);
}

static void clear_probe(void *probe)
{
    clear_array(&((ThTraceProbe *)probe)->samples);
}

static void clear_graph(void *graph)
{
    g_bytes_unref(((ThTraceGraph *)graph)->text);
}

static void clear_output(void *output)
{
    th_array_free(((ThTraceOutput *)output)->array);
}

static void clear_step_index(void *data)
{
    ThStepIndex *index = data;

    for (int stage = 0; stage < TH_N_STAGES; stage++)
        th_series_clear(&index->stages[stage]);
    th_series_clear(&index->reused);
    clear_array(&index->blocks);
    clear_array(&index->invocations);
}

static void clear_lane_index(void *index)
{
    clear_array(&((ThLaneIndex *)index)->ended);
}

static void clear_link_index(void *index)
{
    clear_array(&((ThLinkIndex *)index)->arrived);
    clear_array(&((ThLinkIndex *)index)->travelling);
}

static void clear_host_index(void *index)
{
    clear_array(&((ThHostIndex *)index)->memory);
    clear_array(&((ThHostIndex *)index)->disk);
}

static const struct {
    size_t offset;
    guint element_size;
    GDestroyNotify clear;
} arrays[] = {
    {offsetof(ThTrace, hosts), sizeof(ThTraceHost)},
    {offsetof(ThTrace, lanes), sizeof(ThTraceLane)},
    {offsetof(ThTrace, steps), sizeof(ThTraceStep)},
    {offsetof(ThTrace, blocks), sizeof(ThTraceBlock), clear_block},
    {offsetof(ThTrace, frames), sizeof(ThTraceFrame)},
    {offsetof(ThTrace, tasks), sizeof(ThTraceTask)},
    {offsetof(ThTrace, edges), sizeof(ThTraceEdge)},
    {offsetof(ThTrace, reads), sizeof(ThTraceRead)},
    {offsetof(ThTrace, transfers), sizeof(ThTraceTransfer)},
    {offsetof(ThTrace, links), sizeof(ThTraceLink)},
    {offsetof(ThTrace, lines), sizeof(ThTraceLine)},
    {offsetof(ThTrace, pauses), sizeof(ThTracePause)},
    {offsetof(ThTrace, graphs), sizeof(ThTraceGraph), clear_graph},
    {offsetof(ThTrace, losses), sizeof(ThTraceLoss)},
    {offsetof(ThTrace, absences), sizeof(ThTraceLoss)},
    {offsetof(ThTrace, rollbacks), sizeof(ThTraceRollback)},
    {offsetof(ThTrace, halts), sizeof(ThTraceHalt), clear_halt},
    {offsetof(ThTrace, outputs), sizeof(ThTraceOutput), clear_output},
    {offsetof(ThTrace, variables), sizeof(ThTraceVariable), clear_variable},
    {offsetof(ThTrace, sections), sizeof(ThTraceSection)},
    {offsetof(ThTrace, spans), sizeof(ThSpan)},
    {offsetof(ThTrace, moves), sizeof(ThTraceMove)},
    {offsetof(ThTrace, probes), sizeof(ThTraceProbe), clear_probe},
    {offsetof(ThTrace, tables), sizeof(char *)},
    {offsetof(ThTraceStore, step_indexes), sizeof(ThStepIndex), clear_step_index},
    {offsetof(ThTraceStore, lane_indexes), sizeof(ThLaneIndex), clear_lane_index},
    {offsetof(ThTraceStore, link_indexes), sizeof(ThLinkIndex), clear_link_index},
    {offsetof(ThTraceStore, host_indexes), sizeof(ThHostIndex), clear_host_index},
    {offsetof(ThTraceStore, task_indexes), sizeof(ThTaskIndex)},
    {offsetof(ThTraceStore, more_lanes), sizeof(int)},
    {offsetof(ThTraceStore, next_waiters), sizeof(int)},
    {offsetof(ThTraceStore, frame_ends), sizeof(ThTime)},
    {offsetof(ThTraceStore, freed), sizeof(int)},
};

ThTrace *th_trace_open(const char *path, GError **error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0) {
        th_refuse(error, _("%s: error: %s"), path, g_strerror(errno));
        return NULL;
    }

    ThTraceStore *store = g_atomic_rc_box_new(ThTraceStore);
    *store = (ThTraceStore){
        .path = g_strdup(path),
        .descriptor = descriptor,
        .unread = g_byte_array_new(),
        .strings = g_string_chunk_new(4096),
        .step_numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .turns = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
        .capacities = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .link_places = g_hash_table_new(NULL, NULL),
        .routine_numbers = g_hash_table_new(g_str_hash, g_str_equal),
        .tiles = g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                       (GDestroyNotify)g_array_unref),
        .sample_values = g_ptr_array_new_with_free_func(g_free),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++) {
        GArray *array = g_array_new(FALSE, FALSE, arrays[i].element_size);
        g_array_set_clear_func(array, arrays[i].clear);
        G_STRUCT_MEMBER(GArray *, store, arrays[i].offset) = array;
    }
    return &store->public;
}

static void clear_store(void *data)
{
    ThTraceStore *store = data;

    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        g_array_unref(G_STRUCT_MEMBER(GArray *, store, arrays[i].offset));
    g_bytes_unref(store->public.program);
    g_bytes_unref(store->public.pool);
    g_hash_table_unref(store->step_numbers);
    g_hash_table_unref(store->turns);
    g_hash_table_unref(store->capacities);
    g_hash_table_unref(store->link_places);
    g_hash_table_unref(store->routine_numbers);
    g_hash_table_unref(store->tiles);
    g_ptr_array_unref(store->sample_values);
    g_string_chunk_free(store->strings);
    g_byte_array_unref(store->unread);
    close(store->descriptor);
    g_free(store->path);
}

ThTrace *th_trace_ref(ThTrace *trace)
{
    return g_atomic_rc_box_acquire(trace);
}

void th_trace_unref(ThTrace *trace)
{
    g_atomic_rc_box_release_full(trace, clear_store);
}

const ThTraceCapacity *th_trace_capacity(const ThTrace *trace, int from, int to)
{
    return g_hash_table_lookup(th_store_of(trace)->capacities, th_host_pair(from, to));
}

int th_trace_find_step(const ThTrace *trace, const char *id)
{
    void *number;
    return g_hash_table_lookup_extended(th_store_of(trace)->step_numbers, id, NULL, &number)
               ? GPOINTER_TO_INT(number)
               : TH_NONE;
}

bool th_trace_step_is_within(const ThTrace *trace, int step, int outer)
{
    return outer != TH_NONE && step >= outer && step < th_step_index(th_store_of(trace), outer)->end;
}

static void append_indices(GString *text, const ThTrace *trace, int number)
{
    if (number == TH_NONE)
        return;
    const ThTraceFrame *frame = th_trace_frame(trace, number);
    const ThTraceBlock *block = th_trace_block(trace, frame->block);
    const char *name = th_trace_step(trace, block->step)->index;

    append_indices(text, trace, block->frame);
    if (name[0] != '\0')
        g_string_append_printf(text, "%s%s = %jd", text->len > 0 ? ", " : "", name, (intmax_t)frame->index);
}

int th_trace_first_section(const ThTrace *trace, int task)
{
    int low = 0, high = (int)trace->sections->len;

    while (low < high) {
        int middle = low + (high - low) / 2;
        if (th_trace_section(trace, middle)->task < task)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const ThTraceProbe *th_trace_find_probe(const ThTrace *trace, const char *name)
{
    for (int i = 0; i < (int)trace->probes->len; i++) {
        if (g_str_equal(th_trace_probe(trace, i)->name, name))
            return th_trace_probe(trace, i);
    }
    return NULL;
}

static int compare_frames(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

int64_t th_trace_iteration(const ThTrace *trace, int task, int *block_step)
{
    int chosen = TH_NONE, n_graphs = 0, graph_step = TH_NONE;
    bool is_turn = false;
    guint place = 0;

    for (int frame = th_trace_task(trace, task)->frame; frame != TH_NONE && !is_turn;) {
        const ThTraceBlock *block = th_trace_block(trace, th_trace_frame(trace, frame)->block);
        ThStepKind kind = th_trace_step(trace, block->step)->kind;
        is_turn = kind == TH_STEP_LOOP || kind == TH_STEP_PIPE;
        chosen = is_turn || kind == TH_STEP_FAN ? frame : chosen;
        graph_step = kind == TH_STEP_GRAPH ? block->step : graph_step;
        n_graphs += kind == TH_STEP_GRAPH;
        frame = block->frame;
    }
    const ThTraceBlock *block = chosen == TH_NONE || (!is_turn && n_graphs > 0)
                                    ? NULL
                                    : th_trace_block(trace, th_trace_frame(trace, chosen)->block);
    if (block_step)
        *block_step = block ? block->step : graph_step;
    if (!block)
        return n_graphs;
    g_array_binary_search(block->frames, &chosen, compare_frames, &place);
    return block->n_earlier + place;
}

char *th_trace_format_indices(const ThTrace *trace, int frame)
{
    GString *text = g_string_new(NULL);

    append_indices(text, trace, frame);
    return g_string_free(text, FALSE);
}

char *th_trace_describe_task(const ThTrace *trace, int task)
{
    const ThTraceTask *record = th_trace_task(trace, task);
    const char *id = record->step == TH_NONE ? _("a variable") : th_trace_step(trace, record->step)->id;
    g_autofree char *indices = th_trace_format_indices(trace, record->frame);

    return indices[0] != '\0' ? g_strdup_printf("%s (%s)", id, indices) : g_strdup(id);
}

static int compare_numbers(const void *a, const void *b, void *data)
{
    return GPOINTER_TO_INT(a) - GPOINTER_TO_INT(b);
}

static void pass_back(GTree *pending, const ThTrace *trace, int number, int64_t most_bytes)
{
    const ThTraceTask *task = th_trace_task(trace, number);

    for (int i = task->first_edge; i < task->first_edge + task->n_edges; i++) {
        const ThTraceEdge *edge = th_trace_edge(trace, i);
        int64_t *bytes = g_tree_lookup(pending, GINT_TO_POINTER(edge->from));
        if (!bytes)
            g_tree_insert(pending, GINT_TO_POINTER(edge->from), bytes = g_new0(int64_t, 1));
        *bytes += MIN(MIN(edge->bytes, most_bytes), INT64_MAX - *bytes);
    }
}

/* Going from the latest task back, each is met once, with all that was passed to it. */
GArray *th_trace_list_sources(const ThTrace *trace, int task)
{
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(ThTraceEdge));
    g_autoptr(GTree) pending = g_tree_new_full(compare_numbers, NULL, NULL, g_free);

    pass_back(pending, trace, task, INT64_MAX);
    for (GTreeNode *node; (node = g_tree_node_last(pending));) {
        ThTraceEdge edge = {GPOINTER_TO_INT(g_tree_node_key(node)), task,
                            *(int64_t *)g_tree_node_value(node)};
        g_tree_remove(pending, GINT_TO_POINTER(edge.from));
        if (th_trace_task(trace, edge.from)->kind == TH_TRACE_CALL)
            g_array_append_val(sources, edge);
        else
            pass_back(pending, trace, edge.from, edge.bytes);
    }
    return sources;
}

char *th_format_time(ThTime time)
{
    static const char *const units[] = {N_("%.*f ns"), N_("%.*f µs"), N_("%.*f ms"), N_("%.*f s")};
    int64_t seconds = time / 1000000000;
    double value = (double)time;
    size_t unit = 0;

    if (time == 0)
        return g_strdup_printf(_(units[3]), 0, 0.0);
    if (seconds >= 600)
        return g_strdup_printf("%jd:%02d:%02d", (intmax_t)(seconds / 3600), (int)(seconds / 60 % 60),
                               (int)(seconds % 60));
    for (; ABS(value) >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1000;
    return g_strdup_printf(_(units[unit]),
                           unit == 0 || ABS(value) >= 99.95 ? 0
                           : ABS(value) >= 9.995            ? 1
                                                            : 2,
                           value);
}

char *th_describe_loss(const char *host, ThTime lost, ThTime returned)
{
    g_autofree char *start = th_format_time(lost);
    g_autofree char *end = returned == TH_NEVER ? NULL : th_format_time(returned);

    return end ? g_strdup_printf(_("%s was lost at %s, and was back at %s"), host, start, end)
               : g_strdup_printf(_("%s was lost at %s"), host, start);
}
