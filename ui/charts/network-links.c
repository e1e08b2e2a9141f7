/* The links, each way by itself and in its sender's colour, and the transfers that travel on them. A link
 * that has been measured is a pipe, whose bore is its capacity and which its traffic fills. */
#include "charts/network.h"

#include "charts/rates.h"

#include <glib/gi18n.h>

#define WINDOWS_IN_RUN 32
#define MOST_WIRES 128
/* With more hosts, the links that carry nothing would hide those that do. */
#define MOST_HOSTS_FULLY_LINKED 5
#define MOST_MARKS 48
#define MOST_MARKS_ON_WIRE 3
#define MOST_LABELS 8
#define REACH 6
#define MOST_DETOUR 14
/* Most transfers would cross between two frames. While the cursor plays they take at least this many seconds
 * to, and are hollow once they have in fact arrived. */
#define LEAST_CROSSING 0.6

typedef struct {
    ThTraceLink ends;
    int link;                   /* TH_NONE if it is never used. */
    double peak_rate, capacity; /* The second is 0 if the pool has not been measured. */
} Route;

typedef struct {
    Route route;
    double rate, bytes; /* Once the run is over, the rate is the peak. */
    double load;        /* Its width, from 0 to 1. */
    ThSpot points[4];
} Wire;

void th_network_init_links(ThNetworkView *self)
{
    self->routes = g_array_new(FALSE, FALSE, sizeof(Route));
    self->wires = g_array_new(FALSE, FALSE, sizeof(Wire));
}

static bool has_route(const ThNetworkView *self, int from, int to)
{
    for (guint i = 0; i < self->routes->len; i++) {
        ThTraceLink ends = g_array_index(self->routes, Route, i).ends;
        if (ends.from == from && ends.to == to)
            return true;
    }
    return false;
}

static void add_unused_routes(ThNetworkView *self)
{
    const ThTrace *trace = self->base.chart.watch->trace;
    int n = (int)trace->hosts->len;

    for (int from = 0; from < n && n <= MOST_HOSTS_FULLY_LINKED; from++)
        for (int to = 0; to < n; to++)
            if (from != to && th_trace_capacity(trace, from, to) && !has_route(self, from, to))
                g_array_append_vals(self->routes, &(Route){{from, to}, TH_NONE}, 1);
}

/* Widths must share a scale, so one link that was not measured leaves all without pipes. */
static void find_capacities(ThNetworkView *self)
{
    self->highest_capacity = 0;
    for (guint i = 0; i < self->routes->len; i++) {
        Route *route = &g_array_index(self->routes, Route, i);
        const ThTraceCapacity *capacity =
            th_trace_capacity(self->base.chart.watch->trace, route->ends.from, route->ends.to);
        if (!capacity) {
            self->highest_capacity = 0;
            return;
        }
        route->capacity = capacity->bandwidth;
        self->highest_capacity = fmax(self->highest_capacity, route->capacity);
    }
}

void th_network_scale_links(ThNetworkView *self)
{
    const ThTrace *trace = self->base.chart.watch->trace;
    ThTime edges[WINDOWS_IN_RUN + 1];

    g_array_set_size(self->routes, 0);
    g_array_set_size(self->wires, 0);
    g_array_set_size(self->base.marks, 0);
    self->window = trace->end / WINDOWS_IN_RUN + 1;
    for (int i = 0; i <= WINDOWS_IN_RUN; i++)
        edges[i] = i * self->window;
    self->highest_rate = self->most_bytes = 0;
    for (int link = 0; link < (int)trace->links->len; link++) {
        Route route = {*th_trace_link(trace, link), link};
        double rates[WINDOWS_IN_RUN] = {0};
        th_rates_add_link(&(ThRates){WINDOWS_IN_RUN, edges, rates}, trace, link);
        self->most_bytes = fmax(self->most_bytes, th_link_bytes(trace, link, trace->end));
        for (int i = 0; i < WINDOWS_IN_RUN; i++)
            route.peak_rate = fmax(route.peak_rate, rates[i]);
        self->highest_rate = fmax(self->highest_rate, route.peak_rate);
        g_array_append_val(self->routes, route);
    }
    add_unused_routes(self);
    find_capacities(self);
}

