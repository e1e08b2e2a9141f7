/* Writing a task as a job for its host. */
#include "coordinator/hosts/jobs.h"

#include "coordinator/hosts/file-pieces.h"
#include "coordinator/hosts/orders.h"
#include "coordinator/hosts/transfers.h"
#include "coordinator/hosts/uploads.h"
#include "coordinator/tasks/probes.h"

static int kept_rank(const ThOperand *operand)
{
    int rank = 0;

    for (unsigned slices = operand->slices; slices != 0; slices &= slices - 1)
        rank++;
    return rank;
}

/* Dimensions that the section drops have one element in every part, and are left out. */
static void put_kept_view(ThWriter *recipe, const ThOperand *operand, const ThView *view)
{
    th_put(recipe, kept_rank(operand));
    for (int d = 0; d < operand->rank; d++) {
        if (operand->slices >> d & 1)
            TH_PUT(recipe, view->extents[d], view->strides[d]);
    }
}

static void put_filed_elements(ThHosts *hosts, const ThOperand *operand, const ThPart *part)
{
    const ThArrayFile *file = part->piece->file;
    ThView view = th_box_view(part->box, operand->rank, file->column_major);
    GError *error = NULL;

    put_kept_view(&hosts->recipe, operand, &view);
    if (!th_array_file_read(file, part->box, th_put_blob(&hosts->recipe, (size_t)th_part_bytes(part)),
                            &error))
        th_status_fail_with(hosts->status, error);
}

static void put_known_elements(ThWriter *recipe, const ThOperand *operand, const ThPart *part)
{
    const ThPiece *piece = part->piece;
    bool uniform = piece->flags & TH_PIECE_UNIFORM;
    size_t size = th_type_size(piece->type);
    ThView view;
    const char *from = (const char *)piece->storage + (size_t)th_piece_view(piece, part->box, &view) * size;
    ThView sent = uniform ? view : th_box_view(part->box, operand->rank, operand->column_major);

    put_kept_view(recipe, operand, &sent);
    if (uniform)
        th_put_bytes(recipe, from, size);
    else
        th_view_copy(th_put_blob(recipe, (size_t)th_part_bytes(part)), sent.strides, from, &view, size);
}

static void put_inline_part(ThHosts *hosts, const ThTask *task, const ThOperand *operand, const ThPart *part,
                            int64_t offset)
{
    const ThPiece *piece = part->piece;

    TH_PUT(&hosts->recipe, -1, 0, offset);
    if (piece->flags & TH_PIECE_FILED)
        put_filed_elements(hosts, operand, part);
    else
        put_known_elements(&hosts->recipe, operand, part);
    int64_t tag = piece->flags & TH_PIECE_UNIFORM ? 0 : th_count_transfer(hosts, task, part, piece->origin);
    if (tag != 0)
        th_put_receipt(th_orders_to(hosts->registry, task->host), TH_ORDER_RECEIPT,
                       &(ThReceipt){tag, TH_COORDINATOR, th_status_now(hosts->status), true});
}

static void put_part(ThHosts *hosts, const ThTask *task, const ThOperand *operand, const ThPart *part,
                     int64_t offset)
{
    const ThPiece *piece =
        part->piece->host == task->host ? part->piece : th_transfer_part(hosts, task, part);
    int64_t input = (int64_t)hosts->inputs.length;
    ThView view;

    th_put(&hosts->inputs, piece->id);
    if (th_box_volume(part->box, operand->rank) == 1) {
        TH_PUT(&hosts->recipe, input, th_piece_offset(piece, part->box), offset, 0);
        return;
    }
    int64_t source_offset = th_piece_view(piece, part->box, &view);
    TH_PUT(&hosts->recipe, input, source_offset, offset);
    put_kept_view(&hosts->recipe, operand, &view);
}

static void put_operand(ThHosts *hosts, const ThTask *task, const ThOperand *operand, int output)
{
    ThWriter *recipe = &hosts->recipe;

    if (!operand->box) {
        bool is_result =
            task->kind == TH_TASK_CALL && operand == task->operands + task->origin.step->routine->n_args;
        TH_PUT(recipe, is_result ? TH_OPERAND_DISCARDED : TH_OPERAND_LITERAL, operand->type);
        th_put_element(recipe, operand->type, &operand->cell);
        return;
    }

    TH_PUT(recipe, TH_OPERAND_SECTION, operand->type, output, operand->column_major, kept_rank(operand));
    for (int d = 0; operand->slices >> d != 0; d++) {
        if (operand->slices >> d & 1)
            th_put(recipe, operand->box[d].hi - operand->box[d].lo);
    }
    th_put(recipe, operand->parts.count);
    if (operand->parts.count == 0)
        return;

    ThView dense = th_box_view(operand->box, operand->rank, operand->column_major);
    for (const ThPart *part = operand->parts.first; part; part = part->next) {
        int64_t offset = th_box_offset(operand->box, part->box, dense.strides, operand->rank);
        (th_part_travels_inline(part) ? put_inline_part : put_part)(hosts, task, operand, part, offset);
    }
}

/* The contents that a job reads, and of those the bytes that it has put on their way. */
typedef struct {
    bool has_any;
    const char *name;
    int64_t bytes;
} Contents;

