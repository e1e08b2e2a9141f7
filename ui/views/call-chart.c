/* The graph unrolled. A call is hollow until it starts, and the critical path is drawn heavily. */
#include "views/call-layout.h"
#include "views/data-charts.h"

#include <glib/gi18n.h>

#define MARGIN 12
#define KEY_HEIGHT 18
#define BUTTONS_WIDTH 76
#define RADIUS 5
#define MOST_FITTED_ZOOM 1.4
#define LEGIBLE_ZOOM 0.5

struct _ThCallChart {
    ThZoomableChart zoomable_chart;
    ThCallLayout *layout;
    guint n_tasks;       /* That the trace had when it was laid out. */
    int *critical_order; /* By place: which it is on the critical path, from 1; or 0. */
};

G_DEFINE_FINAL_TYPE(ThCallChart, th_call_chart, TH_TYPE_ZOOMABLE_CHART)

static void changed(ThChart *chart, ThWatchChange changes)
{
    ThCallChart *self = TH_CALL_CHART(chart);

    if (changes & TH_WATCH_TRACE) {
        g_clear_pointer(&self->layout, th_call_layout_free);
        th_zoomable_chart_fit(&self->zoomable_chart);
    }
}

static void find_critical_path(ThCallChart *self, const ThAnalysis *analysis)
{
    g_free(self->critical_order);
    self->critical_order = g_new0(int, self->layout->calls->len + 1);
    for (guint i = 0; analysis && i < MIN(analysis->critical_tasks->len, TH_MOST_UNROLLED_CALLS); i++) {
        int place = th_call_layout_find(self->layout, g_array_index(analysis->critical_tasks, int, i));
        if (place != TH_NONE)
            self->critical_order[place] = (int)i + 1;
    }
}

static void arrange(ThChart *chart, const ThPen *pen)
{
    ThCallChart *self = TH_CALL_CHART(chart);
    const ThTrace *trace = chart->watch->trace;
    ThArea window = {0, 0, chart->area.width, fmax(chart->area.height - 2 * KEY_HEIGHT - 4, 1)};

    if (!self->layout || (self->n_tasks != trace->tasks->len && !self->layout->is_cut)) {
        g_clear_pointer(&self->layout, th_call_layout_free);
        self->layout = th_call_layout_new(trace, window.width / window.height);
        self->n_tasks = trace->tasks->len;
    }
    find_critical_path(self, chart->watch->analysis);
    th_zoomable_chart_arrange(&self->zoomable_chart, window, th_area_inset(self->layout->extent, -MARGIN),
                              MOST_FITTED_ZOOM);
}

bool th_call_chart_locate(const ThCallChart *self, int task, ThArea *area)
{
    int place = th_call_layout_find(self->layout, task);

    if (place != TH_NONE)
        *area = th_unrolled_call(self->layout, (guint)place)->area;
    return place != TH_NONE;
}

static void add_arc(cairo_t *cr, ThArea from, ThArea to)
{
    ThSpot start = {th_area_centre(from).x, from.y + from.height}, end = {th_area_centre(to).x, to.y};
    double bend = (end.y - start.y) / 2;

    cairo_move_to(cr, start.x, start.y);
    cairo_curve_to(cr, start.x, start.y + bend, end.x, end.y - bend, end.x, end.y);
}

/* One that only orders is dotted, as on the canvas. */
static void draw_arcs(const ThCallChart *self, const ThPen *pen)
{
    double hair = fmax(1, 0.6 / self->zoomable_chart.zoom);
    ThArea view = th_zoomable_chart_view(&self->zoomable_chart), previous = {0};

    for (guint i = 0; i < self->layout->calls->len; i++) {
        const ThUnrolledCall *call = th_unrolled_call(self->layout, i);
        for (guint j = 0; j < call->sources->len && call->area.y >= view.y; j++) {
            const ThTraceEdge *edge = &g_array_index(call->sources, ThTraceEdge, j);
            ThArea source = th_unrolled_call(self->layout, (guint)edge->from)->area;
            if (source.y > view.y + view.height)
                continue;
            cairo_set_dash(pen->cr, (double[]){hair, 2 * hair}, edge->bytes == 0 ? 2 : 0, 0);
            add_arc(pen->cr, source, call->area);
            th_pen_stroke(pen, th_faded(&pen->colors->wire, 0.6F), hair);
        }
    }
    cairo_set_dash(pen->cr, NULL, 0, 0);
    for (guint i = 0; i < self->layout->calls->len; i++) {
        if (self->critical_order[i] == 0)
            continue;
        if (self->critical_order[i] > 1)
            add_arc(pen->cr, previous, th_unrolled_call(self->layout, i)->area);
        previous = th_unrolled_call(self->layout, i)->area;
    }
    th_pen_stroke(pen, th_critical_colour(pen->colors), 3 * hair);
}

