/* Choosing the panels of a map of arrays, and placing sections in them. */
#include "views/array-panels.h"

#define MOST_PANELS 6
#define MOST_PLANES 4
#define MOST_RUNS 4
#define THINNEST_SHAPE 6.0
#define VECTOR_HEIGHT 36
/* An array with fewer than this share of the largest one's elements is shown only if it is chosen. */
#define NEGLIGIBLE 0.02

static double volume_of(const ThTraceVariable *variable)
{
    double volume = 1;

    for (int d = 0; d < variable->view.rank; d++)
        volume *= (double)variable->view.extents[d];
    return volume;
}

static int compare_volumes(const void *a, const void *b, void *largest)
{
    double first = volume_of(g_hash_table_lookup(largest, *(void *const *)a)),
           second = volume_of(g_hash_table_lookup(largest, *(void *const *)b));
    return (first < second) - (first > second);
}

GPtrArray *th_list_array_names(const ThTrace *trace)
{
    g_autoptr(GHashTable) largest = g_hash_table_new(NULL, NULL);
    GPtrArray *names = g_ptr_array_new();

    for (int i = 0; i < (int)trace->variables->len; i++) {
        ThTraceVariable *variable = th_trace_variable(trace, i),
                        *known = g_hash_table_lookup(largest, variable->name);
        if (!known)
            g_ptr_array_add(names, (char *)variable->name);
        if (!known || volume_of(variable) > volume_of(known))
            g_hash_table_insert(largest, (char *)variable->name, variable);
    }
    g_ptr_array_sort_with_data(names, compare_volumes, largest);
    return names;
}

static int count_planes(const ThTraceVariable *variable)
{
    const ThView *view = &variable->view;
    double count = view->rank < 3 ? 1
                                  : volume_of(variable) / (double)view->extents[view->rank - 1] /
                                        (double)view->extents[view->rank - 2];

    return count <= MOST_PLANES ? (int)round(count) : 1;
}

static GArray *list_runs(const ThTrace *trace, const char *name)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(int));

    for (int i = 0; i < (int)trace->variables->len; i++) {
        if (g_str_equal(th_trace_variable(trace, i)->name, name) &&
            th_trace_variable(trace, i)->uses->len > 0)
            g_array_append_val(runs, i);
    }
    return runs;
}

static void add_panels(GArray *panels, const ThTrace *trace, const GArray *runs, int most_runs)
{
    const ThTraceVariable *first = th_trace_variable(trace, g_array_index(runs, int, 0));
    int n_planes = count_planes(first), n_shown = CLAMP(most_runs / n_planes, 1, (int)runs->len);

    for (int i = 0; i < n_shown * n_planes; i++) {
        ThArrayPanel panel = {g_array_new(FALSE, FALSE, sizeof(int)), n_planes > 1 ? i % n_planes : TH_NONE,
                              runs->len > 1};
        for (guint run = (guint)(i / n_planes); run < runs->len; run += (guint)n_shown)
            g_array_append_vals(panel.runs, &g_array_index(runs, int, run), 1);
        g_array_append_val(panels, panel);
    }
}

static void clear_panel(void *panel)
{
    g_array_unref(((ThArrayPanel *)panel)->runs);
}

GArray *th_choose_array_panels(const ThTrace *trace, const char *name)
{
    GArray *panels = g_array_new(FALSE, FALSE, sizeof(ThArrayPanel));
    g_autoptr(GPtrArray) names = th_list_array_names(trace);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    double greatest = 0;
    int n_panels = 0;

    for (guint i = 0; i < names->len && n_panels < MOST_PANELS; i++) {
        g_autoptr(GArray) runs =
            !name || g_str_equal(name, names->pdata[i]) ? list_runs(trace, names->pdata[i]) : NULL;
        const ThTraceVariable *first =
            runs && runs->len > 0 ? th_trace_variable(trace, g_array_index(runs, int, 0)) : NULL;
        if (!first || volume_of(first) < NEGLIGIBLE * (greatest = fmax(greatest, volume_of(first))))
            continue;
        n_panels += count_planes(first);
        g_ptr_array_add(chosen, g_steal_pointer(&runs));
    }
    g_array_set_clear_func(panels, clear_panel);
    for (guint i = 0; i < chosen->len; i++)
        add_panels(panels, trace, chosen->pdata[i], MIN(MOST_PANELS / (int)chosen->len, MOST_RUNS));
    return panels;
}

double th_array_aspect(const ThView *view)
{
    double aspect = view->rank < 2
                        ? INFINITY
                        : (double)view->extents[view->rank - 1] / (double)view->extents[view->rank - 2];
    return CLAMP(aspect, 1 / THINNEST_SHAPE, THINNEST_SHAPE);
}

ThTime th_section_start(const ThTrace *trace, int section)
{
    return th_trace_task(trace, th_trace_section(trace, section)->task)->start;
}

