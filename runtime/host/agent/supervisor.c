/* Forking workers, reaping them, and replacing or reporting those that die. */
#include "host/agent/supervisor.h"

#include "host/agent/prints.h"
#include "host/shared/memory-use.h"
#include "protocol/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* For an overdue call to say where it is. */
#define PARTING_NANOSECONDS 1000000000
/* A host that is going down, or a batch job that is being ended, may lose a worker first. Then that is no
 * fault of its call's, so a death from outside is reported only after this long. */
#define GRACE_NANOSECONDS INT64_C(250000000)

typedef struct {
    pid_t pid; /* 0 once it has died. */
    ThWorkerState *state;
    ThPrints prints[2];
    int64_t overdue;    /* The start of the call that it was told to give up, or 0. */
    long n_starvations; /* On its machine, before it started. */
    int status;         /* Of its end. */
    int64_t burial;     /* When that is to be reported, or 0. */
} Worker;

struct ThSupervisor {
    ThJobTable *job_table;
    ThWriter *reports;
    ThProgram program;
    int deaths;
    int n_workers;
    Worker workers[TH_MAX_WORKERS];
};

void th_report_failure(ThWriter *reports, int64_t ticket, ThCause cause, int64_t number, const char *text)
{
    TH_PUT_RECORD(reports, TH_REPORT_FAILED, ticket, cause, number);
    th_put_string(reports, text);
}

void th_report_slots(ThWriter *reports, const ThJob *job)
{
    if (!job->more_slots || job->is_announced)
        return;
    TH_PUT_RECORD(reports, TH_REPORT_SLOTS, job->ticket, job->n_more_slots);
    th_put_words(reports, job->more_slots, (size_t)job->n_more_slots);
}

void th_report_start(ThWriter *reports, ThJob *job)
{
    int64_t start = job->start;

    if (start == 0 || job->is_announced)
        return;
    th_report_slots(reports, job);
    job->is_announced = true;
    TH_PUT_RECORD(reports, TH_REPORT_STARTED, job->ticket, job->worker, start);
}

ThSupervisor *th_supervisor_new(ThJobTable *job_table, ThWriter *reports, ThProgram program)
{
    ThSupervisor *supervisor = th_reallocate(NULL, sizeof *supervisor);
    sigset_t child;

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &child, NULL);
    *supervisor = (ThSupervisor){
        .job_table = job_table,
        .reports = reports,
        .program = program,
        .deaths = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK),
    };
    return supervisor;
}

void th_supervisor_free(ThSupervisor *supervisor)
{
    for (int i = 0; i < supervisor->n_workers; i++) {
        free(supervisor->workers[i].prints[0].held);
        free(supervisor->workers[i].prints[1].held);
    }
    close(supervisor->deaths);
    th_program_clear(&supervisor->program);
    free(supervisor);
}

/* Gives the child the surroundings of an ordinary program, with none of PVM's descriptors or signals. */
static void detach_from_agent(const ThJobTable *job_table, pid_t agent, int output, int errors)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != agent)
        _exit(EXIT_FAILURE);

    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    int highest = output > errors ? output : errors;
    for (int descriptor = STDERR_FILENO + 1; descriptor <= highest || descriptor < FD_SETSIZE; descriptor++) {
        if (descriptor != job_table->agent_alarm && descriptor != job_table->listener &&
            descriptor != th_store_descriptor(job_table->store, TH_IN_MEMORY) &&
            descriptor != th_store_descriptor(job_table->store, TH_ON_DISK))
            close(descriptor);
    }

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);

    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
}

static bool start(ThSupervisor *supervisor, Worker *worker)
{
    int pipes[2][2];
    pid_t agent = getpid();

    if (pipe(pipes[0]) != 0 || pipe(pipes[1]) != 0)
        return false;
    worker->state->crash_report = (ThCrashReport){0};
    worker->state->setup = 0;
    worker->state->loaded = worker->state->has_called = worker->state->has_local_state = false;
    worker->state->waiter.state = TH_WAITER_AWAY;
    sem_init(&worker->state->waiter.alarm, true, 0);
    worker->pid = fork();
    if (worker->pid == 0) {
        detach_from_agent(supervisor->job_table, agent, pipes[0][1], pipes[1][1]);
        th_worker_main(supervisor->job_table, worker->state, &supervisor->program);
    }
    if (worker->pid < 0) {
        worker->pid = 0;
        return false;
    }

    worker->n_starvations = th_count_starvations();
    for (int i = 0; i < 2; i++) {
        close(pipes[i][1]);
        fcntl(pipes[i][0], F_SETFL, O_NONBLOCK);
        worker->prints[i].pipe = pipes[i][0];
    }
    return true;
}

