/* The pointer on the canvas. A drag changes the document only when it ends, so it is one step to undo. */
#include "canvas/canvas-private.h"
#include "editing/steps.h"

#define DRAG_THRESHOLD 4
#define EDGE 8
#define MOST_OVERSHOOT 100
#define OVERSHOOT_MICROSECONDS 80000
#define LEAST_ARC 32
#define INSERT_REACH 20
#define SCROLL_STEP 48
#define ZOOM_PER_STEP 1.15F

void th_canvas_cancel_drag(ThCanvas *self)
{
    if (self->drag.scrolling)
        gtk_widget_remove_tick_callback(GTK_WIDGET(self), self->drag.scrolling);
    g_clear_pointer(&self->drag.carried, g_hash_table_unref);
    g_clear_pointer(&self->drag.kept, g_ptr_array_unref);
    g_free(self->drag.refusal);
    self->drag = (ThDrag){0};
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static bool extends_selection(void *gesture)
{
    return gtk_event_controller_get_current_event_state(gesture) & (GDK_SHIFT_MASK | GDK_CONTROL_MASK);
}

static void begin_on_scene(ThCanvas *self, bool extends)
{
    ThDrag *drag = &self->drag;
    const ThShape *port = th_canvas_port_at(self, drag->start);
    const ThShape *shape = th_scene_shape_at(self->scene, drag->start, NULL);

    drag->socket = th_canvas_socket_at(self, drag->start, false);
    drag->subject = port && !drag->socket ? port->element : th_canvas_element_at(self, drag->start);
    if (drag->socket) {
        drag->kind = TH_DRAG_WIRE;
    } else if (port) {
        drag->kind = TH_DRAG_CONNECT;
    } else if (th_shape_has_header_at(shape, drag->start) && th_tag_is_step(shape->element->tag)) {
        drag->kind = TH_DRAG_MOVE;
    } else {
        drag->kind = TH_DRAG_BAND;
        drag->kept = extends ? g_ptr_array_copy(self->project->selection, NULL, NULL) : g_ptr_array_new();
    }
}

static void on_drag_begin(ThCanvas *self, double x, double y, GtkGestureSingle *gesture)
{
    graphene_rect_t minimap;

    gtk_widget_grab_focus(GTK_WIDGET(self));
    th_canvas_cancel_drag(self);
    self->drag.start = self->drag.now = th_canvas_to_scene(self, x, y);
    if (gtk_gesture_single_get_current_button(gesture) == GDK_BUTTON_MIDDLE) {
        self->drag.kind = TH_DRAG_PAN;
    } else if (gtk_gesture_single_get_current_button(gesture) != GDK_BUTTON_PRIMARY) {
        return;
    } else if (th_minimap_bounds(self, &minimap) &&
               graphene_rect_contains_point(&minimap, &GRAPHENE_POINT_INIT(x, y))) {
        self->drag.kind = TH_DRAG_MINIMAP;
        th_minimap_go_to(self, GRAPHENE_POINT_INIT(x, y));
    } else {
        begin_on_scene(self, extends_selection(gesture));
    }
}

static void pick_up(ThCanvas *self, bool extends)
{
    ThDrag *drag = &self->drag;

    if (!g_hash_table_contains(self->project->selected, drag->subject))
        (extends ? th_project_toggle : th_project_select)(self->project, drag->subject);
    g_autoptr(GPtrArray) steps = th_outermost_steps(self->project->selection);
    drag->carried = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < steps->len; i++)
        g_hash_table_add(drag->carried, steps->pdata[i]);
}

static void carry(ThCanvas *self, bool snaps)
{
    ThDrag *drag = &self->drag;
    const ThShape *shape = th_scene_shape_of(self->scene, drag->subject);
    graphene_point_t corner = shape->rect.origin;
    float grid = snaps ? TH_GRID : 1;

    drag->shift =
        GRAPHENE_POINT_INIT(roundf((corner.x + drag->now.x - drag->start.x) / grid) * grid - corner.x,
                            roundf((corner.y + drag->now.y - drag->start.y) / grid) * grid - corner.y);
    const ThWire *wire =
        g_hash_table_size(drag->carried) == 1 && g_hash_table_contains(drag->carried, drag->subject)
            ? th_scene_wire_at(self->scene, drag->now, INSERT_REACH / self->zoom)
            : NULL;
    ThElement *body = th_canvas_body_at(self, drag->now, drag->carried);
    drag->target =
        wire && wire->element && wire->element->parent == body && th_can_insert(drag->subject, wire->element)
            ? wire->element
        : body != drag->subject->parent ? body
                                        : NULL;
}

