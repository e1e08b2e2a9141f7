/* Arrays as their tiles, each in the colour of the call that last wrote it, and so of the host that holds it.
 * Over them are the sections that each slot's call reads and writes, and the transfers that bring them. */
#include "views/array-panels.h"

#include <glib/gi18n.h>

#define MARGIN 8
#define KEY_HEIGHT 18
#define LEAST_MARK 5
#define MOST_MOVES_PER_LINK 8
#define TILE_STRENGTH 0.5F
/* Of the marks of a slot's last call, while it has no other. */
#define LINGERING_ALPHA 0.4

struct _ThArrayMap {
    ThChart chart;
    char *name;
    GArray *panels;
};

G_DEFINE_FINAL_TYPE(ThArrayMap, th_array_map, TH_TYPE_CHART)

static ThArrayPanel *panel_at(const ThArrayMap *self, guint number)
{
    return &g_array_index(self->panels, ThArrayPanel, number);
}

static void arrange(ThChart *chart, const ThPen *pen)
{
    ThArrayMap *self = TH_ARRAY_MAP(chart);
    ThArea room = th_area_inset(chart->area, MARGIN / 2.0);

    g_array_unref(self->panels);
    self->panels = th_choose_array_panels(chart->watch->trace, self->name);
    room.height -= 2 * KEY_HEIGHT;
    for (guint i = 0; i < self->panels->len; i++) {
        const ThView *first =
            &th_trace_variable(chart->watch->trace, g_array_index(panel_at(self, 0)->runs, int, 0))->view;
        panel_at(self, i)->cell = th_area_inset(
            th_area_cell(room, (int)self->panels->len, (int)i, th_array_aspect(first)), MARGIN / 2.0);
    }
}

/* Looks from that panel on, and leaves it at the one after. */
static bool find_box(const ThArrayMap *self, int variable, const ThSpan *box, guint *next, ThArea *area)
{
    const ThView *view = &th_trace_variable(self->chart.watch->trace, variable)->view;

    while (*next < self->panels->len) {
        const ThArrayPanel *panel = panel_at(self, (*next)++);
        if (th_panel_variable(panel, self->chart.watch) == variable && th_panel_shows(panel, view, box)) {
            *area = th_area_of_box(th_panel_frame(panel, view), view, box, LEAST_MARK);
            return true;
        }
    }
    return false;
}

bool th_array_map_locate(const ThArrayMap *self, int variable, const ThSpan *box, ThArea *area)
{
    return find_box(self, variable, box, &(guint){0}, area);
}

static void draw_tiles(const ThArrayMap *self, const ThPen *pen, const ThArrayPanel *panel)
{
    const ThWatch *watch = self->chart.watch;
    const ThTraceVariable *variable =
        th_trace_variable(watch->trace, th_panel_variable(panel, self->chart.watch));
    g_autoptr(GArray) writes = th_panel_list_writes(panel, watch, variable);
    g_autofree char *title = th_panel_title(watch->trace, panel, variable);
    ThArea frame = th_panel_frame(panel, &variable->view);

    th_pen_write(pen, TH_FONT_TEXT, title,
                 (ThArea){panel->cell.x, frame.y - TH_PANEL_TITLE_HEIGHT - 1, panel->cell.width,
                          TH_PANEL_TITLE_HEIGHT},
                 0.5, pen->colors->text);
    th_pen_fill(pen, frame, 0, pen->colors->card);
    th_pen_clip(pen, frame);
    for (guint i = 0; i < writes->len; i++) {
        const ThTraceSection *section = th_trace_section(watch->trace, g_array_index(writes, int, i));
        ThArea area =
            th_area_of_box(frame, &variable->view, th_trace_box(watch->trace, section->box), TH_TILE_GRAIN);
        GdkRGBA colour = th_call_colour(watch, section->task);
        th_pen_fill(pen, area, 0,
                    th_mix(&pen->colors->card, &colour,
                           th_watch_task_matches(watch, section->task) ? TILE_STRENGTH : TH_FAINT / 2));
        if (th_trace_task(watch->trace, section->task)->is_reused)
            th_pen_hatch(pen, area, pen->colors->wire);
        if (fmin(area.width, area.height) > 2 * TH_TILE_GRAIN)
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
        chart->watch->cursor > th_section_start(trace, (int)trace->sections->len - 1)) {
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
        const ThArrayPanel *panel = panel_at(self, i);
        const ThTraceVariable *variable =
            th_trace_variable(trace, th_panel_variable(panel, self->chart.watch));
        g_autoptr(GArray) writes = th_area_contains(panel->cell, spot)
                                       ? th_panel_list_writes(panel, self->chart.watch, variable)
                                       : NULL;
        for (guint j = writes ? writes->len : 0; j > 0; j--) {
            const ThTraceSection *section = th_trace_section(trace, g_array_index(writes, int, j - 1));
            if (th_area_contains(th_area_of_box(th_panel_frame(panel, &variable->view), &variable->view,
                                                th_trace_box(trace, section->box), TH_TILE_GRAIN),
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
    th_details_add(details,
                   th_trace_task(trace, section->task)->is_reused ? _("Reused for") : _("Written by"),
                   th_trace_describe_task(trace, section->task));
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

static void th_array_map_init(ThArrayMap *self)
{
    self->panels = g_array_new(FALSE, FALSE, sizeof(ThArrayPanel));
}
