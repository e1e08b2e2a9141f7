/* The live graph's widget: fitting the scene, selecting in it, and stepping into graphs. */
#include "views/live-graph.h"

#include "views/parts.h"

#include <glib/gi18n.h>

#define MARGIN 14
#define LEGEND_HEIGHT 28
#define WAY_OUT_HEIGHT 26
#define LEGEND_GAP 8
#define LEAST_LEGEND_SCALE 0.7
#define BUTTONS_WIDTH 76
#define ROOMY_ZOOM 0.85
#define SLIGHT_SHRINKING 0.95
#define HOPELESS_ZOOM 0.2
#define MOST_FITTED_ZOOM 1.3

G_DEFINE_FINAL_TYPE(ThLiveGraph, th_live_graph, TH_TYPE_ZOOMABLE_CHART)

static void show_graph(ThLiveGraph *self, int graph)
{
    self->graph = graph;
    self->run_scene = NULL;
    self->chosen_fan = TH_NONE;
    for (size_t i = 0; i < G_N_ELEMENTS(self->run_scenes); i++)
        g_clear_pointer(&self->run_scenes[i], th_run_scene_free);
    g_clear_pointer(&self->nesting, th_nesting_free);
    g_clear_pointer(&self->critical_path, g_hash_table_unref);
}

/* The node to step out to, or TH_NONE. */
static int find_caller(const ThLiveGraph *self)
{
    const ThTrace *trace = self->zoomable_chart.chart.watch->trace;

    if (self->entered_by != TH_NONE && th_trace_step(trace, self->entered_by)->callee == self->graph)
        return self->entered_by;
    for (int step = 0; self->graph > 0 && step < (int)trace->steps->len; step++) {
        if (th_trace_step(trace, step)->callee == self->graph &&
            th_trace_step(trace, step)->graph < self->graph)
            return step;
    }
    return TH_NONE;
}

static bool step_into(ThLiveGraph *self, int step)
{
    ThWatch *watch = self->zoomable_chart.chart.watch;
    int callee = step == TH_NONE ? TH_NONE : th_trace_step(watch->trace, step)->callee;

    if (callee == TH_NONE || callee == self->graph)
        return false;
    show_graph(self, callee);
    self->entered_by = step;
    th_zoomable_chart_fit(&self->zoomable_chart);
    th_watch_set_focus(watch, (ThFocus){TH_NONE, TH_NONE, TH_NONE});
    return true;
}

/* The view follows the focus. */
static bool step_out(ThLiveGraph *self)
{
    int caller = find_caller(self);

    if (caller != TH_NONE)
        th_watch_set_focus(self->zoomable_chart.chart.watch, (ThFocus){caller, TH_NONE, TH_NONE});
    return caller != TH_NONE;
}

static void changed(ThChart *chart, ThWatchChange changes)
{
    ThLiveGraph *self = TH_LIVE_GRAPH(chart);
    const ThWatch *watch = chart->watch;

    if (changes & TH_WATCH_TRACE) {
        show_graph(self, 0);
        self->entered_by = TH_NONE;
        th_zoomable_chart_fit(&self->zoomable_chart);
    }
    if (changes & TH_WATCH_FOCUS && watch->focus.step != TH_NONE &&
        th_trace_step(watch->trace, watch->focus.step)->graph != self->graph) {
        show_graph(self, th_trace_step(watch->trace, watch->focus.step)->graph);
        th_zoomable_chart_fit(&self->zoomable_chart);
    }
    if (changes & TH_WATCH_ANALYSIS)
        g_clear_pointer(&self->critical_path, g_hash_table_unref);
    if (changes & TH_WATCH_FOCUS) {
        self->reveals_focus = true;
        self->chosen_fan = TH_NONE;
    }
    if (changes & TH_WATCH_FOCUS && chart->view) {
        gtk_accessible_update_property(
            GTK_ACCESSIBLE(chart->view), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
            watch->focus.step == TH_NONE ? "" : th_trace_step(watch->trace, watch->focus.step)->id, -1);
    }
}

static ThArea extent_of(const ThRunScene *run_scene)
{
    return th_area_inset(th_area_of(run_scene->scene->root->rect), -MARGIN);
}

/* The one that says most, unless that would make it hard to read. */
static ThRunScene *choose_run_scene(ThLiveGraph *self, ThArea window)
{
    int brevity = TH_BREVITY_NAMES;
    double best = th_zoom_to_fit(window, extent_of(self->run_scenes[brevity]));

    for (; brevity > TH_BREVITY_NONE && best > HOPELESS_ZOOM; brevity--) {
        ThRunScene **fuller = &self->run_scenes[brevity - 1];
        if (!*fuller)
            *fuller = th_run_scene_new(self->zoomable_chart.chart.watch->trace, self->graph, brevity - 1);
        if (th_zoom_to_fit(window, extent_of(*fuller)) < fmin(ROOMY_ZOOM, best * SLIGHT_SHRINKING))
            break;
    }
    return self->run_scenes[brevity];
}

