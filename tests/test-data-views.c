/* The views of a run's data: probes, the map of arrays and the graph of calls; their export; and What If's
 * curves. */
#include "screen.h"

#include "predict/curve.h"
#include "views/data-charts.h"
#include "views/live-graph.h"

static ThWindow *window;
static ThWatch *watch;

/* Each turn, each of two calls reads the other's row of the last turn. It goes on until there is a file
 * "stop". */
static void open_program(void)
{
    test_write("s.c", "#include <unistd.h>\nint mix(int t, const double *other, double *own)\n"
                      "{ usleep(30000); for (int i = 0; i < 500; i++) own[i] = other[i] + i; return t > 2 && "
                      "!access(\"stop\", 0); }\n");
    window = screen_open_program(
        "<source file='s.c'/><routine name='mix' returns='int32' pure='true'><arg name='t' "
        "type='int32'/><arg name='other' type='float64' shape='500'/>"
        "<arg name='own' type='float64' shape='500' intent='out'/></routine>",
        "<variable name='u' type='float64' shape='2, 2, 500'/><variable name='done' type='int32' shape='2'/>"
        "<loop id='time' index='t' while='sum(done) == 0'><fan id='rows' index='i' range='0:2'>"
        "<node id='mix' call='done[i] = mix(t, u[t % 2, 1 - i], u[1 - t % 2, i])'/></fan></loop>");
    watch = window->run_page->watch;
    th_run_page_prepare(window->run_page, "2", "", "");
}

static void run_briefly(void)
{
    open_program();
    test_write("stop", "");
    run_and_await(window, "Done");
    th_watch_seek(watch, watch->trace->end);
}

static GtkWidget *named(const char *name)
{
    return th_find_widget(GTK_WIDGET(window), name);
}

static void *chart_in(const char *tab)
{
    th_panes_bring_forward(window->run_page->panes, tab);
    screen_settle();
    return th_chart_within(named(tab));
}

static graphene_point_t on_screen(void *chart, ThSpot spot)
{
    return widget_point(TH_CHART(chart)->view, GRAPHENE_POINT_INIT((float)spot.x, (float)spot.y));
}

static void click_port(const char *arg)
{
    ThLiveGraph *graph = chart_in("live-graph");
    const GPtrArray *sockets =
        th_run_scene_shape(graph->run_scene, th_trace_find_step(watch->trace, "mix"))->sockets;

    for (guint i = 0; i < sockets->len; i++) {
        const ThSocket *socket = sockets->pdata[i];
        graphene_point_t point = th_socket_point(socket, socket->port->is_written);
        if (g_str_equal(th_port_name(socket->port), arg))
            click_at(on_screen(
                graph, th_zoomable_chart_to_chart(&graph->zoomable_chart, (ThSpot){point.x, point.y})));
    }
}

static guint count_samples(const char *name)
{
    const ThTraceProbe *probe = watch->trace ? th_trace_find_probe(watch->trace, name) : NULL;
    return probe ? probe->samples->len : 0;
}

static void test_probing(void)
{
    open_program();
    run_and_await(window, "Running");
    click_port("own");
    g_assert_true(th_panes_is_forward(window->run_page->panes, "probes"));
    AWAIT(count_samples("mix:own") >= 6);
    screenshot("probe-live");
    test_write("stop", "");
    await_status(window, "Done");

    th_watch_seek(watch, watch->trace->end);
    guint last = pixels_of(named("probe-chart"));
    th_watch_seek(watch, 0);
    g_assert_cmpuint(pixels_of(named("probe-chart")), !=, last);

    /* One that comes too late is recorded by the next run. */
    click_port("result");
    screenshot("probe-late");
    click_text(window, "Run Again to Record");
    AWAIT(count_samples("mix:result") == 8);
    await_status(window, "Done");
    click_port("own");
    g_assert_false(g_hash_table_contains(watch->probes, "mix:own"));
    screen_close_all();
}

static void test_probes_of_a_trace_file(void)
{
    open_program();
    screen_close_all();
    test_write("stop", "");
    g_autoptr(Run) run = run_thence("run p.thence --trace p.trace --probe mix:other");
    window = screen_open("p.trace");
    AWAIT(g_hash_table_contains(window->run_page->watch->probes, "mix:other"));
    g_assert_true(th_panes_is_forward(window->run_page->panes, "probes"));
    screen_close_all();
}

static void test_halted_arrays(void)
{
    open_program();
    press("F7");
    await_status(window, "Paused");
    for (int i = 0; i < 3; i++)
        press("F7");
    AWAIT(watch->trace->halts->len > 2 && th_run_page_is_paused(window->run_page));
    th_panes_bring_forward(window->run_page->panes, "arguments");
    AWAIT(named("argument-picture") && gtk_widget_get_mapped(named("argument-picture")));
    screenshot("halted-arrays");
    press("shift+F5");
    await_status(window, "Stopped");
    screen_close_all();
}

static int last_call(void)
{
    int task = (int)watch->trace->tasks->len - 1;

    while (th_trace_task(watch->trace, task)->kind != TH_TRACE_CALL)
        task--;
    return task;
}

