/* Finding whether a nest is regular, from the plan alone. */
#include "coordinator/bundle/nest.h"

#include "coordinator/bundle/affine.h"

static void find_calls_and_writes(ThNest *nest, const ThStep *step)
{
    if (step->target)
        g_hash_table_add(nest->written, step->target->variable);
    if (step->kind == TH_STEP_CALL)
        g_ptr_array_add(nest->calls, (ThStep *)step);
    for (int i = 0; step->kind == TH_STEP_CALL && i < step->routine->n_args; i++) {
        if (step->routine->args[i].intent != TH_INTENT_IN)
            g_hash_table_add(nest->written, step->arguments[i]->section->variable);
    }
    for (int i = 1; step->kind >= TH_STEP_GROUP && step->kind <= TH_STEP_LOOP && i < step->bodies[0]->n_steps;
         i++)
        find_calls_and_writes(nest, step->bodies[0]->steps[i]);
}

static bool is_foreseeable(const ThNest *nest, const ThExpr *expr);

static bool has_foreseeable_place(const ThNest *nest, const ThSection *section)
{
    bool is_so = !section->size_access && th_type_is_number(section->variable->type);

    for (int d = 0; d < section->variable->rank; d++)
        is_so = is_so && is_foreseeable(nest, section->lo[d]) && is_foreseeable(nest, section->hi[d]);
    return is_so;
}

/* Whether its value can be had before any of the nest's calls is made. It may be NULL. */
static bool is_foreseeable(const ThNest *nest, const ThExpr *expr)
{
    if (!expr || expr->op <= TH_OP_INDEX)
        return true;
    if (expr->op == TH_OP_EXTENT)
        return !expr->section->size_access && !th_nest_declares(nest, expr->section->variable);
    if (expr->op == TH_OP_SECTION)
        return !expr->section->variable->reducer &&
               !g_hash_table_contains(nest->written, expr->section->variable) &&
               has_foreseeable_place(nest, expr->section);
    return th_op_can_be_affine(expr->op) && is_foreseeable(nest, expr->left) &&
           (expr->op < TH_OP_ADD || is_foreseeable(nest, expr->right));
}

static bool can_be_array(const ThNest *nest, const ThSection *section)
{
    return (!th_nest_declares(nest, section->variable) || section->variable->reducer) &&
           has_foreseeable_place(nest, section);
}

bool th_nest_passes_element(const ThNest *nest, const ThDeclaration *arg, const ThExpr *argument)
{
    return argument->op == TH_OP_SECTION && argument->section->variable->type == arg->type &&
           !arg->gives_extent && can_be_array(nest, argument->section);
}

bool th_nest_computes(const ThNest *nest, const ThExpr *expr)
{
    return (expr->op == TH_OP_SECTION || expr->op == TH_OP_REDUCE) &&
           g_hash_table_contains(nest->written, expr->section->variable) &&
           expr->section->variable->type <= TH_FLOAT64 && can_be_array(nest, expr->section);
}

static bool is_regular_test(const ThNest *nest, const ThExpr *test)
{
    if (test->op == TH_OP_AND)
        return is_regular_test(nest, test->left) && is_regular_test(nest, test->right);
    return is_foreseeable(nest, test) ||
           (test->op >= TH_OP_EQUAL &&
            ((th_nest_computes(nest, test->left) && is_foreseeable(nest, test->right)) ||
             (th_nest_computes(nest, test->right) && is_foreseeable(nest, test->left))));
}

static bool is_regular_call(const ThNest *nest, const ThStep *step)
{
    const ThRoutine *routine = step->routine;
    bool is_regular = routine->pure && routine->is_plain && !routine->local && routine->time_limit == 0 &&
                      routine->retries == 0 && !step->failed && !step->sizes_outputs &&
                      (!step->target ||
                       (step->target->variable->type == routine->result && can_be_array(nest, step->target)));

    for (int i = 0; is_regular && i < routine->n_args; i++) {
        const ThDeclaration *arg = &routine->args[i];
        is_regular = th_type_is_number(arg->type) &&
                     (th_is_parameter(arg) ? th_nest_passes_element(nest, arg, step->arguments[i]) ||
                                                 is_foreseeable(nest, step->arguments[i])
                                           : can_be_array(nest, step->arguments[i]->section));
    }
    return is_regular;
}

static bool is_regular_variable(const ThNest *nest, const ThDeclaration *variable)
{
    return variable->rank == 0 && th_type_is_number(variable->type) &&
           (variable->reducer ? !variable->reducer->joining->routine : is_foreseeable(nest, variable->init));
}

static bool is_regular_step(const ThNest *nest, const ThStep *step)
{
    if (step->kind == TH_STEP_CALL)
        return is_regular_call(nest, step);
    if (step->kind == TH_STEP_STORE)
        return step->target && can_be_array(nest, step->target) && is_foreseeable(nest, step->value);
    if (step->kind < TH_STEP_GROUP || step->kind > TH_STEP_LOOP)
        return false;

    const ThBody *body = step->bodies[0];
    bool is_regular =
        body->n_steps <= TH_MOST_NEST_STEPS && body->n_slots <= TH_MOST_NEST_VARIABLES &&
        (step == nest->block
             ? !step->test || is_regular_test(nest, step->test)
             : !step->test && step->n_reducers == 0 && is_foreseeable(nest, step->range[0]) &&
                   is_foreseeable(nest, step->range[1]) && is_foreseeable(nest, step->range[2]));
    for (int i = 0; is_regular && i < body->n_variables; i++)
        is_regular = is_regular_variable(nest, &body->variables[i]);
    for (int i = 1; is_regular && i < body->n_steps; i++)
        is_regular = is_regular_step(nest, body->steps[i]);
    return is_regular;
}

ThNest *th_nest_new(const ThStep *block)
{
    ThNest *nest = g_new(ThNest, 1);

    *nest = (ThNest){block, g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    find_calls_and_writes(nest, block);
    if ((block->kind != TH_STEP_FAN && block->kind != TH_STEP_LOOP) || nest->calls->len == 0 ||
        !is_regular_step(nest, block))
        g_clear_pointer(&nest, th_nest_free);
    return nest;
}

void th_nest_free(ThNest *nest)
{
    g_ptr_array_unref(nest->calls);
    g_hash_table_unref(nest->written);
    g_free(nest);
}