bool th_supervisor_start_worker(ThSupervisor *supervisor, ThLane lane, ThCrew *crew)
{
    if (supervisor->n_workers == TH_MAX_WORKERS) {
        errno = EAGAIN;
        return false;
    }
    th_job_table_lock(supervisor->job_table);
    ThWorkerState *state = th_shared_alloc(supervisor->job_table->arena, sizeof *state);
    ThHaltPoint *halt_point =
        supervisor->job_table->halts_at ? th_halt_point_new(supervisor->job_table) : NULL;
    th_job_table_unlock(supervisor->job_table);
    if (!state || (supervisor->job_table->halts_at && !halt_point)) {
        errno = ENOMEM;
        return false;
    }

    *state = (ThWorkerState){.number = supervisor->n_workers,
                             .lane = lane,
                             .crew = crew,
                             .queue = crew ? &crew->queue : &supervisor->job_table->queues[lane],
                             .halt_point = halt_point};
    Worker *worker = &supervisor->workers[supervisor->n_workers++];
    supervisor->job_table->core_map.n_workers = supervisor->n_workers;
    *worker = (Worker){.state = state, .prints = {{STDOUT_FILENO, -1}, {STDERR_FILENO, -1}}};
    return start(supervisor, worker);
}

bool th_supervisor_all_loaded(const ThSupervisor *supervisor)
{
    for (int i = 0; i < supervisor->n_workers; i++) {
        if (!supervisor->workers[i].state->loaded)
            return false;
    }
    return true;
}

void th_supervisor_stop_workers(ThSupervisor *supervisor)
{
    th_job_table_lock(supervisor->job_table);
    supervisor->job_table->stopping = true;
    for (Worker *worker = supervisor->workers; worker < supervisor->workers + supervisor->n_workers;
         worker++) {
        /* A helper ends with its bundle. */
        bool is_busy = worker->state->job && !worker->state->job->is_helper;
        if (worker->pid > 0 && (is_busy || !worker->state->loaded || worker->state->setup))
            kill(worker->pid, SIGKILL);
    }
    th_job_table_unlock(supervisor->job_table);
}

bool th_supervisor_all_gone(const ThSupervisor *supervisor)
{
    for (int i = 0; i < supervisor->n_workers; i++) {
        if (supervisor->workers[i].pid > 0)
            return false;
    }
    return true;
}

void th_supervisor_report_starts(ThSupervisor *supervisor, ThWriter *reports)
{
    for (int i = 0; i < supervisor->n_workers; i++) {
        const ThWorkerState *state = supervisor->workers[i].state;
        if (state->job && state->halt_point)
            th_halt_point_report(state->halt_point, state->job, reports);
        if (state->job)
            th_report_start(reports, state->job);
    }
}

void th_supervisor_end_overdue(ThSupervisor *supervisor)
{
    const ThRoutineTable *table = &supervisor->program.table;
    int64_t now = th_nanoseconds();

    for (Worker *worker = supervisor->workers; worker < supervisor->workers + supervisor->n_workers;
         worker++) {
        const ThJob *job = worker->state->job;
        int64_t start = job && worker->pid > 0 && !job->is_repeating ? job->start : 0;
        if (start == 0)
            continue;
        int64_t routine = th_job_operation(job);
        bool is_compiled = routine >= 0 && routine < table->n_routines &&
                           table->routines[routine].language < TH_N_COMPILED_LANGUAGES;
        int64_t limit = is_compiled ? table->routines[routine].time_limit : 0;
        if (limit == 0 || now - start <= limit)
            continue;
        if (worker->overdue != start)
            kill(worker->pid, TH_OVERDUE_SIGNAL);
        else if (now - start > limit + PARTING_NANOSECONDS)
            kill(worker->pid, SIGKILL);
        worker->overdue = start;
    }
}

void th_supervisor_release(ThSupervisor *supervisor, int64_t ticket)
{
    for (int i = 0; i < supervisor->n_workers; i++) {
        const ThWorkerState *state = supervisor->workers[i].state;
        if (state->job && state->job->ticket == ticket && state->halt_point)
            sem_post(&state->halt_point->released);
    }
}

