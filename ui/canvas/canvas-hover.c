/* What lies under the pointer, and what the canvas says of it. */
#include "canvas/canvas-private.h"

#define PORT_REACH 10
#define WIRE_REACH 6

bool th_shape_has_header_at(const ThShape *shape, graphene_point_t point)
{
    return shape->parent && (shape->element->tag == TH_TAG_NODE || shape->collapsed ||
                             point.y < shape->rect.origin.y + shape->header_height);
}

const ThShape *th_canvas_port_at(ThCanvas *self, graphene_point_t point)
{
    return th_scene_port_at(self->scene, point, MIN(PORT_REACH / self->zoom, 2 * PORT_REACH));
}

/* Its label counts as part of it. */
static const ThWire *wire_at(ThCanvas *self, graphene_point_t point)
{
    g_autoptr(GPtrArray) wires = g_ptr_array_new();

    th_scene_search(self->scene, &(graphene_rect_t){point, {0, 0}}, NULL, wires);
    for (guint i = 0; i < wires->len; i++) {
        ThWire *wire = wires->pdata[i];
        PangoLayout *label = th_wire_label(self->scene, wire);
        ThCurve curve = th_curve_between(th_shape_port(wire->from, true), th_shape_port(wire->to, false));
        graphene_point_t middle = th_curve_at(&curve, 0.5F);
        if (label && fabsf(point.x - middle.x) < th_text_width(label) / 2 + WIRE_REACH &&
            fabsf(point.y - middle.y) < th_text_height(label) / 2 + WIRE_REACH)
            return wire;
    }
    return th_scene_wire_at(self->scene, point, WIRE_REACH / self->zoom);
}

/* Steps lie over arcs, and arcs over the inside of a frame. */
ThElement *th_canvas_element_at(ThCanvas *self, graphene_point_t point)
{
    const ThShape *shape = th_scene_shape_at(self->scene, point, NULL);
    const ThWire *wire = th_shape_has_header_at(shape, point) ? NULL : wire_at(self, point);

    return wire ? wire->element : shape->parent ? shape->element : NULL;
}

static void on_motion(ThCanvas *self, double x, double y)
{
    bool on_port = th_canvas_port_at(self, th_canvas_to_scene(self, x, y));

    if (gtk_widget_get_visible(self->menu))
        return;
    self->has_pointer = true;
    self->pointer = GRAPHENE_POINT_INIT(x, y);
    if (on_port != (gtk_widget_get_cursor(GTK_WIDGET(self)) != NULL))
        gtk_widget_set_cursor_from_name(GTK_WIDGET(self), on_port ? "crosshair" : NULL);
}

/* The menu's commands act where it was opened. */
static void on_leave(ThCanvas *self)
{
    self->has_pointer &= gtk_widget_get_visible(self->menu);
}

/* Spells out the problems that a step or an arc is marked with. */
static gboolean on_query_tooltip(ThCanvas *self, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
    const GPtrArray *items = self->project->diagnostics->items;
    const ThElement *element = th_canvas_element_at(self, th_canvas_to_scene(self, x, y));
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; element && self->drag.kind == TH_DRAG_NONE && i < items->len; i++) {
        const ThDiagnostic *diagnostic = items->pdata[i];
        const ThElement *site = diagnostic->site.element;
        const ThShape *shape =
            g_hash_table_contains(self->scene->wires, site) ? NULL : th_scene_shape_of(self->scene, site);
        if ((shape ? shape->element : site) == element)
            g_string_append_printf(text, "%s%s", text->len > 0 ? "\n" : "", diagnostic->message);
    }
    gtk_tooltip_set_text(tooltip, text->str);
    return text->len > 0;
}

void th_canvas_init_hover(ThCanvas *self)
{
    GtkEventController *motion = gtk_event_controller_motion_new();

    g_signal_connect_swapped(motion, "motion", G_CALLBACK(on_motion), self);
    g_signal_connect_swapped(motion, "leave", G_CALLBACK(on_leave), self);
    gtk_widget_add_controller(GTK_WIDGET(self), motion);
    gtk_widget_set_has_tooltip(GTK_WIDGET(self), TRUE);
    g_signal_connect(self, "query-tooltip", G_CALLBACK(on_query_tooltip), NULL);
}
