/* Utilisation and bandwidth, under the lanes. Each is stacked by host: for bandwidth, the sender. */
#include "charts/space-time.h"

#include "charts/rates.h"

#include <glib/gi18n.h>

#define SPAN_WIDTH 2
/* With very many lanes or links the spans widen, to keep to this many searches. */
#define MOST_SAMPLES 100000
#define LEAST_SPANS 32
#define MOST_HOSTS_TOLD 8

static ThRates rates_of(const ThPlot *plot, int host)
{
    return (ThRates){plot->n_spans, plot->edges, plot->values + (size_t)host * plot->n_spans};
}

static double value_at(const ThPlot *plot, int host, int span)
{
    return plot->values[(size_t)host * plot->n_spans + span];
}

static double total_at(const ThSpaceTime *self, const ThPlot *plot, int span)
{
    double total = 0;

    for (int host = 0; host < (int)self->chart.watch->trace->hosts->len; host++)
        total += value_at(plot, host, span);
    return total;
}

void th_plot_clear(ThPlot *plot)
{
    g_clear_pointer(&plot->edges, g_free);
    g_clear_pointer(&plot->values, g_free);
}

static void reset_plot(const ThSpaceTime *self, ThPlot *plot, guint n_subjects)
{
    int most = (int)fmin(plot->area.width / SPAN_WIDTH, (double)MOST_SAMPLES / MAX(n_subjects, 1));

    plot->n_spans = MAX(most, LEAST_SPANS);
    th_plot_clear(plot);
    plot->edges = g_new(ThTime, plot->n_spans + 1);
    for (int i = 0; i <= plot->n_spans; i++)
        plot->edges[i] = th_axis_time(&self->axis, self->start + self->span * i / plot->n_spans);
    plot->values = g_new0(double, (size_t)plot->n_spans * self->chart.watch->trace->hosts->len);
}

static double find_peak(const ThSpaceTime *self, const ThPlot *plot)
{
    double peak = 0;

    for (int span = 0; span < plot->n_spans; span++)
        peak = fmax(peak, total_at(self, plot, span));
    return peak;
}

void th_plots_arrange(ThSpaceTime *self)
{
    const ThTrace *trace = self->chart.watch->trace;

    reset_plot(self, &self->utilisation, trace->lanes->len);
    for (int lane = 0; lane < (int)trace->lanes->len; lane++) {
        ThRates rates = rates_of(&self->utilisation, th_trace_lane(trace, lane)->host);
        /* Local routines run beside the slots. */
        if (!th_trace_lane(trace, lane)->is_local)
            th_rates_add_lane(&rates, trace, lane);
    }
    self->utilisation.top = MAX(trace->n_slots, 1);

    reset_plot(self, &self->bandwidth, trace->links->len);
    for (int link = 0; link < (int)trace->links->len; link++) {
        ThRates rates = rates_of(&self->bandwidth, th_trace_link(trace, link)->from);
        th_rates_add_link(&rates, trace, link);
    }
    self->bandwidth.top = find_peak(self, &self->bandwidth);
}

/* Straight into pixels, since filling a jagged path for each host is slow. Any value gets one. */
static void draw_stacks(const ThSpaceTime *self, const ThPen *pen, const ThPlot *plot)
{
    int height = (int)round(plot->area.height * pen->density);
    cairo_surface_t *image = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, plot->n_spans, height);
    guint32 *pixels = (guint32 *)cairo_image_surface_get_data(image);

    for (int span = 0; span < plot->n_spans; span++) {
        double total = 0;
        for (int host = 0, level = 0; host < (int)self->chart.watch->trace->hosts->len; host++) {
            if (value_at(plot, host, span) == 0)
                continue;
            guint32 colour = th_pixel_of(th_host_colour(self->chart.watch, host),
                                         th_chart_host_matches(&self->chart, host) ? 0.85 : 0.22);
            total += value_at(plot, host, span);
            for (int top = CLAMP((int)round(total / plot->top * height), 1, height); level < top; level++)
                pixels[(height - 1 - level) * plot->n_spans + span] = colour;
        }
    }
    th_pen_stretch(pen, image, plot->area);
    cairo_surface_destroy(image);
}

static void draw_plot(const ThSpaceTime *self, const ThPen *pen, const ThPlot *plot, const char *title,
                      const char *top)
{
    ThArea area = plot->area;
    ThArea label = {0, th_area_centre(area).y - TH_LINE + 1, area.x - 8, TH_LINE};
    /* Translators: the range of a plot, such as "0–100%". */
    g_autofree char *range = g_strdup_printf(_("0–%s"), top);

    if (area.height < 1)
        return;
    th_pen_fill(pen, area, 0, th_faded(&pen->colors->text, 0.04F));
    draw_stacks(self, pen, plot);
    th_pen_write(pen, TH_FONT_SMALL, title, label, 1, pen->colors->text);
    label.y += TH_LINE - 2;
    th_pen_write(pen, TH_FONT_SMALL, range, label, 1, pen->colors->dim);
    th_pen_fill(pen, (ThArea){area.x, area.y + area.height, area.width, 1}, 0, pen->colors->line);
}

static char *name_share(double busy, int slots)
{
    /* Translators: a percentage. */
    return g_strdup_printf(_("%.0f%%"), 100 * busy / MAX(slots, 1));
}

void th_plots_draw(ThSpaceTime *self, const ThPen *pen)
{
    g_autofree char *share = name_share(self->utilisation.top, self->chart.watch->trace->n_slots);
    g_autofree char *rate = th_name_rate_briefly(self->bandwidth.top);

    draw_plot(self, pen, &self->utilisation, _("Utilisation"), share);
    draw_plot(self, pen, &self->bandwidth, _("Bandwidth"), rate);
}

ThDetails *th_plots_describe(const ThSpaceTime *self, ThSpot spot)
{
    const ThTrace *trace = self->chart.watch->trace;
    bool is_rate = th_area_contains(self->bandwidth.area, spot);
    const ThPlot *plot = is_rate ? &self->bandwidth : &self->utilisation;

    if (!th_area_contains(plot->area, spot))
        return NULL;
    int span = MIN((int)((spot.x - plot->area.x) / plot->area.width * plot->n_spans), plot->n_spans - 1);
    double total = total_at(self, plot, span);
    ThDetails *details = th_details_new(
        is_rate ? th_name_rate(total)
                : g_strdup_printf(ngettext("%.1f of %d slot busy", "%.1f of %d slots busy", trace->n_slots),
                                  total, trace->n_slots));

    th_details_add(details, _("At"),
                   th_name_instant(th_space_time_at(self, spot.x), self->span / plot->n_spans));
    for (int host = 0; host < (int)trace->hosts->len; host++) {
        const ThTraceHost *record = th_trace_host(trace, host);
        double value = value_at(plot, host, span);
        if (trace->hosts->len > MOST_HOSTS_TOLD ? host != self->chart.watch->focus.host
                                                : value == 0 && (is_rate || record->slots == 0))
            continue;
        g_autofree char *label =
            is_rate ? g_strdup_printf(_("From %s"), record->name) : g_strdup(record->name);
        th_details_add(details, label, is_rate ? th_name_rate(value) : name_share(value, record->slots));
    }
    return details;
}
