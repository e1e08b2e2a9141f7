/* Finding whether a nest is regular, from the plan alone. */
#include "coordinator/bundle/nest.h"

#include "coordinator/bundle/affine.h"

#define MOST_CALLS 256

static bool survey_step(ThNest *nest, const ThStep *step, int graph_depth);

static bool survey_body(ThNest *nest, const ThBody *body, int graph_depth)
{
    bool is_small = body->n_steps <= TH_MOST_NEST_STEPS && body->n_slots <= TH_MOST_NEST_VARIABLES;

    for (ThDeclaration *variable = body->variables; variable < body->variables + body->n_variables;
         variable++) {
        g_hash_table_add(nest->declared, variable);
        if (variable->reducer)
            g_hash_table_add(nest->computed, variable);
    }
    for (int i = 1; is_small && i < body->n_steps; i++)
        is_small = survey_step(nest, body->steps[i], graph_depth);
    return is_small;
}

static bool survey_graph(ThNest *nest, const ThGraph *graph, int graph_depth)
{
    for (int i = 0; i < graph->n_args; i++) {
        if (!th_is_parameter(&graph->args[i]))
            g_hash_table_add(nest->computed, &graph->args[i]);
    }
    return graph_depth < TH_MOST_NEST_GRAPH_DEPTH && graph != nest->block->owner->graph &&
           survey_body(nest, graph->body, graph_depth + 1);
}

/* Finds the calls and the variables. Returns false if there is too much. */
static bool survey_step(ThNest *nest, const ThStep *step, int graph_depth)
{
    bool has_arguments = step->kind == TH_STEP_CALL || step->kind == TH_STEP_GRAPH;

    if (step->target)
        g_hash_table_add(nest->computed, step->target->variable);
    for (int i = 0; step != nest->block && i < step->n_reducers; i++)
        g_hash_table_add(nest->computed, step->reducers[i].target->variable);
    for (int i = 0; has_arguments && i < step->routine->n_args; i++) {
        if (step->routine->args[i].intent != TH_INTENT_IN)
            g_hash_table_add(nest->computed, step->arguments[i]->section->variable);
    }
    if (step->kind == TH_STEP_CALL)
        g_ptr_array_add(nest->calls, (ThStep *)step);
    if (step->kind == TH_STEP_GRAPH)
        return survey_graph(nest, step->routine->graph, graph_depth);
    return step->kind >= TH_STEP_GROUP && step->kind <= TH_STEP_LOOP
               ? survey_body(nest, step->bodies[0], graph_depth)
               : nest->calls->len <= MOST_CALLS;
}

static bool has_foreseeable_place(const ThNest *nest, const ThSection *section)
{
    bool is_so = !section->size_access && th_type_is_number(section->variable->type);

    for (int d = 0; d < section->variable->rank; d++)
        is_so = is_so && th_nest_foresees(nest, section->lo[d]) && th_nest_foresees(nest, section->hi[d]);
    return is_so;
}

bool th_nest_foresees(const ThNest *nest, const ThExpr *expr)
{
    if (!expr || expr->op <= TH_OP_INDEX)
        return true;
    if (expr->op == TH_OP_EXTENT)
        return !expr->section->size_access && !th_nest_declares(nest, expr->section->variable);
    if (expr->op == TH_OP_SECTION)
        return !th_nest_computes(nest, expr->section->variable) && has_foreseeable_place(nest, expr->section);
    return th_op_can_be_affine(expr->op) && th_nest_foresees(nest, expr->left) &&
           (expr->op < TH_OP_ADD || th_nest_foresees(nest, expr->right));
}

static bool can_be_array(const ThNest *nest, const ThSection *section)
{
    return (!th_nest_declares(nest, section->variable) || th_nest_computes(nest, section->variable)) &&
           has_foreseeable_place(nest, section);
}

bool th_nest_passes_element(const ThNest *nest, ThType type, const ThExpr *expr)
{
    return expr->op == TH_OP_SECTION && expr->section->rank == 0 && expr->section->variable->type == type &&
           can_be_array(nest, expr->section);
}

bool th_nest_can_compare(const ThNest *nest, const ThExpr *expr)
{
    return (expr->op == TH_OP_SECTION || expr->op == TH_OP_REDUCE) &&
           th_nest_computes(nest, expr->section->variable) && expr->section->variable->type <= TH_FLOAT64 &&
           can_be_array(nest, expr->section);
}

ThArithmetic th_arithmetic_of(const ThExpr *expr)
{
    static const ThOp ops[TH_N_ARITHMETIC] = {TH_OP_ADD,    TH_OP_SUBTRACT, TH_OP_MULTIPLY,
                                              TH_OP_DIVIDE, TH_OP_MIN,      TH_OP_MAX,
                                              TH_OP_NEGATE, TH_OP_ABS,      TH_OP_MATH};
    ThArithmetic operation = 0;

    while (operation < TH_N_ARITHMETIC && ops[operation] != expr->op)
        operation++;
    return operation == TH_ARITHMETIC_ROOT && expr->function != sqrt ? TH_N_ARITHMETIC : operation;
}

/* Whether the coordinator or a worker can find it, as a value of that type. */
static bool is_regular_value(const ThNest *nest, ThType type, const ThExpr *expr)
{
    if (th_nest_foresees(nest, expr) || th_nest_passes_element(nest, type, expr))
        return true;
    ThArithmetic operation = th_arithmetic_of(expr);
    return type == TH_FLOAT64 && operation < TH_N_ARITHMETIC && is_regular_value(nest, type, expr->left) &&
           (th_is_unary(operation) || is_regular_value(nest, type, expr->right));
}

