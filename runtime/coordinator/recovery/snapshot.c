/* Writing the tree of frames. With no task left, every event has happened and every piece is made, so all
 * that remains is how far each step has got, the variables, and the accesses that may yet race. */
#include "coordinator/recovery/snapshot.h"

#include "coordinator/recovery/saved-values.h"
#include "coordinator/unfold/frame.h"

typedef struct {
    ThUnfolder *unfolder;
    ThPendingEntry *entry;
    ThWriter *fields;
} Snapshot;

/* Inputs are never saved: whoever resumes has them too. */
static bool is_input(const ThUnfolder *unfolder, const ThVariable *variable, const ThPiece *piece)
{
    int slot = variable->declaration->slot;
    bool is_arg = slot < unfolder->options->plan->n_args &&
                  variable->declaration == &unfolder->options->plan->args[slot];

    const ThArray *input = is_arg ? unfolder->options->inputs[slot] : NULL;

    return input && (input->file ? piece->file == input->file : piece->storage == input->data);
}

static bool stays_in_output(const ThUnfolder *unfolder, const ThVariable *variable, const ThPiece *piece)
{
    return !unfolder->options->checkpoint && piece->flags & TH_PIECE_FILED && piece->file == variable->file;
}

static int64_t variable_bytes(const ThUnfolder *unfolder, const ThVariable *variable)
{
    int64_t elements = 0;

    TH_FOR_OVERLAPS (ThMapping, mapping, &variable->pieces, variable->whole) {
        if (!(mapping->piece->flags & TH_PIECE_UNIFORM) && !is_input(unfolder, variable, mapping->piece) &&
            !stays_in_output(unfolder, variable, mapping->piece))
            elements += th_box_volume(mapping->node.box, variable->rank);
    }
    TH_FOR_OVERLAPS (ThBoxNode, page, &variable->pages.tree, variable->whole)
        elements += th_box_volume(page->box, variable->rank);
    return elements * (int64_t)th_type_size(variable->declaration->type);
}

static int64_t subtotals_bytes(const ThUnfolder *unfolder, const ThBlock *block)
{
    g_autoptr(GList) subtotals = block && block->subtotals ? g_hash_table_get_keys(block->subtotals) : NULL;
    int64_t bytes = 0;

    for (const GList *item = subtotals; item; item = item->next) {
        for (int i = 0; i < block->at->step->n_reducers; i++)
            bytes += variable_bytes(unfolder, ((const ThSubtotal *)item->data)->parts[i]);
    }
    return bytes;
}

static int64_t frame_bytes(const ThUnfolder *unfolder, const ThFrame *frame)
{
    int64_t bytes = 0;

    for (int slot = 0; slot < frame->body->n_slots; slot++)
        bytes += frame->variables[slot] ? variable_bytes(unfolder, frame->variables[slot]) : 0;
    for (const ThStepRun *at = frame->steps; at < frame->steps + frame->body->n_steps; at++) {
        for (const GList *link = at->block ? at->block->frames.head : NULL; link; link = link->next)
            bytes += frame_bytes(unfolder, link->data);
        bytes += subtotals_bytes(unfolder, at->block);
    }
    return bytes;
}

int64_t th_snapshot_bytes(const ThUnfolder *unfolder)
{
    return frame_bytes(unfolder, unfolder->root);
}

static void put_box(ThWriter *fields, const ThSpan *box, int rank)
{
    for (int d = 0; d < rank; d++)
        TH_PUT(fields, box[d].lo, box[d].hi);
}

static void put_part(const Snapshot *snapshot, const ThPiece *piece, const ThSpan *box)
{
    th_put(snapshot->fields, TH_SAVED_PART |
                                 (piece->flags & TH_PIECE_COLUMN_MAJOR ? TH_SAVED_COLUMN_MAJOR : 0) |
                                 (piece->flags & TH_PIECE_UNIFORM ? TH_SAVED_UNIFORM : 0));
    put_box(snapshot->fields, box, th_piece_rank(piece));
    th_pending_entry_put(snapshot->entry, piece, box);
}

static void put_page(const Snapshot *snapshot, ThVariable *variable, const ThSpan *box)
{
    ThScratch scratch;
    ThParts parts = {0};

    th_scratch_init(&scratch);
    th_pages_read(&variable->pages, box, &parts, &scratch);
    for (const ThPart *part = parts.first; part; part = part->next)
        put_part(snapshot, part->piece, part->box);
    th_parts_release(&parts);
    th_scratch_clear(&scratch);
}

static void put_variable(const Snapshot *snapshot, ThVariable *variable)
{
    bool has_input = false;

    if (variable->window) {
        put_box(snapshot->fields, variable->window->box, variable->window->variable->rank);
        return;
    }
    TH_FOR_OVERLAPS (ThMapping, mapping, &variable->pieces, variable->whole)
        has_input |= is_input(snapshot->unfolder, variable, mapping->piece);
    put_box(snapshot->fields, variable->whole, variable->rank);
    TH_PUT(snapshot->fields, variable->n_uses_left, has_input);
    TH_FOR_OVERLAPS (ThMapping, mapping, &variable->pieces, variable->whole) {
        if (stays_in_output(snapshot->unfolder, variable, mapping->piece)) {
            th_put(snapshot->fields, TH_SAVED_PART | TH_SAVED_IN_OUTPUT);
            put_box(snapshot->fields, mapping->node.box, variable->rank);
        } else if (!is_input(snapshot->unfolder, variable, mapping->piece)) {
            put_part(snapshot, mapping->piece, mapping->node.box);
        }
    }
    TH_FOR_OVERLAPS (ThBoxNode, page, &variable->pages.tree, variable->whole)
        put_page(snapshot, variable, page->box);
    th_put(snapshot->fields, 0);
}

