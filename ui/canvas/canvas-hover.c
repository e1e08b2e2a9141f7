/* What lies under the pointer, and what the canvas says of it. */
#include "canvas/canvas-private.h"
#include "editing/names.h"
#include "editing/skeleton.h"

#include <glib/gi18n.h>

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

const ThSocket *th_canvas_socket_at(ThCanvas *self, graphene_point_t point, bool whole)
{
    return self->zoom < TH_LEGIBLE_ZOOM
               ? NULL
               : th_scene_socket_at(self->scene, point, MIN(PORT_REACH / self->zoom, 1.4F * PORT_REACH),
                                    whole);
}

const ThWire *th_canvas_wire_at(ThCanvas *self, graphene_point_t point)
{
    return th_shape_has_header_at(th_scene_shape_at(self->scene, point, NULL), point) ||
                   th_canvas_socket_at(self, point, false)
               ? NULL
               : th_scene_wire_at(self->scene, point, WIRE_REACH / self->zoom);
}

ThElement *th_canvas_element_at(ThCanvas *self, graphene_point_t point)
{
    const ThShape *shape = th_scene_shape_at(self->scene, point, NULL);
    const ThSocket *socket = th_canvas_socket_at(self, point, false);
    const ThWire *wire = th_canvas_wire_at(self, point);

    if (socket)
        return socket->port->declaration || !socket->shape->parent ? socket->port->declaration
                                                                   : socket->shape->element;
    if (wire)
        return wire->element  ? wire->element
               : wire->source ? wire->source->declaration
                              : wire->start->element;
    return shape->parent ? shape->element : NULL;
}

static void on_motion(ThCanvas *self, double x, double y)
{
    graphene_point_t point = th_canvas_to_scene(self, x, y);
    bool on_port = th_canvas_port_at(self, point) || th_canvas_socket_at(self, point, false);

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

static void describe_port(GString *text, const ThPort *port)
{
    g_autofree char *type = th_declaration_type(port->arg ? port->arg : port->declaration);

    if (port->arg)
        g_string_append_printf(text, "%s: %s, %s", th_port_name(port), type, th_intent_of(port->arg));
    else
        g_string_append_printf(text, "%s: %s", th_declared_name(port->declaration),
                               th_element_get(port->declaration, "type") ? type : port->type);
}

static void describe_outlook(GString *text, const ThOutlook *outlook)
{
    if (outlook)
        g_string_append_printf(
            text, outlook->rerun == TH_RERUN_SURELY ? _("It will run again: %s") : _("It may run again: %s"),
            outlook->why);
}

/* Spells out a port, or what a step or an arc is marked with. */
static gboolean on_query_tooltip(ThCanvas *self, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
    const GPtrArray *items = self->project->diagnostics->items;
    const ThElement *element = th_canvas_element_at(self, th_canvas_to_scene(self, x, y));
    const ThSocket *socket = th_canvas_socket_at(self, th_canvas_to_scene(self, x, y), false);
    g_autoptr(GString) text = g_string_new(NULL);

    if (socket && (socket->port->arg || socket->port->declaration) && self->drag.kind == TH_DRAG_NONE)
        describe_port(text, socket->port);
    else if (element && self->drag.kind == TH_DRAG_NONE)
        describe_outlook(text,
                         g_hash_table_lookup(self->project->outlooks, th_element_text_of(element, "id")));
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
