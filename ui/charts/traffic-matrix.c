/* Senders down the side, receivers along the top, and the bytes so far as a heat map. */
#include "charts/charts.h"
#include "charts/host-chart.h"
#include "charts/tasks.h"

#include <glib/gi18n.h>

#define SWATCH 4 /* The strip of a host's colour. */
#define WIDEST_CELL 150
#define TALLEST_CELL 80
#define LEAST_HEAD 14

G_DECLARE_FINAL_TYPE(ThTrafficMatrix, th_traffic_matrix, TH, TRAFFIC_MATRIX, ThHostChart)

struct _ThTrafficMatrix {
    ThHostChart base;
    int n_hosts;
    ThArea grid;
    ThSpot cell;
    double name_width;
    double most; /* On any link by the end, so that a colour means the same all through a replay. */
};

G_DEFINE_FINAL_TYPE(ThTrafficMatrix, th_traffic_matrix, TH_TYPE_HOST_CHART)

static void arrange(ThChart *chart, const ThPen *pen)
{
    ThTrafficMatrix *self = TH_TRAFFIC_MATRIX(chart);
    const ThTrace *trace = chart->watch->trace;
    int n = self->n_hosts = (int)trace->hosts->len;

    self->most = 0;
    for (int link = 0; link < (int)trace->links->len; link++)
        self->most = fmax(self->most, th_link_bytes(trace, link, trace->end));
    self->name_width = th_pen_measure(pen, TH_FONT_SMALL, _("From"));
    for (int host = 0; host < n; host++)
        self->name_width =
            fmax(self->name_width, th_pen_measure(pen, TH_FONT_SMALL, th_trace_host(trace, host)->name));
    self->name_width = fmin(self->name_width, chart->area.width / 4);

    ThSpot heads = {self->name_width + 3 * SWATCH, 2 * TH_LINE + 2 * SWATCH};
    ThSpot room = {chart->area.width - 2 * TH_HOST_CHART_MARGIN - heads.x,
                   chart->area.height - TH_HOST_CHART_MARGIN - heads.y - TH_CAPTION_HEIGHT};
    self->cell.y = CLAMP(room.y / n, 0.1, TALLEST_CELL);
    self->cell.x = CLAMP(room.x / n, 0.1, WIDEST_CELL);
    self->grid = (ThArea){TH_HOST_CHART_MARGIN + heads.x + (room.x - n * self->cell.x) / 2,
                          TH_HOST_CHART_MARGIN / 2.0 + heads.y + (room.y - n * self->cell.y) / 2,
                          n * self->cell.x, n * self->cell.y};
}

static ThArea cell_area(const ThTrafficMatrix *self, int from, int to)
{
    ThArea area = {self->grid.x + to * self->cell.x, self->grid.y + from * self->cell.y, self->cell.x,
                   self->cell.y};
    double least = fmin(area.width, area.height);

    return th_area_inset(area, least >= 16 ? 1 : least >= 6 ? 0.5 : 0);
}

static double cell_radius(const ThTrafficMatrix *self)
{
    return self->cell.y >= 16 ? 4 : 0;
}

/* By the root, so that light traffic still shows beside heavy. */
static GdkRGBA heat_colour(const ThColors *colors, double share)
{
    return th_mix(&colors->background, &colors->blocks[TH_TAG_FAN - TH_TAG_NODE],
                  (float)(0.14 + 0.86 * sqrt(share)));
}