/* A drag from a port that writes draws a plain arc too, if it finds no port. */
static ThElement *start_of_arc(const ThDrag *drag)
{
    if (drag->kind == TH_DRAG_CONNECT)
        return drag->subject;
    return drag->socket->port->is_written && !drag->target_port &&
                   th_tag_is_step(drag->socket->port->step->tag)
               ? drag->socket->port->step
               : NULL;
}

static void aim(ThCanvas *self)
{
    ThDrag *drag = &self->drag;
    const ThShape *shape = th_scene_shape_at(self->scene, drag->now, NULL);

    g_clear_pointer(&drag->refusal, g_free);
    if (drag->kind == TH_DRAG_WIRE)
        th_canvas_aim_wire(self);
    if (shape->parent && !th_tag_is_step(shape->element->tag))
        shape = shape->parent;
    ThElement *from = start_of_arc(drag);
    drag->target = !from || th_element_is_within(from, shape->element) ? NULL : shape->element;
    if (drag->target)
        drag->refusal = g_strdup(th_arc_refusal(th_judge_arc(&from, &drag->target)));
}

/* The band takes the steps of the body in which it began. */
static void stretch_band(ThCanvas *self)
{
    const ThDrag *drag = &self->drag;
    const ThElement *body = th_canvas_body_at(self, drag->start, NULL);
    graphene_rect_t band = {drag->start, {drag->now.x - drag->start.x, drag->now.y - drag->start.y}};
    g_autoptr(GPtrArray) shapes = g_ptr_array_new();
    g_autoptr(GPtrArray) chosen = g_ptr_array_copy(drag->kept, NULL, NULL);

    th_scene_search(self->scene, graphene_rect_normalize(&band), shapes, NULL);
    for (guint i = 0; i < shapes->len; i++) {
        const ThShape *shape = shapes->pdata[i];
        if (shape->element->parent == body && graphene_rect_intersection(&band, &shape->rect, NULL))
            g_ptr_array_add(chosen, shape->element);
    }
    th_project_select_all(self->project, chosen);
}

static void follow_pointer(ThCanvas *self)
{
    ThDrag *drag = &self->drag;

    drag->now = th_canvas_to_scene(self, self->pointer.x, self->pointer.y);
    if (drag->kind == TH_DRAG_MOVE)
        carry(self, !(drag->modifiers & GDK_ALT_MASK));
    else if (drag->kind == TH_DRAG_CONNECT || drag->kind == TH_DRAG_WIRE)
        aim(self);
    else
        stretch_band(self);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static float overshoot(float position, int length)
{
    return CLAMP(position - CLAMP(position, EDGE, (float)length - EDGE), -MOST_OVERSHOOT, MOST_OVERSHOOT);
}

/* A drag that reaches an edge moves the view, the faster the farther it goes. */
static gboolean scroll_at_edge(GtkWidget *widget, GdkFrameClock *clock, void *data)
{
    ThCanvas *self = TH_CANVAS(widget);
    ThDrag *drag = &self->drag;
    float across = overshoot(self->pointer.x, gtk_widget_get_width(widget));
    float down = overshoot(self->pointer.y, gtk_widget_get_height(widget));
    gint64 now = gdk_frame_clock_get_frame_time(clock);
    double share = drag->scrolled_at ? (double)(now - drag->scrolled_at) / OVERSHOOT_MICROSECONDS : 0;

    if (across == 0 && down == 0) {
        drag->scrolling = 0;
        drag->scrolled_at = 0;
        return G_SOURCE_REMOVE;
    }
    drag->scrolled_at = now;
    th_canvas_pan(self, across * share, down * share);
    follow_pointer(self);
    return G_SOURCE_CONTINUE;
}

static void on_drag_update(ThCanvas *self, double across, double down, GtkGestureDrag *gesture)
{
    ThDrag *drag = &self->drag;
    double x, y;

    if (drag->kind == TH_DRAG_NONE || (!drag->has_moved && hypot(across, down) < DRAG_THRESHOLD))
        return;
    gtk_gesture_drag_get_start_point(gesture, &x, &y);
    if (drag->kind == TH_DRAG_MOVE && !drag->has_moved)
        pick_up(self, extends_selection(gesture));
    drag->has_moved = true;
    drag->modifiers = gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(gesture));
    self->pointer = GRAPHENE_POINT_INIT(x + across, y + down);

    if (drag->kind == TH_DRAG_PAN) {
        th_canvas_pan(self, drag->last_offset.x - across, drag->last_offset.y - down);
    } else if (drag->kind == TH_DRAG_MINIMAP) {
        th_minimap_go_to(self, self->pointer);
    } else {
        follow_pointer(self);
        if (!drag->scrolling)
            drag->scrolling = gtk_widget_add_tick_callback(GTK_WIDGET(self), scroll_at_edge, NULL, NULL);
    }
    drag->last_offset = GRAPHENE_POINT_INIT(across, down);
}