static void draw_keys(const ThCallChart *self, const ThPen *pen)
{
    const ThChart *chart = &self->zoomable_chart.chart;
    ThArea line = {8, chart->area.height - 2 * KEY_HEIGHT - 2,
                   chart->area.width - 8 - (chart->view ? BUTTONS_WIDTH / chart->watch->text_scale : 0),
                   KEY_HEIGHT};
    g_autofree char *note = self->layout->is_cut ? g_strdup_printf(_("Critical path, in the first %'d calls"),
                                                                   TH_MOST_UNROLLED_CALLS)
                                                 : g_strdup(_("Critical path"));

    th_draw_colour_key(pen, chart->watch, line);
    line.y += KEY_HEIGHT;
    th_pen_outline(pen, (ThArea){line.x, line.y + 3, 18, 12}, 3, th_critical_colour(pen->colors), 2);
    th_pen_write(pen, TH_FONT_SMALL, note, (ThArea){line.x + 22, line.y, line.width - 22, line.height}, 0,
                 pen->colors->text);
}

static void draw_still(ThChart *chart, const ThPen *pen)
{
    ThCallChart *self = TH_CALL_CHART(chart);

    if (self->layout->calls->len == 0) {
        th_pen_say(pen, _("The run has made no calls."), chart->area);
        return;
    }
    ThPen inner = th_zoomable_chart_enter(&self->zoomable_chart, pen);
    draw_arcs(self, &inner);
    cairo_restore(pen->cr);
    draw_keys(self, pen);
}

/* "2, 0" for the indices i = 2 and j = 0. */
static void write_label(const ThPen *pen, const ThTrace *trace, const ThUnrolledCall *call, GdkRGBA ink)
{
    const ThTraceTask *task = th_trace_task(trace, call->task);
    const char *id = th_trace_step(trace, task->step)->id;
    g_autoptr(GString) indices = g_string_new(NULL);
    ThArea line = th_area_inset(call->area, 2);

    for (int frame = task->frame; frame != TH_NONE;) {
        const ThTraceBlock *block = th_trace_block(trace, th_trace_frame(trace, frame)->block);
        g_autofree char *index = g_strdup_printf("%jd%s", (intmax_t)th_trace_frame(trace, frame)->index,
                                                 indices->len > 0 ? ", " : "");
        if (th_trace_step(trace, block->step)->index[0])
            g_string_prepend(indices, index);
        frame = block->frame;
    }
    line.height /= indices->len > 0 ? 2 : 1;
    th_pen_write(pen, TH_FONT_SMALL, strrchr(id, '/') ? strrchr(id, '/') + 1 : id, line, 0.5, ink);
    line.y += line.height;
    th_pen_write(pen, TH_FONT_SMALL, indices->str, line, 0.5, ink);
}

static void draw_call(const ThCallChart *self, const ThPen *pen, guint place)
{
    static const GdkRGBA black = {0, 0, 0, 0.85F};
    const ThWatch *watch = self->zoomable_chart.chart.watch;
    const ThUnrolledCall *call = th_unrolled_call(self->layout, place);
    const ThTraceTask *task = th_trace_task(watch->trace, call->task);
    bool has_started = task->start <= watch->cursor,
         is_bold = has_started && th_watch_task_matches(watch, call->task);
    bool is_legible = self->zoomable_chart.zoom * watch->text_scale >= LEGIBLE_ZOOM;
    double hair = fmax(1, 0.6 / self->zoomable_chart.zoom), radius = is_legible ? RADIUS : 0;
    GdkRGBA colour = th_task_colour(watch, call->task);

    if (has_started && task->end > watch->cursor) {
        GdkRGBA glow = th_call_colour(watch, call->task);
        th_pen_fill(pen, th_area_inset(call->area, -5 * hair), radius * 2, th_faded(&glow, 0.55F));
    }
    is_bold &= !task->is_reused;
    th_pen_fill(pen, call->area, radius,
                !has_started || task->is_reused
                    ? pen->colors->card
                    : th_mix(&pen->colors->background, &colour, is_bold ? 1 : TH_FAINT));
    if (has_started && task->is_reused)
        th_pen_hatch(pen, th_area_inset(call->area, hair), th_faded(&pen->colors->wire, 0.4F));
    if (self->critical_order[place] > 0 || call->task == watch->focus.task)
        th_pen_outline(pen, call->area, radius, pen->colors->text,
                       (call->task == watch->focus.task ? 4 : 2.5) * hair);
    else if (!has_started || task->is_reused)
        th_pen_outline(pen, call->area, radius, pen->colors->line, hair);
    if (is_legible)
        write_label(pen, watch->trace, call,
                    is_bold                          ? black
                    : has_started && task->is_reused ? pen->colors->text
                                                     : pen->colors->dim);
}

