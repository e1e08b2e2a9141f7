/* Real runs, watched on the Run page. Their routines wait for files, so a test decides how far they get. */
#include "screen.h"

static ThWindow *window;
static ThWatch *watch;

/* Each `mix` reads rows that two calls of `make` wrote, so with several hosts some must travel. */
static void write_gated_program(void)
{
    test_write(
        "s.c",
        "#include <stdio.h>\n#include <unistd.h>\n"
        "static void pass(const char *gate) { while (access(gate, F_OK)) usleep(2000); usleep(2000); }\n"
        "void make(int i, double *row) { pass(\"first\"); row[0] = i; printf(\"made %d\\n\", i); }\n"
        "double mix(const double *a, const double *b) { pass(\"second\"); return a[0] + b[0]; }\n");
    test_write_program(
        "<source file='s.c'/><arg name='total' type='float64' intent='out'/>"
        "<routine name='make' pure='true'><arg name='seed' type='int32'/>"
        "<arg name='row' type='float64' shape='4096' intent='out'/></routine>"
        "<routine name='mix' returns='float64' pure='true'><arg name='a' type='float64' shape='4096'/>"
        "<arg name='b' type='float64' shape='4096'/></routine>",
        "<variable name='rows' type='float64' shape='8, 4096'/><variable name='sums' type='float64' "
        "shape='8'/>"
        "<fan id='makers' index='i' range='0:8'><node id='make' call='make(i, rows[i, :])'/></fan>"
        "<fan id='mixers' index='i' range='0:8'>"
        "<node id='mix' call='sums[i] = mix(rows[i, :], rows[(i + 1) % 8, :])'/></fan>"
        "<node id='add' call='total = sum(sums)'/><arc from='makers' to='mixers'/><arc from='mixers' "
        "to='add'/>");
}

static void open_gates(void)
{
    test_write("first", "");
    test_write("second", "");
}

static void open_file(const char *path)
{
    window = screen_open(path);
    watch = window->run_page->watch;
}

static GtkWidget *named(const char *name)
{
    return th_find_widget(GTK_WIDGET(window), name);
}

static void await_text(const char *view, const char *start)
{
    AWAIT(find_text_starting(named(view), start));
}

static ThStepCounts counts_of(const char *id)
{
    return watch->trace ? th_step_counts(watch->trace, th_trace_find_step(watch->trace, id), watch->cursor)
                        : (ThStepCounts){0};
}

static void run_on_four_hosts(void)
{
    open_file("p.thence");
    press("alt+4");
    click_text(window, "4");
    screenshot("run-empty");
    click_text(window->run_page, "Run");
}

static void test_live(void)
{
    static const char *const views[] = {"live-graph", "network", "space-time", "console"};
    guint before[G_N_ELEMENTS(views)];

    write_gated_program();
    run_on_four_hosts();
    AWAIT(counts_of("make").running == 4);
    g_assert_cmpuint(watch->trace->hosts->len, ==, 4);
    click_text(window, "Console");
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        before[i] = pixels_of(named(views[i]));

    test_write("first", "");
    AWAIT(counts_of("make").done > 0 && counts_of("mix").running > 0 && watch->trace->lines->len > 0);
    for (size_t i = 0; i < G_N_ELEMENTS(views); i++)
        AWAIT(pixels_of(named(views[i])) != before[i]);
    screenshot("run-live");
    g_assert_true(th_run_page_is_running(window->run_page));

    /* Looking back leaves the run to go on. */
    press("comma");
    ThTime held = watch->cursor, end = watch->trace->end;
    AWAIT(watch->trace->end > end);
    g_assert_cmpint(watch->cursor, ==, held);
    click_text(window, "Live");
    AWAIT(watch->cursor > end);
    press("comma ctrl+End");
    g_assert_cmpint(window->run_page->player->motion, ==, TH_MOTION_LIVE);

    test_write("second", "");
    await_status(window, "Done: 16 calls");
    g_assert_cmpint(watch->trace->bytes_between_hosts, >, 0);
    g_assert_true(gtk_widget_get_mapped(named("console")));
    click_text(window, "Results");
    await_text("results", "56");
    screenshot("run-done");
    screen_close_all();
}

