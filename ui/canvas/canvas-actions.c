/* The canvas's commands. */
#include "canvas/canvas-private.h"
#include "editing/steps.h"

#include <glib/gi18n.h>

#define ZOOM_STEP 1.25F

#define ACTION(name) static void name(GSimpleAction *action, GVariant *parameter, void *self)

static ThProject *project_of(ThCanvas *self)
{
    return self->project;
}

static ThTag tag_named(GVariant *name)
{
    int tag = TH_TAG_IF;

    while (tag > TH_TAG_NODE && !g_str_equal(th_tag_name((ThTag)tag), g_variant_get_string(name, NULL)))
        tag--;
    return (ThTag)tag;
}

ACTION(add)
{
    th_canvas_add_step(self, (ThNewStep){tag_named(parameter)});
    gtk_widget_activate_action(self, "win.edit-selection", NULL);
}

ACTION(quick_add)
{
    th_quick_add_open(TH_CANVAS(self)->quick_add, "", NULL);
}

ACTION(open_selection)
{
    gtk_widget_activate_action(self, "win.open-selection", NULL);
}

ACTION(wrap)
{
    th_canvas_wrap(self, tag_named(parameter));
    gtk_widget_activate_action(self, "win.edit-selection", NULL);
}

ACTION(extract)
{
    gtk_widget_activate_action(self, "win.extract", NULL);
}

ACTION(delete)
{
    ThProject *project = project_of(self);

    for (guint i = 0; i < project->selection->len; i++) {
        ThElement *element = project->selection->pdata[i];
        if (element->tag != TH_TAG_THEN && element->tag != TH_TAG_GRAPH)
            th_edit_delete(project->history, element);
    }
    th_project_commit(project, 0);
}

ACTION(copy)
{
    g_autofree char *text = th_canvas_copy(self);

    if (text)
        gdk_clipboard_set_text(gtk_widget_get_clipboard(self), text);
}

ACTION(cut)
{
    copy(action, parameter, self);
    delete (action, parameter, self);
}

static void on_clipboard_read(GObject *clipboard, GAsyncResult *result, void *data)
{
    g_autoptr(ThCanvas) self = data;
    g_autofree char *text = gdk_clipboard_read_text_finish(GDK_CLIPBOARD(clipboard), result, NULL);

    if (gtk_widget_get_root(GTK_WIDGET(self)))
        th_canvas_paste(self, text ? text : "", false);
}

ACTION(paste)
{
    gdk_clipboard_read_text_async(gtk_widget_get_clipboard(self), NULL, on_clipboard_read,
                                  g_object_ref(self));
}

ACTION(duplicate)
{
    g_autofree char *text = th_canvas_copy(self);

    if (text)
        th_canvas_paste(self, text, true);
}

ACTION(select_all)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new();

    TH_FOR_CHILDREN (element, th_project_graph(project_of(self))) {
        if (th_tag_is_step(element->tag))
            g_ptr_array_add(steps, element);
    }
    th_project_select_all(project_of(self), steps);
}

ACTION(escape)
{
    if (TH_CANVAS(self)->drag.kind != TH_DRAG_NONE)
        th_canvas_cancel_drag(self);
    else if (project_of(self)->selection->len == 0 && TH_CANVAS(self)->most_fitted_zoom > 1)
        gtk_widget_activate_action(self, "win.present", NULL);
    else
        th_project_select(project_of(self), NULL);
}

ACTION(connect_in_order)
{
    ThProject *project = project_of(self);
    g_autoptr(GPtrArray) steps = th_outermost_steps(project->selection);

    if (steps->len < 2)
        th_project_notice(project, _("Select two or more steps, in the order in which they should run"));
    for (guint i = 1; i < steps->len; i++) {
        const char *refusal =
            th_arc_refusal(th_edit_connect(project->history, steps->pdata[i - 1], steps->pdata[i]));
        if (refusal)
            th_project_notice(project, "%s", refusal);
    }
    th_project_commit(project, 0);
}

ACTION(move_in)
{
    g_autoptr(GPtrArray) steps = th_outermost_steps(project_of(self)->selection);
    ThElement *body = steps->len > 1 ? th_body_of(g_ptr_array_steal_index(steps, steps->len - 1)) : NULL;

    if (!body) {
        th_project_notice(project_of(self), _("Select the steps, and last the block that is to take them"));
        return;
    }
    th_canvas_hand_over(self, steps, body);
}

/* NULL for a step of the graph itself. */
static ThElement *block_around(const ThElement *step)
{
    ThElement *block = step->parent;

    while (block && !th_tag_is_step(block->tag))
        block = block->parent;
    return block;
}

