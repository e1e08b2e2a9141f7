/* The edits that need to know where things are drawn. */
#include "canvas/canvas-private.h"
#include "editing/clipping.h"
#include "editing/steps.h"

#include <glib/gi18n.h>

#define GAP 32

const char *th_arc_refusal(ThArcVerdict verdict)
{
    if (verdict == TH_ARC_CYCLE)
        return _("That would make a cycle");
    if (verdict == TH_ARC_EXISTS)
        return _("Already connected");
    return verdict == TH_ARC_NESTED ? _("These cannot be connected") : NULL;
}

static ThShape *shape_of(ThCanvas *self, const ThElement *element)
{
    return th_scene_shape_of(self->scene, element);
}

static float snap(float length)
{
    return roundf(length / TH_GRID) * TH_GRID;
}

ThElement *th_canvas_body_at(ThCanvas *self, graphene_point_t point, GHashTable *ignored)
{
    const ThShape *shape = th_scene_shape_at(self->scene, point, ignored);

    while (shape->collapsed || !th_is_body(shape->element))
        shape = shape->parent;
    return shape->element;
}

/* Inside a selected block, beside a selected node, and otherwise the graph. */
static ThElement *body_by_selection(ThCanvas *self, bool inside)
{
    const GPtrArray *selection = self->project->selection;
    ThElement *last = selection->len > 0 ? selection->pdata[selection->len - 1] : NULL;

    if (!last || !shape_of(self, last))
        return th_project_graph(self->project);
    if (inside && selection->len == 1 && th_body_of(last))
        return th_body_of(last);
    while (!th_is_body(last->parent) && last->parent->tag != TH_TAG_PROGRAM)
        last = last->parent;
    return th_is_body(last->parent) ? last->parent : th_project_graph(self->project);
}

static void finish(ThCanvas *self, GPtrArray *steps)
{
    th_project_commit(self->project, 0);
    th_project_select_all(self->project, steps);
    if (steps->len > 0)
        th_canvas_reveal_all(self, steps);
}

void th_canvas_add_step(ThCanvas *self, ThNewStep new)
{
    ThHistory *history = self->project->history;
    const graphene_point_t *point = new.point;
    ThElement *body = point ? th_canvas_body_at(self, *point, NULL) : body_by_selection(self, true);
    graphene_point_t origin = shape_of(self, body)->origin;
    bool is_placed = point && shape_of(self, body)->children->len > 0;

    if (is_placed) {
        th_scene_pin(self->scene, history, body);
        self->keeps_fitted = false;
    }
    ThElement *step = th_edit_add_step(history, body, new.tag, new.id);
    if (is_placed)
        th_edit_set_position(history, step, snap(point->x - origin.x - 8 * TH_GRID),
                             snap(point->y - origin.y - 2 * TH_GRID));
    if (new.call)
        th_edit_set(history, step, "call", new.call);
    if (new.after && th_element_is_within(new.after, th_project_graph(self->project)))
        th_edit_connect(history, new.after, step);

    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    g_ptr_array_add(steps, step);
    finish(self, steps);
}

static void move_into(ThCanvas *self, GPtrArray *steps, ThElement *body)
{
    int n_lost = th_edit_move_steps(self->project->history, steps, body);

    if (n_lost > 0)
        th_project_notice(self->project,
                          ngettext("%d arc was removed, since it cannot lead there",
                                   "%d arcs were removed, since they cannot lead there",
                                   (unsigned long)n_lost),
                          n_lost);
}

static void pin_bodies(ThCanvas *self, GPtrArray *steps)
{
    g_autoptr(GHashTable) pinned = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < steps->len; i++) {
        ThElement *body = ((ThElement *)steps->pdata[i])->parent;
        if (g_hash_table_add(pinned, body))
            th_scene_pin(self->scene, self->project->history, body);
    }
}

static void set_positions(ThCanvas *self, GPtrArray *steps, float across, float down)
{
    for (guint i = 0; i < steps->len; i++) {
        graphene_point_t corner = shape_of(self, steps->pdata[i])->rect.origin;
        th_edit_set_position(self->project->history, steps->pdata[i], corner.x + across, corner.y + down);
    }
}

static graphene_rect_t bounds_of(ThCanvas *self, GPtrArray *steps)
{
    graphene_rect_t bounds = shape_of(self, steps->pdata[0])->rect;

    for (guint i = 1; i < steps->len; i++)
        graphene_rect_union(&bounds, &shape_of(self, steps->pdata[i])->rect, &bounds);
    return bounds;
}