/* How many of the numbers, which are nearly in order of that time, had started by the cursor. */
static guint count_started(const ThWatch *watch, const GArray *numbers, ThTime (*start)(const ThTrace *, int))
{
    guint low = 0, high = numbers->len;

    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (start(watch->trace, g_array_index(numbers, int, middle)) <= watch->cursor)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static ThTime start_of_variable(const ThTrace *trace, int variable)
{
    return th_section_start(trace, g_array_index(th_trace_variable(trace, variable)->uses, int, 0));
}

int th_panel_variable(const ThArrayPanel *panel, const ThWatch *watch)
{
    return g_array_index(panel->runs, int, MAX(count_started(watch, panel->runs, start_of_variable), 1) - 1);
}

ThArea th_panel_frame(const ThArrayPanel *panel, const ThView *view)
{
    double room = fmax(panel->cell.height - TH_PANEL_TITLE_HEIGHT, 1);
    double width = view->rank < 2 ? panel->cell.width : fmin(panel->cell.width, room * th_array_aspect(view));
    double height = view->rank < 2 ? fmin(room, VECTOR_HEIGHT) : width / th_array_aspect(view);

    return (ThArea){panel->cell.x + (panel->cell.width - width) / 2,
                    panel->cell.y + TH_PANEL_TITLE_HEIGHT + (room - height) / 2, width, height};
}

bool th_panel_shows(const ThArrayPanel *panel, const ThView *view, const ThSpan *box)
{
    int64_t rest = panel->plane;

    for (int d = view->rank - 3; d >= 0 && panel->plane != TH_NONE; rest /= view->extents[d--]) {
        if (rest % view->extents[d] < box[d].lo || rest % view->extents[d] >= box[d].hi)
            return false;
    }
    return true;
}

ThArea th_area_of_box(ThArea frame, const ThView *view, const ThSpan *box, double least)
{
    int last = view->rank - 1;
    ThSpan rows = last > 0 ? box[last - 1] : (ThSpan){0, 1};
    double across = frame.width / (double)view->extents[last],
           down = frame.height / (double)(last > 0 ? view->extents[last - 1] : 1);
    ThArea area = {frame.x + across * (double)box[last].lo, frame.y + down * (double)rows.lo,
                   across * (double)(box[last].hi - box[last].lo), down * (double)(rows.hi - rows.lo)};
    ThSpot lack = {fmax(least - area.width, 0), fmax(least - area.height, 0)};

    return (ThArea){area.x - lack.x / 2, area.y - lack.y / 2, area.width + lack.x, area.height + lack.y};
}

static int compare_numbers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

GArray *th_panel_list_writes(const ThArrayPanel *panel, const ThWatch *watch, const ThTraceVariable *variable)
{
    ThArea frame = th_panel_frame(panel, &variable->view);
    size_t n_columns = (size_t)(frame.width / TH_TILE_GRAIN) + 2;
    g_autofree bool *is_taken = g_new0(bool, n_columns *((size_t)(frame.height / TH_TILE_GRAIN) + 2));
    GArray *writes = g_array_new(FALSE, FALSE, sizeof(int));

    for (guint i = 0; i < variable->tiles->len; i++) {
        const GArray *tile = g_array_index(variable->tiles, GArray *, i);
        const ThSpan *box =
            th_trace_box(watch->trace, th_trace_section(watch->trace, g_array_index(tile, int, 0))->box);
        ThArea area = th_area_of_box((ThArea){0, 0, frame.width, frame.height}, &variable->view, box, 0);
        bool *is_hidden =
            area.width < TH_TILE_GRAIN
                ? &is_taken[(size_t)(area.y / TH_TILE_GRAIN) * n_columns + (size_t)(area.x / TH_TILE_GRAIN)]
                : &(bool){false};
        guint n_started = !*is_hidden && th_panel_shows(panel, &variable->view, box)
                              ? count_started(watch, tile, th_section_start)
                              : 0;
        if (n_started == 0)
            continue;
        g_array_append_vals(writes, &g_array_index(tile, int, n_started - 1), 1);
        *is_hidden = area.height < TH_TILE_GRAIN || variable->view.rank < 2;
    }
    g_array_sort(writes, compare_numbers);
    return writes;
}

char *th_panel_title(const ThTrace *trace, const ThArrayPanel *panel, const ThTraceVariable *variable)
{
    const ThView *view = &variable->view;
    g_autofree char *indices =
        th_trace_format_indices(trace, panel->is_one_of_several ? variable->frame : TH_NONE);
    GString *title = g_string_new(NULL);
    int64_t rest = panel->plane;

    for (int d = view->rank - 3; d >= 0 && panel->plane != TH_NONE; rest /= view->extents[d--]) {
        g_autofree char *index = g_strdup_printf(
            "%s%d%s", d == 0 ? "[" : ", ", (int)(rest % view->extents[d]), d == view->rank - 3 ? "]" : "");
        g_string_prepend(title, index);
    }
    g_string_prepend(title, variable->name);
    if (indices[0])
        g_string_append_printf(title, " (%s)", indices);
    for (int d = panel->plane == TH_NONE ? 0 : view->rank - 2, first = d; d < view->rank && !indices[0]; d++)
        g_string_append_printf(title, "%s%jd", d == first ? "   " : " × ", (intmax_t)view->extents[d]);
    return g_string_free(title, FALSE);
}
