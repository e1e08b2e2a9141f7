/* Giving each call a level, and a place in that near those that it needs. */
#include "views/call-layout.h"

#define CALL_WIDTH 76
#define CALL_HEIGHT 32
#define COLUMN_PITCH 86
#define ROW_PITCH 38
#define LEVEL_GAP 22
#define LEAST_COLUMNS 16
#define MOST_SOURCES 16
/* Two wide fans in a row have as many arcs as the product of their widths. */
#define MOST_SOURCES_LISTED 300000

static int compare_tasks(const void *call, const void *task)
{
    return ((const ThUnrolledCall *)call)->task - *(const int *)task;
}

int th_call_layout_find(const ThCallLayout *layout, int task)
{
    guint place;
    return g_array_binary_search(layout->calls, &task, compare_tasks, &place) ? (int)place : TH_NONE;
}

static GArray *list_sources(const ThCallLayout *layout, const ThTrace *trace, int task, int *n_listed)
{
    g_autoptr(GArray) all = *n_listed < MOST_SOURCES_LISTED ? th_trace_list_sources(trace, task) : NULL;
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(ThTraceEdge));

    for (guint i = 0; all && i < all->len; i += all->len / (MOST_SOURCES + 1) + 1) {
        ThTraceEdge edge = g_array_index(all, ThTraceEdge, i);
        if ((edge.from = th_call_layout_find(layout, edge.from)) != TH_NONE)
            g_array_append_val(sources, edge);
    }
    *n_listed += all ? (int)all->len : 0;
    return sources;
}

/* Returns the number of levels. */
static int add_calls(ThCallLayout *layout, const ThTrace *trace)
{
    g_autoptr(GArray) depths = g_array_new(FALSE, FALSE, sizeof(int));
    int n_levels = 0, n_listed = 0;

    for (int number = 0; number < (int)trace->tasks->len && !layout->is_cut; number++) {
        const ThTraceTask *task = th_trace_task(trace, number);
        int level = 0;
        for (int edge = task->first_edge; edge < task->first_edge + task->n_edges; edge++)
            level = MAX(level, g_array_index(depths, int, th_trace_edge(trace, edge)->from));
        g_array_append_vals(depths, &(int){level + (task->kind == TH_TRACE_CALL)}, 1);
        if (task->kind != TH_TRACE_CALL || (layout->is_cut = layout->calls->len == TH_MOST_UNROLLED_CALLS))
            continue;
        ThUnrolledCall call = {
            number, level, {0, 0, CALL_WIDTH, CALL_HEIGHT}, list_sources(layout, trace, number, &n_listed)};
        g_array_append_val(layout->calls, call);
        n_levels = MAX(n_levels, level + 1);
    }
    return n_levels;
}

static int compare_places(const void *a, const void *b)
{
    double first = (*(ThUnrolledCall *const *)a)->area.x, second = (*(ThUnrolledCall *const *)b)->area.x;
    return (first > second) - (first < second);
}

static void move_under_sources(const ThCallLayout *layout, ThUnrolledCall *call)
{
    for (guint i = 0; i < call->sources->len; i++)
        call->area.x +=
            th_unrolled_call(layout, (guint)g_array_index(call->sources, ThTraceEdge, i).from)->area.x /
            call->sources->len;
}

/* They keep their order, and each run of them that would overlap is spread about its middle. */
static void spread(const GPtrArray *level)
{
    g_autofree guint *starts = g_new(guint, level->len + 1);
    g_autofree double *lefts = g_new(double, level->len + 1);
    guint n_runs = 0;

    for (guint i = 0; i < level->len; i++) {
        starts[n_runs] = i;
        lefts[n_runs++] = ((ThUnrolledCall *)level->pdata[i])->area.x;
        for (; n_runs > 1; n_runs--) {
            double n_before = starts[n_runs - 1] - starts[n_runs - 2], n_after = i + 1 - starts[n_runs - 1];
            double overlap = lefts[n_runs - 2] + n_before * COLUMN_PITCH - lefts[n_runs - 1];
            if (overlap <= 0)
                break;
            lefts[n_runs - 2] -= overlap * n_after / (n_before + n_after);
        }
    }
    starts[n_runs] = level->len;
    for (guint run = 0; run < n_runs; run++) {
        for (guint i = starts[run]; i < starts[run + 1]; i++)
            ((ThUnrolledCall *)level->pdata[i])->area.x = lefts[run] + (i - starts[run]) * COLUMN_PITCH;
    }
}

/* Returns where the next level starts. */
static double place_level(const ThCallLayout *layout, GPtrArray *level, guint n_columns, double y)
{
    bool is_folded = level->len > n_columns;

    for (guint i = 0; i < level->len; i++)
        move_under_sources(layout, level->pdata[i]);
    g_ptr_array_sort(level, compare_places);
    spread(level);
    for (guint i = 0; i < level->len; i++) {
        ThArea *area = &((ThUnrolledCall *)level->pdata[i])->area;
        guint row = i / n_columns;
        area->x = is_folded ? (i % n_columns - (n_columns - 1) / 2.0) * COLUMN_PITCH : area->x;
        area->y = y + row * ROW_PITCH;
    }
    return level->len > 0 ? ((ThUnrolledCall *)level->pdata[level->len - 1])->area.y + ROW_PITCH + LEVEL_GAP
                          : y;
}

static void clear_call(void *call)
{
    g_array_unref(((ThUnrolledCall *)call)->sources);
}

ThCallLayout *th_call_layout_new(const ThTrace *trace, double aspect)
{
    ThCallLayout *layout = g_new0(ThCallLayout, 1);
    g_autoptr(GPtrArray) levels = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    double y = 0, left = 0, right = CALL_WIDTH;

    layout->calls = g_array_new(FALSE, FALSE, sizeof(ThUnrolledCall));
    g_array_set_clear_func(layout->calls, clear_call);
    for (int n_levels = add_calls(layout, trace); n_levels > 0; n_levels--)
        g_ptr_array_add(levels, g_ptr_array_new());
    for (guint i = 0; i < layout->calls->len; i++)
        g_ptr_array_add(levels->pdata[th_unrolled_call(layout, i)->level], th_unrolled_call(layout, i));

    double n_columns = fmax(2 * sqrt(layout->calls->len * aspect * ROW_PITCH / COLUMN_PITCH), LEAST_COLUMNS);
    for (guint i = 0; i < levels->len; i++)
        y = place_level(layout, levels->pdata[i], (guint)n_columns, y);
    for (guint i = 0; i < layout->calls->len; i++) {
        left = fmin(left, th_unrolled_call(layout, i)->area.x);
        right = fmax(right, th_unrolled_call(layout, i)->area.x + CALL_WIDTH);
    }
    layout->extent = (ThArea){left, 0, right - left, fmax(y - LEVEL_GAP, CALL_HEIGHT)};
    return layout;
}

void th_call_layout_free(ThCallLayout *layout)
{
    g_array_unref(layout->calls);
    g_free(layout);
}
