/* The tasks that the coordinator does itself, because it knows all of their operands. */
#include "coordinator/tasks/probes.h"
#include "coordinator/tasks/task-table.h"

#include <glib/gi18n.h>

typedef struct {
    ThEvaluator evaluator;
    const ThLeaf *next;
} Replay;

static ThOutcome replay_leaf(ThEvaluator *evaluator, const ThExpr *expr, ThValue *value)
{
    const ThLeaf *leaf = ((Replay *)evaluator)->next++;
    const ThPiece *piece = leaf->piece;

    *value = piece ? th_value_load(piece->type, (const char *)piece->storage +
                                                    (size_t)leaf->offset * th_type_size(piece->type))
                   : leaf->value;
    return TH_KNOWN;
}

static char *evaluate(ThTask *task)
{
    ThPiece *output = task->operands[0].output;
    Replay replaying = {{replay_leaf, task->origin.invocation->parameters, NULL}, task->leaves};
    ThCell cell;
    ThTracer *tracer = task->table->tracer;

    if (th_evaluate_cell(&replaying.evaluator, task->expr, output->type, &cell) != TH_KNOWN)
        return replaying.evaluator.error;
    memcpy(th_piece_learn(output), &cell, th_type_size(output->type));
    if (tracer && tracer->probes && task->origin.step->kind == TH_STEP_STORE &&
        task->expr == task->origin.step->value)
        th_sample_assignment(tracer, &task->origin, task->mark, output->type, &cell);
    return NULL;
}

static char *reduce(ThTask *task)
{
    const ThOperand *section = &task->operands[1];
    const ThOperand *running = &task->operands[2];
    size_t count = (size_t)th_box_volume(section->box, section->rank);
    g_autofree void *elements = g_malloc(count * th_type_size(section->type));
    ThCell total;

    th_parts_assemble(&section->parts, elements, section->box, section->rank, false);
    th_parts_assemble(&running->parts, &total, NULL, 0, false);
    if (!th_reduce((ThReduction)task->operands[0].cell.integer, section->type, elements, count, &total))
        return g_strdup(_("integer overflow"));
    memcpy(th_piece_learn(running->output), &total, th_type_size(running->type));
    return NULL;
}

static char *combine(ThTask *task)
{
    const ThOperand *other = &task->operands[1];
    const ThOperand *total = &task->operands[2];
    ThCell left[TH_SMALL_VOLUME], right[TH_SMALL_VOLUME];

    th_parts_assemble(&total->parts, left, total->box, total->rank, total->column_major);
    th_parts_assemble(&other->parts, right, other->box, other->rank, other->column_major);
    if (!th_combine((ThReduction)task->operands[0].cell.integer, total->type, right,
                    (size_t)th_box_volume(total->box, total->rank), left))
        return g_strdup(_("integer overflow"));
    memcpy(th_piece_learn(total->output), left, (size_t)total->output->bytes);
    return NULL;
}

static char *gather(ThTask *task)
{
    const ThOperand *operand = &task->operands[0];

    th_parts_assemble(&operand->parts, th_piece_learn(operand->output), operand->box, operand->rank,
                      operand->column_major);
    return NULL;
}

static char *replay(ThTask *task)
{
    return task->table->hooks.replay(task, task->table->hooks.data);
}

void th_task_do_here(ThTask *task)
{
    static char *(*const builtin_tasks[])(ThTask *) = {
        [TH_TASK_CALL] = replay,     [TH_TASK_GATHER] = gather,     [TH_TASK_REDUCE] = reduce,
        [TH_TASK_COMBINE] = combine, [TH_TASK_EVALUATE] = evaluate,
    };
    char *failure = builtin_tasks[task->kind](task);

    if (failure) {
        th_task_fail(task, failure);
        return;
    }
    if (task->table->tracer)
        th_tracer_ended(task, false);
    th_task_done(task);
}
