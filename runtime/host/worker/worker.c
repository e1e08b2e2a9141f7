/* A worker's loop: it loads the library, runs the setups, and then takes one job after another. */
#include "host/worker/worker.h"

#include "host/routines/binder.h"
#include "host/routines/isolation.h"
#include "host/shared/resource-limits.h"
#include "host/worker/environment.h"
#include "host/worker/executor.h"
#include "host/worker/packed-call.h"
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
#define CORE_CHECK_NANOSECONDS 500000

#define CONTENTS_POLL_MICROSECONDS 500

void th_program_clear(ThProgram *program)
{
    free(program->library);
    free(program->interpreter);
    free(program->contents);
    free(program->temporary);
    th_routine_table_clear(&program->table);
    free(program->needed);
    free(program->setups);
    free(program->is_repeated);
    for (int i = 0; i < program->n_gpus; i++)
        free(program->gpus[i]);
    free(program->needs);
}

static const ThStub *load(ThWorkerState *state, const char *library)
{
    if (library[0] == '\0')
        return NULL;

    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    const ThStub *stubs = handle ? dlsym(handle, TH_STUBS_SYMBOL) : NULL;
    if (!stubs) {
        state->crash_report.cause = TH_CAUSE_SYSTEM;
        snprintf(state->crash_report.text, sizeof state->crash_report.text, "%s", dlerror());
        _exit(EXIT_FAILURE);
    }
    ThXerbla *xerbla = dlsym(handle, TH_XERBLA_SYMBOL);
    if (xerbla)
        *xerbla = th_die_of_illegal_argument;
    th_install_binder(handle, th_die_of);
    th_prepare_crash_report(&state->crash_report, stubs);
    return stubs;
}

static bool spin_for_job(const ThJobTable *job_table, const ThQueue *queue)
{
    int64_t deadline = th_nanoseconds() + SPIN_NANOSECONDS;

    while (queue->n_offered <= 0 && !job_table->stopping) {
        if (th_nanoseconds() > deadline)
            return false;
        sched_yield();
    }
    return true;
}

/* Called, and returns, with the lock held. Returns NULL when it is time to stop. */
static ThJob *await_job(ThJobTable *job_table, ThWorkerState *state)
{
    ThQueue *queue = state->queue;
    ThJob *job = NULL;
    bool patient = true;

    th_queue_look(queue, &state->waiter);
    while (!job_table->stopping && !(job = th_queue_take(queue))) {
        if (patient) {
            th_job_table_unlock(job_table);
            patient = spin_for_job(job_table, queue);
            th_job_table_lock(job_table);
        } else {
            th_core_map_set(&job_table->core_map, state->number, false);
            th_job_table_sleep(job_table, queue, &state->waiter);
            patient = true;
        }
    }
    th_queue_leave(queue, &state->waiter);
    th_core_map_set(&job_table->core_map, state->number, true);
    return job;
}

/* Called, and returns, with the lock held. Between jobs, a wait for the new core holds up no other worker. */
static void find_own_core(ThJobTable *job_table, int worker)
{
    if (!th_core_map_is_crowded(&job_table->core_map, worker))
        return;
    th_job_table_unlock(job_table);
    th_core_map_move_worker(&job_table->core_map, worker);
    th_job_table_lock(job_table);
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

static void await_contents(const ThProgram *program)
{
    char path[PATH_MAX];

    for (size_t i = 0; i < program->n_needed; i++) {
        th_contents_path(path, program->contents, program->needed[i]);
        while (faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) != 0)
            usleep(CONTENTS_POLL_MICROSECONDS);
    }
}

/* It counts as loaded by now, so a setup may take as long as it needs. */
static void set_up(ThWorkerState *state, ThCaller *caller, const ThProgram *program)
{
    await_contents(program);
    for (ThReader setups = th_reader_open(program->setups, program->setup_bytes); th_reader_has_more(&setups);
         state->setup++) {
        ThCall call = {caller, .flags = TH_JOB_IS_LAST_TRY, .is_setup = true};
        th_make_packed_call(&setups, &call);
        th_end_forked_child();
        if (call.cause != TH_CAUSE_NONE) {
            state->crash_report = (ThCrashReport){call.cause, call.number};
            snprintf(state->crash_report.text, sizeof state->crash_report.text, "%s",
                     call.text ? call.text : "");
            _exit(EXIT_FAILURE);
        }
        th_call_clear(&call);
    }
    fflush(stdout);
    state->setup = 0;
}

