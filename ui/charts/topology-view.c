/* The network of a prediction: each transfer on its route, and the links that several want at once. Once the
 * run is over, it shows what each link carried. */
#include "charts/charts.h"
#include "charts/host-chart.h"
#include "charts/network.h"
#include "charts/topology-map.h"
#include "views/states.h"

#include <glib/gi18n.h>

#define MOST_PER_PAIR 8
#define MOST_MARKS 2000
#define N_WIDTHS 4

G_DECLARE_FINAL_TYPE(ThTopologyView, th_topology_view, TH, TOPOLOGY_VIEW, ThHostChart)

struct _ThTopologyView {
    ThHostChart base;
    ThTopologyMap map;
    GArray *totals, *loads; /* Of double, by link: its bytes in all, and the transfers that want it now. */
    GArray *route;
};

G_DEFINE_FINAL_TYPE(ThTopologyView, th_topology_view, TH_TYPE_HOST_CHART)

static double *zeroed(GArray *values, const ThTopology *topology)
{
    return (double *)(void *)g_array_set_size(g_array_set_size(values, 0),
                                              (guint)th_topology_count_links(topology))
        ->data;
}

static const int *route_of(ThTopologyView *self, const ThTraceTransfer *transfer)
{
    th_topology_route(&self->map.topology, transfer->via, transfer->to, g_array_set_size(self->route, 0));
    return (int *)(void *)self->route->data;
}

static void arrange(ThChart *chart, const ThPen *pen)
{
    ThTopologyView *self = TH_TOPOLOGY_VIEW(chart);
    const ThTrace *trace = chart->watch->trace;

    self->map = th_topology_map_of(&trace->topology, th_host_chart_room(chart));

    double *totals = zeroed(self->totals, &self->map.topology);
    for (int number = 0; number < (int)trace->transfers->len; number++) {
        const int *route = route_of(self, th_trace_transfer(trace, number));
        for (guint i = 0; i < self->route->len; i++)
            totals[route[i]] += (double)th_trace_transfer(trace, number)->bytes;
    }
}

static double thinnest(const ThTopologyView *self)
{
    return CLAMP(self->map.spacing / 40, 0.4, 1.2);
}

static void draw_still(ThChart *chart, const ThPen *pen)
{
    ThTopologyView *self = TH_TOPOLOGY_VIEW(chart);

    for (int link = 0; link < (int)self->totals->len; link++) {
        if (th_map_has_link(&self->map, link))
            th_map_trace_link(&self->map, pen->cr, link);
    }
    th_pen_stroke(pen, th_faded(&pen->colors->wire, 0.35F), thinnest(self));
}

static void add_mark(ThTopologyView *self, int number, double *loads)
{
    const ThWatch *watch = self->base.chart.watch;
    const ThTraceTransfer *transfer = th_trace_transfer(watch->trace, number);
    const int *route = route_of(self, transfer);
    double way = self->route->len * (double)(watch->cursor - transfer->departure) /
                 (double)(transfer->arrival - transfer->departure + 1);

    for (guint i = 0; i < self->route->len; i++)
        loads[route[i]]++;
    if (self->route->len > 0 && self->base.marks->len < MOST_MARKS)
        g_array_append_vals(self->base.marks,
                            &(ThTransferMark){number, th_map_along(&self->map, route[(int)way], fmod(way, 1),
                                                                   transfer->via, transfer->to)},
                            1);
}

