#include "host/crew.h"

#include "host/worker.h"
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

#define PIPE_BYTES ((size_t)64 * 1024)
/* For an overdue call to say where it is. */
#define PARTING_NANOSECONDS 1000000000
#define LONGEST_LINE ((size_t)16 << 20)

typedef struct {
    int pipe;
    char *held; /* The start of a line. */
    size_t n_held;
    int64_t ticket; /* Of the call that printed last, if that is known; otherwise -1. */
} Stream;

typedef struct {
    pid_t pid;
    ThWorkerState *state;
    Stream streams[2];
    int64_t overdue;    /* The start of the call that it was told to give up, or 0. */
    long n_starvations; /* On its machine, before it started. */
} Worker;

struct ThCrew {
    ThBoard *board;
    ThWriter *reports;
    char *library;
    void *setups;
    size_t setup_bytes;
    bool replace;
    int grace;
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

ThCrew *th_crew_new(ThBoard *board, ThWriter *reports, const char *library, bool replace, int grace)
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
        .library = strdup(library),
        .replace = replace,
        .grace = grace,
        .deaths = signalfd(-1, &child, SFD_CLOEXEC | SFD_NONBLOCK),
    };
    return crew;
}

void th_crew_give_setups(ThCrew *crew, const void *message, size_t bytes)
{
    crew->setups = memcpy(th_reallocate(crew->setups, bytes + 1), message, bytes);
    crew->setup_bytes = bytes;
}

void th_crew_free(ThCrew *crew)
{
    for (int i = 0; i < crew->n_workers; i++) {
        free(crew->workers[i].streams[0].held);
        free(crew->workers[i].streams[1].held);
    }
    close(crew->deaths);
    free(crew->library);
    free(crew->setups);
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
    worker->state->last_words[0] = '\0';
    worker->state->setup = 0;
    worker->pid = fork();
    if (worker->pid == 0) {
        detach_from_agent(crew->board, agent, pipes[0][1], pipes[1][1]);
        th_worker_main(crew->board, worker->state, crew->library,
                       th_reader_open(crew->setups, crew->setup_bytes));
    }
    if (worker->pid < 0) {
        worker->pid = 0;
        return false;
    }

    worker->n_starvations = count_starvations();
    for (int i = 0; i < 2; i++) {
        close(pipes[i][1]);
        fcntl(pipes[i][0], F_SETFL, O_NONBLOCK);
        worker->streams[i].pipe = pipes[i][0];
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
    *worker = (Worker){.state = state, .streams = {{.pipe = -1}, {.pipe = -1}}};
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
        int64_t start = job && worker->pid > 0 ? job->start : 0;
        if (start == 0)
            continue;
        ThReader recipe = job->recipe;
        int64_t routine = th_get(&recipe);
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
        descriptors[count++] = (struct pollfd){crew->workers[i].streams[0].pipe, POLLIN, 0};
        descriptors[count++] = (struct pollfd){crew->workers[i].streams[1].pipe, POLLIN, 0};
    }
    descriptors[count++] = (struct pollfd){crew->deaths, POLLIN, 0};
    return count;
}

static void report_text(ThCrew *crew, Stream *stream, int which, size_t bytes)
{
    TH_PUT_RECORD(crew->reports, TH_REPORT_PRINT, STDOUT_FILENO + which, stream->ticket, th_nanoseconds());
    th_put_bytes(crew->reports, stream->held, bytes);
    stream->n_held -= bytes;
    memmove(stream->held, stream->held + bytes, stream->n_held);
}

static void close_stream(ThCrew *crew, Stream *stream, int which)
{
    if (stream->n_held > 0) {
        stream->held[stream->n_held++] = '\n';
        report_text(crew, stream, which, stream->n_held);
    }
    close(stream->pipe);
    stream->pipe = -1;
}

/* One read takes all that a pipe can hold. With the lock held, the worker cannot go on to another job. */
static ssize_t read_stream(ThBoard *board, const Worker *worker, Stream *stream)
{
    if (board->traced)
        th_board_lock(board);
    ssize_t got = read(stream->pipe, stream->held + stream->n_held, PIPE_BYTES);
    stream->ticket = board->traced && worker->state->job ? worker->state->job->ticket : -1;
    if (board->traced)
        th_board_unlock(board);
    return got;
}

