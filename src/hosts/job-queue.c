/* A seat goes round from vacant, by submitted, ready, taken and released, to vacant again. The run's thread
 * makes the last two of those steps, and the queue's thread the others. */
#include "hosts/job-queue.h"

#include "hosts/daemons.h"

#include <glib/gi18n.h>
#include <math.h>

/* Slurm is asked ever more seldom while nothing changes. */
#define FIRST_INTERVAL 0.25
#define LONGEST_INTERVAL 10.0
#define SLOWING 1.25
#define RETRY_SECONDS 5
#define LONGEST_RETRY_SECONDS 300
#define MOST_FAILURES 3
#define AGENT_SECONDS 60

typedef enum { VACANT, SUBMITTED, READY, TAKEN, RELEASED } SeatState;

typedef struct {
    SeatState state;
    char *id, *reason;
    double end, seconds_in_all;
    ThTarget *arrival;
    ThShell *shell; /* Once it is released. */
} Seat;

struct ThJobQueue {
    const ThTarget *queue;
    int first_host, n_seats;
    GAsyncQueue *news;
    GThread *thread;

    /* It guards these, and the seats' states and times. */
    GMutex lock;
    GCond change;
    int n_wanted;
    bool is_ending, has_changed;
    char *failure;

    ThSlurm slurm;
    int n_failures; /* Since a job last got ready. */
    bool has_been_accepted;
    double next_submission, last_wanted;
    Seat seats[];
};

static double now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

/* Takes over the text. */
static void tell(ThJobQueue *self, const Seat *seat, bool is_warning, char *text)
{
    g_async_queue_push(
        self->news, g_memdup2(&(ThSupplyNews){self->first_host + (int)(seat - self->seats), is_warning, text},
                              sizeof(ThSupplyNews)));
}

static SeatState state_of(ThJobQueue *self, const Seat *seat)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);

    return seat->state;
}

static void set_state(ThJobQueue *self, Seat *seat, SeatState state)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);

    seat->state = state;
    self->has_changed = true;
    g_cond_signal(&self->change);
}

static int count_seats(ThJobQueue *self, SeatState state)
{
    int count = 0;

    for (const Seat *seat = self->seats; seat < self->seats + self->n_seats; seat++)
        count += state_of(self, seat) == state;
    return count;
}

static void vacate(ThJobQueue *self, Seat *seat)
{
    if (seat->shell)
        seat->shell->free(seat->shell);
    seat->shell = NULL;
    g_clear_pointer(&seat->arrival, th_target_free);
    th_slurm_cancel(&self->slurm, seat->id);
    g_clear_pointer(&seat->id, g_free);
    g_clear_pointer(&seat->reason, g_free);
    set_state(self, seat, VACANT);
}

/* While other jobs are under way, a refusal may be only a limit on their number. */
static void note_failure(ThJobQueue *self, const Seat *seat, bool is_final, char *text)
{
    bool is_alone = count_seats(self, VACANT) == self->n_seats;

    g_autoptr(GString) indented = g_string_new(text);

    g_free(text);
    g_string_replace(indented, "\n", "\n  ", 0);
    self->n_failures++;
    self->next_submission = now() + fmin(ldexp(RETRY_SECONDS, self->n_failures - 1), LONGEST_RETRY_SECONDS);
    if (is_alone && (is_final || self->n_failures >= MOST_FAILURES)) {
        g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
        self->failure = self->failure ? self->failure : g_strdup(indented->str);
    }
    tell(self, seat, true, g_strdup(indented->str));
}

static void submit(ThJobQueue *self, int n_jobs)
{
    for (Seat *seat = self->seats;
         seat < self->seats + self->n_seats && n_jobs > 0 && now() >= self->next_submission; seat++) {
        g_autoptr(GError) error = NULL;
        if (state_of(self, seat) != VACANT)
            continue;
        if (!(seat->id = th_slurm_submit(&self->slurm, &error))) {
            note_failure(self, seat, !self->has_been_accepted,
                         g_strdup_printf(_("a job cannot be submitted\n%s"), error->message));
            return;
        }
        self->has_been_accepted = true;
        set_state(self, seat, SUBMITTED);
        n_jobs--;
    }
}

static void prepare(void *data, void *unused)
{
    ThTarget *target = ((Seat *)data)->arrival;

    th_target_connect(target);
    if (th_target_works(target))
        th_target_survey_node(target);
    if (th_target_works(target))
        th_target_supply(target);
    if (!th_target_works(target))
        return;
    th_start_streamed(target, "agent");
    th_await_streamed(target, th_deadline_in(AGENT_SECONDS));
}

static void take_outcome(ThJobQueue *self, Seat *seat)
{
    const GPtrArray *findings = seat->arrival->findings;

    if (th_target_works(seat->arrival)) {
        self->n_failures = 0;
        tell(self, seat, false, g_strdup_printf(_("job %s runs on %s"), seat->id, seat->arrival->node));
        set_state(self, seat, READY);
        return;
    }
    char *text = g_strdup_printf(_("job %s cannot be used: %s"), seat->id,
                                 ((const ThFinding *)findings->pdata[findings->len - 1])->message);
    vacate(self, seat);
    note_failure(self, seat, false, text);
}

static const ThSlurmJob *find_job(const GArray *jobs, const char *id)
{
    for (guint i = 0; i < jobs->len; i++) {
        if (g_str_equal(g_array_index(jobs, ThSlurmJob, i).id, id))
            return &g_array_index(jobs, ThSlurmJob, i);
    }
    return NULL;
}

