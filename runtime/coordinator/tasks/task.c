/* A task's way from draft to done: what it waits for, and whom it tells at each step. */
#include "coordinator/tasks/task-table.h"

#include "coordinator/data/pages.h"
#include "protocol/prefetch.h"
#include "protocol/sanitizer.h"

#include <glib/gi18n.h>

/* Roughly what a part's record, its dependency and its place in a recipe take. */
#define PART_BYTES 256
#define REDUCING_RATIO 8
/* Tasks finish in about the order of their age. This far ahead is beyond most of their dependents. */
#define PREFETCH_DISTANCE 24
#define USUAL_TASK_BYTES 896
/* Under the sanitizer the latest spares stay poisoned, so that a stale pointer finds no new task. */
#define QUARANTINED_TASKS 256
#define POISONED_BYTES (sizeof(ThTask) - offsetof(ThTask, kind))

/* Freed tasks are kept, each with its ticket, so there are never more than the window allows. */
static ThTask *take_task(ThTaskTable *table)
{
    GList *spare = !TH_IS_SANITIZED                          ? g_queue_pop_head_link(&table->spare)
                   : table->spare.length > QUARANTINED_TASKS ? g_queue_pop_tail_link(&table->spare)
                                                             : NULL;
    if (spare) {
        th_unpoison(&((ThTask *)spare->data)->kind, POISONED_BYTES);
        if (table->spare.head)
            th_prefetch((char *)table->spare.head - offsetof(ThTask, link), USUAL_TASK_BYTES);
        return spare->data;
    }

    ThTask *task = g_new(ThTask, 1);
    task->ticket = (int)table->by_ticket->len;
    g_ptr_array_add(table->by_ticket, task);
    return task;
}

ThTask *th_task_new(ThTaskTable *table, ThTaskKind kind, const ThOrigin *origin, int n_operands)
{
    ThTask *task = take_task(table);
    int ticket = task->ticket;
    size_t index_bytes = origin->indices ? (size_t)(origin->step->owner->depth + 1) * sizeof(int64_t) : 0;
    size_t operand_bytes = (size_t)n_operands * sizeof(ThOperand);

    memset(task, 0, offsetof(ThTask, scratch));
    th_scratch_init(&task->scratch);
    task->link.data = task;
    task->table = table;
    task->kind = kind;
    task->holds_claims = true;
    task->ticket = ticket;
    task->n_slots = 1;
    task->origin = *origin;
    task->origin.after = th_event_ref(origin->after);
    th_invocation_ref(origin->invocation);
    if (origin->indices)
        task->origin.indices =
            memcpy(th_scratch_alloc(&task->scratch, index_bytes), origin->indices, index_bytes);
    task->operands = memset(th_scratch_alloc(&task->scratch, operand_bytes), 0, operand_bytes);
    task->n_operands = n_operands;
    table->count++;
    return task;
}

static inline void for_each_piece(ThTask *task, void (*action)(ThPiece *))
{
    for (ThOperand *operand = task->operands; operand < task->operands + task->n_operands; operand++) {
        TH_FOR_PARTS (part, operand)
            action(part->piece);
        if (operand->output)
            action(operand->output);
    }
}

void th_task_free(ThTask *task)
{
    ThTaskTable *table = task->table;

    if (task->holds_claims)
        for_each_piece(task, th_piece_unclaim);
    for_each_piece(task, th_piece_unref);
    th_event_unref(&table->events, task->origin.after);
    th_event_unref(&table->events, task->retired);
    th_invocation_unref(task->origin.invocation);
    th_scratch_clear(&task->scratch);
    if (task->has_results) {
        g_clear_pointer(&task->results, g_ptr_array_unref);
        g_free(task->refusal);
    }

    task->table = NULL;
    task->link = (GList){.data = task};
    g_queue_push_head_link(&table->spare, &task->link);
    table->bulk -= task->bulk;
    table->count--;
    th_poison(&task->kind, POISONED_BYTES);
}