static void relay(ThCrew *crew, Worker *worker, int which, bool last)
{
    Stream *stream = &worker->streams[which];

    if (stream->pipe < 0)
        return;
    stream->held = th_reallocate(stream->held, stream->n_held + PIPE_BYTES + 1);
    ssize_t got = read_stream(crew->board, worker, stream);
    if (got > 0) {
        const char *end = memrchr(stream->held + stream->n_held, '\n', (size_t)got);
        stream->n_held += (size_t)got;
        if (end || stream->n_held > LONGEST_LINE)
            report_text(crew, stream, which, end ? (size_t)(end + 1 - stream->held) : stream->n_held);
    }
    if (got == 0 || last)
        close_stream(crew, stream, which);
}

static ThCause cause_of_death(const Worker *worker, int status)
{
    if (worker->overdue && worker->state->job && worker->state->job->start == worker->overdue)
        return TH_CAUSE_OVERDUE;
    if (!WIFSIGNALED(status))
        return TH_CAUSE_EXIT;
    return WTERMSIG(status) == SIGKILL && count_starvations() > worker->n_starvations ? TH_CAUSE_STARVED
                                                                                      : TH_CAUSE_SIGNAL;
}

static void bury(ThCrew *crew, Worker *worker, int status)
{
    ThWorkerState *state = worker->state;
    ThCause cause = cause_of_death(worker, status);
    int number = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);

    worker->pid = 0;
    state->last_words[sizeof state->last_words - 1] = '\0';
    relay(crew, worker, 0, true);
    relay(crew, worker, 1, true);
    if (crew->board->stopping)
        return;
    if (!state->job) {
        th_report_failure(crew->reports, -1 - state->setup,
                          !state->loaded && cause == TH_CAUSE_EXIT && state->last_words[0] ? TH_CAUSE_SYSTEM
                                                                                           : cause,
                          number, state->last_words);
        return;
    }

    th_board_lock(crew->board);
    state->job->cause = cause;
    state->job->number = number;
    if ((state->job->backtrace = th_shared_alloc(crew->board->arena, strlen(state->last_words) + 1)))
        memcpy(state->job->backtrace, state->last_words, strlen(state->last_words) + 1);
    th_board_finish(crew->board, state->job);
    state->job = NULL;
    th_board_unlock(crew->board);

    /* The steps ordered before the failed one may still need the slot. */
    if (crew->replace && !start(crew, worker))
        th_report_failure(crew->reports, -1, TH_CAUSE_SYSTEM, 0, strerror(errno));
}

void th_crew_tend(ThCrew *crew)
{
    struct pollfd descriptors[TH_MAX_CREW_DESCRIPTORS];
    int count = th_crew_descriptors(crew, descriptors);

    if (poll(descriptors, (nfds_t)count, 0) <= 0)
        return;
    for (int i = 0; i < count - 1; i++) {
        if (descriptors[i].revents)
            relay(crew, &crew->workers[i / 2], i % 2, false);
    }

    struct signalfd_siginfo death;
    if (read(crew->deaths, &death, sizeof death) <= 0)
        return;
    if (!crew->board->stopping && death.ssi_code == CLD_KILLED &&
        (death.ssi_status == SIGKILL || death.ssi_status == SIGTERM))
        poll(NULL, 0, crew->grace);
    for (Worker *worker = crew->workers; worker < crew->workers + crew->n_workers; worker++) {
        int status;
        if (worker->pid > 0 && waitpid(worker->pid, &status, WNOHANG) > 0)
            bury(crew, worker, status);
    }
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
        if (worker->pid == 0 ||
            (worker->state->lane == TH_LANE_LOCAL && waitpid(worker->pid, NULL, WNOHANG) == 0))
            continue;
        if (worker->state->lane != TH_LANE_LOCAL && kill(worker->pid, SIGKILL) == 0)
            waitpid(worker->pid, NULL, 0);
        worker->pid = 0;
        close_stream(crew, &worker->streams[0], 0);
        close_stream(crew, &worker->streams[1], 1);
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
            errno = ESRCH;
            return false;
        }
        state->job = NULL;
        state->loaded = false;
        if (state->gate) {
            state->gate->is_news = false;
            sem_init(&state->gate->released, true, 0);
        }
        if (!start(crew, worker))
            return false;
    }
    return true;
}
