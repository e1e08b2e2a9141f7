/* Making the tree of frames again, from what snapshot.c wrote. The elements stay in the mapped spool, and go
 * to the hosts as calls need them. */
#include "coordinator/recovery.h"
#include "coordinator/scope.h"

typedef struct {
    ThRun *run;
    const ThSpoolReader *spool;
    ThReader fields;
} Restoring;

/* `whole` may be NULL. */
static void get_box(ThReader *fields, ThSpan *box, const ThSpan *whole, int rank)
{
    for (int d = 0; d < rank; d++) {
        box[d].lo = th_get_within(fields, 0, INT64_MAX);
        box[d].hi = th_get(fields);
        fields->bad |= box[d].hi < box[d].lo || (whole && box[d].hi > whole[d].hi);
    }
}

static void restore_part(Restoring *restoring, ThVariable *variable, int64_t flags)
{
    ThOrigin origin = {.step = variable->declaration->making};
    ThSpan box[TH_MAX_RANK];
    size_t bytes;

    get_box(&restoring->fields, box, variable->whole, variable->rank);
    const void *elements = th_spool_get_elements(restoring->spool, &restoring->fields, &bytes);
    if (restoring->fields.bad)
        return;

    ThPiece *piece =
        th_piece_new(&restoring->run->ledger, variable->declaration->type, box, variable->rank,
                     TH_PIECE_KNOWN | (flags & TH_SAVED_COLUMN_MAJOR ? TH_PIECE_COLUMN_MAJOR : 0) |
                         (flags & TH_SAVED_UNIFORM ? TH_PIECE_UNIFORM : 0));
    piece->storage = (void *)elements;
    if (!(restoring->fields.bad = piece->bytes != (int64_t)bytes))
        th_section_write(restoring->run, &origin, variable, piece);
    th_piece_release(piece);
}

static ThVariable *restore_variable(Restoring *restoring, const ThDeclaration *declaration,
                                    const ThArray *input)
{
    ThReader *fields = &restoring->fields;
    ThSpan whole[TH_MAX_RANK];
    int64_t extents[TH_MAX_RANK];

    get_box(fields, whole, NULL, declaration->rank);
    for (int d = 0; d < declaration->rank; d++)
        extents[d] = whole[d].hi;
    ThVariable *variable = th_variable_new(&restoring->run->ledger, declaration, extents);
    variable->n_uses_left = (int)th_get(fields);
    if (th_get(fields) != 0 && input)
        th_section_take_input(restoring->run, variable, input);
    for (int64_t flags; !fields->bad && (flags = th_get(fields)) != 0;)
        restore_part(restoring, variable, flags);
    return variable;
}

static void restore_accesses(Restoring *restoring, ThFrame *frame)
{
    const GPtrArray *sections = restoring->run->options->plan->sections;
    ThReader *fields = &restoring->fields;
    ThSpan box[TH_MAX_RANK];

    for (size_t n_left = th_get_count(fields); n_left > 0 && !fields->bad; n_left--) {
        int serial = th_get_below(fields, (int)sections->len);
        const ThSection *section = fields->bad ? NULL : sections->pdata[serial];
        const ThFrame *home = frame->indices ? frame : frame->parent;

        while (section && home->body->depth > section->variable->depth)
            home = home->parent;
        ThVariable *variable = section && section->variable->slot < home->body->n_slots
                                   ? home->variables[section->variable->slot]
                                   : NULL;
        if (!variable || variable->declaration != section->variable) {
            fields->bad = true;
            return;
        }
        get_box(fields, box, variable->whole, variable->rank);
        th_races_note(frame, section, variable, box);
    }
}

static void restore_frame(Restoring *restoring, ThFrame *frame);

static void restore_block(Restoring *restoring, ThStepRun *at, bool is_queued)
{
    ThReader *fields = &restoring->fields;
    const ThBody *body = at->step->bodies[th_get_below(fields, 2)];

    if (!body) {
        fields->bad = true;
        return;
    }
    ThBlock *block = th_block_new(at, body);
    block->index = th_get(fields);
    block->stride = th_get(fields);
    block->n_started = th_get(fields);
    block->n_left = (uint64_t)th_get(fields);
    block->stalled = th_get(fields) != 0;
    size_t n_frames = th_get_count(fields);
    for (int i = 0; at->step->kind == TH_STEP_PIPE && i < body->n_steps; i++)
        block->stages[i].n_items = th_get(fields);
    restore_accesses(restoring, &block->past);

    th_block_trace(restoring->run, block, n_frames);
    if (is_queued)
        th_block_requeue(restoring->run, block);
    for (size_t i = 0; i < n_frames && !fields->bad; i++) {
        int64_t ordinal = th_get(fields);
        restore_frame(restoring, th_block_add_frame(restoring->run, block, ordinal, th_get(fields)));
    }
}

static void restore_frame(Restoring *restoring, ThFrame *frame)
{
    ThRun *run = restoring->run;
    ThReader *fields = &restoring->fields;
    const ThBody *body = frame->body;
    int n_args = body->n_slots - body->n_variables;

    frame->n_variables_made = th_get_below(fields, body->n_variables + 1);
    frame->n_steps_left = (int)th_get_within(fields, 1, body->n_steps + 1);
    run->unfolder.local_bytes -= frame->local_bytes;
    run->unfolder.local_bytes += frame->local_bytes = th_get_within(fields, 0, INT64_MAX / 2);
    for (int slot = 0; slot < body->n_slots; slot++) {
        if (th_get(fields) == 0 || fields->bad)
            continue;
        frame->variables[slot] =
            slot < n_args
                ? restore_variable(restoring, &run->options->plan->args[slot], run->options->inputs[slot])
                : restore_variable(restoring, &body->variables[slot - n_args], NULL);
    }
    restore_accesses(restoring, frame);

    for (int i = body->n_steps - 1; i >= 0 && !fields->bad; i--) {
        frame->steps[i].n_waiting = th_get_below(fields, G_MAXINT);
        int64_t flags = th_get(fields);
        if (flags & TH_SAVED_BLOCK)
            restore_block(restoring, &frame->steps[i], flags & TH_SAVED_QUEUED);
        else if (flags & TH_SAVED_QUEUED)
            g_queue_push_head_link(&run->unfolder.agenda, &frame->steps[i].link);
    }
}

bool th_snapshot_restore(ThRun *run, const ThSaved *saved)
{
    Restoring restoring = {run, &saved->reader, saved->snapshot};

    restore_frame(&restoring, run->unfolder.root);
    return !restoring.fields.bad && !th_reader_has_more(&restoring.fields);
}