static void put_values(ThHosts *hosts, const ThTask *task, int number, Contents *contents)
{
    const ThOperand *operand = &task->operands[number];
    const ThRoutine *routine = task->origin.step->routine;
    bool is_read =
        number < routine->n_args && routine->args[number].intent != TH_INTENT_OUT && !task->has_failed;
    g_autoptr(ThArray) handles = is_read ? th_operand_assemble(operand) : NULL;
    int64_t count = is_read ? th_view_count(&handles->view) : 0;
    ThView shape = th_operand_shape(operand);

    if (routine->is_plain && is_read) {
        TH_PUT(&hosts->recipe, TH_OPERAND_TEXT, TH_UINT8);
        th_put_string(&hosts->recipe, th_interned_at(handles->data)->text);
        return;
    }
    TH_PUT(&hosts->recipe, TH_OPERAND_VALUES, operand->type, shape.rank);
    th_put_words(&hosts->recipe, shape.extents, (size_t)shape.rank);
    th_put_values(&hosts->recipe, operand->type, is_read ? (const ThCell *)(void *)handles->data : NULL,
                  count);
    for (int64_t i = 0; operand->type > TH_STRING && i < count; i++) {
        contents->has_any = true;
        contents->bytes += th_upload(hosts, th_interned_at(th_array_element(handles, i)), task->host);
        if (!contents->name && contents->bytes > 0)
            contents->name = operand->name ? operand->name : routine->args[number].name;
    }
}

/* A script's `inout` numbers go as any others that are read. */
static bool goes_as_values(const ThTask *task, int operand)
{
    const ThRoutine *routine = task->origin.step->routine;

    return !th_type_is_number(task->operands[operand].type) ||
           (th_task_returns(task, operand) &&
            (operand == routine->n_args || routine->args[operand].intent == TH_INTENT_OUT));
}

static int flags_of(const ThTask *task)
{
    if (!task->is_withheld)
        return TH_JOB_IS_LAST_TRY;
    if (task->n_failures < task->origin.step->routine->retries)
        return TH_JOB_MAY_FAIL;
    return TH_JOB_IS_LAST_TRY |
           (task->origin.step->failed || task->table->options->keeps_going ? TH_JOB_MAY_FAIL : 0);
}

static int operation_of(const ThTask *task)
{
    static const int builtin_tasks[] = {[TH_TASK_GATHER] = TH_OPERATION_GATHER,
                                        [TH_TASK_REDUCE] = TH_OPERATION_REDUCE,
                                        [TH_TASK_COMBINE] = TH_OPERATION_COMBINE,
                                        [TH_TASK_BUNDLE] = TH_OPERATION_BUNDLE};

    if (task->has_failed)
        return TH_OPERATION_BLANK;
    return task->kind == TH_TASK_CALL ? task->origin.step->routine->number : builtin_tasks[task->kind];
}

void th_order_job(ThHosts *hosts, ThTask *task, ThLane lane)
{
    ThWriter *recipe = &hosts->recipe;
    ThWriter *inputs = &hosts->inputs;
    ThWriter *orders = th_orders_to(hosts->registry, task->host);
    int n_passed = th_task_n_passed(task), n_outputs = 0;
    Contents contents = {0};

    /* The recipe comes first, because writing it may add orders of its own. */
    recipe->length = inputs->length = 0;
    TH_PUT(recipe, operation_of(task), flags_of(task), n_passed);
    for (int i = 0; i < n_passed; i++) {
        if (goes_as_values(task, i))
            put_values(hosts, task, i, &contents);
        else
            put_operand(hosts, task, &task->operands[i], th_task_stored_output(task, i) ? n_outputs++ : -1);
    }
    th_put_words(recipe, task->template, task->n_template_words);
    if (hosts->tracer && hosts->tracer->probes && operation_of(task) >= 0)
        th_order_samples(hosts->tracer, task, recipe);
    /* A file that could not be read has left it without its operands, so it waits for what never comes. */
    if (hosts->status->error) {
        th_put(inputs, th_new_piece_id(hosts->registry));
        TH_PUT_RECORD(orders, TH_ORDER_EXPECT, inputs->words[inputs->length - 1], 1);
    }
    int64_t awaited = contents.has_any ? th_await_uploads(hosts, task, contents.name, contents.bytes) : 0;

    TH_PUT_RECORD(orders, TH_ORDER_JOB, task->ticket, task->by_priority.key, lane,
                  hosts->options->is_controlled ? task->origin.step->number : 0, (int64_t)inputs->length);
    for (size_t i = 0; i < inputs->length; i++)
        th_put(orders, inputs->words[i]);
    th_put(orders, n_outputs);
    for (int i = 0; i < n_passed; i++) {
        ThPiece *output = th_task_stored_output(task, i);
        if (!output)
            continue;
        output->host = output->origin = task->host;
        TH_PUT(orders, output->id, output->bytes, (output->flags & TH_PIECE_REPORTED) != 0);
    }
    th_put_bytes(orders, recipe->words, recipe->length * sizeof(int64_t));
    if (awaited != 0)
        TH_PUT_RECORD(orders, TH_ORDER_FORGET, awaited);
    th_release_file_copies(hosts, task->host);
}
