/* Python, scripts and files in the editor. Any warning or critical from GTK fails a test. */
#include "editing/names.h"
#include "panels/code-view.h"
#include "screen.h"
#include "views/live-graph.h"

static ThWindow *window;

static GtkWidget *named(const char *name)
{
    return th_find_widget(GTK_WIDGET(window), name);
}

static const char *program_text(void)
{
    return window->workspace->project->program_text;
}

static void screenshot_both(const char *name)
{
    g_autofree char *dark = g_strconcat(name, "-dark", NULL);

    screenshot(name);
    adw_style_manager_set_color_scheme(adw_style_manager_get_default(), ADW_COLOR_SCHEME_FORCE_DARK);
    screenshot(dark);
    adw_style_manager_set_color_scheme(adw_style_manager_get_default(), ADW_COLOR_SCHEME_DEFAULT);
}

static void assert_line_at_cursor(const char *language, const char *pattern)
{
    AWAIT(GTK_SOURCE_IS_VIEW(gtk_window_get_focus(GTK_WINDOW(window))));
    GtkTextBuffer *buffer = gtk_text_view_get_buffer(GTK_TEXT_VIEW(gtk_window_get_focus(GTK_WINDOW(window))));
    GtkTextIter start, end;

    gtk_text_buffer_get_iter_at_mark(buffer, &start, gtk_text_buffer_get_insert(buffer));
    end = start;
    gtk_text_iter_forward_to_line_end(&end);
    g_autofree char *line = gtk_text_iter_get_text(&start, &end);
    assert_matches(line, pattern);
    g_assert_cmpstr(gtk_source_language_get_id(gtk_source_buffer_get_language(GTK_SOURCE_BUFFER(buffer))), ==,
                    language);
}

static void open_example(const char *title)
{
    window = screen_open(NULL);
    gtk_widget_grab_focus(gtk_widget_get_ancestor(find_text(window, title), ADW_TYPE_ACTION_ROW));
    press("Return");
    AWAIT(window->workspace);
    g_hash_table_remove_all(window->workspace->project->inputs);
    run_and_await(window, "Done");
    press("ctrl+End");
}

static void test_circuit(void)
{
    open_example("Circuit Sweep");
    AWAIT(find_text_starting(window, "5 calls failed"));
    const ThWatch *watch = window->run_page->watch;
    AWAIT(th_watch_is_over(watch));
    for (int frame = 0; frame < 20; frame++)
        g_assert_cmpint(th_frame_state(watch, frame), ==, frame < 15 ? TH_STATE_DONE : TH_STATE_FAILED);
    ThTally tally = th_tally_of(watch, th_trace_task(watch->trace, th_frame_task(watch, 19))->step);
    g_assert_cmpint(tally.of[TH_STATE_FAILED], ==, 5);
    g_assert_cmpint(tally.of[TH_STATE_DONE], ==, 15);
    click_text(named("outputs"), "plot");
    AWAIT(gtk_widget_get_mapped(named("image")));
    screenshot_both("circuit-plot");
    click_text(named("outputs"), "Side by Side");
    AWAIT(find_text(window, "20 rows"));
    screenshot_both("circuit-table");
    click_text(window, "Go to the Error");
    assert_line_at_cursor("sh", "^grep");
    screenshot_both("circuit-script");
    screen_close_all();
}

static void test_stations(void)
{
    g_autofree char *text = NULL;

    open_example("Weather Stations");
    click_text(named("outputs"), "station");
    AWAIT(find_text(window, "6 rows"));
    click_text(named("outputs"), "ranking");
    AWAIT(gtk_widget_get_mapped(named("text")));
    g_object_get(gtk_text_view_get_buffer(GTK_TEXT_VIEW(named("text"))), "text", &text, NULL);
    assert_matches(text, "^\\+0.44 degrees a decade at summit\n");
    screenshot_both("stations");
    screen_close_all();
}

static void test_orbit(void)
{
    open_example("Orbit Fitting");
    await_output(window, "velocity");
    screen_close_all();
}

static ThRerun rerun_of(const char *id)
{
    const ThOutlook *outlook = g_hash_table_lookup(window->workspace->project->outlooks, id);

    return outlook ? outlook->rerun : TH_RERUN_NOT;
}

