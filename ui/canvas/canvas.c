/* The widget, its view of the scene, and its painting. */
#include "canvas/canvas-private.h"
#include "editing/fixes.h"
#include "editing/names.h"
#include "panels/widgets.h"

#include <adwaita.h>
#include <glib/gi18n.h>

#define LEAST_ZOOM 0.02F
#define MOST_ZOOM 4.0F
#define MARGIN 28
#define FITTED_MARGIN 8

G_DEFINE_FINAL_TYPE(ThCanvas, th_canvas, GTK_TYPE_WIDGET)

graphene_point_t th_canvas_to_scene(ThCanvas *self, double x, double y)
{
    return GRAPHENE_POINT_INIT(self->corner.x + (float)x / self->zoom,
                               self->corner.y + (float)y / self->zoom);
}

graphene_point_t th_canvas_to_widget(ThCanvas *self, graphene_point_t point)
{
    return GRAPHENE_POINT_INIT((point.x - self->corner.x) * self->zoom,
                               (point.y - self->corner.y) * self->zoom);
}

graphene_rect_t th_canvas_visible_area(ThCanvas *self)
{
    return GRAPHENE_RECT_INIT(self->corner.x, self->corner.y,
                              (float)gtk_widget_get_width(GTK_WIDGET(self)) / self->zoom,
                              (float)gtk_widget_get_height(GTK_WIDGET(self)) / self->zoom);
}