static void put_down(ThCanvas *self)
{
    const ThDrag *drag = &self->drag;
    g_autoptr(GPtrArray) steps = th_outermost_steps(self->project->selection);
    ThElement *arc = drag->target && drag->target->tag == TH_TAG_ARC ? drag->target : NULL;
    ThElement *body = th_canvas_body_at(self, drag->now, drag->carried);

    /* Unless the step that is held changes its body, each of the others keeps its own too. */
    if (steps->len > 0)
        th_canvas_move_steps(self, steps, body == drag->subject->parent ? NULL : body, drag->shift, arc);
}

/* An arc that ends on no step asks for one. */
static void end_arc(ThCanvas *self)
{
    const ThDrag *drag = &self->drag;
    ThElement *from = start_of_arc(drag);

    if (drag->target && !drag->refusal) {
        th_edit_connect(self->project->history, from, drag->target);
        th_project_commit(self->project, 0);
    } else if (from && !drag->target &&
               gtk_widget_contains(GTK_WIDGET(self), self->pointer.x, self->pointer.y) &&
               th_scene_shape_at(self->scene, drag->now, NULL)->element != from &&
               graphene_point_distance(&drag->start, &drag->now, NULL, NULL) * self->zoom > LEAST_ARC) {
        th_quick_add_open(self->quick_add, "", from);
    }
}

static void click(ThCanvas *self, bool extends)
{
    ThElement *subject = self->drag.subject;
    const ThShape *shape = subject ? g_hash_table_lookup(self->scene->shapes, subject) : NULL;
    graphene_rect_t expander = shape ? th_shape_expander(shape) : GRAPHENE_RECT_INIT(0, 0, 0, 0);
    bool collapses = shape && subject->tag != TH_TAG_NODE && th_tag_is_step(subject->tag) &&
                     graphene_rect_contains_point(&expander, &self->drag.start);
    const ThWire *wire = th_canvas_wire_at(self, self->drag.start);

    if (wire && wire->kind == TH_WIRE_OFFER) {
        th_edit_connect(self->project->history, wire->source->step, wire->sink->step);
        th_project_commit(self->project, 0);
        return;
    }
    if (!extends || subject)
        (extends && !collapses ? th_project_toggle : th_project_select)(self->project, subject);
    if (collapses)
        g_action_group_activate_action(th_canvas_actions(self), "collapse", NULL);
}

static void on_drag_end(ThCanvas *self, double across, double down, GtkGestureDrag *gesture)
{
    const ThDrag *drag = &self->drag;

    if (!drag->has_moved && drag->kind >= TH_DRAG_MOVE) {
        click(self, extends_selection(gesture));
    } else if (drag->kind == TH_DRAG_MOVE) {
        put_down(self);
    } else if (drag->kind == TH_DRAG_CONNECT || (drag->kind == TH_DRAG_WIRE && !th_canvas_end_wire(self))) {
        end_arc(self);
    }
    th_canvas_cancel_drag(self);
}

