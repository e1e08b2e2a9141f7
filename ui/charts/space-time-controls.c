/* Moving about the space-time chart: by dragging, the wheel, a pinch, keys and buttons. */
#include "charts/space-time.h"

#include "panels/widgets.h"

#include <glib/gi18n.h>

#define LEAST_DRAG 4
#define WHEEL_STEP 48.0
#define ZOOM_PER_STEP 1.4
#define ZOOM_PER_PRESS 2.0
#define PAN_PER_PRESS 0.2

static void pan(ThSpaceTime *self, double distance)
{
    th_space_time_show(self, self->start + distance * self->span / self->lanes.width, self->span);
}

static ThGrip choose_grip(const ThSpaceTime *self, ThSpot spot, GtkGestureSingle *gesture)
{
    GdkModifierType modifiers = gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(gesture));

    if (spot.y < self->ruler.y)
        return TH_GRIP_NONE;
    if (gtk_gesture_single_get_current_button(gesture) != GDK_BUTTON_PRIMARY || spot.x < self->lanes.x)
        return TH_GRIP_PAPER;
    if (th_area_contains(self->time_bar, spot) && self->is_zoomed)
        return TH_GRIP_TIME_BAR;
    if (th_area_contains(self->lane_bar, spot) && th_space_time_lanes_height(self) > self->lanes.height + 1)
        return TH_GRIP_LANE_BAR;
    return modifiers & GDK_SHIFT_MASK ? TH_GRIP_RANGE : TH_GRIP_CURSOR;
}

static void take_hold(ThSpaceTime *self, ThGrip grip, ThSpot spot)
{
    self->drag.grip = grip;
    self->drag.from = self->drag.to = spot;
    self->drag.start = self->start;
    self->drag.span = self->span;
    self->drag.scroll = self->scroll;
}

static void on_drag_begin(ThSpaceTime *self, double x, double y, GtkGestureSingle *gesture)
{
    ThSpot spot = th_chart_spot(&self->chart, x, y);

    gtk_widget_grab_focus(GTK_WIDGET(self->chart.view));
    if (th_chart_prepare(&self->chart))
        take_hold(self, choose_grip(self, spot, gesture), spot);
}

static void on_drag_update(ThSpaceTime *self, double across, double down)
{
    ThChart *chart = &self->chart;
    ThSpot shift = th_chart_spot(chart, across, down);
    ThArea lanes = self->lanes;

    if (self->drag.grip == TH_GRIP_NONE || (!chart->is_dragged && hypot(across, down) < LEAST_DRAG))
        return;
    chart->is_dragged = true;
    self->drag.to.x = CLAMP(self->drag.from.x + shift.x, lanes.x, lanes.x + lanes.width);
    switch (self->drag.grip) {
    case TH_GRIP_CURSOR:
        th_watch_seek(chart->watch, th_space_time_at(self, self->drag.to.x));
        break;
    case TH_GRIP_PAPER:
        th_space_time_show(self, self->drag.start - shift.x / lanes.width * self->span, self->span);
        th_space_time_scroll(self, self->drag.scroll - shift.y);
        break;
    case TH_GRIP_TIME_BAR:
        th_space_time_show(self, self->drag.start + shift.x / lanes.width * th_space_time_length(self),
                           self->span);
        break;
    case TH_GRIP_LANE_BAR:
        th_space_time_scroll(self,
                             self->drag.scroll + shift.y / lanes.height * th_space_time_lanes_height(self));
        break;
    default:
        gtk_widget_queue_draw(GTK_WIDGET(self->chart.view));
    }
}

