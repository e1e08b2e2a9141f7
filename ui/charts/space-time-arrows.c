/* Transfers, from where their data was made to where it was first needed. */
#include "charts/space-time.h"

#include "charts/rates.h"

/* More arrows than one to this much of the lanes would hide the bars. */
#define AREA_FOR_EACH 700
#define MOST_ARROWS 600
#define REACH 3

/* The task's lane if it ran on that host, and otherwise the middle of the host's. */
static ThSpot find_end(const ThSpaceTime *self, int host, int task, ThTime time)
{
    const ThTrace *trace = self->chart.watch->trace;
    int lane = task == TH_NONE ? TH_NONE : th_trace_task(trace, task)->lane;
    bool ran_there = lane != TH_NONE && th_trace_lane(trace, lane)->host == host;

    return (ThSpot){
        th_space_time_x(self, MIN(time, trace->end)),
        th_area_centre(ran_there ? th_space_time_lane(self, lane) : th_space_time_host(self, host)).y};
}

static bool is_shown(const ThSpaceTime *self, int link)
{
    const ThTraceLink *record = th_trace_link(self->chart.watch->trace, link);
    ThArea from = th_space_time_host(self, record->from), to = th_space_time_host(self, record->to);
    double top = self->lanes.y - from.height, bottom = self->lanes.y + self->lanes.height;

    return (from.y > top && from.y < bottom) || (to.y > self->lanes.y - to.height && to.y < bottom);
}

static void add_arrows(ThSpaceTime *self, int link)
{
    const ThTrace *trace = self->chart.watch->trace;
    int stride = self->arrow_stride, first = th_link_seek(trace, link, self->first);
    /* Each link has a phase of its own, so that those with few transfers have their chance. */
    int place = first + ((link - first) % stride + stride) % stride;

    for (int number; (number = th_link_transfer(trace, link, place)) != TH_NONE; place += stride) {
        const ThTraceTransfer *transfer = th_trace_transfer(trace, number);
        if (transfer->departure > self->last || self->arrows->len >= 2 * MOST_ARROWS)
            break;
        ThArrow arrow = {number, find_end(self, transfer->from, transfer->maker, transfer->departure),
                         find_end(self, transfer->to, transfer->task, transfer->arrival)};
        g_array_append_val(self->arrows, arrow);
    }
}

void th_arrows_arrange(ThSpaceTime *self)
{
    const ThTrace *trace = self->chart.watch->trace;
    int64_t count = 0;

    for (int link = 0; link < (int)trace->links->len; link++)
        if (is_shown(self, link))
            count += th_link_seek(trace, link, self->last) - th_link_seek(trace, link, self->first);
    self->arrow_stride =
        th_stride_for(count, (int)fmin(self->lanes.width * self->lanes.height / AREA_FOR_EACH, MOST_ARROWS));
    g_array_set_size(self->arrows, 0);
    for (int link = 0; link < (int)trace->links->len; link++)
        if (is_shown(self, link))
            add_arrows(self, link);
}

/* Cairo's coordinates are too short for the far end of a line that is zoomed into. */
static ThSpot pull_in(const ThSpaceTime *self, ThSpot end, ThSpot other)
{
    double x = CLAMP(end.x, self->lanes.x - TH_LINE, self->lanes.x + self->lanes.width + TH_LINE);

    return x == end.x ? end : (ThSpot){x, end.y + (other.y - end.y) * (x - end.x) / (other.x - end.x)};
}

void th_arrow_draw(const ThSpaceTime *self, const ThPen *pen, ThSpot tail, ThSpot tip, GdkRGBA colour,
                   double width, bool has_head)
{
    if (fmax(tail.x, tip.x) < self->lanes.x || fmin(tail.x, tip.x) > self->lanes.x + self->lanes.width)
        return;
    ThSpot from = pull_in(self, tail, tip), to = pull_in(self, tip, tail);

    cairo_move_to(pen->cr, from.x, from.y);
    cairo_line_to(pen->cr, to.x, to.y);
    th_pen_stroke(pen, colour, width);
    if (has_head && hypot(to.x - from.x, to.y - from.y) >= REACH)
        th_pen_arrowhead(pen, from, to, 3 + 2.5 * width, colour);
}

static bool transfer_matches(const ThWatch *watch, const ThTraceTransfer *transfer)
{
    ThFocus focus = watch->focus;

    if (focus.task != TH_NONE)
        return transfer->task == focus.task || transfer->maker == focus.task;
    if (focus.step != TH_NONE)
        return transfer->task != TH_NONE && th_watch_task_matches(watch, transfer->task);
    return focus.host == TH_NONE || focus.host == transfer->from || focus.host == transfer->to;
}

void th_arrows_draw(ThSpaceTime *self, const ThPen *pen)
{
    const ThWatch *watch = self->chart.watch;
    double crowding = self->arrows->len * AREA_FOR_EACH / (self->lanes.width * self->lanes.height);
    float alpha = self->arrow_stride > 1 ? 0.4F : (float)(0.85 - 0.4 * fmin(crowding, 1));

    /* The path's own lines are to stand out. */
    alpha *= watch->marks_critical_path ? 0.6F : 1;
    for (guint i = 0; i < self->arrows->len; i++) {
        const ThArrow *arrow = &g_array_index(self->arrows, ThArrow, i);
        bool matches = transfer_matches(watch, th_trace_transfer(watch->trace, arrow->transfer));
        th_arrow_draw(self, pen, arrow->tail, arrow->tip,
                      th_faded(&pen->colors->text, matches ? alpha : 0.1F), 1, true);
    }
}

static double distance_to(const ThArrow *arrow, ThSpot spot)
{
    double across = arrow->tip.x - arrow->tail.x, down = arrow->tip.y - arrow->tail.y;
    double x = spot.x - arrow->tail.x, y = spot.y - arrow->tail.y;
    double along = CLAMP((x * across + y * down) / fmax(across * across + down * down, 1), 0, 1);

    return hypot(x - along * across, y - along * down);
}

const ThArrow *th_arrow_at(const ThSpaceTime *self, ThSpot spot)
{
    const ThArrow *nearest = NULL;
    double least = REACH;

    for (guint i = 0; i < self->arrows->len; i++) {
        const ThArrow *arrow = &g_array_index(self->arrows, ThArrow, i);
        double distance = distance_to(arrow, spot);
        if (distance < least) {
            least = distance;
            nearest = arrow;
        }
    }
    return nearest;
}
