/* Unfolding a call: all its reads first, and then its writes. The result counts as one more operand, and so
 * does the element that takes a failure. */
#include "coordinator/unfold/outputs.h"
#include "coordinator/unfold/scope.h"

#include <glib/gi18n.h>

typedef struct {
    ThScope *scope;
    const ThRoutine *routine;
    ThTask *task;
    /* By operand, for those that are arrays or are written; NULL for the others. */
    ThVariable **variables;
} Call;

static void pass_piece(ThTask *task, int operand, ThPiece *piece, const ThSpan *point)
{
    ThOperand *scalar = th_task_set_section(task, operand, piece->type, point, th_piece_rank(piece));

    scalar->slices = 0;
    th_parts_add(&scalar->parts, &task->scratch, piece, point);
}

/* An element that is yet to be made goes from worker to worker, and need not come by the coordinator. */
static void pass_element(Call *call, int arg, const ThPlace *place)
{
    ThLocation location = th_variable_locate(place->variable, place->box);
    ThType type = place->variable->pages.type;

    if (location.value) {
        memcpy(&call->task->operands[arg].cell, location.value, th_type_size(type));
        th_scope_note_read(call->scope, location.maker, type, true);
    } else {
        pass_piece(call->task, arg, location.piece, place->box);
    }
    call->task->operands[arg].name = place->variable->declaration->name;
}

static ThOutcome pass_scalar(Call *call, int arg, const ThExpr *expr)
{
    const ThDeclaration *declaration = &call->routine->args[arg];
    ThOperand *operand = &call->task->operands[arg];

    operand->type = declaration->type;
    if (expr->op == TH_OP_SECTION && expr->section->variable->type == declaration->type &&
        !declaration->gives_extent) {
        ThPlace place;
        ThOutcome outcome = th_scope_resolve(call->scope, expr->section, &place);
        if (outcome == TH_KNOWN)
            pass_element(call, arg, &place);
        return outcome;
    }

    ThOutcome outcome = th_scope_evaluate(call->scope, expr, declaration->type, &operand->cell);
    if (outcome != TH_LATER)
        return outcome;
    ThPiece *later = th_scope_defer(call->scope, expr, declaration->type, NULL, 0, false);
    pass_piece(call->task, arg, later, NULL);
    th_piece_release(later);
    call->task->shapes_unchecked |= declaration->gives_extent;
    return TH_KNOWN;
}

static void pass_place(Call *call, int operand, const ThPlace *place)
{
    ThVariable *variable = call->variables[operand] = place->variable;
    ThOperand *passed =
        th_task_set_section(call->task, operand, variable->pages.type, place->box, variable->rank);

    passed->name = variable->declaration->name;
    passed->slices = (uint8_t)place->slices;
    passed->column_major = call->routine->language == TH_LANGUAGE_FORTRAN;
}

static ThOutcome pass_section(Call *call, int operand, const ThSection *section)
{
    ThPlace place;
    ThOutcome outcome = th_scope_resolve(call->scope, section, &place);

    if (outcome == TH_KNOWN)
        pass_place(call, operand, &place);
    for (int d = 0; call->scope->step->sizes_outputs && th_section_resizes(section) && d < section->rank; d++)
        call->task->operands[operand].open |= (uint8_t)(!section->variable->shape[d] << d);
    return outcome;
}

static ThPlace place_of(const Call *call, int operand)
{
    ThPlace place = {call->variables[operand], call->task->operands[operand].slices};

    th_box_copy(place.box, call->task->operands[operand].box, place.variable->rank);
    return place;
}

/* The target is stored after the call, so it may be an element of an array that is only read. */
static ThOutcome check_overlaps(Call *call)
{
    for (int i = 0; i < call->task->n_operands; i++) {
        bool is_written = i < call->routine->n_args ? call->routine->args[i].intent != TH_INTENT_IN
                                                    : i == th_task_n_passed(call->task);
        for (int j = 0; is_written && j < call->task->n_operands; j++) {
            if (j == i || call->variables[j] != call->variables[i])
                continue;
            ThPlace written = place_of(call, i), other = place_of(call, j);
            if (th_scope_check_overlap(call->scope, &written, &other) != TH_KNOWN)
                return TH_FAILED;
        }
    }
    return TH_KNOWN;
}

