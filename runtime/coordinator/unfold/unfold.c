/* Unfolding turns the plan into tasks, as far ahead of the hosts as a window allows.
 *
 * A step unfolds once its predecessors are unfolded; they need not have run. One that needs a value which
 * does not exist yet parks, and the others go on. Bodies unfold depth first, but loops take turns, so that
 * each instance of a fan of loops gets its calls into the window. */
#include "coordinator/unfold/unfold.h"

#include "base/freelist.h"
#include "coordinator/unfold/outputs.h"
#include "coordinator/unfold/scope.h"

#include <glib/gi18n.h>

#define STEPS_PER_ADVANCE 512

/* The window. Arrays that are only on their way between calls may exceed their budget by a few per slot. */
#define WINDOW_TASKS 2048
#define WINDOW_FRAMES 1024
#define WINDOW_GROWTH_PER_SLOT 64
#define WINDOW_BYTES_PER_SLOT ((int64_t)32 << 20)
#define ARRAYS_PER_SLOT 4
/* Nor are they to take more than so small a part of the hosts' memory for arrays. */
#define PARTS_OF_BUDGET 4
/* What waits for an abandoned call stays in memory, and a loop may make no end of it. */
#define MOST_WRITTEN_OFF 500000

static void finish_step(ThUnfolder *unfolder, ThStepRun *at);

void th_step_schedule(ThUnfolder *unfolder, ThStepRun *at)
{
    g_queue_push_head_link(&unfolder->next_steps, &at->link);
}

static void join_causes(ThUnfolder *unfolder, ThCauses *causes, ThCauses more)
{
    if (unfolder->registry->lineage)
        th_lineage_join_causes(unfolder->registry->lineage, causes, more);
}

/* `before` is a predecessor that has been unfolded, or the block that the step is first in; or NULL. */
static void release_step(ThUnfolder *unfolder, ThStepRun *at, const ThStepRun *before)
{
    if (before) {
        th_join_add(&unfolder->tasks->events, &at->predecessors, before->after);
        join_causes(unfolder, &at->causes, before->causes);
    }
    if (--at->n_waiting > 0)
        return;
    at->after = th_join_seal(&unfolder->tasks->events, &at->predecessors);
    th_step_schedule(unfolder, at);
}

static ThFrame *new_frame(ThUnfolder *unfolder, const ThBody *body, ThFrame *parent)
{
    size_t step_bytes = (size_t)body->n_steps * sizeof(ThStepRun);
    size_t index_bytes = (size_t)(body->depth + 1) * sizeof(int64_t);
    size_t size = sizeof(ThFrame) + index_bytes + step_bytes + (size_t)body->n_slots * sizeof(ThVariable *);
    ThFrame *frame = th_freelist_alloc(size);

    *frame = (ThFrame){.link.data = frame, .parent = parent, .body = body, .n_steps_left = body->n_steps};
    frame->invocation = body->block && parent ? parent->invocation : NULL;
    frame->indices = (int64_t *)(frame + 1);
    frame->steps = (ThStepRun *)(frame->indices + body->depth + 1);
    frame->variables = (ThVariable **)(frame->steps + body->n_steps);

    for (int depth = 0; depth <= body->depth; depth++)
        frame->indices[depth] = parent && depth < body->depth ? parent->indices[depth] : 0;
    for (int slot = 0; slot < body->n_slots; slot++)
        frame->variables[slot] = NULL;
    for (int i = 0; i < body->n_steps; i++) {
        const ThStep *step = body->steps[i];
        frame->steps[i] = (ThStepRun){.link.data = &frame->steps[i],
                                      .frame = frame,
                                      .step = step,
                                      .n_waiting = MAX(step->n_predecessors, 1)};
    }
    th_frame_add_bytes(unfolder, frame, parent ? (int64_t)size : 0);
    unfolder->n_frames++;
    return frame;
}

static void free_block(ThBlock *block)
{
    th_block_drop_bundles(block);
    th_races_clear_block(block);
    if (block->targets)
        th_reductions_clear(block);
    th_freelist_free(block);
}

