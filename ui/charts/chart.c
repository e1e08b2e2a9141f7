/* The base class of the charts: when they are arranged and redrawn, and their pointer and keys. */
#include "charts/chart.h"

#include <glib/gi18n.h>

#define LEAST_WIDTH 160
#define LEAST_HEIGHT 120
#define CLASS_OF(chart) G_TYPE_INSTANCE_GET_CLASS(chart, TH_TYPE_CHART, ThChartClass)

G_DEFINE_ABSTRACT_TYPE(ThChart, th_chart, TH_TYPE_PAINTED_VIEW)

const ThColors *th_chart_colors(void)
{
    return th_colors(adw_style_manager_get_dark(adw_style_manager_get_default()));
}

static ThPen make_pen(ThChart *self, cairo_t *cr)
{
    return (ThPen){cr, th_chart_colors(), self->painted_view.texts,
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

ThSpot th_chart_pointer(const ThChart *self)
{
    return (ThSpot){self->painted_view.pointer.x, self->painted_view.pointer.y};
}

bool th_chart_is_pointed_at(const ThChart *self)
{
    return self->painted_view.is_hovered && !self->is_dragged && !self->tells_selection;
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
    th_painted_view_repaint(&self->painted_view);
}

bool th_chart_prepare(ThChart *self)
{
    graphene_size_t size = th_painted_view_size(&self->painted_view);

    self->is_arranged &= size.width == self->area.width && size.height == self->area.height;
    self->area = (ThArea){0, 0, size.width, size.height};
    if (self->watch->trace && !self->is_arranged) {
        ThPen pen = make_pen(self, NULL);
        CLASS_OF(self)->arrange(self, &pen);
        self->is_arranged = true;
    }
    return self->watch->trace;
}

static void paint_backdrop(ThPaintedView *painted_view, const ThPainter *painter)
{
    ThChart *self = TH_CHART(painted_view);
    g_auto(ThPen) pen = make_pen(self, gtk_snapshot_append_cairo(painter->snapshot, &painter->area));

    if (self->watch->trace)
        CLASS_OF(self)->draw_still(self, &pen);
    else
        th_pen_say(&pen, _("Nothing has run yet."), self->area);
}

static ThDetails *describe_selected_host(ThChart *self, ThSpot *spot)
{
    int host = self->watch->focus.host;

    if (host == TH_NONE)
        return NULL;
    *spot = CLASS_OF(self)->locate_host(self, host);
    return th_details_of_host(self->watch->trace, host, self->watch->cursor);
}

static void draw_details(ThChart *self, GtkSnapshot *snapshot)
{
    g_autoptr(GPtrArray) details = NULL;
    ThSpot spot = th_chart_pointer(self);

    if (self->tells_selection)
        details = CLASS_OF(self)->describe_selection(self, &spot);
    else if (th_chart_is_pointed_at(self))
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

    GTK_WIDGET_CLASS(th_chart_parent_class)->snapshot(widget, snapshot);
    if (!has_trace || self->area.width < 1 || self->area.height < 1)
        return;
    self->tells_selection &= gtk_widget_has_focus(widget) &&
                             graphene_point_equal(&self->pointer_at_key, &self->painted_view.pointer);
    if (CLASS_OF(self)->draw_moving)
        CLASS_OF(self)->draw_moving(self, snapshot);
    for (GtkWidget *child = gtk_widget_get_first_child(widget); child;
         child = gtk_widget_get_next_sibling(child))
        gtk_widget_snapshot_child(widget, child, snapshot);
    draw_details(self, snapshot);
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
    if (memcmp(&focus, &self->watch->focus, sizeof focus) != 0) {
        self->tells_selection = true;
        self->pointer_at_key = self->painted_view.pointer;
    }
    return TRUE;
}

static void on_released(ThChart *self, int count, double x, double y)
{
    gtk_widget_grab_focus(GTK_WIDGET(self));
    self->tells_selection = false;
    if (CLASS_OF(self)->click && !self->is_dragged && th_chart_prepare(self))
        CLASS_OF(self)->click(self, th_chart_spot(self, x, y));
}

static void th_chart_measure(GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                             int *natural, int *minimum_baseline, int *natural_baseline)
{
    *minimum = orientation == GTK_ORIENTATION_HORIZONTAL ? LEAST_WIDTH : LEAST_HEIGHT;
    *natural = 2 * *minimum;
}

static void th_chart_class_init(ThChartClass *class)
{
    GtkWidgetClass *widget_class = GTK_WIDGET_CLASS(class);

    widget_class->measure = th_chart_measure;
    widget_class->snapshot = th_chart_snapshot;
    class->parent_class.paint_backdrop = paint_backdrop;
    class->describe_selection = describe_selected_host;
    class->press_key = select_host_by_key;
}

static void th_chart_init(ThChart *self)
{
    th_painted_view_add_controller(&self->painted_view, gtk_gesture_click_new(), "released",
                                   G_CALLBACK(on_released));
    th_painted_view_add_controller(&self->painted_view, gtk_event_controller_key_new(), "key-pressed",
                                   G_CALLBACK(on_key));
    g_signal_connect(self, "state-flags-changed", G_CALLBACK(gtk_widget_queue_draw), NULL);
}

GtkWidget *th_chart_new(GType type, ThWatch *watch, const char *name, const char *label)
{
    ThChart *self = th_painted_view_new(type, watch, name, label);

    self->watch = watch;
    g_signal_connect_object(watch, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
    return GTK_WIDGET(self);
}
