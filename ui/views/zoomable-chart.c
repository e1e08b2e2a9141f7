/* Zooming and panning a chart, and mapping between its units and the subject's. */
#include "views/zoomable-chart.h"

#include "panels/widgets.h"

#include <glib/gi18n.h>

#define ZOOM_PER_PRESS 1.5
#define ZOOM_PER_NOTCH 1.2
#define PAN_STEP 48
#define LEAST_DRAG 4
/* It can always be enlarged this much, and past its fitted size by the same factor. */
#define MOST_ZOOM 4

G_DEFINE_ABSTRACT_TYPE(ThZoomableChart, th_zoomable_chart, TH_TYPE_CHART)

ThSpot th_zoomable_chart_to_subject(const ThZoomableChart *self, ThSpot spot)
{
    return (ThSpot){(spot.x - self->origin.x) / self->zoom, (spot.y - self->origin.y) / self->zoom};
}

ThSpot th_zoomable_chart_to_chart(const ThZoomableChart *self, ThSpot point)
{
    return (ThSpot){self->origin.x + point.x * self->zoom, self->origin.y + point.y * self->zoom};
}

ThArea th_zoomable_chart_view(const ThZoomableChart *self)
{
    ThSpot corner = th_zoomable_chart_to_subject(self, (ThSpot){self->window.x, self->window.y});

    return (ThArea){corner.x, corner.y, self->window.width / self->zoom, self->window.height / self->zoom};
}

ThPen th_zoomable_chart_enter(const ThZoomableChart *self, const ThPen *pen)
{
    ThPen inner = *pen;

    th_pen_clip(pen, self->window);
    cairo_translate(pen->cr, round(self->origin.x * pen->density) / pen->density,
                    round(self->origin.y * pen->density) / pen->density);
    cairo_scale(pen->cr, self->zoom, self->zoom);
    inner.density *= self->zoom;
    return inner;
}

double th_zoom_to_fit(ThArea window, ThArea subject)
{
    return fmin(fmax(window.width, 1) / subject.width, fmax(window.height, 1) / subject.height);
}

/* Along one axis: in the middle of the window if it is smaller, and otherwise covering it. */
static double confine(double origin, double start, double length, double window_start, double window_length)
{
    double spare = window_length - length, flush = window_start - start;

    return spare >= 0 ? flush + spare / 2 : CLAMP(origin, flush + spare, flush);
}

void th_zoomable_chart_arrange(ThZoomableChart *self, ThArea window, ThArea subject, double most_fitted)
{
    self->window = window;
    self->subject = subject;
    self->fitted_zoom = fmin(th_zoom_to_fit(window, subject), most_fitted);
    self->most_zoom = MOST_ZOOM * most_fitted;
    self->zoom =
        self->keeps_fitted ? self->fitted_zoom : CLAMP(self->zoom, self->fitted_zoom, self->most_zoom);
    self->origin.x =
        confine(self->origin.x, subject.x * self->zoom, subject.width * self->zoom, window.x, window.width);
    self->origin.y =
        confine(self->origin.y, subject.y * self->zoom, subject.height * self->zoom, window.y, window.height);
}

void th_zoomable_chart_fit(ThZoomableChart *self)
{
    self->keeps_fitted = true;
    th_chart_invalidate(&self->chart);
}

static void pan(ThZoomableChart *self, double across, double down)
{
    if (self->keeps_fitted || (across == 0 && down == 0))
        return;
    self->origin.x -= across;
    self->origin.y -= down;
    th_chart_invalidate(&self->chart);
}

static void zoom_at(ThZoomableChart *self, double factor, ThSpot spot)
{
    if (!th_chart_prepare(&self->chart))
        return;

    ThSpot point = th_zoomable_chart_to_subject(self, spot);
    self->zoom = CLAMP(self->zoom * factor, self->fitted_zoom, self->most_zoom);
    self->origin = (ThSpot){spot.x - point.x * self->zoom, spot.y - point.y * self->zoom};
    self->keeps_fitted = self->zoom <= self->fitted_zoom;
    th_chart_invalidate(&self->chart);
}

static void zoom_in(ThZoomableChart *self)
{
    zoom_at(self, ZOOM_PER_PRESS, th_area_centre(self->window));
}

static void zoom_out(ThZoomableChart *self)
{
    zoom_at(self, 1 / ZOOM_PER_PRESS, th_area_centre(self->window));
}

void th_zoomable_chart_reveal(ThZoomableChart *self, ThArea part)
{
    ThArea view = th_zoomable_chart_view(self);
    ThSpot before = {part.x - view.x, part.y - view.y};

    pan(self, self->zoom * fmin(before.x, fmax(before.x + part.width - view.width, 0)),
        self->zoom * fmin(before.y, fmax(before.y + part.height - view.height, 0)));
}

