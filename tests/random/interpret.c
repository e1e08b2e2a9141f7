/* Runs the steps one at a time. Each run of a step is an event, with the set of all events ordered before
 * it, and each access is compared with every earlier one. */
#include "graph.h"
#include "routines.h"

#define MAX_EVENTS 1024
/* A float32 holds every whole number below it. */
#define TOO_LARGE (1 << 24)

typedef struct {
    uint64_t bits[MAX_EVENTS / 64];
} Events;

typedef struct {
    int instance;
    int64_t *elements;
} Storage;

typedef struct {
    int corner[2], extents[2];
} Box;

typedef struct {
    int event, instance;
    Box box;
    Step *writer;
} Access;

typedef struct {
    Storage *storage; /* By array. */
    int n_instances, n_events;
    int indices[MAX_DEPTH + 1];
    Events before;
    GArray *accesses;
    Verdict verdict;
} Machine;

static Events unite(Events a, Events b)
{
    for (size_t i = 0; i < G_N_ELEMENTS(a.bits); i++)
        a.bits[i] |= b.bits[i];
    return a;
}

/* Returns `before` with the new event in it. */
static Events begin_event(Machine *machine, Events before)
{
    machine->verdict.too_long |= machine->n_events == MAX_EVENTS - 1;
    machine->n_events += !machine->verdict.too_long;
    before.bits[machine->n_events / 64] |= UINT64_C(1) << machine->n_events % 64;
    return machine->before = before;
}

static bool overlap(Box a, Box b)
{
    for (int d = 0; d < 2; d++) {
        if (MAX(a.corner[d], b.corner[d]) >= MIN(a.corner[d] + a.extents[d], b.corner[d] + b.extents[d]))
            return false;
    }
    return true;
}

static void touch(Machine *machine, const Array *array, Box box, Step *writer)
{
    Access access = {machine->n_events, machine->storage[array->number].instance, box, writer};

    for (guint i = 0; i < machine->accesses->len && !machine->verdict.racer && !machine->verdict.too_long;
         i++) {
        const Access *other = &g_array_index(machine->accesses, Access, i);
        bool ordered = machine->before.bits[other->event / 64] >> other->event % 64 & 1;
        if (other->instance == access.instance && !ordered && overlap(other->box, box))
            machine->verdict.racer = writer ? writer : other->writer;
    }
    g_array_append_val(machine->accesses, access);
}

static int64_t *element(Machine *machine, const Array *array, int row, int column)
{
    return &machine->storage[array->number].elements[row * array->columns + column];
}

static int64_t evaluate(Machine *machine, const Term *term)
{
    int64_t value = term->constant;

    for (int depth = 0; depth <= MAX_DEPTH; depth++)
        value += (int64_t)term->factors[depth] * machine->indices[depth];
    if (!term->array)
        return value;
    touch(machine, term->array, (Box){{term->row, term->column}, {1, 1}}, NULL);
    return value + *element(machine, term->array, term->row, term->column);
}

static Box find_box(Machine *machine, const Section *section)
{
    const int whole[] = {section->array->rows, section->array->columns};
    Box box;

    for (int d = 0; d < 2; d++) {
        box.extents[d] = section->extents[d];
        box.corner[d] = (int)(evaluate(machine, &section->corner[d]) % (whole[d] - section->extents[d] + 1));
    }
    return box;
}

static Box locate(Machine *machine, const Section *section, Step *writer)
{
    Box box = find_box(machine, section);

    touch(machine, section->array, box, writer);
    return box;
}

static void transfer(Machine *machine, const Array *array, Box box, int64_t *dense, bool store)
{
    for (int i = 0; i < box.extents[0] * box.extents[1]; i++) {
        int64_t *place =
            element(machine, array, box.corner[0] + i / box.extents[1], box.corner[1] + i % box.extents[1]);
        *(store ? place : &dense[i]) = store ? dense[i] : *place;
        machine->verdict.too_long |= *place >= TOO_LARGE;
    }
}

