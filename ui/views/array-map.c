/* Arrays as their tiles, each in the colour of the call that last wrote it, and so of the host that holds it.
 * Over them are the sections that each slot's call reads and writes, and the transfers that bring them. */
#include "views/data-charts.h"

#include <glib/gi18n.h>

#define MARGIN 8
#define TITLE_HEIGHT 18
#define KEY_HEIGHT 18
#define MOST_PANELS 6
#define MOST_PLANES 4
#define MOST_RUNS 4
#define THINNEST_SHAPE 6.0
#define VECTOR_HEIGHT 36
/* A tile is drawn at least this thick, and of thinner ones in one such square only the first. */
#define GRAIN 3
#define LEAST_MARK 5
/* An array with fewer than this share of the largest one's elements is shown only if it is chosen. */
#define NEGLIGIBLE 0.02
#define MOST_MOVES_PER_LINK 8
#define TILE_STRENGTH 0.5F
/* Of the marks of a slot's last call, while it has no other. */
#define LINGERING_ALPHA 0.4

/* The last two dimensions of an array, at one value of its others. A variable that is made anew for each run
 * of its body has several panels, which its runs take in turn. */
typedef struct {
    GArray *runs; /* Of int: variables. */
    int plane;    /* TH_NONE if all are laid over each other. */
    bool is_one_of_several;
    ThArea cell;
} Panel;

struct _ThArrayMap {
    ThChart chart;
    char *name;
    GArray *panels;
};

G_DEFINE_FINAL_TYPE(ThArrayMap, th_array_map, TH_TYPE_CHART)

static Panel *panel_at(const ThArrayMap *self, guint number)
{
    return &g_array_index(self->panels, Panel, number);
}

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

static void add_panels(ThArrayMap *self, const GArray *runs, int most_runs)
{
    const ThTraceVariable *first = th_trace_variable(self->chart.watch->trace, g_array_index(runs, int, 0));
    int n_planes = count_planes(first), n_shown = CLAMP(most_runs / n_planes, 1, (int)runs->len);

    for (int i = 0; i < n_shown * n_planes; i++) {
        Panel panel = {g_array_new(FALSE, FALSE, sizeof(int)), n_planes > 1 ? i % n_planes : TH_NONE,
                       runs->len > 1};
        for (guint run = (guint)(i / n_planes); run < runs->len; run += (guint)n_shown)
            g_array_append_vals(panel.runs, &g_array_index(runs, int, run), 1);
        g_array_append_val(self->panels, panel);
    }
}

static void choose_panels(ThArrayMap *self)
{
    const ThTrace *trace = self->chart.watch->trace;
    g_autoptr(GPtrArray) names = th_list_array_names(trace);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    double greatest = 0;
    int n_panels = 0;

    for (guint i = 0; i < names->len && n_panels < MOST_PANELS; i++) {
        g_autoptr(GArray) runs = !self->name || g_str_equal(self->name, names->pdata[i])
                                     ? list_runs(trace, names->pdata[i])
                                     : NULL;
        const ThTraceVariable *first =
            runs && runs->len > 0 ? th_trace_variable(trace, g_array_index(runs, int, 0)) : NULL;
        if (!first || volume_of(first) < NEGLIGIBLE * (greatest = fmax(greatest, volume_of(first))))
            continue;
        n_panels += count_planes(first);
        g_ptr_array_add(chosen, g_steal_pointer(&runs));
    }
    g_array_set_size(self->panels, 0);
    for (guint i = 0; i < chosen->len; i++)
        add_panels(self, chosen->pdata[i], MIN(MOST_PANELS / (int)chosen->len, MOST_RUNS));
}

/* Of width to height. Elements are square, unless the array would then be a thread. */
static double aspect_of(const ThView *view)
{
    double aspect = view->rank < 2
                        ? INFINITY
                        : (double)view->extents[view->rank - 1] / (double)view->extents[view->rank - 2];
    return CLAMP(aspect, 1 / THINNEST_SHAPE, THINNEST_SHAPE);
}

static void arrange(ThChart *chart, const ThPen *pen)
{
    ThArrayMap *self = TH_ARRAY_MAP(chart);
    ThArea room = th_area_inset(chart->area, MARGIN / 2.0);

    choose_panels(self);
    room.height -= 2 * KEY_HEIGHT;
    for (guint i = 0; i < self->panels->len; i++) {
        const ThView *first =
            &th_trace_variable(chart->watch->trace, g_array_index(panel_at(self, 0)->runs, int, 0))->view;
        panel_at(self, i)->cell =
            th_area_inset(th_area_cell(room, (int)self->panels->len, (int)i, aspect_of(first)), MARGIN / 2.0);
    }
}