/* Returns how many are on their way. Those that arrive together share a message, and count as one. */
static int find_transfers(ThTopologyView *self)
{
    const ThWatch *watch = self->base.chart.watch;
    double *loads = zeroed(self->loads, &self->map.topology);
    int count = 0;

    g_array_set_size(self->base.marks, 0);
    for (int pair = 0; pair < (int)watch->trace->links->len && !th_watch_is_over(watch); pair++) {
        int first = th_link_seek(watch->trace, pair, watch->cursor);
        ThTime arrival = TH_NEVER;
        for (int place = first, number; place < first + MOST_PER_PAIR &&
                                        (number = th_link_transfer(watch->trace, pair, place)) != TH_NONE;
             place++) {
            const ThTraceTransfer *transfer = th_trace_transfer(watch->trace, number);
            if (transfer->departure <= watch->cursor && watch->cursor <= transfer->arrival &&
                transfer->arrival != TH_NEVER && transfer->arrival != arrival) {
                arrival = transfer->arrival;
                add_mark(self, number, loads);
                count++;
            }
        }
    }
    return count;
}

static double greatest(const GArray *values)
{
    double most = 0;

    for (guint i = 0; i < values->len; i++)
        most = fmax(most, g_array_index(values, double, i));
    return most;
}

/* Widths go by each link's value, up to `full`. Returns how many reach `hot`, and are drawn as congested. */
static int draw_links(const ThTopologyView *self, const ThPen *pen, const GArray *values, double full,
                      double hot)
{
    int n_hot = 0;

    for (int pass = 0; pass < 2 * N_WIDTHS; pass++) {
        bool is_hot = pass >= N_WIDTHS;
        for (int link = 0; link < (int)values->len; link++) {
            double value = g_array_index(values, double, link);
            if (value > 0 && (value >= hot) == is_hot &&
                MIN((int)ceil(N_WIDTHS * value / full), N_WIDTHS) == pass % N_WIDTHS + 1) {
                th_map_trace_link(&self->map, pen->cr, link);
                n_hot += is_hot;
            }
        }
        th_pen_stroke(pen, is_hot ? pen->colors->error : th_faded(&pen->colors->accent, 0.7F),
                      thinnest(self) * (1 + 0.8 * (pass % N_WIDTHS)));
    }
    return n_hot;
}

static double host_radius(const ThTopologyView *self)
{
    return CLAMP(self->map.spacing / 5, 1.2, 11);
}

/* A host is full while any of its slots works. */
static void draw_hosts(const ThTopologyView *self, const ThPen *pen)
{
    const ThWatch *watch = self->base.chart.watch;
    double radius = host_radius(self);

    if (self->map.topology.shape == TH_NETWORK_STAR) {
        ThSpot hub = th_area_centre(self->map.room);
        th_pen_fill(pen, th_area_inset((ThArea){hub.x, hub.y}, -7), 3, pen->colors->wire);
    }
    for (int router = 0;
         self->map.topology.shape == TH_NETWORK_FAT_TREE && router < self->map.topology.n_routers; router++) {
        ThSpot spot = th_map_router(&self->map, router);
        th_pen_fill(pen, th_area_inset((ThArea){spot.x, spot.y}, -radius), radius / 3, pen->colors->wire);
    }
    for (int host = 0; host < self->map.topology.n_hosts; host++) {
        const ThTraceHost *record = th_trace_host(watch->trace, host);
        ThSpot spot = th_map_node(&self->map, host);
        bool is_busy = false;
        for (int lane = 0; lane < record->n_lanes && !is_busy; lane++)
            is_busy = th_lane_task_at(watch->trace, record->first_lane + lane, watch->cursor) != TH_NONE;
        if (watch->focus.host == host)
            th_pen_dot(pen, spot, radius + 3, pen->colors->text);
        th_pen_dot(pen, spot, radius, th_host_colour(watch, host));
        if (!is_busy)
            th_pen_dot(pen, spot, radius * 0.7, pen->colors->card);
    }
}

static char *draw_traffic(ThTopologyView *self, const ThPen *pen)
{
    int n_moving = find_transfers(self);

    if (!th_watch_is_over(self->base.chart.watch)) {
        int n_hot = draw_links(self, pen, self->loads, N_WIDTHS, 2);
        return g_strdup_printf(_("Transfers on their way: %d; congested links, in red: %d"), n_moving, n_hot);
    }
    double most = greatest(self->totals);
    g_autofree char *amount = th_name_amount(most);
    draw_links(self, pen, self->totals, most, 0.8 * most);
    return most > 0 ? g_strdup_printf(_("The busiest links, in red, carried up to %s"), amount)
                    : g_strdup(th_no_traffic_text(self->base.chart.watch));
}

