/* Unfolding the steps that call nothing: assignments, copies and the making of variables. */
#include "coordinator/tasks/probes.h"
#include "coordinator/unfold/scope.h"

#include <glib/gi18n.h>

/* A value that does not exist yet does not hold the step up: later steps may not need it. */
static ThOutcome fill(ThScope *scope, ThVariable *variable, const ThSpan *box, const ThExpr *expr)
{
    ThType type = variable->declaration->type;
    ThCell cell = {{0}};
    ThOutcome outcome = expr ? th_scope_evaluate(scope, expr, type, &cell) : TH_KNOWN;

    if (outcome > TH_LATER)
        return outcome;
    ThPiece *later =
        outcome == TH_LATER ? th_scope_defer(scope, expr, type, box, variable->rank, true) : NULL;
    ThOrigin origin = th_scope_origin(scope);
    if (later)
        th_scope_note_read(scope, later->maker, type, true);
    ThTracer *tracer = scope->unfolder->tasks->tracer;
    ThMark maker = tracer ? th_tracer_assignment(tracer, &origin) : 0;

    if (tracer && origin.step->kind == TH_STEP_STORE) {
        th_tracer_note_section(tracer, variable, box, TH_SECTION_IS_WRITTEN);
        th_tracer_write_sections(tracer, maker);
        if (tracer->probes && !later)
            th_sample_assignment(tracer, &origin, maker, type, &cell);
    }
    if (!later)
        th_section_fill(scope->unfolder->tasks, &origin, variable, box, &cell, maker);
    else if (th_box_volume(box, variable->rank) > 0)
        th_section_write(scope->unfolder->tasks, &origin, variable, later);
    g_clear_pointer(&later, th_piece_release);
    return TH_KNOWN;
}

/* Like a store, it holds up only the ordinary calls after it. */
static ThOutcome unfold_assertion(ThScope *scope)
{
    ThCell cell;
    ThOutcome outcome = th_scope_evaluate(scope, scope->step->value, TH_INT64, &cell);

    if (outcome > TH_LATER)
        return outcome;
    if (outcome == TH_LATER) {
        ThPiece *later = th_scope_defer(scope, scope->step->value, TH_INT64, NULL, 0, true);
        th_scope_note_read(scope, later->maker, TH_INT64, true);
        th_piece_release(later);
    }
    ThOrigin origin = th_scope_origin(scope);
    if (scope->unfolder->tasks->tracer)
        th_tracer_assignment(scope->unfolder->tasks->tracer, &origin);
    return TH_KNOWN;
}

ThOutcome th_unfold_store(ThScope *scope)
{
    if (!scope->step->target)
        return unfold_assertion(scope);

    ThPlace target;
    ThOutcome outcome = th_scope_resolve(scope, scope->step->target, &target);
    return outcome == TH_KNOWN ? fill(scope, target.variable, target.box, scope->step->value) : outcome;
}

static char *describe_with_shape(const ThPlace *place)
{
    ThView view = th_place_shape(place);
    g_autofree char *section = th_place_describe(place);
    g_autofree char *shape = th_format_shape(view.rank, view.extents);

    return g_strdup_printf(_("%s has shape %s"), section, shape);
}

static bool can_take(const ThPlace *to, ThView given, bool resizes)
{
    ThView wanted = th_place_shape(to);

    for (int d = 0; d < wanted.rank; d++) {
        if (wanted.extents[d] != given.extents[d] && !(resizes && !to->variable->declaration->shape[d]))
            return false;
    }
    return true;
}