static void on_drag_end(ThSpaceTime *self)
{
    if (self->chart.is_dragged && self->drag.grip == TH_GRIP_RANGE) {
        double left = fmin(self->drag.from.x, self->drag.to.x) - self->lanes.x;
        double width = fabs(self->drag.to.x - self->drag.from.x), pixel = self->span / self->lanes.width;
        if (width >= LEAST_DRAG)
            th_space_time_show(self, self->start + left * pixel, width * pixel);
    }
    self->drag.grip = TH_GRIP_NONE;
    self->chart.is_dragged = false;
    gtk_widget_queue_draw(GTK_WIDGET(self->chart.view));
}

static gboolean on_scroll(ThSpaceTime *self, double across, double down, GtkEventControllerScroll *controller)
{
    GdkModifierType modifiers =
        gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(controller));
    double step = gtk_event_controller_scroll_get_unit(controller) == GDK_SCROLL_UNIT_WHEEL ? WHEEL_STEP : 1;
    double x = th_chart_pointer(&self->chart).x;

    if (!th_chart_prepare(&self->chart))
        return FALSE;
    if (modifiers & GDK_SHIFT_MASK || fabs(across) > fabs(down))
        pan(self, (across + down) * step);
    else if (x < self->lanes.x || x > self->lane_bar.x)
        th_space_time_scroll(self, self->scroll + down * step);
    else
        th_space_time_zoom(self, pow(ZOOM_PER_STEP, -down * step / WHEEL_STEP), x);
    return TRUE;
}

static void on_pinch_begin(ThSpaceTime *self, GdkEventSequence *sequence, GtkGesture *gesture)
{
    double x = 0, y = 0;

    gtk_gesture_get_bounding_box_center(gesture, &x, &y);
    if (th_chart_prepare(&self->chart))
        take_hold(self, TH_GRIP_NONE, th_chart_spot(&self->chart, x, y));
}

static void on_pinch(ThSpaceTime *self, double scale)
{
    if (self->drag.span > 0 && th_chart_prepare(&self->chart))
        th_space_time_zoom(self, scale * self->span / self->drag.span, self->drag.from.x);
}

/* About the selected task or else the cursor, whichever is in view. */
static void zoom_by(ThSpaceTime *self, double factor)
{
    const ThWatch *watch = self->chart.watch;

    if (!th_chart_prepare(&self->chart))
        return;
    ThTime start =
        watch->focus.task == TH_NONE ? TH_NEVER : th_trace_task(watch->trace, watch->focus.task)->start;
    ThTime subject = th_space_time_sees(self, start, start) ? start : watch->cursor;
    th_space_time_zoom(self, factor,
                       th_space_time_sees(self, subject, subject) ? th_space_time_x(self, subject)
                                                                  : th_area_centre(self->lanes).x);
}

static void zoom_in(ThSpaceTime *self)
{
    zoom_by(self, ZOOM_PER_PRESS);
}

static void zoom_out(ThSpaceTime *self)
{
    zoom_by(self, 1 / ZOOM_PER_PRESS);
}

static void fit(ThSpaceTime *self)
{
    if (th_chart_prepare(&self->chart))
        th_space_time_show(self, 0, INFINITY);
}

/* The nearest task in the next lane, that way, to have any. */
static void select_across_lanes(ThSpaceTime *self, const ThTraceTask *selected, int sense)
{
    ThWatch *watch = self->chart.watch;
    int n_lanes = (int)watch->trace->lanes->len, task = TH_NONE;
    int lane = selected ? selected->lane + sense : sense > 0 ? 0 : n_lanes - 1;
    double x = selected ? th_area_centre(th_lanes_bar(self, watch->focus.task)).x
                        : th_space_time_x(self, watch->cursor);

    for (; task == TH_NONE && lane >= 0 && lane < n_lanes; lane += sense)
        task = th_lanes_task_near(self, lane, x, G_MAXDOUBLE);
    if (task != TH_NONE)
        th_watch_focus_task(watch, task);
}

