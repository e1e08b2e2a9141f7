/* Making a script from a trace's tasks and their reads. */
#include "predict/recording.h"

#include "base/error.h"

#include <glib/gi18n.h>

/* One such piece stands for all the small results of a task. */
#define RESULT_BYTES 8

typedef struct {
    ThRecording *recording;
    GHashTable *pieces; /* From the trace's id to the script's number. */
    int *results;       /* By task: its piece for small results, plus one. */
    int *read_by;       /* By task: the last to read a stored piece of its, plus one. */
} Writing;

static ThScriptTask *script_task_of(const ThScript *script, int task)
{
    return &g_array_index(script->tasks, ThScriptTask, task);
}

static bool is_on_a_host(const ThScript *script, int task)
{
    return task != TH_NONE && script_task_of(script, task)->kind != TH_SCRIPT_TASK_INSTANT;
}

static int add_piece(ThScript *script, ThScriptPiece piece)
{
    int number = (int)script->pieces->len;

    piece.next_output = -1;
    if (is_on_a_host(script, piece.maker)) {
        piece.next_output = script_task_of(script, piece.maker)->first_output;
        script_task_of(script, piece.maker)->first_output = number;
    }
    g_array_append_val(script->pieces, piece);
    return number;
}

static void add_read(ThScript *script, int number, ThSpan bytes)
{
    ThScriptPiece *piece = &g_array_index(script->pieces, ThScriptPiece, number);

    piece->n_reads++;
    /* Only a damaged trace gives one piece two sizes. */
    piece->bytes = MAX(piece->bytes, bytes.hi);
    g_array_append_vals(script->reads, &(ThScriptRead){number, bytes}, 1);
}

static void add_stored_read(Writing *writing, const ThTraceRead *read)
{
    ThScript *script = &writing->recording->script;
    void *number;

    if (!g_hash_table_lookup_extended(writing->pieces, &read->piece, NULL, &number)) {
        number = GINT_TO_POINTER(
            add_piece(script, (ThScriptPiece){read->piece_bytes, read->variable, read->maker}));
        g_hash_table_insert(writing->pieces, (int64_t *)&read->piece, number);
    }
    add_read(script, GPOINTER_TO_INT(number), read->bytes);
    if (is_on_a_host(script, read->maker))
        writing->read_by[read->maker] = read->task + 1;
}

/* A value goes from host to host. Anything else is for the coordinator to wait for. */
static void add_edge(Writing *writing, const ThTraceEdge *edge)
{
    ThScript *script = &writing->recording->script;

    if (edge->bytes == 0 || !is_on_a_host(script, edge->from) || !is_on_a_host(script, edge->to)) {
        g_array_append_val(script->waits, edge->from);
    } else if (writing->read_by[edge->from] != edge->to + 1) {
        if (!writing->results[edge->from])
            writing->results[edge->from] =
                1 +
                add_piece(script, (ThScriptPiece){RESULT_BYTES, .maker = edge->from, .is_reported = true});
        add_read(script, writing->results[edge->from] - 1, (ThSpan){0, RESULT_BYTES});
        writing->read_by[edge->from] = edge->to + 1;
    }
}

static ThScriptTaskKind kind_of(const ThTrace *trace, const ThTraceTask *task)
{
    if (task->lane == TH_NONE)
        return TH_SCRIPT_TASK_INSTANT;
    if (task->kind != TH_TRACE_CALL)
        return TH_SCRIPT_TASK_BUILTIN;
    return th_trace_step(trace, task->step)->is_local ? TH_SCRIPT_TASK_LOCAL_CALL : TH_SCRIPT_TASK_CALL;
}

/* By step. */
static int *number_routines(ThRecording *recording)
{
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    int *routines = g_new(int, recording->trace->steps->len);

    for (int step = 0; step < (int)recording->trace->steps->len; step++) {
        char *name = (char *)th_trace_step(recording->trace, step)->routine;
        if (!g_hash_table_contains(numbers, name)) {
            g_hash_table_insert(numbers, name, GUINT_TO_POINTER(recording->routines->len));
            g_ptr_array_add(recording->routines, name);
            g_array_append_val(recording->steps, step);
        }
        routines[step] = GPOINTER_TO_INT(g_hash_table_lookup(numbers, name));
    }
    recording->script.n_routines = (int)recording->routines->len;
    return routines;
}

