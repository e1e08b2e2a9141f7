/* The base class of the charts: when they are arranged, their units, and drawing one to a file. */
#include "charts/chart.h"

#include "canvas/export.h"

#include <glib/gi18n.h>

#define CLASS_OF(chart) G_TYPE_INSTANCE_GET_CLASS(chart, TH_TYPE_CHART, ThChartClass)

G_DEFINE_ABSTRACT_TYPE(ThChart, th_chart, G_TYPE_OBJECT)

ThPen th_chart_pen_for(const ThChart *self, cairo_t *cr)
{
    return (ThPen){cr, self->colors, self->texts, self->watch->text_scale * self->density};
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
    return self->view ? (ThSpot){self->view->pointer.x, self->view->pointer.y} : (ThSpot){0};
}

bool th_chart_is_pointed_at(const ThChart *self)
{
    return self->view && self->view->is_hovered && !self->is_dragged && !self->tells_selection;
}

ThPen th_chart_pen(ThChart *self, GtkSnapshot *snapshot, ThArea area)
{
    graphene_rect_t bounds = to_widget(self, area);
    cairo_t *cr = gtk_snapshot_append_cairo(snapshot, &bounds);

    cairo_scale(cr, self->watch->text_scale, self->watch->text_scale);
    return th_chart_pen_for(self, cr);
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
    if (self->view)
        th_painted_view_repaint(self->view);
}

void th_chart_set_page(ThChart *self, double width, double height, bool dark)
{
    self->is_arranged &= width == self->area.width && height == self->area.height;
    self->area = (ThArea){0, 0, width, height};
    self->colors = th_run_colors(dark);
    self->density = self->view ? gtk_widget_get_scale_factor(GTK_WIDGET(self->view)) : TH_PNG_DENSITY;
}

bool th_chart_prepare(ThChart *self)
{
    if (self->view) {
        graphene_size_t size = th_painted_view_size(self->view);
        th_chart_set_page(self, size.width, size.height,
                          adw_style_manager_get_dark(adw_style_manager_get_default()));
    }
    if (self->watch->trace && !self->is_arranged) {
        ThPen pen = th_chart_pen_for(self, NULL);
        CLASS_OF(self)->arrange(self, &pen);
        self->is_arranged = true;
    }
    return self->watch->trace;
}

bool th_chart_export(ThChart *self, const char *path, GError **error)
{
    GtkSnapshot *snapshot = gtk_snapshot_new();

    if (th_chart_prepare(self)) {
        ThPen pen = th_chart_pen(self, snapshot, self->area);
        CLASS_OF(self)->draw_still(self, &pen);
        th_pen_clear(&pen);
        if (CLASS_OF(self)->draw_moving)
            CLASS_OF(self)->draw_moving(self, snapshot);
    }
    return th_export_snapshot(snapshot, to_widget(self, self->area), &self->colors->background, path, error);
}

static ThDetails *describe_selected_host(ThChart *self, ThSpot *spot)
{
    int host = self->watch->focus.host;

    if (host == TH_NONE || !CLASS_OF(self)->locate_host)
        return NULL;
    *spot = CLASS_OF(self)->locate_host(self, host);
    return th_details_of_host(self->watch->trace, host, self->watch->cursor);
}

static void on_changed(ThChart *self, guint changes)
{
    if (CLASS_OF(self)->changed)
        CLASS_OF(self)->changed(self, changes);
    if (changes & ~(TH_WATCH_CURSOR | TH_WATCH_SOUGHT | TH_WATCH_BREAKPOINTS))
        th_chart_invalidate(self);
    if (self->view)
        gtk_widget_queue_draw(GTK_WIDGET(self->view));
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

static void th_chart_finalize(GObject *object)
{
    g_object_unref(TH_CHART(object)->watch);
    th_texts_free(TH_CHART(object)->texts);
    G_OBJECT_CLASS(th_chart_parent_class)->finalize(object);
}

static void th_chart_class_init(ThChartClass *class)
{
    G_OBJECT_CLASS(class)->finalize = th_chart_finalize;
    class->describe_selection = describe_selected_host;
    class->press_key = select_host_by_key;
}

static void th_chart_init(ThChart *self)
{
    self->texts = th_texts_new();
}

void *th_chart_new(GType type, ThWatch *watch)
{
    ThChart *self = g_object_new(type, NULL);

    self->watch = g_object_ref(watch);
    g_signal_connect_object(watch, "changed", G_CALLBACK(on_changed), self, G_CONNECT_SWAPPED);
    return self;
}