static ThOutcome unfold_listing(ThScope *scope)
{
    ThTaskTable *tasks = scope->unfolder->tasks;
    bool resizes = th_section_resizes(scope->step->target);
    ThValue directory;
    ThPlace to;
    ThOutcome outcome = th_evaluate(&scope->evaluator, scope->step->value->left, &directory);

    if (outcome == TH_KNOWN)
        outcome = th_scope_locate(scope, scope->step->target, &to);
    if (outcome != TH_KNOWN)
        return outcome;
    if (directory.file->contents)
        return th_evaluator_fail(&scope->evaluator, _("'%s' is not a directory"), directory.file->text);
    ThView shape = {1, {(int64_t)directory.file->n_entries}};
    if (!can_take(&to, shape, resizes)) {
        g_autofree char *target = describe_with_shape(&to);
        return th_evaluator_fail(&scope->evaluator, _("%s, but the files in '%s' number %zu"), target,
                                 directory.file->text, directory.file->n_entries);
    }

    g_autoptr(ThArray) files = th_array_new_small(TH_FILE, &shape, false);
    for (size_t i = 0; i < directory.file->n_entries; i++)
        ((ThCell *)(void *)files->data)[i] = directory.file->entries[i]->handle;
    ThOrigin origin = th_scope_origin(scope);
    ThMark maker = tasks->tracer ? th_tracer_assignment(tasks->tracer, &origin) : 0;
    if (resizes) {
        th_section_store_whole(tasks, &origin, to.variable, files, maker);
    } else {
        th_place_follow(&to);
        th_section_store(tasks, &origin, &to, files, maker);
    }
    return TH_KNOWN;
}

static void trace_copy(ThTracer *tracer, const ThOrigin *origin, ThPlace to, const ThPlace *from)
{
    ThMark mark = th_tracer_assignment(tracer, origin);

    th_place_follow(&to);
    th_tracer_note_section(tracer, from->variable, from->box, TH_SECTION_IS_READ);
    th_tracer_note_section(tracer, to.variable, to.box, TH_SECTION_IS_WRITTEN);
    th_tracer_write_sections(tracer, mark);
}

ThOutcome th_unfold_copy(ThScope *scope)
{
    if (scope->step->value->op == TH_OP_FILES)
        return unfold_listing(scope);

    bool resizes = th_section_resizes(scope->step->target);
    ThPlace to, from;
    ThOutcome outcome = th_scope_resolve(scope, scope->step->value->section, &from);

    if (outcome == TH_KNOWN)
        outcome = th_scope_locate(scope, scope->step->target, &to);
    if (outcome != TH_KNOWN)
        return outcome;
    if (!can_take(&to, th_place_shape(&from), resizes)) {
        g_autofree char *target = describe_with_shape(&to);
        g_autofree char *source = describe_with_shape(&from);
        return th_evaluator_fail(&scope->evaluator, _("a copy needs equal shapes, but %s and %s"), target,
                                 source);
    }

    ThOrigin origin = th_scope_origin(scope);
    if (resizes) {
        th_section_copy_whole(scope->unfolder->tasks, &origin, to.variable, &from);
    } else {
        th_place_follow(&to);
        th_section_copy(scope->unfolder->tasks, &origin, &to, &from);
    }
    if (scope->unfolder->tasks->tracer)
        trace_copy(scope->unfolder->tasks->tracer, &origin, resizes ? th_place_of_whole(to.variable) : to,
                   &from);
    return TH_KNOWN;
}

static ThOutcome make_variable(ThScope *scope, const ThDeclaration *declaration)
{
    ThFrame *frame = scope->at->frame;
    const ThReducer *reducer = declaration->reducer;
    ThView shape = reducer ? th_place_shape(&frame->block->targets[reducer - frame->body->block->reducers])
                           : (ThView){0};
    int64_t *extents = shape.extents;

    scope->step = declaration->making;
    ThOutcome outcome = th_evaluate_shape(&scope->evaluator, declaration, extents);
    if (outcome != TH_KNOWN)
        return outcome;

    ThVariable *variable = th_variable_new(scope->unfolder->registry, declaration, extents);
    outcome = fill(scope, variable, variable->whole, declaration->init);
    if (outcome != TH_KNOWN) {
        th_variable_free(variable);
        return outcome;
    }

    frame->variables[declaration->slot] = variable;
    if (frame->parent) {
        /* Capped, so that the sum over all frames cannot overflow. */
        int64_t bytes = MIN(th_array_bytes(declaration->type, declaration->rank, extents), G_MAXINT32);
        th_frame_add_bytes(scope->unfolder, frame, bytes);
    }
    return TH_KNOWN;
}

ThOutcome th_unfold_entry(ThScope *scope)
{
    ThFrame *frame = scope->at->frame;

    for (; frame->n_variables_made < frame->body->n_variables; frame->n_variables_made++) {
        ThOutcome outcome = make_variable(scope, &frame->body->variables[frame->n_variables_made]);
        if (outcome != TH_KNOWN)
            return outcome;
    }
    return TH_KNOWN;
}