static ThTime start_of(const ThTrace *trace, int section)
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
    return start_of(trace, g_array_index(th_trace_variable(trace, variable)->uses, int, 0));
}

static int variable_in(const ThArrayMap *self, const Panel *panel)
{
    return g_array_index(panel->runs, int,
                         MAX(count_started(self->chart.watch, panel->runs, start_of_variable), 1) - 1);
}

static ThArea frame_of(const Panel *panel, const ThView *view)
{
    double room = fmax(panel->cell.height - TITLE_HEIGHT, 1);
    double width = view->rank < 2 ? panel->cell.width : fmin(panel->cell.width, room * aspect_of(view));
    double height = view->rank < 2 ? fmin(room, VECTOR_HEIGHT) : width / aspect_of(view);

    return (ThArea){panel->cell.x + (panel->cell.width - width) / 2,
                    panel->cell.y + TITLE_HEIGHT + (room - height) / 2, width, height};
}

static bool is_in_plane(const Panel *panel, const ThView *view, const ThSpan *box)
{
    int64_t rest = panel->plane;

    for (int d = view->rank - 3; d >= 0 && panel->plane != TH_NONE; rest /= view->extents[d--]) {
        if (rest % view->extents[d] < box[d].lo || rest % view->extents[d] >= box[d].hi)
            return false;
    }
    return true;
}

static ThArea area_of_box(ThArea frame, const ThView *view, const ThSpan *box, double least)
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

/* Looks from that panel on, and leaves it at the one after. */
static bool find_box(const ThArrayMap *self, int variable, const ThSpan *box, guint *next, ThArea *area)
{
    const ThView *view = &th_trace_variable(self->chart.watch->trace, variable)->view;

    while (*next < self->panels->len) {
        const Panel *panel = panel_at(self, (*next)++);
        if (variable_in(self, panel) == variable && is_in_plane(panel, view, box)) {
            *area = area_of_box(frame_of(panel, view), view, box, LEAST_MARK);
            return true;
        }
    }
    return false;
}

bool th_array_map_locate(const ThArrayMap *self, int variable, const ThSpan *box, ThArea *area)
{
    return find_box(self, variable, box, &(guint){0}, area);
}