int th_supervisor_descriptors(const ThSupervisor *supervisor, struct pollfd *descriptors)
{
    int count = 0;

    for (int i = 0; i < supervisor->n_workers; i++) {
        descriptors[count++] = (struct pollfd){supervisor->workers[i].prints[0].pipe, POLLIN, 0};
        descriptors[count++] = (struct pollfd){supervisor->workers[i].prints[1].pipe, POLLIN, 0};
    }
    descriptors[count++] = (struct pollfd){supervisor->deaths, POLLIN, 0};
    return count;
}

static bool was_killed_from_outside(const Worker *worker)
{
    int number = WIFSIGNALED(worker->status) ? WTERMSIG(worker->status) : 0;

    return number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP;
}

static ThCause cause_of_death(const Worker *worker, int64_t *number)
{
    const ThCrashReport *words = &worker->state->crash_report;

    *number = WIFSIGNALED(worker->status) ? WTERMSIG(worker->status) : WEXITSTATUS(worker->status);
    if (worker->overdue && worker->state->job && worker->state->job->start == worker->overdue)
        return TH_CAUSE_OVERDUE;
    if (words->cause > TH_CAUSE_SIGNAL && words->cause < TH_N_CAUSES) {
        *number = words->number;
        return words->cause;
    }
    if (!WIFSIGNALED(worker->status))
        return TH_CAUSE_EXIT;
    /* Only the main thread has a spare stack to say its crash report on. */
    if (*number == SIGSEGV && words->cause == TH_CAUSE_NONE && worker->state->loaded) {
        *number = 0;
        return TH_CAUSE_STACK;
    }
    return *number == SIGKILL && th_count_starvations() > worker->n_starvations ? TH_CAUSE_STARVED
                                                                                : TH_CAUSE_SIGNAL;
}

static void replace(ThSupervisor *supervisor, Worker *worker)
{
    if (!start(supervisor, worker))
        th_report_failure(supervisor->reports, -1, TH_CAUSE_SYSTEM, errno, "");
}

/* It may have died just as it was to wake another. Returns whether the job table is sound. */
static bool remove_job_of(ThSupervisor *supervisor, ThWorkerState *state)
{
    th_job_table_lock(supervisor->job_table);
    bool is_sound = !supervisor->job_table->is_damaged;
    th_queue_leave(state->queue, &state->waiter);
    th_job_table_unlock(supervisor->job_table);
    for (int i = 0; i < supervisor->n_workers; i++)
        sem_post(&supervisor->workers[i].state->waiter.alarm);
    return is_sound;
}

static void fail_job(ThJobTable *job_table, ThWorkerState *state, ThCause cause, int64_t number)
{
    size_t bytes = strlen(state->crash_report.text) + 1;

    th_job_table_lock(job_table);
    state->job->cause = cause;
    state->job->number = number;
    state->job->backtrace = th_job_table_keep(job_table, state->crash_report.text, bytes);
    th_job_table_finish(job_table, state->job);
    state->job = NULL;
    th_job_table_unlock(job_table);
}

static void bury(ThSupervisor *supervisor, Worker *worker)
{
    ThWorkerState *state = worker->state;
    int64_t number;
    ThCause cause = cause_of_death(worker, &number);

    worker->burial = 0;
    state->crash_report.text[sizeof state->crash_report.text - 1] = '\0';
    if (supervisor->job_table->stopping)
        return;
    bool is_sound = remove_job_of(supervisor, state);
    if (state->job && is_sound) {
        if (state->has_local_state && th_job_may_fail(state->job))
            state->state_lost = WIFSIGNALED(worker->status) ? WTERMSIG(worker->status) : SIGKILL;
        fail_job(supervisor->job_table, state, cause, number);
        replace(supervisor, worker);
    } else if (is_sound && state->loaded && !state->setup && was_killed_from_outside(worker)) {
        if (state->has_called && (state->lane == TH_LANE_LOCAL || supervisor->job_table->is_serial))
            state->state_lost = (int)number;
        TH_PUT_RECORD(supervisor->reports, TH_REPORT_REPLACED, cause, number);
        replace(supervisor, worker);
    } else {
        th_report_failure(supervisor->reports, -1 - state->setup, cause, number, state->crash_report.text);
    }
}