ThOperand *th_task_set_section(ThTask *task, int operand, ThType type, const ThSpan *box, int rank)
{
    ThOperand *section = &task->operands[operand];

    *section = (ThOperand){
        .type = type,
        .rank = (uint8_t)rank,
        .slices = (uint8_t)((1U << rank) - 1),
        .box = th_scratch_alloc(&task->scratch, (size_t)rank * sizeof(ThSpan)),
        .parts = {0},
    };
    th_box_copy(section->box, box, rank);
    return section;
}

void th_task_set_output(ThTask *task, ThOperand *operand, ThPiece *piece)
{
    operand->output = piece;
    piece->producer = task;
}

ThView th_operand_shape(const ThOperand *operand)
{
    ThView shape = {0};

    for (int d = 0; operand->box && d < operand->rank; d++) {
        if (operand->slices >> d & 1)
            shape.extents[shape.rank++] =
                operand->open >> d & 1 ? TH_OPEN_EXTENT : operand->box[d].hi - operand->box[d].lo;
    }
    return shape;
}

ThArray *th_operand_assemble(const ThOperand *operand)
{
    ThView shape = th_operand_shape(operand);
    ThArray *array = th_array_new_small(operand->type, &shape, operand->column_major);

    if (operand->box)
        th_parts_assemble(&operand->parts, array->data, operand->box, operand->rank, operand->column_major);
    else
        th_copy_element(array->data, &operand->cell, operand->type);
    return array;
}

void th_task_set_result(ThTask *task, int operand, ThArray *array)
{
    if (!task->results) {
        task->results = g_ptr_array_new_with_free_func((GDestroyNotify)th_array_free);
        g_ptr_array_set_size(task->results, task->n_operands);
    }
    th_array_free(task->results->pdata[operand]);
    task->results->pdata[operand] = array;
}

char *th_describe_mismatch(const ThRoutine *routine, int arg, const char *section, const int64_t *given,
                           const int64_t *wanted)
{
    g_autofree char *given_shape = th_format_shape(routine->args[arg].rank, given);
    g_autofree char *wanted_shape = th_format_shape(routine->args[arg].rank, wanted);

    return g_strdup_printf(routine->args[arg].may_exceed
                               ? _("%s has shape %s, but arg '%s' of '%s' needs %s")
                               : _("%s has shape %s, but arg '%s' of '%s' has shape %s"),
                           section, given_shape, routine->args[arg].name, routine->name, wanted_shape);
}

char *th_operand_describe(const ThOperand *operand)
{
    return th_format_section(operand->name, operand->box, operand->rank, operand->slices);
}

typedef struct {
    ThEvaluator evaluator;
    const ThTask *task;
} ShapeEvaluator;

/* An arg's shape may name the extent of another. */
static ThOutcome read_extent(ThEvaluator *evaluator, const ThExpr *leaf, ThValue *value)
{
    const ThOperand *operand = &((ShapeEvaluator *)evaluator)->task->operands[leaf->section->variable->slot];

    *value = th_integer(MAX(th_operand_shape(operand).extents[leaf->dimension], 0));
    return TH_KNOWN;
}

char *th_task_check_shapes(const ThTask *task)
{
    const ThRoutine *routine = task->origin.step->routine;
    ThValue scalars[TH_MAX_ARGUMENTS];
    ShapeEvaluator shapes = {{read_extent, scalars}, task};

    for (int i = 0; i < routine->n_args; i++) {
        const ThOperand *operand = &task->operands[i];
        if (routine->args[i].gives_extent)
            scalars[i] = th_value_load(operand->type,
                                       operand->box ? operand->parts.first->piece->storage : &operand->cell);
    }

    for (int i = 0; i < routine->n_args; i++) {
        const ThOperand *operand = &task->operands[i];
        int64_t given[TH_MAX_RANK], wanted[TH_MAX_RANK];
        int rank = 0;

        if (!operand->box || operand->slices == 0)
            continue;
        for (int d = 0; d < operand->rank; d++) {
            given[rank] = wanted[rank] = operand->box[d].hi - operand->box[d].lo;
            rank += operand->slices >> d & 1;
        }
        if (th_evaluate_shape(&shapes.evaluator, &routine->args[i], wanted) != TH_KNOWN)
            return shapes.evaluator.error;
        if (memcmp(given, wanted, (size_t)rank * sizeof(int64_t)) == 0)
            continue;
        g_autofree char *section = th_operand_describe(operand);
        return th_describe_mismatch(routine, i, section, given, wanted);
    }
    return NULL;
}

