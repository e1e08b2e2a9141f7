/* Reading the variables that a step's expressions name, and deferring what cannot be computed yet. */
#include "coordinator/unfold/scope.h"

#include <glib/gi18n.h>

typedef struct {
    const ThExpr *expr;
    ThPiece *total;
} Reduction;

static void free_reduction(void *data)
{
    th_piece_release(((Reduction *)data)->total);
    g_free(data);
}

void th_scope_reset(ThStepRun *at)
{
    if (at->reductions)
        g_slist_free_full(g_steal_pointer(&at->reductions), free_reduction);
}

static ThOutcome fail_out_of_bounds(ThScope *scope, const ThPlace *place)
{
    const ThVariable *variable = place->variable;
    const char *name = variable->declaration->name;
    ThView whole = th_box_view(variable->whole, variable->rank, false);
    g_autofree char *section = th_place_describe(place);
    g_autofree char *shape = th_format_shape(whole.rank, whole.extents);

    return th_evaluator_fail(&scope->evaluator, _("%s is out of bounds: '%s' has shape %s"), section, name,
                             shape);
}

static ThOutcome evaluate_subscripts(ThScope *scope, const ThSection *section, ThPlace *place)
{
    bool within = true;

    for (int d = 0; d < place->variable->rank; d++) {
        ThSpan *span = &place->box[d];
        ThOutcome outcome = TH_KNOWN;

        *span = place->variable->whole[d];
        if (section->lo[d])
            outcome = th_evaluate_integer(&scope->evaluator, section->lo[d], &span->lo);
        if (section->hi[d] && outcome == TH_KNOWN)
            outcome = th_evaluate_integer(&scope->evaluator, section->hi[d], &span->hi);
        if (outcome != TH_KNOWN)
            return MAX(outcome, TH_BLOCKED);
        if (!(section->slices >> d & 1))
            span->hi = (int64_t)((uint64_t)span->lo + 1);
        within &= span->lo >= 0 && span->lo <= span->hi && span->hi <= place->variable->whole[d].hi;
    }
    return within ? TH_KNOWN : fail_out_of_bounds(scope, place);
}

static ThOutcome check_race(ThScope *scope, const ThSection *section, ThVariable *variable, const ThSpan *box)
{
    if (!section || !section->variable->contested)
        return TH_KNOWN;
    scope->evaluator.error = th_races_check(scope->at, section, variable, box);
    return scope->evaluator.error ? TH_FAILED : TH_KNOWN;
}

ThOutcome th_scope_locate(ThScope *scope, const ThSection *section, ThPlace *place)
{
    bool taping = scope->taping;

    place->variable = th_frame_variable(scope->at->frame, section->variable);
    if (check_race(scope, section->size_access, place->variable, th_size_point) != TH_KNOWN)
        return TH_FAILED;
    place->slices = section->slices;

    scope->taping = false;
    ThOutcome outcome = evaluate_subscripts(scope, section, place);
    scope->taping = taping;
    return outcome == TH_KNOWN ? check_race(scope, section, place->variable, place->box) : outcome;
}

ThOutcome th_scope_check_overlap(ThScope *scope, const ThPlace *written, const ThPlace *other)
{
    if (written->variable != other->variable ||
        !th_box_overlaps(written->box, other->box, written->variable->rank))
        return TH_KNOWN;
    g_autofree char *first = th_place_describe(written);
    g_autofree char *second = th_place_describe(other);
    return th_evaluator_fail(&scope->evaluator, _("'%s' writes %s, which overlaps %s"),
                             scope->step->routine->name, first, second);
}

void th_scope_report_failure(ThScope *scope)
{
    ThOrigin origin = th_scope_origin(scope);

    if (scope->unfolder->tasks->tracer)
        th_tracer_failed_step(scope->unfolder->tasks->tracer, &origin);
    th_fail_step(scope->unfolder->tasks, &origin, g_steal_pointer(&scope->evaluator.error), NULL);
}

void th_scope_note_read(ThScope *scope, ThMark maker, ThType type, bool is_operand)
{
    ThLineage *lineage = scope->unfolder->registry->lineage;

    if (lineage && is_operand)
        th_lineage_note_read(lineage, maker, (int64_t)th_type_size(type));
    else if (lineage)
        th_lineage_join_causes(lineage, &scope->at->causes, (ThCauses){.decided = maker});
}

static void read_piece(ThScope *scope, ThPiece *piece, const ThSpan *point, ThLeaf *leaf)
{
    if (th_piece_is_known(piece)) {
        leaf->value = th_value_load(piece->type, th_piece_element(piece, point));
        th_scope_note_read(scope, piece->maker, piece->type, scope->taping);
    } else {
        *leaf = (ThLeaf){.piece = piece, .offset = th_piece_offset(piece, point)};
    }
}