static ThOutcome check_shapes(Call *call)
{
    if (!call->task->shapes_unchecked && (call->scope->evaluator.error = th_task_check_shapes(call->task)))
        return TH_FAILED;
    return check_overlaps(call);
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
        else if (i == th_task_n_passed(call->task))
            outcome = pass_section(call, i, step->failed);
        else if (step->target)
            outcome = pass_section(call, i, step->target);
        else
            call->task->operands[i].type = routine->result;
    }
    return outcome;
}

static ThOutcome pass_parts(Call *call, const int *roles, ThVariable *left, ThVariable *right)
{
    const ThRoutine *routine = call->routine;

    for (int i = 0; i < call->task->n_operands; i++) {
        int role = i < routine->n_args ? roles[i] : TH_ROLE_LEFT;
        ThPlace place = th_place_of_whole(role == TH_ROLE_RIGHT ? right : left);
        if (i == routine->n_args || !th_is_parameter(&routine->args[i])) {
            pass_place(call, i, &place);
            continue;
        }
        ThOperand *operand = &call->task->operands[i];
        ThExpr extent = {TH_OP_CONSTANT, .constant = th_integer(role >= 0 ? place.box[role].hi : 0)};
        operand->type = routine->args[i].type;
        if (role < 0)
            pass_element(call, i, &place);
        else if (th_evaluate_cell(&call->scope->evaluator, &extent, operand->type, &operand->cell) !=
                 TH_KNOWN)
            return TH_FAILED;
    }
    return TH_KNOWN;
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

    if (operand->open || th_box_volume(operand->box, operand->rank) == 0)
        return;
    th_task_set_output(call->task, operand,
                       th_section_new_piece(call->variables[i], operand->box, operand->column_major));
    if (call->variables[i]->file)
        th_mark_if_final(call->variables[i], call->scope->step, operand->output);
    th_section_write(call->scope->unfolder->tasks, &call->task->origin, call->variables[i], operand->output);
}

static void classify(Call *call)
{
    ThTask *task = call->task;
    bool has_results = false;

    task->has_results = !call->routine->is_plain;
    for (int i = 0; task->has_results && i < task->n_operands; i++)
        has_results |= th_task_returns(task, i);
    task->has_results = has_results;
    task->is_withheld = has_results || call->routine->retries > 0 || call->scope->step->failed ||
                        task->table->options->keeps_going;
}

static void trace_sections(const Call *call, ThTracer *tracer)
{
    for (int i = 0; i < call->task->n_operands; i++) {
        const ThOperand *operand = &call->task->operands[i];
        ThIntent intent = i < call->routine->n_args ? call->routine->args[i].intent : TH_INTENT_OUT;
        ThVariable *variable = call->variables[i];
        if (variable && !operand->open)
            th_tracer_note_section(tracer, variable, operand->box,
                                   (intent != TH_INTENT_OUT ? TH_SECTION_IS_READ : 0) |
                                       (intent != TH_INTENT_IN ? TH_SECTION_IS_WRITTEN : 0));
    }
}

static void submit(Call *call)
{
    ThStepRun *at = call->scope->at;

    classify(call);
    if (call->task->table->tracer)
        trace_sections(call, call->task->table->tracer);
    if (call->scope->step->sizes_outputs)
        th_step_park(call->scope->unfolder, at, at->sizing = call->task);
    ThMark mark = th_task_submit(call->task, &at->after);

    /* An ordinary call has waited for all before it, and so can stand for them. */
    if (!call->routine->pure)
        at->causes.finished = mark;
    else if (mark != 0)
        th_lineage_join_causes(call->scope->unfolder->registry->lineage, &at->causes,
                               (ThCauses){.finished = mark});
}

