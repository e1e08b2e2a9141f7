/* Unfolding a call: all its reads first, and then its writes. The result counts as one more operand. */
#include "coordinator/scope.h"

#include <glib/gi18n.h>

typedef struct {
    ThScope *scope;
    const ThRoutine *routine;
    ThTask *task;
    /* By operand, for those that are arrays or are written; NULL for the others. */
    const ThSection **sections;
    ThVariable **variables;
} Call;

static void pass_piece(ThTask *task, int operand, ThPiece *piece, const ThSpan *point)
{
    ThOperand *scalar = th_task_set_section(task, operand, piece->type, point, th_piece_rank(piece));

    scalar->slices = 0;
    th_parts_add(&scalar->parts, &task->scratch, piece, point);
}

/* An element that is yet to be made goes from worker to worker, and need not come by the coordinator. */
static ThOutcome pass_element(Call *call, int arg, const ThSection *section)
{
    ThPlace place;
    ThOutcome outcome = th_scope_resolve(call->scope, section, &place);
    if (outcome != TH_KNOWN)
        return outcome;

    ThLocation location = th_variable_locate(place.variable, place.box);
    if (location.value) {
        memcpy(&call->task->operands[arg].cell, location.value, th_type_size(section->variable->type));
        th_scope_note_read(call->scope, location.maker, section->variable->type, true);
    } else {
        pass_piece(call->task, arg, location.piece, place.box);
    }
    return TH_KNOWN;
}

static ThOutcome pass_scalar(Call *call, int arg, const ThExpr *expr)
{
    const ThDeclaration *declaration = &call->routine->args[arg];
    ThOperand *operand = &call->task->operands[arg];

    operand->type = declaration->type;
    if (declaration->type == TH_STRING) {
        ThValue value;
        ThOutcome outcome = th_evaluate(&call->scope->evaluator, expr, &value);
        operand->string = value.string;
        return outcome;
    }
    if (expr->op == TH_OP_SECTION && expr->section->variable->type == declaration->type &&
        !declaration->gives_extent)
        return pass_element(call, arg, expr->section);

    ThOutcome outcome = th_scope_evaluate(call->scope, expr, declaration->type, &operand->cell);
    if (outcome != TH_LATER)
        return outcome;
    ThPiece *later = th_scope_defer(call->scope, expr, declaration->type, NULL, 0, false);
    pass_piece(call->task, arg, later, NULL);
    th_piece_release(later);
    call->task->shapes_unchecked |= declaration->gives_extent;
    return TH_KNOWN;
}

static ThOutcome pass_section(Call *call, int operand, const ThSection *section)
{
    ThPlace place;
    ThOutcome outcome = th_scope_resolve(call->scope, section, &place);
    if (outcome != TH_KNOWN)
        return outcome;

    ThOperand *passed =
        th_task_set_section(call->task, operand, section->variable->type, place.box, place.variable->rank);
    passed->slices = (uint8_t)section->slices;
    passed->column_major = call->routine->language == TH_LANGUAGE_FORTRAN;
    call->sections[operand] = section;
    call->variables[operand] = place.variable;
    return TH_KNOWN;
}

static char *describe_operand(const Call *call, int i)
{
    const ThOperand *operand = &call->task->operands[i];
    return th_format_section(call->sections[i]->variable->name, operand->box, operand->rank, operand->slices);
}

static ThOutcome check_overlaps(Call *call)
{
    const ThOperand *operands = call->task->operands;

    for (int i = 0; i < call->task->n_operands; i++) {
        if (!call->sections[i] || !call->sections[i]->writes)
            continue;
        for (int j = 0; j < call->task->n_operands; j++) {
            /* The target is stored after the call, so it may be an element of an array that is only read. */
            if (j == i || call->variables[j] != call->variables[i] || i == call->routine->n_args ||
                !th_box_overlaps(operands[i].box, operands[j].box, operands[i].rank))
                continue;
            g_autofree char *written = describe_operand(call, i);
            g_autofree char *other = describe_operand(call, j);
            return th_evaluator_fail(&call->scope->evaluator, _("'%s' writes %s, which overlaps %s"),
                                     call->routine->name, written, other);
        }
    }
    return TH_KNOWN;
}