/* Frames within it are left only when a run is given up. Its events go with the run's. */
static void free_frame(ThUnfolder *unfolder, ThFrame *frame)
{
    for (int i = 0; frame->n_steps_left > 0 && i < frame->body->n_steps; i++) {
        ThBlock *block = frame->steps[i].block;
        while (block && block->frames.head)
            free_frame(unfolder, g_queue_pop_head_link(&block->frames)->data);
        g_clear_pointer(&frame->steps[i].block, free_block);
        th_scope_reset(&frame->steps[i]);
    }
    for (int slot = 0; slot < frame->body->n_slots; slot++)
        g_clear_pointer(&frame->variables[slot], th_variable_free);
    if (!frame->body->block)
        th_invocation_unref(frame->invocation);
    unfolder->local_bytes -= frame->local_bytes;
    unfolder->n_frames--;
    th_freelist_free(frame);
}

static bool is_pipe(const ThBlock *block)
{
    return block && block->at->step->kind == TH_STEP_PIPE;
}

static bool runs_at_once(const ThBlock *block)
{
    return block->at->step->kind == TH_STEP_FAN || is_pipe(block);
}

void th_block_requeue(ThUnfolder *unfolder, ThBlock *block)
{
    if (unfolder->options->serial)
        th_step_schedule(unfolder, block->at);
    else if (block->at->step->kind == TH_STEP_FAN)
        g_queue_push_head_link(&unfolder->fans, &block->at->link);
    else
        g_queue_push_tail_link(&unfolder->turns, &block->at->link);
}

void th_block_await_tasks(ThUnfolder *unfolder, ThBlock *block)
{
    g_queue_push_tail_link(&unfolder->waiting, &block->at->link);
}

ThFrame *th_block_add_frame(ThUnfolder *unfolder, ThBlock *block, int64_t ordinal, int64_t index)
{
    ThFrame *frame = new_frame(unfolder, block->body, block->at->frame);

    frame->block = block;
    frame->ordinal = ordinal;
    frame->indices[block->body->depth] = index;
    if (unfolder->registry->lineage)
        frame->mark = th_lineage_frame(unfolder->registry->lineage, block->mark, index);
    g_queue_push_tail_link(&block->frames, &frame->link);
    return frame;
}

void th_block_enter_frame(ThUnfolder *unfolder, ThFrame *frame)
{
    ThBlock *block = frame->block;

    block->n_started++;
    block->n_left--;
    block->index = (int64_t)((uint64_t)block->index + (uint64_t)block->stride);
    if (runs_at_once(block) && block->n_left > 0)
        th_block_requeue(unfolder, block);

    /* An entry that has nothing to make is passed over. */
    const ThStep *entry = block->body->steps[0];
    if (block->body->n_variables == 0 && entry->n_successors > 0 && !is_pipe(block)) {
        frame->n_steps_left--;
        for (int i = entry->n_successors - 1; i >= 0; i--)
            release_step(unfolder, &frame->steps[entry->successors[i]], block->at);
        return;
    }

    for (int i = 0; is_pipe(block) && i < block->body->n_steps; i++) {
        if (block->stages[i].n_items < frame->ordinal) {
            frame->steps[i].n_waiting++;
        } else {
            th_join_add(&unfolder->tasks->events, &frame->steps[i].predecessors, block->stages[i].end);
            frame->steps[i].causes = block->stages[i].causes;
        }
    }
    release_step(unfolder, &frame->steps[0], block->at);
}

static void finish_block(ThUnfolder *unfolder, ThBlock *block)
{
    ThStepRun *at = block->at;

    th_races_leave_block(block);
    join_causes(unfolder, &at->causes, block->end_causes);
    if (block->end.event)
        th_event_replace(&unfolder->tasks->events, &at->after,
                         th_join_seal(&unfolder->tasks->events, &block->end));
    if (block->targets)
        th_reductions_store(unfolder, block);
    for (int i = 0; is_pipe(block) && i < block->body->n_steps; i++)
        th_event_unref(&unfolder->tasks->events, block->stages[i].end);
    g_clear_pointer(&at->block, free_block);
    finish_step(unfolder, at);
}

/* Every frame's end comes after the block's start, so one that adds nothing to it can be left out. */
static void add_end(ThUnfolder *unfolder, ThBlock *block, ThEvent *end)
{
    if (end != block->at->after)
        th_join_add(&unfolder->tasks->events, &block->end, end);
    th_event_unref(&unfolder->tasks->events, end);
}