static ThOutcome read_element(ThScope *scope, const ThExpr *expr, ThLeaf *leaf)
{
    ThPlace place;
    ThOutcome outcome = th_scope_resolve(scope, expr->section, &place);
    if (outcome != TH_KNOWN)
        return outcome;

    ThLocation location = th_variable_locate(place.variable, place.box);
    if (location.value) {
        leaf->value = th_value_load(expr->section->variable->type, location.value);
        th_scope_note_read(scope, location.maker, expr->section->variable->type, scope->taping);
    } else {
        ThOrigin origin = th_scope_origin(scope);
        read_piece(scope, th_section_fetch(scope->unfolder->tasks, &origin, location.piece, place.box),
                   place.box, leaf);
    }
    return TH_KNOWN;
}

static ThOutcome read_reduction(ThScope *scope, const ThExpr *expr, ThLeaf *leaf)
{
    for (const GSList *item = scope->at->reductions; item; item = item->next) {
        const Reduction *begun = item->data;
        if (begun->expr == expr) {
            read_piece(scope, begun->total, NULL, leaf);
            return TH_KNOWN;
        }
    }

    ThPlace place = {0};
    ThOutcome outcome = th_scope_resolve(scope, expr->section, &place);
    if (outcome != TH_KNOWN)
        return outcome;
    if (expr->reduction != TH_REDUCE_SUM && th_box_volume(place.box, place.variable->rank) == 0) {
        g_autofree char *section = th_place_describe(&place);
        return th_evaluator_fail(&scope->evaluator, _("%s is empty, so it has no %s"), section,
                                 expr->reduction == TH_REDUCE_MIN ? "min" : "max");
    }

    ThOrigin origin = th_scope_origin(scope);
    Reduction *reduction = g_new(Reduction, 1);
    *reduction =
        (Reduction){expr, th_section_reduce(scope->unfolder->tasks, &origin, &place, expr->reduction)};
    scope->at->reductions = g_slist_prepend(scope->at->reductions, reduction);
    read_piece(scope, reduction->total, NULL, leaf);
    return TH_KNOWN;
}

static ThOutcome read_leaf(ThEvaluator *evaluator, const ThExpr *expr, ThValue *value)
{
    ThScope *scope = (ThScope *)evaluator;
    ThLeaf leaf = {0};

    if (expr->op == TH_OP_INDEX) {
        /* A loop's test runs in the frame around the loop, but sees its index. */
        const ThFrame *frame = scope->at->frame;
        leaf.value = th_integer(expr->slot > frame->body->depth ? scope->at->block->index
                                                                : frame->indices[expr->slot]);
    } else if (expr->op == TH_OP_EXTENT) {
        ThVariable *variable = th_frame_variable(scope->at->frame, expr->section->variable);
        if (check_race(scope, expr->section->size_access, variable, th_size_point) != TH_KNOWN)
            return TH_FAILED;
        leaf.value = th_integer(variable->whole[expr->dimension].hi);
    } else {
        ThOutcome outcome = (expr->op == TH_OP_SECTION ? read_element : read_reduction)(scope, expr, &leaf);
        if (outcome != TH_KNOWN)
            return outcome;
    }

    if (scope->taping)
        g_array_append_val(scope->unfolder->tape, leaf);
    if (leaf.piece)
        scope->awaited = leaf.piece;
    *value = leaf.value;
    return leaf.piece ? TH_LATER : TH_KNOWN;
}

ThScope th_scope_enter(ThUnfolder *unfolder, ThStepRun *at)
{
    if (unfolder->registry->lineage)
        th_lineage_forget_reads(unfolder->registry->lineage);
    return (ThScope){
        .evaluator = {read_leaf, at->frame->invocation->parameters, NULL, at->frame->indices,
                      at->frame->body->depth + 1},
        .unfolder = unfolder,
        .at = at,
        .step = at->step,
    };
}

ThOutcome th_scope_evaluate(ThScope *scope, const ThExpr *expr, ThType type, ThCell *cell)
{
    scope->unfolder->tape->len = 0;
    scope->taping = true;
    ThOutcome outcome = th_evaluate_cell(&scope->evaluator, expr, type, cell);
    scope->taping = false;
    return outcome;
}

ThPiece *th_scope_defer(ThScope *scope, const ThExpr *expr, ThType type, const ThSpan *box, int rank,
                        bool ends_step)
{
    const GArray *tape = scope->unfolder->tape;
    ThOrigin origin = th_scope_origin(scope);
    ThTask *task = th_task_new(scope->unfolder->tasks, TH_TASK_EVALUATE, &origin, 1);
    ThOperand *operand = th_task_set_section(task, 0, type, NULL, 0);
    ThPiece *result =
        th_piece_new(scope->unfolder->registry, type, box, rank, TH_PIECE_UNIFORM | TH_PIECE_REPORTED);
    size_t bytes = tape->len * sizeof(ThLeaf);

    task->here = true;
    task->expr = expr;
    task->n_leaves = (int)tape->len;
    task->leaves = memcpy(th_scratch_alloc(&task->scratch, bytes), tape->data, bytes);
    for (const ThLeaf *leaf = task->leaves; leaf < task->leaves + tape->len; leaf++) {
        if (leaf->piece)
            th_parts_add(&operand->parts, &task->scratch, leaf->piece, leaf->piece->box);
    }
    th_task_set_output(task, operand, th_piece_claim(result));
    th_task_submit(task, ends_step ? &scope->at->after : NULL);
    return result;
}
