/* The canvas's commands, and their keys. */
#include "canvas/canvas-private.h"
#include "editing/steps.h"

#include <glib/gi18n.h>

#define ZOOM_STEP 1.25F
#define PAN_STEP 80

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
    th_canvas_add_step(self, tag_named(parameter), NULL, NULL, NULL);
    gtk_widget_activate_action(self, "win.edit-selection", NULL);
}

ACTION(quick_add)
{
    th_quick_add_open(TH_CANVAS(self)->quick_add, "");
}

ACTION(wrap)
{
    th_canvas_wrap(self, tag_named(parameter));
    gtk_widget_activate_action(self, "win.edit-selection", NULL);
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
    th_canvas_reveal(self, body->first_child ? body->first_child : body);
    const ThScene *scene = th_canvas_scene(self);
    const ThShape *frame = th_scene_shape_of(scene, body);
    graphene_point_t corner = th_scene_shape_of(scene, steps->pdata[0])->rect.origin;
    th_canvas_move_steps(self, steps, body,
                         GRAPHENE_POINT_INIT(frame->origin.x - corner.x,
                                             frame->rect.origin.y + frame->rect.size.height - corner.y),
                         NULL);
}

ACTION(move_out)
{
    g_autoptr(GPtrArray) steps = th_outermost_steps(project_of(self)->selection);
    const ThShape *shape = steps->len > 0 ? th_scene_shape_of(th_canvas_scene(self), steps->pdata[0]) : NULL;
    const ThShape *frame = shape ? shape->parent : NULL;

    if (frame && frame->parent && !th_tag_is_step(frame->element->tag))
        frame = frame->parent;
    if (frame && frame->parent)
        th_canvas_move_steps(self, steps, frame->element->parent,
                             GRAPHENE_POINT_INIT(frame->rect.origin.x + frame->rect.size.width +
                                                     2 * TH_PADDING - shape->rect.origin.x,
                                                 0),
                             NULL);
}

