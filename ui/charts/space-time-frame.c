/* All that is round the lanes: the legend, the ruler, the hosts' names, the scroll bars and the cursor. */
#include "charts/space-time.h"

#include "charts/rates.h"
#include "charts/tasks.h"

#include <glib/gi18n.h>

#define SWATCH 10
#define ENTRY_GAP 10
#define WIDEST_NAME 110
#define STRIPE 4 /* Of a host's colour. */
#define LEAST_THUMB 16

static bool marks_critical_path(const ThWatch *watch)
{
    return watch->marks_critical_path && watch->analysis && watch->analysis->critical_tasks->len > 0;
}

/* The critical path's entry has no step. */
static const char *name_entry(const ThTrace *trace, int step)
{
    return step == TH_NONE ? _("Critical path") : th_trace_step(trace, step)->id;
}

static bool add_entry(ThSpaceTime *self, const ThPen *pen, int step, double *x)
{
    double name = th_pen_measure(pen, TH_FONT_SMALL, name_entry(self->chart.watch->trace, step));
    ThLegendEntry entry = {{*x, self->legend.y, SWATCH + 4 + fmin(name, WIDEST_NAME), self->legend.height},
                           step};

    if (*x + entry.area.width > self->legend.x + self->legend.width)
        return false;
    g_array_append_val(self->entries, entry);
    *x += entry.area.width + ENTRY_GAP;
    return true;
}

void th_frame_arrange_legend(ThSpaceTime *self, const ThPen *pen)
{
    const ThTrace *trace = self->chart.watch->trace;
    double x = self->legend.x;

    g_array_set_size(self->entries, 0);
    if (marks_critical_path(self->chart.watch))
        add_entry(self, pen, TH_NONE, &x);
    for (int step = 0; step < (int)trace->steps->len; step++)
        if (*th_trace_step(trace, step)->routine && !add_entry(self, pen, step, &x))
            break;
}

static void draw_legend(const ThSpaceTime *self, const ThPen *pen)
{
    const ThWatch *watch = self->chart.watch;
    ThArea rest = self->legend;

    for (guint i = 0; i < self->entries->len; i++) {
        const ThLegendEntry *entry = &g_array_index(self->entries, ThLegendEntry, i);
        ThArea area = entry->area;
        ThArea swatch = {area.x, area.y + (area.height - SWATCH) / 2, SWATCH, SWATCH};
        bool matches = entry->step == TH_NONE || watch->focus.step == TH_NONE ||
                       th_trace_step_is_within(watch->trace, entry->step, watch->focus.step);
        GdkRGBA colour = th_step_colour(watch->trace, entry->step);
        float alpha = matches ? 1 : 0.45F;

        if (entry->step == TH_NONE)
            th_pen_outline(pen, swatch, 3, th_critical_colour(pen->colors), 2);
        else
            th_pen_fill(pen, swatch, 3, th_faded(&colour, alpha));
        th_pen_write(pen, TH_FONT_SMALL, name_entry(watch->trace, entry->step),
                     (ThArea){area.x + SWATCH + 4, area.y, area.width - SWATCH - 4, area.height}, 0,
                     th_faded(&pen->colors->text, alpha));
        rest.width = self->legend.x + self->legend.width - area.x - area.width - ENTRY_GAP;
    }
    if (self->arrow_stride > 1) {
        g_autofree char *note = g_strdup_printf(_("Arrows for 1 transfer in %d"), self->arrow_stride);
        if (th_pen_measure(pen, TH_FONT_SMALL, note) <= rest.width)
            th_pen_write(pen, TH_FONT_SMALL, note, self->legend, 1, pen->colors->dim);
    }
}

