/* The tasks in their lanes. Those too thin for a bar are drawn by the pixel, however many share it. */
#include "charts/space-time.h"

#include "charts/rates.h"
#include "charts/tasks.h"

#define THINNEST_BAR 3
/* The least opacity of a pixel in which anything ran. */
#define LEAST_INK 0.35
/* This far from its neighbours' starts, even the briefest task has a bar. */
#define ELBOW_ROOM 6
#define MOST_SOURCES 64

static ThArea bar_row(const ThSpaceTime *self, int lane)
{
    ThArea row = th_space_time_lane(self, lane);
    double gap = row.height >= 16 ? 2 : row.height >= 5 ? 1 : 0;

    return (ThArea){row.x, row.y + gap / 2, row.width, row.height - gap};
}

ThArea th_lanes_bar(const ThSpaceTime *self, int task)
{
    const ThTraceTask *record = th_trace_task(self->chart.watch->trace, task);
    ThArea bar = th_space_time_between(self, bar_row(self, record->lane), record->start, record->end);
    double lack = fmax(THINNEST_BAR - bar.width, 0);

    return (ThArea){bar.x - lack / 2, bar.y, bar.width + lack, bar.height};
}

int th_lanes_task_near(const ThSpaceTime *self, int lane, double x, double reach)
{
    const ThTrace *trace = self->chart.watch->trace;
    int place = th_lane_seek(trace, lane, th_space_time_at(self, x));
    int before = place > 0 ? th_lane_task(trace, lane, place - 1) : TH_NONE;
    int after = th_lane_task(trace, lane, place);
    double behind =
        before == TH_NONE ? INFINITY : x - th_space_time_x(self, th_trace_task(trace, before)->end);
    double ahead =
        after == TH_NONE ? INFINITY : th_space_time_x(self, th_trace_task(trace, after)->start) - x;

    return fmin(behind, ahead) > reach ? TH_NONE : ahead <= behind ? after : before;
}

static bool stands_alone(const ThSpaceTime *self, int lane, int place)
{
    const ThTrace *trace = self->chart.watch->trace;
    const ThTraceTask *task = th_trace_task(trace, th_lane_task(trace, lane, place));
    int before = th_lane_task(trace, lane, place - 1), after = th_lane_task(trace, lane, place + 1);
    double x = th_space_time_x(self, task->start);

    return (before == TH_NONE ||
            x - th_space_time_x(self, th_trace_task(trace, before)->start) >= ELBOW_ROOM) &&
           (after == TH_NONE || th_space_time_x(self, th_trace_task(trace, after)->start) - x >= ELBOW_ROOM);
}

/* Each turn deals with a bar or with a pixel. */
static void draw_lane(const ThSpaceTime *self, const ThPen *pen, int lane)
{
    const ThWatch *watch = self->chart.watch;
    const ThTrace *trace = watch->trace;
    int width = (int)ceil(self->lanes.width * pen->density), column = -1;
    double pixel = self->span / (self->lanes.width * pen->density);
    cairo_surface_t *pixels = cairo_image_surface_create(CAIRO_FORMAT_ARGB32, width, 1);
    guint32 *colours = (guint32 *)cairo_image_surface_get_data(pixels);
    int place = th_lane_seek(trace, lane, self->first);

    for (int task; (task = th_lane_task(trace, lane, place)) != TH_NONE;) {
        const ThTraceTask *record = th_trace_task(trace, task);
        double left = (th_axis_place(&self->axis, record->start) - self->start) / pixel;
        double length = (double)(MIN(record->end, trace->end) - record->start) / pixel;
        bool matches = th_watch_task_matches(watch, task);

        if (left >= width)
            break;
        if (length >= THINNEST_BAR * pen->density ||
            ((column < 0 || left - column >= ELBOW_ROOM - 1) && stands_alone(self, lane, place))) {
            ThArea bar = th_lanes_bar(self, task);
            bar.width -= bar.height < 5 || bar.width < 5 ? 1 / pen->density : 0;
            th_draw_task(pen, self->chart.watch, task, bar, matches);
            place++;
            continue;
        }
        column = MAX(column + 1, (int)left);
        if (column >= width)
            break;
        ThTime from = th_axis_time(&self->axis, self->start + column * pixel);
        ThTime to = th_axis_time(&self->axis, self->start + (column + 1) * pixel);
        double busy = (double)(th_lane_busy(trace, lane, to) - th_lane_busy(trace, lane, from)) / pixel;
        double ink = (LEAST_INK + (1 - LEAST_INK) * fmin(busy, 1)) * (matches ? 1 : TH_FAINT);
        colours[column] = th_pixel_of(th_task_colour(watch, task), ink);
        place = MAX(place, th_lane_seek(trace, lane, to));
    }
    if (column >= 0)
        th_pen_stretch(pen, pixels, bar_row(self, lane));
    cairo_surface_destroy(pixels);
}