void th_block_add_subtotal(ThUnfolder *unfolder, ThBlock *block, int64_t first, int level,
                           ThPiece *const *totals)
{
    const ThStep *fan = block->at->step;
    ThFrame *frame = th_block_add_frame(unfolder, block, first, 0);
    ThEvent *end = th_event_ref(block->at->after);

    for (int i = 0; i < fan->n_reducers; i++) {
        ThVariable *part = frame->variables[fan->reducers[i].part->slot] =
            th_variable_new(unfolder->registry, fan->reducers[i].part, NULL);
        th_section_fill(unfolder->tasks, &(ThOrigin){.step = fan}, part, part->whole, totals[i]->storage, 0);
    }
    th_reductions_leave_frame(unfolder, frame, level, &end);
    g_queue_unlink(&block->frames, &frame->link);
    free_frame(unfolder, frame);
    add_end(unfolder, block, end);
}

static void finish_frame(ThUnfolder *unfolder, ThFrame *frame)
{
    ThBlock *block = frame->block;
    ThEvent *end = th_join_seal(&unfolder->tasks->events, &frame->end);

    if (!block) {
        unfolder->finished = true;
        unfolder->end = end;
        return;
    }

    th_races_leave_frame(frame);
    if (block->targets)
        th_reductions_leave_frame(unfolder, frame, 0, &end);
    if (runs_at_once(block))
        join_causes(unfolder, &block->end_causes, frame->end_causes);
    else
        block->at->causes = frame->end_causes;
    g_queue_unlink(&block->frames, &frame->link);
    free_frame(unfolder, frame);
    if (runs_at_once(block))
        add_end(unfolder, block, end);
    else
        th_event_replace(&unfolder->tasks->events, &block->at->after, end);

    if (block->n_left == 0 && !block->frames.head) {
        finish_block(unfolder, block);
    } else if (block->stalled || !runs_at_once(block)) {
        block->stalled = false;
        th_block_requeue(unfolder, block);
    }
}

static void finish_step(ThUnfolder *unfolder, ThStepRun *at)
{
    ThFrame *frame = at->frame;
    const ThStep *step = at->step;

    for (const ThSection *use = step->uses; use; use = use->next_use)
        th_variable_end_use(frame->variables[use->variable->slot]);
    if (is_pipe(frame->block)) {
        frame->block->stages[step->position].n_items++;
        frame->block->stages[step->position].causes = at->causes;
        th_event_replace(&unfolder->tasks->events, &frame->block->stages[step->position].end,
                         th_event_ref(at->after));
        if (frame->link.next)
            release_step(unfolder, &((ThFrame *)frame->link.next->data)->steps[step->position], at);
    }
    for (int i = step->n_successors - 1; i >= 0; i--)
        release_step(unfolder, &frame->steps[step->successors[i]], at);
    if (step->n_successors == 0) {
        th_join_add(&unfolder->tasks->events, &frame->end, at->after);
        join_causes(unfolder, &frame->end_causes, at->causes);
    }

    th_event_replace(&unfolder->tasks->events, &at->after, NULL);
    th_scope_reset(at);
    if (--frame->n_steps_left == 0)
        finish_frame(unfolder, frame);
}

typedef struct {
    int64_t first, stride;
    uint64_t length;
} Range;

static ThOutcome evaluate_range(ThScope *scope, Range *result)
{
    int64_t range[3] = {0, INT64_MAX, 1};

    for (int i = 0; i < 3 && scope->step->range[i]; i++) {
        ThOutcome outcome = th_evaluate_integer(&scope->evaluator, scope->step->range[i], &range[i]);
        if (outcome != TH_KNOWN)
            return outcome;
    }
    if (range[2] == 0)
        return th_evaluator_fail(&scope->evaluator, _("the step of the range is zero"));

    bool rising = range[2] > 0;
    uint64_t distance = (uint64_t)range[rising] - (uint64_t)range[!rising];
    uint64_t stride = rising ? (uint64_t)range[2] : -(uint64_t)range[2];
    *result = (Range){range[0], range[2], range[rising] > range[!rising] ? (distance - 1) / stride + 1 : 0};
    return TH_KNOWN;
}

ThBlock *th_block_new(ThStepRun *at, const ThBody *body)
{
    size_t n_stages = at->step->kind == TH_STEP_PIPE ? (size_t)body->n_steps : 0;
    size_t size = sizeof(ThBlock) + n_stages * sizeof at->block->stages[0];
    ThBlock *block = at->block = memset(th_freelist_alloc(size), 0, size);

    block->at = at;
    block->body = body;
    th_races_init_block(block);
    return block;
}

