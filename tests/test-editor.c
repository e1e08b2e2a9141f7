/* The editor, used as a person would. Any warning or critical from GTK fails a test. */
#include "canvas/painter.h"
#include "screen.h"
#include "views/live-graph.h"

#include <glob.h>

static ThWindow *window;

static ThProject *project(void)
{
    return window->workspace->project;
}

static ThElement *step(const char *id)
{
    return screen_step(window, id);
}

static const ThShape *shape(const char *id)
{
    return th_scene_shape_of(th_canvas_scene(window->workspace->canvas), step(id));
}

static graphene_point_t on_screen(graphene_point_t point)
{
    return widget_point(window->workspace->canvas, th_canvas_to_widget(window->workspace->canvas, point));
}

static graphene_point_t title_of(const char *id)
{
    return on_screen(GRAPHENE_POINT_INIT(shape(id)->rect.origin.x + 50, shape(id)->rect.origin.y + 16));
}

static graphene_point_t port_of(const char *id)
{
    return on_screen(th_shape_port(shape(id), true));
}

static graphene_point_t on_canvas(float x, float y)
{
    return widget_point(window->workspace->canvas, GRAPHENE_POINT_INIT(x, y));
}

static void assert_arcs(const char *expected)
{
    g_autoptr(GString) arcs = g_string_new(NULL);

    TH_FOR_SUBTREE (arc, th_project_graph(project())) {
        if (arc->tag == TH_TAG_ARC)
            g_string_append_printf(arcs, "%s%s>%s", arcs->len ? " " : "", th_element_get(arc, "from"),
                                   th_element_get(arc, "to"));
    }
    g_assert_cmpstr(arcs->str, ==, expected);
}

/* These are the steps of docs/tutorial.md. */
static GtkWidget *find_last(GtkWidget *top, const char *name)
{
    GtkWidget *found = g_str_equal(gtk_widget_get_name(top), name) ? top : NULL;

    for (GtkWidget *child = gtk_widget_get_last_child(top); child && !found;
         child = gtk_widget_get_prev_sibling(child))
        found = find_last(child, name);
    return found;
}

static char *tutorial_source(void)
{
    g_autofree char *page = test_read(SOURCE_DIR "/docs/tutorial.md");
    const char *start = strstr(page, "```c\n") + strlen("```c\n");

    return g_strndup(start, (gsize)(strstr(start, "```") - start));
}

static void test_tutorial(void)
{
    window = screen_open(NULL);
    screenshot("welcome");
    click_text(window, "New Program");
    screenshot("empty");
    click_text(window, "Fan");
    type("0:n\n");
    GtkWidget *problems = window->workspace->problems;
    click_text(problems, "Add Input");

    click_at(title_of("fan"));
    type("p");
    type("aint(i, n, disc[i, :])");
    screenshot("quick-add");
    press("Return");
    screenshot("problems");
    click_text(problems, "Declare Routine");
    click_text(window, "Pure: it may run early");
    screenshot("routine");
    GtkWidget *intent = find_last(GTK_WIDGET(window->workspace->inspector), "intent");
    gtk_drop_down_set_selected(GTK_DROP_DOWN(intent), TH_INTENT_OUT);
    click_text(problems, "Add Output");
    screen_settle();
    click_widget(th_find_widget(GTK_WIDGET(window->workspace->inspector), "shape"));
    press("ctrl+a");
    type("n, n");

    click_at(GRAPHENE_POINT_INIT(port_of("fan").x - 120, port_of("fan").y + 80));
    type("p");
    type("i = 4 * sum(disc) / (n * n)\n");
    click_text(problems, "Add Output");
    screenshot("offer");
    for (guint i = 0; i < th_canvas_scene(window->workspace->canvas)->all_wires->len; i++) {
        const ThWire *wire = th_canvas_scene(window->workspace->canvas)->all_wires->pdata[i];
        if (wire->kind == TH_WIRE_OFFER)
            click_at(on_screen(wire->label_centre));
    }
    assert_arcs("fan>pi");

    /* This stands for the pause after which a click no longer counts towards a double one. */
    drag(on_canvas(20, 20), on_canvas(60, 60));
    drop();
    double_click(title_of("paint"));
    press("ctrl+a");
    g_autofree char *source = tutorial_source();
    gdk_clipboard_set_text(gtk_widget_get_clipboard(GTK_WIDGET(window)), source);
    press("ctrl+v");
    screenshot("code");
    run_and_await(window, "Done: 10 calls");
    await_output(window, "3.14159");
    set_input(window, "100");
    await_status(window, "Done: 100 calls");
    const ThWatch *watch = window->run_page->watch;
    th_watch_toggle_probe(window->run_page->watch, "paint:disc");
    click_text(window, "4");
    AWAIT(watch->trace->hosts->len == 4 && watch->trace->state == TH_TRACE_SUCCEEDED);
    g_assert_cmpint(watch->trace->bytes_between_hosts, >, 0);
    for (int lane = 0; lane < 4; lane++)
        g_assert_cmpint(th_lane_task(watch->trace, lane, 0), !=, TH_NONE);
    th_watch_seek(window->run_page->watch, watch->trace->end);
    screenshot("answer");

    press("ctrl+s");
    choose_file("pi.thence");
    AWAIT(g_str_equal(gtk_window_get_title(GTK_WINDOW(window)), "pi.thence"));
    screen_close_all();

    g_autoptr(Run) batch = run_thence("run pi.thence --set n=100 --hosts 2");
    assert_matches(batch->output, "\npi = 3.14159");
    window = screen_open(NULL);
    screenshot("recent");
    click_text(window, "pi.thence");
    g_assert_nonnull(step("paint"));
    screen_close_all();
}

