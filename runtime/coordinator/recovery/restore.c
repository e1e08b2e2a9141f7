/* Making the tree of frames again, from what snapshot.c wrote. The elements stay in their files,
 * and go to the hosts as calls need them. */
#include "coordinator/recovery/snapshot.h"
#include "coordinator/unfold/outputs.h"
#include "coordinator/unfold/scope.h"

typedef struct {
    ThUnfolder *unfolder;
    const ThStateFileReader *state_file;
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
    bool is_in_output = flags & TH_SAVED_IN_OUTPUT;
    size_t bytes = 0;

    get_box(&restoring->fields, box, variable->whole, variable->rank);
    const void *elements =
        is_in_output ? NULL : th_state_file_get_elements(restoring->state_file, &restoring->fields, &bytes);
    if ((restoring->fields.bad |=
         is_in_output && (!variable->file || th_box_volume(box, variable->rank) <= TH_SMALL_VOLUME)))
        return;
    ThPiece *piece =
        th_piece_new(restoring->unfolder->registry, variable->declaration->type, box, variable->rank,
                     (flags & TH_SAVED_COLUMN_MAJOR ? TH_PIECE_COLUMN_MAJOR : 0) |
                         (flags & TH_SAVED_UNIFORM ? TH_PIECE_UNIFORM : 0));
    if (is_in_output)
        th_piece_leave_to_file(piece, variable->file);
    else if (!(restoring->fields.bad = piece->bytes != (int64_t)bytes))
        th_state_file_fill_piece(restoring->state_file, elements, piece);
    if (!restoring->fields.bad)
        th_section_write(restoring->unfolder->tasks, &origin, variable, piece);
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
    ThVariable *variable = th_variable_new(restoring->unfolder->registry, declaration, extents);
    th_variable_find_output_file(variable, restoring->unfolder->options);
    variable->n_uses_left = (int)th_get(fields);
    if (th_get(fields) != 0 && input)
        th_section_take_input(restoring->unfolder, variable, input);
    for (int64_t flags; !fields->bad && (flags = th_get(fields)) != 0;)
        restore_part(restoring, variable, flags);
    return variable;
}

/* The run of the section's variable that the frame sees, or NULL. */
static ThVariable *find_variable(Restoring *restoring, const ThFrame *frame, const ThSection *section)
{
    while (section && frame->body->depth > section->variable->depth)
        frame = frame->parent;
    ThVariable *variable = section && section->variable->slot < frame->body->n_slots
                               ? frame->variables[section->variable->slot]
                               : NULL;

    restoring->fields.bad |= !variable || variable->declaration != section->variable;
    return restoring->fields.bad ? NULL : variable;
}

static bool restore_place(Restoring *restoring, const ThFrame *frame, const ThSection *section,
                          ThPlace *place)
{
    place->slices = section->slices;
    if ((place->variable = find_variable(restoring, frame, section)))
        get_box(&restoring->fields, place->box, place->variable->whole, place->variable->rank);
    return !restoring->fields.bad;
}

static void restore_accesses(Restoring *restoring, ThFrame *frame)
{
    const GPtrArray *sections = restoring->unfolder->options->plan->sections;
    ThReader *fields = &restoring->fields;
    ThSpan box[TH_MAX_RANK];

    for (size_t n_left = th_get_count(fields); n_left > 0 && !fields->bad; n_left--) {
        int serial = th_get_below(fields, (int)sections->len);
        const ThSection *section = fields->bad ? NULL : sections->pdata[serial];
        ThVariable *variable = find_variable(restoring, frame->indices ? frame : frame->parent, section);

        if (!variable)
            return;
        /* An open variable may have shrunk since. */
        for (int d = 0; d < variable->rank; d++) {
            box[d].lo = th_get_within(fields, th_size_point[d].lo, INT64_MAX);
            box[d].hi = th_get(fields);
            fields->bad |= box[d].hi < box[d].lo;
        }
        th_races_note(frame, section, variable, box);
    }
}

static void restore_reductions(Restoring *restoring, ThBlock *block)
{
    const ThStep *fan = block->at->step;
    ThReader *fields = &restoring->fields;

    th_reductions_init(block, g_new0(ThPlace, fan->n_reducers));
    for (int i = 0; i < fan->n_reducers; i++)
        restore_place(restoring, block->at->frame, fan->reducers[i].target, &block->targets[i]);
    for (size_t n_left = th_get_count(fields); n_left > 0 && !fields->bad; n_left--) {
        int64_t first = th_get_within(fields, 0, INT64_MAX);
        ThSubtotal *subtotal = th_reductions_add_subtotal(block, first, th_get_below(fields, 63));
        fields->bad |= !subtotal;
        for (int i = 0; subtotal && i < fan->n_reducers; i++)
            subtotal->parts[i] = restore_variable(restoring, fan->reducers[i].part, NULL);
    }
}