void th_block_trace(ThUnfolder *unfolder, ThBlock *block, size_t n_unfinished)
{
    uint64_t n_runs = block->n_left + n_unfinished;
    const ThStep *step = block->at->step;
    bool is_open_ended = (step->kind == TH_STEP_LOOP && step->test) || n_runs > INT64_MAX;

    if (unfolder->registry->lineage)
        block->mark =
            th_lineage_block(unfolder->registry->lineage, step->number, block->at->frame->mark,
                             is_open_ended ? -1 : (int64_t)n_runs, block->n_started - (int64_t)n_unfinished);
}

static ThOutcome open_block(ThScope *scope)
{
    const ThStep *step = scope->step;
    Range range = {.length = 1};
    ThOutcome outcome = TH_KNOWN;
    bool truth = true;
    g_autofree ThPlace *targets = step->n_reducers > 0 ? g_new(ThPlace, step->n_reducers) : NULL;

    if (step->kind == TH_STEP_IF)
        outcome = th_evaluate_test(&scope->evaluator, step->test, &truth);
    else if (step->kind != TH_STEP_GROUP)
        outcome = evaluate_range(scope, &range);
    if (outcome == TH_KNOWN && targets)
        outcome = th_find_reductions_targets(scope, range.length, targets);
    if (outcome != TH_KNOWN)
        return outcome;

    ThBlock *block = th_block_new(scope->at, step->bodies[!truth && step->bodies[1]]);
    if (targets)
        th_reductions_init(block, g_steal_pointer(&targets));
    block->index = range.first;
    block->stride = range.stride;
    block->n_left = truth || step->bodies[1] ? range.length : 0;
    th_block_trace(scope->unfolder, block, 0);
    return TH_KNOWN;
}

static bool is_over_budget(const ThUnfolder *unfolder, int64_t bytes, int n_holders)
{
    return bytes > unfolder->bytes_per_slot * unfolder->hosts->n_slots &&
           n_holders >= ARRAYS_PER_SLOT * unfolder->hosts->n_slots;
}

static bool has_frames_to_spare(const ThUnfolder *unfolder)
{
    return unfolder->n_frames - unfolder->written_off.n_frames <
           WINDOW_FRAMES + WINDOW_GROWTH_PER_SLOT * unfolder->hosts->n_slots;
}

/* A block with no frame may always start one, so the window can never stop the whole run. */
static bool has_room_for_frame(const ThUnfolder *unfolder, const ThBlock *block)
{
    int n_frames = (int)block->frames.length;

    return n_frames == 0 ||
           (has_frames_to_spare(unfolder) &&
            !is_over_budget(unfolder, unfolder->local_bytes - unfolder->written_off.local_bytes, n_frames));
}

static ThOutcome advance_block(ThScope *scope)
{
    ThUnfolder *unfolder = scope->unfolder;
    ThOutcome outcome = scope->at->block ? TH_KNOWN : open_block(scope);
    ThBlock *block = scope->at->block;

    if (outcome != TH_KNOWN || (unfolder->bundling && th_block_bundle(unfolder, block)))
        return outcome;
    if (block->n_left > 0 && scope->step->kind == TH_STEP_LOOP && scope->step->test) {
        bool truth = false;
        outcome = th_evaluate_test(&scope->evaluator, scope->step->test, &truth);
        if (outcome != TH_KNOWN)
            return outcome;
        th_scope_reset(scope->at);
        if (!truth)
            block->n_left = 0;
    }

    if (block->n_left == 0)
        finish_block(unfolder, block);
    else if (has_room_for_frame(unfolder, block))
        th_block_enter_frame(unfolder, th_block_add_frame(unfolder, block, block->n_started, block->index));
    else
        block->stalled = true;
    return TH_KNOWN;
}

/* A recursion that waits for its tests would go breadth first, so once it has filled the window it goes deep.
 */
static void wake(ThDependent *dependent)
{
    ThStepRun *step = (ThStepRun *)((char *)dependent - offsetof(ThStepRun, parked));
    ThUnfolder *unfolder = step->parked.unfolder;

    unfolder->n_parked--;
    if (step->sizing)
        th_store_sized_outputs(unfolder, step);
    if (unfolder->options->serial || (step->frame->invocation->depth > 0 && !has_frames_to_spare(unfolder)))
        th_step_schedule(unfolder, step);
    else
        g_queue_push_tail_link(&unfolder->next_steps, &step->link);
}