static char *describe(void *chart, ThSpot spot)
{
    g_autoptr(GPtrArray) details = TH_CHART_CLASS(G_OBJECT_GET_CLASS(chart))->describe(chart, spot);

    g_assert_nonnull(details);
    g_ptr_array_add(details, NULL);
    return g_strjoinv("|", (char **)details->pdata);
}

static void test_array_map(void)
{
    run_briefly();
    ThArrayMap *map = chart_in("arrays");
    const ThTraceTask *call = th_trace_task(watch->trace, last_call());
    guint at_rest = pixels_of(named("array-map"));
    ThArea tile = {0};

    th_watch_seek(watch, (call->start + call->end) / 2);
    g_assert_cmpuint(pixels_of(named("array-map")), !=, at_rest);
    TH_FOR_SECTIONS (number, watch->trace, last_call()) {
        const ThTraceSection *section = th_trace_section(watch->trace, number);
        if (section->use & TH_SECTION_IS_WRITTEN &&
            g_str_equal(th_trace_variable(watch->trace, section->variable)->name, "u"))
            g_assert_true(
                th_array_map_locate(map, section->variable, th_trace_box(watch->trace, section->box), &tile));
    }
    g_autofree char *details = describe(map, th_area_centre(tile));
    assert_matches(details, "^u\\[0, 1.*mix \\(t = 3, i = 1\\)");
    screenshot("array-map");
    screen_close_all();
}

static void test_calls(void)
{
    run_briefly();
    ThCallChart *calls = chart_in("calls");
    ThArea box;

    g_assert_true(th_call_chart_locate(calls, last_call(), &box));
    click_at(on_screen(calls, th_zoomable_chart_to_chart(TH_ZOOMABLE_CHART(calls), th_area_centre(box))));
    g_assert_cmpint(watch->focus.task, ==, last_call());
    press("Escape");

    guint by_host = pixels_of(named("call-chart"));
    gtk_drop_down_set_selected(window->run_page->colouring, TH_COLOUR_BY_ITERATION);
    g_assert_cmpuint(pixels_of(named("call-chart")), !=, by_host);
    screenshot("calls-by-iteration");
    click_text(window->run_page, "Legend");
    AWAIT(find_text(window, "A colour is a turn, an item or a depth, in every view"));
    screenshot("run-legend");
    press("Escape");
    screen_close_all();
}

static void export(GtkWidget *around, const char *item, const char *file, const char *check)
{
    click_text(around, "Export View");
    click_text(around, item);
    choose_file(file);
    AWAIT(g_file_test(file, G_FILE_TEST_EXISTS));
    assert_shell(check);
    screen_focus(window);
}

static void test_exports(void)
{
    run_briefly();
    chart_in("arrays");
    export(gtk_widget_get_ancestor(named("arrays"), GTK_TYPE_NOTEBOOK), "As SVG…", "map.svg",
           "xmllint --noout map.svg && grep -q '<path' map.svg");
    chart_in("analysis");
    export(gtk_widget_get_ancestor(named("analysis"), GTK_TYPE_NOTEBOOK), "As PNG…", "why.png",
           "test $(stat -c %s why.png) -gt 10000");
    screen_close_all();
}

static void test_what_if(void)
{
    run_briefly();
    press("alt+6");
    GtkWidget *curve = named("curves");
    AWAIT(th_curve_count(curve) == 1);
    for (guint network = 0; network < 2; network++) {
        gtk_drop_down_set_selected(GTK_DROP_DOWN(th_find_widget(named("what-if"), "network")), network);
        AWAIT(th_curve_count(curve) == network + 2);
    }
    screenshot("what-if-curves");
    export(named("what-if"), "As PDF…", "curves.pdf", "grep -q %PDF curves.pdf");
    press("F11");
    g_assert_true(gtk_widget_get_mapped(curve));
    screenshot("what-if-large");
    press("F11");

    /* The good run outlasts two that are stopped. */
    assert_shell("rm stop");
    for (int i = 0; i < 2; i++) {
        run_and_await(window, "Running");
        press("shift+F5");
        await_status(window, "Stopped");
    }
    press("alt+6");
    click_text(window, "Forget the Earlier Curves");
    g_assert_cmpuint(th_curve_count(curve), ==, 1);
    gtk_drop_down_set_selected(GTK_DROP_DOWN(th_find_widget(named("what-if"), "network")), 3);
    AWAIT(th_curve_count(curve) == 2);
    screen_close_all();
}

int main(int argc, char **argv)
{
    screen_init(&argc, &argv);
    test_add("/data-views/probing", test_probing);
    test_add("/data-views/probes-of-a-trace-file", test_probes_of_a_trace_file);
    test_add("/data-views/halted-arrays", test_halted_arrays);
    test_add("/data-views/array-map", test_array_map);
    test_add("/data-views/calls", test_calls);
    test_add("/data-views/exports", test_exports);
    test_add("/data-views/what-if", test_what_if);
    return g_test_run();
}
