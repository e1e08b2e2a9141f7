/* Unfolding a call of a graph. Its args are windows on the caller's sections, so nothing is copied, and its
 * calls mingle with the caller's as a group's would. In races the node stands for all that the graph does to
 * them, as a routine's call does; within the graph, each window has its own record of accesses. */
#include "coordinator/unfold/scope.h"

#include <glib/gi18n.h>

static ThOutcome evaluate_parameter(ThScope *scope, const ThExpr *expr, ThType type, ThValue *value)
{
    ThCell cell;

    ThOutcome outcome = th_evaluate_cell(&scope->evaluator, expr, type, &cell);
    if (outcome == TH_KNOWN)
        *value = th_value_load(type, &cell);
    return outcome;
}

static ThOutcome check_shape(ThScope *scope, int arg, const ThPlace *place, const ThValue *parameters)
{
    const ThRoutine *routine = scope->step->routine;
    ThEvaluator evaluator = {.parameters = parameters};
    ThView given = th_place_shape(place), wanted = given;

    if (th_evaluate_shape(&evaluator, &routine->args[arg], wanted.extents) == TH_KNOWN &&
        memcmp(given.extents, wanted.extents, sizeof given.extents) != 0) {
        g_autofree char *section = th_place_describe(place);
        evaluator.error = th_describe_mismatch(routine, arg, section, given.extents, wanted.extents);
    }
    scope->evaluator.error = evaluator.error;
    return evaluator.error ? TH_FAILED : TH_KNOWN;
}

static ThOutcome check_overlaps(ThScope *scope, int arg, const ThPlace *places)
{
    const ThRoutine *routine = scope->step->routine;
    ThPlace written = places[arg];

    th_place_follow(&written);
    for (int i = 0; i < routine->n_args; i++) {
        ThPlace other = places[i];
        if (i == arg || !other.variable)
            continue;
        th_place_follow(&other);
        if (th_scope_check_overlap(scope, &written, &other) != TH_KNOWN)
            return TH_FAILED;
    }
    return TH_KNOWN;
}

static ThOutcome find_arguments(ThScope *scope, ThValue *parameters, ThPlace *places)
{
    const ThRoutine *routine = scope->step->routine;
    ThOutcome outcome = TH_KNOWN;

    for (int i = 0; i < routine->n_args && outcome == TH_KNOWN; i++) {
        const ThExpr *argument = scope->step->arguments[i];
        outcome = th_is_parameter(&routine->args[i])
                      ? evaluate_parameter(scope, argument, routine->args[i].type, &parameters[i])
                      : th_scope_locate(scope, argument->section, &places[i]);
    }
    for (int i = 0; i < routine->n_args && outcome == TH_KNOWN; i++) {
        if (places[i].variable)
            outcome = check_shape(scope, i, &places[i], parameters);
        if (outcome == TH_KNOWN && routine->args[i].intent != TH_INTENT_IN)
            outcome = check_overlaps(scope, i, places);
    }
    return outcome;
}

/* As it would be if the graph were run by itself. */
static void clear_output(ThScope *scope, ThVariable *window)
{
    const ThDeclaration *arg = window->declaration;
    ThOrigin origin = th_scope_origin(scope);
    int64_t extents[TH_MAX_RANK];

    for (int d = 0; d < arg->rank; d++)
        extents[d] = arg->shape[d] ? window->whole[d].hi : 0;
    if (arg->is_open)
        th_variable_resize(window, extents);
    ThPlace place = th_place_of_whole(window);
    th_place_follow(&place);
    th_section_fill(scope->unfolder->tasks, &origin, place.variable, place.box, &(ThCell){{0}}, 0);
}

ThOutcome th_unfold_graph(ThScope *scope)
{
    const ThGraph *graph = scope->step->routine->graph;
    const ThFrame *caller = scope->at->frame;

    if (caller->invocation->depth == TH_MAX_CALL_DEPTH)
        return th_evaluator_fail(&scope->evaluator, _("graphs call each other more than %d deep"),
                                 TH_MAX_CALL_DEPTH);
    g_autoptr(ThInvocation) invocation =
        th_invocation_new_within(caller->invocation, scope->step, caller->indices);
    g_autofree ThPlace *places = g_new0(ThPlace, graph->n_args + 1);
    ThOutcome outcome = find_arguments(scope, invocation->parameters, places);
    if (outcome != TH_KNOWN)
        return outcome;

    ThBlock *block = th_block_new(scope->at, graph->body);
    block->n_left = 1;
    th_block_trace(scope->unfolder, block, 0);
    ThFrame *frame = th_block_add_frame(scope->unfolder, block, 0, 0);
    frame->invocation = g_steal_pointer(&invocation);
    for (int i = 0; i < graph->n_args; i++) {
        if (places[i].variable)
            frame->variables[i] = th_variable_new_window(&graph->args[i], &places[i]);
        if (graph->args[i].intent == TH_INTENT_OUT)
            clear_output(scope, frame->variables[i]);
    }
    th_block_enter_frame(scope->unfolder, frame);
    return TH_KNOWN;
}
