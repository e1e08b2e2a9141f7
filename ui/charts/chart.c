#include "charts/chart.h"

#include "panels/widgets.h"

#include <glib/gi18n.h>

#define LEAST_WIDTH 160
#define LEAST_HEIGHT 120
#define CLASS_OF(chart) G_TYPE_INSTANCE_GET_CLASS(chart, TH_TYPE_CHART, ThChartClass)

G_DEFINE_ABSTRACT_TYPE(ThChart, th_chart, GTK_TYPE_WIDGET)

const ThColors *th_chart_colors(void)
{
    return th_colors(adw_style_manager_get_dark(adw_style_manager_get_default()));
}

static ThPen make_pen(ThChart *self, cairo_t *cr)
{
    return (ThPen){cr, th_chart_colors(), self->texts,
                   self->watch->text_scale * gtk_widget_get_scale_factor(GTK_WIDGET(self))};
}

static graphene_rect_t to_widget(const ThChart *self, ThArea area)
{
    double scale = self->watch->text_scale;
    double x = round(area.x * scale), y = round(area.y * scale);

    return GRAPHENE_RECT_INIT(x, y, round((area.x + area.width) * scale) - x,
                              round((area.y + area.height) * scale) - y);
}

ThSpot th_chart_spot(const ThChart *self, double x, double y)
{
    return (ThSpot){x / self->watch->text_scale, y / self->watch->text_scale};
}

ThPen th_chart_pen(ThChart *self, GtkSnapshot *snapshot, ThArea area)
{
    graphene_rect_t bounds = to_widget(self, area);
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &bounds);

    cairo_scale(cr, self->watch->text_scale, self->watch->text_scale);
    return make_pen(self, cr);
}

void th_chart_tint(const ThChart *self, GtkSnapshot *snapshot, ThArea area, GdkRGBA colour)
{
    graphene_rect_t bounds = to_widget(self, area);

    if (area.width > 0 && area.height > 0)
        gtk_snapshot_append_color(snapshot, &colour, &bounds);
}

void th_chart_invalidate(ThChart *self)
{
    self->is_arranged = false;
    g_clear_object(&self->still);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

bool th_chart_prepare(ThChart *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    ThSpot size = th_chart_spot(self, gtk_widget_get_width(widget), gtk_widget_get_height(widget));

    self->area = (ThArea){0, 0, size.x, size.y};
    if (self->watch->trace && !self->is_arranged) {
        ThPen pen = make_pen(self, NULL);
        CLASS_OF(self)->arrange(self, &pen);
        self->is_arranged = true;
    }
    return self->watch->trace;
}

static GdkTexture *draw_still(ThChart *self)
{
    GtkWidget *widget = GTK_WIDGET(self);
    int width = gtk_widget_get_width(widget) * gtk_widget_get_scale_factor(widget);
    int height = gtk_widget_get_height(widget) * gtk_widget_get_scale_factor(widget);
    cairo_surface_t *surface = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, height);
    gsize stride = (gsize)cairo_image_surface_get_stride(surface);
    g_auto(ThPen) pen = make_pen(self, cairo_create(surface));

    cairo_scale(pen.cr, pen.density, pen.density);
    th_pen_fill(&pen, self->area, 0, pen.colors->background);
    if (self->watch->trace)
        CLASS_OF(self)->draw_still(self, &pen);
    else
        th_pen_say(&pen, _("Nothing has run yet."), self->area);
    cairo_surface_flush(surface);

    g_autoptr(GBytes) pixels =
        g_bytes_new_with_free_func(cairo_image_surface_get_data(surface), stride * height,
                                   (GDestroyNotify)cairo_surface_destroy, surface);
    return gdk_memory_texture_new(width, height, GDK_MEMORY_DEFAULT, pixels, stride);
}

static void draw_details(ThChart *self, GtkSnapshot *snapshot)
{
    g_autoptr(GPtrArray) details = NULL;
    ThSpot spot = self->pointer;

    if (self->tells_selection && gtk_widget_has_focus(GTK_WIDGET(self)))
        details = CLASS_OF(self)->describe_selection(self, &spot);
    else if (self->is_hovered && !self->is_dragged)
        details = CLASS_OF(self)->describe(self, spot);
    if (!details)
        return;

    ThPen measurer = make_pen(self, NULL);
    ThArea area = th_details_place(details, &measurer, spot, th_area_inset(self->area, 2));
    g_auto(ThPen) pen = th_chart_pen(self, snapshot, th_area_inset(area, -1));
    th_details_draw(details, &pen, area);
}

static void th_chart_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    ThChart *self = TH_CHART(widget);
    bool has_trace = th_chart_prepare(self);
    graphene_rect_t bounds = to_widget(self, self->area);

    if (bounds.size.width < 1 || bounds.size.height < 1)
        return;
    if (!self->still)
        self->still = draw_still(self);
    gtk_snapshot_append_texture(snapshot, self->still, &bounds);
    if (has_trace)
        CLASS_OF(self)->draw_moving(self, snapshot);
    GTK_WIDGET_CLASS(th_chart_parent_class)->snapshot(widget, snapshot);
    if (has_trace)
        draw_details(self, snapshot);
    if (gtk_widget_has_visible_focus(widget)) {
        g_auto(ThPen) pen = th_chart_pen(self, snapshot, self->area);
        th_pen_outline(&pen, self->area, 0, th_faded(pen.colors->accent, 0.5), 2);
    }
    th_texts_sweep(self->texts);
}