static void run_node(Machine *machine, Step *step)
{
    bool has_source = step->kind != STEP_STIR && step->kind != STEP_FILL && step->kind != STEP_CONVERT;
    const Section *input = has_source ? &step->source : &step->target;
    int64_t term = step->kind <= STEP_FILL ? evaluate(machine, &step->term) : 0;

    if (step->kind == STEP_ASSERT)
        return;
    machine->verdict.n_calls += step->kind <= STEP_CONVERT;
    Box from = locate(machine, input, NULL);
    Box to = locate(machine, &step->target, step);
    int count = from.extents[0] * from.extents[1];
    g_autofree int64_t *values = g_new0(int64_t, count + 1);
    int64_t sum = 0, most = 0;

    transfer(machine, input->array, from, values, false);
    for (int i = 0; i < count; i++) {
        sum += values[i];
        most = MAX(most, values[i]);
        values[i] = step->kind == STEP_FILL ? term : values[i];
    }
    if (step->kind == STEP_MIX || step->kind == STEP_STIR)
        stir_int64(from.extents[0], from.extents[1], term, values);
    else if (step->kind == STEP_DIGEST)
        values[0] = digest_int64(from.extents[0], from.extents[1], term + step->text_length, values, "");
    else if (step->kind == STEP_CONVERT)
        values[0] = scramble_int64(term);
    else if (step->kind == STEP_SUM)
        values[0] = (sum + most) % MODULUS;
    transfer(machine, step->target.array, to, values, true);
}

static void make(Machine *machine, const Array *array, int64_t value)
{
    Storage *storage = &machine->storage[array->number];

    machine->verdict.too_long |= value >= TOO_LARGE;
    storage->instance = machine->n_instances++;
    storage->elements = g_renew(int64_t, storage->elements, (gsize)array->rows * (gsize)array->columns);
    for (int i = 0; i < array->rows * array->columns; i++)
        storage->elements[i] = value;
}

static Events run_step(Machine *machine, Step *step, int depth, Events before);

/* In a pipe, `stages` has the end of each step for the item before, and last that of making its variables. */
static Events run_body(Machine *machine, Body *body, int depth, Events before, Events *stages)
{
    Events ends[MAX_STEPS];
    Events start = begin_event(machine, stages ? unite(before, stages[MAX_STEPS]) : before);
    Events end = start;

    body->has_run = true;
    if (stages)
        stages[MAX_STEPS] = start;
    if (body->has_variable)
        make(machine, &body->variable, evaluate(machine, &body->init));
    for (int i = 0; i < body->n_steps; i++) {
        Events ready = stages ? unite(start, stages[i]) : start;
        for (int earlier = 0; earlier < i; earlier++)
            ready = body->arcs[earlier][i] ? unite(ready, ends[earlier]) : ready;
        ends[i] = run_step(machine, &body->steps[i], depth, ready);
        if (stages)
            stages[i] = ends[i];
        end = unite(end, ends[i]);
    }
    return end;
}

/* The call counts as using all of its sections. */
static Events run_graph(Machine *machine, Step *step, int depth, Events start)
{
    const Array *from = &step->parameters[1], *to = &step->parameters[2];

    make(machine, &step->parameters[0], evaluate(machine, &step->term));
    make(machine, from, 0);
    make(machine, to, 0);
    transfer(machine, step->source.array, locate(machine, &step->source, NULL), element(machine, from, 0, 0),
             false);
    Box target = locate(machine, &step->target, step);
    if (!step->clears_target)
        transfer(machine, step->target.array, target, element(machine, to, 0, 0), false);
    Events end = run_body(machine, step->bodies[0], depth + 1, start, NULL);
    transfer(machine, step->target.array, target, element(machine, to, 0, 0), true);
    return end;
}

static int64_t reduce(Reduction reduction, int64_t earlier, int64_t later)
{
    return reduction == REDUCE_SUM   ? earlier + later
           : reduction == REDUCE_MIN ? MIN(earlier, later)
           : reduction == REDUCE_MAX ? MAX(earlier, later)
           : later != 0              ? later
                                     : earlier;
}