/* A result of another type than its target goes by the rules for storing, once it is there. The task is gone
 * on submitting if the journal has it, so the result needs a claim of its own. */
static void submit_with_conversion(Call *call)
{
    static const ThExpr the_result = {.op = TH_OP_SECTION};
    ThScope *scope = call->scope;
    ThVariable *variable = call->variables[call->routine->n_args];
    ThOperand *operand = &call->task->operands[call->routine->n_args];
    ThLeaf leaf = {.piece = th_piece_new(scope->unfolder->registry, call->routine->result, operand->box,
                                         operand->rank, TH_PIECE_REPORTED)};

    g_assert(variable);
    operand->type = call->routine->result;
    th_task_set_output(call->task, operand, th_piece_claim(leaf.piece));
    submit(call);

    scope->unfolder->tape->len = 0;
    g_array_append_val(scope->unfolder->tape, leaf);
    ThPiece *converted = th_scope_defer(scope, &the_result, variable->declaration->type, leaf.piece->box,
                                        variable->rank, true);
    ThOrigin origin = th_scope_origin(scope);
    th_section_write(scope->unfolder->tasks, &origin, variable, converted);
    th_piece_release(converted);
    th_piece_release(leaf.piece);
}

/* `variables` has room for every operand. */
static Call start_call(ThScope *scope, ThVariable **variables)
{
    const ThRoutine *routine = scope->step->routine;
    ThOrigin origin = th_scope_origin(scope);
    int n_operands = routine->n_args + routine->returns + (scope->step->failed != NULL);

    return (Call){
        .scope = scope,
        .routine = routine,
        .task = th_task_new(scope->unfolder->tasks, TH_TASK_CALL, &origin, n_operands),
        .variables = memset(variables, 0, (size_t)(n_operands + 1) * sizeof(ThVariable *)),
    };
}

/* `outcome` is that of passing the operands. */
static ThOutcome finish_call(Call *call, ThOutcome outcome)
{
    const ThRoutine *routine = call->routine;
    const ThVariable *target = routine->returns ? call->variables[routine->n_args] : NULL;

    if (outcome != TH_KNOWN || (outcome = check_shapes(call)) != TH_KNOWN) {
        th_task_free(call->task);
        return outcome;
    }

    call->task->origin.causes = call->scope->at->causes;
    read_operands(call);
    for (int i = 0; i < routine->n_args; i++) {
        if (routine->args[i].intent != TH_INTENT_IN)
            write_operand(call, i);
    }
    if (call->scope->step->failed)
        write_operand(call, call->task->n_operands - 1);
    if (target && target->pages.type != routine->result) {
        submit_with_conversion(call);
        return TH_KNOWN;
    }
    if (target)
        write_operand(call, routine->n_args);
    submit(call);
    return TH_KNOWN;
}

void th_store_sized_outputs(ThUnfolder *unfolder, ThStepRun *at)
{
    ThTask *task = g_steal_pointer(&at->sizing);

    for (int i = 0; i < task->n_operands; i++) {
        if (task->operands[i].open)
            th_section_store_whole(unfolder->tasks, &task->origin,
                                   th_frame_variable(at->frame, at->step->arguments[i]->section->variable),
                                   task->results->pdata[i], task->mark);
    }
    at->has_sized = true;
}

ThOutcome th_unfold_call(ThScope *scope)
{
    ThVariable *variables[TH_MAX_OPERANDS + 2];
    Call call = start_call(scope, variables);

    return finish_call(&call, resolve_operands(&call));
}

ThOutcome th_unfold_joining(ThScope *scope, const ThReducer *reducer, ThVariable *left, ThVariable *right)
{
    ThVariable *variables[TH_MAX_OPERANDS + 2];
    Call call = start_call(scope, variables);

    return finish_call(&call, pass_parts(&call, reducer->roles, left, right));
}