static void test_reuse(void)
{
    test_write("last.c", "#include <unistd.h>\ndouble last(double x) { usleep(21000); return x; }\n");
    test_write_c_program(
        "void row(int i, double *r) { usleep(21000); r[0] = i; }\ndouble other(void) { usleep(21000); return "
        "1; }",
        "<source file='last.c'/><arg name='n' type='int32' default='6'/><arg name='y' type='float64' "
        "intent='out'/><arg name='z' type='float64' intent='out'/>"
        "<routine name='row' pure='true'><arg name='i' type='int32'/><arg name='r' type='float64' shape='8' "
        "intent='out'/></routine>"
        "<routine name='last' returns='float64' pure='true' cores='1' memory='64M'><arg name='x' "
        "type='float64'/></routine><routine name='other' returns='float64' pure='true'/>",
        "<variable name='a' type='float64' shape='n, 8'/><fan id='each' index='i' range='0:n'><node id='row' "
        "call='row(i, a[i])'/></fan>"
        "<node id='last' call='y = last(a[n - 1, 0])'/><node id='other' call='z = other()'/><arc from='each' "
        "to='last'/>");
    window = screen_open("p.thence");
    ThProject *project = window->workspace->project;
    run_and_await(window, "Done");
    click_text(window, "Reuse Results");
    th_run_page_start(window->run_page, false);
    AWAIT(!th_run_page_is_running(window->run_page));
    set_input(window, "9");
    await_status(window, "Done: 4 calls");
    th_player_set_motion(window->run_page->player, TH_MOTION_STILL);
    th_watch_set_cursor(window->run_page->watch, th_run_page_trace(window->run_page)->end);
    const ThWatch *watch = window->run_page->watch;
    for (int frame = 0; frame < 9; frame++)
        g_assert_cmpint(th_frame_state(watch, frame), ==, frame < 6 ? TH_STATE_REUSED : TH_STATE_DONE);
    th_panes_bring_forward(window->run_page->panes, "arrays");
    screenshot_both("reuse-arrays");
    th_panes_bring_forward(window->run_page->panes, "calls");
    th_panes_bring_forward(window->run_page->panes, "analysis");
    screenshot_both("reuse-calls");

    click_text(window, "Graph");
    th_edit_set(project->history, screen_step(window, "other"), "id", "renamed");
    th_edit_set(project->history, screen_step(window, "row"), "call", "row(i + 1, a[i])");
    th_project_commit(project, 0);
    AWAIT(rerun_of("row") == TH_RERUN_SURELY);
    g_assert_cmpint(rerun_of("last"), ==, TH_RERUN_MAYBE);
    g_assert_cmpint(rerun_of("renamed"), ==, TH_RERUN_NOT);
    th_project_select(project, th_routine_of(screen_step(window, "last")));
    screenshot_both("reuse-marks");
    th_project_undo(project);
    AWAIT(g_hash_table_size(project->outlooks) == 0);
    g_autofree char *path = g_canonicalize_filename("last.c", NULL);
    gtk_text_buffer_insert_at_cursor(GTK_TEXT_BUFFER(th_project_source(project, path, NULL)), "\n", -1);
    AWAIT(rerun_of("last") == TH_RERUN_SURELY);
    g_assert_cmpuint(g_hash_table_size(project->outlooks), ==, 1);

    gtk_widget_grab_focus(find_text(window, "Add Dependency"));
    press("Return");
    type("ngspice");
    assert_matches(program_text(), "<depends command=.ngspice./>");
    screenshot_both("reuse-dependency");
    screen_close_all();
}

static void test_new_script(void)
{
    window = screen_open_program("", "<node id='a' call='greet()'/>");
    click_text(window, "More for Routines");
    click_text(window, "Add Shell Routine");
    type("greet");
    press("Return");
    click_text(window, "Open Routine");
    assert_line_at_cursor("sh", "");
    press("ctrl+a");
    type("cat <<E >&2\na & b\nE\nexit 3");
    assert_matches(program_text(), "<script>\n      cat &lt;&lt;E (>|&gt;)&amp;2\n      a &amp; b\n      E\n "
                                   "     exit 3\n    </script>");
    run_and_await(window, "Failed");
    const char *banner = gtk_label_get_text(window->run_page->banner_text);
    assert_matches(banner, "(?s)ended with status 3.*a & b.*Its directory is kept");
    screenshot_both("script-failed");
    screen_close_all();
}