static void draw_heads(ThTrafficMatrix *self, const ThPen *pen)
{
    const ThTrace *trace = self->base.chart.watch->trace;
    int row_stride = (int)ceil((TH_LINE - 3) / self->cell.y);
    bool is_short = self->name_width + 4 > self->cell.x;
    double head_width = is_short ? fmax(self->cell.x - 2, LEAST_HEAD) : self->name_width;
    int column_stride = (int)ceil(head_width / self->cell.x);
    ThArea grid = self->grid;
    double left = grid.x - 3 * SWATCH - self->name_width, top = grid.y - 2 * SWATCH - TH_LINE;

    th_pen_write(pen, TH_FONT_SMALL, _("From"), (ThArea){left, top, self->name_width, TH_LINE}, 1,
                 pen->colors->dim);
    th_pen_write(pen, TH_FONT_SMALL, _("To"), (ThArea){grid.x, top - TH_LINE, grid.width, TH_LINE}, 0.5,
                 pen->colors->dim);
    for (int host = 0; host < self->n_hosts; host++) {
        ThArea cell = cell_area(self, host, host);
        ThSpot centre = th_area_centre(cell);
        const char *name = th_trace_host(trace, host)->name;
        float alpha = th_chart_host_matches(&self->base.chart, host) ? 1 : 0.4F;
        GdkRGBA colour = th_faded_host(self->base.chart.watch, host, alpha);
        GdkRGBA ink = th_faded(
            th_host_is_lost(trace, host, trace->end) ? &pen->colors->error : &pen->colors->text, alpha);
        ThArea head = {centre.x - head_width / 2, top, head_width, TH_LINE};

        th_pen_fill(pen, (ThArea){grid.x - SWATCH - 2, cell.y, SWATCH, cell.height}, 2, colour);
        th_pen_fill(pen, (ThArea){cell.x, grid.y - SWATCH - 2, cell.width, SWATCH}, 2, colour);
        if (host % row_stride == 0)
            th_pen_write(pen, TH_FONT_SMALL, name,
                         (ThArea){left, centre.y - TH_LINE / 2, self->name_width, TH_LINE}, 1, ink);
        if (host % column_stride == 0)
            th_pen_write(pen, TH_FONT_SMALL, is_short ? th_short_host_name(trace, host) : name, head, 0.5,
                         ink);
    }
}

static ThArea foot_area(const ThTrafficMatrix *self)
{
    ThArea grid = self->grid;
    double names = self->name_width + 3 * SWATCH;

    return (ThArea){grid.x - names, grid.y + grid.height + 2, names + grid.width, TH_CAPTION_HEIGHT};
}

static void draw_scale(ThTrafficMatrix *self, const ThPen *pen)
{
    g_autofree char *most = th_name_amount(self->most);
    ThArea foot = foot_area(self);
    int shades = 16, shade_width = 3;
    double x = foot.x + foot.width - th_pen_measure(pen, TH_FONT_SMALL, most) - 4 - shades * shade_width;

    th_pen_write(pen, TH_FONT_SMALL, "0", (ThArea){x - 14, foot.y, 10, foot.height}, 1, pen->colors->dim);
    for (int i = 0; i < shades; i++)
        th_pen_fill(
            pen, (ThArea){x + i * shade_width, foot.y + foot.height / 2 - 4, (shades - i) * shade_width, 8},
            0, heat_colour(pen->colors, i / (shades - 1.0)));
    th_pen_write(pen, TH_FONT_SMALL, most, foot, 1, pen->colors->dim);
}

static void draw_still(ThChart *chart, const ThPen *pen)
{
    ThTrafficMatrix *self = TH_TRAFFIC_MATRIX(chart);
    GdkRGBA empty = th_mix(&pen->colors->background, &pen->colors->text, 0.05F);

    if (self->n_hosts == 1) {
        th_say_one_host(pen, chart->area);
        return;
    }
    for (int from = 0; from < self->n_hosts; from++)
        for (int to = 0; to < self->n_hosts; to++)
            if (from != to)
                th_pen_fill(pen, cell_area(self, from, to), cell_radius(self), empty);
    draw_heads(self, pen);
    if (self->most > 0)
        draw_scale(self, pen);
}

static GdkRGBA ink_on(GdkRGBA paper)
{
    float level = 0.2126 * paper.red + 0.7152 * paper.green + 0.0722 * paper.blue > 0.48 ? 0 : 1;

    return (GdkRGBA){level, level, level, 1};
}

static void draw_cell(ThTrafficMatrix *self, const ThPen *pen, const ThTraceLink *link, double bytes)
{
    ThArea area = cell_area(self, link->from, link->to);
    bool matches = th_chart_host_matches(&self->base.chart, link->from) ||
                   th_chart_host_matches(&self->base.chart, link->to);
    GdkRGBA heat = heat_colour(pen->colors, fmin(bytes / self->most, 1));
    GdkRGBA ink = matches ? ink_on(heat) : pen->colors->text;

    th_pen_fill(pen, area, cell_radius(self), th_faded(&heat, matches ? 1 : 0.2F));
    if (area.height >= TH_LINE - 2 && area.width >= 27) {
        g_autofree char *figure = area.width >= 56 ? th_name_amount(bytes) : th_name_amount_briefly(bytes);
        th_pen_write(pen, TH_FONT_SMALL, figure, area, 0.5, th_faded(&ink, matches ? 1 : 0.5F));
    }
}

