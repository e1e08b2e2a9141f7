/* The live graph, the results, the console and the analysis, on traces of real runs. */
#include "screen.h"
#include "views/live-graph.h"
#include "views/parts.h"

static ThWindow *window;
static ThWatch *watch;

static GtkWidget *named(const char *name)
{
    return th_find_widget(GTK_WIDGET(window), name);
}

static void write_grid_program(void)
{
    test_write("s.c", "#include <stdio.h>\n#include <stdlib.h>\n#include <unistd.h>\n"
                      "int cell(int k, int bad) { printf(\"<b>%d\\n\", k); fflush(stdout); usleep(1000);\n"
                      "    if (k == bad) abort(); return k; }\n"
                      "int twice(int k) { puts(\"last\"); usleep(1000); return 2 * k; }\n");
    test_write_program(
        "<source file='s.c'/><arg name='bad' type='int32' default='-1'/>"
        "<arg name='total' type='int32' intent='out'/>"
        "<routine name='cell' returns='int32'><arg name='k' type='int32'/><arg name='bad' "
        "type='int32'/></routine>"
        "<routine name='twice' returns='int32'><arg name='k' type='int32'/></routine>",
        "<variable name='grid' type='int32' shape='3, 4'/>"
        "<fan id='rows' index='i' range='0:3'><fan id='columns' index='j' range='0:4'>"
        "<node id='fill' call='grid[i, j] = cell(4 * i + j, bad)'/></fan></fan>"
        "<loop id='again' index='t' range='0:2'><node id='finish' call='total = twice(sum(grid))'/></loop>"
        "<arc from='rows' to='again'/>");
}

static void open_trace(const char *options, int status)
{
    g_autoptr(Run) run = run_thence("run p.thence --trace p.trace %s", options);

    assert_status(run, status, NULL);
    window = screen_open("p.trace");
    watch = window->run_page->watch;
    AWAIT(watch->analysis && th_watch_is_over(watch));
    screen_settle();
}

static ThLiveGraph *graph(void)
{
    return TH_LIVE_GRAPH(th_chart_within(named("graph-chart")));
}

static int step_named(const char *id)
{
    return th_trace_find_step(watch->trace, id);
}

static const ThShape *shape_named(const char *id)
{
    return th_run_scene_shape(graph()->run_scene, step_named(id));
}

static ThCells cells_named(const char *id)
{
    ThCells cells;

    g_assert_true(th_live_cells(graph(), shape_named(id), &cells));
    return cells;
}

static graphene_point_t on_screen(ThSpot point)
{
    ThSpot spot = th_zoomable_chart_to_chart(&graph()->zoomable_chart, point);
    return widget_point(named("graph-chart"), GRAPHENE_POINT_INIT(spot.x, spot.y));
}

static ThSpot middle_of_cell(const ThCells *cells, int row, int column)
{
    return (ThSpot){cells->area.x + (column + 0.5) * cells->pitch,
                    cells->area.y + (row + 0.5) * cells->pitch};
}

static void click_node(const char *id)
{
    click_at(on_screen(th_area_centre(th_area_of(shape_named(id)->rect))));
}

static void assert_selected(const char *call)
{
    g_assert_cmpint(watch->focus.task, !=, TH_NONE);
    g_autofree char *description = th_trace_describe_task(watch->trace, watch->focus.task);
    g_assert_cmpstr(description, ==, call);
}

static void on_pasted(GObject *clipboard, GAsyncResult *result, void *text)
{
    *(char **)text = gdk_clipboard_read_text_finish(GDK_CLIPBOARD(clipboard), result, NULL);
}

/* All that a sheet holds. */
static void assert_rows(const char *sheet, const char *pattern)
{
    g_autofree char *text = NULL;

    click_widget(named(sheet));
    press("ctrl+a ctrl+c");
    gdk_clipboard_read_text_async(gtk_widget_get_clipboard(GTK_WIDGET(window)), NULL, on_pasted, &text);
    AWAIT(text);
    assert_matches(text, pattern);
}