static ThSpot moved(ThSpot spot, ThSpot direction, double distance)
{
    return (ThSpot){spot.x + direction.x * distance, spot.y + direction.y * distance};
}

/* A card's links meet it in the order of their other ends round the ring, so they do not cross there. */
static ThSpot find_socket(const ThNetworkView *self, int host, int other, bool receives)
{
    const ThHostCard *card = &g_array_index(self->cards, ThHostCard, host);
    int n = (int)self->cards->len, place = 2 * ((other - host + n) % n - 1) + receives;

    return moved(card->port, (ThSpot){card->facing.y, -card->facing.x},
                 card->spread * (0.5 - (place + 0.5) / (2 * (n - 1))));
}

/* How far a link runs out from a card before it turns. For long links it is far less than their length, so
 * that they stay out of the cards across the way. */
static double bend_at(const ThNetworkView *self, const ThHostCard *card, double length)
{
    double across = self->middle.x, down = self->middle.y;
    double depth = fmax(card->facing.x == 0 ? down : card->facing.y == 0 ? across : fmin(across, down), 1);

    return depth * 0.45 * tanh((length + 30) / depth * 0.7);
}

static void route_wire(const ThNetworkView *self, Wire *wire)
{
    const ThTraceLink *link = &wire->route.ends;
    const ThHostCard *from = &g_array_index(self->cards, ThHostCard, link->from);
    const ThHostCard *to = &g_array_index(self->cards, ThHostCard, link->to);
    ThSpot start = find_socket(self, link->from, link->to, false);
    ThSpot end = find_socket(self, link->to, link->from, true);
    double length = th_distance(start, end);
    double length_back = th_distance(find_socket(self, link->to, link->from, false),
                                     find_socket(self, link->from, link->to, true));
    /* Of the two ways between neighbours, the longer goes round the shorter. */
    double detour = fmin(fmax(length - length_back, 0) / 2, MOST_DETOUR);

    wire->points[0] = start;
    wire->points[1] = moved(start, from->facing, bend_at(self, from, length) + detour);
    wire->points[2] = moved(end, to->facing, bend_at(self, to, length) + detour);
    wire->points[3] = end;
}

static ThSpot spot_along(const Wire *wire, double t)
{
    double s = 1 - t, weights[] = {s * s * s, 3 * s * s * t, 3 * s * t * t, t * t * t};
    ThSpot spot = {0, 0};

    for (int i = 0; i < 4; i++)
        spot = moved(spot, wire->points[i], weights[i]);
    return spot;
}

static int compare_wires(const void *a, const void *b)
{
    const Wire *first = a, *second = b;
    double excess = first->load != second->load ? second->load - first->load : second->bytes - first->bytes;

    return (excess > 0) - (excess < 0);
}

static bool wire_matches(const ThNetworkView *self, const Wire *wire)
{
    return th_chart_host_matches(&self->base.chart, wire->route.ends.from) ||
           th_chart_host_matches(&self->base.chart, wire->route.ends.to);
}

static Wire measure_wire(const ThNetworkView *self, const Route *route)
{
    const ThWatch *watch = self->base.chart.watch;
    Wire wire = {*route};

    if (route->link == TH_NONE)
        return wire;
    double earlier = th_link_bytes(watch->trace, route->link, MAX(watch->cursor - self->window, 0));
    wire.bytes = th_link_bytes(watch->trace, route->link, watch->cursor);
    wire.rate =
        th_watch_is_over(watch) ? route->peak_rate : (wire.bytes - earlier) * 1e9 / (double)self->window;
    if (self->highest_capacity > 0)
        wire.load = fmin(wire.rate, route->capacity) / self->highest_capacity;
    else if (th_watch_is_over(watch))
        wire.load = wire.bytes / fmax(self->most_bytes, 1);
    else
        wire.load = fmin(wire.rate / fmax(self->highest_rate, 1), 1);
    return wire;
}

