/* Reading the file, and choosing the view and the moment to draw. */
#include "drawing.h"

#include "base/error.h"
#include "canvas/export.h"
#include "charts/charts.h"
#include "charts/network.h"
#include "charts/space-time.h"
#include "editing/borrowed.h"
#include "model/vocabulary.h"
#include "run/follower.h"
#include "views/data-charts.h"
#include "views/live-graph.h"

#include <glib/gi18n.h>

#define PAGE_WIDTH 960
#define PAGE_HEIGHT 600
/* A graph's page takes its shape. */
#define LONGEST_PAGE 4000

/* A program with mistakes is drawn all the same. */
static bool draw_program(const ThDrawing *drawing, GError **error)
{
    g_autoptr(ThDocument) document = th_document_load(drawing->input, error);
    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new(drawing->input);
    if (!document)
        return false;

    ThElement *graph = th_element_child(document->root, TH_TAG_GRAPH);
    if (!th_check_vocabulary(document->root, TH_TAG_PROGRAM, diagnostics) || !graph)
        return th_diagnostics_propagate(diagnostics, error);
    if ((drawing->view[0] && !g_str_equal(drawing->view, "graph")) || drawing->seconds[0])
        return th_refuse(error,
                         _("%s: error: --view and --at are for a trace, which 'thence run --trace' records"),
                         drawing->input);
    th_borrow_routines(document);
    g_autoptr(ThSceneContext) scene_context = th_scene_context_new();
    g_autoptr(ThScene) scene = th_scene_new(scene_context, graph, NULL);
    return th_export_scene(scene, drawing->output, drawing->dark, error);
}

static void *refuse_name(const ThDrawing *drawing, const char *format, const char *name, GPtrArray *names,
                         GError **error)
{
    g_ptr_array_add(names, NULL);
    g_autofree char *list = names->len > 1 ? g_strjoinv(", ", (char **)names->pdata) : g_strdup(_("none"));
    g_autofree char *cause = g_strdup_printf(format, name, list);

    th_refuse(error, _("%s: error: %s"), drawing->input, cause);
    return NULL;
}

static ThChart *new_array_map(const ThDrawing *drawing, ThWatch *watch, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = th_list_array_names(watch->trace);

    if (name && !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
        return refuse_name(drawing, _("the trace tells of no array '%s'; its arrays are: %s"), name, names,
                           error);
    ThArrayMap *map = th_chart_new(th_array_map_get_type(), watch);
    th_array_map_choose(map, name);
    return TH_CHART(map);
}

static ThChart *new_probe_chart(const ThDrawing *drawing, ThWatch *watch, const char *name, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();

    for (int i = 0; i < (int)watch->trace->probes->len; i++) {
        g_ptr_array_add(names, (char *)th_trace_probe(watch->trace, i)->name);
        if (!name || g_str_equal(name, names->pdata[i]))
            g_hash_table_add(watch->probes, g_strdup(names->pdata[i]));
    }
    if (g_hash_table_size(watch->probes) == 0)
        return refuse_name(drawing, _("the run had no --probe %s; its probes were: %s"),
                           name ? name : "NODE:ARG", names, error);
    return th_chart_new(th_probe_chart_get_type(), watch);
}

static ThChart *new_chart(const ThDrawing *drawing, ThWatch *watch, GError **error)
{
    const struct {
        const char *name;
        GType type;
    } plain[] = {
        {"", TH_TYPE_LIVE_GRAPH},
        {"graph", TH_TYPE_LIVE_GRAPH},
        {"timeline", th_space_time_get_type()},
        {"traffic", th_traffic_matrix_get_type()},
        {"network", watch->trace->prediction ? th_topology_view_get_type() : th_network_view_get_type()},
        {"calls", th_call_chart_get_type()}};
    g_auto(GStrv) parts = g_strsplit(drawing->view, ":", 2);

    for (size_t i = 0; i < G_N_ELEMENTS(plain); i++) {
        if (g_str_equal(drawing->view, plain[i].name))
            return th_chart_new(plain[i].type, watch);
    }
    if (g_str_equal(parts[0], "array"))
        return new_array_map(drawing, watch, parts[1], error);
    if (g_str_equal(parts[0], "probe"))
        return new_probe_chart(drawing, watch, parts[1], error);
    th_refuse(error, _("thence: error: --view takes graph, timeline, traffic, network, calls, array[:NAME] "
                       "or probe[:NODE:ARG]"));
    return NULL;
}

static bool go_to_moment(const ThDrawing *drawing, ThWatch *watch, GError **error)
{
    char *end;
    double seconds = g_ascii_strtod(drawing->seconds, &end), last = (double)watch->trace->end * 1e-9;

    if (drawing->seconds[0] && (*end || !(seconds >= 0 && seconds <= last))) {
        char length[G_ASCII_DTOSTR_BUF_SIZE];
        return th_refuse(error, _("%s: error: --at takes a number of seconds within the run, from 0 to %s"),
                         drawing->input,
                         g_ascii_formatd(length, sizeof length, "%.6f", floor(last * 1e6) / 1e6));
    }
    th_watch_set_cursor(watch, drawing->seconds[0] ? llround(seconds * 1e9) : watch->trace->end);
    return true;
}

/* On the largest page it shows all that it can, and then the page shrinks to that. */
static void fit_page(ThZoomableChart *zoomable_chart, bool dark)
{
    ThChart *chart = &zoomable_chart->chart;

    th_chart_set_page(chart, LONGEST_PAGE, LONGEST_PAGE, dark);
    th_chart_prepare(chart);
    double zoom = fmin(zoomable_chart->zoom, 1);
    th_chart_set_page(
        chart, ceil(fmax(zoom * zoomable_chart->subject.width, PAGE_WIDTH / 2.0)),
        ceil(zoom * zoomable_chart->subject.height + LONGEST_PAGE - zoomable_chart->window.height), dark);
}

static bool draw_trace(const ThDrawing *drawing, GError **error)
{
    static const char *const colourings[] = {"host", "routine", "iteration"};
    g_autoptr(ThTrace) trace = th_trace_load(drawing->input, error);
    g_autoptr(ThWatch) watch = th_watch_new();
    if (!trace)
        return false;

    g_autoptr(ThAnalysis) analysis = th_analyse(trace);
    while (!g_str_equal(colourings[watch->colouring], drawing->colouring)) {
        if (watch->colouring++ == TH_COLOUR_BY_ITERATION)
            return th_refuse(error, _("thence: error: --colour-by takes host, routine or iteration"));
    }
    th_watch_set_trace(watch, trace);
    th_watch_set_analysis(watch, analysis);
    g_autoptr(ThChart) chart = go_to_moment(drawing, watch, error) ? new_chart(drawing, watch, error) : NULL;
    if (!chart)
        return false;
    if (G_TYPE_CHECK_INSTANCE_TYPE(chart, TH_TYPE_ZOOMABLE_CHART))
        fit_page(TH_ZOOMABLE_CHART(chart), drawing->dark);
    else
        th_chart_set_page(chart, PAGE_WIDTH, PAGE_HEIGHT, drawing->dark);
    return th_chart_export(chart, drawing->output, error);
}

bool th_draw(const ThDrawing *drawing, GError **error)
{
    /* This registers the types of render nodes, even where it finds no display. */
    gtk_init_check();
    return (th_file_is_trace(drawing->input) ? draw_trace : draw_program)(drawing, error);
}