static const ThTraceHalt *await_breakpoint(void)
{
    await_status(window, "Paused at a breakpoint: mix");
    for (int i = (int)watch->trace->halts->len - 1;; i--) {
        if (th_trace_halt(watch->trace, i)->at_breakpoint)
            return th_trace_halt(watch->trace, i);
    }
}

static void toggle_breakpoint(const char *id)
{
    gtk_widget_child_focus(named("live-graph"), GTK_DIR_TAB_FORWARD);
    for (guint i = 0;
         i < watch->trace->steps->len && watch->focus.step != th_trace_find_step(watch->trace, id); i++)
        press("Down");
    press("F9 Escape");
}

static void test_pause_and_step(void)
{
    write_gated_program();
    test_write("first", "");
    open_file("p.thence");
    press("alt+4");
    click_text(window, "2");
    click_text(window, "Start Paused");
    await_status(window, "Paused");
    await_text("arguments", "seed");
    g_assert_cmpint(watch->trace->n_calls, ==, 0);
    click_text(window, "Step");
    AWAIT(watch->trace->n_calls == 1);
    await_status(window, "Paused");
    press("F7");
    AWAIT(watch->trace->n_calls == 2);

    click_text(window, "Results");
    toggle_breakpoint("mix");
    click_text(window, "Continue");
    g_assert_cmpuint(await_breakpoint()->arguments->len, >=, 2);
    await_text("arguments", "rows[");
    screenshot("run-breakpoint");

    toggle_breakpoint("mix");
    press("ctrl+p");
    await_status(window, "Running");
    AWAIT(counts_of("mix").running > 0);
    click_text(window, "Pause");
    await_status(window, "Paused");
    test_write("second", "");
    AWAIT(counts_of("mix").done > 0);
    click_text(window, "Continue");
    await_status(window, "Done: 16 calls");
    screen_close_all();
}

static void test_replay(void)
{
    write_gated_program();
    open_gates();
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", TRUE, NULL);
    run_on_four_hosts();
    await_status(window, "Done");
    g_object_set(gtk_settings_get_default(), "gtk-enable-animations", FALSE, NULL);
    ThPlayer *player = window->run_page->player;
    const ThTrace *trace = watch->trace;
    double seconds = (double)trace->end / 1e9;
    if (seconds < 2) {
        g_assert_cmpint(player->motion, ==, TH_MOTION_FORWARDS);
        g_assert_cmpfloat_with_epsilon(seconds / th_player_speed(player), 8, 0.1);
    }

    press("ctrl+Home");
    guint at_start = pixels_of(named("live-graph"));
    click_text(window, "Next Event");
    ThTime first = watch->cursor;
    g_assert_cmpint(first, ==, th_trace_next_event(trace, 0));
    press("period");
    g_assert_cmpint(watch->cursor, >, first);
    click_text(window, "Previous Event");
    g_assert_cmpint(watch->cursor, ==, first);
    click_widget(named("scrubber"));
    g_assert_cmpfloat_with_epsilon((double)watch->cursor / (double)trace->end, 0.5, 0.05);

    double speed = th_player_speed(player);
    press("bracketright bracketright bracketright bracketright bracketright bracketleft");
    g_assert_cmpfloat_with_epsilon(th_player_speed(player) / speed, 16, 0.01);
    click_text(window, "Why Not Faster");
    press("space");
    AWAIT(watch->cursor == trace->end && player->motion == TH_MOTION_STILL);
    g_assert_cmpuint(pixels_of(named("live-graph")), !=, at_start);
    click_text(window, "Play Backwards");
    AWAIT(watch->cursor == 0 && player->motion == TH_MOTION_STILL);
    screen_close_all();
}