void th_step_park(ThUnfolder *unfolder, ThStepRun *at, ThTask *task)
{
    at->parked = (ThParking){{.wake = wake}, unfolder};
    th_task_add_dependent(task, &at->parked.dependent);
    unfolder->n_parked++;
}

static void unfold_step(ThUnfolder *unfolder, ThStepRun *at)
{
    static ThOutcome (*const unfold[])(ThScope *) = {
        [TH_STEP_ENTRY] = th_unfold_entry, [TH_STEP_CALL] = th_unfold_call, [TH_STEP_STORE] = th_unfold_store,
        [TH_STEP_COPY] = th_unfold_copy,   [TH_STEP_GROUP] = advance_block, [TH_STEP_FAN] = advance_block,
        [TH_STEP_LOOP] = advance_block,    [TH_STEP_PIPE] = advance_block,  [TH_STEP_IF] = advance_block,
        [TH_STEP_GRAPH] = th_unfold_graph,
    };
    ThScope scope = th_scope_enter(unfolder, at);
    bool finishes = at->step->kind <= TH_STEP_COPY && at->has_sized == at->step->sizes_outputs;
    ThOutcome outcome = at->has_sized ? TH_KNOWN : unfold[at->step->kind](&scope);

    if (outcome == TH_FAILED)
        th_scope_report_failure(&scope);
    else if (outcome != TH_KNOWN)
        th_step_park(unfolder, at, scope.awaited->producer);
    else if (finishes)
        finish_step(unfolder, at);
}

int th_unfolder_window(const ThUnfolder *unfolder)
{
    return MIN(WINDOW_TASKS + WINDOW_GROWTH_PER_SLOT * unfolder->hosts->n_slots, unfolder->most_pending);
}

static ThWindowUse window_use(const ThUnfolder *unfolder)
{
    const ThTaskTable *tasks = unfolder->tasks;

    return (ThWindowUse){tasks->events.n_pending,
                         unfolder->n_frames,
                         unfolder->local_bytes,
                         unfolder->registry->orphan_bytes,
                         tasks->bulk,
                         unfolder->n_parked + tasks->n_here + tasks->n_journalled + tasks->n_withheld +
                             tasks->n_awaiting_lookup};
}

static bool must_pause(const ThUnfolder *unfolder)
{
    const ThWindowUse use = window_use(unfolder), *dead = &unfolder->written_off;

    if ((int)unfolder->tasks->failures->len > unfolder->tasks->n_abandoned || unfolder->is_paused)
        return true;
    if (unfolder->options->serial && use.n_waits > dead->n_waits)
        return true;
    return use.n_events - dead->n_events >= th_unfolder_window(unfolder) ||
           is_over_budget(unfolder, use.orphan_bytes - dead->orphan_bytes, unfolder->registry->n_orphans) ||
           is_over_budget(unfolder, use.bulk - dead->bulk + unfolder->registry->unwritten_bytes,
                          unfolder->tasks->count + unfolder->registry->n_unwritten);
}

static void requeue_stalled_blocks(ThUnfolder *unfolder, const ThFrame *frame)
{
    for (int i = 0; i < frame->body->n_steps; i++) {
        ThBlock *block = frame->steps[i].block;
        for (const GList *link = block ? block->frames.head : NULL; link; link = link->next)
            requeue_stalled_blocks(unfolder, link->data);
        if (block && block->stalled) {
            block->stalled = false;
            th_block_requeue(unfolder, block);
        }
    }
}

bool th_unfolder_write_off(ThUnfolder *unfolder)
{
    ThWindowUse use = window_use(unfolder);

    if (memcmp(&use, &unfolder->written_off, sizeof use) == 0 ||
        use.n_events + use.n_frames > MOST_WRITTEN_OFF)
        return false;
    /* With a step still queued, the walk can wait. */
    if (!unfolder->next_steps.head)
        requeue_stalled_blocks(unfolder, unfolder->root);
    unfolder->written_off = use;
    return true;
}

/* A fan starts more instances only while there are too few loops to keep the slots busy. */
static GQueue *next_queue(ThUnfolder *unfolder)
{
    if (unfolder->next_steps.head)
        return &unfolder->next_steps;
    if (!unfolder->fans.head ||
        (int)(unfolder->turns.length + unfolder->waiting.length) >= 2 * unfolder->hosts->n_slots)
        return &unfolder->turns;
    if (!unfolder->turns.head)
        return &unfolder->fans;
    unfolder->fans_go_next = !unfolder->fans_go_next;
    return unfolder->fans_go_next ? &unfolder->fans : &unfolder->turns;
}

