#include "graph.h"

/* What steps may name. A called graph starts afresh. */
typedef struct {
    const Array *arrays[N_OUTPUTS + 2 * (MAX_DEPTH + 1)];
    int n_arrays;
    bool indexed[MAX_DEPTH + 1];
} Scope;

typedef struct {
    Program *program;
    GRand *random;
    Type types[2]; /* A copy needs two arrays of one type, so a program has few. */
    Scope scope;
    int n_steps;
} Generator;

static int below(Generator *generator, int limit)
{
    return g_rand_int_range(generator->random, 0, limit);
}

/* Each size takes its own way through the runtime: pages alone, small pieces, pieces worth compacting. */
static Array new_array(Generator *generator, int size)
{
    static const int shapes[][2] = {{2, 3}, {12, 10}, {64, 48}, {20, 300}};
    return (Array){generator->program->n_arrays++, shapes[size][0], shapes[size][1],
                   generator->types[below(generator, 3) == 0]};
}

static Array new_scalar(Generator *generator, Type type)
{
    return (Array){generator->program->n_arrays++, 1, 1, type, .is_scalar = true};
}

static Array new_array_like(Generator *generator, const Section *section)
{
    return (Array){generator->program->n_arrays++, section->extents[0], section->extents[1],
                   section->array->type};
}

static void add_to_scope(Generator *generator, const Array *array)
{
    generator->scope.arrays[generator->scope.n_arrays++] = array;
}

typedef struct {
    bool is_written, is_computed_with, may_be_scalar;
    const Array *typed_as, *other_than;
} Need;

/* Returns NULL if none in scope will do. */
static const Array *find_array(Generator *generator, Need need)
{
    const Array *found = NULL;

    for (int i = 0, n_fit = 0; i < generator->scope.n_arrays; i++) {
        const Array *array = generator->scope.arrays[i];
        bool fits = !(need.is_written && array->is_read_only) &&
                    !(need.is_computed_with && array->type == TYPE_COMPLEX64) &&
                    (need.may_be_scalar || !array->is_scalar) &&
                    (!need.typed_as || array->type == need.typed_as->type) && array != need.other_than;
        if (fits && below(generator, ++n_fit) == 0)
            found = array;
    }
    return found;
}

static Term new_term(Generator *generator, int stride, int percent_from_data)
{
    Term term = {.constant = below(generator, 3) ? stride * below(generator, 4) : below(generator, 50)};
    const Array *array = find_array(generator, (Need){.is_computed_with = true, .may_be_scalar = true});

    for (int depth = 0; depth <= MAX_DEPTH; depth++)
        term.factors[depth] =
            generator->scope.indexed[depth] && below(generator, 3) ? stride * (1 + below(generator, 2)) : 0;
    if (array && below(generator, 100) < percent_from_data) {
        /* Alone, an element goes from call to call without the coordinator. */
        if (below(generator, 2))
            term = (Term){0};
        term.array = array;
        term.row = below(generator, MIN(array->rows, 4));
        term.column = below(generator, MIN(array->columns, 4));
    }
    return term;
}

static int new_extent(Generator *generator, int least, int most)
{
    int kind = below(generator, 20);
    int extent = kind == 0  ? 0
                 : kind < 4 ? most
                 : kind < 6 ? most - 1
                            : 1 + below(generator, kind < 12 ? MIN(most, 4) : MAX(most / 2, 1));
    return MAX(extent, least);
}

static Section new_section(Generator *generator, const Array *array, int rows, int columns)
{
    Section section = {.array = array, .extents = {rows, columns}};

    if (!array->is_scalar) {
        section.corner[0] = new_term(generator, rows, 8);
        section.corner[1] = new_term(generator, columns, 8);
    }
    return section;
}

static Section any_section(Generator *generator, const Array *array, int least)
{
    int rows = new_extent(generator, least, array->rows);
    return new_section(generator, array, rows, new_extent(generator, least, array->columns));
}

static void store_in_element(Generator *generator, Step *step)
{
    const Array *to = find_array(generator, (Need){.is_written = true, .may_be_scalar = true});
    const Array *from = find_array(generator, (Need){.is_computed_with = step->kind == STEP_SUM});

    step->kind = from ? step->kind : STEP_CONVERT;
    if (from)
        step->source = any_section(generator, from, 1);
    step->target = new_section(generator, to, 1, 1);
    step->result = (Type)below(generator, to->type >= TYPE_FLOAT32 ? (int)to->type + 1 : TYPE_FLOAT32);
    step->text_length = below(generator, 4);
    step->has_open_copy = below(generator, 4) == 0;
}

static void store_in_section(Generator *generator, Step *step)
{
    const Array *to = find_array(generator, (Need){.is_written = true});
    const Array *from =
        find_array(generator, (Need){.typed_as = to, .other_than = step->kind == STEP_MIX ? to : NULL});

    step->kind = from ? step->kind : STEP_STIR;
    if (step->kind == STEP_STIR || step->kind == STEP_FILL) {
        step->target = any_section(generator, to, 0);
    } else if (step->kind == STEP_TURN) {
        int length = new_extent(generator, 0, MIN(to->columns, from->rows));
        step->source = new_section(generator, from, length, 1);
        step->target = new_section(generator, to, 1, length);
    } else {
        int rows = new_extent(generator, 0, MIN(to->rows, from->rows));
        int columns = new_extent(generator, 0, MIN(to->columns, from->columns));
        step->source = new_section(generator, from, rows, columns);
        step->target = new_section(generator, to, rows, columns);
    }
}