static void test_selection_and_panes(void)
{
    write_gated_program();
    open_gates();
    run_on_four_hosts();
    await_status(window, "Done");
    click_text(window, "Console");
    GtkWidget *chart = named("space-time"), *graph = named("live-graph");
    guint in_chart = pixels_of(chart), in_console = pixels_of(named("console"));
    gtk_widget_child_focus(named("network"), GTK_DIR_TAB_FORWARD);
    press("Down");
    g_assert_cmpint(watch->focus.host, ==, 0);
    g_assert_cmpuint(pixels_of(chart), !=, in_chart);
    g_assert_cmpuint(pixels_of(named("console")), !=, in_console);
    press("Escape");
    g_assert_cmpint(watch->focus.host, ==, TH_NONE);

    int width = gtk_widget_get_width(graph);
    click_text(window, "Expand");
    g_assert_cmpint(gtk_widget_get_width(graph), ==, gtk_widget_get_width(GTK_WIDGET(window->run_page)));
    g_assert_false(gtk_widget_get_mapped(chart));
    press("Escape");
    g_assert_cmpint(gtk_widget_get_width(graph), ==, width);

    click_text(window, "Main Menu");
    click_text(window, "Style");
    click_text(window, "Follow the System");
    press("F11");
    screenshot("run-presenting");
    g_assert_false(gtk_widget_get_mapped(window->header));
    g_assert_cmpfloat(watch->text_scale, >, 1);
    g_assert_cmpint(gtk_widget_get_width(GTK_WIDGET(window)), <=, 1280);
    press("Escape");
    g_assert_true(gtk_widget_get_mapped(window->header));
    screen_close_all();
}

static bool is_whole_trace(const char *path)
{
    g_autoptr(ThTrace) trace = th_trace_load(path, NULL);
    return trace && trace->state == TH_TRACE_SUCCEEDED && trace->n_calls == watch->trace->n_calls;
}

static void test_compare_and_save(void)
{
    write_gated_program();
    run_on_four_hosts();
    await_status(window, "Running");
    click_text(window, "2");
    AWAIT(watch->trace->hosts->len == 2);
    open_gates();
    await_status(window, "Done");
    click_text(window, "Compare");
    click_text(window, "1 Host");
    AWAIT(watch->trace->hosts->len == 1);
    await_status(window, "Done");
    g_assert_cmpint(watch->earlier->n_slots, ==, 2);
    g_assert_cmpint(watch->analysis->n_slots, ==, 1);
    await_text("comparison", "2 hosts");
    await_text("comparison", "1 host");
    screenshot("run-compare");

    click_text(window, "Save Trace");
    choose_file("saved.trace");
    AWAIT(is_whole_trace("saved.trace"));
    screen_close_all();
}

static void test_input_and_failure(void)
{
    test_write("s.c", "#include <stdlib.h>\nint f(int n) { if (n < 0) abort(); return 2 * n; }");
    test_write_program(
        "<source file='s.c'/><arg name='n' type='int32'/><arg name='x' type='int32' intent='out'/>"
        "<routine name='f' returns='int32'><arg name='n' type='int32'/></routine>",
        "<node id='a' call='x = f(n)'/>");
    open_file("p.thence");
    press("ctrl+r");
    g_assert_null(window->run_page->child);
    screenshot("run-inputs");
    type("-1\n");
    await_status(window, "Failed");
    g_assert_true(gtk_widget_get_mapped(named("console")));
    await_text("banner", "error: node 'a'");
    screenshot("run-failed");
    click_text(window, "Go to the Error");
    g_assert_true(gtk_widget_get_mapped(GTK_WIDGET(window->workspace->code)));
    press("alt+5");
    click_text(window->workspace->problems, "a");
    g_assert_true(gtk_widget_get_mapped(GTK_WIDGET(window->workspace->canvas)));
    g_assert_cmpstr(th_element_get(th_project_sole_selection(window->workspace->project), "id"), ==, "a");

    press("alt+4");
    click_text(window, "Inputs");
    press("ctrl+a");
    type("many\n");
    await_status(window, "Could not start");
    await_text("trouble", "thence: error: --set n");
    screenshot("run-refused");
    screen_close_all();
}

static void test_headless_run(void)
{
    write_gated_program();
    g_autoptr(Run) run = run_start("run p.thence --hosts 2 --slots 1 --trace batch");
    AWAIT(th_file_is_trace("batch"));
    open_file("batch");
    AWAIT(counts_of("make").running == 2);
    g_assert_null(find_text(window, "Pause"));
    screenshot("trace-live");
    open_gates();
    await_status(window, "Done: 16 calls");
    await_text("results", "56");
    run_finish(run);
    assert_status(run, 0, NULL);
    screen_close_all();
}

