/* The keyboard on the canvas. */
#include "canvas/canvas-private.h"

#define PAN_STEP 80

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
        if (steps->len == 0)
            return;
        th_canvas_move_steps(self, steps, NULL, GRAPHENE_POINT_INIT(way.x * TH_GRID, way.y * TH_GRID), NULL);
        th_canvas_reveal(self, steps->pdata[0]);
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
    th_quick_add_open(self->quick_add, (char[]){(char)character, '\0'}, NULL);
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
        {"<Control><Shift>g", "graph.extract"},
        {"<Control><Shift>f", "graph.wrap('fan')"},
        {"<Control><Shift>l", "graph.wrap('loop')"},
        {"Menu|<Shift>F10", "graph.menu"},
        {"Return|KP_Enter", "graph.open"},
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

void th_canvas_init_keys(ThCanvas *self)
{
    GtkEventController *keys = gtk_event_controller_key_new();

    g_signal_connect_swapped(keys, "key-pressed", G_CALLBACK(on_key), self);
    gtk_widget_add_controller(GTK_WIDGET(self), keys);
    add_shortcuts(self);
}