static void write_script(ThRecording *recording)
{
    const ThTrace *trace = recording->trace;
    ThScript *script = &recording->script;
    g_autofree int *routines = number_routines(recording);
    g_autoptr(GHashTable) pieces = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree int *results = g_new0(int, trace->tasks->len);
    g_autofree int *read_by = g_new0(int, trace->tasks->len);
    Writing writing = {recording, pieces, results, read_by};
    guint next_read = 0;

    for (int number = 0; number < (int)trace->tasks->len; number++) {
        const ThTraceTask *task = th_trace_task(trace, number);
        ThScriptTask script_task = {kind_of(trace, task), script->n_routines, (int)script->waits->len,
                                    (int)script->reads->len, -1};
        if (script_task.kind == TH_SCRIPT_TASK_CALL || script_task.kind == TH_SCRIPT_TASK_LOCAL_CALL)
            script_task.routine = routines[task->step];
        script->has_local_calls |= script_task.kind == TH_SCRIPT_TASK_LOCAL_CALL;
        g_array_append_val(script->tasks, script_task);

        for (; next_read < trace->reads->len &&
               g_array_index(trace->reads, ThTraceRead, next_read).task == number;
             next_read++) {
            if (script_task.kind != TH_SCRIPT_TASK_INSTANT)
                add_stored_read(&writing, &g_array_index(trace->reads, ThTraceRead, next_read));
        }
        for (int edge = task->first_edge; edge < task->first_edge + task->n_edges; edge++)
            add_edge(&writing, th_trace_edge(trace, edge));
    }
    g_array_append_vals(
        script->tasks,
        &(ThScriptTask){.first_wait = (int)script->waits->len, .first_read = (int)script->reads->len}, 1);
}

static const char *fault_of(const ThTrace *trace)
{
    if (trace->prediction)
        return _("it is itself a prediction");
    if (trace->n_reused > 0)
        return _("its run reused results, so the times of those calls are not known");
    if (trace->state != TH_TRACE_SUCCEEDED)
        return _("its run did not succeed, or has not ended");
    return trace->rollbacks->len > 0 ? _("its run lost a host, and did some calls twice") : NULL;
}

ThRecording *th_recording_load(const char *path, GError **error)
{
    g_autoptr(ThTrace) trace = th_trace_load(path, error);
    const char *fault = trace ? fault_of(trace) : NULL;

    if (fault)
        th_refuse(error, _("%s: error: nothing can be predicted from this trace, since %s"), path, fault);
    if (!trace || fault)
        return NULL;

    ThRecording *recording = g_new(ThRecording, 1);
    *recording = (ThRecording){
        g_steal_pointer(&trace),
        {g_array_new(FALSE, FALSE, sizeof(ThScriptTask)), g_array_new(FALSE, FALSE, sizeof(int)),
         g_array_new(FALSE, FALSE, sizeof(ThScriptRead)), g_array_new(FALSE, FALSE, sizeof(ThScriptPiece))},
        g_ptr_array_new(),
        g_array_new(FALSE, FALSE, sizeof(int)),
    };
    write_script(recording);
    return recording;
}

void th_recording_free(ThRecording *recording)
{
    g_array_unref(recording->script.tasks);
    g_array_unref(recording->script.waits);
    g_array_unref(recording->script.reads);
    g_array_unref(recording->script.pieces);
    g_ptr_array_unref(recording->routines);
    g_array_unref(recording->steps);
    th_trace_unref(recording->trace);
    g_free(recording);
}

double th_recording_seconds(const ThRecording *recording, int task)
{
    const ThTrace *trace = recording->trace;
    const ThTraceTask *record = th_trace_task(trace, task);

    if (record->lane == TH_NONE || record->end == TH_NEVER)
        return 0;
    return (double)(record->end - record->start) * 1e-9 *
           th_trace_host(trace, th_trace_lane(trace, record->lane)->host)->speed;
}
