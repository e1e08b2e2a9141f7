/* What the welcome page leads to: each example, run with one click, and the manual. */
#include "screen.h"

#include "examples.h"
#include "manual/manual.h"

static void take_pictures(const char *example, const char *page)
{
    static const char *const styles[] = {"dark", "light"};

    for (size_t i = 0; i < G_N_ELEMENTS(styles) && g_getenv("THENCE_TEST_SCREENSHOTS"); i++) {
        g_autofree char *name = g_strjoin("-", example, page, styles[i], NULL);
        g_action_group_change_action_state(G_ACTION_GROUP(g_application_get_default()), "style",
                                           g_variant_new_string(styles[i]));
        screenshot(name);
    }
}

static guint count_samples(const ThTrace *trace, const char *name)
{
    const ThTraceProbe *probe = th_trace_find_probe(trace, name);
    return probe ? probe->samples->len : 0;
}

static void test_example(const void *data)
{
    const ThExample *example = data;
    ThWindow *window = screen_open(NULL);
    g_auto(GStrv) probes = g_strsplit(example->probes, " ", -1);

    gtk_widget_grab_focus(gtk_widget_get_ancestor(find_text(window, example->title), GTK_TYPE_LIST_BOX_ROW));
    press("Return");
    xdotool("mousemove 640 2");
    g_assert_cmpuint(window->workspace->project->diagnostics->items->len, ==, 0);
    take_pictures(example->name, "graph");
    press("F11");
    take_pictures(example->name, "graph-large");
    press("Escape");

    g_assert_true(window->text_scale == 1);

    click_widget(window->run);
    xdotool("mousemove 640 2");
    ThWatch *watch = window->run_page->watch;
    /* Each lasts long enough to watch, and test-examples.c has their results. */
    AWAIT(watch->trace && watch->trace->n_calls > 4);
    for (char **name = probes; *name; name++)
        AWAIT(count_samples(watch->trace, *name) > 1);
    if (g_getenv("THENCE_TEST_SCREENSHOTS"))
        await_status(window, "Done");
    g_assert_cmpuint(watch->trace->hosts->len, ==, 4);
    g_assert_cmpint(watch->trace->state, !=, TH_TRACE_FAILED);
    g_test_message("%s", gtk_inscription_get_text(window->run_page->status));

    th_watch_seek(watch, watch->trace->end / 2);
    take_pictures(example->name, "run");
    press("F11");
    take_pictures(example->name, "run-large");
    th_run_page_stop(window->run_page);
    AWAIT(!th_run_page_is_running(window->run_page));
    screen_close_all();
}

static void test_manual(void)
{
    ThWindow *window = screen_open(NULL);

    click_text(window, "Manual");
    GtkWindow *manual = await_dialog();
    AWAIT(th_find_widget(GTK_WIDGET(manual), "1-a-fan"));
    screenshot("manual");

    /* A link to a heading of another page. */
    gtk_widget_activate_action(GTK_WIDGET(manual), "manual.follow", "s", "watching.md#pausing");
    GtkWidget *heading = th_find_widget(GTK_WIDGET(manual), "pausing");
    AWAIT(gtk_widget_get_height(heading) > 0 && widget_point(heading, GRAPHENE_POINT_INIT(0, 0)).y < 200);

    press("ctrl+f");
    type("NGSPICE -B");
    AWAIT(gtk_list_box_row_is_selected(GTK_LIST_BOX_ROW(th_find_widget(GTK_WIDGET(manual), "commands.md"))));
    g_assert_false(gtk_widget_get_mapped(th_find_widget(GTK_WIDGET(manual), "tutorial.md")));
    screenshot("manual-search");
    press("ctrl+w");

    screen_open_program("", "");
    press("alt+3");
    press("F1");
    manual = await_dialog();
    g_assert_true(
        gtk_list_box_row_is_selected(GTK_LIST_BOX_ROW(th_find_widget(GTK_WIDGET(manual), "pools.md"))));
    screenshot("manual-pools");
    screen_close_all();
}

/* Markup that is wrong would be a warning, which fails the test. */
static void test_every_page(void)
{
    g_autoptr(GDir) pages = g_dir_open(SOURCE_DIR "/docs", 0, NULL);
    ThWindow *window = screen_open(NULL);

    for (const char *name; (name = g_dir_read_name(pages));) {
        if (!g_str_has_suffix(name, ".md"))
            continue;
        GtkWindow *manual = th_show_manual(gtk_window_get_application(GTK_WINDOW(window)), "tutorial.md");
        g_assert_nonnull(th_find_widget(GTK_WIDGET(manual), name));
        th_show_manual(gtk_window_get_application(GTK_WINDOW(window)), name);
        screen_settle();
    }
    screen_close_all();
}

int main(int argc, char **argv)
{
    screen_init(&argc, &argv);
    for (const ThExample *example = th_examples; example->name; example++) {
        g_autofree char *path = g_strconcat("/welcome/", example->name, NULL);
        if (!TEST_IS_BRIEF || g_str_equal(example->name, "pipeline"))
            test_add_data(path, example, test_example);
    }
    test_add("/welcome/manual", test_manual);
    test_add("/welcome/every-page", test_every_page);
    return g_test_run();
}
