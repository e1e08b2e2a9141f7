/* What watching costs a run that floods its trace, and what the flood costs the window. docs/watching.md has
 * the method. */
#include "window.h"

#include <glib/gstdio.h>

#define ROUNDS 7
#define CALLS "1000000"

static gint64 awake_since, longest_awake;

/* The window answers nothing between one poll and the next. */
static int timed_poll(GPollFD *descriptors, guint count, int timeout)
{
    longest_awake = MAX(longest_awake, g_get_monotonic_time() - awake_since);
    int ready = g_poll(descriptors, count, timeout);
    awake_since = g_get_monotonic_time();
    return ready;
}

static bool run_headless(const char *thence, const char *program, double *seconds, GError **error)
{
    g_autofree char *path = NULL;
    int file = g_file_open_tmp("flooding-XXXXXX.trace", &path, error), status;
    const char *command[] = {thence,          "run",     program, ("--set=calls=" CALLS),
                             "--set=steps=0", "--trace", path,    NULL};

    if (file < 0 || !g_close(file, error))
        return false;
    bool has_run = g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL,
                                NULL, &status, error) &&
                   g_spawn_check_wait_status(status, error);
    g_autoptr(ThTrace) trace = has_run ? th_trace_load(path, error) : NULL;
    g_unlink(path);
    *seconds = trace ? (double)trace->elapsed / 1e9 : 0;
    return trace != NULL;
}

static bool run_watched(ThRunPage *page, double *seconds, double *stall, GError **error)
{
    longest_awake = 0;
    awake_since = g_get_monotonic_time();
    gtk_widget_activate_action(GTK_WIDGET(page), "win.run", NULL);
    while (th_run_page_is_running(page) || (page->child->follower && !page->child->follower->is_finished))
        g_main_context_iteration(NULL, TRUE);
    if (page->child->status != 0) {
        g_set_error_literal(error, G_IO_ERROR, G_IO_ERROR_FAILED, page->child->messages);
        return false;
    }
    *seconds = (double)page->watch->trace->elapsed / 1e9;
    *stall = (double)longest_awake / 1e3;
    return true;
}

static void set_input(ThProject *project, const char *name, const char *value)
{
    g_hash_table_insert(project->inputs, th_element_find(project->program->root, TH_TAG_ARG, "name", name),
                        g_strdup(value));
}

static ThRunPage *open_page(GtkApplication *application, ThProject *project)
{
    set_input(project, "calls", CALLS);
    set_input(project, "steps", "0");

    ThWindow *window = th_window_show_project(th_window_new(application), project);
    while (gtk_widget_get_width(GTK_WIDGET(window)) == 0)
        g_main_context_iteration(NULL, TRUE);
    return window->run_page;
}

static int compare_numbers(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void report(double *headless, double *watched, double *stalls)
{
    qsort(headless, ROUNDS, sizeof *headless, compare_numbers);
    qsort(watched, ROUNDS, sizeof *watched, compare_numbers);
    qsort(stalls, ROUNDS, sizeof *stalls, compare_numbers);
    double slowing = watched[ROUNDS / 2] / headless[ROUNDS / 2];

    printf("Watching %s empty calls:\n", CALLS);
    printf("  headless %.2f s, watched %.2f s\n", headless[ROUNDS / 2], watched[ROUNDS / 2]);
    printf("watched over headless\t%g\n", slowing);
    printf("longest stall, in ms\t%g\n", stalls[ROUNDS - 1]);
}

int main(int argc, char **argv)
{
    g_autoptr(GtkApplication) application = th_application_new();
    g_autoptr(GError) error = NULL;
    double headless[ROUNDS], watched[ROUNDS], stalls[ROUNDS];

    if (argc != 3) {
        g_printerr("Usage: %s THENCE benchmarks/programs/calls.thence\n", argv[0]);
        return 2;
    }
    g_application_register(G_APPLICATION(application), NULL, NULL);
    g_main_context_set_poll_func(NULL, timed_poll);

    g_autoptr(ThProject) project = th_project_open(argv[2], false, &error);
    ThRunPage *page = project ? open_page(application, project) : NULL;
    bool is_measured = page != NULL;
    for (int i = 0; i < ROUNDS && is_measured; i++)
        is_measured = run_headless(argv[1], argv[2], &headless[i], &error) &&
                      run_watched(page, &watched[i], &stalls[i], &error);
    if (page)
        gtk_window_destroy(GTK_WINDOW(gtk_widget_get_root(GTK_WIDGET(page))));
    if (!is_measured) {
        g_printerr("%s\n", error->message);
        return 2;
    }
    report(headless, watched, stalls);
    return 0;
}