static void reconsider(ThTask *task)
{
    if (task->n_unsent > 0 || task->state == TH_TASK_FAILED)
        return;
    if (task->shapes_unchecked) {
        char *mismatch = th_task_check_shapes(task);
        task->shapes_unchecked = false;
        if (mismatch) {
            th_task_fail(task, mismatch);
            return;
        }
    }
    task->table->hooks.ready(task, task->table->hooks.data);
}

void th_task_release(void *data)
{
    ThTask *task = data;

    task->n_unsent--;
    task->n_unmade--;
    reconsider(task);
}

void th_task_add_dependent(ThTask *task, ThDependent *dependent)
{
    *(task->dependents ? &task->last_dependent->next : &task->dependents) = dependent;
    task->last_dependent = dependent;
}

static void depend_on(ThTask *task, ThTask *producer)
{
    if (!producer || producer->youngest_dependent == task->age)
        return;

    ThDependent *dependent = th_scratch_alloc(&task->scratch, sizeof *dependent);
    *dependent = (ThDependent){.task = task};
    th_task_add_dependent(producer, dependent);
    producer->youngest_dependent = task->age;
    task->n_unsent += !producer->is_sent;
    task->n_unmade++;
}

/* A section of elements that were written singly is a private copy, in thousands of such parts. What is in a
 * file comes to a host with the job. */
static int64_t bulk_of(const ThPart *part)
{
    if (th_piece_is_only_filed(part->piece))
        return PART_BYTES + th_part_bytes(part);
    int64_t bytes = th_piece_is_known(part->piece) ? part->piece->bytes : 0;
    return PART_BYTES + (bytes <= TH_INLINE_PART_BYTES ? bytes : 0);
}

/* The first task to reduce a large array to something small takes the turn of the array's producer. So it
 * runs before the next producers do, and the array can be freed. */
static int64_t choose_turn(const ThTask *task)
{
    int64_t read = 0, written = 0;
    ThPiece *youngest = NULL;

    for (const ThOperand *operand = task->operands; operand < task->operands + task->n_operands; operand++) {
        TH_FOR_PARTS (part, operand) {
            if (part->piece->turn == 0)
                continue;
            read += th_part_bytes(part);
            youngest = youngest && youngest->turn > part->piece->turn ? youngest : part->piece;
        }
        written += operand->output ? operand->output->bytes : 0;
    }
    if (!youngest || read < MAX(TH_LARGE_BYTES, REDUCING_RATIO * written) || task->table->options->serial)
        return task->age;
    int64_t turn = youngest->turn;
    youngest->turn = 0;
    return turn;
}