bool th_zoomable_chart_press_key(ThChart *chart, guint key, GdkModifierType modifiers)
{
    ThZoomableChart *self = TH_ZOOMABLE_CHART(chart);
    int across = (key == GDK_KEY_Right) - (key == GDK_KEY_Left),
        down = (key == GDK_KEY_Down) - (key == GDK_KEY_Up);

    if (key == GDK_KEY_plus || key == GDK_KEY_equal || key == GDK_KEY_KP_Add)
        zoom_in(self);
    else if (key == GDK_KEY_minus || key == GDK_KEY_KP_Subtract)
        zoom_out(self);
    else if (key == GDK_KEY_0 || (key == GDK_KEY_Home && !modifiers))
        th_zoomable_chart_fit(self);
    else if ((across || down) && modifiers == GDK_ALT_MASK)
        pan(self, across * PAN_STEP, down * PAN_STEP);
    else
        return false;
    return true;
}

static gboolean on_scroll(ThZoomableChart *self, double across, double down,
                          GtkEventControllerScroll *controller)
{
    GdkModifierType held = gtk_event_controller_get_current_event_state(GTK_EVENT_CONTROLLER(controller));
    double step = gtk_event_controller_scroll_get_unit(controller) == GDK_SCROLL_UNIT_WHEEL ? PAN_STEP : 1;

    if (held & GDK_CONTROL_MASK)
        zoom_at(self, pow(ZOOM_PER_NOTCH, -down * step / PAN_STEP), th_chart_pointer(&self->chart));
    else if (held & GDK_SHIFT_MASK)
        pan(self, down * step, across * step);
    else
        pan(self, across * step, down * step);
    return TRUE;
}

static void on_drag_begin(ThZoomableChart *self)
{
    self->origin_before_drag = self->origin;
}

static void on_drag_update(ThZoomableChart *self, double across, double down, GtkGesture *gesture)
{
    ThSpot shift = th_chart_spot(&self->chart, across, down), start = self->origin_before_drag;

    if (!self->chart.is_dragged && hypot(across, down) < LEAST_DRAG)
        return;
    self->chart.is_dragged = true;
    gtk_gesture_set_state(gesture, GTK_EVENT_SEQUENCE_CLAIMED);
    gtk_widget_set_cursor_from_name(GTK_WIDGET(self->chart.view), self->keeps_fitted ? NULL : "grabbing");
    pan(self, self->origin.x - start.x - shift.x, self->origin.y - start.y - shift.y);
}

static void on_drag_end(ThZoomableChart *self)
{
    self->chart.is_dragged = false;
    gtk_widget_set_cursor(GTK_WIDGET(self->chart.view), NULL);
}

static void on_pinch_begin(ThZoomableChart *self)
{
    self->zoom_before_pinch = self->zoom;
}

static void on_pinch(ThZoomableChart *self, double scale)
{
    zoom_at(self, self->zoom_before_pinch * scale / self->zoom, th_chart_pointer(&self->chart));
}

static void attach(ThChart *chart)
{
    GtkGesture *drag = g_object_new(GTK_TYPE_GESTURE_DRAG, "button", 0, NULL),
               *pinch = gtk_gesture_zoom_new();

    th_chart_add_controller(chart, drag, "drag-begin", G_CALLBACK(on_drag_begin));
    g_signal_connect_swapped(drag, "drag-update", G_CALLBACK(on_drag_update), chart);
    g_signal_connect_swapped(drag, "drag-end", G_CALLBACK(on_drag_end), chart);
    th_chart_add_controller(chart, pinch, "begin", G_CALLBACK(on_pinch_begin));
    g_signal_connect_swapped(pinch, "scale-changed", G_CALLBACK(on_pinch), chart);
    th_chart_add_controller(chart, gtk_event_controller_scroll_new(GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES),
                            "scroll", G_CALLBACK(on_scroll));
}

static void th_zoomable_chart_class_init(ThZoomableChartClass *class)
{
    class->attach = attach;
    class->press_key = th_zoomable_chart_press_key;
}

static void th_zoomable_chart_init(ThZoomableChart *self)
{
    self->zoom = 1;
    self->keeps_fitted = true;
}

static GtkWidget *new_button(ThZoomableChart *self, const char *icon, const char *label,
                             void (*clicked)(ThZoomableChart *))
{
    GtkWidget *button = th_icon_button_new(icon, label);

    gtk_widget_set_focusable(button, FALSE);
    g_signal_connect_object(button, "clicked", G_CALLBACK(clicked), self, G_CONNECT_SWAPPED);
    return button;
}

GtkWidget *th_zoomable_view_new(void *chart, const char *name, const char *label)
{
    ThZoomableChart *self = chart;
    GtkWidget *overlay = g_object_new(GTK_TYPE_OVERLAY, "child", th_chart_view_new(chart, name, label), NULL);
    GtkWidget *buttons = th_box_of(
        GTK_ORIENTATION_HORIZONTAL, 0, new_button(self, "zoom-out-symbolic", _("Zoom Out"), zoom_out),
        new_button(self, "zoom-in-symbolic", _("Zoom In"), zoom_in),
        new_button(self, "zoom-fit-best-symbolic", _("Fit"), th_zoomable_chart_fit), NULL);

    g_object_set(th_padded(buttons, 2), "halign", GTK_ALIGN_END, "valign", GTK_ALIGN_END, NULL);
    gtk_widget_add_css_class(buttons, "chart-tools");
    gtk_overlay_add_overlay(GTK_OVERLAY(overlay), buttons);
    return overlay;
}