static void draw_moving(ThChart *chart, GtkSnapshot *snapshot)
{
    ThCallChart *self = TH_CALL_CHART(chart);
    g_auto(ThPen) outer = th_chart_pen(chart, snapshot, self->zoomable_chart.window);
    ThPen pen = th_zoomable_chart_enter(&self->zoomable_chart, &outer);
    ThArea view = th_zoomable_chart_view(&self->zoomable_chart);

    for (guint i = 0; i < self->layout->calls->len; i++) {
        if (th_areas_meet(view, th_unrolled_call(self->layout, i)->area))
            draw_call(self, &pen, i);
    }
    cairo_restore(pen.cr);
}

static int task_at(const ThCallChart *self, ThSpot spot)
{
    ThSpot point = th_zoomable_chart_to_subject(&self->zoomable_chart, spot);

    for (guint i = 0; i < self->layout->calls->len; i++) {
        if (th_area_contains(th_unrolled_call(self->layout, i)->area, point))
            return th_unrolled_call(self->layout, i)->task;
    }
    return TH_NONE;
}

static ThDetails *describe_task(const ThTrace *trace, int task)
{
    g_autoptr(GArray) sources = th_trace_list_sources(trace, task);

    if (th_trace_task(trace, task)->lane != TH_NONE)
        return th_details_of_task(trace, task, sources);
    ThDetails *details = th_details_new(th_trace_describe_task(trace, task));

    if (th_trace_task(trace, task)->is_reused)
        th_details_add(details, _("Reused"), g_strdup(_("The cache had its results")));
    return details;
}

static ThDetails *describe(ThChart *chart, ThSpot spot)
{
    int task = task_at(TH_CALL_CHART(chart), spot);
    return task == TH_NONE ? NULL : describe_task(chart->watch->trace, task);
}

static ThDetails *describe_selection(ThChart *chart, ThSpot *spot)
{
    ThArea area;

    if (!th_call_chart_locate(TH_CALL_CHART(chart), chart->watch->focus.task, &area))
        return NULL;
    *spot = th_zoomable_chart_to_chart(TH_ZOOMABLE_CHART(chart), th_area_centre(area));
    return describe_task(chart->watch->trace, chart->watch->focus.task);
}

static void click(ThChart *chart, ThSpot spot)
{
    int task = task_at(TH_CALL_CHART(chart), spot);

    if (task != TH_NONE && task != chart->watch->focus.task)
        th_watch_focus_task(chart->watch, task);
    else
        th_watch_set_focus(chart->watch, TH_NO_FOCUS);
}

/* Up and Down go through the calls in the program's order. */
static bool press_key(ThChart *chart, guint key, GdkModifierType modifiers)
{
    const ThCallLayout *layout = TH_CALL_CHART(chart)->layout;
    int step = (key == GDK_KEY_Down) - (key == GDK_KEY_Up);

    if (modifiers || step == 0 || layout->calls->len == 0)
        return th_zoomable_chart_press_key(chart, key, modifiers);
    int place = th_call_layout_find(layout, chart->watch->focus.task) + step;
    const ThUnrolledCall *call =
        th_unrolled_call(layout, (guint)CLAMP(place, 0, (int)layout->calls->len - 1));
    th_zoomable_chart_reveal(TH_ZOOMABLE_CHART(chart), th_area_inset(call->area, -MARGIN));
    th_watch_focus_task(chart->watch, call->task);
    return true;
}

static void th_call_chart_finalize(GObject *object)
{
    g_clear_pointer(&TH_CALL_CHART(object)->layout, th_call_layout_free);
    g_free(TH_CALL_CHART(object)->critical_order);
    G_OBJECT_CLASS(th_call_chart_parent_class)->finalize(object);
}

static void th_call_chart_class_init(ThCallChartClass *class)
{
    ThChartClass *chart_class = TH_CHART_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = th_call_chart_finalize;
    chart_class->changed = changed;
    chart_class->arrange = arrange;
    chart_class->draw_still = draw_still;
    chart_class->draw_moving = draw_moving;
    chart_class->describe = describe;
    chart_class->describe_selection = describe_selection;
    chart_class->click = click;
    chart_class->press_key = press_key;
}

static void th_call_chart_init(ThCallChart *self)
{
}