static void on_changed(ThChart *self, guint changes)
{
    if (CLASS_OF(self)->changed)
        CLASS_OF(self)->changed(self, changes);
    if (changes & ~(TH_WATCH_CURSOR | TH_WATCH_SOUGHT | TH_WATCH_BREAKPOINTS))
        th_chart_invalidate(self);
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

void th_chart_toggle_host(ThChart *self, int host)
{
    ThFocus focus = self->watch->focus;
    bool is_selected = focus.host == host && focus.step == TH_NONE;

    th_watch_set_focus(self->watch, (ThFocus){TH_NONE, is_selected ? TH_NONE : host, TH_NONE});
}

bool th_chart_host_matches(const ThChart *self, int host)
{
    return self->watch->focus.host == TH_NONE || self->watch->focus.host == host;
}

static bool select_host_by_key(ThChart *self, guint key, GdkModifierType modifiers)
{
    int n_hosts = (int)self->watch->trace->hosts->len, host = self->watch->focus.host;

    if (modifiers)
        return false;
    if (key == GDK_KEY_Down)
        host = (host + 1) % n_hosts;
    else if (key == GDK_KEY_Up)
        host = (host > 0 ? host : n_hosts) - 1;
    else
        return false;
    th_watch_set_focus(self->watch, (ThFocus){TH_NONE, host, TH_NONE});
    return true;
}

static gboolean on_key(ThChart *self, guint key, guint code, GdkModifierType modifiers)
{
    ThFocus focus = self->watch->focus;

    if (!th_chart_prepare(self))
        return FALSE;
    if (key == GDK_KEY_Escape && (focus.step != TH_NONE || focus.host != TH_NONE)) {
        th_watch_set_focus(self->watch, TH_NO_FOCUS);
        return TRUE;
    }
    if (!CLASS_OF(self)->press_key(self, key, modifiers & gtk_accelerator_get_default_mod_mask()))
        return FALSE;
    self->tells_selection |= memcmp(&focus, &self->watch->focus, sizeof focus) != 0;
    return TRUE;
}

static void on_motion(ThChart *self, double x, double y)
{
    ThSpot spot = th_chart_spot(self, x, y);

    /* GTK repeats the last motion whenever something is laid out. */
    if (self->is_hovered && spot.x == self->pointer.x && spot.y == self->pointer.y)
        return;
    self->pointer = spot;
    self->is_hovered = true;
    self->tells_selection = false;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_leave(ThChart *self)
{
    self->is_hovered = false;
    gtk_widget_queue_draw(GTK_WIDGET(self));
}

static void on_released(ThChart *self, int count, double x, double y)
{
    gtk_widget_grab_focus(GTK_WIDGET(self));
    if (!self->is_dragged && th_chart_prepare(self))
        CLASS_OF(self)->click(self, th_chart_spot(self, x, y));
}

void *th_chart_listen(ThChart *self, void *controller, const char *signal, GCallback handler)
{
    g_signal_connect_swapped(controller, signal, handler, self);
    gtk_widget_add_controller(GTK_WIDGET(self), controller);
    return controller;
}

static void th_chart_measure(GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                             int *natural, int *minimum_baseline, int *natural_baseline)
{
    *minimum = orientation == GTK_ORIENTATION_HORIZONTAL ? LEAST_WIDTH : LEAST_HEIGHT;
    *natural = 2 * *minimum;
}

static void th_chart_size_allocate(GtkWidget *widget, int width, int height, int baseline)
{
    ThChart *self = TH_CHART(widget);
    int scale = gtk_widget_get_scale_factor(widget);

    if (!self->still || gdk_texture_get_width(self->still) != width * scale ||
        gdk_texture_get_height(self->still) != height * scale)
        th_chart_invalidate(self);
}

static void th_chart_finalize(GObject *object)
{
    ThChart *self = TH_CHART(object);

    g_clear_object(&self->still);
    g_object_unref(self->watch);
    th_texts_free(self->texts);
    G_OBJECT_CLASS(th_chart_parent_class)->finalize(object);
}

static void th_chart_class_init(ThChartClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = th_chart_finalize;
    widget_class->measure = th_chart_measure;
    widget_class->size_allocate = th_chart_size_allocate;
    widget_class->snapshot = th_chart_snapshot;
    class->press_key = select_host_by_key;
}

static void th_chart_init(ThChart *self)
{
    self->texts = th_texts_new();
    g_signal_connect_swapped(
        th_chart_listen(self, gtk_event_controller_motion_new(), "motion", G_CALLBACK(on_motion)), "leave",
        G_CALLBACK(on_leave), self);
    th_chart_listen(self, gtk_gesture_click_new(), "released", G_CALLBACK(on_released));
    th_chart_listen(self, gtk_event_controller_key_new(), "key-pressed", G_CALLBACK(on_key));
    g_signal_connect(self, "notify::scale-factor", G_CALLBACK(th_chart_invalidate), NULL);
    g_signal_connect(self, "state-flags-changed", G_CALLBACK(gtk_widget_queue_draw), NULL);
    g_signal_connect_object(adw_style_manager_get_default(), "notify::dark", G_CALLBACK(th_chart_invalidate),
                            self, G_CONNECT_SWAPPED);
}

GtkWidget *th_chart_new(GType type, ThWatch *watch, const char *name, const char *label)
{
    ThChart *self = g_object_new(type, "name", name, "focusable", TRUE, "hexpand", TRUE, "vexpand", TRUE,
                                 "overflow", GTK_OVERFLOW_HIDDEN, NULL);

    self->watch = g_object_ref(watch);
    g_signal_connect_object(watch, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
    th_set_accessible_label(GTK_WIDGET(self), label);
    return GTK_WIDGET(self);
}