static void test_gestures(void)
{
    window = screen_open_program(
        "",
        "<group id='a' x='0' y='0'/><node id='b' call='' x='24' y='240'/><node id='c' call='' x='320' y='0'/>"
        "<group id='g' x='304' y='160'><node id='inner' call=''/></group><arc from='a' to='b'/>");
    g_autofree char *original = g_strdup(project()->program_text);

    drag(port_of("b"), title_of("a"));
    screenshot("cycle");
    drop();
    assert_arcs("a>b");

    drag(port_of("b"), title_of("inner"));
    drop();
    assert_arcs("a>b b>g");

    graphene_point_t middle, from = port_of("a"), to = on_screen(th_shape_port(shape("b"), false));
    graphene_point_interpolate(&from, &to, 0.5, &middle);
    drag(title_of("c"), middle);
    screenshot("insert");
    drop();
    assert_arcs("a>c b>g c>b");

    drag(title_of("b"), on_screen(GRAPHENE_POINT_INIT(shape("g")->rect.origin.x + 30,
                                                      th_shape_port(shape("g"), true).y - 8)));
    drop();
    g_assert_true(step("b")->parent == step("g"));
    assert_arcs("a>c c>g");
    g_assert_true(graphene_rect_contains_rect(&shape("g")->rect, &shape("b")->rect));

    drag(title_of("inner"), on_canvas(640, 30));
    drop();
    g_assert_true(step("inner")->parent == th_project_graph(project()));
    g_assert_cmpint((int)shape("inner")->rect.origin.x % TH_GRID, ==, 0);

    press("ctrl+z ctrl+z ctrl+z ctrl+z");
    g_assert_cmpstr(project()->program_text, ==, original);
    g_assert_false(th_history_can_undo(project()->history));

    drag(widget_point(find_text(window, "Loop"), GRAPHENE_POINT_INIT(8, 8)), on_canvas(60, 40));
    xdotool("mousemove_relative 3 3");
    drop();
    AWAIT(th_element_child(th_project_graph(project()), TH_TAG_LOOP));
    screen_close_all();
}

#define THREE_STEPS                                                                                          \
    "<variable name='v' type='int32'/><node id='a' call='v = n'/><node id='b' call='v = v + 1'/><node "      \
    "id='c' call='v = 2 * v'/>"                                                                              \
    "<arc from='a' to='b'/><arc from='b' to='c'/>"