/* Keeps the busiest, and puts them first. */
static ThTraffic choose_wires(ThNetworkView *self)
{
    ThTraffic traffic = {0};

    g_array_set_size(self->wires, 0);
    for (guint i = 0; i < self->routes->len; i++) {
        Wire wire = measure_wire(self, &g_array_index(self->routes, Route, i));
        traffic.rate += wire.rate;
        if (wire.route.capacity > 0)
            traffic.saturation = fmax(traffic.saturation, wire.rate / wire.route.capacity);
        if (self->routes->len <= MOST_WIRES || (wire.bytes > 0 && wire_matches(self, &wire)))
            g_array_append_val(self->wires, wire);
    }
    g_array_sort(self->wires, compare_wires);
    g_array_set_size(self->wires, MIN(self->wires->len, MOST_WIRES));
    return traffic;
}

static double width_for(const ThNetworkView *self, double load)
{
    double widest = CLAMP(fmin(self->base.chart.area.height, 500) / 6 / (self->cards->len + 2), 3, 14);

    return 1.5 + (widest - 1.5) * sqrt(load);
}

static void draw_pipe(const ThNetworkView *self, const ThPen *pen, const Wire *wire)
{
    const ThSpot *points = wire->points;

    cairo_move_to(pen->cr, points[0].x, points[0].y);
    cairo_curve_to(pen->cr, points[1].x, points[1].y, points[2].x, points[2].y, points[3].x, points[3].y);
    th_pen_stroke(pen, th_faded(&pen->colors->text, wire_matches(self, wire) ? 0.11F : 0.04F),
                  width_for(self, wire->route.capacity / self->highest_capacity));
}

static void draw_wire(const ThNetworkView *self, const ThPen *pen, const Wire *wire)
{
    const ThSpot *points = wire->points;
    GdkRGBA colour = th_host_colour(self->base.chart.watch, wire->route.ends.from);
    double width = width_for(self, wire->load);
    double head = wire->load > 0 ? 5 + 1.3 * width : 0, reach = th_distance(points[2], points[3]);
    float alpha = wire_matches(self, wire) ? 1 : 0.2F;
    ThSpot back = {(points[2].x - points[3].x) / reach, (points[2].y - points[3].y) / reach};
    ThSpot neck = moved(points[3], back, fmin(head * 0.85, reach));

    if (self->highest_capacity > 0 && wire->load == 0)
        return;
    cairo_move_to(pen->cr, points[0].x, points[0].y);
    cairo_curve_to(pen->cr, points[1].x, points[1].y, points[2].x, points[2].y, neck.x, neck.y);
    if (wire->load > 0) {
        th_pen_stroke(pen, th_faded(&colour, 0.7F * alpha), width);
        th_pen_arrowhead(pen, points[2], points[3], head, th_faded(&colour, alpha));
    } else {
        th_pen_stroke(pen, th_faded(wire->bytes > 0 ? &colour : &pen->colors->wire, 0.4F * alpha), 1);
    }
}

/* Each label is left out if it would cover another, or a host. */
static void label_marks(const ThNetworkView *self, const ThPen *pen)
{
    ThArea labels[MOST_LABELS];
    int n_labels = 0;

    for (guint i = 0; i < self->base.marks->len && n_labels < MOST_LABELS; i++) {
        const ThTransferMark *mark = &g_array_index(self->base.marks, ThTransferMark, i);
        const ThTraceTransfer *transfer = th_trace_transfer(self->base.chart.watch->trace, mark->transfer);
        const char *name =
            self->base.marks->len <= 2 && *transfer->section ? transfer->section : transfer->variable;
        double width = fmin(th_pen_measure(pen, TH_FONT_SMALL, name), 120) + 8;
        ThSpot spot = mark->spot, middle = th_area_centre(self->base.chart.area);
        ThArea label = {spot.x < middle.x ? spot.x + 6 : spot.x - 6 - width,
                        spot.y < middle.y ? spot.y + 1 : spot.y - TH_LINE - 2, width, TH_LINE + 1};
        bool is_clear = *name;

        for (int j = 0; j < n_labels; j++)
            is_clear &= !th_areas_meet(label, labels[j]);
        for (guint j = 0; j < self->cards->len; j++)
            is_clear &= !th_areas_meet(label, g_array_index(self->cards, ThHostCard, j).area);
        if (!is_clear)
            continue;
        labels[n_labels++] = label;
        th_pen_fill(pen, label, 5, pen->colors->card);
        th_pen_outline(pen, label, 5, pen->colors->line, 1);
        th_pen_write(pen, TH_FONT_SMALL, name, th_area_inset(label, 4), 0.5, pen->colors->text);
    }
}