static void requeue_waiting_blocks(ThUnfolder *unfolder)
{
    int64_t n_done = unfolder->tasks->last_age - unfolder->tasks->count;

    for (GList *link; n_done != unfolder->n_done && (link = g_queue_pop_head_link(&unfolder->waiting));)
        th_step_schedule(unfolder, link->data);
    unfolder->n_done = n_done;
}

bool th_unfolder_advance(ThUnfolder *unfolder)
{
    requeue_waiting_blocks(unfolder);
    for (int i = 0; i < STEPS_PER_ADVANCE; i++) {
        GList *link = must_pause(unfolder) ? NULL : g_queue_pop_head_link(next_queue(unfolder));
        if (!link)
            return i > 0;
        unfold_step(unfolder, link->data);
    }
    return true;
}

static ThVariable *make_arg(ThUnfolder *unfolder, const ThDeclaration *arg, const ThArray *input)
{
    ThEvaluator evaluator = {.parameters = unfolder->options->parameters};
    ThOrigin origin = {.step = arg->making};
    int64_t extents[TH_MAX_RANK] = {0};

    if (th_evaluate_shape(&evaluator, arg, extents) != TH_KNOWN) {
        th_fail_step(unfolder->tasks, &origin, evaluator.error, NULL);
        return NULL;
    }

    ThVariable *variable = th_variable_new(unfolder->registry, arg, extents);
    th_variable_find_output_file(variable, unfolder->options);
    if (input && th_view_count(&input->view) > 0)
        th_section_take_input(unfolder, variable, input);
    else
        th_section_fill(unfolder->tasks, &origin, variable, variable->whole, &(ThCell){{0}}, 0);
    return variable;
}

void th_unfolder_init(ThUnfolder *unfolder, ThTaskTable *tasks, ThHosts *hosts)
{
    *unfolder = (ThUnfolder){tasks->options,
                             tasks->registry,
                             tasks,
                             hosts,
                             .bundling = th_bundling_new(tasks->options),
                             .most_pending = G_MAXINT,
                             .tape = g_array_new(FALSE, FALSE, sizeof(ThLeaf)),
                             .bytes_per_slot = WINDOW_BYTES_PER_SLOT};
    for (const ThHostSpec *host = tasks->options->hosts;
         host < tasks->options->hosts + tasks->options->n_hosts; host++) {
        if (host->slots > 0)
            unfolder->bytes_per_slot =
                MIN(unfolder->bytes_per_slot, th_array_budget(host) / PARTS_OF_BUDGET / host->slots);
    }
}

ThFrame *th_unfolder_make_root(ThUnfolder *unfolder)
{
    const ThPlan *plan = unfolder->options->plan;
    const ThGraph *graph = plan->graphs->pdata[0];
    ThFrame *root = unfolder->root = new_frame(unfolder, graph->body, NULL);

    root->invocation = th_invocation_new(graph);
    for (int i = 0; i < plan->n_args; i++)
        root->invocation->parameters[i] = unfolder->options->parameters[i];
    return root;
}

void th_unfolder_start(ThUnfolder *unfolder)
{
    const ThPlan *plan = unfolder->options->plan;
    ThFrame *root = th_unfolder_make_root(unfolder);

    for (int i = 0; i < plan->n_args; i++) {
        if (!th_is_parameter(&plan->args[i]))
            root->variables[i] = make_arg(unfolder, &plan->args[i], unfolder->options->inputs[i]);
    }
    release_step(unfolder, &root->steps[0], NULL);
}

void th_unfolder_pause(ThUnfolder *unfolder, bool is_paused)
{
    unfolder->is_paused = is_paused;
}

void th_unfolder_limit_window(ThUnfolder *unfolder, int most_pending)
{
    unfolder->most_pending = most_pending;
}

ThVariable *th_unfolder_arg(const ThUnfolder *unfolder, int arg)
{
    return unfolder->root->variables[arg];
}

void th_unfolder_clear(ThUnfolder *unfolder)
{
    if (unfolder->root)
        free_frame(unfolder, unfolder->root);
    g_clear_pointer(&unfolder->bundling, th_bundling_free);
    g_clear_pointer(&unfolder->tape, g_array_unref);
}