static void on_released(ThCanvas *self, int count, double x, double y)
{
    graphene_point_t point = th_canvas_to_scene(self, x, y);
    const ThShape *shape = th_scene_shape_at(self->scene, point, NULL);
    graphene_rect_t expander = th_shape_expander(shape);

    if (count != 2 || self->drag.kind == TH_DRAG_MINIMAP || th_canvas_socket_at(self, point, false))
        return;
    if (!th_shape_has_header_at(shape, point)) {
        th_project_select(self->project, NULL);
        th_canvas_cancel_drag(self);
        th_quick_add_open(self->quick_add, "", NULL);
    } else if (shape->element->tag == TH_TAG_NODE || !graphene_rect_contains_point(&expander, &point)) {
        gtk_widget_activate_action(GTK_WIDGET(self), "win.open-selection", NULL);
    }
}

static void on_secondary_press(ThCanvas *self, int count, double x, double y)
{
    ThElement *element = th_canvas_element_at(self, th_canvas_to_scene(self, x, y));

    if (!g_hash_table_contains(self->project->selected, element))
        th_project_select(self->project, element);
    gtk_popover_set_pointing_to(GTK_POPOVER(self->menu), &(GdkRectangle){(int)x, (int)y, 1, 1});
    gtk_popover_popup(GTK_POPOVER(self->menu));
}

static gboolean on_scroll(ThCanvas *self, double across, double down, GtkEventControllerScroll *controller)
{
    GdkModifierType state = gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(controller));
    double step = gtk_event_controller_scroll_get_unit(controller) == GDK_SCROLL_UNIT_WHEEL ? SCROLL_STEP : 1;

    if (state & GDK_CONTROL_MASK)
        th_canvas_zoom_at(self, self->zoom * powf(ZOOM_PER_STEP, (float)(-down * step / SCROLL_STEP)),
                          self->pointer);
    else if (state & GDK_SHIFT_MASK)
        th_canvas_pan(self, down * step, across * step);
    else
        th_canvas_pan(self, across * step, down * step);
    return TRUE;
}

static void on_pinch_begin(ThCanvas *self)
{
    th_canvas_cancel_drag(self);
    self->drag.zoom = self->zoom;
}

static void on_pinch(ThCanvas *self, double scale)
{
    if (self->drag.zoom > 0)
        th_canvas_zoom_at(self, self->drag.zoom * (float)scale, self->pointer);
}

static gboolean on_drop(ThCanvas *self, const GValue *value, double x, double y)
{
    graphene_point_t point = th_canvas_to_scene(self, x, y);

    th_canvas_add_step(
        self, (ThNewStep){(ThTag)CLAMP(g_value_get_int(value), TH_TAG_NODE, TH_TAG_IF), .point = &point});
    gtk_widget_activate_action(GTK_WIDGET(self), "win.edit-selection", NULL);
    return TRUE;
}

static void *attach(ThCanvas *self, void *controller, const char *signal, GCallback handler)
{
    g_signal_connect_swapped(controller, signal, handler, self);
    gtk_widget_add_controller(GTK_WIDGET(self), controller);
    return controller;
}

void th_canvas_init_pointer(ThCanvas *self)
{
    attach(self, gtk_gesture_click_new(), "released", G_CALLBACK(on_released));
    GtkGestureSingle *drag = attach(self, gtk_gesture_drag_new(), "drag-begin", G_CALLBACK(on_drag_begin));
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), self);
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(on_drag_end), self);
    g_signal_connect_swapped(drag, "cancel", G_CALLBACK(th_canvas_cancel_drag), self);
    gtk_gesture_single_set_button(drag, 0);

    gtk_gesture_single_set_button(
        attach(self, gtk_gesture_click_new(), "pressed", G_CALLBACK(on_secondary_press)),
        GDK_BUTTON_SECONDARY);
    g_signal_connect_swapped(attach(self, gtk_gesture_zoom_new(), "begin", G_CALLBACK(on_pinch_begin)),
                             "scale-changed", G_CALLBACK(on_pinch), self);
    attach(self, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES), "scroll",
           G_CALLBACK(on_scroll));
    attach(self, gtk_drop_target_new(G_TYPE_INT, GDK_ACTION_COPY), "drop", G_CALLBACK(on_drop));
}
