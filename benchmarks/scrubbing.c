/* The time to open a trace, and of a frame while its cursor is scrubbed, for real runs of three sizes.
 * docs/performance.md has the method. */
#include "charts/charts.h"
#include "charts/space-time.h"
#include "views/views.h"
#include "window.h"

#include <glib/gstdio.h>
#include <time.h>

#define OPENINGS 5
#define FRAMES 120
#define TARGET 2.0
/* Of the cursor's positions, which jump about the run so that none is helped by the one before. */
#define GOLDEN_RATIO 0.6180339887

typedef struct {
    int calls;
    char *path;
    double megabytes;
    double opening;                     /* In milliseconds, */
    double scrubbing, zooming, panning; /* as are these, for a frame. */
} Run;

typedef struct Timing {
    ThWatch *watch;
    ThSpaceTime *chart;
    void (*move)(const struct Timing *timing, double position);
    double start;
    GArray *times;
} Timing;

/* The processor's time, which other work on the machine disturbs less than the clock's. */
static double milliseconds_used(void)
{
    struct timespec time;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static bool record(Run *run, const char *thence, const char *program, GError **error)
{
    g_autofree char *calls = g_strdup_printf("--set=calls=%d", run->calls);
    int file = g_file_open_tmp("scrubbing-XXXXXX.trace", &run->path, error), status;
    const char *command[] = {thence,      "run",       program,   calls,     "--set=steps=1000",
                             "--hosts=4", "--slots=2", "--trace", run->path, NULL};
    GStatBuf facts;

    if (file < 0 || !g_close(file, error) ||
        !g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, NULL, NULL, NULL, NULL,
                      &status, error) ||
        !g_spawn_check_wait_status(status, error))
        return false;
    run->megabytes = g_stat(run->path, &facts) == 0 ? (double)facts.st_size / 1e6 : 0;
    return true;
}

/* Leaves the trace and its analysis in the watch. */
static bool time_opening(Run *run, ThWatch *watch, GError **error)
{
    run->opening = INFINITY;
    for (int i = 0; i < OPENINGS; i++) {
        th_watch_set_trace(watch, NULL);
        double start = milliseconds_used();
        g_autoptr(ThTrace) trace = th_trace_load(run->path, error);
        if (!trace)
            return false;
        g_autoptr(ThAnalysis) analysis = th_analyse(trace);
        run->opening = fmin(run->opening, milliseconds_used() - start);
        th_watch_set_trace(watch, trace);
        th_watch_set_analysis(watch, analysis);
    }
    return true;
}

static void scrub(const Timing *timing, double position)
{
    th_watch_seek(timing->watch, (ThTime)(position * (double)timing->watch->trace->end));
}

/* From the whole run to a ten-thousandth of it. */
static void zoom(const Timing *timing, double position)
{
    double whole = (double)timing->watch->trace->end, span = whole * pow(1e-4, position);

    th_space_time_show(timing->chart, (whole - span) / 2, span);
}

/* With half of the run in view. */
static void pan(const Timing *timing, double position)
{
    double half = (double)timing->watch->trace->end / 2;

    th_space_time_show(timing->chart, position * half, half);
}

/* From one frame's end to the next's, so that whatever the views do between frames counts too. */
static void after_paint(Timing *timing)
{
    double now = milliseconds_used(), time = now - timing->start;

    timing->start = now;
    g_array_append_val(timing->times, time);
    timing->move(timing, fmod(timing->times->len * GOLDEN_RATIO, 1));
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double time_frames(ThWatch *watch, GtkWidget *chart, void (*move)(const Timing *, double))
{
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(double));
    Timing timing = {watch, TH_SPACE_TIME(chart), move, milliseconds_used(), times};
    GdkFrameClock *clock = gtk_widget_get_frame_clock(chart);

    g_signal_connect_swapped(clock, "after-paint", G_CALLBACK(after_paint), &timing);
    gtk_widget_queue_draw(chart);
    while (times->len < FRAMES)
        g_main_context_iteration(NULL, TRUE);
    g_signal_handlers_disconnect_by_data(clock, &timing);
    g_array_sort(times, compare_times);
    return g_array_index(times, double, times->len / 2);
}

/* Every view that follows the cursor is showing at once. */
static void time_views(Run *run, ThWatch *watch)
{
    GtkGrid *grid = g_object_new(GTK_TYPE_GRID, "row-homogeneous", TRUE, "column-homogeneous", TRUE, NULL);
    GtkWindow *window =
        g_object_new(GTK_TYPE_WINDOW, "default-width", 1280, "default-height", 720, "child", grid, NULL);
    GtkWidget *chart = th_space_time_new(watch);

    gtk_grid_attach(grid, th_live_graph_new(watch), 0, 0, 2, 1);
    gtk_grid_attach(grid, th_network_view_new(watch), 2, 0, 1, 1);
    gtk_grid_attach(grid, th_traffic_matrix_new(watch), 3, 0, 1, 1);
    gtk_grid_attach(grid, chart, 0, 1, 2, 1);
    gtk_grid_attach(grid, th_console_view_new(watch), 2, 1, 1, 1);
    gtk_grid_attach(grid, th_halts_view_new(watch), 3, 1, 1, 1);
    gtk_window_present(window);
    while (gtk_widget_get_width(chart) == 0)
        g_main_context_iteration(NULL, TRUE);

    run->scrubbing = time_frames(watch, chart, scrub);
    run->zooming = time_frames(watch, chart, zoom);
    run->panning = time_frames(watch, chart, pan);
    gtk_window_destroy(window);
}

static bool measure(Run *run, const char *thence, const char *program, GError **error)
{
    g_autoptr(ThWatch) watch = th_watch_new();
    bool is_open = record(run, thence, program, error) && time_opening(run, watch, error);

    if (run->path)
        g_unlink(run->path);
    g_clear_pointer(&run->path, g_free);
    if (!is_open)
        return false;
    watch->marks_critical_path = true;
    time_views(run, watch);
    printf("  %7" G_GINT64_FORMAT " %6.2f MB %7.1f ms %5.1f ms %7.2f ms %6.2f ms %6.2f ms\n",
           watch->trace->n_calls, run->megabytes, run->opening, run->opening / run->megabytes, run->scrubbing,
           run->zooming, run->panning);
    return true;
}

static bool report_ratio(const char *name, double ratio)
{
    printf("  %s: ratio %.2f; the target is at most %.0f\n", name, ratio, TARGET);
    return ratio <= TARGET;
}

int main(int argc, char **argv)
{
    Run runs[] = {{10000}, {100000}, {1000000}}, *least = &runs[0], *most = &runs[G_N_ELEMENTS(runs) - 1];
    g_autoptr(GtkApplication) application = th_application_new();
    g_autoptr(GError) error = NULL;

    if (argc != 3) {
        g_printerr("Usage: %s THENCE benchmarks/calls.thence\n", argv[0]);
        return 2;
    }
    g_application_register(G_APPLICATION(application), NULL, NULL);
    puts("Opening a trace, and a frame of its views:\n"
         "    calls      size    opening   per MB  scrubbing   zooming   panning");
    for (Run *run = least; run <= most; run++)
        if (!measure(run, argv[1], argv[2], &error)) {
            g_printerr("%s\n", error->message);
            return 2;
        }
    bool is_linear = report_ratio("opening, per MB",
                                  most->opening / most->megabytes / (least->opening / least->megabytes));
    return !(report_ratio("scrubbing", most->scrubbing / least->scrubbing) && is_linear);
}
