#include "host/worker.h"

#include "host/executor.h"
#include "host/isolation.h"
#include "host/resource-limits.h"
#include "host/whole-call.h"
#include "protocol/clock.h"

#include <dlfcn.h>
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
        state->last_words.cause = TH_CAUSE_SYSTEM;
        snprintf(state->last_words.text, sizeof state->last_words.text, "%s", dlerror());
        _exit(EXIT_FAILURE);
    }
    ThXerbla *xerbla = dlsym(handle, TH_XERBLA_SYMBOL);
    if (xerbla)
        *xerbla = th_die_of_illegal_argument;
    th_prepare_last_words(&state->last_words, stubs);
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
static ThJob *await_job(ThBoard *board, ThWorkerState *state)
{
    ThQueue *queue = &board->queues[state->lane];
    ThJob *job = NULL;
    bool patient = true;

    th_board_look(board, state->lane, &state->waiter);
    while (!board->stopping && !(job = th_board_take(board, state->lane))) {
        if (patient) {
            th_board_unlock(board);
            patient = spin_for_job(board, queue);
            th_board_lock(board);
        } else {
            th_seating_note(&board->seating, state->number, false);
            th_board_sleep(board, state->lane, &state->waiter);
            patient = true;
        }
    }
    th_board_leave(board, state->lane, &state->waiter);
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
static void set_up(ThWorkerState *state, const ThStub *stubs, const ThProgram *program)
{
    int64_t number;

    for (ThReader setups = th_reader_open(program->setups, program->setup_bytes); th_reader_has_more(&setups);
         state->setup++) {
        if (th_make_whole_call(&setups, stubs, false, &number) != TH_CAUSE_NONE)
            abort();
        th_end_forked_child();
    }
    fflush(stdout);
    state->setup = 0;
}

static const ThStub *start_repetition(const void *program)
{
    static ThWorkerState unheard;
    const ThStub *stubs = load(&unheard, ((const ThProgram *)program)->library);

    set_up(&unheard, stubs, program);
    return stubs;
}

static ThExecutor *start(ThBoard *board, ThWorkerState *state, const ThProgram *program)
{
    ThReader setups = th_reader_open(program->setups, program->setup_bytes);
    ThRepeater *repeater =
        th_repeater_new(program->is_repeated, program->n_repeated, start_repetition, program);
    const ThStub *stubs = load(state, program->library);

    th_watch_for_forks();
    state->setup = th_reader_has_more(&setups);
    state->loaded = true;
    th_board_wake_agent(board);
    set_up(state, stubs, program);
    return th_executor_new(board, state->gate, repeater, stubs);
}

static void run_job(ThExecutor *executor, ThWorkerState *state)
{
    ThJob *job = state->job;
    bool is_call = th_job_operation(job) >= 0;

    if (is_call && state->state_lost) {
        job->cause = TH_CAUSE_STATE_LOST;
        job->number = state->state_lost;
        return;
    }
    state->has_called |= is_call;
    th_executor_run(executor, job);
}

void th_worker_main(ThBoard *board, ThWorkerState *state, const ThProgram *program)
{
    limit_threads();
    th_raise_stack_limit(TH_STACK_BYTES_AFTER_EXEC);
    th_cap_thread_stacks();
    setenv("GFORTRAN_UNBUFFERED_PRECONNECTED", "y", true);
    setvbuf(stdout, NULL, _IOLBF, 0);

    /* Copies, since a routine may point the originals elsewhere. */
    const int pipes[] = {fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
    ThExecutor *executor = start(board, state, program);
    int64_t last_look = 0;

    th_board_lock(board);
    while ((state->job = await_job(board, state))) {
        state->job->worker = state->number;
        th_board_unlock(board);
        run_job(executor, state);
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