static int compare_numbers(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* The sections that last wrote the panel's tiles, in the order in which they lie over each other. */
static GArray *list_writes(const ThArrayMap *self, const Panel *panel, const ThTraceVariable *variable)
{
    const ThWatch *watch = self->chart.watch;
    ThArea frame = frame_of(panel, &variable->view);
    size_t n_columns = (size_t)(frame.width / GRAIN) + 2;
    g_autofree bool *is_taken = g_new0(bool, n_columns *((size_t)(frame.height / GRAIN) + 2));
    GArray *writes = g_array_new(FALSE, FALSE, sizeof(int));

    for (guint i = 0; i < variable->tiles->len; i++) {
        const GArray *tile = g_array_index(variable->tiles, GArray *, i);
        const ThSpan *box =
            th_trace_box(watch->trace, th_trace_section(watch->trace, g_array_index(tile, int, 0))->box);
        ThArea area = area_of_box((ThArea){0, 0, frame.width, frame.height}, &variable->view, box, 0);
        bool *is_hidden = area.width < GRAIN
                              ? &is_taken[(size_t)(area.y / GRAIN) * n_columns + (size_t)(area.x / GRAIN)]
                              : &(bool){false};
        guint n_started = !*is_hidden && is_in_plane(panel, &variable->view, box)
                              ? count_started(watch, tile, start_of)
                              : 0;
        if (n_started == 0)
            continue;
        g_array_append_vals(writes, &g_array_index(tile, int, n_started - 1), 1);
        *is_hidden = area.height < GRAIN || variable->view.rank < 2;
    }
    g_array_sort(writes, compare_numbers);
    return writes;
}

static char *title_of(const ThTrace *trace, const Panel *panel, const ThTraceVariable *variable)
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

static void draw_tiles(const ThArrayMap *self, const ThPen *pen, const Panel *panel)
{
    const ThWatch *watch = self->chart.watch;
    const ThTraceVariable *variable = th_trace_variable(watch->trace, variable_in(self, panel));
    g_autoptr(GArray) writes = list_writes(self, panel, variable);
    g_autofree char *title = title_of(watch->trace, panel, variable);
    ThArea frame = frame_of(panel, &variable->view);

    th_pen_write(pen, TH_FONT_TEXT, title,
                 (ThArea){panel->cell.x, frame.y - TITLE_HEIGHT - 1, panel->cell.width, TITLE_HEIGHT}, 0.5,
                 pen->colors->text);
    th_pen_fill(pen, frame, 0, pen->colors->card);
    th_pen_clip(pen, frame);
    for (guint i = 0; i < writes->len; i++) {
        const ThTraceSection *section = th_trace_section(watch->trace, g_array_index(writes, int, i));
        ThArea area = area_of_box(frame, &variable->view, th_trace_box(watch->trace, section->box), GRAIN);
        GdkRGBA colour = th_call_colour(watch, section->task);
        th_pen_fill(pen, area, 0,
                    th_mix(&pen->colors->card, &colour,
                           th_watch_task_matches(watch, section->task) ? TILE_STRENGTH : TH_FAINT / 2));
        if (fmin(area.width, area.height) > 2 * GRAIN)
            th_pen_outline(pen, area, 0, th_faded(&pen->colors->card, 0.7F), 0.5);
    }
    cairo_restore(pen->cr);
    th_pen_outline(pen, th_area_inset(frame, -1), 0, pen->colors->wire, 1);
}

void th_draw_read_mark(const ThPen *pen, ThArea area, GdkRGBA colour)
{
    th_pen_outline(pen, th_area_inset(area, -1), 0, pen->colors->text,
                   fmin(area.width, area.height) > 2 * LEAST_MARK ? 4.5 : 3);
    th_pen_outline(pen, area, 0, colour, 2.5);
}

void th_draw_write_mark(const ThPen *pen, ThArea area, GdkRGBA colour)
{
    th_pen_fill(pen, area, 0, colour);
    th_pen_outline(pen, area, 0, pen->colors->text, 1);
}

void th_draw_move_mark(const ThPen *pen, ThSpot from, ThSpot to, GdkRGBA colour)
{
    double length = fmax(th_distance(from, to), 1), share = fmax(length - 7, 0) / length;

    for (int is_core = 0; is_core < 2; is_core++) {
        cairo_move_to(pen->cr, from.x, from.y);
        cairo_line_to(pen->cr, from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share);
        th_pen_stroke(pen, is_core ? colour : pen->colors->text, is_core ? 2 : 4);
    }
    th_pen_arrowhead(pen, from, to, fmin(11, length), pen->colors->text);
}

/* The largest section that the task writes, of those in view. */
static bool find_destination(const ThArrayMap *self, int task, ThArea *destination)
{
    const ThTrace *trace = self->chart.watch->trace;
    ThArea area;

    *destination = (ThArea){0};
    TH_FOR_SECTIONS (number, trace, task) {
        const ThTraceSection *section = th_trace_section(trace, number);
        if (section->use & TH_SECTION_IS_WRITTEN &&
            th_array_map_locate(self, section->variable, th_trace_box(trace, section->box), &area) &&
            area.width * area.height > destination->width * destination->height)
            *destination = area;
    }
    return destination->width > 0;
}

/* What has arrived has an arrow to where its call writes. What is on its way moves along that. */
static void draw_move(const ThArrayMap *self, const ThPen *pen, const ThTraceMove *move)
{
    const ThWatch *watch = self->chart.watch;
    const ThTraceSection *section = th_trace_section(watch->trace, move->section);
    const ThTraceTransfer *transfer = th_trace_transfer(watch->trace, move->transfer);
    GdkRGBA colour = th_host_colour(watch, transfer->from);
    ThArea area, destination;

    if (transfer->departure > watch->cursor ||
        !th_array_map_locate(self, section->variable, th_trace_box(watch->trace, move->box), &area))
        return;
    ThSpot from = th_area_centre(area),
           to = find_destination(self, section->task, &destination) ? th_area_centre(destination) : from;
    if (transfer->arrival > watch->cursor) {
        double share = (double)(watch->cursor - transfer->departure) /
                       (double)MAX(MIN(transfer->arrival, watch->trace->end) - transfer->departure, 1);
        area.x += (to.x - from.x) * share;
        area.y += (to.y - from.y) * share;
        th_pen_fill(pen, area, 3, th_faded(&colour, 0.8F));
        cairo_set_dash(pen->cr, (double[]){3}, 1, 0);
        th_pen_outline(pen, area, 3, pen->colors->text, 1.5);
        cairo_set_dash(pen->cr, NULL, 0, 0);
    }
    if (th_distance(from, to) > LEAST_MARK)
        th_draw_move_mark(pen, from, to, colour);
}

typedef enum { WRITES, READS, MOVES, N_LAYERS } Layer;

static void draw_call(const ThArrayMap *self, const ThPen *pen, int task, Layer layer)
{
    const ThTrace *trace = self->chart.watch->trace;
    GdkRGBA colour = th_call_colour(self->chart.watch, task);
    ThArea area;

    TH_FOR_SECTIONS (number, trace, task) {
        const ThTraceSection *section = th_trace_section(trace, number);
        bool is_written = section->use & TH_SECTION_IS_WRITTEN;
        for (guint next = 0;
             layer == (is_written ? WRITES : READS) &&
             find_box(self, section->variable, th_trace_box(trace, section->box), &next, &area);)
            (is_written ? th_draw_write_mark : th_draw_read_mark)(pen, area, colour);
        for (int move = section->last_move; layer == MOVES && move != TH_NONE;
             move = th_trace_move(trace, move)->previous)
            draw_move(self, pen, th_trace_move(trace, move));
    }
}

/* The call that a lane is running, or else the one that it ran last; or TH_NONE. */
static int call_of_lane(const ThWatch *watch, int lane, bool is_running)
{
    int task = th_lane_task_at(watch->trace, lane, watch->cursor);

    if (is_running || task != TH_NONE)
        return is_running ? task : TH_NONE;
    return watch->cursor < watch->trace->elapsed
               ? th_lane_task(watch->trace, lane, th_lane_seek(watch->trace, lane, watch->cursor) - 1)
               : TH_NONE;
}

static void draw_calls(const ThArrayMap *self, const ThPen *pen, bool are_running)
{
    const ThWatch *watch = self->chart.watch;

    for (Layer layer = WRITES; layer < N_LAYERS; layer++) {
        for (int lane = 0; lane < (int)watch->trace->lanes->len; lane++) {
            int task = call_of_lane(watch, lane, are_running);
            if (task != TH_NONE && th_watch_task_matches(watch, task))
                draw_call(self, pen, task, layer);
        }
    }
}

static void draw_travelling(const ThArrayMap *self, const ThPen *pen)
{
    const ThWatch *watch = self->chart.watch;

    for (int link = 0; link < (int)watch->trace->links->len; link++) {
        int first = th_link_seek(watch->trace, link, watch->cursor);
        for (int place = first, transfer; place < first + MOST_MOVES_PER_LINK &&
                                          (transfer = th_link_transfer(watch->trace, link, place)) != TH_NONE;
             place++) {
            if (th_trace_transfer(watch->trace, transfer)->move != TH_NONE)
                draw_move(self, pen,
                          th_trace_move(watch->trace, th_trace_transfer(watch->trace, transfer)->move));
        }
    }
}

static void draw_mark_key(const ThPen *pen, ThArea line)
{
    const char *names[] = {_("being read"), _("being written"), _("sent"), _("not yet written")};
    GdkRGBA grey = th_hue(TH_NONE);

    for (int i = 0; i < (int)G_N_ELEMENTS(names); i++) {
        ThArea mark = {line.x + 1, line.y + (line.height - 12) / 2, i == 2 ? 22 : 14, 12};
        double width = th_pen_measure(pen, TH_FONT_SMALL, names[i]), taken = mark.width + 5 + width + 10;
        if (taken - 10 > line.width)
            return;
        if (i == 0)
            th_draw_read_mark(pen, mark, grey);
        else if (i == 2)
            th_draw_move_mark(pen, (ThSpot){mark.x, th_area_centre(mark).y},
                              (ThSpot){mark.x + mark.width, th_area_centre(mark).y}, grey);
        else
            th_draw_write_mark(pen, mark, i == 1 ? grey : pen->colors->card);
        th_pen_write(pen, TH_FONT_SMALL, names[i],
                     (ThArea){mark.x + mark.width + 4, line.y, width, line.height}, 0, pen->colors->text);
        line.x += taken;
        line.width -= taken;
    }
}

static void draw_still(ThChart *chart, const ThPen *pen)
{
    ThArea line = {MARGIN, chart->area.height - 2 * KEY_HEIGHT - 2, chart->area.width - 2 * MARGIN,
                   KEY_HEIGHT};
    const ThTrace *trace = chart->watch->trace;

    if (TH_ARRAY_MAP(chart)->panels->len == 0) {
        th_pen_say(pen,
                   trace->prediction ? _("A prediction does not say which tiles its calls use.")
                                     : _("This trace tells of no arrays."),
                   chart->area);
        return;
    }
    th_draw_colour_key(pen, chart->watch, line);
    line.y += KEY_HEIGHT;
    draw_mark_key(pen, line);
}

static void draw_moving(ThChart *chart, GtkSnapshot *snapshot)
{
    ThArrayMap *self = TH_ARRAY_MAP(chart);
    const ThTrace *trace = chart->watch->trace;
    if (self->panels->len == 0)
        return;

    ThArea room = {0, 0, chart->area.width, chart->area.height - 2 * KEY_HEIGHT};
    g_auto(ThPen) pen = th_chart_pen(chart, snapshot, room);
    if (trace->sections->len >= TH_MOST_TRACED_SECTIONS &&
        chart->watch->cursor > start_of(trace, (int)trace->sections->len - 1)) {
        th_pen_say(&pen, _("The trace tells which tiles the calls use only for the start of so long a run."),
                   room);
        return;
    }
    for (guint i = 0; i < self->panels->len; i++)
        draw_tiles(self, &pen, panel_at(self, i));
    cairo_push_group(pen.cr);
    draw_calls(self, &pen, false);
    cairo_pop_group_to_source(pen.cr);
    cairo_paint_with_alpha(pen.cr, LINGERING_ALPHA);
    draw_calls(self, &pen, true);
    draw_travelling(self, &pen);
}

/* The one that last wrote there, or NULL. */
static const ThTraceSection *section_at(const ThArrayMap *self, ThSpot spot)
{
    const ThTrace *trace = self->chart.watch->trace;

    for (guint i = 0; i < self->panels->len; i++) {
        const Panel *panel = panel_at(self, i);
        const ThTraceVariable *variable = th_trace_variable(trace, variable_in(self, panel));
        g_autoptr(GArray) writes =
            th_area_contains(panel->cell, spot) ? list_writes(self, panel, variable) : NULL;
        for (guint j = writes ? writes->len : 0; j > 0; j--) {
            const ThTraceSection *section = th_trace_section(trace, g_array_index(writes, int, j - 1));
            if (th_area_contains(area_of_box(frame_of(panel, &variable->view), &variable->view,
                                             th_trace_box(trace, section->box), GRAIN),
                                 spot))
                return section;
        }
    }
    return NULL;
}

static ThDetails *describe(ThChart *chart, ThSpot spot)
{
    const ThTrace *trace = chart->watch->trace;
    const ThTraceSection *section = section_at(TH_ARRAY_MAP(chart), spot);
    if (!section)
        return NULL;

    const ThTraceVariable *variable = th_trace_variable(trace, section->variable);
    ThDetails *details = th_details_new(
        th_format_section(variable->name, th_trace_box(trace, section->box), variable->view.rank, 0));
    th_details_add(details, _("Written by"), th_trace_describe_task(trace, section->task));
    if (th_task_host(trace, section->task) != TH_NONE)
        th_details_add(details, _("Host"), g_strdup(th_host_name(trace, th_task_host(trace, section->task))));
    return details;
}

static void click(ThChart *chart, ThSpot spot)
{
    const ThTraceSection *section = section_at(TH_ARRAY_MAP(chart), spot);

    if (section && section->task != chart->watch->focus.task)
        th_watch_focus_task(chart->watch, section->task);
    else
        th_watch_set_focus(chart->watch, TH_NO_FOCUS);
}

void th_array_map_choose(ThArrayMap *self, const char *name)
{
    g_free(self->name);
    self->name = g_strdup(name);
    th_chart_invalidate(&self->chart);
}

static void th_array_map_finalize(GObject *object)
{
    g_array_unref(TH_ARRAY_MAP(object)->panels);
    g_free(TH_ARRAY_MAP(object)->name);
    G_OBJECT_CLASS(th_array_map_parent_class)->finalize(object);
}

static void th_array_map_class_init(ThArrayMapClass *class)
{
    ThChartClass *chart_class = TH_CHART_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = th_array_map_finalize;
    chart_class->arrange = arrange;
    chart_class->draw_still = draw_still;
    chart_class->draw_moving = draw_moving;
    chart_class->describe = describe;
    chart_class->click = click;
}

static void clear_panel(void *panel)
{
    g_array_unref(((Panel *)panel)->runs);
}

static void th_array_map_init(ThArrayMap *self)
{
    self->panels = g_array_new(FALSE, FALSE, sizeof(Panel));
    g_array_set_clear_func(self->panels, clear_panel);
}