static void test_selection_and_clipboard(void)
{
    window = screen_open_program("<arg name='n' type='int32'/>", THREE_STEPS);
    drag(on_canvas(20, 10), title_of("b"));
    screenshot("band");
    drop();
    g_assert_cmpuint(project()->selection->len, ==, 2);

    press("ctrl+c ctrl+d");
    assert_arcs("a>b b>c a2>b2");
    press("Delete");
    assert_arcs("a>b b>c");

    click_at(title_of("b"));
    press("shift+Down ctrl+shift+l Return");
    assert_arcs("b>c a>loop");
    graphene_rect_t expander = th_shape_expander(shape("loop"));
    click_at(on_screen(GRAPHENE_POINT_INIT(expander.origin.x + 12, expander.origin.y + 12)));
    g_assert_true(shape("c") == shape("loop"));

    press("ctrl+f");
    type("2 * v");
    AWAIT(th_project_sole_selection(project()) == step("c"));
    g_assert_true(shape("c") != shape("loop"));
    screenshot("find");

    test_write("other.thence", "<program version='1'><graph/></program>");
    window = screen_open("other.thence");
    press("ctrl+v");
    AWAIT(project()->selection->len == 2);
    assert_arcs("a>b");
    g_assert_cmpint(project()->diagnostics->n_errors, ==, 0);
    screen_close_all();
}

static void test_keyboard_and_view(void)
{
    window = screen_open_program("<arg name='number' type='int32'/><arg name='x' type='int32' intent='out'/>",
                                 "<node id='a' call='x = 1'/>");
    xdotool("mousemove 0 0");
    type("s");
    type("econd\n");
    type("x = nu");
    screenshot("completion");
    press("Tab Return");
    g_assert_cmpstr(th_element_get(step("second"), "call"), ==, "x = number");

    press("alt+5 Tab Return");
    assert_arcs("a>second");
    press("alt+1 ctrl+z ctrl+z");
    g_assert_cmpstr(th_element_get(step("second"), "call"), ==, "");
    press("ctrl+shift+z ctrl+shift+z");

    click_text(window, "number");
    press("F2");
    type("count\n");
    g_assert_cmpstr(th_element_get(step("second"), "call"), ==, "x = count");

    graphene_point_t before = title_of("a");
    xdotool("mousemove %.0f %.0f keydown ctrl click --repeat 8 --delay 1 4 keyup ctrl", before.x, before.y);
    g_assert_cmpfloat_with_epsilon(title_of("a").x, before.x, 3);
    g_assert_cmpfloat(port_of("a").y - title_of("a").y, >, 80);
    xdotool("mousedown 2 mousemove_relative 0 300");
    xdotool("mouseup 2");
    g_assert_cmpfloat_with_epsilon(title_of("a").y, before.y + 300, 3);
    screenshot("zoomed");
    click_at(on_canvas((float)gtk_widget_get_width(GTK_WIDGET(window->workspace->canvas)) - 84,
                       (float)gtk_widget_get_height(GTK_WIDGET(window->workspace->canvas)) - 40));
    g_assert_cmpfloat(title_of("a").y, <, before.y);
    press("Home");
    g_assert_cmpfloat_with_epsilon(title_of("a").y, before.y, 1);

    xdotool("mousemove %.0f %.0f click 3", before.x, before.y);
    screenshot("menu");
    click_text(window, "Duplicate");
    AWAIT(th_element_count(th_project_graph(project()), TH_TAG_NODE) == 3);
    press("ctrl+question");
    GtkWindow *shortcuts = await_dialog();
    screenshot("shortcuts");
    gtk_window_close(shortcuts);
    screen_close_all();
}

static void assert_tidy(const ThShape *parent)
{
    for (guint i = 0; i < parent->children->len; i++) {
        const ThShape *child = parent->children->pdata[i];
        g_assert_true(graphene_rect_contains_rect(&parent->rect, &child->rect));
        g_assert_cmpfloat(child->rect.origin.y, >=, parent->rect.origin.y + parent->header_height);
        for (guint j = 0; j < i; j++)
            g_assert_false(graphene_rect_intersection(&child->rect,
                                                      &((ThShape *)parent->children->pdata[j])->rect, NULL));
        assert_tidy(child);
    }
    for (guint i = 0; i < parent->wires->len; i++) {
        const ThWire *wire = parent->wires->pdata[i];
        g_assert_cmpfloat(th_shape_port(wire->from, true).y, <, th_shape_port(wire->to, false).y);
    }
}