/* A failure ends the run, so it is the last in its lane. It must show, however brief. */
static void draw_failure(const ThSpaceTime *self, const ThPen *pen, int lane)
{
    const ThTrace *trace = self->chart.watch->trace;
    int count = th_lane_seek(trace, lane, trace->end);
    int task = count > 0 ? th_lane_task(trace, lane, count - 1) : TH_NONE;

    if (task == TH_NONE || !th_task_failed(trace, task))
        return;
    ThArea bar = th_lanes_bar(self, task);
    double radius = CLAMP(bar.height / 2, 4, 6);
    ThSpot end = {bar.x + bar.width, th_area_centre(bar).y};

    if (th_space_time_sees(self, th_trace_task(trace, task)->end, th_trace_task(trace, task)->end)) {
        end.x = fmin(end.x, self->lanes.x + self->lanes.width - radius);
        th_draw_failure(pen, end, radius);
    }
}

void th_lanes_draw(ThSpaceTime *self, const ThPen *pen)
{
    int last = th_space_time_lane_at(self, self->lanes.y + self->lanes.height);

    for (int lane = th_space_time_lane_at(self, self->lanes.y); lane <= last; lane++)
        draw_lane(self, pen, lane);
}

/* The place on the path of the first call to end after `time`. */
static guint seek_on_path(const ThTrace *trace, const GArray *path, ThTime time)
{
    guint low = 0, high = path->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (th_trace_task(trace, g_array_index(path, int, middle))->end > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static ThSpot spot_in_lane(const ThSpaceTime *self, int lane, ThTime time)
{
    return (ThSpot){th_space_time_x(self, MIN(time, self->chart.watch->trace->end)),
                    th_area_centre(th_space_time_lane(self, lane)).y};
}

/* The path runs along the foot of a lane, clear of its labels and arrows. */
static ThSpot spot_at_foot(const ThSpaceTime *self, int lane, ThTime time)
{
    ThArea row = bar_row(self, lane);

    return (ThSpot){spot_in_lane(self, lane, time).x, row.y + row.height - 1};
}

/* Where calls are thick it shows one in every few pixels, and joins only those that are far apart. */
static void draw_critical_path(const ThSpaceTime *self, const ThPen *pen, const GArray *path)
{
    const ThTrace *trace = self->chart.watch->trace;
    GdkRGBA colour = th_critical_colour(pen->colors);
    ThTime least_step = llround(THINNEST_BAR * self->span / self->lanes.width);
    guint place = seek_on_path(trace, path, self->first);

    for (bool is_thick = false; place < path->len;) {
        int task = g_array_index(path, int, place);
        const ThTraceTask *record = th_trace_task(trace, task);
        const ThTraceTask *previous = th_trace_task(trace, g_array_index(path, int, MAX(place, 1) - 1));
        ThSpot from = spot_at_foot(self, previous->lane, previous->end);
        ThSpot to = spot_at_foot(self, record->lane, record->start);
        ThArea bar = th_lanes_bar(self, task);

        if (place > 0 && (!is_thick || to.x - from.x >= ELBOW_ROOM))
            th_arrow_draw(self, pen, from, to, colour, 2, false);
        if (record->start > self->last)
            break;
        if (bar.width >= 8 && bar.height >= 5)
            th_pen_outline(pen, bar, bar.height >= 10 ? 3 : 0, colour, bar.height >= 8 ? 2 : 1);
        else
            th_pen_fill(pen, (ThArea){bar.x, to.y - 2, bar.width, 3}, 0, colour);

        guint next = seek_on_path(trace, path, record->start + least_step);
        is_thick = next > place + 1;
        place = MAX(place + 1, next);
    }
}

static void draw_selection(ThSpaceTime *self, const ThPen *pen, int task)
{
    const ThTrace *trace = self->chart.watch->trace;
    const ThTraceTask *record = th_trace_task(trace, task);
    const GArray *sources = th_space_time_sources(self, &self->selected, task);
    int stride = th_stride_for(sources->len, MOST_SOURCES);
    GdkRGBA colour = pen->colors->accent;

    for (guint i = 0; i < sources->len; i += stride) {
        int source = g_array_index(sources, ThTraceEdge, i).from;
        if (th_trace_task(trace, source)->lane != TH_NONE)
            th_draw_task(pen, self->chart.watch, source, th_lanes_bar(self, source), true);
    }
    for (guint i = 0; i < sources->len; i += stride) {
        const ThTraceEdge *edge = &g_array_index(sources, ThTraceEdge, i);
        const ThTraceTask *source = th_trace_task(trace, edge->from);
        if (source->lane == TH_NONE)
            continue;
        cairo_set_dash(pen->cr, (double[]){3}, edge->bytes == 0, 0);
        th_arrow_draw(self, pen, spot_in_lane(self, source->lane, source->end),
                      spot_in_lane(self, record->lane, record->start), colour, sources->len > 8 ? 1 : 1.6,
                      true);
    }
    cairo_set_dash(pen->cr, NULL, 0, 0);
    th_pen_outline(pen, th_area_inset(th_lanes_bar(self, task), -1), 4, colour, 2);
}

void th_lanes_draw_marks(ThSpaceTime *self, const ThPen *pen)
{
    const ThWatch *watch = self->chart.watch;
    int task = watch->focus.task;

    if (watch->marks_critical_path && watch->analysis)
        draw_critical_path(self, pen, watch->analysis->critical_tasks);
    if (task != TH_NONE && th_trace_task(watch->trace, task)->lane != TH_NONE)
        draw_selection(self, pen, task);
    for (int lane = 0; lane < (int)watch->trace->lanes->len; lane++)
        draw_failure(self, pen, lane);
}