static void arrange(ThChart *chart, const ThPen *pen)
{
    ThLiveGraph *self = TH_LIVE_GRAPH(chart);
    double top = self->graph > 0 ? WAY_OUT_HEIGHT : 0;
    ThArea window = {0, top, chart->area.width, chart->area.height - top - LEGEND_HEIGHT};

    if (!self->nesting) {
        self->nesting = th_nesting_new();
        self->run_scenes[TH_BREVITY_NAMES] =
            th_run_scene_new(chart->watch->trace, self->graph, TH_BREVITY_NAMES);
    }
    if (!self->run_scenes[TH_BREVITY_NAMES])
        return;

    ThRunScene *run_scene = self->zoomable_chart.keeps_fitted || !self->run_scene
                                ? choose_run_scene(self, window)
                                : self->run_scene;
    if (run_scene != self->run_scene)
        g_clear_pointer(&self->critical_path, g_hash_table_unref);
    self->run_scene = run_scene;

    const ThShape *shape =
        self->reveals_focus ? th_run_scene_shape(run_scene, chart->watch->focus.step) : NULL;
    if (shape)
        th_zoomable_chart_reveal(&self->zoomable_chart, th_area_inset(th_area_of(shape->rect), -MARGIN));
    self->reveals_focus = false;
    th_zoomable_chart_arrange(&self->zoomable_chart, window, extent_of(run_scene), MOST_FITTED_ZOOM);
}

static graphene_rect_t visible_rect(ThLiveGraph *self)
{
    ThArea view = th_zoomable_chart_view(&self->zoomable_chart);
    return GRAPHENE_RECT_INIT(view.x, view.y, view.width, view.height);
}

/* It shrinks to fit. */
static void draw_legend(const ThPen *pen, ThArea area)
{
    double widths[TH_STATE_FAILED + 1], total = 0, x = 0;

    for (int state = 0; state <= TH_STATE_FAILED; state++) {
        widths[state] = th_pen_measure(pen, TH_FONT_SMALL, th_state_name(state));
        total += TH_SIGN_SIZE + widths[state] + LEGEND_GAP;
    }
    double scale = fmin(area.width / total, 1);
    if (scale * pen->density < LEAST_LEGEND_SCALE)
        return;

    cairo_save(pen->cr);
    cairo_translate(pen->cr, area.x, th_area_centre(area).y);
    cairo_scale(pen->cr, scale, scale);
    for (int state = 0; state <= TH_STATE_FAILED; state++) {
        th_draw_sign(pen, state, (ThSpot){x + TH_SIGN_SIZE / 2.0, 0});
        th_pen_write(pen, TH_FONT_SMALL, th_state_name(state),
                     (ThArea){x + TH_SIGN_SIZE + 2, -TH_LINE / 2, widths[state], TH_LINE}, 0,
                     pen->colors->dim);
        x += TH_SIGN_SIZE + widths[state] + LEGEND_GAP;
    }
    cairo_restore(pen->cr);
}

static void draw_way_out(const ThLiveGraph *self, const ThPen *pen)
{
    const ThTrace *trace = self->zoomable_chart.chart.watch->trace;
    int caller = find_caller(self);
    if (caller == TH_NONE)
        return;

    g_autofree char *outer =
        g_filename_display_basename(th_trace_graph(trace, th_trace_step(trace, caller)->graph)->path);
    g_autofree char *inner = g_filename_display_basename(th_trace_graph(trace, self->graph)->path);
    g_autofree char *text = g_strdup_printf(_("‹ Out of %s, to %s"), inner, outer);
    th_pen_write(pen, TH_FONT_TEXT, text,
                 (ThArea){8, 0, self->zoomable_chart.window.width - 16, WAY_OUT_HEIGHT}, 0,
                 pen->colors->accent);
}

