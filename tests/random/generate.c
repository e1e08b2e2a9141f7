#include "graph.h"

typedef struct {
    Program *program;
    GRand *random;
    const Array *scope[N_OUTPUTS + MAX_DEPTH + 1];
    int n_in_scope;
    bool indexed[MAX_DEPTH + 1];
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
    return (Array){generator->program->n_arrays++, shapes[size][0], shapes[size][1]};
}

static const Array *any_array(Generator *generator)
{
    return generator->scope[below(generator, generator->n_in_scope)];
}

static Term new_term(Generator *generator, int stride, int percent_from_data)
{
    Term term = {.constant = below(generator, 3) ? stride * below(generator, 4) : below(generator, 50)};

    for (int depth = 0; depth <= MAX_DEPTH; depth++)
        term.factors[depth] =
            generator->indexed[depth] && below(generator, 3) ? stride * (1 + below(generator, 2)) : 0;
    if (below(generator, 100) < percent_from_data) {
        /* Alone, an element goes from call to call without the coordinator. */
        if (below(generator, 2))
            term = (Term){0};
        term.array = any_array(generator);
        term.row = below(generator, MIN(term.array->rows, 4));
        term.column = below(generator, MIN(term.array->columns, 4));
    }
    return term;
}

static int new_extent(Generator *generator, int most)
{
    int kind = below(generator, 20);
    return kind == 0  ? 0
           : kind < 4 ? most
           : kind < 6 ? most - 1
                      : 1 + below(generator, kind < 12 ? MIN(most, 4) : most / 2);
}

static Section new_section(Generator *generator, const Array *array, int rows, int columns)
{
    Section section = {.array = array, .extents = {rows, columns}};

    section.corner[0] = new_term(generator, rows, 8);
    section.corner[1] = new_term(generator, columns, 8);
    return section;
}

static void generate_node(Generator *generator, Step *step)
{
    const Array *to = any_array(generator);
    const Array *from = any_array(generator);

    while (step->kind == STEP_MIX && from == to)
        from = any_array(generator);
    bool to_element = step->kind == STEP_DIGEST || step->kind == STEP_SUM;
    const Array *limits[] = {to_element ? from : to,
                             step->kind == STEP_STIR || step->kind == STEP_FILL ? to : from};
    int rows = new_extent(generator, MIN(limits[0]->rows, limits[1]->rows));
    int columns = new_extent(generator, MIN(limits[0]->columns, limits[1]->columns));

    if (step->kind == STEP_TURN) {
        int length = new_extent(generator, MIN(to->columns, from->rows));
        step->source = new_section(generator, from, length, 1);
        step->target = new_section(generator, to, 1, length);
    } else if (to_element) {
        step->source = new_section(generator, from, MAX(rows, 1), MAX(columns, 1));
        step->target = new_section(generator, to, 1, 1);
    } else {
        step->source = new_section(generator, from, rows, columns);
        step->target = new_section(generator, to, rows, columns);
    }
    step->fortran = below(generator, 2);
    step->pure = below(generator, 3);
}

static Body *generate_body(Generator *generator, int depth);

static void generate_step(Generator *generator, Step *step, int depth)
{
    static const StepKind nodes[] = {STEP_MIX,    STEP_MIX,  STEP_STIR, STEP_STIR, STEP_STIR,
                                     STEP_DIGEST, STEP_FILL, STEP_COPY, STEP_TURN, STEP_SUM};
    static const StepKind blocks[] = {STEP_GROUP, STEP_FAN,  STEP_FAN,   STEP_PIPE,
                                      STEP_PIPE,  STEP_LOOP, STEP_WHILE, STEP_IF};
    bool is_block = below(generator, MAX_DEPTH + 1) > depth;

    step->number = generator->n_steps++;
    step->kind = is_block ? blocks[below(generator, G_N_ELEMENTS(blocks))]
                          : nodes[below(generator, G_N_ELEMENTS(nodes))];
    step->term = new_term(generator, 1, 50);
    if (!is_block) {
        generate_node(generator, step);
        return;
    }

    step->count = below(generator, 12) ? 2 + below(generator, 3) : below(generator, 2);
    step->backwards = !below(generator, 4);
    generator->indexed[depth + 1] = step->kind != STEP_GROUP && step->kind != STEP_IF;
    if (step->kind == STEP_WHILE)
        step->term = new_term(generator, 1, 80);
    step->bodies[0] = generate_body(generator, depth + 1);
    if (step->kind == STEP_IF && below(generator, 2))
        step->bodies[1] = generate_body(generator, depth + 1);
    generator->indexed[depth + 1] = false;
}

static Body *generate_body(Generator *generator, int depth)
{
    Body *body = g_new0(Body, 1);
    int percent_arcs = 30 + below(generator, 70);

    g_ptr_array_add(generator->program->bodies, body);
    body->has_variable = below(generator, 2);
    if (body->has_variable) {
        body->variable = new_array(generator, below(generator, 3));
        body->init = new_term(generator, 1, 30);
        generator->scope[generator->n_in_scope++] = &body->variable;
    }
    body->n_steps = depth == 0 ? MAX_STEPS : 1 + below(generator, MAX_STEPS - 1);
    for (int i = 0; i < body->n_steps; i++) {
        generate_step(generator, &body->steps[i], depth);
        for (int before = 0; before < i; before++)
            body->arcs[before][i] = below(generator, 100) < percent_arcs;
    }
    generator->n_in_scope -= body->has_variable;
    return body;
}

Program *program_generate(guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Program *program = g_new0(Program, 1);
    Generator generator = {.program = program, .random = random};

    program->bodies = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < N_OUTPUTS; i++) {
        program->outputs[i] = new_array(&generator, i);
        generator.scope[generator.n_in_scope++] = &program->outputs[i];
    }
    program->graph = generate_body(&generator, 0);
    return program;
}

void program_free(Program *program)
{
    g_ptr_array_unref(program->bodies);
    g_free(program);
}
