/* All that is round the lanes: the legend, the hosts' names, pauses, losses and the scroll bars. */
#include "charts/space-time.h"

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

void th_frame_arrange(ThSpaceTime *self, const ThPen *pen)
{
    const ThTrace *trace = self->chart.watch->trace;
    double x = self->legend.x;

    g_array_set_size(self->entries, 0);
    if (marks_critical_path(self->chart.watch))
        add_entry(self, pen, TH_NONE, &x);
    for (int step = 0; self->chart.watch->colouring == TH_COLOUR_BY_ROUTINE && step < (int)trace->steps->len;
         step++)
        if (th_trace_step(trace, step)->kind == TH_STEP_CALL && !add_entry(self, pen, step, &x))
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
        GdkRGBA colour = th_step_colour(watch, entry->step);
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

    rest.x = self->legend.x + self->legend.width - rest.width;
    if (watch->colouring != TH_COLOUR_BY_ROUTINE)
        rest.width -= th_draw_colour_key(pen, watch, rest);
    if (!self->tools && self->arrow_stride <= 1)
        return;

    g_autofree char *note = self->arrow_stride > 1
                                ? g_strdup_printf(_("Arrows for 1 transfer in %d"), self->arrow_stride)
                                : g_strdup(self->is_zoomed ? _("Shift+scroll to pan") : _("Scroll to zoom"));
    if (th_pen_measure(pen, TH_FONT_SMALL, note) <= rest.width)
        th_pen_write(pen, TH_FONT_SMALL, note, self->legend, 1, pen->colors->dim);
}

static void write_in_gutter(const ThSpaceTime *self, const ThPen *pen, const char *text, double y,
                            GdkRGBA ink)
{
    th_pen_write(pen, TH_FONT_SMALL, text, (ThArea){4, y - TH_LINE / 2, self->lanes.x - STRIPE - 10, TH_LINE},
                 1, ink);
}

static void draw_hosts(const ThSpaceTime *self, const ThPen *pen)
{
    const ThTrace *trace = self->chart.watch->trace;
    ThArea lanes = self->lanes;
    double written_to = -INFINITY;

    th_pen_clip(pen, (ThArea){0, lanes.y, self->chart.area.width, lanes.height});
    for (int host = 0; host < (int)trace->hosts->len; host++) {
        const ThTraceHost *record = th_trace_host(trace, host);
        ThArea band = th_space_time_host(self, host);
        double top = fmax(band.y, lanes.y), bottom = fmin(band.y + band.height, lanes.y + lanes.height);
        if (top >= bottom)
            continue;
        float alpha = th_chart_host_matches(&self->chart, host) ? 1 : 0.45F;
        GdkRGBA ink = th_host_is_lost(trace, host, trace->end) ? pen->colors->error : pen->colors->text;

        th_pen_fill(pen, band, 0, th_faded(&pen->colors->text, 0.04F));
        th_pen_fill(pen, (ThArea){band.x - STRIPE - 2, band.y, STRIPE, band.height}, 2,
                    th_faded_host(self->chart.watch, host, alpha));
        if (record->slots == 0 && band.height >= TH_LINE - 2 &&
            th_lane_task(trace, record->first_lane, 0) == TH_NONE)
            th_pen_write(pen, TH_FONT_SMALL,
                         _("No slots: this host holds the inputs and runs local routines"), band, 0.5,
                         pen->colors->dim);
        if (record->slots > 0 && record->n_lanes > record->slots && self->lane_height >= TH_LINE - 2) {
            double slots_end = band.y + record->slots * self->lane_height;
            /* Translators: the lanes of routines that run on the user's own machine. */
            write_in_gutter(self, pen, _("local"), (slots_end + band.y + band.height) / 2, pen->colors->dim);
            bottom = fmin(bottom, slots_end);
        }
        double middle = CLAMP((top + bottom) / 2, lanes.y + 5, lanes.y + lanes.height - 5);
        if (top < bottom && middle - written_to >= TH_LINE - 4) {
            write_in_gutter(self, pen, record->name, middle, th_faded(&ink, alpha));
            written_to = middle;
        }
    }
    cairo_restore(pen->cr);
}

void th_frame_draw_under(ThSpaceTime *self, const ThPen *pen)
{
    draw_legend(self, pen);
    draw_hosts(self, pen);
}

static void draw_fold(const ThSpaceTime *self, const ThPen *pen, const ThFold *fold)
{
    ThArea area = th_space_time_between(self, self->body, fold->start, fold->end);
    g_autofree char *time = th_format_time(fold->end - fold->start);
    g_autofree char *words = g_strdup_printf(_("Paused for %s"), time);
    ThSpot centre = th_area_centre(area);

    th_pen_fill(pen, area, 0, th_faded(&pen->colors->dim, 0.12F));
    if (area.width < TH_LINE - 3)
        return;
    cairo_save(pen->cr);
    cairo_translate(pen->cr, round(centre.x), round(centre.y));
    cairo_rotate(pen->cr, -G_PI_2);
    th_pen_write(pen, TH_FONT_SMALL, words, (ThArea){-area.height / 2, -TH_LINE / 2, area.height, TH_LINE},
                 0.5, pen->colors->text);
    cairo_restore(pen->cr);
}

static void draw_loss(const ThSpaceTime *self, const ThPen *pen, const ThTraceLoss *loss)
{
    ThTime end = MIN(loss->end, self->chart.watch->trace->end);
    ThArea area = th_space_time_between(self, th_space_time_host(self, loss->host), loss->start, end);

    th_pen_fill(pen, area, 0, th_faded(&pen->colors->error, 0.16F));
    if (area.height >= TH_LINE - 3 && th_pen_measure(pen, TH_FONT_SMALL, _("Lost")) + 8 <= area.width)
        th_pen_write(pen, TH_FONT_SMALL, _("Lost"), area, 0.5, pen->colors->error);
    if (th_space_time_sees(self, loss->start, loss->start))
        th_draw_failure(pen, (ThSpot){area.x - 8, th_area_centre(area).y}, 6);
}

static void draw_scroll_bars(const ThSpaceTime *self, const ThPen *pen)
{
    double whole = th_space_time_length(self), height = th_space_time_lanes_height(self);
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

    if (trace->tasks->len == 0 && trace->state != TH_TRACE_GROWING)
        th_pen_say(pen, _("The run made no calls."), self->lanes);
    th_pen_clip(pen, self->body);
    for (int i = 0; i < (int)trace->pauses->len; i++) {
        const ThTracePause *pause = th_trace_pause(trace, i);
        th_pen_fill(pen, th_space_time_between(self, self->body, pause->start, pause->end), 0,
                    th_faded(&pen->colors->dim, 0.1F));
    }
    for (guint i = 0; i < self->axis.folds->len; i++)
        draw_fold(self, pen, &g_array_index(self->axis.folds, ThFold, i));
    th_pen_clip(pen, self->lanes);
    for (int i = 0; i < (int)trace->losses->len; i++)
        draw_loss(self, pen, th_trace_loss(trace, i));
    cairo_restore(pen->cr);
    cairo_restore(pen->cr);
    draw_scroll_bars(self, pen);
}