/* The unfolder stores by way of a double, which would change the bits of a single's signalling NaN. */
static bool is_regular_store(const ThNest *nest, ThType type, const ThExpr *expr)
{
    return is_regular_value(nest, type, expr) && !(expr && (type == TH_FLOAT32 || type == TH_COMPLEX64) &&
                                                   th_nest_passes_element(nest, type, expr));
}

static bool is_regular_test(const ThNest *nest, const ThExpr *test)
{
    if (th_nest_foresees(nest, test))
        return true;
    if (test->op == TH_OP_AND)
        return is_regular_test(nest, test->left) && is_regular_test(nest, test->right);
    if (test->op < TH_OP_EQUAL)
        return false;
    bool is_reversed = th_nest_foresees(nest, test->left);
    const ThExpr *computed = is_reversed ? test->right : test->left;
    return (is_reversed || th_nest_foresees(nest, test->right)) &&
           (th_nest_can_compare(nest, computed) || is_regular_value(nest, TH_FLOAT64, computed));
}

/* A graph's scalars, like those that give extents, are for the coordinator. */
static bool has_regular_arguments(const ThNest *nest, const ThStep *step)
{
    bool are_regular = !step->failed && !step->sizes_outputs;

    for (int i = 0; are_regular && i < step->routine->n_args; i++) {
        const ThDeclaration *arg = &step->routine->args[i];
        const ThExpr *argument = step->arguments[i];
        are_regular = th_type_is_number(arg->type) && !arg->is_open &&
                      (!th_is_parameter(arg) ? can_be_array(nest, argument->section)
                       : arg->gives_extent || step->kind == TH_STEP_GRAPH
                           ? th_nest_foresees(nest, argument)
                           : is_regular_value(nest, arg->type, argument));
    }
    return are_regular;
}

static bool is_regular_call(const ThNest *nest, const ThStep *step)
{
    const ThRoutine *routine = step->routine;

    return routine->pure && routine->is_plain && !routine->local && routine->time_limit == 0 &&
           routine->retries == 0 && has_regular_arguments(nest, step) &&
           (!step->target ||
            (step->target->variable->type == routine->result && can_be_array(nest, step->target)));
}

static bool is_regular_step(ThNest *nest, const ThStep *step);

/* A variable's uses come after it, so it is not too late here to find that its first value is computed. */
static bool is_regular_body(ThNest *nest, const ThBody *body)
{
    bool is_regular = true;

    for (ThDeclaration *variable = body->variables;
         is_regular && variable < body->variables + body->n_variables; variable++) {
        if (!th_nest_foresees(nest, variable->init))
            g_hash_table_add(nest->computed, variable);
        is_regular = variable->rank == 0 && th_type_is_number(variable->type) &&
                     !(variable->reducer && variable->reducer->joining->routine) &&
                     is_regular_store(nest, variable->type, variable->init);
    }
    for (int i = 1; is_regular && i < body->n_steps; i++)
        is_regular = is_regular_step(nest, body->steps[i]);
    return is_regular;
}

static bool is_regular_inner_block(ThNest *nest, const ThStep *block)
{
    bool is_regular = !block->test;

    for (size_t i = 0; i < G_N_ELEMENTS(block->range); i++)
        is_regular = is_regular && th_nest_foresees(nest, block->range[i]);
    for (int i = 0; i < block->n_reducers; i++)
        is_regular = is_regular && can_be_array(nest, block->reducers[i].target);
    return is_regular && is_regular_body(nest, block->bodies[0]);
}

static bool is_regular_step(ThNest *nest, const ThStep *step)
{
    switch (step->kind) {
    case TH_STEP_CALL:
        return is_regular_call(nest, step);
    case TH_STEP_STORE:
        return step->target && can_be_array(nest, step->target) &&
               is_regular_store(nest, step->target->variable->type, step->value);
    case TH_STEP_COPY:
        return step->target->rank == 0 && can_be_array(nest, step->target) &&
               th_nest_passes_element(nest, step->target->variable->type, step->value);
    case TH_STEP_GROUP:
    case TH_STEP_FAN:
    case TH_STEP_LOOP:
        return is_regular_inner_block(nest, step);
    case TH_STEP_GRAPH:
        return !step->target && has_regular_arguments(nest, step) &&
               is_regular_body(nest, step->routine->graph->body);
    default:
        return false;
    }
}

ThNest *th_nest_new(const ThStep *block)
{
    ThNest *nest = g_new(ThNest, 1);

    *nest = (ThNest){block, g_ptr_array_new(), g_hash_table_new(NULL, NULL), g_hash_table_new(NULL, NULL)};
    if ((block->kind != TH_STEP_FAN && block->kind != TH_STEP_LOOP) || !survey_step(nest, block, 0) ||
        nest->calls->len == 0 || !is_regular_test(nest, block->test) ||
        !is_regular_body(nest, block->bodies[0]))
        g_clear_pointer(&nest, th_nest_free);
    return nest;
}

void th_nest_free(ThNest *nest)
{
    g_ptr_array_unref(nest->calls);
    g_hash_table_unref(nest->declared);
    g_hash_table_unref(nest->computed);
    g_free(nest);
}