static void select_along_lane(ThWatch *watch, const ThTraceTask *selected, int sense)
{
    int place = th_lane_seek(watch->trace, selected->lane, selected->start - 1), task;

    /* Tasks may end just as the next starts. */
    while ((task = th_lane_task(watch->trace, selected->lane, place)) != TH_NONE && task != watch->focus.task)
        place++;
    task = place + sense < 0 ? TH_NONE : th_lane_task(watch->trace, selected->lane, place + sense);
    if (task != TH_NONE)
        th_watch_focus_task(watch, task);
}

static bool press_arrow(ThSpaceTime *self, int across, int down, bool pans)
{
    ThWatch *watch = self->chart.watch;
    const ThTraceTask *task =
        watch->focus.task == TH_NONE ? NULL : th_trace_task(watch->trace, watch->focus.task);
    const ThTraceTask *selected = task && task->lane != TH_NONE ? task : NULL;

    if (pans) {
        pan(self, across * PAN_PER_PRESS * self->lanes.width);
        th_space_time_scroll(self, self->scroll + down * PAN_PER_PRESS * self->lanes.height);
    } else if (down != 0) {
        select_across_lanes(self, selected, down);
    } else if (selected) {
        select_along_lane(watch, selected, across);
    }
    return pans || down != 0 || selected;
}

bool th_space_time_press_key(ThChart *chart, guint key, GdkModifierType modifiers)
{
    ThSpaceTime *self = TH_SPACE_TIME(chart);
    ThWatch *watch = chart->watch;
    int across = (key == GDK_KEY_Right) - (key == GDK_KEY_Left),
        down = (key == GDK_KEY_Down) - (key == GDK_KEY_Up);
    gunichar letter = gdk_keyval_to_unicode(key);

    if (modifiers & ~GDK_SHIFT_MASK)
        return false;
    if (across != 0 || down != 0)
        return press_arrow(self, across, down, modifiers);
    if (letter == '+' || letter == '=')
        zoom_in(self);
    else if (letter == '-')
        zoom_out(self);
    else if (letter == '0')
        fit(self);
    else if (key == GDK_KEY_Return && watch->focus.task != TH_NONE)
        th_watch_seek(watch, th_trace_task(watch->trace, watch->focus.task)->start);
    else
        return false;
    return true;
}

static GtkWidget *add_tool(ThSpaceTime *self, const char *icon, const char *label, void (*use)(ThSpaceTime *))
{
    GtkWidget *button = th_icon_button_new(icon, label);

    gtk_widget_set_focus_on_click(button, FALSE);
    g_signal_connect_swapped(button, "clicked", G_CALLBACK(use), self);
    gtk_box_append(GTK_BOX(self->tools), button);
    return button;
}

void th_space_time_add_controls(ThChart *chart)
{
    ThSpaceTime *self = TH_SPACE_TIME(chart);
    GtkGesture *drag = gtk_gesture_drag_new(), *pinch = gtk_gesture_zoom_new();

    gtk_gesture_single_set_button(GTK_GESTURE_SINGLE(drag), 0);
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), self);
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(on_drag_end), self);
    th_chart_add_controller(chart, drag, "drag-begin", G_CALLBACK(on_drag_begin));
    g_signal_connect_swapped(pinch, "scale-changed", G_CALLBACK(on_pinch), self);
    th_chart_add_controller(chart, pinch, "begin", G_CALLBACK(on_pinch_begin));
    th_chart_add_controller(chart, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES),
                            "scroll", G_CALLBACK(on_scroll));

    self->tools = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
    gtk_widget_add_css_class(self->tools, "chart-tools");
    g_object_set(self->tools, "halign", GTK_ALIGN_END, "valign", GTK_ALIGN_START, "margin-end", 4, NULL);
    self->zoom_out = add_tool(self, "zoom-out-symbolic", _("Zoom Out"), zoom_out);
    self->zoom_in = add_tool(self, "zoom-in-symbolic", _("Zoom In"), zoom_in);
    self->fit = add_tool(self, "zoom-fit-best-symbolic", _("Show the Whole Run"), fit);
}