static void generate_node(Generator *generator, Step *step)
{
    if (step->kind == STEP_DIGEST || step->kind == STEP_CONVERT || step->kind == STEP_SUM)
        store_in_element(generator, step);
    else if (step->kind != STEP_ASSERT)
        store_in_section(generator, step);
    step->fortran = below(generator, 2);
    step->call = generator->program->has_local_calls && below(generator, 5) == 0 ? CALL_LOCAL
                 : below(generator, 3)                                           ? CALL_PURE
                                                                                 : CALL_ORDINARY;
}

static void add_reduction(Generator *generator, Step *step)
{
    const Array *into = find_array(generator, (Need){.is_written = true, .may_be_scalar = true});

    step->reduction = (Reduction)(REDUCE_SUM + below(generator, 4));
    if (step->count == 0 || into->type == TYPE_COMPLEX64 ||
        (into->is_scalar && step->reduction == REDUCE_LAST))
        step->reduction = REDUCE_SUM;
    step->target = any_section(generator, into, 1);
    step->part =
        into->is_scalar ? new_scalar(generator, into->type) : new_array_like(generator, &step->target);
    add_to_scope(generator, &step->part);
}

static void enter_graph(Generator *generator, Step *step)
{
    const Array *to = find_array(generator, (Need){.is_written = true});

    step->target = any_section(generator, to, 1);
    step->source = any_section(generator, find_array(generator, (Need){.other_than = to}), 1);
    step->clears_target = below(generator, 4) == 0;
    step->parameters[0] = new_scalar(generator, TYPE_INT64);
    step->parameters[1] = new_array_like(generator, &step->source);
    step->parameters[2] = new_array_like(generator, &step->target);
    step->parameters[0].is_read_only = step->parameters[1].is_read_only = true;
    generator->scope = (Scope){0};
    for (size_t i = 0; i < G_N_ELEMENTS(step->parameters); i++)
        add_to_scope(generator, &step->parameters[i]);
}

static Body *generate_body(Generator *generator, int depth);

static void generate_block(Generator *generator, Step *step, int depth)
{
    Scope outside = generator->scope;

    step->count = below(generator, 12) ? 2 + below(generator, 3) : below(generator, 2);
    step->backwards = !below(generator, 4);
    if (step->kind == STEP_FAN && below(generator, 2))
        add_reduction(generator, step);
    if (step->kind == STEP_GRAPH)
        enter_graph(generator, step);
    generator->scope.indexed[depth + 1] = step->kind >= STEP_FAN && step->kind <= STEP_WHILE;
    if (step->kind == STEP_WHILE)
        step->term = new_term(generator, 1, 80);
    step->bodies[0] = generate_body(generator, depth + 1);
    if (step->kind == STEP_IF && below(generator, 2))
        step->bodies[1] = generate_body(generator, depth + 1);
    generator->scope = outside;
}

static void generate_step(Generator *generator, Step *step, int depth)
{
    static const StepKind nodes[] = {STEP_MIX,    STEP_MIX,    STEP_STIR,    STEP_STIR,    STEP_STIR,
                                     STEP_DIGEST, STEP_DIGEST, STEP_CONVERT, STEP_CONVERT, STEP_ASSERT,
                                     STEP_FILL,   STEP_COPY,   STEP_TURN,    STEP_SUM};
    static const StepKind blocks[] = {STEP_GROUP, STEP_FAN,  STEP_FAN,   STEP_FAN, STEP_PIPE,
                                      STEP_PIPE,  STEP_LOOP, STEP_WHILE, STEP_IF,  STEP_GRAPH};
    bool is_block = below(generator, MAX_DEPTH + 1) > depth;

    step->number = generator->n_steps++;
    step->kind = is_block ? blocks[below(generator, G_N_ELEMENTS(blocks))]
                          : nodes[below(generator, G_N_ELEMENTS(nodes))];
    step->term = new_term(generator, 1, 50);
    if (is_block)
        generate_block(generator, step, depth);
    else
        generate_node(generator, step);
}

static Body *generate_body(Generator *generator, int depth)
{
    Body *body = g_new0(Body, 1);
    int percent_arcs = 30 + below(generator, 70);

    g_ptr_array_add(generator->program->bodies, body);
    body->has_variable = below(generator, 3);
    if (body->has_variable) {
        body->variable = below(generator, 3)
                             ? new_array(generator, below(generator, 3))
                             : new_scalar(generator, TYPE_INT32 + below(generator, N_TYPES - TYPE_INT32));
        body->init = new_term(generator, 1, 30);
        add_to_scope(generator, &body->variable);
    }
    body->n_steps = depth == 0 ? MAX_STEPS : 1 + below(generator, MAX_STEPS - 1);
    for (int i = 0; i < body->n_steps; i++) {
        generate_step(generator, &body->steps[i], depth);
        for (int before = 0; before < i; before++)
            body->arcs[before][i] = below(generator, 100) < percent_arcs;
    }
    generator->scope.n_arrays -= body->has_variable;
    return body;
}

Program *program_generate(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Program *program = g_new0(Program, 1);
    Generator generator = {.program = program, .random = random};

    program->bodies = g_ptr_array_new_with_free_func(g_free);
    program->has_local_calls = below(&generator, 3) == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(generator.types); i++)
        generator.types[i] = TYPE_INT32 + below(&generator, N_TYPES - TYPE_INT32);
    for (int i = 0; i < N_OUTPUTS; i++) {
        program->outputs[i] = new_array(&generator, i);
        add_to_scope(&generator, &program->outputs[i]);
    }
    program->graph = generate_body(&generator, 0);
    return program;
}

void program_free(Program *program)
{
    g_ptr_array_unref(program->bodies);
    g_free(program);
}