static void test_new_python(void)
{
    window = screen_open_program("", "<node id='a' call='divide()'/>");
    click_text(window, "More for Routines");
    click_text(window, "Add Python Routine");
    type("divide");
    press("Return");
    click_text(window, "Open Routine");
    assert_line_at_cursor("python3", "^return$");
    press("End");
    type(" 1 / 0");
    screenshot_both("python-code");
    run_and_await(window, "Failed");
    assert_matches(gtk_label_get_text(window->run_page->banner_text),
                   "(?s)line 2, in divide.*ZeroDivisionError");
    screenshot_both("python-failed");
    click_text(window, "Go to the Error");
    assert_line_at_cursor("python3", "^return 1 / 0$");
    screen_close_all();
}

static void test_dropping(void)
{
    assert_shell("mkdir 'runs[1]' && touch 'runs[1]/a' 'runs[1]/b'");
    test_write(
        "m.py",
        "from pathlib import Path\ndef count(files: list[Path]) -> int:\n    return 21 * len(files)\n");
    window = screen_open_program("<arg name='n' type='int64' intent='out'/>",
                                 "<node id='a' call='n = count(runs_1_)'/>");
    drop_file(window, "m.py");
    AWAIT(strstr(program_text(), "language=\"python\""));
    drop_file(window, "runs[1]");
    screenshot_both("dropped");
    assert_matches(program_text(), "name=\"runs_1_\" type=\"file\"");
    run_and_await(window, "Done");
    await_output(window, "42");
    screen_close_all();
}

static void test_saving_attachments(void)
{
    g_autoptr(GError) error = NULL;

    assert_shell("mkdir -p decks/old away taken/decks && echo 1 >decks/a && echo 2 >decks/old/b && echo 3 "
                 ">taken/decks/a");
    window = screen_open_program("<attach file='decks'/>", "");
    g_autofree char *taken = g_canonicalize_filename("taken/p.thence", NULL);
    g_autofree char *away = g_canonicalize_filename("away/p.thence", NULL);
    g_assert_false(th_project_save_as(window->workspace->project, taken, &error));
    assert_matches(error->message, "taken/decks/a is in the way");
    g_assert_true(th_project_save_as(window->workspace->project, away, NULL));
    assert_shell("diff -r decks away/decks && grep -q \"file='decks'\" away/p.thence");
    screen_close_all();
}

static void test_folder_to_files(void)
{
    assert_shell("mkdir 'runs[1]' && echo one >'runs[1]/a.txt' && echo two >'runs[1]/b.txt'");
    window = screen_open_program("<arg name='n' type='int64'/><arg name='given' type='file' shape='n'/>"
                                 "<arg name='kept' type='file' shape='n' intent='out'/>",
                                 "<node id='a' call='kept = given'/>");
    press("ctrl+r");
    click_text(window, "Choose a Folder");
    choose_file("runs[1]");
    AWAIT(GTK_IS_TEXT(gtk_window_get_focus(GTK_WINDOW(window))));
    press("Return");
    await_status(window, "Done");
    AWAIT(gtk_widget_get_mapped(named("text")));
    screenshot_both("array-of-files");
    click_text(named("results-view"), "Save Output");
    choose_file("saved.txt");
    AWAIT(g_file_test("saved.txt", G_FILE_TEST_EXISTS));
    assert_shell("cmp saved.txt 'runs[1]/a.txt'");
    screen_close_all();
}

int main(int argc, char **argv)
{
    screen_init(&argc, &argv);
    test_add("/workflows/circuit", test_circuit);
    test_add("/workflows/stations", test_stations);
    test_add("/workflows/orbit", test_orbit);
    test_add("/workflows/reuse", test_reuse);
    test_add("/workflows/new-script", test_new_script);
    test_add("/workflows/new-python", test_new_python);
    test_add("/workflows/dropping", test_dropping);
    test_add("/workflows/saving-attachments", test_saving_attachments);
    test_add("/workflows/folder-to-files", test_folder_to_files);
    return g_test_run();
}