/* What it had started is not to outlast it. */
static void note_death(Worker *worker)
{
    for (pid_t *group = worker->state->groups; group < worker->state->groups + TH_N_GROUPS; group++) {
        if (*group > 0)
            kill(-*group, SIGKILL);
        *group = 0;
    }
    worker->pid = 0;
}

static void note_deaths(ThSupervisor *supervisor)
{
    struct signalfd_siginfo death;

    if (read(supervisor->deaths, &death, sizeof death) <= 0)
        return;
    for (Worker *worker = supervisor->workers; worker < supervisor->workers + supervisor->n_workers;
         worker++) {
        if (worker->pid == 0 || waitpid(worker->pid, &worker->status, WNOHANG) <= 0)
            continue;
        note_death(worker);
        worker->burial = th_nanoseconds() + (was_killed_from_outside(worker) ? GRACE_NANOSECONDS : 0);
        for (int i = 0; i < 2; i++) {
            th_prints_relay(&worker->prints[i], supervisor->job_table, worker->state, supervisor->reports);
            th_prints_close(&worker->prints[i], supervisor->reports);
        }
    }
}

void th_supervisor_poll(ThSupervisor *supervisor)
{
    struct pollfd descriptors[TH_MAX_SUPERVISOR_DESCRIPTORS];
    int count = th_supervisor_descriptors(supervisor, descriptors);

    if (poll(descriptors, (nfds_t)count, 0) > 0) {
        for (int i = 0; i < count - 1; i++) {
            Worker *worker = &supervisor->workers[i / 2];
            if (descriptors[i].revents)
                th_prints_relay(&worker->prints[i % 2], supervisor->job_table, worker->state,
                                supervisor->reports);
        }
        note_deaths(supervisor);
    }
    for (Worker *worker = supervisor->workers; worker < supervisor->workers + supervisor->n_workers;
         worker++) {
        if (worker->burial != 0 && th_nanoseconds() >= worker->burial)
            bury(supervisor, worker);
    }
}

int th_supervisor_timeout(const ThSupervisor *supervisor)
{
    for (int i = 0; i < supervisor->n_workers; i++) {
        if (supervisor->workers[i].burial != 0)
            return (int)(GRACE_NANOSECONDS / 1000000 / 8);
    }
    return -1;
}

void th_supervisor_stop_shared_workers(ThSupervisor *supervisor)
{
    ThJobTable *job_table = supervisor->job_table;
    struct signalfd_siginfo death;

    th_job_table_lock(job_table);
    th_job_table_limit(job_table, TH_LANE_LOCAL, 0);
    /* On a host with no slots it may be doing a built-in task. */
    while (job_table->queues[TH_LANE_LOCAL].n_running > 0) {
        th_job_table_unlock(job_table);
        poll(NULL, 0, 1);
        th_supervisor_poll(supervisor);
        th_job_table_lock(job_table);
    }
    for (Worker *worker = supervisor->workers; worker < supervisor->workers + supervisor->n_workers;
         worker++) {
        worker->burial = 0;
        if (worker->pid == 0 ||
            (worker->state->lane == TH_LANE_LOCAL && waitpid(worker->pid, NULL, WNOHANG) == 0))
            continue;
        if (worker->state->lane != TH_LANE_LOCAL && kill(worker->pid, SIGKILL) == 0)
            waitpid(worker->pid, NULL, 0);
        note_death(worker);
        th_prints_close(&worker->prints[0], supervisor->reports);
        th_prints_close(&worker->prints[1], supervisor->reports);
    }
    while (read(supervisor->deaths, &death, sizeof death) > 0)
        continue;
    th_job_table_unlock(job_table);
}

bool th_supervisor_restart_workers(ThSupervisor *supervisor)
{
    for (Worker *worker = supervisor->workers; worker < supervisor->workers + supervisor->n_workers;
         worker++) {
        ThWorkerState *state = worker->state;
        if (worker->pid > 0)
            continue;
        /* Another would lack the files and the static data of the first. */
        if (state->lane == TH_LANE_LOCAL) {
            th_job_table_lock(supervisor->job_table);
            th_queue_leave(state->queue, &state->waiter);
            th_job_table_unlock(supervisor->job_table);
            state->state_lost = state->has_called ? SIGKILL : state->state_lost;
        }
        state->job = NULL;
        if (state->halt_point) {
            state->halt_point->is_news = false;
            sem_init(&state->halt_point->released, true, 0);
        }
        if (!start(supervisor, worker))
            return false;
    }
    return true;
}
