/* Exact detection of races, as steps unfold.
 *
 * Steps unfold in an order that respects the arcs, so an access races if an earlier one conflicts with it
 * and is not ordered before it. Each variable has an index of such earlier accesses. An access belongs to
 * the innermost frame around it that is still unfolding; when that frame ends, what told the access from its
 * neighbours in other instances no longer matters, and they merge. It is dropped once all that is still to
 * come is ordered after it, which the plan knows for each place in the program. */
#include "coordinator/unfold/frame.h"

#include <glib/gi18n.h>

/* Looking among all neighbours for one to merge with, or to replace, could cost as much as there are live
 * frames. */
#define MERGE_CANDIDATES 16

const ThSpan th_size_point[TH_MAX_RANK] = {{-2, -1}, {-2, -1}, {-2, -1}, {-2, -1},
                                           {-2, -1}, {-2, -1}, {-2, -1}, {-2, -1}};

static bool is_ordered_before(const ThAccess *access, const ThFrame *frame, const ThStep *step)
{
    const ThFrame *earlier = access->frame;

    /* Two paths are compared where they first differ. */
    while (earlier->block != frame->block) {
        if (earlier->body->depth >= frame->body->depth)
            earlier = earlier->parent;
        else
            frame = frame->parent;
    }
    ThStepKind kind = earlier == frame ? TH_STEP_GROUP : frame->block->at->step->kind;
    if (kind == TH_STEP_FAN || kind == TH_STEP_LOOP)
        return kind == TH_STEP_LOOP;

    int depth = frame->body->depth;
    return earlier->ordinal <= frame->ordinal &&
           th_step_reaches(th_step_enclosing(access->section->step, depth), th_step_enclosing(step, depth));
}

static char *describe_race(const ThAccess *access, const ThSection *section, const ThSpan *box)
{
    const ThStep *step = access->section->step;
    bool has_indices = access->frame->body == step->owner && access->frame->indices;
    g_autofree char *other = th_step_describe(step, has_indices ? access->frame->indices : NULL);
    ThSpan common[TH_MAX_RANK];

    th_box_intersect(common, access->node.box, box, access->tree->rank);
    g_autofree char *elements =
        box == th_size_point ? g_strdup_printf(_("the size of '%s'"), section->variable->name)
                             : th_format_section(section->variable->name, common, access->tree->rank, 0);

    if (step == section->step && access->section->writes && section->writes)
        return g_strdup_printf(_("race: it writes %s, and so does another run of %s; nothing orders the two"),
                               elements, other);
    g_autofree char *race = g_strdup_printf(
        !section->writes          ? _("race: it reads %s, which %s writes; nothing orders the two")
        : access->section->writes ? _("race: it writes %s, and so does %s; nothing orders the two")
                                  : _("race: it writes %s, which %s reads; nothing orders the two"),
        elements, other);
    g_autofree char *pointer = g_strdup_printf(_(" (see line %d)"), step->line);
    return g_strconcat(race, pointer, NULL);
}

void th_races_init_block(ThBlock *block)
{
    block->past = (ThFrame){.parent = block->at->frame, .block = block, .body = block->body, .ordinal = -1};
    block->merge_hints = block->first_merge_hints;
    block->n_merge_hints = TH_FIRST_MERGE_HINTS;
}

void th_races_clear_block(ThBlock *block)
{
    if (block->merge_hints != block->first_merge_hints)
        g_free(block->merge_hints);
}

static ThAccess **hint_for(ThBlock *block, const ThAccess *access)
{
    return &block->merge_hints[access->section->serial & (block->n_merge_hints - 1)];
}

/* A block's sections are numbered in a row, so this ends at twice their number at most. */
static void double_hints(ThBlock *block)
{
    unsigned count = block->n_merge_hints;
    ThAccess **hints = g_new0(ThAccess *, 2 * count);

    for (unsigned i = 0; i < count; i++) {
        if (block->merge_hints[i])
            hints[block->merge_hints[i]->section->serial & (2 * count - 1)] = block->merge_hints[i];
    }
    th_races_clear_block(block);
    block->merge_hints = hints;
    block->n_merge_hints = 2 * count;
}

static void drop(ThAccess *access)
{
    ThBlock *block = access->frame->block;

    if (block && *hint_for(block, access) == access)
        *hint_for(block, access) = NULL;
    g_queue_unlink(&access->frame->accesses, &access->link);
    th_box_tree_remove(access->tree, access);
}

static void move(ThAccess *access, ThFrame *frame)
{
    g_queue_unlink(&access->frame->accesses, &access->link);
    g_queue_push_tail_link(&frame->accesses, &access->link);
    access->frame = frame;
}

static bool absorb(ThAccess *keeper, ThAccess *access)
{
    ThBoxTree *tree = keeper->tree;
    ThSpan box[TH_MAX_RANK];

    if (keeper->section != access->section ||
        !th_box_union_is_box(keeper->node.box, access->node.box, tree->rank))
        return false;
    th_box_copy(box, access->node.box, tree->rank);
    drop(access);
    th_box_tree_enclose(tree, keeper, box);
    return true;
}