static void shift_into(ThCanvas *self, GPtrArray *steps, ThElement *body, graphene_point_t shift)
{
    const ThShape *frame = shape_of(self, body);
    graphene_point_t corner = bounds_of(self, steps).origin;
    /* The only steps of a frame go to its corner, or it would grow for nothing. */
    bool alone = frame->parent && frame->children->len == 0;

    th_scene_pin(self->scene, self->project->history, body);
    set_positions(self, steps, alone ? -corner.x : shift.x - frame->origin.x,
                  alone ? -corner.y : shift.y - frame->origin.y);
    move_into(self, steps, body);
}

static void shift_in_place(ThCanvas *self, GPtrArray *steps, graphene_point_t shift)
{
    for (guint i = 0; i < steps->len; i++) {
        const ThShape *shape = shape_of(self, steps->pdata[i]);
        th_edit_set_position(self->project->history, shape->element,
                             shape->rect.origin.x + shift.x - shape->parent->origin.x,
                             shape->rect.origin.y + shift.y - shape->parent->origin.y);
    }
}

void th_canvas_move_steps(ThCanvas *self, GPtrArray *steps, ThElement *body, graphene_point_t shift,
                          ThElement *arc)
{
    self->keeps_fitted = false;
    pin_bodies(self, steps);
    if (body)
        shift_into(self, steps, body, shift);
    else
        shift_in_place(self, steps, shift);
    if (arc)
        th_edit_insert(self->project->history, steps->pdata[0], arc);
    th_project_commit(self->project, 0);
}

void th_canvas_hand_over(ThCanvas *self, GPtrArray *steps, ThElement *body)
{
    for (guint i = 0; i < steps->len; i++) {
        th_edit_set(self->project->history, steps->pdata[i], "x", NULL);
        th_edit_set(self->project->history, steps->pdata[i], "y", NULL);
    }
    move_into(self, steps, body);
    finish(self, steps);
}

void th_canvas_wrap(ThCanvas *self, ThTag tag)
{
    g_autoptr(GPtrArray) steps = th_outermost_steps(self->project->selection);
    if (steps->len == 0)
        return;

    ThElement *body = ((ThElement *)steps->pdata[0])->parent;
    graphene_point_t origin = shape_of(self, body)->origin, corner = bounds_of(self, steps).origin;
    bool is_placed = th_element_get(steps->pdata[0], "x");
    for (guint i = 1; i < steps->len; i++) {
        if (((ThElement *)steps->pdata[i])->parent != body) {
            th_project_notice(self->project, _("Only steps of one body can be wrapped together"));
            return;
        }
    }

    ThElement *block = th_edit_add_step(self->project->history, body, tag, NULL);
    if (is_placed) {
        th_edit_set_position(self->project->history, block, corner.x - origin.x - TH_PADDING,
                             corner.y - origin.y);
        set_positions(self, steps, -corner.x, -corner.y);
    }
    move_into(self, steps, th_body_of(block));
    g_ptr_array_set_size(steps, 0);
    g_ptr_array_add(steps, block);
    finish(self, steps);
}

char *th_canvas_copy(ThCanvas *self)
{
    g_autoptr(GPtrArray) steps = th_outermost_steps(self->project->selection);
    if (steps->len == 0)
        return NULL;

    g_autofree double *positions = g_new(double, 2 * (gsize)steps->len);
    graphene_point_t corner = bounds_of(self, steps).origin;
    for (gsize i = 0; i < steps->len; i++) {
        positions[2 * i] = shape_of(self, steps->pdata[i])->rect.origin.x - corner.x;
        positions[2 * i + 1] = shape_of(self, steps->pdata[i])->rect.origin.y - corner.y;
    }
    return th_clipping_make(steps, positions);
}

/* The steps go to the right of what the body has, where they cover nothing. */
void th_canvas_paste(ThCanvas *self, const char *text, bool beside_selection)
{
    g_autoptr(GPtrArray) selected = th_outermost_steps(self->project->selection);
    ThElement *body = body_by_selection(self, !beside_selection);
    graphene_point_t corner = GRAPHENE_POINT_INIT(0, 0);

    if (g_hash_table_remove(self->scene_context->collapsed, shape_of(self, body)->element))
        th_canvas_rebuild(self);
    const ThShape *frame = shape_of(self, body);
    for (guint i = 0; i < frame->children->len; i++) {
        const graphene_rect_t *rect = &((ThShape *)frame->children->pdata[i])->rect;
        corner.x = MAX(corner.x, rect->origin.x + rect->size.width + GAP - frame->origin.x);
    }
    if (selected->len > 0 && ((ThElement *)selected->pdata[0])->parent == body)
        corner.y = bounds_of(self, selected).origin.y - frame->origin.y;

    g_autoptr(GPtrArray) steps =
        th_edit_paste(self->project->history, self->project->program->path, body, text, corner.x, corner.y);
    if (!steps) {
        th_project_notice(self->project, _("The clipboard holds no steps"));
        return;
    }
    th_scene_pin(self->scene, self->project->history, body);
    finish(self, steps);
}