ACTION(collapse)
{
    g_autoptr(GPtrArray) steps = th_outermost_steps(project_of(self)->selection);
    GHashTable *collapsed = TH_CANVAS(self)->studio->collapsed;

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

ACTION(zoom)
{
    int steps = g_variant_get_int32(parameter);
    graphene_point_t centre =
        GRAPHENE_POINT_INIT((float)gtk_widget_get_width(self) / 2, (float)gtk_widget_get_height(self) / 2);

    th_canvas_zoom_at(self, steps == 0 ? 1 : TH_CANVAS(self)->zoom * powf(ZOOM_STEP, (float)steps), centre);
}

ACTION(fit)
{
    th_canvas_fit(self);
}

ACTION(show_menu)
{
    gtk_popover_set_pointing_to(GTK_POPOVER(TH_CANVAS(self)->menu),
                                &(GdkRectangle){TH_PADDING, TH_PADDING, 1, 1});
    gtk_popover_popup(GTK_POPOVER(TH_CANVAS(self)->menu));
}

/* The nearest step that way. Straying from the line counts double. */
static const ThShape *neighbour(ThCanvas *self, const ThShape *from, graphene_point_t way)
{
    g_autoptr(GList) shapes = g_hash_table_get_values(self->scene->shapes);
    graphene_point_t start = th_shape_port(from, false);
    const ThShape *best = NULL;
    float least = INFINITY;

    for (const GList *item = shapes; item; item = item->next) {
        const ThShape *shape = item->data;
        graphene_point_t end = th_shape_port(shape, false);
        float along = (end.x - start.x) * way.x + (end.y - start.y) * way.y;
        float cost = along + 2 * fabsf((end.x - start.x) * way.y + (end.y - start.y) * way.x);
        if (shape->parent && (along > 0 || !from->parent) && cost < least) {
            least = cost;
            best = shape;
        }
    }
    return best;
}

static void press_arrow(ThCanvas *self, graphene_point_t way, GdkModifierType state)
{
    ThProject *project = self->project;
    g_autoptr(GPtrArray) steps = th_outermost_steps(project->selection);

    if (state & GDK_ALT_MASK) {
        th_canvas_pan(self, way.x * PAN_STEP, way.y * PAN_STEP);
    } else if (state & GDK_CONTROL_MASK) {
        if (steps->len > 0)
            th_canvas_move_steps(self, steps, ((ThElement *)steps->pdata[0])->parent,
                                 GRAPHENE_POINT_INIT(way.x * TH_GRID, way.y * TH_GRID), NULL);
    } else {
        const ThShape *from =
            project->selection->len > 0
                ? th_scene_shape_of(self->scene, project->selection->pdata[project->selection->len - 1])
                : NULL;
        const ThShape *next =
            neighbour(self, from ? from : self->scene->root, from ? way : GRAPHENE_POINT_INIT(0, 1));
        if (!next)
            return;
        (state & GDK_SHIFT_MASK ? th_project_toggle : th_project_select)(project, next->element);
        th_canvas_reveal(self, next->element);
    }
}

static gboolean on_key(ThCanvas *self, guint key, guint code, GdkModifierType state)
{
    gunichar character = gdk_keyval_to_unicode(key);

    if (!gtk_widget_is_focus(GTK_WIDGET(self)))
        return FALSE;
    if (key >= GDK_KEY_Left && key <= GDK_KEY_Down) {
        press_arrow(self,
                    GRAPHENE_POINT_INIT((float)((key == GDK_KEY_Right) - (key == GDK_KEY_Left)),
                                        (float)((key == GDK_KEY_Down) - (key == GDK_KEY_Up))),
                    state);
        return TRUE;
    }
    if (state & (GDK_CONTROL_MASK | GDK_ALT_MASK) || character >= 128 || !g_ascii_isalpha(character))
        return FALSE;
    th_quick_add_open(self->quick_add, (char[]){(char)character, '\0'});
    return TRUE;
}

static void add_shortcuts(ThCanvas *self)
{
    static const char *const keys[][2] = {
        {"Delete|BackSpace", "graph.delete"},
        {"<Control>c", "graph.copy"},
        {"<Control>x", "graph.cut"},
        {"<Control>v", "graph.paste"},
        {"<Control>d", "graph.duplicate"},
        {"<Control>a", "graph.select-all"},
        {"Escape", "graph.escape"},
        {"<Control>l", "graph.connect"},
        {"<Control>e", "graph.collapse"},
        {"<Control>i", "graph.move-in"},
        {"<Control>u", "graph.move-out"},
        {"<Control><Shift>a", "graph.arrange"},
        {"<Control>plus|<Control>equal", "graph.zoom(1)"},
        {"<Control>minus", "graph.zoom(-1)"},
        {"<Control>0", "graph.zoom(0)"},
        {"Home", "graph.fit"},
        {"Insert|space", "graph.quick-add"},
        {"<Control>g", "graph.wrap('group')"},
        {"<Control><Shift>f", "graph.wrap('fan')"},
        {"<Control><Shift>l", "graph.wrap('loop')"},
        {"Menu|<Shift>F10", "graph.menu"},
        {"Return|KP_Enter", "win.open-selection"},
    };
    GtkEventController *controller = gtk_shortcut_controller_new();

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *name = NULL;
        g_autoptr(GVariant) target = NULL;
        g_action_parse_detailed_name(keys[i][1], &name, &target, NULL);
        GtkShortcut *shortcut =
            gtk_shortcut_new(gtk_shortcut_trigger_parse_string(keys[i][0]), gtk_named_action_new(name));
        gtk_shortcut_set_arguments(shortcut, target);
        gtk_shortcut_controller_add_shortcut(GTK_SHORTCUT_CONTROLLER(controller), shortcut);
    }
    gtk_widget_add_controller(GTK_WIDGET(self), controller);
}

void th_canvas_init_actions(ThCanvas *self)
{
    static const GActionEntry entries[] = {
        {"add", add, "s"},
        {"quick-add", quick_add},
        {"wrap", wrap, "s"},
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
        {"menu", show_menu},
    };
    GtkEventController *keys = gtk_event_controller_key_new();

    self->actions = g_simple_action_group_new();
    g_action_map_add_action_entries(G_ACTION_MAP(self->actions), entries, G_N_ELEMENTS(entries), self);
    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), self);
    gtk_widget_add_controller(GTK_WIDGET(self), keys);
    add_shortcuts(self);
}
