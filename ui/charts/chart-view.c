/* The widget that shows a chart, and gives it the pointer and the keys. */
#include "charts/chart.h"

#include <glib/gi18n.h>

#define LEAST_WIDTH 160
#define LEAST_HEIGHT 120
#define CLASS_OF(chart) G_TYPE_INSTANCE_GET_CLASS(chart, TH_TYPE_CHART, ThChartClass)

G_DECLARE_FINAL_TYPE(ThChartView, th_chart_view, TH, CHART_VIEW, ThPaintedView)

struct _ThChartView {
    ThPaintedView painted_view;
    ThChart *chart;
};

G_DEFINE_FINAL_TYPE(ThChartView, th_chart_view, TH_TYPE_PAINTED_VIEW)

static void paint_backdrop(ThPaintedView *painted_view, const ThPainter *painter)
{
    ThChart *chart = TH_CHART_VIEW(painted_view)->chart;
    g_auto(ThPen) pen = th_chart_pen_for(chart, gtk_snapshot_append_cairo(painter->snapshot, &painter->area));

    if (chart->watch->trace)
        CLASS_OF(chart)->draw_still(chart, &pen);
    else
        th_pen_say(&pen, _("Nothing has run yet."), chart->area);
}

static void draw_details(ThChart *chart, GtkSnapshot *snapshot)
{
    g_autoptr(GPtrArray) details = NULL;
    ThSpot spot = th_chart_pointer(chart);

    if (chart->tells_selection)
        details = CLASS_OF(chart)->describe_selection(chart, &spot);
    else if (th_chart_is_pointed_at(chart))
        details = CLASS_OF(chart)->describe(chart, spot);
    if (!details)
        return;

    ThPen measurer = th_chart_pen_for(chart, NULL);
    ThArea area = th_details_place(details, &measurer, spot, th_area_inset(chart->area, 2));
    g_auto(ThPen) pen = th_chart_pen(chart, snapshot, th_area_inset(area, -1));
    th_details_draw(details, &pen, area);
}

static void th_chart_view_snapshot(GtkWidget *widget, GtkSnapshot *snapshot)
{
    ThChart *chart = TH_CHART_VIEW(widget)->chart;
    bool has_trace = th_chart_prepare(chart);

    th_texts_sweep(chart->texts);
    GTK_WIDGET_CLASS(th_chart_view_parent_class)->snapshot(widget, snapshot);
    if (!has_trace || chart->area.width < 1 || chart->area.height < 1)
        return;
    chart->tells_selection &=
        gtk_widget_has_focus(widget) && graphene_point_equal(&chart->pointer_at_key, &chart->view->pointer);
    if (CLASS_OF(chart)->draw_moving)
        CLASS_OF(chart)->draw_moving(chart, snapshot);
    draw_details(chart, snapshot);
}

static gboolean on_key(ThChart *chart, guint key, guint code, GdkModifierType modifiers)
{
    ThFocus focus = chart->watch->focus;

    if (!th_chart_prepare(chart))
        return FALSE;
    if (key == GDK_KEY_Escape && (focus.step != TH_NONE || focus.host != TH_NONE)) {
        th_watch_set_focus(chart->watch, TH_NO_FOCUS);
        return TRUE;
    }
    if (!CLASS_OF(chart)->press_key(chart, key, modifiers & gtk_accelerator_get_default_mod_mask()))
        return FALSE;
    if (memcmp(&focus, &chart->watch->focus, sizeof focus) != 0) {
        chart->tells_selection = true;
        chart->pointer_at_key = chart->view->pointer;
    }
    return TRUE;
}

static void on_released(ThChart *chart, int count, double x, double y)
{
    gtk_widget_grab_focus(GTK_WIDGET(chart->view));
    chart->tells_selection = false;
    if (CLASS_OF(chart)->click && !chart->is_dragged && th_chart_prepare(chart))
        CLASS_OF(chart)->click(chart, th_chart_spot(chart, x, y));
}

static void th_chart_view_measure(GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                                  int *natural, int *minimum_baseline, int *natural_baseline)
{
    *minimum = orientation == GTK_ORIENTATION_HORIZONTAL ? LEAST_WIDTH : LEAST_HEIGHT;
    *natural = 2 * *minimum;
}

/* The chart must not hear from the watch once the widgets around this one are gone. */
static void th_chart_view_dispose(GObject *object)
{
    ThChart *chart = TH_CHART_VIEW(object)->chart;

    g_signal_handlers_disconnect_by_data(chart->watch, chart);
    G_OBJECT_CLASS(th_chart_view_parent_class)->dispose(object);
}

static void th_chart_view_finalize(GObject *object)
{
    ThChart *chart = TH_CHART_VIEW(object)->chart;

    G_OBJECT_CLASS(th_chart_view_parent_class)->finalize(object);
    chart->view = NULL;
    g_object_unref(chart);
}

static void th_chart_view_class_init(ThChartViewClass *class)
{
    G_OBJECT_CLASS(class)->dispose = th_chart_view_dispose;
    G_OBJECT_CLASS(class)->finalize = th_chart_view_finalize;
    GTK_WIDGET_CLASS(class)->measure = th_chart_view_measure;
    GTK_WIDGET_CLASS(class)->snapshot = th_chart_view_snapshot;
    class->parent_class.paint_backdrop = paint_backdrop;
}

static void th_chart_view_init(ThChartView *self)
{
    g_signal_connect(self, "state-flags-changed", G_CALLBACK(gtk_widget_queue_draw), NULL);
}

void th_chart_add_controller(ThChart *self, void *controller, const char *signal, GCallback handler)
{
    g_signal_connect_swapped(controller, signal, handler, self);
    gtk_widget_add_controller(GTK_WIDGET(self->view), controller);
}

GtkWidget *th_chart_view_new(void *chart, const char *name, const char *label)
{
    ThChartView *self = th_painted_view_new(th_chart_view_get_type(), TH_CHART(chart)->watch, name, label);

    self->chart = chart;
    self->chart->view = &self->painted_view;
    th_chart_add_controller(chart, gtk_gesture_click_new(), "released", G_CALLBACK(on_released));
    th_chart_add_controller(chart, gtk_event_controller_key_new(), "key-pressed", G_CALLBACK(on_key));
    if (CLASS_OF(chart)->attach)
        CLASS_OF(chart)->attach(chart);
    return GTK_WIDGET(self);
}

ThChart *th_chart_within(GtkWidget *widget)
{
    ThChart *chart = TH_IS_CHART_VIEW(widget) ? TH_CHART_VIEW(widget)->chart : NULL;

    for (GtkWidget *child = gtk_widget_get_first_child(widget); child && !chart;
         child = gtk_widget_get_next_sibling(child))
        chart = gtk_widget_get_visible(child) && gtk_widget_get_child_visible(child) ? th_chart_within(child)
                                                                                     : NULL;
    return chart;
}