ThMark th_task_submit(ThTask *task, ThEvent **after)
{
    ThTaskTable *table = task->table;

    task->age = ++table->last_age;
    table->recent[task->age % TH_N_RECENT_TASKS] = task;
    task->by_priority.key = task->turn = choose_turn(task);
    if (task->kind == TH_TASK_CALL)
        table->hooks.submitted(task, table->hooks.data);
    task->state = TH_TASK_WAITING;
    task->retired = th_event_new(&table->events, task->origin.after);
    if (after)
        th_event_replace(&table->events, after, th_event_ref(task->retired));
    table->n_here += task->here;
    table->n_journalled += task->is_journalled;
    table->n_withheld += task->is_withheld &= !task->here;
    if (table->registry->lineage)
        th_tracer_task(task);

    for (ThOperand *operand = task->operands; operand < task->operands + task->n_operands; operand++) {
        TH_FOR_PARTS (part, operand) {
            depend_on(task, part->piece->producer);
            task->bulk += bulk_of(part);
        }
        if (operand->output && operand->output->bytes >= TH_LARGE_BYTES)
            operand->output->turn = task->turn;
        if (operand->output && operand->output->flags & TH_PIECE_FINAL)
            task->bulk += operand->output->bytes;
    }
    table->bulk += task->bulk;

    /* A serial run has one worker, which takes the calls in order. */
    if (task->kind == TH_TASK_CALL && !task->origin.step->routine->pure &&
        (!table->options->serial || task->is_journalled || table->n_abandoned > 0) &&
        !th_event_has_happened(task->origin.after)) {
        task->n_unsent++;
        task->n_unmade++;
        th_event_watch(&table->events, task->origin.after, th_task_release, task);
    }

    ThMark mark = task->mark;
    if (task->here && task->n_unmade == 0)
        th_task_do_here(task);
    else
        reconsider(task);
    return mark;
}

void th_task_sent(ThTask *task)
{
    task->state = TH_TASK_SENT;
    task->is_sent = true;
    /* A call that may have to be saved keeps its inputs. */
    task->holds_claims = task->kind == TH_TASK_CALL && task->table->options->save_call;
    if (!task->holds_claims)
        for_each_piece(task, th_piece_unclaim);

    for (ThDependent *dependent = task->dependents; dependent; dependent = dependent->next) {
        if (dependent->task && --dependent->task->n_unsent == 0)
            reconsider(dependent->task);
    }
}

void th_task_done(ThTask *task)
{
    ThTaskTable *table = task->table;

    if (task->age + PREFETCH_DISTANCE <= table->last_age)
        th_prefetch(table->recent[(task->age + PREFETCH_DISTANCE) % TH_N_RECENT_TASKS], USUAL_TASK_BYTES);
    if (!task->is_sent)
        th_task_sent(task);
    /* The producers' lists point into this task, so it stays until they have been through them. */
    if (task->n_unmade > 0) {
        task->state = TH_TASK_REPORTED;
        return;
    }

    for (ThOperand *operand = task->operands; operand < task->operands + task->n_operands; operand++) {
        if (!operand->output)
            continue;
        operand->output->producer = NULL;
        if (operand->output->awaited_by)
            th_pages_fold(operand->output->awaited_by, operand->output);
        if (operand->output->flags & TH_PIECE_FINAL && operand->output->claims > 0)
            table->hooks.finalised(operand->output, table->hooks.data);
    }

    for (ThDependent *dependent = task->dependents; dependent; dependent = dependent->next) {
        if (!dependent->task)
            dependent->wake(dependent);
        else if (--dependent->task->n_unmade == 0)
            reconsider(dependent->task);
    }

    table->n_here -= task->here;
    table->n_journalled -= task->is_journalled;
    table->n_withheld -= task->is_withheld;
    th_event_signal(&table->events, task->retired);
    th_task_free(task);
}

void th_task_await_lookup(ThTask *task, bool awaits)
{
    task->table->n_awaiting_lookup += awaits - task->awaits_lookup;
    task->awaits_lookup = awaits;
}

void th_task_reused(ThTask *task)
{
    th_task_await_lookup(task, false);
    if (task->table->tracer)
        th_tracer_reused(task);
    th_task_done(task);
}

static void mark_failed(ThTask *task)
{
    task->state = TH_TASK_FAILED;
    if (task->table->tracer)
        th_tracer_ended(task, true);
}

void th_task_abandon(ThTask *task, char *message)
{
    mark_failed(task);
    th_abandon_step(task->table, &task->origin, message, task);
}

void th_task_fail(ThTask *task, char *message)
{
    bool has_run = task->kind == TH_TASK_CALL && task->state == TH_TASK_SENT;

    mark_failed(task);
    th_fail_step(task->table, &task->origin, message, has_run ? task : NULL);
}
