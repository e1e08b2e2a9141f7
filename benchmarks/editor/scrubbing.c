/* The time to open a trace, and of a frame while its cursor is scrubbed, for real runs of three sizes.
 * docs/performance.md has the method. */
#include "charts/space-time.h"
#include "window.h"

#include <glib/gstdio.h>
#include <time.h>

#define READINGS 3
#define FRAMES 120
/* Of the cursor's positions, which jump about the run so that none is helped by the one before. */
#define GOLDEN_RATIO 0.6180339887

typedef struct {
    int calls;
    char *path;
    double megabytes;
    double reading, opening;            /* In milliseconds, without a window and with one. */
    double scrubbing, zooming, panning; /* Likewise, for a frame. */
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
    const char *command[] = {thence,      "run",       program,   calls,     "--quiet",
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

static bool time_reading(Run *run, GError **error)
{
    run->reading = INFINITY;
    for (int i = 0; i < READINGS; i++) {
        double start = milliseconds_used();
        g_autoptr(ThTrace) trace = th_trace_load(run->path, error);
        if (!trace)
            return false;
        g_autoptr(ThAnalysis) analysis = th_analyse(trace);
        run->reading = fmin(run->reading, milliseconds_used() - start);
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
    Timing timing = {watch, TH_SPACE_TIME(th_chart_within(chart)), move, milliseconds_used(), times};
    GdkFrameClock *clock = gtk_widget_get_frame_clock(chart);

    g_signal_connect_swapped(clock, "after-paint", G_CALLBACK(after_paint), &timing);
    gtk_widget_queue_draw(chart);
    while (times->len < FRAMES)
        g_main_context_iteration(NULL, TRUE);
    g_signal_handlers_disconnect_by_data(clock, &timing);
    g_array_sort(times, compare_times);
    return g_array_index(times, double, times->len / 2);
}

/* Scrubbing is timed with each tab in front, and the slowest counts. */
static void time_page(Run *run, GtkApplication *application)
{
    static const char *const tabs[][2] = {{"network", "results"},  {"traffic", "console"},
                                          {"network", "analysis"}, {"traffic", "arguments"},
                                          {"arrays", "probes"},    {"calls", "network"}};
    ThWindow *window = th_window_new(application);
    double start = milliseconds_used();

    gtk_window_set_default_size(GTK_WINDOW(window), 1280, 720);
    th_window_open(window, run->path, false);
    gtk_window_present(GTK_WINDOW(window));
    ThRunPage *page = window->run_page;
    GtkWidget *chart = adw_bin_get_child(ADW_BIN(th_find_widget(GTK_WIDGET(page), "space-time")));
    while (!page->file->is_finished || gtk_widget_get_width(chart) == 0)
        g_main_context_iteration(NULL, TRUE);
    run->opening = milliseconds_used() - start;

    page->watch->marks_critical_path = true;
    th_watch_notify(page->watch, TH_WATCH_ANALYSIS);
    for (size_t i = 0; i < G_N_ELEMENTS(tabs); i++) {
        th_panes_bring_forward(page->panes, tabs[i][0]);
        th_panes_bring_forward(page->panes, tabs[i][1]);
        run->scrubbing = fmax(run->scrubbing, time_frames(page->watch, chart, scrub));
    }
    run->zooming = time_frames(page->watch, chart, zoom);
    run->panning = time_frames(page->watch, chart, pan);
    gtk_window_destroy(GTK_WINDOW(window));
}

static bool measure(Run *run, GtkApplication *application, char **paths, GError **error)
{
    bool is_read = record(run, paths[0], paths[1], error) && time_reading(run, error);

    if (is_read) {
        time_page(run, application);
        printf("  %7d %6.2f MB %6.1f ms %6.0f ms %7.1f ms %6.1f ms %6.1f ms\n", run->calls, run->megabytes,
               run->reading, run->opening, run->scrubbing, run->zooming, run->panning);
    }
    if (run->path)
        g_unlink(run->path);
    g_clear_pointer(&run->path, g_free);
    return is_read;
}

int main(int argc, char **argv)
{
    Run runs[] = {{10000}, {100000}, {1000000}}, *least = &runs[0], *middle = &runs[1], *most = &runs[2];
    g_autoptr(GtkApplication) application = th_application_new();
    g_autoptr(GError) error = NULL;

    if (argc != 3) {
        g_printerr("Usage: %s THENCE benchmarks/programs/relay.thence\n", argv[0]);
        return 2;
    }
    g_application_register(G_APPLICATION(application), NULL, NULL);
    puts("Opening a trace, and a frame of its views:\n"
         "    calls      size   reading   opening  scrubbing   zooming   panning");
    for (Run *run = least; run <= most; run++)
        if (!measure(run, application, argv + 1, &error)) {
            g_printerr("%s\n", error->message);
            return 2;
        }
    printf("reading, per MB\t%g\n", most->reading / most->megabytes / (least->reading / least->megabytes));
    printf("opening, per MB\t%g\n", most->opening / most->megabytes / (middle->opening / middle->megabytes));
    printf("scrubbing\t%g\n", most->scrubbing / least->scrubbing);
    return 0;
}
