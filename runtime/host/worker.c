#include "host/worker.h"

#include "host/executor.h"
#include "host/whole-call.h"
#include "protocol/clock.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* About the time that a result takes to reach the coordinator and the next job to come back. */
#define SPIN_NANOSECONDS 100000
/* How often a worker looks whether it shares its core. */
#define SEAT_NANOSECONDS 500000

/* The slots already fill the cores. Libraries prefer their own setting to OpenMP's, so a user who has set
 * OpenMP's is left to it. */
static void limit_threads(void)
{
    static const char *const settings[] = {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS",
                                           "BLIS_NUM_THREADS"};

    if (getenv(settings[0]))
        return;
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        setenv(settings[i], "1", false);
}

static const ThStub *load(ThWorkerState *state, const char *library)
{
    static const ThStub no_stubs[] = {NULL};

    if (library[0] == '\0')
        return no_stubs;

    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    const ThStub *stubs = handle ? dlsym(handle, TH_STUBS_SYMBOL) : NULL;
    if (!stubs) {
        snprintf(state->last_words, sizeof state->last_words, "%s", dlerror());
        _exit(EXIT_FAILURE);
    }
    th_prepare_last_words(state->last_words, stubs);
    return stubs;
}

static bool spin_for_job(const ThBoard *board, const ThQueue *queue)
{
    int64_t deadline = th_nanoseconds() + SPIN_NANOSECONDS;

    while (queue->n_offered <= 0 && !board->stopping) {
        if (th_nanoseconds() > deadline)
            return false;
        sched_yield();
    }
    return true;
}

/* Called, and returns, with the lock held. Returns NULL when it is time to stop. */
static ThJob *await_job(ThBoard *board, const ThWorkerState *state)
{
    ThQueue *queue = &board->queues[state->lane];
    ThJob *job = NULL;
    bool patient = true;

    queue->n_looking++;
    while (!board->stopping && !(job = th_board_take(board, state->lane))) {
        if (patient) {
            th_board_unlock(board);
            patient = spin_for_job(board, queue);
        } else {
            queue->n_looking--;
            queue->n_asleep++;
            board->urgent = true;
            th_seating_note(&board->seating, state->number, false);
            th_board_unlock(board);
            while (sem_wait(&queue->alarm) != 0 && errno == EINTR)
                continue;
            patient = true;
        }
        th_board_lock(board);
    }
    queue->n_looking--;
    th_seating_note(&board->seating, state->number, true);
    return job;
}

/* Called, and returns, with the lock held. Between jobs, a wait for the new core holds up no other worker. */
static void find_own_core(ThBoard *board, int worker)
{
    if (!th_seating_is_crowded(&board->seating, worker))
        return;
    th_board_unlock(board);
    th_seating_move(&board->seating, worker);
    th_board_lock(board);
}

/* Until the agent has read what a call printed, the call is not over; that is how it knows who printed it. */
static void await_reading(const int pipes[2])
{
    for (int i = 0; i < 2; i++) {
        int unread;
        while (ioctl(pipes[i], FIONREAD, &unread) == 0 && unread > 0)
            sched_yield();
    }
}

/* It counts as loaded by now, so a setup may take as long as it needs. */
static void set_up(ThWorkerState *state, const ThStub *stubs, ThReader setups)
{
    int64_t number;

    for (; th_reader_has_more(&setups); state->setup++) {
        if (th_make_whole_call(&setups, stubs, false, &number) != TH_CAUSE_NONE)
            abort();
    }
    fflush(stdout);
    state->setup = 0;
}

void th_worker_main(ThBoard *board, ThWorkerState *state, const char *library, ThReader setups)
{
    limit_threads();
    setenv("GFORTRAN_UNBUFFERED_PRECONNECTED", "y", true);
    setvbuf(stdout, NULL, _IOLBF, 0);

    /* Copies, since a routine may point the originals elsewhere. */
    const int pipes[] = {fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
    const ThStub *stubs = load(state, library);
    ThExecutor *executor = th_executor_new(board, state->gate, stubs);
    int64_t last_look = 0;
    state->setup = th_reader_has_more(&setups);
    state->loaded = true;
    th_board_wake_agent(board);
    set_up(state, stubs, setups);

    th_board_lock(board);
    while ((state->job = await_job(board, state))) {
        state->job->worker = state->number;
        th_board_unlock(board);
        th_executor_run(executor, state->job);
        /* The agent keeps the start of a line, even if this process dies before its end. */
        if (__fpending(stdout) > 0)
            fflush(stdout);
        if (board->traced)
            await_reading(pipes);
        int64_t start = state->job->start;
        th_board_lock(board);
        th_board_finish(board, state->job);
        state->job = NULL;
        if (start - last_look > SEAT_NANOSECONDS) {
            last_look = start;
            find_own_core(board, state->number);
        }
    }
    th_board_unlock(board);

    /* exit() flushes the files that routines have left open, in C and in Fortran. */
    th_executor_free(executor);
    exit(EXIT_SUCCESS);
}