static void test_selection(void)
{
    write_grid_program();
    open_trace("--hosts 2 --slots 1", 0);

    ThCells cells = cells_named("columns");
    click_at(on_screen(middle_of_cell(&cells, 1, 3)));
    assert_selected("fill (i = 1, j = 3)");
    press("Right");
    assert_selected("fill (i = 2, j = 0)");
    press("Left Left");
    assert_selected("fill (i = 1, j = 2)");

    const ThTraceTask *call = th_trace_task(watch->trace, watch->focus.task);
    th_watch_seek(watch, call->start - 1);
    g_assert_cmpint(th_frame_state(watch, call->frame), ==, TH_STATE_WAITING);
    guint before = pixels_of(named("graph-chart"));
    th_watch_seek(watch, call->start);
    g_assert_cmpint(th_frame_state(watch, call->frame), ==, TH_STATE_RUNNING);
    g_assert_cmpuint(pixels_of(named("graph-chart")), !=, before);
    th_watch_seek(watch, call->end);
    g_assert_cmpint(th_frame_state(watch, call->frame), ==, TH_STATE_DONE);

    /* The console keeps to the selection, and a line leads back to its call. */
    click_text(window, "Console");
    press("Escape");
    assert_rows("console-lines", "\\A(<b>\\d+\n){12}last\nlast\n\\z");
    click_node("finish");
    assert_rows("console-lines", "\\Alast\nlast\n\\z");
    press("Home Return");
    assert_selected("finish (t = 0)");
    th_watch_seek(watch, th_trace_task(watch->trace, watch->focus.task)->start);
    g_autofree char *turn = th_name_turn(watch, step_named("again"));
    g_assert_cmpstr(turn, ==, "Turn 1 of 2");

    click_text(window, "Why Not Faster");
    g_assert_cmpstr(gtk_label_get_text(GTK_LABEL(named("verdict"))), ==, watch->analysis->verdict);
    click_widget(named("mark-critical-path"));
    AWAIT(graph()->critical_path);
    /* Two nodes, and the arc between their blocks. */
    g_assert_cmpuint(g_hash_table_size(graph()->critical_path), ==, 3);
    screenshot("views-critical-path");
    screen_close_all();
}

static void test_zoom(void)
{
    write_grid_program();
    open_trace("--serial", 0);

    const ThZoomableChart *zoomable_chart = &graph()->zoomable_chart;
    double fitted = zoomable_chart->zoom;
    click_node("fill");
    press("plus plus");
    g_assert_cmpfloat(zoomable_chart->zoom, >, 2 * fitted);

    double top = th_zoomable_chart_view(zoomable_chart).y;
    drag(widget_point(named("graph-chart"), GRAPHENE_POINT_INIT(100, 100)),
         widget_point(named("graph-chart"), GRAPHENE_POINT_INIT(100, 160)));
    drop();
    g_assert_cmpfloat_with_epsilon((top - th_zoomable_chart_view(zoomable_chart).y) * zoomable_chart->zoom,
                                   60, 1);
    g_assert_cmpint(watch->focus.step, ==, step_named("fill"));

    ThSpot last = th_area_centre(th_area_of(shape_named("finish")->rect));
    g_assert_false(th_area_contains(th_zoomable_chart_view(zoomable_chart), last));
    press("Down Down");
    g_assert_true(th_area_contains(th_zoomable_chart_view(zoomable_chart), last));
    click_text(named("live-graph"), "Fit");
    g_assert_cmpfloat(zoomable_chart->zoom, ==, fitted);
    screen_close_all();
}

/* However many instances share a cell, the one that failed is shown. */
static void test_failure_among_many(void)
{
    test_write("s.c", "#include <stdlib.h>\nvoid try(int k) { if (k == 19997) abort(); }\n");
    test_write_program("<source file='s.c'/><routine name='try'><arg name='k' type='int32'/></routine>",
                       "<fan id='all' index='i' range='0:20000'><node id='one' call='try(i)'/></fan>");
    open_trace("--serial", 1);

    ThCells cells = cells_named("all");
    ThTally tally = th_tally_of(watch, step_named("one"));
    g_assert_cmpint((int64_t)cells.n_rows * cells.n_columns, <, 2000);
    g_assert_cmpint(cells.stride * cells.n_rows * cells.n_columns, >=, 20000);
    g_assert_cmpint(tally.of[TH_STATE_DONE], ==, 19997);
    g_assert_cmpint(th_tally_state(&tally), ==, TH_STATE_FAILED);
    assert_matches(gtk_label_get_text(GTK_LABEL(named("failure"))), "^error: node 'one' .i = 19997.*SIGABRT");

    int place = (int)(19997 / cells.stride);
    click_at(on_screen(middle_of_cell(&cells, place / cells.n_columns, place % cells.n_columns)));
    assert_selected("one (i = 19997)");
    screenshot("views-failure");
    screen_close_all();
}