void th_canvas_pan(ThCanvas *self, double across, double down)
{
    self->corner = th_canvas_to_scene(self, across, down);
    self->keeps_fitted = false;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

void th_canvas_zoom_at(ThCanvas *self, float zoom, graphene_point_t point)
{
    th_canvas_pan(self, point.x, point.y);
    self->zoom = CLAMP(zoom, LEAST_ZOOM, MOST_ZOOM);
    th_canvas_pan(self, -point.x, -point.y);
}

void th_canvas_fit(ThCanvas *self)
{
    graphene_rect_t all = self->scene->root->rect;
    float width = (float)gtk_widget_get_width(GTK_WIDGET(self)),
          height = (float)gtk_widget_get_height(GTK_WIDGET(self));
    float zoom =
        MIN((width - 2 * FITTED_MARGIN) / all.size.width, (height - 2 * FITTED_MARGIN) / all.size.height);

    self->zoom = CLAMP(zoom, LEAST_ZOOM, self->most_fitted_zoom);
    graphene_rect_get_center(&all, &self->corner);
    th_canvas_pan(self, -width / 2, -height / 2);
    self->keeps_fitted = true;
}

void th_canvas_set_most_fitted_zoom(ThCanvas *self, float zoom)
{
    if (zoom == self->most_fitted_zoom)
        return;
    self->most_fitted_zoom = zoom;
    th_canvas_fit(self);
}

/* How far a view must move to show a stretch or, if that is too long, its start. */
static float distance_to_show(float view, float view_length, float start, float length)
{
    return start < view ? start - view : MIN(start - view, MAX(start + length - view - view_length, 0));
}

static void scroll_to(ThCanvas *self, graphene_rect_t rect)
{
    graphene_rect_t view = th_canvas_visible_area(self), minimap;

    graphene_rect_inset(&rect, -MARGIN, -MARGIN);
    th_canvas_pan(
        self, self->zoom * distance_to_show(view.origin.x, view.size.width, rect.origin.x, rect.size.width),
        self->zoom * distance_to_show(view.origin.y, view.size.height, rect.origin.y, rect.size.height));
    /* Only now is it known whether there is a minimap to keep clear of. */
    if (!th_minimap_bounds(self, &minimap))
        return;

    graphene_point_t free_corner = th_canvas_to_scene(self, minimap.origin.x, minimap.origin.y);
    float across = rect.origin.x + rect.size.width - free_corner.x,
          down = rect.origin.y + rect.size.height - free_corner.y;
    if (across > MARGIN && down > MARGIN && rect.origin.y - down >= self->corner.y)
        th_canvas_pan(self, 0, self->zoom * down);
    else if (across > MARGIN && down > MARGIN)
        th_canvas_pan(self, self->zoom * MIN(across, rect.origin.x - self->corner.x), 0);
}

void th_canvas_reveal(ThCanvas *self, const ThElement *element)
{
    bool expanded = false;

    for (const ThElement *above = element->parent; above; above = above->parent)
        expanded |= g_hash_table_remove(self->scene_context->collapsed, above);
    if (expanded)
        th_canvas_rebuild(self);

    const ThWire *wire = g_hash_table_lookup(self->scene->wires, element);
    const ThShape *shape = wire ? wire->to : th_scene_shape_of(self->scene, element);
    if (shape && shape->parent && !self->keeps_fitted)
        scroll_to(self, shape->rect);
}

void th_canvas_reveal_all(ThCanvas *self, const GPtrArray *steps)
{
    th_canvas_reveal(self, steps->pdata[0]);

    graphene_rect_t all = th_scene_shape_of(self->scene, steps->pdata[0])->rect;
    for (guint i = 1; i < steps->len; i++)
        graphene_rect_union(&all, &th_scene_shape_of(self->scene, steps->pdata[i])->rect, &all);
    if (!self->keeps_fitted)
        scroll_to(self, all);
}

static bool find_run_race(ThCanvas *self, ThElement **one, ThElement **other)
{
    for (guint i = 0; i < self->project->remarks->len; i++) {
        const ThRemark *remark = self->project->remarks->pdata[i];
        if (g_str_equal(remark->path, self->project->program->path) &&
            th_find_missing_arc(th_project_graph(self->project), remark->message, one, other))
            return true;
    }
    return false;
}

static void on_state_changed(ThCanvas *self)
{
    if (find_run_race(self, &(ThElement *){NULL}, &(ThElement *){NULL}) != self->has_run_race)
        th_canvas_rebuild(self);
}

void th_canvas_rebuild(ThCanvas *self)
{
    ThElement *one, *other;

    th_canvas_cancel_drag(self);
    g_clear_pointer(&self->scene, th_scene_free);
    g_clear_object(&self->overview);
    self->scene =
        th_scene_new(self->scene_context, th_project_graph(self->project), self->project->diagnostics);
    if ((self->has_run_race = find_run_race(self, &one, &other)))
        th_scene_add_race(self->scene, one, other);
    if (self->keeps_fitted)
        th_canvas_fit(self);
    th_canvas_enable_actions(self);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static char *name_step(const ThScene *scene, const ThElement *step)
{
    const GPtrArray *ports = th_ports_of(scene->flows->ports, step);
    const ThElement *routine = th_routine_of(step);
    GString *name = g_string_new(NULL);

    g_string_printf(name, _("Graph: %s “%s”"), th_step_title(step->tag), th_element_text_of(step, "id"));
    if (routine)
        g_string_append_printf(name, _(", calls %s"), th_element_text_of(routine, "name"));
    for (guint i = 0; i < ports->len; i++) {
        const ThPort *port = ports->pdata[i];
        if (port->syntax)
            g_string_append_printf(name, port->is_written ? _(", writes %s") : _(", reads %s"),
                                   port->section);
    }
    return g_string_free(name, FALSE);
}

static void on_selection_changed(ThCanvas *self)
{
    const ThElement *step = th_project_sole_selection(self->project);
    g_autofree char *label =
        step && th_tag_is_step(step->tag) ? name_step(self->scene, step) : g_strdup(_("Graph"));

    gtk_accessible_update_property(GTK_ACCESSIBLE(self), GTK_ACCESSIBLE_PROPERTY_LABEL, label, -1);
    th_canvas_enable_actions(self);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void paint_drag(ThCanvas *self, const ThPainter *painter)
{
    const ThDrag *drag = &self->drag;
    const GdkRGBA *color = drag->refusal ? &painter->colors->error : &painter->colors->accent;

    if (drag->kind == TH_DRAG_BAND) {
        GdkRGBA wash = {color->red, color->green, color->blue, 0.15F};
        graphene_rect_t band = {drag->start, {drag->now.x - drag->start.x, drag->now.y - drag->start.y}};
        th_paint_box(painter, *graphene_rect_normalize(&band), 0, &wash, color, 1 / self->zoom);
    } else if (drag->kind == TH_DRAG_CONNECT || drag->kind == TH_DRAG_WIRE) {
        bool is_forwards = !drag->socket || drag->socket->port->is_written;
        graphene_point_t start = drag->socket
                                     ? th_socket_point(drag->socket, is_forwards)
                                     : th_shape_port(th_scene_shape_of(self->scene, drag->subject), true);
        ThPath path = is_forwards ? th_path_between(start, drag->now) : th_path_between(drag->now, start);
        th_paint_path(painter, &path, drag->refusal ? TH_WIRE_OFFER : TH_WIRE_FLOW, color, 2);
        if (drag->refusal)
            th_paint_label(painter, th_texts_get(self->scene_context->texts, TH_FONT_SMALL, drag->refusal),
                           GRAPHENE_POINT_INIT(drag->now.x, drag->now.y - 24), color);
    }
}

static void paint_invitation(ThCanvas *self, const ThPainter *painter)
{
    g_autoptr(PangoLayout) layout = gtk_widget_create_pango_layout(
        GTK_WIDGET(self), _("Add a step from the toolbar,\nor just start typing its name"));

    pango_layout_set_alignment(layout, PANGO_ALIGN_CENTER);
    th_paint_text(painter, layout, roundf((painter->area.size.width - th_text_width(layout)) / 2),
                  roundf((painter->area.size.height - th_text_height(layout)) / 2), &painter->colors->dim);
}

static void th_canvas_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    ThCanvas *self = TH_CANVAS(widget);
    const ThDrag *drag = &self->drag;
    const ThElement *sole = th_project_sole_selection(self->project);
    ThPainter screen = {
        snapshot, th_colors(adw_style_manager_get_dark(adw_style_manager_get_default())),
        GRAPHENE_RECT_INIT(0, 0, (float)gtk_widget_get_width(widget), (float)gtk_widget_get_height(widget)),
        1};
    ThPainter painter = {
        gtk_snapshot_new(),
        screen.colors,
        th_canvas_visible_area(self),
        self->zoom,
        .selected = self->project->selected,
        .target = drag->target,
        .target_refuses = drag->refusal,
        .shows_ports = true,
        .carried = drag->has_moved ? drag->carried : NULL,
        .shift = drag->shift,
        .lit = sole && !th_tag_is_step(sole->tag) && th_declared_name(sole) ? sole : NULL,
        .target_port = drag->target_port,
        .outlooks = self->project->outlooks,
    };

    /* The scene is recorded by itself and then scaled, since GTK 4.8 misplaces cairo nodes under a scale. */
    th_paint_scene(&painter, self->scene);
    if (drag->has_moved)
        paint_drag(self, &painter);
    g_autoptr(GskRenderNode) drawing = gtk_snapshot_free_to_node(painter.snapshot);

    gtk_snapshot_append_color(snapshot, &screen.colors->background, &screen.area);
    gtk_snapshot_save(snapshot);
    gtk_snapshot_translate(snapshot, &GRAPHENE_POINT_INIT(roundf(-self->corner.x * self->zoom),
                                                          roundf(-self->corner.y * self->zoom)));
    gtk_snapshot_scale(snapshot, self->zoom, self->zoom);
    if (drawing)
        gtk_snapshot_append_node(snapshot, drawing);
    gtk_snapshot_restore(snapshot);

    if (self->scene->root->children->len == 0)
        paint_invitation(self, &screen);
    else
        th_minimap_paint(self, &screen);
    if (gtk_widget_has_visible_focus(widget))
        th_paint_box(&screen, screen.area, 0, NULL, &screen.colors->accent, 1);
}

/* A panel that opens below must not hide the step that is being worked on. */
static void keep_selection_in_view(ThCanvas *self)
{
    const ThShape *shape = g_hash_table_lookup(self->scene->shapes, th_project_sole_selection(self->project));
    graphene_rect_t former_view = th_canvas_visible_area(self);

    former_view.size.height = (float)self->height / self->zoom;
    if (shape && graphene_rect_intersection(&former_view, &shape->rect, NULL))
        scroll_to(self, shape->rect);
}

static void th_canvas_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    ThCanvas *self = TH_CANVAS(widget);

    if (self->keeps_fitted)
        th_canvas_fit(self);
    else if (height < self->height)
        keep_selection_in_view(self);
    self->height = height;
    gtk_popover_present(GTK_POPOVER(self->menu));
    gtk_popover_present(GTK_POPOVER(self->quick_add));
}

static void th_canvas_dispose(GObject *object)
{
    ThCanvas *self = TH_CANVAS(object);

    th_canvas_cancel_drag(self);
    g_clear_pointer(&self->menu, gtk_widget_unparent);
    g_clear_pointer(&self->quick_add, gtk_widget_unparent);
    g_clear_pointer(&self->scene, th_scene_free);
    g_clear_pointer(&self->scene_context, th_scene_context_free);
    g_clear_object(&self->overview);
    g_clear_object(&self->actions);
    g_clear_object(&self->project);
    G_OBJECT_CLASS(th_canvas_parent_class)->dispose(object);
}

static void th_canvas_class_init(ThCanvasClass *class)
{
    G_OBJECT_CLASS(class)->dispose = th_canvas_dispose;
    GTK_WIDGET_CLASS(class)->snapshot = th_canvas_snapshot;
    GTK_WIDGET_CLASS(class)->size_allocate = th_canvas_size_allocate;
    gtk_widget_class_set_accessible_role(GTK_WIDGET_CLASS(class), GTK_ACCESSIBLE_ROLE_GROUP);
}

static void th_canvas_init(ThCanvas *self)
{
    g_autoptr(GtkBuilder) menus = gtk_builder_new_from_resource("/org/thence/Editor/canvas/menu.ui");

    self->scene_context = th_scene_context_new();
    self->scene_context->is_editable = true;
    self->zoom = self->most_fitted_zoom = 1;
    self->keeps_fitted = true;
    self->menu = gtk_popover_menu_new_from_model(G_MENU_MODEL(gtk_builder_get_object(menus, "menu")));
    g_object_set(self->menu, "has-arrow", FALSE, "halign", GTK_ALIGN_START, NULL);
    gtk_widget_set_parent(self->menu, GTK_WIDGET(self));
    th_return_focus_after(self->menu);
    self->quick_add = th_quick_add_new(self);
    gtk_widget_set_parent(self->quick_add, GTK_WIDGET(self));
    /* For the focus ring. */
    g_signal_connect(self, "state-flags-changed", G_CALLBACK(gtk_widget_queue_draw), NULL);
    /* Whoever turns to the graph can type at once. */
    g_signal_connect(self, "map", G_CALLBACK(gtk_widget_grab_focus), NULL);
    th_canvas_init_hover(self);
    th_canvas_init_pointer(self);
    th_canvas_init_keys(self);
    th_canvas_init_actions(self);
}

GtkWidget *th_canvas_new(ThProject *project)
{
    ThCanvas *self = g_object_new(TH_TYPE_CANVAS, "focusable", TRUE, "hexpand", TRUE, "vexpand", TRUE,
                                  "overflow", GTK_OVERFLOW_HIDDEN, "height-request", 120, NULL);

    self->project = g_object_ref(project);
    g_signal_connect_object(project, "changed", G_CALLBACK(th_canvas_rebuild), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(project, "outlooks-changed", G_CALLBACK(gtk_widget_queue_draw), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(project, "state-changed", G_CALLBACK(on_state_changed), self, G_CONNECT_SWAPPED);
    g_signal_connect_object(project, "selection-changed", G_CALLBACK(on_selection_changed), self,
                            G_CONNECT_SWAPPED);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark", G_CALLBACK(th_canvas_rebuild),
                            self, G_CONNECT_SWAPPED);
    th_canvas_rebuild(self);
    on_selection_changed(self);
    return GTK_WIDGET(self);
}

GActionGroup *th_canvas_actions(ThCanvas *self)
{
    return G_ACTION_GROUP(self->actions);
}

const ThScene *th_canvas_scene(ThCanvas *self)
{
    return self->scene;
}