static void test_all_programs_open(void)
{
    glob_t files;

    g_assert_cmpint(
        glob(SOURCE_DIR "/{examples/*,tests/acceptance/programs}/*.thence", GLOB_BRACE, NULL, &files), ==, 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        g_autofree char *name = g_path_get_basename(files.gl_pathv[i]);
        g_autofree char *text = test_read(files.gl_pathv[i]);
        adw_style_manager_set_color_scheme(adw_style_manager_get_default(),
                                           i % 2 ? ADW_COLOR_SCHEME_FORCE_DARK
                                                 : ADW_COLOR_SCHEME_FORCE_LIGHT);
        window = screen_open(files.gl_pathv[i]);
        g_assert_cmpstr(gtk_window_get_title(GTK_WINDOW(window)), ==, name);
        g_assert_cmpstr(project()->program_text, ==, text);
        g_assert_cmpint(gtk_widget_get_width(GTK_WIDGET(window)), <=, 1280);
        assert_tidy(th_canvas_scene(window->workspace->canvas)->root);

        /* Looking at each thing in the inspector must change nothing. */
        TH_FOR_SUBTREE (element, project()->program->root) {
            th_project_select(project(), element->tag == TH_TAG_ROUTINE || i % 4 == 0
                                             ? element
                                             : th_project_sole_selection(project()));
            th_panel_update(window->workspace->inspector);
        }
        screen_settle();
        g_assert_false(th_history_can_undo(project()->history));
        screenshot(name);
        screen_close_all();
    }
    adw_style_manager_set_color_scheme(adw_style_manager_get_default(), ADW_COLOR_SCHEME_DEFAULT);
    globfree(&files);
}

static GtkTextBuffer *shown_source(void)
{
    GtkWidget *focus = gtk_window_get_focus(GTK_WINDOW(window));

    g_assert_true(GTK_SOURCE_IS_VIEW(focus));
    return gtk_text_view_get_buffer(GTK_TEXT_VIEW(focus));
}

static int cursor_line(void)
{
    GtkTextIter cursor;

    gtk_text_buffer_get_iter_at_mark(shown_source(), &cursor, gtk_text_buffer_get_insert(shown_source()));
    return gtk_text_iter_get_line(&cursor) + 1;
}

static void test_sources(void)
{
    test_write("s.f90", "! \xe5ngstr\xf6m\r\ninteger function f()\r\n  f = (1\r\nend\r\n");
    window = screen_open_program(
        "<source file='s.f90'/><arg name='x' type='int32' intent='out'/><routine name='f' "
        "language='fortran' returns='int32'/>",
        "<node id='a' call='x = f()'/>");
    double_click(title_of("a"));
    g_assert_cmpint(cursor_line(), ==, 2);
    run_and_await(window, "Could not start");
    click_text(window, "s.f90:3");
    g_assert_cmpint(cursor_line(), ==, 3);
    screenshot("compiler-error");

    press("End");
    type(")");
    run_and_await(window, "Done");
    g_autofree char *saved = test_read("s.f90");
    g_assert_cmpstr(saved, ==, "! \xe5ngstr\xf6m\r\ninteger function f()\r\n  f = (1)\r\nend\r\n");

    press("alt+1");
    click_text(window->workspace->outline_box, "s.f90");
    test_write("s.f90", "integer function f()\nf = 2\nend\n");
    AWAIT(gtk_text_buffer_get_line_count(shown_source()) == 3);
    type("! mine\n");
    test_write("s.f90", "integer function f()\nf = 3\nend\n");
    AWAIT(find_text(window, "Keep Mine"));
    g_assert_false(th_project_save(project(), NULL));
    screenshot("conflict");
    click_text(window, "Reload");
    run_and_await(window, "Done");
    await_output(window, "3");
    screen_close_all();
}

static void test_architectures(void)
{
    window = screen_open_program("<library name='m'/>", "");
    click_text(window->workspace->outline_box, "m");
    click_widget(th_find_widget(GTK_WIDGET(window->workspace->inspector), "arch"));
    type("i386 s39");
    g_assert_nonnull(find_text_starting(window->workspace->inspector, "'s39' is no architecture"));
    type("0x");
    screenshot("architectures");
    assert_matches(project()->program_text, "<library name=\"m\" arch=\"i386 s390x\"/>");
    screen_close_all();
}

