/* The network view's widget and its caption. */
#include "charts/charts.h"
#include "charts/network.h"

#include <glib/gi18n.h>

/* The weight of the latest move in the cursor's pace. */
#define SMOOTHING 0.1

G_DEFINE_FINAL_TYPE(ThNetworkView, th_network_view, TH_TYPE_HOST_CHART)

static void changed(ThChart *chart, ThWatchChange changes)
{
    ThNetworkView *self = TH_NETWORK_VIEW(chart);
    gint64 now = g_get_monotonic_time();
    double seconds = (double)(now - self->last_moved) / G_USEC_PER_SEC;

    if (!(changes & TH_WATCH_CURSOR))
        return;
    if (changes & (TH_WATCH_SOUGHT | TH_WATCH_TRACE)) {
        self->pace = 0;
    } else if (seconds > 0 && seconds < 1) {
        double pace = fabs((double)(chart->watch->cursor - self->last_cursor)) / fmax(seconds, 0.01);
        self->pace += (pace - self->pace) * (self->pace > 0 ? SMOOTHING : 1);
    }
    self->last_cursor = chart->watch->cursor;
    self->last_moved = now;
}

static void arrange(ThChart *chart, const ThPen *pen)
{
    ThNetworkView *self = TH_NETWORK_VIEW(chart);

    th_network_place_hosts(self, th_host_chart_room(chart));
    th_network_scale_links(self);
}

/* Until there are links, dotted spokes show that the hosts could reach each other. */
static void draw_idle_network(const ThNetworkView *self, const ThPen *pen)
{
    ThSpot hub = th_area_centre(th_host_chart_room(&self->base.chart));

    for (guint host = 0; host < self->cards->len; host++) {
        ThSpot port = g_array_index(self->cards, ThHostCard, host).port;
        cairo_move_to(pen->cr, port.x, port.y);
        cairo_line_to(pen->cr, hub.x, hub.y);
    }
    cairo_set_dash(pen->cr, (double[]){2, 4}, 2, 0);
    th_pen_stroke(pen, th_faded(&pen->colors->wire, 0.6F), 1);
    cairo_set_dash(pen->cr, NULL, 0, 0);
    th_pen_dot(pen, hub, 3, pen->colors->wire);
}

static void draw_still(ThChart *chart, const ThPen *pen)
{
    ThNetworkView *self = TH_NETWORK_VIEW(chart);
    ThArea card = g_array_index(self->cards, ThHostCard, 0).area;

    if (self->cards->len > 1 && self->routes->len == 0)
        draw_idle_network(self, pen);
    th_network_draw_cards(self, pen);
    if (self->cards->len == 1)
        th_say_one_host(pen, (ThArea){0, card.y + card.height, chart->area.width, 3 * TH_LINE});
}

static char *make_caption(const ThNetworkView *self, ThTraffic traffic)
{
    const ThWatch *watch = self->base.chart.watch;
    double bytes = th_bytes_sent(watch);
    g_autofree char *amount = th_name_amount(bytes), *speed = th_name_rate(traffic.rate);
    g_autofree char *share = th_name_share(traffic.saturation);
    bool is_over = th_watch_is_over(watch), has_pipes = self->highest_capacity > 0;

    if (bytes == 0)
        return g_strdup(th_no_traffic_text(watch));
    if (is_over)
        return has_pipes ? g_strdup_printf(_("%s sent in all; the fullest link peaked at %s"), amount, share)
                         : g_strdup_printf(_("%s sent in all; widths show each link's share"), amount);
    if (traffic.rate == 0)
        return g_strdup_printf(_("%s sent so far"), amount);
    return has_pipes ? g_strdup_printf(_("%s so far, now at %s; fullest link at %s"), amount, speed, share)
                     : g_strdup_printf(_("%s sent so far, now at %s"), amount, speed);
}

static void draw_caption(const ThNetworkView *self, const ThPen *pen, ThTraffic traffic)
{
    g_autofree char *caption = make_caption(self, traffic);
    const char *key = _("Grey shows capacity");
    ThArea area = th_host_chart_caption_area(&self->base.chart);
    double spare = area.width - th_pen_measure(pen, TH_FONT_SMALL, caption) - 2 * TH_HOST_CHART_MARGIN;

    th_pen_write(pen, TH_FONT_SMALL, caption, area, 0, pen->colors->dim);
    if (self->highest_capacity > 0 && th_pen_measure(pen, TH_FONT_SMALL, key) <= spare)
        th_pen_write(pen, TH_FONT_SMALL, key, area, 1, pen->colors->dim);
}

static void draw_moving(ThChart *chart, GtkSnapshot *snapshot)
{
    ThNetworkView *self = TH_NETWORK_VIEW(chart);
    g_auto(ThPen) pen = th_chart_pen(chart, snapshot, chart->area);

    th_network_draw_activity(self, &pen);
    if (self->cards->len > 1)
        draw_caption(self, &pen, th_network_draw_links(self, &pen));
}

static ThSpot locate_host(ThChart *chart, int host)
{
    return g_array_index(TH_NETWORK_VIEW(chart)->cards, ThHostCard, host).port;
}

static void th_network_view_finalize(GObject *object)
{
    ThNetworkView *self = TH_NETWORK_VIEW(object);

    g_array_unref(self->cards);
    g_array_unref(self->routes);
    g_array_unref(self->wires);
    G_OBJECT_CLASS(th_network_view_parent_class)->finalize(object);
}

static void th_network_view_class_init(ThNetworkViewClass *class)
{
    ThChartClass *chart_class = TH_CHART_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = th_network_view_finalize;
    chart_class->changed = changed;
    chart_class->arrange = arrange;
    chart_class->draw_still = draw_still;
    chart_class->draw_moving = draw_moving;
    chart_class->locate_host = locate_host;
    class->parent_class.host_at = th_network_host_at;
    class->parent_class.describe_link = th_network_describe_link;
}

static void th_network_view_init(ThNetworkView *self)
{
    self->cards = g_array_new(FALSE, FALSE, sizeof(ThHostCard));
    th_network_init_links(self);
}