/* The finest that leaves room for the labels, which lengthen as it gets finer. */
static ThTime choose_tick(const ThSpaceTime *self, const ThPen *pen)
{
    ThTime last = llround(self->start + self->span);
    double pixel = self->span / self->lanes.width;

    for (ThTime tick = th_round_up(50 * pixel);; tick = th_round_up((double)tick + 1)) {
        g_autofree char *label = th_name_tick(last / tick * tick, tick, last);
        if ((double)tick / pixel >= th_pen_measure(pen, TH_FONT_SMALL, label) + 24)
            return tick;
    }
}

static void draw_ruler(const ThSpaceTime *self, const ThPen *pen)
{
    ThTime tick = choose_tick(self, pen), minor = tick / 5, last = llround(self->start + self->span);
    ThArea ruler = self->ruler;
    GdkRGBA rule = th_faded(&pen->colors->text, 0.08F);

    for (ThTime time = (ThTime)ceil(self->start / (double)minor) * minor; time <= last; time += minor) {
        double x = th_space_time_x(self, time), height = time % tick == 0 ? ruler.height - 4 : 3;
        th_pen_fill(pen, (ThArea){x, ruler.y + ruler.height - height, 1, height}, 0, pen->colors->line);
        if (time % tick != 0)
            continue;
        g_autofree char *label = th_name_tick(time, tick, last);
        ThArea room = {x + 4, ruler.y + 1, self->chart.area.width - x - 4, TH_LINE};
        th_pen_fill(pen, (ThArea){x, self->body.y, 1, self->body.height}, 0, rule);
        if (th_pen_measure(pen, TH_FONT_SMALL, label) <= room.width)
            th_pen_write(pen, TH_FONT_SMALL, label, room, 0, pen->colors->dim);
    }
}

static void draw_hosts(const ThSpaceTime *self, const ThPen *pen)
{
    const ThTrace *trace = self->chart.watch->trace;
    ThArea lanes = self->lanes;
    double written_to = -INFINITY;

    th_pen_clip(pen, (ThArea){0, lanes.y, self->chart.area.width, lanes.height});
    for (int host = 0; host < (int)trace->hosts->len; host++) {
        ThArea band = th_space_time_host(self, host);
        double top = fmax(band.y, lanes.y), bottom = fmin(band.y + band.height, lanes.y + lanes.height);
        if (top >= bottom)
            continue;
        float alpha = th_chart_host_matches(&self->chart, host) ? 1 : 0.45F;
        double middle = CLAMP((top + bottom) / 2, lanes.y + 6, lanes.y + lanes.height - 6);
        GdkRGBA ink = th_host_is_lost(trace, host, trace->end) ? pen->colors->error : pen->colors->text;

        th_pen_fill(pen, band, 0, th_faded(&pen->colors->text, 0.04F));
        th_pen_fill(pen, (ThArea){band.x - STRIPE - 2, band.y, STRIPE, band.height}, 2,
                    th_faded_host(host, alpha));
        if (middle - written_to >= TH_LINE - 3) {
            th_pen_write(pen, TH_FONT_SMALL, th_trace_host(trace, host)->name,
                         (ThArea){4, middle - TH_LINE / 2, band.x - STRIPE - 10, TH_LINE}, 1,
                         th_faded(&ink, alpha));
            written_to = middle;
        }
    }
    cairo_restore(pen->cr);
}

void th_frame_draw_under(ThSpaceTime *self, const ThPen *pen)
{
    draw_legend(self, pen);
    draw_ruler(self, pen);
    draw_hosts(self, pen);
}

static void shade(const ThPen *pen, ThArea area, GdkRGBA colour, const char *word)
{
    ThArea label = th_area_inset(area, 4);

    th_pen_fill(pen, area, 0, th_faded(&colour, 0.16F));
    if (area.height >= TH_LINE - 3 && th_pen_measure(pen, TH_FONT_SMALL, word) <= label.width)
        th_pen_write(pen, TH_FONT_SMALL, word, label, 0.5, colour);
}

