/* Reductions over a fan. Its instances are the leaves of a binary tree that depends only on their number: 0
 * joins 1, 2 joins 3, those two results join, and so on. A subtotal is joined as soon as its neighbour is
 * unfolded, so few are alive at once, and the bits do not depend on which that was. */
#include "coordinator/unfold/scope.h"

#include <glib/gi18n.h>

ThOutcome th_find_reductions_targets(ThScope *scope, uint64_t n_instances, ThPlace *targets)
{
    const ThStep *fan = scope->step;

    for (int i = 0; i < fan->n_reducers; i++) {
        const ThReducer *reducer = &fan->reducers[i];
        ThOutcome outcome = th_scope_locate(scope, reducer->target, &targets[i]);
        if (outcome != TH_KNOWN)
            return outcome;
        if (n_instances == 0 && (reducer->joining->routine || reducer->operation != TH_REDUCE_SUM))
            return th_evaluator_fail(&scope->evaluator,
                                     _("the range is empty, so there is no '%s' to reduce"),
                                     reducer->part->name);
        for (int j = 0; j < i; j++) {
            if (targets[j].variable != targets[i].variable ||
                !th_box_overlaps(targets[j].box, targets[i].box, targets[i].variable->rank))
                continue;
            g_autofree char *target = th_place_describe(&targets[i]);
            return th_evaluator_fail(&scope->evaluator, _("two reductions go into %s"), target);
        }
    }
    return TH_KNOWN;
}

void th_reductions_init(ThBlock *block, ThPlace *targets)
{
    block->targets = targets;
    block->subtotals = g_hash_table_new(g_int64_hash, g_int64_equal);
}

ThSubtotal *th_reductions_add_subtotal(ThBlock *block, int64_t first, int level)
{
    if (g_hash_table_contains(block->subtotals, &first))
        return NULL;

    ThSubtotal *subtotal =
        g_malloc0(sizeof *subtotal + (size_t)block->at->step->n_reducers * sizeof(ThVariable *));
    subtotal->first = first;
    subtotal->level = level;
    g_hash_table_add(block->subtotals, subtotal);
    return subtotal;
}

static void free_subtotal(const ThBlock *block, ThSubtotal *subtotal)
{
    for (int i = 0; i < block->at->step->n_reducers; i++)
        g_clear_pointer(&subtotal->parts[i], th_variable_free);
    g_free(subtotal);
}

/* In messages and in the journal, a joining goes by the first instance on its right, which no other shares.
 */
static void join(ThUnfolder *unfolder, ThStepRun *at, ThSubtotal *left, ThSubtotal *right)
{
    const ThBlock *block = at->frame->block;
    const ThStep *fan = block->at->step;

    at->frame->indices[block->body->depth] =
        (int64_t)((uint64_t)block->index -
                  (uint64_t)(block->n_started - right->first) * (uint64_t)block->stride);
    for (int i = 0; i < fan->n_reducers; i++) {
        const ThReducer *reducer = &fan->reducers[i];
        at->step = reducer->joining;
        ThScope scope = th_scope_enter(unfolder, at);
        ThOrigin origin = th_scope_origin(&scope);
        if (!at->step->routine)
            th_section_combine(unfolder->tasks, &origin, left->parts[i], right->parts[i], reducer->operation,
                               &at->after);
        else if (th_unfold_joining(&scope, reducer, left->parts[i], right->parts[i]) != TH_KNOWN)
            th_scope_report_failure(&scope);
    }
    g_hash_table_remove(block->subtotals, right);
    free_subtotal(block, right);
    left->level++;
}

void th_reductions_leave_frame(ThUnfolder *unfolder, ThFrame *frame, int level, ThEvent **end)
{
    ThBlock *block = frame->block;
    const ThStep *fan = block->at->step;
    uint64_t n_instances = (uint64_t)block->n_started + block->n_left;
    ThSubtotal *subtotal = th_reductions_add_subtotal(block, frame->ordinal, level);
    ThStepRun at = {.frame = frame, .after = *end, .causes = frame->end_causes};

    for (int i = 0; subtotal && i < fan->n_reducers; i++)
        subtotal->parts[i] = g_steal_pointer(&frame->variables[fan->reducers[i].part->slot]);
    while (subtotal && (n_instances - 1) >> subtotal->level != 0) {
        int64_t beside = subtotal->first ^ INT64_C(1) << subtotal->level;
        ThSubtotal *neighbour = g_hash_table_lookup(block->subtotals, &beside);
        if ((uint64_t)beside >= n_instances) {
            subtotal->level++;
        } else if (neighbour && neighbour->level == subtotal->level) {
            ThSubtotal *left = beside < subtotal->first ? neighbour : subtotal;
            join(unfolder, &at, left, left == subtotal ? neighbour : subtotal);
            subtotal = left;
        } else {
            break;
        }
    }
    *end = at.after;
    frame->end_causes = at.causes;
}

void th_reductions_store(ThUnfolder *unfolder, ThBlock *block)
{
    const ThSubtotal *total = g_hash_table_lookup(block->subtotals, &(int64_t){0});
    ThScope scope = th_scope_enter(unfolder, block->at);
    ThOrigin origin = th_scope_origin(&scope);

    for (int i = 0; i < scope.step->n_reducers; i++) {
        ThPlace target = block->targets[i];
        th_place_follow(&target);
        if (!total) {
            th_section_fill(unfolder->tasks, &origin, target.variable, target.box, &(ThCell){{0}}, 0);
            continue;
        }
        ThPlace whole = th_place_of_whole(total->parts[i]);
        th_section_copy(unfolder->tasks, &origin, &target, &whole);
    }
}

void th_reductions_clear(ThBlock *block)
{
    g_autoptr(GList) subtotals = g_hash_table_get_keys(block->subtotals);

    g_hash_table_unref(block->subtotals);
    for (const GList *item = subtotals; item; item = item->next)
        free_subtotal(block, item->data);
    g_free(block->targets);
}
