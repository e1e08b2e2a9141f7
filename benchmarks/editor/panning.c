/* The time of a frame while the canvas pans, in a small graph and in a large one. docs/performance.md has the
 * method. */
#include "window.h"

#include <glib/gstdio.h>

#define FRAMES 240

typedef struct {
    ThCanvas *canvas;
    gint64 start;
    GArray *times;
} Timing;

/* Chains side by side. Every part of it looks the same, so both graphs fill the view alike. */
static ThProject *open_grid(int columns, int rows)
{
    g_autoptr(GString) text =
        g_string_new("<program version='1'><graph><variable name='v' type='int32' shape='9999'/>");
    g_autofree char *path = NULL;

    for (int i = 0; i < columns * rows; i++) {
        g_string_append_printf(text, "<node id='step%d' call='v[%d] = v[%d] + 1'/>", 1000 + i, 1000 + i,
                               1000 + i - columns);
        if (i >= columns)
            g_string_append_printf(text, "<arc from='step%d' to='step%d'/>", 1000 + i - columns, 1000 + i);
    }
    g_close(g_file_open_tmp("panning-XXXXXX.thence", &path, NULL), NULL);
    g_file_set_contents(path, g_string_append(text, "</graph></program>")->str, -1, NULL);
    ThProject *project = th_project_open(path, true, NULL);
    g_unlink(path);
    return project;
}

static void before_paint(Timing *timing)
{
    timing->start = g_get_monotonic_time();
}

static void after_paint(Timing *timing)
{
    double milliseconds = (double)(g_get_monotonic_time() - timing->start) / 1e3;
    double step = timing->times->len / 20 % 2 ? -3 : 3;

    g_array_append_val(timing->times, milliseconds);
    th_canvas_pan(timing->canvas, step, step);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double time_frames(GtkApplication *application, int columns, int rows)
{
    gint64 start = g_get_monotonic_time();
    g_autoptr(ThProject) project = open_grid(columns, rows);
    ThWindow *window = th_window_show_project(th_window_new(application), project);
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    Timing timing = {window->workspace->canvas, 0, times};

    while (gtk_widget_get_width(GTK_WIDGET(timing.canvas)) == 0)
        g_main_context_iteration(NULL, TRUE);
    double opening = (double)(g_get_monotonic_time() - start) / 1e6;

    GdkFrameClock *clock = gtk_widget_get_frame_clock(GTK_WIDGET(window));
    g_signal_connect_swapped(clock, "before-paint", G_CALLBACK(before_paint), &timing);
    g_signal_connect_swapped(clock, "after-paint", G_CALLBACK(after_paint), &timing);
    g_action_group_activate_action(th_canvas_actions(timing.canvas), "zoom", g_variant_new_int32(0));
    while (times->len < FRAMES)
        g_main_context_iteration(NULL, TRUE);
    g_signal_handlers_disconnect_by_data(clock, &timing);
    gtk_window_destroy(GTK_WINDOW(window));

    g_array_sort(times, compare_times);
    double median = g_array_index(times, double, times->len / 2);
    printf("  %4d steps  %.2f ms a frame; opened and arranged in %.2f s\n", columns * rows, median, opening);
    return median;
}

int main(void)
{
    g_autoptr(GtkApplication) application = th_application_new();

    g_application_register(G_APPLICATION(application), NULL, NULL);
    puts("Panning the canvas:");
    double small = time_frames(application, 5, 10);
    double ratio = time_frames(application, 50, 100) / small;
    printf("a frame, 5,000 steps over 50\t%g\n", ratio);
    return 0;
}