static void draw_loss(const ThSpaceTime *self, const ThPen *pen, int host)
{
    const ThTrace *trace = self->chart.watch->trace;
    ThTime early = 0, late = trace->end;

    while (early < late) {
        ThTime middle = early + (late - early) / 2;
        if (th_host_is_lost(trace, host, middle))
            late = middle;
        else
            early = middle + 1;
    }
    ThArea area = th_space_time_between(self, th_space_time_host(self, host), late, trace->end);
    shade(pen, area, pen->colors->error, _("Lost"));
    th_pen_fill(pen, (ThArea){area.x - 2, area.y, 3, area.height}, 0, pen->colors->error);
}

static void draw_scroll_bars(const ThSpaceTime *self, const ThPen *pen)
{
    double whole = (double)self->chart.watch->trace->end, height = th_space_time_lanes_height(self);
    GdkRGBA colour = th_faded(&pen->colors->text, 0.35F);
    ThArea thumb;

    if (self->is_zoomed) {
        thumb = th_area_inset(self->time_bar, 2);
        double track = thumb.width;
        thumb.width = fmax(track * self->span / whole, LEAST_THUMB);
        thumb.x += (track - thumb.width) * self->start / (whole - self->span);
        th_pen_fill(pen, thumb, 2, colour);
    }
    if (height > self->lanes.height + 1) {
        thumb = th_area_inset(self->lane_bar, 2);
        double track = thumb.height;
        thumb.height = fmax(track * self->lanes.height / height, LEAST_THUMB);
        thumb.y += (track - thumb.height) * self->scroll / (height - self->lanes.height);
        th_pen_fill(pen, thumb, 2, colour);
    }
}

void th_frame_draw_over(ThSpaceTime *self, const ThPen *pen)
{
    const ThTrace *trace = self->chart.watch->trace;

    th_pen_clip(pen, self->body);
    for (int i = 0; i < (int)trace->pauses->len; i++) {
        const ThTracePause *pause = th_trace_pause(trace, i);
        shade(pen, th_space_time_between(self, self->body, pause->start, pause->end), pen->colors->dim,
              _("Paused"));
    }
    th_pen_clip(pen, self->lanes);
    for (int host = 0; host < (int)trace->hosts->len; host++)
        if (th_host_is_lost(trace, host, trace->end))
            draw_loss(self, pen, host);
    cairo_restore(pen->cr);
    cairo_restore(pen->cr);
    draw_scroll_bars(self, pen);
}

void th_frame_draw_cursor(ThSpaceTime *self, GtkSnapshot *snapshot)
{
    ThChart *chart = &self->chart;
    ThArea body = self->body, ruler = self->ruler;
    double x = th_space_time_x(self, chart->watch->cursor), right = body.x + body.width;
    double future = CLAMP(x, body.x, right);
    const ThColors *colors = th_chart_colors();

    th_chart_tint(chart, snapshot, (ThArea){future, body.y, right - future, body.height},
                  th_faded(&colors->background, 0.55F));
    if (fabs(x - future) > 1)
        return;
    th_chart_tint(chart, snapshot, (ThArea){x - 1, body.y - 2, 2, body.height + 2}, colors->accent);

    g_auto(ThPen) pen = th_chart_pen(chart, snapshot, (ThArea){0, ruler.y, chart->area.width, ruler.height});
    g_autofree char *time = th_name_instant(chart->watch->cursor, self->span / body.width);
    double width = th_pen_measure(&pen, TH_FONT_SMALL, time) + 10;
    ThArea flag = {fmin(x - width / 2, chart->area.width - width - 2), ruler.y + 1, width, ruler.height - 2};
    th_pen_fill(&pen, (ThArea){flag.x - 3, flag.y, flag.width + 6, flag.height - 2}, 0, colors->background);
    th_pen_fill(&pen, flag, 5, colors->accent);
    th_pen_write(&pen, TH_FONT_SMALL, time, flag, 0.5, colors->background);
}
