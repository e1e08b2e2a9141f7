/* Fetching what a failed call was given. Its inputs lie on hosts whose workers may all be busy, so they come
 * as a checkpoint's pieces do: from the agents, through a state file. */
#include "coordinator/recovery/failed-call.h"

#include "coordinator/hosts/orders.h"
#include "coordinator/recovery/checkpoint.h"

static void fetch_inputs(ThPieceSaver *saver, const ThTask *task, ThStateFile *state_file)
{
    ThPendingEntry *entry = th_pending_entry_new(saver, state_file, TH_ENTRY_CALL);
    int64_t n_appended = 0;

    entry->tally = &n_appended;
    for (const ThOperand *operand = task->operands; operand < task->operands + task->n_operands; operand++) {
        TH_FOR_PARTS (part, operand)
            th_pending_entry_put(entry, part->piece, part->box);
    }
    th_pending_entry_close(entry);
    while (n_appended == 0 && state_file->error == 0 && !task->table->status->must_restart &&
           !*task->table->options->interrupted) {
        th_orders_flush(saver->hosts);
        th_hosts_hear(saver->hosts, true);
    }
    th_piece_saver_abandon(saver);
}

static void lay_parts(ThArray *array, const ThOperand *operand, const ThStateFileReader *state_file,
                      ThReader *fields)
{
    ThView target = th_box_view(operand->box, operand->rank, false);
    size_t size = th_type_size(operand->type), bytes;

    TH_FOR_PARTS (part, operand) {
        const void *elements = th_state_file_get_elements(state_file, fields, &bytes);
        ThView source = th_box_view(part->box, operand->rank, part->piece->flags & TH_PIECE_COLUMN_MAJOR);
        if (part->piece->flags & TH_PIECE_UNIFORM)
            memset(source.strides, 0, sizeof source.strides);
        if (!fields->bad)
            th_view_copy(array->data +
                             (size_t)th_box_offset(operand->box, part->box, target.strides, operand->rank) *
                                 size,
                         target.strides, elements, &source, size);
    }
}

static ThArray *assemble(const ThOperand *operand, const ThDeclaration *arg,
                         const ThStateFileReader *state_file, ThReader *fields)
{
    ThView shape = th_operand_shape(operand);
    if (arg->intent == TH_INTENT_OUT)
        return g_memdup2(&(ThArray){operand->type, .view = shape}, sizeof(ThArray));

    ThArray *array = th_array_new(operand->type, shape.rank, shape.extents, false, NULL);
    if (!array)
        fields->bad = true;
    else if (operand->box)
        lay_parts(array, operand, state_file, fields);
    else
        memcpy(array->data, &operand->cell, th_type_size(operand->type));
    return array;
}

static void save(const ThTask *task, const ThStateFileReader *state_file, ThReader *fields)
{
    const ThRunOptions *options = task->table->options;
    const ThRoutine *routine = task->origin.step->routine;
    g_autofree char *node = th_step_describe(task->origin.step, task->origin.indices);
    g_autoptr(ThPackedCall) call = th_packed_call_new(routine, node);

    for (int i = 0; i < routine->n_args; i++)
        call->arrays[i] = assemble(&task->operands[i], &routine->args[i], state_file, fields);
    options->save_call(fields->bad ? NULL : call, options->place_for_call);
}

void th_save_failed_call(ThPieceSaver *saver, const ThTask *task)
{
    g_autoptr(ThCheckpoint) scratch = th_checkpoint_new_private();
    ThStateFileReader state_file;
    ThEntryKind kind = TH_ENTRY_HEAD;
    ThReader fields;

    fetch_inputs(saver, task, scratch->state_file);
    bool is_there = th_state_file_read(&state_file, scratch->state_file->file, false);
    while (is_there && kind != TH_ENTRY_CALL)
        is_there = th_state_file_next(&state_file, &kind, &fields);
    if (is_there)
        save(task, &state_file, &fields);
    else
        task->table->options->save_call(NULL, task->table->options->place_for_call);
    th_state_file_reader_clear(&state_file);
}