static void test_breakpoints(void)
{
    ThArea ring;

    write_grid_program();
    window = screen_open("p.thence");
    watch = window->run_page->watch;
    press("F7");
    await_status(window, "Paused");
    screen_settle();
    g_assert_true(th_live_breakpoint_area(graph(), shape_named("finish"), &ring));
    click_at(on_screen(th_area_centre(ring)));
    press("ctrl+p");
    await_status(window, "Paused at a breakpoint: finish");
    AWAIT(find_text(named("halts-view"), "66"));
    g_assert_cmpint(th_tally_of(watch, step_named("finish")).of[TH_STATE_HALTED], ==, 1);

    click_node("finish");
    press("F9 ctrl+p");
    await_status(window, "Done: 14 calls");
    AWAIT(find_text(named("results-view"), "132"));
    screen_close_all();
}

static void write_outputs_program(void)
{
    test_write("s.c", "#include <math.h>\n#include <complex.h>\n"
                      "void odd(double *m, double complex *z) { m[0] = NAN; m[1] = -INFINITY; m[2] = 0.1;\n"
                      "    m[3] = 1e308; m[4] = -1e308; m[5] = 0; z[0] = 3 - 4 * I; z[1] = NAN; }\n");
    test_write_program(
        "<source file='s.c'/><arg name='m' type='float64' shape='2, 3' intent='out'/>"
        "<arg name='z' type='complex128' shape='2' intent='out'/>"
        "<arg name='cube' type='int8' shape='2, 2, 2' intent='out'/>"
        "<arg name='none' type='int8' shape='0, 5' intent='out'/>"
        "<arg name='large' type='float64' shape='1500, 1500' intent='out'/>"
        "<routine name='odd'><arg name='m' type='float64' shape='2, 3' intent='out'/>"
        "<arg name='z' type='complex128' shape='2' intent='out'/></routine>",
        "<node id='a' call='odd(m, z)'/><node id='b' call='cube[1] = 7'/><node id='c' call='large[0] = 1'/>");
}

static void save_output(const char *item, const char *path)
{
    click_text(window, "Save Output");
    click_text(window, item);
    choose_file(path);
    AWAIT(g_file_test(path, G_FILE_TEST_EXISTS));
    screen_focus(window);
}

static void test_results(void)
{
    write_outputs_program();
    open_trace("--serial --out large=large.npy", 0);
    g_assert_true(gtk_widget_get_mapped(named("array-picture")));
    screenshot("views-picture");

    save_output("Save as CSV…", "m.csv");
    g_autofree char *csv = test_read("m.csv");
    g_assert_cmpstr(csv, ==, "nan,-inf,0.1\n1e+308,-1e+308,0.0\n");

    save_output("Save as PNG…", "m.png");
    g_autoptr(GdkPixbuf) picture = gdk_pixbuf_new_from_file("m.png", NULL);
    const guint8 *nan_pixel = gdk_pixbuf_read_pixels(picture);
    g_assert_cmpint(gdk_pixbuf_get_width(picture) / 3, ==, gdk_pixbuf_get_height(picture) / 2);
    g_assert_true(nan_pixel[0] > 200 && nan_pixel[1] < 50);

    click_text(named("outputs"), "z");
    g_assert_true(gtk_widget_get_mapped(named("array-plot")));
    click_text(window, "Table");
    assert_rows("array-table", "\\A\\(3.0-4.0j\\)\n\\(nan\\+0.0j\\)\n\\z");
    click_text(named("outputs"), "cube");
    assert_rows("array-table", "\\A0\t0\n0\t0\n7\t7\n7\t7\n\\z");
    click_text(named("outputs"), "none");
    AWAIT(find_text(window, "Empty"));

    click_text(named("outputs"), "large");
    AWAIT(gtk_widget_get_mapped(named("array-table")));
    save_output("Save as NumPy Array…", "copy.npy");
    g_autoptr(Run) comparison = run_shell("cmp large.npy copy.npy && rm large.npy");
    assert_status(comparison, 0, NULL);
    click_text(named("outputs"), "none");
    click_text(named("outputs"), "large");
    AWAIT(find_text(window, "Cannot Show This Output"));
    screen_close_all();
}

int main(int argc, char **argv)
{
    screen_init(&argc, &argv);
    test_add("/views/selection", test_selection);
    test_add("/views/zoom", test_zoom);
    test_add("/views/failure-among-many", test_failure_among_many);
    test_add("/views/breakpoints", test_breakpoints);
    test_add("/views/results", test_results);
    return g_test_run();
}