static Events run_reducing_fan(Machine *machine, Step *step, int depth, Events start)
{
    Box target = find_box(machine, &step->target);
    int count = step->part.rows * step->part.columns;
    g_autofree int64_t *total = g_new0(int64_t, count);
    Events end = start;

    for (int turn = 0; turn < step->count; turn++) {
        machine->indices[depth + 1] = step->backwards ? step->count - 1 - turn : turn;
        make(machine, &step->part, step->number % 3);
        end = unite(end, run_body(machine, step->bodies[0], depth + 1, start, NULL));
        for (int i = 0; i < count; i++) {
            int64_t value = *element(machine, &step->part, 0, i);
            total[i] = turn == 0 ? value : reduce(step->reduction, total[i], value);
        }
    }
    end = begin_event(machine, end);
    touch(machine, step->target.array, target, step);
    transfer(machine, step->target.array, target, total, true);
    return end;
}

static Events run_step(Machine *machine, Step *step, int depth, Events before)
{
    Events start = begin_event(machine, before);
    Events stages[MAX_STEPS + 1] = {0};
    Events end = start;

    if (step->kind < STEP_NOTHING)
        run_node(machine, step);
    if (step->kind <= STEP_NOTHING)
        return end;
    if (step->kind == STEP_GRAPH)
        return run_graph(machine, step, depth, start);
    if (step->reduction != REDUCE_NOT)
        return run_reducing_fan(machine, step, depth, start);
    if (step->kind == STEP_GROUP || step->kind == STEP_IF) {
        Body *body = step->bodies[step->kind == STEP_IF && evaluate(machine, &step->term) % 2 == 0];
        return body ? run_body(machine, body, depth + 1, start, NULL) : end;
    }

    for (int turn = 0; turn < step->count; turn++) {
        machine->indices[depth + 1] = step->backwards ? step->count - 1 - turn : turn;
        if (step->kind == STEP_WHILE) {
            end = begin_event(machine, end);
            if (evaluate(machine, &step->term) % 5 == 4)
                break;
        }
        end = unite(end, run_body(machine, step->bodies[0], depth + 1, step->kind >= STEP_LOOP ? end : start,
                                  step->kind == STEP_PIPE ? stages : NULL));
    }
    return end;
}

static char *print_outputs(Machine *machine, const Program *program)
{
    GString *text = g_string_new(NULL);

    for (const Array *array = program->outputs; array < program->outputs + N_OUTPUTS; array++) {
        g_string_append_printf(text, "a%d = [[", array->number);
        for (int i = 0; i < array->rows * array->columns; i++) {
            g_string_append(text, i == 0 ? "" : i % array->columns == 0 ? "], [" : ", ");
            g_string_append_printf(text,
                                   array->type == TYPE_COMPLEX64 ? "(%jd.0+0.0j)"
                                   : array->type >= TYPE_FLOAT32 ? "%jd.0"
                                                                 : "%jd",
                                   (intmax_t)*element(machine, array, 0, i));
        }
        g_string_append(text, "]]\n");
    }
    return g_string_free(text, FALSE);
}

Verdict program_interpret(Program *program)
{
    g_autoptr(GArray) accesses = g_array_new(FALSE, FALSE, sizeof(Access));
    g_autofree Storage *storage = g_new0(Storage, program->n_arrays);
    Machine machine = {.storage = storage, .accesses = accesses};

    for (guint i = 0; i < program->bodies->len; i++)
        ((Body *)program->bodies->pdata[i])->has_run = false;
    for (int i = 0; i < N_OUTPUTS; i++)
        make(&machine, &program->outputs[i], 0);
    run_body(&machine, program->graph, 0, (Events){0}, NULL);
    if (!machine.verdict.racer)
        machine.verdict.outputs = print_outputs(&machine, program);
    for (int i = 0; i < program->n_arrays; i++)
        g_free(storage[i].elements);
    return machine.verdict;
}