static void draw_marks(ThNetworkView *self, const ThPen *pen, const Wire *wire)
{
    const ThTrace *trace = self->base.chart.watch->trace;
    ThTime now = self->base.chart.watch->cursor;
    ThTime least = llround(self->pace * LEAST_CROSSING);
    int first = th_link_seek(trace, wire->route.link, now - least - 1);
    int last = th_link_seek(trace, wire->route.link, now) + MOST_MARKS_ON_WIRE;
    int stride = th_stride_for(last - first, 2 * MOST_MARKS_ON_WIRE);
    double radius = self->cards->len > 8 ? 3 : 4.5;

    for (int place = (first + stride - 1) / stride * stride; place < last; place += stride) {
        int number = th_link_transfer(trace, wire->route.link, place);
        if (number == TH_NONE || self->base.marks->len == MOST_MARKS)
            return;
        const ThTraceTransfer *transfer = th_trace_transfer(trace, number);
        ThTime duration = transfer->arrival == TH_NEVER ? trace->end - transfer->departure + self->window
                                                        : transfer->arrival - transfer->departure;
        double progress = (double)(now - transfer->departure) / (double)MAX(MAX(duration, least), 1);
        if (progress < 0 || progress > 1)
            continue;

        ThTransferMark mark = {number, spot_along(wire, progress)};
        g_array_append_val(self->base.marks, mark);
        th_pen_dot(pen, mark.spot, radius + 1, pen->colors->background);
        th_pen_dot(pen, mark.spot, radius, th_host_colour(self->base.chart.watch, transfer->from));
        if (transfer->arrival < now)
            th_pen_dot(pen, mark.spot, radius - 1.7, pen->colors->background);
    }
}

ThTraffic th_network_draw_links(ThNetworkView *self, const ThPen *pen)
{
    ThTraffic traffic = choose_wires(self);

    for (guint i = 0; i < self->wires->len; i++) {
        route_wire(self, &g_array_index(self->wires, Wire, i));
        if (self->highest_capacity > 0)
            draw_pipe(self, pen, &g_array_index(self->wires, Wire, i));
    }
    for (guint i = self->wires->len; i-- > 0;)
        draw_wire(self, pen, &g_array_index(self->wires, Wire, i));
    g_array_set_size(self->base.marks, 0);
    for (guint i = 0; i < self->wires->len && !th_watch_is_over(self->base.chart.watch); i++) {
        const Wire *wire = &g_array_index(self->wires, Wire, i);
        if (wire->route.link != TH_NONE && wire_matches(self, wire))
            draw_marks(self, pen, wire);
    }
    label_marks(self, pen);
    return traffic;
}

static const Wire *wire_at(const ThNetworkView *self, ThSpot spot)
{
    const Wire *nearest = NULL;
    double least = REACH;

    for (guint i = 0; i < self->wires->len; i++) {
        const Wire *wire = &g_array_index(self->wires, Wire, i);
        int steps = (int)(th_distance(wire->points[0], wire->points[3]) / REACH) + 12;
        for (int step = 0; step <= steps; step++) {
            double distance = th_distance(spot, spot_along(wire, (double)step / steps));
            if (distance < least) {
                least = distance;
                nearest = wire;
            }
        }
    }
    return nearest;
}

ThDetails *th_network_describe_link(ThChart *chart, ThSpot spot)
{
    const ThNetworkView *self = TH_NETWORK_VIEW(chart);
    const ThWatch *watch = chart->watch;
    const Wire *wire = th_network_host_at(chart, spot) == TH_NONE ? wire_at(self, spot) : NULL;

    if (!wire)
        return NULL;

    ThDetails *details = th_details_of_route(watch->trace, wire->route.ends, watch->cursor);
    g_autofree char *window = th_format_time(self->window);
    g_autofree char *label =
        g_strdup_printf(th_watch_is_over(watch) ? _("In its busiest %s") : _("Over the last %s"), window);
    th_details_add(details, label, th_name_rate(wire->rate));
    if (wire->route.capacity > 0)
        th_details_add(details, _("Capacity used"), th_name_share(wire->rate / wire->route.capacity));
    return details;
}