static ThOutcome resolve_operands(Call *call)
{
    const ThStep *step = call->scope->step;
    const ThRoutine *routine = call->routine;
    ThOutcome outcome = TH_KNOWN;

    for (int i = 0; i < call->task->n_operands && outcome == TH_KNOWN; i++) {
        if (i < routine->n_args && th_is_parameter(&routine->args[i]))
            outcome = pass_scalar(call, i, step->arguments[i]);
        else if (i < routine->n_args)
            outcome = pass_section(call, i, step->arguments[i]->section);
        else if (step->target)
            outcome = pass_section(call, i, step->target);
        else
            call->task->operands[i].type = routine->result;
    }
    if (outcome != TH_KNOWN)
        return outcome;

    if (!call->task->shapes_unchecked && (call->scope->evaluator.error = th_task_check_shapes(call->task)))
        return TH_FAILED;
    return check_overlaps(call);
}

static void read_operands(Call *call)
{
    for (int i = 0; i < call->routine->n_args; i++) {
        ThOperand *operand = &call->task->operands[i];
        ThIntent intent = call->routine->args[i].intent;

        if (!call->variables[i] || intent == TH_INTENT_OUT)
            continue;
        if (intent == TH_INTENT_IN) {
            th_section_read_shared(call->task, operand, call->variables[i]);
            continue;
        }
        th_variable_read(call->variables[i], operand->box, &operand->parts, &call->task->scratch);
        ThPiece *old = operand->parts.first ? operand->parts.first->piece : NULL;
        if (old && th_box_equal(old->box, operand->box, operand->rank))
            old->flags |= TH_PIECE_SUCCEEDED;
    }
}

static void write_operand(Call *call, int i)
{
    ThOperand *operand = &call->task->operands[i];

    if (!call->sections[i] || !call->sections[i]->writes || th_box_volume(operand->box, operand->rank) == 0)
        return;
    th_task_set_output(call->task, operand,
                       th_section_new_piece(call->variables[i], operand->box, operand->column_major));
    th_section_write(call->scope->run, &call->task->origin, call->variables[i], operand->output);
}

static void submit(Call *call)
{
    ThStepRun *at = call->scope->at;
    ThMark mark = th_task_submit(call->task, &at->after);

    /* An ordinary call has waited for all before it, and so can stand for them. */
    if (!call->routine->pure)
        at->causes.finished = mark;
    else if (mark != 0)
        th_lineage_join_causes(call->scope->run->ledger.lineage, &at->causes, (ThCauses){.finished = mark});
}

/* A result of another type than its target goes by the rules for storing, once it is there. */
static void submit_with_conversion(Call *call)
{
    static const ThExpr the_result = {.op = TH_OP_SECTION};
    ThScope *scope = call->scope;
    ThVariable *variable = call->variables[call->routine->n_args];
    ThOperand *operand = &call->task->operands[call->routine->n_args];
    ThLeaf leaf = {.piece = th_piece_new(&scope->run->ledger, call->routine->result, operand->box,
                                         operand->rank, TH_PIECE_REPORTED)};

    g_assert(variable);
    operand->type = call->routine->result;
    th_task_set_output(call->task, operand, leaf.piece);
    submit(call);

    scope->run->unfolder.tape->len = 0;
    g_array_append_val(scope->run->unfolder.tape, leaf);
    ThPiece *converted = th_scope_defer(scope, &the_result, variable->declaration->type, leaf.piece->box,
                                        variable->rank, true);
    th_section_write(scope->run, &call->task->origin, variable, converted);
    th_piece_release(converted);
}

ThOutcome th_unfold_call(ThScope *scope)
{
    const ThStep *step = scope->step;
    const ThRoutine *routine = step->routine;
    ThOrigin origin = th_scope_origin(scope);
    const ThSection *sections[TH_MAX_ARGUMENTS + 1];
    ThVariable *variables[TH_MAX_ARGUMENTS + 1];
    size_t used_bytes = (size_t)(routine->n_args + 1) * sizeof(void *);
    Call call = {
        .scope = scope,
        .routine = routine,
        .task = th_task_new(scope->run, TH_TASK_CALL, &origin, routine->n_args + routine->returns),
        .sections = memset(sections, 0, used_bytes),
        .variables = memset(variables, 0, used_bytes),
    };

    ThOutcome outcome = resolve_operands(&call);
    if (outcome != TH_KNOWN) {
        th_task_free(call.task);
        return outcome;
    }

    call.task->origin.causes = scope->at->causes;
    read_operands(&call);
    for (int i = 0; i < routine->n_args; i++)
        write_operand(&call, i);
    if (step->target && step->target->variable->type != routine->result) {
        submit_with_conversion(&call);
        return TH_KNOWN;
    }
    if (step->target)
        write_operand(&call, routine->n_args);
    submit(&call);
    return TH_KNOWN;
}