static void restore_invocation(Restoring *restoring, ThFrame *frame)
{
    const ThStep *caller = frame->block->at->step;
    ThEvaluator evaluator = {.parameters = frame->parent->invocation->parameters};
    ThCell cell = {{0}};

    frame->invocation = th_invocation_new_within(frame->parent->invocation, caller, frame->parent->indices);
    restoring->fields.bad |= frame->invocation->depth > TH_MAX_CALL_DEPTH;
    for (int i = 0; i < caller->routine->n_args; i++) {
        const ThDeclaration *arg = &caller->routine->args[i];
        if (th_is_parameter_saved(arg, caller->arguments[i])) {
            th_get_elements(&restoring->fields, arg->type, &cell, th_type_size(arg->type));
            frame->invocation->parameters[i] = th_value_load(arg->type, &cell);
        } else if (th_is_parameter(arg)) {
            th_evaluate(&evaluator, caller->arguments[i], &frame->invocation->parameters[i]);
        }
    }
}

static ThVariable *restore_arg(Restoring *restoring, const ThFrame *frame, const ThDeclaration *arg)
{
    ThPlace place;

    if (!frame->parent)
        return restore_variable(restoring, arg, restoring->unfolder->options->inputs[arg->slot]);
    restoring->fields.bad |= th_is_parameter(arg);
    return !restoring->fields.bad &&
                   restore_place(restoring, frame->parent,
                                 frame->block->at->step->arguments[arg->slot]->section, &place)
               ? th_variable_new_window(arg, &place)
               : NULL;
}

static void restore_frame(Restoring *restoring, ThFrame *frame);

static void restore_block(Restoring *restoring, ThStepRun *at, bool is_queued)
{
    ThReader *fields = &restoring->fields;
    int branch = th_get_below(fields, 2);
    const ThBody *body =
        at->step->kind == TH_STEP_GRAPH ? at->step->routine->graph->body : at->step->bodies[branch];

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
    if (at->step->n_reducers > 0)
        restore_reductions(restoring, block);
    restore_accesses(restoring, &block->past);

    th_block_trace(restoring->unfolder, block, n_frames);
    if (is_queued)
        th_block_requeue(restoring->unfolder, block);
    for (size_t i = 0; i < n_frames && !fields->bad; i++) {
        int64_t ordinal = th_get(fields);
        ThFrame *frame = th_block_add_frame(restoring->unfolder, block, ordinal, th_get(fields));
        if (at->step->kind == TH_STEP_GRAPH)
            restore_invocation(restoring, frame);
        restore_frame(restoring, frame);
    }
}

static void restore_frame(Restoring *restoring, ThFrame *frame)
{
    ThUnfolder *unfolder = restoring->unfolder;
    ThReader *fields = &restoring->fields;
    const ThBody *body = frame->body;
    int n_args = body->n_slots - body->n_variables;

    frame->n_variables_made = th_get_below(fields, body->n_variables + 1);
    frame->n_steps_left = (int)th_get_within(fields, 1, body->n_steps + 1);
    th_frame_add_bytes(unfolder, frame, th_get_within(fields, 0, INT64_MAX / 2) - frame->local_bytes);
    for (int slot = 0; slot < body->n_slots; slot++) {
        if (th_get(fields) == 0 || fields->bad)
            continue;
        frame->variables[slot] = slot < n_args
                                     ? restore_arg(restoring, frame, &body->graph->args[slot])
                                     : restore_variable(restoring, &body->variables[slot - n_args], NULL);
    }
    restore_accesses(restoring, frame);

    for (int i = body->n_steps - 1; i >= 0 && !fields->bad; i--) {
        frame->steps[i].n_waiting = th_get_below(fields, G_MAXINT);
        int64_t flags = th_get(fields);
        frame->steps[i].has_sized = flags & TH_SAVED_SIZED && body->steps[i]->sizes_outputs;
        if (flags & TH_SAVED_BLOCK)
            restore_block(restoring, &frame->steps[i], flags & TH_SAVED_QUEUED);
        else if (flags & TH_SAVED_QUEUED)
            th_step_schedule(unfolder, &frame->steps[i]);
    }
}

bool th_snapshot_restore(ThUnfolder *unfolder, const ThSaved *saved)
{
    Restoring restoring = {unfolder, &saved->reader, saved->snapshot};

    restore_frame(&restoring, th_unfolder_make_root(unfolder));
    return !restoring.fields.bad && !th_reader_has_more(&restoring.fields);
}