static void put_accesses(ThWriter *fields, const ThFrame *frame)
{
    th_put(fields, frame->accesses.length);
    for (const GList *link = frame->accesses.head; link; link = link->next) {
        const ThAccess *access = link->data;
        th_put(fields, access->section->serial);
        put_box(fields, access->node.box, access->tree->rank);
    }
}

static bool is_queued(const ThUnfolder *unfolder, const ThStepRun *at)
{
    const GList *link = &at->link;
    return link->prev || link == unfolder->next_steps.head || link == unfolder->turns.head ||
           link == unfolder->fans.head;
}

static void put_reductions(const Snapshot *snapshot, const ThBlock *block)
{
    g_autoptr(GList) subtotals = g_hash_table_get_keys(block->subtotals);
    int n_reducers = block->at->step->n_reducers;

    for (int i = 0; i < n_reducers; i++)
        put_box(snapshot->fields, block->targets[i].box, block->targets[i].variable->rank);
    th_put(snapshot->fields, g_hash_table_size(block->subtotals));
    for (const GList *item = subtotals; item; item = item->next) {
        const ThSubtotal *subtotal = item->data;
        TH_PUT(snapshot->fields, subtotal->first, subtotal->level);
        for (int i = 0; i < n_reducers; i++)
            put_variable(snapshot, subtotal->parts[i]);
    }
}

bool th_is_parameter_saved(const ThDeclaration *arg, const ThExpr *argument)
{
    while (argument->op == TH_OP_INITIAL)
        argument = argument->left;
    return th_is_parameter(arg) && (arg->type != TH_STRING || argument->op > TH_OP_PARAMETER);
}

static void put_parameters(const Snapshot *snapshot, const ThFrame *frame)
{
    const ThGraph *graph = frame->body->graph;
    ThCell cell;

    for (const ThDeclaration *arg = graph->args; arg < graph->args + graph->n_args; arg++) {
        if (!th_is_parameter_saved(arg, frame->invocation->caller->arguments[arg->slot]) ||
            !th_value_store(frame->invocation->parameters[arg->slot], arg->type, &cell))
            continue;
        th_put_element(snapshot->fields, arg->type, &cell);
        th_save_values(snapshot->entry->state_file, arg->type, &cell, 1);
    }
}

static void put_frame(const Snapshot *snapshot, const ThFrame *frame);

static void put_block(const Snapshot *snapshot, const ThBlock *block)
{
    ThWriter *fields = snapshot->fields;
    const ThStep *step = block->at->step;

    TH_PUT(fields, block->body == step->bodies[1], block->index, block->stride, block->n_started,
           (int64_t)block->n_left, block->stalled, block->frames.length);
    for (int i = 0; step->kind == TH_STEP_PIPE && i < block->body->n_steps; i++)
        th_put(fields, block->stages[i].n_items);
    if (block->targets)
        put_reductions(snapshot, block);
    put_accesses(fields, &block->past);
    for (const GList *link = block->frames.head; link; link = link->next) {
        const ThFrame *frame = link->data;
        TH_PUT(fields, frame->ordinal, frame->indices[frame->body->depth]);
        if (step->kind == TH_STEP_GRAPH)
            put_parameters(snapshot, frame);
        put_frame(snapshot, frame);
    }
}

static void put_frame(const Snapshot *snapshot, const ThFrame *frame)
{
    TH_PUT(snapshot->fields, frame->n_variables_made, frame->n_steps_left, frame->local_bytes);
    for (int slot = 0; slot < frame->body->n_slots; slot++) {
        th_put(snapshot->fields, frame->variables[slot] != NULL);
        if (frame->variables[slot])
            put_variable(snapshot, frame->variables[slot]);
    }
    put_accesses(snapshot->fields, frame);

    /* Last first, since the next steps are a stack. */
    for (int i = frame->body->n_steps - 1; i >= 0; i--) {
        const ThStepRun *at = &frame->steps[i];
        TH_PUT(snapshot->fields, at->n_waiting,
               (is_queued(snapshot->unfolder, at) ? TH_SAVED_QUEUED : 0) | (at->block ? TH_SAVED_BLOCK : 0) |
                   (at->has_sized ? TH_SAVED_SIZED : 0));
        if (at->block)
            put_block(snapshot, at->block);
    }
}

void th_snapshot_write(ThUnfolder *unfolder, ThPendingEntry *entry)
{
    /* These reads are no part of the program. */
    ThLineage *lineage = th_piece_registry_trace(unfolder->registry, NULL);

    put_frame(&(Snapshot){unfolder, entry, &entry->fields}, unfolder->root);
    th_piece_registry_trace(unfolder->registry, lineage);
}
