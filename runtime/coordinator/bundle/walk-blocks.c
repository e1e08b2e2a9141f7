/* Walking bodies, blocks and calls of graphs, and giving their steps phases. */
#include "coordinator/bundle/walk.h"

static int walk_step(ThWalk *walk, const ThStep *step, int phase);

static int make_variable(ThWalk *walk, const ThDeclaration *variable, ThAffine *local, int phase)
{
    if (!th_nest_computes(walk->runs->nest, variable)) {
        *local = (ThAffine){th_integer(0)};
        return (!variable->init || th_affine_evaluate(&walk->evaluator, variable->init, local)) &&
                       th_affine_store(&walk->evaluator, local, variable->type)
                   ? phase
                   : TH_WALK_FAILED;
    }
    *local = th_walk_add_cell(walk, variable);
    ThWalkedSection cell = th_locate_cell(variable, *local);
    /* A cell that no other repeat uses is still as the bundle was given it. */
    return local->slope != 0 && th_has_constant_start(variable)
               ? phase
               : th_walk_store(walk, &cell, variable->init, phase);
}

static void forget_variables(GArray *footprints, guint first, const ThBody *body)
{
    for (guint i = footprints->len; i-- > first;) {
        const ThDeclaration *variable = g_array_index(footprints, ThFootprint, i).section->variable;
        if (variable->making && variable->making->owner == body)
            g_array_remove_index(footprints, i);
    }
}

static int walk_body(ThWalk *walk, const ThBody *body, int phase)
{
    GArray *footprints = walk->graph->footprints;
    ThAffine locals[TH_MOST_NEST_VARIABLES];
    int starts[TH_MOST_NEST_STEPS] = {0};
    guint first = footprints->len;

    if (++walk->n_bodies > 4 * TH_MOST_ENTRIES)
        return TH_WALK_FAILED;
    walk->graph->locals[body->depth] = locals;
    for (int i = 0; phase != TH_WALK_FAILED && i < body->n_variables; i++)
        phase = make_variable(walk, &body->variables[i], &locals[body->variables[i].slot], phase);
    int end = phase;
    for (int i = 1; end != TH_WALK_FAILED && i < body->n_steps; i++) {
        const ThStep *step = body->steps[i];
        guint middle = footprints->len;
        int after = walk_step(walk, step, MAX(starts[i], phase));
        end = after != TH_WALK_FAILED && th_footprints_join(footprints, first, middle, TH_JOIN_BY_ARCS,
                                                            body->depth, &walk->evaluator.repeats)
                  ? MAX(end, after)
                  : TH_WALK_FAILED;
        for (int k = 0; k < step->n_successors; k++)
            starts[step->successors[k]] = MAX(starts[step->successors[k]], after);
    }
    forget_variables(footprints, first, body);
    walk->graph->locals[body->depth] = NULL;
    return end;
}

int th_walk_run(ThWalk *walk, const ThStep *block, ThAffine index, guint first, int start, int end)
{
    GArray *footprints = walk->graph->footprints;
    bool is_fan = block->kind == TH_STEP_FAN;
    guint middle = footprints->len;

    walk->graph->indices[block->bodies[0]->depth] = index;
    int after = is_fan ? start : block->test ? th_walk_test(walk, block->test, end) : end;
    after = after == TH_WALK_FAILED ? after : walk_body(walk, block->bodies[0], after);
    return after != TH_WALK_FAILED && th_footprints_join(footprints, first, middle,
                                                         is_fan ? TH_JOIN_CONCURRENT : TH_JOIN_ORDERED, 0,
                                                         &walk->evaluator.repeats)
               ? MAX(end, after)
               : TH_WALK_FAILED;
}

/* The fan's parts are the latest cells of their arrays. */
static int fold_parts(ThWalk *walk, const ThStep *fan, int64_t n_instances, int phase)
{
    ThWalkedSection targets[TH_MOST_NEST_VARIABLES];
    int end = phase;

    for (int i = 0; i < fan->n_reducers; i++) {
        const ThReducer *reducer = &fan->reducers[i];
        ThWalkedSection parts = {reducer->part, 1, {.rank = 1}};
        int64_t n_cells = th_template_array(walk->template, th_walk_use(walk, &parts, 0))->n_cells;
        bool is_sound =
            end != TH_WALK_FAILED && n_instances > 0 && th_walk_locate(walk, reducer->target, &targets[i]);
        for (int j = 0; is_sound && j < i; j++)
            is_sound = th_walk_keep_apart(walk, &targets[i], &targets[j]);
        if (!is_sound)
            return TH_WALK_FAILED;
        parts.footprint.box[0] = (ThSpan){n_cells - n_instances, n_cells};
        end = th_walk_fold(walk, &targets[i], &parts, reducer->operation, phase);
    }
    return end;
}

static int walk_block(ThWalk *walk, const ThStep *block, int phase)
{
    guint first = walk->graph->footprints->len;
    ThAffine index, bound, stride;
    int64_t n_runs = 0;
    int end = phase;

    if (!th_walk_integer(walk, block->range[0], 0, &index) ||
        !th_walk_integer(walk, block->range[1], block->kind == TH_STEP_GROUP ? 1 : INT64_MAX, &bound) ||
        !th_walk_integer(walk, block->range[2], 1, &stride) || index.slope != bound.slope ||
        stride.slope != 0 || stride.value.integer == 0)
        return TH_WALK_FAILED;
    while (end != TH_WALK_FAILED && (stride.value.integer > 0 ? index.value.integer < bound.value.integer
                                                              : index.value.integer > bound.value.integer)) {
        end = th_walk_run(walk, block, index, first, phase, end);
        n_runs++;
        if (__builtin_add_overflow(index.value.integer, stride.value.integer, &index.value.integer))
            break;
    }
    return fold_parts(walk, block, n_runs, end);
}

/* As in the unfolder, the call stands for all that the graph does to its args, and an output starts as 0. */
static int walk_graph(ThWalk *walk, const ThStep *step, int phase)
{
    const ThRoutine *routine = step->routine;
    ThAffine parameters[TH_MOST_NEST_VARIABLES];
    ThWalkedSection windows[TH_MOST_NEST_VARIABLES];
    int start = th_walk_arguments(walk, step, parameters, windows) ? phase : TH_WALK_FAILED;

    for (int i = 0; start != TH_WALK_FAILED && i < routine->n_args; i++) {
        if (routine->args[i].intent == TH_INTENT_OUT)
            start = th_walk_store(walk, &windows[i], NULL, phase);
        else if (routine->args[i].intent == TH_INTENT_INOUT)
            th_walk_use(walk, &windows[i], th_argument_flags(TH_INTENT_INOUT));
    }
    if (start == TH_WALK_FAILED)
        return start;
    g_autoptr(GArray) footprints = g_array_new(FALSE, FALSE, sizeof(ThFootprint));
    ThWalkedGraph *caller = walk->graph, called = {.parameters = parameters, windows, footprints};

    walk->graph = &called;
    int end = walk_body(walk, routine->graph->body, start);
    walk->graph = caller;
    return end;
}

static int walk_step(ThWalk *walk, const ThStep *step, int phase)
{
    ThWalkedSection target;

    if (step->kind == TH_STEP_STORE || step->kind == TH_STEP_COPY)
        return th_walk_locate(walk, step->target, &target) ? th_walk_store(walk, &target, step->value, phase)
                                                           : TH_WALK_FAILED;
    return (step->kind == TH_STEP_CALL    ? th_walk_call
            : step->kind == TH_STEP_GRAPH ? walk_graph
                                          : walk_block)(walk, step, phase);
}
