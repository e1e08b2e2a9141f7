/* Choosing which calls a probe samples. It takes all the calls of a turn or none, so that their sections make
 * up one picture; and after the first turns ever fewer, so that what it keeps grows with the logarithm of the
 * run. */
#include "coordinator/tasks/probes.h"

#include <glib/gi18n.h>

/* So many turns are all sampled, and then half as many of each doubling. */
#define DENSE_TURNS 64
#define DENSE_SCALAR_TURNS 1024
#define DENSE_CALLS_IN_A_TURN 4096
/* It takes no more once its samples have this many bytes. */
#define MOST_BYTES ((int64_t)64 << 20)
#define BYTES_PER_RECORD 32
/* The calls of this many turns may go to their hosts mixed: more than are ever unfolded at once. */
#define N_RECENT_TURNS 65536

typedef struct {
    uint64_t key;
    int64_t number, n_calls;
} Turn;

typedef struct {
    const ThStep *step;
    int operand;
    bool is_on;
    int64_t n_turns, bytes;
    Turn recent[N_RECENT_TURNS];
} Probe;

static char *find_operand(const ThStep *step, const char *arg, int *operand)
{
    const ThRoutine *routine = step->kind == TH_STEP_CALL ? step->routine : NULL;
    ThType type = routine ? routine->result : step->target ? step->target->variable->type : TH_STRING;
    bool has_result = routine ? routine->returns : step->target != NULL;

    for (*operand = 0;
         routine && *operand < routine->n_args && !g_str_equal(routine->args[*operand].name, arg);)
        ++*operand;
    if (routine && *operand < routine->n_args) {
        type = routine->args[*operand].type;
    } else if (!has_result || !g_str_equal(arg, "result")) {
        g_autoptr(GString) names = g_string_new(has_result ? "result" : "");
        for (int i = 0; routine && i < routine->n_args; i++)
            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", routine->args[i].name);
        return names->len > 0
                   ? g_strdup_printf(_("node '%s' has no '%s'; it has %s"), step->id, arg, names->str)
                   : g_strdup_printf(_("node '%s' has no value to probe"), step->id);
    }
    return th_type_is_number(type) ? NULL
                                   : g_strdup_printf(_("'%s' of node '%s' holds no numbers"), arg, step->id);
}

char *th_find_probe(const ThPlan *plan, const char *name, const ThStep **step, int *operand)
{
    const char *colon = strrchr(name, ':');
    g_autofree char *id = colon ? g_strndup(name, (gsize)(colon - name)) : NULL;

    if (!id)
        return g_strdup(_("a probe is named NODE:ARG, or NODE:result"));
    for (guint i = 0; i < plan->steps->len; i++) {
        g_autofree char *full_id = th_step_full_id(*step = plan->steps->pdata[i]);
        if (!g_str_equal(full_id, id))
            continue;
        if ((*step)->kind == TH_STEP_CALL || (*step)->kind == TH_STEP_STORE)
            return find_operand(*step, colon + 1, operand);
        return g_strdup_printf(
            _("'%s' neither calls a subroutine nor computes a value; probe a node that does"), id);
    }
    return g_strdup_printf(_("there is no node '%s'"), id);
}

char *th_set_probe(ThTracer *tracer, const char *name, bool is_on)
{
    const ThStep *step = NULL;
    int operand = 0;
    char *refusal = th_find_probe(tracer->options->plan, name, &step, &operand);
    if (refusal || !step)
        return refusal;

    for (guint i = 0; tracer->probes && i < tracer->probes->len; i++) {
        Probe *probe = tracer->probes->pdata[i];
        if (probe->step == step && probe->operand == operand) {
            probe->is_on = is_on;
            return NULL;
        }
    }
    if (!tracer->probes)
        tracer->probes = g_ptr_array_new_with_free_func(g_free);
    Probe *probe = g_new0(Probe, 1);
    probe->step = step;
    probe->operand = operand;
    probe->is_on = is_on;
    g_ptr_array_add(tracer->probes, probe);
    TH_TRACE(tracer->writer, TH_RECORD_PROBE, step->number - 1,
             step->kind != TH_STEP_CALL || operand == step->routine->n_args ||
                 step->routine->args[operand].intent != TH_INTENT_IN);
    th_trace_put_string(tracer->writer, strrchr(name, ':') + 1);
    return NULL;
}

/* A hash of the indices out from the innermost loop or pipe around the step. It is never 0. */
static uint64_t key_of_turn(const ThOrigin *origin)
{
    const ThStep *step = origin->step;
    const int64_t *indices = origin->indices;
    uint64_t key = 1;
    bool is_in_turn = false;

    for (const ThInvocation *invocation = origin->invocation; step; invocation = invocation->outer) {
        for (const ThBody *body = step->owner; body->block; body = body->block->owner) {
            is_in_turn |= body->block->kind == TH_STEP_LOOP || body->block->kind == TH_STEP_PIPE;
            if (is_in_turn && body->block->kind >= TH_STEP_FAN && body->block->kind <= TH_STEP_PIPE)
                key = key * UINT64_C(0x9e3779b97f4a7c15) + (uint64_t)indices[body->depth];
        }
        step = invocation->caller;
        indices = invocation->indices;
    }
    return key != 0 ? key : 1;
}

static bool is_kept(int64_t number, int64_t n_dense)
{
    return number < n_dense || number % ((int64_t)1 << g_bit_storage((gulong)(number / n_dense))) == 0;
}

