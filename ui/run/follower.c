/* Reading a growing trace in idle moments, and analysing it in a thread. */
#include "run/follower.h"

#include <glib/gstdio.h>
#include <unistd.h>

#define SLICE_BYTES ((gsize)64 * 1024)
#define BEHIND_BYTES ((goffset)1024 * 1024)
/* A trace takes up to eight times its file's size in memory, of which it may have a quarter. */
#define MEMORY_PER_BYTE ((goffset)8 * 4)

/* Times are in microseconds. */
#define INTERVAL 50000
#define LONGEST_CALM_INTERVAL 150000
#define LONGEST_INTERVAL 1000000
#define READING_BESIDE_RUN 20000
#define READING_ALONE 40000
#define QUIET_AFTER 500000
#define ANALYSIS_INTERVAL 400000

/* Beside a run, the window rests this many times as long as it works; longer if the run floods its trace. */
#define REST_RATIO 3
#define FLOOD_REST_RATIO 9

static void schedule(ThFollower *self, gint64 delay);

bool th_follower_is_shown(const ThFollower *self)
{
    return self->trace && self->watch->trace == self->trace;
}

bool th_follower_is_behind(const ThFollower *self)
{
    return !self->is_finished && self->size - self->n_read > BEHIND_BYTES;
}

static bool has_read_all(const ThFollower *self)
{
    ThTraceState state = self->trace ? self->trace->state : TH_TRACE_CUT_SHORT;

    return self->error || self->is_too_large ||
           (state == TH_TRACE_CUT_SHORT ? !self->expects_writer : state != TH_TRACE_GROWING);
}

static void analyse_in_thread(GTask *task, void *source, void *trace, GCancellable *cancellable)
{
    g_task_return_pointer(task, th_analyse(trace), (GDestroyNotify)th_analysis_unref);
}

static void on_analysed(GObject *source, GAsyncResult *result, void *data)
{
    g_autoptr(ThTrace) trace = g_task_get_task_data(G_TASK(result));
    g_autoptr(ThAnalysis) analysis = g_task_propagate_pointer(G_TASK(result), NULL);
    ThFollower *self = data;
    gint64 now = g_get_monotonic_time();

    /* With no analysis it was cancelled, and the follower is gone. */
    if (!analysis || self->watch->trace != trace)
        return;
    self->analyse_at = now + MAX(ANALYSIS_INTERVAL, (now - self->analysing_since) * 2 * FLOOD_REST_RATIO);
    self->is_finished = self->n_analysed < 0;
    th_watch_set_analysis(self->watch, analysis);
    if (!self->is_finished)
        schedule(self, INTERVAL);
    self->changed(self->data);
}

/* Nothing is read until it is done. */
static void analyse(ThFollower *self, bool is_last)
{
    g_autoptr(GTask) task = g_task_new(NULL, self->cancellable, on_analysed, self);

    self->n_analysed = is_last ? -1 : self->n_read;
    self->analysing_since = g_get_monotonic_time();
    g_task_set_task_data(task, th_trace_ref(self->trace), NULL);
    g_task_run_in_thread(task, analyse_in_thread);
}

static void look_at_file(ThFollower *self)
{
    GStatBuf status;
    bool exists = g_stat(self->path, &status) == 0;

    if (exists)
        self->size = status.st_size;
    /* Even a paused run adds a little, to say that time passes. */
    if (self->size - self->grown_to > (goffset)SLICE_BYTES) {
        self->grown_to = self->size;
        self->grown_at = g_get_monotonic_time();
    }
    if (!self->trace && (exists || !self->expects_writer)) {
        self->trace = th_trace_open(self->path, &self->error);
        self->first_size = self->expects_writer ? 0 : self->size;
    }
}

/* Returns whether it stopped for lack of time. */
static bool read_for(ThFollower *self, gint64 duration)
{
    gint64 until = g_get_monotonic_time() + duration;

    for (gssize taken; (taken = th_trace_read(self->trace, SLICE_BYTES, &self->error)) > 0;) {
        self->n_read += taken;
        self->is_too_large = self->n_read >= self->most_bytes && self->trace->state == TH_TRACE_GROWING;
        if (self->is_too_large || g_get_monotonic_time() >= until)
            return !self->is_too_large;
    }
    return false;
}