/* Over a heading, the other of the two is TH_NONE. */
static ThTraceLink cell_at(const ThTrafficMatrix *self, ThSpot spot)
{
    ThArea grid = self->grid;
    double left = self->name_width + 3 * SWATCH, top = TH_LINE + 2 * SWATCH;

    if (self->n_hosts == 1 ||
        !th_area_contains((ThArea){grid.x - left, grid.y - top, grid.width + left, grid.height + top}, spot))
        return (ThTraceLink){TH_NONE, TH_NONE};
    return (ThTraceLink){CLAMP((int)floor((spot.y - grid.y) / self->cell.y), TH_NONE, self->n_hosts - 1),
                         CLAMP((int)floor((spot.x - grid.x) / self->cell.x), TH_NONE, self->n_hosts - 1)};
}

static bool is_link(ThTraceLink cell)
{
    return cell.from != TH_NONE && cell.to != TH_NONE && cell.from != cell.to;
}

static void draw_moving(ThChart *chart, GtkSnapshot *snapshot)
{
    ThTrafficMatrix *self = TH_TRAFFIC_MATRIX(chart);
    const ThTrace *trace = chart->watch->trace;
    ThTraceLink hovered = cell_at(self, th_chart_pointer(chart));
    double total = th_bytes_sent(chart->watch);

    if (self->n_hosts == 1)
        return;
    g_auto(ThPen) pen = th_chart_pen(chart, snapshot, chart->area);
    for (int link = 0; link < (int)trace->links->len; link++) {
        double bytes = th_link_bytes(trace, link, chart->watch->cursor);
        if (bytes > 0)
            draw_cell(self, &pen, th_trace_link(trace, link), bytes);
    }
    if (th_chart_is_pointed_at(chart) && is_link(hovered))
        th_pen_outline(&pen, cell_area(self, hovered.from, hovered.to), cell_radius(self), pen.colors->text,
                       1);

    g_autofree char *amount = th_name_amount(total);
    g_autofree char *caption =
        total == 0 ? g_strdup(th_no_traffic_text(chart->watch)) : g_strdup_printf(_("%s so far"), amount);
    ThArea foot = foot_area(self);
    foot.width -= self->most > 0 ? 120 : 0;
    if (foot.width > 40)
        th_pen_write(&pen, TH_FONT_SMALL, caption, foot, 0, pen.colors->dim);
}

static ThDetails *describe_link(ThChart *chart, ThSpot spot)
{
    ThTraceLink cell = cell_at(TH_TRAFFIC_MATRIX(chart), spot);
    return is_link(cell) ? th_details_of_route(chart->watch->trace, cell, chart->watch->cursor) : NULL;
}

static int host_at(ThChart *chart, ThSpot spot)
{
    ThTraceLink cell = cell_at(TH_TRAFFIC_MATRIX(chart), spot);
    return cell.from == TH_NONE ? cell.to : cell.from;
}

static ThSpot locate_host(ThChart *chart, int host)
{
    return th_area_centre(cell_area(TH_TRAFFIC_MATRIX(chart), host, host));
}

static void th_traffic_matrix_class_init(ThTrafficMatrixClass *class)
{
    ThChartClass *chart_class = TH_CHART_CLASS(class);

    chart_class->arrange = arrange;
    chart_class->draw_still = draw_still;
    chart_class->draw_moving = draw_moving;
    chart_class->locate_host = locate_host;
    class->parent_class.host_at = host_at;
    class->parent_class.describe_link = describe_link;
}

static void th_traffic_matrix_init(ThTrafficMatrix *self)
{
}

GtkWidget *th_traffic_matrix_new(ThWatch *watch)
{
    return th_chart_view_new(th_chart_new(th_traffic_matrix_get_type(), watch), "traffic-matrix",
                             _("Traffic between hosts"));
}