static void draw_still(ThChart *chart, const ThPen *pen)
{
    ThLiveGraph *self = TH_LIVE_GRAPH(chart);
    const ThWatch *watch = chart->watch;
    if (!self->run_scene) {
        th_pen_say(pen, _("The program in this trace cannot be read."), chart->area);
        return;
    }

    g_autoptr(GHashTable) selected = g_hash_table_new(NULL, NULL);
    const ThShape *shape = th_run_scene_shape(self->run_scene, watch->focus.step);
    if (shape)
        g_hash_table_add(selected, shape->element);
    if (!self->critical_path && watch->marks_critical_path && watch->analysis)
        self->critical_path = th_run_scene_critical_path(self->run_scene, watch->analysis);

    th_live_list_probed(self, selected);

    ThPainter painter = {gtk_snapshot_new(), pen->colors,
                         visible_rect(self), (float)(self->zoomable_chart.zoom * watch->text_scale),
                         selected,           .stressed = self->critical_path};
    th_paint_scene(&painter, self->run_scene->scene);
    g_autoptr(GskRenderNode) drawing = gtk_snapshot_free_to_node(painter.snapshot);
    th_zoomable_chart_enter(&self->zoomable_chart, pen);
    if (drawing)
        gsk_render_node_draw(drawing, pen->cr);
    cairo_restore(pen->cr);
    draw_way_out(self, pen);
    draw_legend(pen, (ThArea){8, chart->area.height - LEGEND_HEIGHT,
                              chart->area.width - 8 - BUTTONS_WIDTH / watch->text_scale, LEGEND_HEIGHT});
}

static void draw_moving(ThChart *chart, GtkSnapshot *snapshot)
{
    ThLiveGraph *self = TH_LIVE_GRAPH(chart);
    if (!self->run_scene)
        return;

    g_autoptr(GPtrArray) shapes = g_ptr_array_new();
    g_autoptr(GPtrArray) wires = g_ptr_array_new();
    g_auto(ThPen) outer = th_chart_pen(chart, snapshot, self->zoomable_chart.window);
    ThPen pen = th_zoomable_chart_enter(&self->zoomable_chart, &outer);
    graphene_rect_t visible = visible_rect(self);

    th_scene_search(self->run_scene->scene, &visible, shapes, wires);
    for (guint i = 0; i < shapes->len; i++)
        th_live_draw_step(self, &pen, shapes->pdata[i]);
    th_live_draw_flows(self, &pen, wires);
    cairo_restore(pen.cr);
}

/* What is under the pointer. */
typedef struct {
    const ThShape *shape;
    int step, frame;
    ThCells cells;
    bool is_breakpoint;
    const ThPort *port;
} Target;

static Target target_at(ThLiveGraph *self, ThSpot spot)
{
    Target target = {.step = TH_NONE, .frame = TH_NONE};
    if (!self->run_scene || !th_area_contains(self->zoomable_chart.window, spot))
        return target;

    ThSpot point = th_zoomable_chart_to_subject(&self->zoomable_chart, spot);
    ThArea area;

    /* The place for a breakpoint straddles its node's left side. */
    target.shape =
        th_scene_shape_at(self->run_scene->scene, GRAPHENE_POINT_INIT(point.x + TH_PADDING, point.y), NULL);
    target.is_breakpoint =
        th_live_breakpoint_area(self, target.shape, &area) && th_area_contains(area, point);
    target.port = target.is_breakpoint ? NULL : th_live_port_at(self, point);
    if (!target.is_breakpoint)
        target.shape = th_scene_shape_at(self->run_scene->scene, GRAPHENE_POINT_INIT(point.x, point.y), NULL);
    while (target.shape && th_run_scene_step(self->run_scene, target.shape) == TH_NONE)
        target.shape = target.shape->parent;
    target.step = th_run_scene_step(self->run_scene, target.shape);
    if (th_live_cells(self, target.shape, &target.cells))
        target.frame = th_cells_frame_at(&target.cells, point);
    return target;
}

static ThDetails *describe(ThChart *chart, ThSpot spot)
{
    ThLiveGraph *self = TH_LIVE_GRAPH(chart);
    Target target = target_at(self, spot);

    if (target.port)
        return th_details_of_port(self, target.port);
    if (target.frame != TH_NONE)
        return th_details_of_instance(&target.cells, target.frame);
    if (!target.shape ||
        (target.shape->children->len > 0 && th_zoomable_chart_to_subject(&self->zoomable_chart, spot).y >
                                                target.shape->rect.origin.y + TH_HEADING_HEIGHT))
        return NULL;
    return th_details_of_step(chart->watch, target.step, target.shape->element);
}

static ThDetails *describe_selection(ThChart *chart, ThSpot *spot)
{
    ThLiveGraph *self = TH_LIVE_GRAPH(chart);
    ThFocus focus = chart->watch->focus;
    const ThShape *shape = self->run_scene ? th_run_scene_shape(self->run_scene, focus.step) : NULL;
    if (!shape)
        return NULL;

    *spot = th_zoomable_chart_to_chart(
        &self->zoomable_chart,
        (ThSpot){shape->rect.origin.x + shape->rect.size.width, shape->rect.origin.y + shape->header_height});
    if (focus.task == TH_NONE)
        return th_details_of_step(chart->watch, focus.step, shape->element);
    g_autoptr(GArray) no_sources = g_array_new(FALSE, FALSE, sizeof(ThTraceEdge));
    return th_details_of_task(chart->watch->trace, focus.task, no_sources);
}