/* Among steps that were placed by hand, they go to the right of the block. */
ACTION(move_out)
{
    g_autoptr(GPtrArray) steps = th_outermost_steps(project_of(self)->selection);
    ThElement *block = block_around(steps->pdata[0]);
    const graphene_rect_t *frame = &th_scene_shape_of(th_canvas_scene(self), block)->rect;
    float left = th_scene_shape_of(th_canvas_scene(self), steps->pdata[0])->rect.origin.x;

    if (th_element_get(block, "x"))
        th_canvas_move_steps(
            self, steps, block->parent,
            GRAPHENE_POINT_INIT(frame->origin.x + frame->size.width + 2 * TH_PADDING - left, 0), NULL);
    else
        th_canvas_hand_over(self, steps, block->parent);
    th_canvas_reveal(self, steps->pdata[0]);
}

ACTION(collapse)
{
    g_autoptr(GPtrArray) steps = th_outermost_steps(project_of(self)->selection);
    GHashTable *collapsed = TH_CANVAS(self)->scene_context->collapsed;

    for (guint i = 0; i < steps->len; i++) {
        if (((ThElement *)steps->pdata[i])->tag != TH_TAG_NODE &&
            !g_hash_table_remove(collapsed, steps->pdata[i]))
            g_hash_table_add(collapsed, steps->pdata[i]);
    }
    th_project_select_all(project_of(self), steps);
    th_canvas_rebuild(self);
}

/* Without positions, a graph is arranged automatically. */
ACTION(arrange)
{
    ThProject *project = project_of(self);

    TH_FOR_SUBTREE (element, th_project_graph(project)) {
        th_edit_set(project->history, element, "x", NULL);
        th_edit_set(project->history, element, "y", NULL);
    }
    th_project_commit(project, 0);
    th_canvas_fit(self);
}

/* The middle of the selected step if that is in view, and otherwise of the view. */
static graphene_point_t zoom_centre(ThCanvas *self)
{
    const ThShape *shape = g_hash_table_lookup(self->scene->shapes, th_project_sole_selection(self->project));
    graphene_rect_t view = th_canvas_visible_area(self), seen;
    graphene_point_t centre;

    graphene_rect_get_center(shape && graphene_rect_intersection(&view, &shape->rect, &seen) ? &seen : &view,
                             &centre);
    return th_canvas_to_widget(self, centre);
}

ACTION(zoom)
{
    int steps = g_variant_get_int32(parameter);

    th_canvas_zoom_at(self, steps == 0 ? 1 : TH_CANVAS(self)->zoom * powf(ZOOM_STEP, (float)steps),
                      zoom_centre(self));
}

ACTION(fit)
{
    th_canvas_fit(self);
}

ACTION(show_calls)
{
    g_simple_action_set_state(action, parameter);
    TH_CANVAS(self)->scene_context->shows_calls = g_variant_get_boolean(parameter);
    th_canvas_rebuild(self);
}

ACTION(show_menu)
{
    gtk_popover_set_pointing_to(GTK_POPOVER(TH_CANVAS(self)->menu),
                                &(GdkRectangle){TH_PADDING, TH_PADDING, 1, 1});
    gtk_popover_popup(GTK_POPOVER(TH_CANVAS(self)->menu));
}

static void enable(ThCanvas *self, const char *name, bool enabled)
{
    g_simple_action_set_enabled(
        G_SIMPLE_ACTION(g_action_map_lookup_action(G_ACTION_MAP(self->actions), name)), enabled);
}

void th_canvas_enable_actions(ThCanvas *self)
{
    static const char *const for_steps[] = {"cut",     "copy",    "duplicate", "wrap",
                                            "extract", "connect", "move-in"};
    g_autoptr(GPtrArray) steps = th_outermost_steps(self->project->selection);
    bool has_block = false;

    for (size_t i = 0; i < G_N_ELEMENTS(for_steps); i++)
        enable(self, for_steps[i], steps->len > 0);
    for (guint i = 0; i < steps->len; i++)
        has_block |= ((ThElement *)steps->pdata[i])->tag != TH_TAG_NODE;
    enable(self, "collapse", has_block);
    enable(self, "move-out", steps->len > 0 && block_around(steps->pdata[0]));
    enable(self, "open", th_project_sole_selection(self->project));
    enable(self, "delete", self->project->selection->len > 0);
}

void th_canvas_init_actions(ThCanvas *self)
{
    static const GActionEntry entries[] = {
        {"add", add, "s"},
        {"quick-add", quick_add},
        {"open", open_selection},
        {"wrap", wrap, "s"},
        {"extract", extract},
        {"delete", delete},
        {"copy", copy},
        {"cut", cut},
        {"paste", paste},
        {"duplicate", duplicate},
        {"select-all", select_all},
        {"escape", escape},
        {"connect", connect_in_order},
        {"move-in", move_in},
        {"move-out", move_out},
        {"collapse", collapse},
        {"arrange", arrange},
        {"zoom", zoom, "i"},
        {"fit", fit},
        {"whole-calls", NULL, NULL, "false", show_calls},
        {"menu", show_menu},
    };

    self->actions = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(self->actions), entries, G_N_ELEMENTS(entries), self);
}