/* All that the window has done since the last time counts, since drawing may cost more than reading. */
static gint64 take_time_worked(ThFollower *self)
{
    struct timespec now;
    gint64 before = self->processor_time;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    self->processor_time = now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
    return self->processor_time - before;
}

static void show(ThFollower *self, bool has_grown)
{
    if (self->trace && self->trace->has_started && !th_follower_is_shown(self))
        th_watch_set_trace(self->watch, self->trace);
    else if (has_grown && th_follower_is_shown(self))
        th_watch_notify(self->watch, TH_WATCH_GROWN);
}

static gboolean take_turn(void *data)
{
    ThFollower *self = data;
    goffset before = self->n_read;
    gint64 now = g_get_monotonic_time();

    self->timer = 0;
    /* Another run's trace has taken its place. */
    if (self->trace && self->trace->has_started && !th_follower_is_shown(self))
        return G_SOURCE_REMOVE;

    look_at_file(self);
    bool may_hurry = self->n_read < self->first_size || now - self->grown_at > QUIET_AFTER;
    bool has_more = self->trace && read_for(self, may_hurry ? READING_ALONE : READING_BESIDE_RUN);
    bool is_over = !has_more && has_read_all(self);
    bool is_flood = self->n_read - before > (goffset)SLICE_BYTES;
    gint64 rest = take_time_worked(self) * (is_flood ? FLOOD_REST_RATIO : REST_RATIO);

    show(self, self->n_read > before || is_over);
    bool is_due = self->trace && !has_more && self->n_read > self->n_analysed && self->trace->n_calls > 0 &&
                  now >= self->analyse_at;
    if (th_follower_is_shown(self) && (is_over || is_due))
        analyse(self, is_over);
    else if (is_over)
        self->is_finished = true;
    else if (may_hurry && has_more)
        schedule(self, 0);
    else
        schedule(self, CLAMP(rest, INTERVAL, is_flood ? LONGEST_INTERVAL : LONGEST_CALM_INTERVAL));
    self->changed(self->data);
    return G_SOURCE_REMOVE;
}

/* Input and painting come first. */
static void schedule(ThFollower *self, gint64 delay)
{
    self->timer = g_timeout_add_full(G_PRIORITY_DEFAULT_IDLE, (guint)(delay / 1000), take_turn, self, NULL);
}

ThFollower *th_follower_new(ThWatch *watch, const char *path, void (*changed)(void *data), void *data)
{
    ThFollower *self = g_new(ThFollower, 1);

    *self =
        (ThFollower){g_object_ref(watch),
                     g_strdup(path),
                     .most_bytes = (goffset)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / MEMORY_PER_BYTE,
                     .changed = changed,
                     .data = data,
                     .cancellable = g_cancellable_new()};
    take_time_worked(self);
    schedule(self, 0);
    return self;
}

bool th_follower_has_succeeded(const ThFollower *self)
{
    return self && self->trace && self->trace->state == TH_TRACE_SUCCEEDED;
}

void th_follower_free(ThFollower *self)
{
    g_cancellable_cancel(self->cancellable);
    g_object_unref(self->cancellable);
    g_clear_handle_id(&self->timer, g_source_remove);
    g_clear_pointer(&self->trace, th_trace_unref);
    g_clear_error(&self->error);
    g_object_unref(self->watch);
    g_free(self->path);
    g_free(self);
}

bool th_file_is_trace(const char *path)
{
    char start[sizeof TH_TRACE_MAGIC - 1];
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_fopen(path, "rbe") : NULL;

    if (!file)
        return false;
    bool has_magic =
        fread(start, sizeof start, 1, file) == 1 && memcmp(start, TH_TRACE_MAGIC, sizeof start) == 0;
    fclose(file);
    return has_magic || g_str_has_suffix(path, ".trace");
}