static bool choose_instance(ThLiveGraph *self, const ThCells *cells, int frame)
{
    int task = frame == TH_NONE ? TH_NONE : th_frame_task(cells->watch, frame);

    if (task == TH_NONE)
        return false;
    th_watch_focus_task(self->zoomable_chart.chart.watch, task);
    self->chosen_fan = cells->step;
    return true;
}

static bool toggle_breakpoint(ThLiveGraph *self, int step)
{
    ThWatch *watch = self->zoomable_chart.chart.watch;
    ThArea area;

    if (!th_live_breakpoint_area(self, th_run_scene_shape(self->run_scene, step), &area))
        return false;
    th_watch_toggle_breakpoint(watch, th_trace_step(watch->trace, step)->id);
    return true;
}

static void click(ThChart *chart, ThSpot spot)
{
    ThLiveGraph *self = TH_LIVE_GRAPH(chart);
    Target target = target_at(self, spot);
    ThFocus focus = chart->watch->focus;
    bool is_selected = focus.step == target.step && focus.task == TH_NONE;
    g_autofree char *probe = target.port ? th_live_probe_for(self, target.port) : NULL;

    if (probe) {
        th_watch_toggle_probe(chart->watch, probe);
        return;
    }
    if (spot.y < self->zoomable_chart.window.y ? step_out(self) : is_selected && step_into(self, target.step))
        return;
    if (target.is_breakpoint)
        toggle_breakpoint(self, target.step);
    else if (!choose_instance(self, &target.cells, target.frame))
        th_watch_set_focus(chart->watch, (ThFocus){is_selected ? TH_NONE : target.step, TH_NONE, TH_NONE});
}

/* Through the instances of the selected fan, or of the nearest around the selection. */
static void move_across(ThLiveGraph *self, bool forwards)
{
    ThFocus focus = self->zoomable_chart.chart.watch->focus;
    const ThShape *shape =
        th_run_scene_shape(self->run_scene, self->chosen_fan != TH_NONE ? self->chosen_fan : focus.step);
    ThCells cells;

    while (shape && !th_live_cells(self, shape, &cells))
        shape = shape->parent;
    if (shape)
        choose_instance(self, &cells,
                        th_cells_frame_beside(&cells, th_cells_frame_of(&cells, focus.task), forwards));
}

static void move_down(ThWatch *watch, bool forwards)
{
    int n_steps = (int)watch->trace->steps->len, step = watch->focus.step;

    if (n_steps > 0)
        th_watch_set_focus(watch, (ThFocus){forwards ? (step + 1) % n_steps : (step > 0 ? step : n_steps) - 1,
                                            TH_NONE, TH_NONE});
}

static bool press_key(ThChart *chart, guint key, GdkModifierType modifiers)
{
    ThLiveGraph *self = TH_LIVE_GRAPH(chart);

    if (!self->run_scene)
        return false;
    if (!modifiers && key == GDK_KEY_Return && step_into(self, chart->watch->focus.step))
        return true;
    if (!modifiers && key == GDK_KEY_BackSpace)
        return step_out(self);
    if (!modifiers && key == GDK_KEY_p)
        return th_live_probe_next(self, th_run_scene_shape(self->run_scene, chart->watch->focus.step));
    if (!modifiers && key == GDK_KEY_F9)
        return toggle_breakpoint(self, chart->watch->focus.step);
    if (!modifiers && (key == GDK_KEY_Up || key == GDK_KEY_Down))
        move_down(chart->watch, key == GDK_KEY_Down);
    else if (!modifiers && (key == GDK_KEY_Left || key == GDK_KEY_Right))
        move_across(self, key == GDK_KEY_Right);
    else
        return th_zoomable_chart_press_key(chart, key, modifiers);
    return true;
}

static void th_live_graph_finalize(GObject *object)
{
    show_graph(TH_LIVE_GRAPH(object), 0);
    G_OBJECT_CLASS(th_live_graph_parent_class)->finalize(object);
}

static void th_live_graph_class_init(ThLiveGraphClass *class)
{
    ThChartClass *chart_class = TH_CHART_CLASS(class);

    G_OBJECT_CLASS(class)->finalize = th_live_graph_finalize;
    chart_class->changed = changed;
    chart_class->arrange = arrange;
    chart_class->draw_still = draw_still;
    chart_class->draw_moving = draw_moving;
    chart_class->describe = describe;
    chart_class->describe_selection = describe_selection;
    chart_class->click = click;
    chart_class->press_key = press_key;
}

static void th_live_graph_init(ThLiveGraph *self)
{
    self->chosen_fan = self->entered_by = TH_NONE;
}

GtkWidget *th_live_graph_new(ThWatch *watch)
{
    return th_zoomable_view_new(th_chart_new(TH_TYPE_LIVE_GRAPH, watch), "graph-chart", _("Graph"));
}