static bool takes_sample(Probe *probe, const ThOrigin *origin, const ThSampling *sampling)
{
    uint64_t key = key_of_turn(origin);
    Turn *turn = &probe->recent[key % N_RECENT_TURNS];

    if (turn->key != key)
        *turn = (Turn){key, probe->n_turns++};
    if (!is_kept(turn->number, sampling->rank == 0 ? DENSE_SCALAR_TURNS : DENSE_TURNS) ||
        !is_kept(turn->n_calls++, DENSE_CALLS_IN_A_TURN) || th_sample_count(sampling) == 0)
        return false;
    probe->bytes += BYTES_PER_RECORD + th_sample_count(sampling) * (int64_t)sizeof(double);
    return true;
}

/* The next probe that is on the step, and still takes samples, from that number on; or -1. */
static int next_probe(const ThTracer *tracer, const ThStep *step, int number)
{
    for (; number < (int)tracer->probes->len; number++) {
        const Probe *probe = tracer->probes->pdata[number];
        if (probe->step == step && probe->is_on && probe->bytes < MOST_BYTES)
            return number;
    }
    return -1;
}

#define FOR_PROBES(number, tracer, step)                                                                     \
    for (int number = next_probe(tracer, step, 0); (number) >= 0;                                            \
         (number) = next_probe(tracer, step, (number) + 1))

bool th_step_is_probed(const ThTracer *tracer, const ThStep *step)
{
    return next_probe(tracer, step, 0) >= 0;
}

static ThSampling choose_sampling(const ThTracer *tracer, const ThOperand *operand, const ThView *shape)
{
    const ThView *variable =
        operand->name && !operand->open ? g_hash_table_lookup(tracer->shapes, operand->name) : NULL;
    int64_t origins[TH_MAX_RANK], whole[TH_MAX_RANK];
    bool is_placed = variable && variable->rank == operand->rank;

    for (int d = 0, kept = 0; is_placed && d < operand->rank; d++) {
        is_placed = operand->box[d].hi <= variable->extents[d];
        origins[kept] = operand->box[d].lo;
        whole[kept] = variable->extents[d];
        kept += operand->slices >> d & 1;
    }
    return th_choose_sampling(shape, origins, is_placed ? whole : NULL);
}

void th_order_samples(ThTracer *tracer, const ThTask *task, ThWriter *recipe)
{
    const ThRoutine *routine = task->origin.step->routine;

    FOR_PROBES (number, tracer, task->origin.step) {
        Probe *probe = tracer->probes->pdata[number];
        const ThOperand *operand = &task->operands[probe->operand];
        if (th_task_returns(task, probe->operand))
            continue;
        ThView shape = th_operand_shape(operand);
        ThSampling sampling = choose_sampling(tracer, operand, &shape);
        if (!takes_sample(probe, &task->origin, &sampling))
            continue;
        TH_PUT(recipe, number, probe->operand,
               probe->operand == routine->n_args || routine->args[probe->operand].intent != TH_INTENT_IN);
        th_put_sampling(recipe, &sampling);
    }
}

/* The file has the values little-endian. */
static void write_sample(ThTracer *tracer, ThRecordKind kind, int number, ThMark mark,
                         const ThSampling *sampling, double *values)
{
    size_t bytes = (size_t)th_sample_count(sampling) * sizeof(double);

    TH_TRACE(tracer->writer, kind, number, mark - 1, sampling->rank);
    for (const ThSampleAxis *axis = sampling->axes + 2 - sampling->rank; axis < sampling->axes + 2; axis++) {
        th_trace_put(tracer->writer, axis->extent);
        th_trace_put(tracer->writer, axis->step);
        th_trace_put(tracer->writer, axis->origin + axis->first);
        th_trace_put(tracer->writer, axis->count);
    }
    if (G_BYTE_ORDER == G_BIG_ENDIAN)
        th_swap_bytes(TH_FLOAT64, values, bytes);
    th_trace_put_bytes(tracer->writer, values, bytes);
}

void th_sample_results(ThTracer *tracer, const ThTask *task)
{
    FOR_PROBES (number, tracer, task->origin.step) {
        Probe *probe = tracer->probes->pdata[number];
        const ThArray *result = task->results ? task->results->pdata[probe->operand] : NULL;
        ThSampling sampling = result ? choose_sampling(tracer, &task->operands[probe->operand], &result->view)
                                     : (ThSampling){0};
        if (!result || !takes_sample(probe, &task->origin, &sampling))
            continue;
        g_autofree double *values = g_new(double, th_sample_count(&sampling));
        th_take_sample(values, &sampling, result->type, result->data, &result->view);
        write_sample(tracer, TH_RECORD_SAMPLE, number, task->mark, &sampling, values);
    }
}

void th_sample_assignment(ThTracer *tracer, const ThOrigin *origin, ThMark mark, ThType type,
                          const void *element)
{
    FOR_PROBES (number, tracer, origin->step) {
        ThSampling sampling = th_choose_sampling(&(ThView){0}, NULL, NULL);
        double value;
        if (!takes_sample(tracer->probes->pdata[number], origin, &sampling))
            continue;
        th_take_sample(&value, &sampling, type, element, &(ThView){0});
        write_sample(tracer, TH_RECORD_SAMPLE, number, mark, &sampling, &value);
    }
}

void th_take_samples(ThTracer *tracer, ThRecordKind kind, const ThTask *task, ThReader *message)
{
    int limit = kind == TH_RECORD_HALT_SAMPLE ? task->origin.step->routine->n_args
                : tracer->probes              ? (int)tracer->probes->len
                                              : 0;

    for (int number; (number = th_get_below(message, limit + 1)) > 0;) {
        ThSampling sampling = th_get_sampling(message);
        g_autofree double *values = g_new(double, th_sample_count(&sampling) + 1);
        th_get_elements(message, TH_FLOAT64, values, (size_t)th_sample_count(&sampling) * sizeof(double));
        if (!message->bad && th_sample_count(&sampling) > 0)
            write_sample(tracer, kind, number - 1, task->mark, &sampling, values);
    }
}
