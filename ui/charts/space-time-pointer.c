/* What is under the pointer: how it is marked, what is told of it, and what a click does to it. */
#include "charts/space-time.h"

#define REACH 3

/* At most one of them is set. */
typedef struct {
    int task, host;
    const ThArrow *arrow;
} Target;

static Target target_at(const ThSpaceTime *self, ThSpot spot)
{
    Target target = {TH_NONE, TH_NONE, NULL};
    ThArea lanes = self->lanes;

    if (!th_area_contains((ThArea){0, lanes.y, lanes.x + lanes.width, lanes.height}, spot))
        return target;
    int lane = th_space_time_lane_at(self, spot.y);
    if (spot.x < lanes.x)
        target.host = th_trace_lane(self->chart.watch->trace, lane)->host;
    else if (!(target.arrow = th_arrow_at(self, spot)))
        target.task = th_lanes_task_near(self, lane, spot.x, REACH);
    return target;
}

void th_space_time_draw_pointer(ThSpaceTime *self, GtkSnapshot *snapshot)
{
    ThChart *chart = &self->chart;
    const ThColors *colors = chart->colors;
    ThArea body = self->body;

    if (chart->is_dragged && self->drag.grip == TH_GRIP_RANGE)
        th_chart_tint(chart, snapshot,
                      (ThArea){fmin(self->drag.from.x, self->drag.to.x), body.y,
                               fabs(self->drag.to.x - self->drag.from.x), body.height},
                      th_faded(&colors->accent, 0.25F));
    if (!th_chart_is_pointed_at(chart) || !th_area_contains(body, th_chart_pointer(chart)))
        return;
    if (!th_area_contains(self->lanes, th_chart_pointer(chart)))
        th_chart_tint(chart, snapshot, (ThArea){th_chart_pointer(chart).x, body.y, 1, body.height},
                      colors->wire);

    Target target = target_at(self, th_chart_pointer(chart));
    if (!target.arrow && target.task == TH_NONE)
        return;
    g_auto(ThPen) pen = th_chart_pen(chart, snapshot, self->lanes);
    if (target.arrow)
        th_arrow_draw(self, &pen, target.arrow->tail, target.arrow->tip, colors->accent, 2, true);
    else
        th_pen_outline(&pen, th_lanes_bar(self, target.task), 3, colors->text, 1);
}

ThDetails *th_space_time_describe(ThChart *chart, ThSpot spot)
{
    ThSpaceTime *self = TH_SPACE_TIME(chart);
    const ThTrace *trace = chart->watch->trace;
    Target target = target_at(self, spot);

    if (target.arrow)
        return th_details_of_transfer(trace, target.arrow->transfer);
    if (target.task != TH_NONE)
        return th_details_of_task(trace, target.task,
                                  th_space_time_sources(self, &self->hovered, target.task));
    if (target.host != TH_NONE)
        return th_details_of_host(trace, target.host, chart->watch->cursor);
    return th_plots_describe(self, spot);
}

ThDetails *th_space_time_describe_selection(ThChart *chart, ThSpot *spot)
{
    ThSpaceTime *self = TH_SPACE_TIME(chart);
    int task = chart->watch->focus.task;

    if (task == TH_NONE || th_trace_task(chart->watch->trace, task)->lane == TH_NONE)
        return NULL;
    *spot = th_area_centre(th_lanes_bar(self, task));
    return th_details_of_task(chart->watch->trace, task, th_space_time_sources(self, &self->selected, task));
}

static void click_legend(const ThSpaceTime *self, ThSpot spot)
{
    ThWatch *watch = self->chart.watch;

    for (guint i = 0; i < self->entries->len; i++) {
        const ThLegendEntry *entry = &g_array_index(self->entries, ThLegendEntry, i);
        bool is_selected = watch->focus.step == entry->step && watch->focus.host == TH_NONE;
        if (th_area_contains(entry->area, spot)) {
            th_watch_set_focus(watch, (ThFocus){is_selected ? TH_NONE : entry->step, TH_NONE, TH_NONE});
            return;
        }
    }
}

void th_space_time_click(ThChart *chart, ThSpot spot)
{
    ThSpaceTime *self = TH_SPACE_TIME(chart);
    ThWatch *watch = chart->watch;
    Target target = target_at(self, spot);
    int task = target.arrow ? th_trace_transfer(watch->trace, target.arrow->transfer)->task : target.task;

    if (th_area_contains(self->legend, spot)) {
        click_legend(self, spot);
    } else if (target.host != TH_NONE) {
        th_chart_toggle_host(chart, target.host);
    } else if (task != TH_NONE && task != watch->focus.task) {
        th_watch_focus_task(watch, task);
    } else if (task != TH_NONE || (th_area_contains(self->lanes, spot) && watch->focus.task != TH_NONE)) {
        th_watch_set_focus(watch, TH_NO_FOCUS);
    } else if (th_area_contains(self->body, spot) || th_area_contains(self->ruler, spot)) {
        th_watch_seek(watch, th_space_time_at(self, spot.x));
    }
}
