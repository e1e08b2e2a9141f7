#include "host/crew.h"

#include "host/prints.h"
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

struct ThCrew {
    ThBoard *board;
    ThWriter *reports;
    ThProgram program;
    bool is_serial;
    int deaths;
    int n_workers;
    Worker workers[TH_MAX_SLOTS + 1];
};

void th_report_failure(ThWriter *reports, int64_t ticket, ThCause cause, int64_t number, const char *text)
{
    TH_PUT_RECORD(reports, TH_REPORT_FAILED, ticket, cause, number);
    th_put_string(reports, text);
}

void th_report_start(ThWriter *reports, ThJob *job)
{
    int64_t start = job->start;

    if (start == 0 || job->is_announced)
        return;
    job->is_announced = true;
    TH_PUT_RECORD(reports, TH_REPORT_STARTED, job->ticket, job->worker, start);
}

ThCrew *th_crew_new(ThBoard *board, ThWriter *reports, ThProgram program, bool is_serial)
{
    ThCrew *crew = th_reallocate(NULL, sizeof *crew);
    sigset_t child;

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &child, NULL);
    *crew = (ThCrew){
        .board = board,
        .reports = reports,
        .program = program,
        .is_serial = is_serial,
        .deaths = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK),
    };
    return crew;
}

void th_crew_free(ThCrew *crew)
{
    for (int i = 0; i < crew->n_workers; i++) {
        free(crew->workers[i].prints[0].held);
        free(crew->workers[i].prints[1].held);
    }
    close(crew->deaths);
    free(crew->program.library);
    free(crew->program.setups);
    free(crew->program.is_repeated);
    free(crew);
}