static void draw_moving(ThChart *chart, GtkSnapshot *snapshot)
{
    ThTopologyView *self = TH_TOPOLOGY_VIEW(chart);
    g_auto(ThPen) pen = th_chart_pen(chart, snapshot, chart->area);
    g_autofree char *caption = draw_traffic(self, &pen);
    double size = CLAMP(host_radius(self) * 0.6, 1.5, 4);

    draw_hosts(self, &pen);
    for (guint i = 0; i < self->base.marks->len; i++) {
        ThTransferMark mark = g_array_index(self->base.marks, ThTransferMark, i);
        ThArea area = th_area_inset((ThArea){mark.spot.x, mark.spot.y}, -size);
        th_pen_fill(
            &pen, area, 1,
            th_host_colour(chart->watch, th_trace_transfer(chart->watch->trace, mark.transfer)->from));
        th_pen_outline(&pen, area, 1, pen.colors->text, 1);
    }
    th_pen_write(&pen, TH_FONT_SMALL, caption, th_host_chart_caption_area(chart), 0, pen.colors->dim);
}

static int host_at(ThChart *chart, ThSpot spot)
{
    const ThTopologyView *self = TH_TOPOLOGY_VIEW(chart);

    for (int host = 0; host < self->map.topology.n_hosts; host++) {
        if (th_distance(th_map_node(&self->map, host), spot) <= host_radius(self) + 2)
            return host;
    }
    return TH_NONE;
}

static ThSpot locate_host(ThChart *chart, int host)
{
    return th_map_node(&TH_TOPOLOGY_VIEW(chart)->map, host);
}

static void th_topology_view_finalize(GObject *object)
{
    ThTopologyView *self = TH_TOPOLOGY_VIEW(object);

    g_array_unref(self->totals);
    g_array_unref(self->loads);
    g_array_unref(self->route);
    G_OBJECT_CLASS(th_topology_view_parent_class)->finalize(object);
}

static void th_topology_view_class_init(ThTopologyViewClass *class)
{
    ThChartClass *chart_class = TH_CHART_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = th_topology_view_finalize;
    chart_class->arrange = arrange;
    chart_class->draw_still = draw_still;
    chart_class->draw_moving = draw_moving;
    chart_class->locate_host = locate_host;
    class->parent_class.host_at = host_at;
}

static void th_topology_view_init(ThTopologyView *self)
{
    self->totals = g_array_new(FALSE, TRUE, sizeof(double));
    self->loads = g_array_new(FALSE, TRUE, sizeof(double));
    self->route = g_array_new(FALSE, FALSE, sizeof(int));
}

static void choose_view(GtkStack *stack, guint changes, const ThWatch *watch)
{
    if (changes & TH_WATCH_TRACE)
        gtk_stack_set_visible_child_name(stack,
                                         watch->trace && watch->trace->prediction ? "modelled" : "real");
}

GtkWidget *th_network_or_topology_new(ThWatch *watch)
{
    GtkStack *stack = GTK_STACK(gtk_stack_new());

    gtk_stack_add_named(stack,
                        th_chart_view_new(th_chart_new(th_network_view_get_type(), watch), "network-view",
                                          _("Hosts and their links")),
                        "real");
    gtk_stack_add_named(stack,
                        th_chart_view_new(th_chart_new(th_topology_view_get_type(), watch), "topology-view",
                                          _("Hosts and their links")),
                        "modelled");
    g_signal_connect_object(watch, "changed", G_CALLBACK(choose_view), stack, G_CONNECT_SWAPPED);
    return GTK_WIDGET(stack);
}