static ThCaller new_caller(ThWorkerState *state, const ThProgram *program)
{
    return (ThCaller){&program->table,    load(state, program->library), program->contents,
                      program->temporary, program->interpreter,          NULL,
                      state->groups};
}

/* Only plain routines are repeated, so it needs no Python. */
static const ThStub *start_repetition(const void *program)
{
    static ThWorkerState unheard;
    ThCaller caller = new_caller(&unheard, program);

    caller.interpreter = "";
    set_up(&unheard, &caller, program);
    return caller.stubs;
}

static ThExecutor *start(ThJobTable *job_table, ThWorkerState *state, const ThProgram *program,
                         ThCaller *caller)
{
    ThReader setups = th_reader_open(program->setups, program->setup_bytes);
    ThRepeater *repeater =
        th_repeater_new(program->is_repeated, program->n_repeated, start_repetition, program);

    *caller = new_caller(state, program);
    caller->store = job_table->store;
    caller->n_kept_directories = &job_table->n_kept_directories;
    th_watch_for_forks();
    state->setup = th_reader_has_more(&setups);
    state->loaded = true;
    th_job_table_wake_agent(job_table);
    set_up(state, caller, program);
    return th_executor_new(job_table, state->halt_point, repeater, caller);
}

static void run_job(ThExecutor *executor, ThWorkerState *state, const ThRoutineTable *table)
{
    ThJob *job = state->job;
    int64_t operation = th_job_operation(job);
    const ThRoutineSpec *routine =
        operation >= 0 && operation < table->n_routines ? &table->routines[operation] : NULL;
    bool has_state = routine && routine->language != TH_LANGUAGE_SHELL;

    if (has_state && state->state_lost) {
        job->cause = TH_CAUSE_STATE_LOST;
        job->number = state->state_lost;
        return;
    }
    state->has_called |= has_state;
    th_executor_run(executor, job);
    state->has_local_state |= has_state && routine->is_local;
}

void th_worker_main(ThJobTable *job_table, ThWorkerState *state, const ThProgram *program)
{
    th_set_worker_environment(job_table->crews, state->crew, program->gpus);
    th_raise_stack_limit(TH_STACK_BYTES_AFTER_EXEC);
    th_cap_thread_stacks();
    setenv("GFORTRAN_UNBUFFERED_PRECONNECTED", "y", true);
    setvbuf(stdout, NULL, _IOLBF, 0);

    /* Copies, since a routine may point the originals elsewhere. */
    const int pipes[] = {fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0), fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)};
    ThCaller caller;
    ThExecutor *executor = start(job_table, state, program, &caller);
    int64_t last_look = 0;

    th_job_table_lock(job_table);
    while ((state->job = await_job(job_table, state))) {
        state->job->worker =
            job_table->crews && state->lane == TH_LANE_SHARED ? state->job->grant.first_slot : state->number;
        if (state->job->is_helper)
            find_own_core(job_table, state->number);
        th_job_table_unlock(job_table);
        run_job(executor, state, &program->table);
        /* The agent keeps the start of a line, even if this process dies before its end. */
        if (__fpending(stdout) > 0)
            fflush(stdout);
        if (job_table->traced)
            await_reading(pipes);
        int64_t start = state->job->start;
        th_job_table_lock(job_table);
        th_job_table_finish(job_table, state->job);
        state->job = NULL;
        if (start - last_look > CORE_CHECK_NANOSECONDS) {
            last_look = start;
            find_own_core(job_table, state->number);
        }
    }
    th_job_table_unlock(job_table);

    /* exit() flushes the files that routines have left open, in C and in Fortran. */
    th_executor_free(executor);
    th_caller_clear(&caller);
    exit(EXIT_SUCCESS);
}
