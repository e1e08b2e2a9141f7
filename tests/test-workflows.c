/* Python, scripts and files in the editor. Any warning or critical from GTK fails a test. */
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
    test_add("/workflows/new-script", test_new_script);
    test_add("/workflows/new-python", test_new_python);
    test_add("/workflows/dropping", test_dropping);
    test_add("/workflows/saving-attachments", test_saving_attachments);
    test_add("/workflows/folder-to-files", test_folder_to_files);
    return g_test_run();
}