static void test_nothing_is_lost(void)
{
    window = screen_open_program("<!-- Mine. -->", "");
    click_text(window, "If");
    type("a < \"b\" & (");
    press("ctrl+w");
    GtkWindow *question = await_dialog();
    screenshot("close");
    click_text(question, "Save");
    AWAIT(!gtk_application_get_windows(GTK_APPLICATION(g_application_get_default())));

    window = screen_open("p.thence");
    g_assert_cmpstr(th_element_get(step("choice"), "test"), ==, "a < \"b\" & (");
    assert_matches(project()->program_text, "<!-- Mine. -->");
    test_write_program("", "<group id='theirs'/>");
    AWAIT(strstr(project()->program_text, "theirs"));
    press("ctrl+z");
    g_assert_nonnull(step("choice"));
    screen_close_all();
}

static bool has_recovery_with(const char *text)
{
    g_autofree char *command = g_strdup_printf("grep -rqa '%s' \"$XDG_STATE_HOME/thence/desks\"", text);
    g_autoptr(Run) search = run_shell(command);

    return search->status == 0;
}

/* The window is another process's, and takes no click until it has been laid out. */
static bool has_added_node(gint64 *last_click)
{
    if (has_recovery_with("id=\"node\""))
        return true;
    if (g_get_monotonic_time() - *last_click > (gint64)10 * G_USEC_PER_SEC) {
        xdotool("search --sync --onlyvisible --name p.thence windowfocus --sync mousemove 230 78 click 1");
        *last_click = g_get_monotonic_time();
    }
    return false;
}

static void test_crash_recovery(void)
{
    test_write_program("", "");
    g_autoptr(Run) editor = run_start("edit p.thence");
    gint64 last_click = 0;
    AWAIT(has_added_node(&last_click));
    g_autoptr(GPtrArray) while_alive = th_projects_recover();
    g_assert_cmpuint(while_alive->len, ==, 0);
    g_subprocess_force_exit(editor->process);
    run_finish(editor);

    g_application_activate(g_application_get_default());
    window = TH_WINDOW(gtk_application_get_active_window(GTK_APPLICATION(g_application_get_default())));
    g_assert_nonnull(step("node"));
    g_assert_cmpstr(gtk_window_get_title(GTK_WINDOW(window)), ==, "• p.thence");
    screen_close_all();
    AWAIT(!has_recovery_with("node"));
}

static void test_draw(void)
{
    /* Cairo's SVG backend leaks, and has no symbols to suppress that by. */
    g_autoptr(Run) run = run_shell(
        "unset DISPLAY; for kind in svg pdf png; do ASAN_OPTIONS=detect_leaks=$([ $kind = svg ]; echo $?)"
        " \"$THENCE\" draw '" SOURCE_DIR "/examples/heat/heat.thence' -o g.$kind || exit; done;"
        "grep -c '<use' g.svg && ! grep -q '<image' g.svg && head -c 4 g.pdf");
    g_autoptr(GdkTexture) picture = gdk_texture_new_from_filename("g.png", NULL);
    g_autoptr(Run) wrong = run_thence("draw '" SOURCE_DIR "/examples/heat/heat.thence' -o g.bmp");

    assert_status(run, 0, "^$");
    assert_matches(run->output, "^\\d{3,}\n%PDF");
    g_assert_cmpint(gdk_texture_get_height(picture), >, 1000);
    assert_status(wrong, 2, "must end in");
}

static void test_own_code(void)
{
    test_write("old.f", "      double precision function sq(i, w)\n      double precision w(*)\n"
                        "      sq = i * i * w(1)\n      end\n"
                        "      subroutine twice(x)\n      x = 2 * x\n      end\n");
    window = screen_open(NULL);
    drop_file(window, "old.f");
    click_text(window, "twice");
    AWAIT(find_text(window, "Guessed: intent"));
    screenshot("imported");
    click_text(window->workspace->inspector, "It Is Right");
    assert_matches(project()->program_text, "name=\"x\"((?!guessed)[^>])*>");

    click_text(window, "Add Variable");
    click_widget(th_find_widget(GTK_WIDGET(window->workspace->inspector), "shape"));
    type("1");
    click_widget(th_find_widget(GTK_WIDGET(window->workspace->inspector), "init"));
    type("2");
    click_text(window, "Fan");
    type("0:4\n");
    click_text(window, "Add Reduction");
    type("result");
    screenshot("reduction");
    click_at(title_of("fan"));
    type("p");
    type("art = sq(i, x2)\n");
    g_assert_null(find_text(window->workspace->problems, "Add Input"));
    click_text(window->workspace->problems, "Add Output");
    run_and_await(window, "Done: 4 calls");
    await_output(window, "28");

    press("alt+1");
    click_text(window, "More for Libraries");
    screenshot("libraries");
    click_text(window, "Use BLAS");
    click_at(title_of("fan"));
    type("d");
    type("do");
    AWAIT(find_text(window, "ddot(n, x, incx, y, incy)"));
    press("Escape");

    click_text(window, "More for Routines");
    click_text(window, "Add Setup for Each Worker");
    type("sq(m, x2)");
    AWAIT(find_text(window->workspace->problems, "Add Input"));
    g_assert_null(find_text(window->workspace->problems, "Declare Variable"));
    screen_close_all();
}