static void test_broken_traces(void)
{
    write_gated_program();
    open_gates();
    g_autoptr(Run) run = run_shell(
        "\"$THENCE\" run p.thence --serial --trace whole.trace && head -c -100 whole.trace >short.trace &&"
        "{ cat short.trace; head -c 4000 /dev/zero | tr '\\0' '\\377'; } >damaged.trace");
    assert_status(run, 0, NULL);

    open_file("short.trace");
    await_status(window, "Cut short");
    await_text("banner", "This trace was cut short");
    g_assert_cmpint(watch->trace->n_calls, >, 0);
    screenshot("trace-cut-short");
    screen_close_all();

    open_file("damaged.trace");
    await_status(window, "Damaged");
    await_text("banner", "This trace is damaged");
    g_assert_cmpint(watch->trace->n_calls, >, 0);
    screenshot("trace-damaged");
    screen_close_all();

    test_write("other.trace", "This is a file of some other kind.\n");
    open_file("other.trace");
    AWAIT(find_text(window, "Could Not Read the Trace"));
    screenshot("trace-unreadable");
    screen_close_all();
}

static void test_flood(void)
{
    test_write("s.c", "int f(int i) { return i; }");
    test_write_program("<source file='s.c'/><routine name='f' returns='int32' pure='true'>"
                       "<arg name='i' type='int32'/></routine>",
                       "<fan id='flood' index='i' range='0:2000000000'><variable name='x' type='int32'/>"
                       "<node id='a' call='x = f(i)'/></fan>");
    open_file("p.thence");
    press("ctrl+r");
    AWAIT(watch->trace && watch->trace->n_calls > 20000);
    screenshot("run-flood");
    click_text(window, "Why Not Faster");
    g_assert_true(gtk_widget_get_mapped(named("analysis")));

    /* It falls behind, and learns of the pause only by catching up. */
    click_text(window, "Pause");
    await_status(window, "Paused");
    click_text(window, "Continue");
    await_status(window, "Running");

    ThFollower *follower = window->run_page->child->follower;
    follower->most_bytes = follower->n_read;
    await_text("banner", "This trace is too large");
    g_assert_true(th_run_page_is_running(window->run_page));
    click_text(window, "Stop");
    await_status(window, "Stopped");
    g_assert_cmpint(window->run_page->child->status, ==, 130);
    screen_close_all();
}

static void test_what_if(void)
{
    write_gated_program();
    open_gates();
    open_file("p.thence");
    click_text(window, "What If");
    AWAIT(find_text(window, "Nothing to Predict From"));
    run_and_await(window, "Done: 16 calls");

    press("alt+6");
    await_text("what-if", "On 64 hosts it would take");
    click_widget(named("speeds"));
    type("x");
    AWAIT(find_text(window, "No Prediction"));
    press("BackSpace");
    click_widget(named("hosts"));
    press("ctrl+a");
    type("9\n");
    gtk_drop_down_set_selected(GTK_DROP_DOWN(named("topology")), 2);
    await_text("what-if", "On 9 hosts it would take");
    AWAIT(gtk_widget_is_sensitive(find_text(window, "Watch the Predicted Run")));
    screenshot("what-if");

    GtkApplication *application = gtk_window_get_application(GTK_WINDOW(window));
    click_text(window, "Watch the Predicted Run");
    AWAIT(gtk_application_get_windows(application)->next);
    GList *windows = gtk_application_get_windows(application);
    window = windows->data == window ? windows->next->data : windows->data;
    watch = window->run_page->watch;
    await_status(window, "Predicted, not measured");
    g_assert_cmpint(watch->trace->topology.radix, ==, 3);
    screen_settle();
    g_assert_true(gtk_widget_get_mapped(named("topology-view")));

    guint at_the_end = pixels_of(named("topology-view"));
    th_watch_seek(watch, th_trace_transfer(watch->trace, 0)->arrival - 1);
    screen_settle();
    g_assert_cmpuint(pixels_of(named("topology-view")), !=, at_the_end);
    screenshot("predicted");
    screen_close_all();
}

int main(int argc, char **argv)
{
    screen_init(&argc, &argv);
    test_add("/watch/live", test_live);
    test_add("/watch/pause-and-step", test_pause_and_step);
    test_add("/watch/replay", test_replay);
    test_add("/watch/selection-and-panes", test_selection_and_panes);
    test_add("/watch/compare-and-save", test_compare_and_save);
    test_add("/watch/input-and-failure", test_input_and_failure);
    test_add("/watch/headless-run", test_headless_run);
    test_add("/watch/broken-traces", test_broken_traces);
    test_add("/watch/flood", test_flood);
    test_add("/watch/what-if", test_what_if);
    return g_test_run();
}