static bool absorb_neighbour(ThAccess *keeper)
{
    ThSpan around[TH_MAX_RANK];
    int n_seen = 0;

    for (int d = 0; d < keeper->tree->rank; d++)
        around[d] = (ThSpan){keeper->node.box[d].lo - 1, MIN(keeper->node.box[d].hi, INT64_MAX - 1) + 1};
    TH_FOR_OVERLAPS (ThAccess, neighbour, keeper->tree, around) {
        if (neighbour != keeper && neighbour->frame == keeper->frame && absorb(keeper, neighbour))
            return true;
        if (++n_seen == MERGE_CANDIDATES)
            break;
    }
    return false;
}

/* Most accesses continue the last one from the same place. One that has stopped growing looks around, among
 * the block's; so `access` must not be one of those yet. */
static void pass_to_block(ThAccess *access, ThBlock *block)
{
    ThAccess **hint;

    while (*(hint = hint_for(block, access)) && (*hint)->section != access->section)
        double_hints(block);
    if (*hint && absorb(*hint, access))
        return;
    while (*hint && absorb_neighbour(*hint))
        continue;
    move(access, &block->past);
    *hint = access;
}

/* A write that would race with a read races with any later read of the same elements too. */
static void drop_earlier_reads(ThBoxTree *reads, const ThFrame *frame, const ThStep *step, const ThSpan *box)
{
    int n_kept = 0;

    TH_FOR_OVERLAPS (ThAccess, access, reads, box) {
        if (th_box_contains(box, access->node.box, reads->rank) && is_ordered_before(access, frame, step))
            drop(access);
        else if (++n_kept == MERGE_CANDIDATES)
            break;
    }
}

ThAccess *th_races_note(ThFrame *frame, const ThSection *section, ThVariable *variable, const ThSpan *box)
{
    ThBoxTree *tree = &variable->accesses[section->writes];
    ThAccess *access = th_box_tree_add(tree, sizeof(ThAccess), box);

    access->link.data = access;
    access->frame = frame;
    access->tree = tree;
    access->section = section;
    g_queue_push_tail_link(&frame->accesses, &access->link);
    return access;
}

char *th_races_check(ThStepRun *at, const ThSection *section, ThVariable *variable, const ThSpan *box)
{
    ThFrame *frame = at->frame;

    if (section->outermost_level == TH_NEVER_CONCURRENT || th_box_volume(box, variable->rank) == 0)
        return NULL;

    for (int written = !section->writes; written <= 1; written++) {
        TH_FOR_OVERLAPS (ThAccess, access, &variable->accesses[written], box) {
            if (!is_ordered_before(access, frame, section->step))
                return describe_race(access, section, box);
            /* Whatever would race with it now races with this write. */
            if (section->writes && th_box_contains(box, access->node.box, variable->rank))
                drop(access);
        }
    }

    if (!section->writes)
        drop_earlier_reads(&variable->accesses[false], frame, section->step, box);
    ThAccess *access = th_races_note(frame, section, variable, box);
    /* A step that has its block already is a loop at its test, which comes again at every turn. */
    if (at->block)
        pass_to_block(access, at->block);
    return NULL;
}

static bool may_race_beyond_its_run(const ThBlock *block, const ThSection *section)
{
    return section->variable->contested && section->outermost_level <= 2 * block->body->depth;
}

static ThFrame next_frame(ThBlock *block)
{
    return (ThFrame){
        .parent = block->at->frame, .block = block, .body = block->body, .ordinal = block->n_started};
}

bool th_races_foresee(ThBlock *block, const ThSection *section, ThVariable *variable, const ThSpan *box)
{
    ThFrame next = next_frame(block);

    for (int written = !section->writes; may_race_beyond_its_run(block, section) && written <= 1; written++) {
        TH_FOR_OVERLAPS (ThAccess, access, &variable->accesses[written], box) {
            if (!is_ordered_before(access, &next, section->step))
                return true;
        }
    }
    return false;
}

void th_races_note_past(ThBlock *block, const ThSection *section, ThVariable *variable, const ThSpan *box)
{
    ThFrame next = next_frame(block);

    if (may_race_beyond_its_run(block, section))
        pass_to_block(th_races_note(&next, section, variable, box), block);
}

void th_races_leave_frame(ThFrame *frame)
{
    while (frame->accesses.head) {
        ThAccess *access = frame->accesses.head->data;
        if (access->section->outermost_level > 2 * frame->body->depth)
            drop(access);
        else
            pass_to_block(access, frame->block);
    }
}

void th_races_leave_block(ThBlock *block)
{
    while (block->past.accesses.head) {
        ThAccess *access = block->past.accesses.head->data;
        if (access->section->outermost_level >= 2 * block->body->depth)
            drop(access);
        else
            move(access, block->past.parent);
    }
}
