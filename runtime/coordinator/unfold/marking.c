/* Finding the strings, files and objects that a run still holds, so that the others can be freed. Handles are
 * copied as plain numbers, so nothing counts them as they come and go. */
#include "coordinator/unfold/frame.h"

static void mark_handle(const void *handle)
{
    th_interned_mark(th_interned_at(handle));
}

static void mark_value(ThValue value)
{
    if (!th_kind_is_number(value.kind))
        th_interned_mark(value.kind == TH_VALUE_STRING ? th_intern_string(value.string) : value.file);
}

/* `seen` spares a piece that many tasks read from being walked for each. */
static void mark_piece(const ThPiece *piece, GHashTable *seen)
{
    if (!piece || th_type_is_number(piece->type) || !th_piece_is_known(piece) ||
        !g_hash_table_add(seen, (void *)piece))
        return;
    for (int64_t offset = 0; offset < piece->bytes; offset += (int64_t)sizeof(ThCell))
        mark_handle((const char *)piece->storage + offset);
}

static void mark_variable(ThVariable *variable, GHashTable *seen)
{
    if (!variable || th_type_is_number(variable->pages.type))
        return;
    TH_FOR_OVERLAPS (ThMapping, mapping, &variable->pieces, variable->whole)
        mark_piece(mapping->piece, seen);
    th_pages_foreach_known(&variable->pages, mark_handle);
}

static void mark_parameters(const ThInvocation *invocation)
{
    for (int i = 0; invocation && invocation->caller && i < invocation->caller->routine->n_args; i++)
        mark_value(invocation->parameters[i]);
}

static void mark_frame(const ThFrame *frame, GHashTable *seen)
{
    if (!frame->body->block)
        mark_parameters(frame->invocation);
    for (int slot = 0; slot < frame->body->n_slots; slot++)
        mark_variable(frame->variables[slot], seen);
    for (const ThStepRun *at = frame->steps; at < frame->steps + frame->body->n_steps; at++) {
        if (!at->block)
            continue;
        for (const GList *link = at->block->frames.head; link; link = link->next)
            mark_frame(link->data, seen);
        g_autoptr(GList) subtotals =
            at->block->subtotals ? g_hash_table_get_keys(at->block->subtotals) : NULL;
        for (const GList *item = subtotals; item; item = item->next) {
            for (int i = 0; i < at->step->n_reducers; i++)
                mark_variable(((ThSubtotal *)item->data)->parts[i], seen);
        }
    }
}

static void mark_task(const ThTask *task, GHashTable *seen)
{
    mark_parameters(task->origin.invocation);
    for (int i = 0; i < task->n_leaves; i++)
        mark_value(task->leaves[i].value);
    for (int i = 0; i < task->n_operands; i++) {
        const ThOperand *operand = &task->operands[i];
        const ThArray *result = task->results ? task->results->pdata[i] : NULL;
        TH_FOR_PARTS (part, operand)
            mark_piece(part->piece, seen);
        mark_piece(operand->output, seen);
        if (th_type_is_number(operand->type))
            continue;
        if (!operand->box)
            mark_handle(&operand->cell);
        for (int64_t element = 0; result && element < th_view_count(&result->view); element++)
            mark_handle(th_array_element(result, element));
    }
}

void th_unfolder_mark(const ThUnfolder *unfolder)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

    mark_frame(unfolder->root, seen);
    for (guint ticket = 0; ticket < unfolder->tasks->by_ticket->len; ticket++) {
        const ThTask *task = th_task_table_find(unfolder->tasks, ticket);
        if (task)
            mark_task(task, seen);
    }
}