static void follow_submitted(ThJobQueue *self, Seat *seat, const ThSlurmJob *job, GPtrArray *started)
{
    if (!job) {
        char *text = g_strdup_printf(_("job %s has ended before it could be used"), seat->id);
        vacate(self, seat);
        note_failure(self, seat, false, text);
    } else if (job->is_running) {
        seat->arrival =
            th_target_new_job(self->queue, th_pool_job_new(self->queue->host, (int)(seat - self->seats) + 1));
        seat->arrival->job = th_target_keep_string(seat->arrival, job->id);
        seat->arrival->node = th_target_keep_string(seat->arrival, job->node);
        g_ptr_array_add(started, seat);
    } else if (!g_str_equal(job->reason, "None") && g_strcmp0(job->reason, seat->reason) != 0) {
        g_free(seat->reason);
        seat->reason = g_strdup(job->reason);
        tell(self, seat, false, g_strdup_printf(_("job %s waits: %s"), job->id, job->reason));
    }
}

static void follow_jobs(ThJobQueue *self)
{
    g_autoptr(GArray) jobs = count_seats(self, VACANT) < self->n_seats ? th_slurm_list(&self->slurm) : NULL;
    g_autoptr(GPtrArray) started = g_ptr_array_new();

    for (Seat *seat = self->seats; jobs && seat < self->seats + self->n_seats; seat++) {
        const ThSlurmJob *job = seat->id ? find_job(jobs, seat->id) : NULL;
        if (job && job->is_running) {
            g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
            seat->end = now() + job->seconds_left;
            seat->seconds_in_all = job->seconds_in_all;
        }
        if (state_of(self, seat) == SUBMITTED)
            follow_submitted(self, seat, job, started);
    }
    th_in_parallel(started, prepare, NULL);
    for (guint i = 0; i < started->len; i++)
        take_outcome(self, started->pdata[i]);
}

static void tend(ThJobQueue *self, int n_wanted)
{
    bool is_idle = n_wanted == 0 && now() - self->last_wanted > self->queue->host->idle_seconds;

    self->last_wanted = n_wanted > 0 ? now() : self->last_wanted;
    for (Seat *seat = self->seats; seat < self->seats + self->n_seats; seat++) {
        if (state_of(self, seat) == RELEASED || (is_idle && state_of(self, seat) == SUBMITTED))
            vacate(self, seat);
    }
    submit(self, n_wanted - count_seats(self, SUBMITTED) - count_seats(self, READY));
    follow_jobs(self);
}

static void *keep_queue(void *data)
{
    ThJobQueue *self = data;
    double interval = FIRST_INTERVAL;

    g_mutex_lock(&self->lock);
    while (!self->is_ending) {
        int n_wanted = self->failure ? 0 : self->n_wanted;
        interval = self->has_changed ? FIRST_INTERVAL : fmin(interval * SLOWING, LONGEST_INTERVAL);
        self->has_changed = false;
        g_mutex_unlock(&self->lock);
        tend(self, n_wanted);
        g_mutex_lock(&self->lock);
        if (!self->is_ending)
            g_cond_wait_until(
                &self->change, &self->lock,
                (gint64)((now() + (self->has_changed ? FIRST_INTERVAL : interval)) * G_USEC_PER_SEC));
    }
    g_mutex_unlock(&self->lock);
    return NULL;
}

ThJobQueue *th_job_queue_new(const ThTarget *queue, int first_host, GAsyncQueue *news, GError **error)
{
    ThJobQueue *self = g_malloc0(sizeof *self + (size_t)queue->host->n_jobs * sizeof *self->seats);

    *self = (ThJobQueue){queue, first_host, queue->host->n_jobs, news};
    th_slurm_init(&self->slurm, queue->host);
    if (!(self->thread = th_thread_new("job-queue", keep_queue, self, error)))
        g_clear_pointer(&self, g_free);
    return self;
}

void th_job_queue_free(ThJobQueue *self)
{
    g_mutex_lock(&self->lock);
    self->is_ending = true;
    g_cond_signal(&self->change);
    g_mutex_unlock(&self->lock);
    g_thread_join(self->thread);
    for (Seat *seat = self->seats; seat < self->seats + self->n_seats; seat++) {
        if (seat->shell)
            seat->shell->free(seat->shell);
        g_clear_pointer(&seat->arrival, th_target_free);
        g_free(seat->id);
        g_free(seat->reason);
    }
    th_slurm_clear(&self->slurm);
    g_free(self->failure);
    g_free(self);
}

/* More work wakes the thread only if a seat is vacant for it. */
void th_job_queue_want(ThJobQueue *self, int n_jobs)
{
    bool is_news =
        n_jobs > count_seats(self, SUBMITTED) + count_seats(self, READY) && count_seats(self, VACANT) > 0;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);

    if (is_news && n_jobs > self->n_wanted)
        g_cond_signal(&self->change);
    self->n_wanted = n_jobs;
}

const char *th_job_queue_failure(ThJobQueue *self)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);

    return self->failure;
}

ThTarget *th_job_queue_take(ThJobQueue *self, int *host)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);

    for (Seat *seat = self->seats; seat < self->seats + self->n_seats; seat++) {
        if (seat->state != READY)
            continue;
        seat->state = TAKEN;
        self->n_wanted = MAX(self->n_wanted - 1, 0);
        *host = self->first_host + (int)(seat - self->seats);
        return g_steal_pointer(&seat->arrival);
    }
    return NULL;
}

double th_job_queue_seconds_left(ThJobQueue *self, int host, double *in_all)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    const Seat *seat = &self->seats[host - self->first_host];

    *in_all = seat->seconds_in_all;
    return seat->end - now();
}

void th_job_queue_release(ThJobQueue *self, int host, ThShell *shell)
{
    self->seats[host - self->first_host].shell = shell;
    set_state(self, &self->seats[host - self->first_host], RELEASED);
}
