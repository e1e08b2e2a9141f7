/* Mapping between a run's time and places on the axis. */
#include "charts/axis.h"

#include "trace/series.h"
#include "trace/timeline.h"

#include <math.h>

/* A fold is this share of the unfolded time, until there are so many that all would take more than half. */
#define FOLD_SHARE 0.1
#define MOST_SHARE 0.5

static ThFold *fold_at(const ThAxis *axis, guint place)
{
    return &g_array_index(axis->folds, ThFold, place);
}

static bool is_idle(const ThTrace *trace, ThTime start, ThTime end)
{
    for (int lane = 0; lane < (int)trace->lanes->len; lane++)
        if (th_lane_task_at(trace, lane, start) != TH_NONE)
            return false;
    for (int link = 0; link < (int)trace->links->len; link++)
        if (th_link_bytes(trace, link, start) < th_link_bytes(trace, link, end))
            return false;
    return true;
}

/* Makes a fold of every wait, however short. Returns the time that is in none. */
static ThTime find_waits(ThAxis *axis, const ThTrace *trace)
{
    ThTime rest = trace->end;

    g_array_set_size(axis->folds, 0);
    for (int i = 0; i < (int)trace->pauses->len; i++) {
        ThTime last = MIN(th_trace_pause(trace, i)->end, trace->end);
        for (ThFold wait = {th_trace_pause(trace, i)->start}; wait.start < last; wait.start = wait.end) {
            wait.end = th_trace_next_event(trace, wait.start);
            wait.end = MIN(wait.end, last);
            if (is_idle(trace, wait.start, wait.end)) {
                g_array_append_val(axis->folds, wait);
                rest -= wait.end - wait.start;
            }
        }
    }
    return rest;
}

void th_axis_fit(ThAxis *axis, const ThTrace *trace)
{
    double rest = (double)find_waits(axis, trace), saved = 0;
    guint n_kept = 0;

    axis->fold_length = rest * fmin(FOLD_SHARE, MOST_SHARE / MAX(axis->folds->len, 1));
    for (guint i = 0; i < axis->folds->len && rest > 0; i++) {
        ThFold fold = *fold_at(axis, i);
        if ((double)(fold.end - fold.start) <= axis->fold_length)
            continue;
        fold.place = (double)fold.start - saved;
        saved += (double)(fold.end - fold.start) - axis->fold_length;
        *fold_at(axis, n_kept++) = fold;
    }
    g_array_set_size(axis->folds, n_kept);
}

/* The last to have started by then, or NULL. */
static const ThFold *fold_before(const ThAxis *axis, ThTime time)
{
    int count = th_count_until(axis->folds, time);

    return count > 0 ? fold_at(axis, count - 1) : NULL;
}

double th_axis_place(const ThAxis *axis, ThTime time)
{
    const ThFold *fold = fold_before(axis, time);

    if (!fold)
        return (double)time;
    if (time >= fold->end)
        return fold->place + axis->fold_length + (double)(time - fold->end);
    return fold->place + axis->fold_length * (double)(time - fold->start) / (double)(fold->end - fold->start);
}

ThTime th_axis_time(const ThAxis *axis, double place)
{
    guint count = axis->folds->len;

    while (count > 0 && fold_at(axis, count - 1)->place > place)
        count--;
    if (count == 0)
        return llround(place);

    const ThFold *fold = fold_at(axis, count - 1);
    double within = place - fold->place;
    if (within >= axis->fold_length)
        return fold->end + llround(within - axis->fold_length);
    return fold->start + llround(within / axis->fold_length * (double)(fold->end - fold->start));
}

ThTime th_axis_skip_fold(const ThAxis *axis, ThTime time)
{
    const ThFold *fold = fold_before(axis, time);

    return fold ? MAX(time, fold->end) : time;
}