/* Gives the child the surroundings of an ordinary program, with none of PVM's descriptors or signals. */
static void detach_from_agent(const ThBoard *board, pid_t agent, int output, int errors)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != agent)
        _exit(EXIT_FAILURE);

    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    int highest = output > errors ? output : errors;
    for (int descriptor = STDERR_FILENO + 1; descriptor <= highest || descriptor < FD_SETSIZE; descriptor++) {
        if (descriptor != board->agent_alarm && descriptor != th_store_descriptor(board->store))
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

/* How many processes the kernel has killed for want of memory. Nothing else tells that from another SIGKILL.
 */
static long count_starvations(void)
{
    static const char key[] = "oom_kill ";
    FILE *statistics = fopen("/proc/vmstat", "re");
    char line[128];
    long count = 0;

    while (statistics && fgets(line, sizeof line, statistics)) {
        if (strncmp(line, key, strlen(key)) == 0)
            count = strtol(line + strlen(key), NULL, 10);
    }
    if (statistics)
        fclose(statistics);
    return count;
}

static bool start(ThCrew *crew, Worker *worker)
{
    int pipes[2][2];
    pid_t agent = getpid();

    if (pipe(pipes[0]) != 0 || pipe(pipes[1]) != 0)
        return false;
    worker->state->last_words = (ThLastWords){0};
    worker->state->setup = 0;
    worker->state->loaded = worker->state->has_called = false;
    worker->state->waiter.state = TH_WAITER_AWAY;
    sem_init(&worker->state->waiter.alarm, true, 0);
    worker->pid = fork();
    if (worker->pid == 0) {
        detach_from_agent(crew->board, agent, pipes[0][1], pipes[1][1]);
        th_worker_main(crew->board, worker->state, &crew->program);
    }
    if (worker->pid < 0) {
        worker->pid = 0;
        return false;
    }

    worker->n_starvations = count_starvations();
    for (int i = 0; i < 2; i++) {
        close(pipes[i][1]);
        fcntl(pipes[i][0], F_SETFL, O_NONBLOCK);
        worker->prints[i].pipe = pipes[i][0];
    }
    return true;
}

bool th_crew_hire(ThCrew *crew, ThLane lane)
{
    th_board_lock(crew->board);
    ThWorkerState *state = th_shared_alloc(crew->board->arena, sizeof *state);
    ThGate *gate = crew->board->halts_at ? th_gate_new(crew->board) : NULL;
    th_board_unlock(crew->board);
    if (!state || (crew->board->halts_at && !gate)) {
        errno = ENOMEM;
        return false;
    }

    *state = (ThWorkerState){.number = crew->n_workers, .lane = lane, .gate = gate};
    Worker *worker = &crew->workers[crew->n_workers++];
    crew->board->seating.n_workers = crew->n_workers;
    *worker = (Worker){.state = state, .prints = {{STDOUT_FILENO, -1}, {STDERR_FILENO, -1}}};
    return start(crew, worker);
}

bool th_crew_is_loaded(const ThCrew *crew)
{
    for (int i = 0; i < crew->n_workers; i++) {
        if (!crew->workers[i].state->loaded)
            return false;
    }
    return true;
}

void th_crew_dismiss(ThCrew *crew)
{
    th_board_lock(crew->board);
    crew->board->stopping = true;
    for (Worker *worker = crew->workers; worker < crew->workers + crew->n_workers; worker++) {
        if (worker->pid > 0 && (worker->state->job || !worker->state->loaded || worker->state->setup))
            kill(worker->pid, SIGKILL);
    }
    th_board_unlock(crew->board);
}

bool th_crew_is_gone(const ThCrew *crew)
{
    for (int i = 0; i < crew->n_workers; i++) {
        if (crew->workers[i].pid > 0)
            return false;
    }
    return true;
}

void th_crew_announce(ThCrew *crew, ThWriter *reports)
{
    for (int i = 0; i < crew->n_workers; i++) {
        const ThWorkerState *state = crew->workers[i].state;
        if (state->job && state->gate)
            th_gate_report(state->gate, state->job, reports);
        if (state->job)
            th_report_start(reports, state->job);
    }
}

void th_crew_end_overdue(ThCrew *crew, const int64_t *limits, int n_limits)
{
    int64_t now = th_nanoseconds();

    for (Worker *worker = crew->workers; worker < crew->workers + crew->n_workers; worker++) {
        const ThJob *job = worker->state->job;
        int64_t start = job && worker->pid > 0 && !job->is_repeating ? job->start : 0;
        if (start == 0)
            continue;
        int64_t routine = th_job_operation(job);
        int64_t limit = routine >= 0 && routine < n_limits ? limits[routine] : 0;
        if (limit == 0 || now - start <= limit)
            continue;
        if (worker->overdue != start)
            kill(worker->pid, TH_OVERDUE_SIGNAL);
        else if (now - start > limit + PARTING_NANOSECONDS)
            kill(worker->pid, SIGKILL);
        worker->overdue = start;
    }
}

void th_crew_release(ThCrew *crew, int64_t ticket)
{
    for (int i = 0; i < crew->n_workers; i++) {
        const ThWorkerState *state = crew->workers[i].state;
        if (state->job && state->job->ticket == ticket && state->gate)
            sem_post(&state->gate->released);
    }
}

int th_crew_descriptors(const ThCrew *crew, struct pollfd *descriptors)
{
    int count = 0;

    for (int i = 0; i < crew->n_workers; i++) {
        descriptors[count++] = (struct pollfd){crew->workers[i].prints[0].pipe, POLLIN, 0};
        descriptors[count++] = (struct pollfd){crew->workers[i].prints[1].pipe, POLLIN, 0};
    }
    descriptors[count++] = (struct pollfd){crew->deaths, POLLIN, 0};
    return count;
}

static bool was_killed_from_outside(const Worker *worker)
{
    int number = WIFSIGNALED(worker->status) ? WTERMSIG(worker->status) : 0;

    return number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP;
}

static ThCause cause_of_death(const Worker *worker, int64_t *number)
{
    const ThLastWords *words = &worker->state->last_words;

    *number = WIFSIGNALED(worker->status) ? WTERMSIG(worker->status) : WEXITSTATUS(worker->status);
    if (worker->overdue && worker->state->job && worker->state->job->start == worker->overdue)
        return TH_CAUSE_OVERDUE;
    if (words->cause > TH_CAUSE_SIGNAL && words->cause < TH_N_CAUSES) {
        *number = words->number;
        return words->cause;
    }
    if (!WIFSIGNALED(worker->status))
        return TH_CAUSE_EXIT;
    /* Only the main thread has a spare stack to say its last words on. */
    if (*number == SIGSEGV && words->cause == TH_CAUSE_NONE && worker->state->loaded) {
        *number = 0;
        return TH_CAUSE_STACK;
    }
    return *number == SIGKILL && count_starvations() > worker->n_starvations ? TH_CAUSE_STARVED
                                                                             : TH_CAUSE_SIGNAL;
}

static void replace(ThCrew *crew, Worker *worker)
{
    if (!start(crew, worker))
        th_report_failure(crew->reports, -1, TH_CAUSE_SYSTEM, errno, "");
}

/* It may have died just as it was to wake another. Returns whether the board is sound. */
static bool take_off_board(ThCrew *crew, ThWorkerState *state)
{
    th_board_lock(crew->board);
    bool is_sound = !crew->board->is_damaged;
    th_board_leave(crew->board, state->lane, &state->waiter);
    th_board_unlock(crew->board);
    for (int i = 0; i < crew->n_workers; i++)
        sem_post(&crew->workers[i].state->waiter.alarm);
    return is_sound;
}

static void fail_job(ThBoard *board, ThWorkerState *state, ThCause cause, int64_t number)
{
    size_t bytes = strlen(state->last_words.text) + 1;

    th_board_lock(board);
    state->job->cause = cause;
    state->job->number = number;
    if ((state->job->backtrace = th_shared_alloc(board->arena, bytes)))
        memcpy(state->job->backtrace, state->last_words.text, bytes);
    th_board_finish(board, state->job);
    state->job = NULL;
    th_board_unlock(board);
}

static void bury(ThCrew *crew, Worker *worker)
{
    ThWorkerState *state = worker->state;
    int64_t number;
    ThCause cause = cause_of_death(worker, &number);

    worker->burial = 0;
    state->last_words.text[sizeof state->last_words.text - 1] = '\0';
    if (crew->board->stopping)
        return;
    bool is_sound = take_off_board(crew, state);
    if (state->job && is_sound) {
        fail_job(crew->board, state, cause, number);
        /* The steps ordered before the failed one may still need the slot. In a serial run there are none,
         * and what is queued must not start. */
        if (!crew->is_serial)
            replace(crew, worker);
    } else if (is_sound && state->loaded && !state->setup && was_killed_from_outside(worker)) {
        if (state->has_called && (state->lane == TH_LANE_LOCAL || crew->is_serial))
            state->state_lost = (int)number;
        TH_PUT_RECORD(crew->reports, TH_REPORT_REPLACED, cause, number);
        replace(crew, worker);
    } else {
        th_report_failure(crew->reports, -1 - state->setup, cause, number, state->last_words.text);
    }
}

static void note_deaths(ThCrew *crew)
{
    struct signalfd_siginfo death;

    if (read(crew->deaths, &death, sizeof death) <= 0)
        return;
    for (Worker *worker = crew->workers; worker < crew->workers + crew->n_workers; worker++) {
        if (worker->pid == 0 || waitpid(worker->pid, &worker->status, WNOHANG) <= 0)
            continue;
        worker->pid = 0;
        worker->burial = th_nanoseconds() + (was_killed_from_outside(worker) ? GRACE_NANOSECONDS : 0);
        for (int i = 0; i < 2; i++) {
            th_prints_relay(&worker->prints[i], crew->board, worker->state, crew->reports);
            th_prints_close(&worker->prints[i], crew->reports);
        }
    }
}

void th_crew_tend(ThCrew *crew)
{
    struct pollfd descriptors[TH_MAX_CREW_DESCRIPTORS];
    int count = th_crew_descriptors(crew, descriptors);

    if (poll(descriptors, (nfds_t)count, 0) > 0) {
        for (int i = 0; i < count - 1; i++) {
            Worker *worker = &crew->workers[i / 2];
            if (descriptors[i].revents)
                th_prints_relay(&worker->prints[i % 2], crew->board, worker->state, crew->reports);
        }
        note_deaths(crew);
    }
    for (Worker *worker = crew->workers; worker < crew->workers + crew->n_workers; worker++) {
        if (worker->burial != 0 && th_nanoseconds() >= worker->burial)
            bury(crew, worker);
    }
}

int th_crew_patience(const ThCrew *crew)
{
    for (int i = 0; i < crew->n_workers; i++) {
        if (crew->workers[i].burial != 0)
            return (int)(GRACE_NANOSECONDS / 1000000 / 8);
    }
    return -1;
}

void th_crew_stand_down(ThCrew *crew)
{
    ThBoard *board = crew->board;
    struct signalfd_siginfo death;

    th_board_lock(board);
    th_board_limit(board, TH_LANE_LOCAL, 0);
    /* On a host with no slots it may be doing a chore. */
    while (board->queues[TH_LANE_LOCAL].n_running > 0) {
        th_board_unlock(board);
        poll(NULL, 0, 1);
        th_crew_tend(crew);
        th_board_lock(board);
    }
    for (Worker *worker = crew->workers; worker < crew->workers + crew->n_workers; worker++) {
        worker->burial = 0;
        if (worker->pid == 0 ||
            (worker->state->lane == TH_LANE_LOCAL && waitpid(worker->pid, NULL, WNOHANG) == 0))
            continue;
        if (worker->state->lane != TH_LANE_LOCAL && kill(worker->pid, SIGKILL) == 0)
            waitpid(worker->pid, NULL, 0);
        worker->pid = 0;
        th_prints_close(&worker->prints[0], crew->reports);
        th_prints_close(&worker->prints[1], crew->reports);
    }
    while (read(crew->deaths, &death, sizeof death) > 0)
        continue;
    th_board_unlock(board);
}

bool th_crew_rehire(ThCrew *crew)
{
    for (Worker *worker = crew->workers; worker < crew->workers + crew->n_workers; worker++) {
        ThWorkerState *state = worker->state;
        if (worker->pid > 0)
            continue;
        /* Another would lack the files and the static data of the first. */
        if (state->lane == TH_LANE_LOCAL) {
            th_board_lock(crew->board);
            th_board_leave(crew->board, state->lane, &state->waiter);
            th_board_unlock(crew->board);
            state->state_lost = state->has_called ? SIGKILL : state->state_lost;
        }
        state->job = NULL;
        if (state->gate) {
            state->gate->is_news = false;
            sem_init(&state->gate->released, true, 0);
        }
        if (!start(crew, worker))
            return false;
    }
    return true;
}
