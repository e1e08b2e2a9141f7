/* The ruler, and the cursor that runs along it. */
#include "charts/space-time.h"

#include "charts/rates.h"

#define MINOR_TICKS 5
#define LABEL_GAP 24

/* The finest tick that leaves room for the labels, which lengthen as it gets finer. */
void th_ruler_arrange(ThSpaceTime *self, const ThPen *pen)
{
    double pixel = self->span / self->lanes.width;

    for (self->tick = th_round_up(fmax(50 * pixel, 10));; self->tick = th_round_up((double)self->tick + 1)) {
        g_autofree char *label =
            th_name_tick(MAX(self->last / self->tick, 1) * self->tick, self->tick, self->last);
        if ((double)self->tick / pixel >= th_pen_measure(pen, TH_FONT_SMALL, label) + LABEL_GAP)
            return;
    }
}

/* The first multiple of `step` from `time` on that is in no fold. */
static ThTime next_tick(const ThSpaceTime *self, ThTime time, ThTime step)
{
    for (;;) {
        ThTime tick = (time + step - 1) / step * step;
        time = th_axis_skip_fold(&self->axis, tick);
        if (time == tick)
            return tick;
    }
}

/* Those calls took no slot, so they have no lane. */
static void draw_reused(const ThSpaceTime *self, const ThPen *pen)
{
    static const int width = 10, height = 6;
    const ThTrace *trace = self->chart.watch->trace;
    int64_t before = th_trace_count_reused(trace, self->first - 1);

    for (int x = 0; x < self->body.width; x += width) {
        int64_t count =
            th_trace_count_reused(trace, self->first + (ThTime)(self->span * (x + width) / self->body.width));
        if (count > before)
            th_pen_hatch(pen, (ThArea){self->body.x + x, self->body.y - height, width, height},
                         pen->colors->text);
        before = count;
    }
}

void th_ruler_draw(const ThSpaceTime *self, const ThPen *pen)
{
    ThTime step = self->tick / MINOR_TICKS;

    if (self->chart.watch->trace->n_reused > 0)
        draw_reused(self, pen);

    for (ThTime time = self->first; (time = next_tick(self, time, step)) <= self->last; time++) {
        double x = th_space_time_x(self, time), height = time % self->tick == 0 ? self->ruler.height - 4 : 3;
        th_pen_fill(pen, (ThArea){x, self->body.y - height, 1, height}, 0, pen->colors->line);
        if (time % self->tick == 0)
            th_pen_fill(pen, (ThArea){x, self->body.y, 1, self->body.height}, 0,
                        th_faded(&pen->colors->text, 0.08F));
    }
}

/* They are not in the still picture, since each must give way to the cursor's flag. */
static void draw_labels(const ThSpaceTime *self, const ThPen *pen, ThArea flag)
{
    double written_to = 0;

    for (ThTime time = self->first; (time = next_tick(self, time, self->tick)) <= self->last; time++) {
        g_autofree char *label = th_name_tick(time, self->tick, self->last);
        ThArea area = {th_space_time_x(self, time) + 4, self->ruler.y + 1,
                       th_pen_measure(pen, TH_FONT_SMALL, label), TH_LINE};
        double right = area.x + area.width;

        if (area.x < written_to || right > self->chart.area.width)
            continue;
        written_to = right + 8;
        if (right + 2 < flag.x || area.x - 2 > flag.x + flag.width)
            th_pen_write(pen, TH_FONT_SMALL, label, area, 0, pen->colors->dim);
    }
}

void th_ruler_draw_cursor(ThSpaceTime *self, GtkSnapshot *snapshot)
{
    ThChart *chart = &self->chart;
    ThArea body = self->body, ruler = self->ruler, flag = {0};
    double x = th_space_time_x(self, chart->watch->cursor), right = body.x + body.width;
    double future = CLAMP(x, body.x, right);
    g_auto(ThPen) pen = th_chart_pen(chart, snapshot, (ThArea){0, ruler.y, chart->area.width, ruler.height});

    th_chart_tint(chart, snapshot, (ThArea){future, body.y, right - future, body.height},
                  th_faded(&pen.colors->background, 0.5F));
    if (fabs(x - future) <= 1) {
        g_autofree char *time = th_name_instant(chart->watch->cursor, self->span / body.width);
        double width = th_pen_measure(&pen, TH_FONT_SMALL, time) + 10;

        flag = (ThArea){fmin(x - width / 2, chart->area.width - width - 2), ruler.y + 1, width,
                        ruler.height - 2};
        th_chart_tint(chart, snapshot, (ThArea){x - 1, body.y - 2, 2, body.height + 2}, pen.colors->accent);
        th_pen_fill(&pen, flag, 5, pen.colors->accent);
        th_pen_write(&pen, TH_FONT_SMALL, time, flag, 0.5, pen.colors->background);
    }
    draw_labels(self, &pen, flag);
}