static void test_graphs(void)
{
    window = screen_open(NULL);
    th_window_open(window, SOURCE_DIR "/examples/first/first.thence", true);
    screen_settle();
    click_at(title_of("each_slice"));
    press("ctrl+shift+g");
    await_dialog();
    type("part");
    screenshot("extract");
    press("Return");
    screen_focus(window);
    AWAIT(strstr(project()->program_text, "graph=\"part.thence\""));
    assert_arcs("part>total");
    g_assert_cmpint(project()->diagnostics->items->len, ==, 0);

    double_click(title_of("part"));
    AWAIT(g_str_equal(gtk_window_get_title(GTK_WINDOW(window)), "part.thence"));
    screenshot("stepped-in");
    click_at(title_of("each_slice"));
    press("F2");
    type("0:1\n");
    run_and_await(window, "Done: 1 call");
    g_assert_null(window->callers);

    ThLiveGraph *live = TH_LIVE_GRAPH(th_chart_within(th_find_widget(GTK_WIDGET(window), "graph-chart")));
    const ThWatch *watch = live->zoomable_chart.chart.watch;
    int node = th_trace_find_step(watch->trace, "part");
    g_assert_cmpint(th_step_counts(watch->trace, node, watch->trace->end).done, ==, 1);
    screenshot("live-caller");
    gtk_widget_grab_focus(GTK_WIDGET(TH_CHART(live)->view));
    press("Down Return");
    g_assert_nonnull(
        th_run_scene_shape(live->run_scene, th_trace_find_step(watch->trace, "part/each_slice")));
    screenshot("live-callee");
    click_at(widget_point(TH_CHART(live)->view, GRAPHENE_POINT_INIT(30, 12)));
    g_assert_cmpint(watch->focus.step, ==, node);
    g_assert_nonnull(th_run_scene_shape(live->run_scene, node));

    /* Stepping in ends neither the run nor what can be undone in there. */
    press("alt+1");
    click_text(window, "Step Into Graph");
    g_assert_true(th_history_can_undo(project()->history));
    g_assert_nonnull(th_run_page_trace(window->run_page));
    press("alt+Home");

    test_write("part.thence", "Someone else's");
    press("ctrl+s");
    choose_file("primes.thence");
    AWAIT(g_str_equal(gtk_window_get_title(GTK_WINDOW(window)), "primes.thence"));
    assert_shell(
        "$THENCE run primes.thence --set limit=10 --set slices=1 | grep -w 4 && grep Someone part.thence");
    g_assert_false(th_history_can_undo(project()->history));

    /* The caller notices when its callee changes. */
    assert_shell("sed -i 's/name=\"limit\"/name=\"m\"/' part2.thence");
    AWAIT(project()->diagnostics->n_errors > 0);
    screen_close_all();
}

int main(int argc, char **argv)
{
    screen_init(&argc, &argv);
    test_add("/editor/tutorial", test_tutorial);
    test_add("/editor/gestures", test_gestures);
    test_add("/editor/selection-and-clipboard", test_selection_and_clipboard);
    test_add("/editor/keyboard-and-view", test_keyboard_and_view);
    test_add("/editor/all-programs-open", test_all_programs_open);
    test_add("/editor/own-code", test_own_code);
    test_add("/editor/graphs", test_graphs);
    test_add("/editor/sources", test_sources);
    test_add("/editor/architectures", test_architectures);
    test_add("/editor/nothing-is-lost", test_nothing_is_lost);
    test_add("/editor/crash-recovery", test_crash_recovery);
    test_add("/editor/draw", test_draw);
    return g_test_run();
}
