/* Calling Python functions. The user's own interpreter runs runner.py as a child of the worker, so any
 * interpreter will do, and its libraries cannot clash with the program's. runner.py describes the messages.
 */
#include "host/routines/files.h"
#include "host/routines/languages.h"
#include "host/shared/descendants.h"
#include "host/shared/memory-use.h"
#include "host/shared/sockets.h"
#include "host/shared/store.h"
#include "protocol/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* As runner.py has them. */
enum { FIRST_RUNNER_DESCRIPTOR = 3, N_RUNNER_DESCRIPTORS = 2 + TH_N_TIERS };
enum { REPLY_DONE, REPLY_EXCEPTION, REPLY_BAD_RETURN };

/* A smaller array is copied in less time than it would take to map. */
#define LEAST_MAPPED_BYTES ((int64_t)64 * 1024)
#define FIRST_READ_BYTES 4096
/* For an overdue call to print where it is. */
#define PARTING_MILLISECONDS 500

struct ThPython {
    pid_t pid; /* 0 while there is none. */
    /* A socket, which raises no SIGPIPE, and a pipe. Were they one socket, each read would wake the writer.
     */
    int requests, replies;
    char *mirror;      /* The directory that has the sources. */
    bool *is_imported; /* By routine. */
    ThWriter request, reply;
    ThWriter setups;    /* Their requests, for an interpreter that replaces one that died. */
    long n_starvations; /* On its machine, before it started. */
    bool has_local_state;
    int state_lost; /* The signal by which an interpreter with such state died, or 0. */
};

static void hang_up(const ThPython *python)
{
    close(python->requests);
    close(python->replies);
}

static bool bury(ThCall *call, bool is_overdue)
{
    ThPython *python = call->caller->python;
    siginfo_t end = {0};

    if (is_overdue && kill(python->pid, SIGUSR1) == 0)
        poll(&(struct pollfd){python->replies, POLLIN}, 1, PARTING_MILLISECONDS);
    hang_up(python);
    if (!is_overdue)
        waitid(P_PID, (id_t)python->pid, &end, WEXITED | WNOWAIT);
    th_kill_group(python->pid);
    python->pid = call->caller->groups[TH_PYTHON_GROUP] = 0;
    if (python->has_local_state)
        python->state_lost = is_overdue || end.si_code == CLD_EXITED ? SIGKILL : end.si_status;
    bool is_starved = end.si_status == SIGKILL && th_count_starvations() > python->n_starvations;
    return th_call_fail(call,
                        is_overdue                  ? TH_CAUSE_OVERDUE
                        : end.si_code == CLD_EXITED ? TH_CAUSE_EXIT
                        : is_starved                ? TH_CAUSE_STARVED
                                                    : TH_CAUSE_SIGNAL,
                        end.si_status, "");
}

static bool receive_all(int replies, ThWriter *reply)
{
    for (size_t done = 0, bytes = FIRST_READ_BYTES; done < bytes;) {
        if (reply->capacity < th_words_for(bytes))
            th_writer_grow(reply, th_words_for(bytes));
        ssize_t got = read(replies, (char *)reply->words + done, bytes - done);
        if (got == 0 || (got < 0 && errno != EINTR))
            return false;
        done += got < 0 ? 0 : (size_t)got;
        bytes = done < sizeof(int64_t) ? bytes : (size_t)reply->words[0];
    }
    return true;
}

static bool is_answered_within(int replies, int64_t nanoseconds)
{
    for (int64_t deadline = th_nanoseconds() + nanoseconds; nanoseconds > 0;
         nanoseconds = deadline - th_nanoseconds()) {
        struct timespec wait = {nanoseconds / 1000000000, nanoseconds % 1000000000};
        if (ppoll(&(struct pollfd){replies, POLLIN}, 1, &wait, NULL) > 0)
            return true;
    }
    return false;
}

/* Each message starts with its own size. On success the reader is at what follows the reply's status. */
static bool exchange(ThCall *call, const int64_t *request, int64_t time_limit, ThReader *reply)
{
    ThPython *python = call->caller->python;

    if (!th_send_all(python->requests, request, (size_t)request[0]))
        return bury(call, false);
    if (time_limit > 0 && !is_answered_within(python->replies, time_limit))
        return bury(call, true);
    if (!receive_all(python->replies, &python->reply))
        return bury(call, false);

    const int64_t *words = python->reply.words;
    *reply = (ThReader){words + 1, words + th_words_for((size_t)words[0])};
    int64_t status = th_get(reply);
    return status == REPLY_DONE ||
           th_call_fail(call, status == REPLY_EXCEPTION ? TH_CAUSE_EXCEPTION : TH_CAUSE_BAD_RETURN, 0,
                        th_get_string(reply));
}

static ThWriter *begin_request(ThPython *python, int64_t subject)
{
    python->request.length = 0;
    TH_PUT(&python->request, 0, subject);
    return &python->request;
}

static const int64_t *end_request(ThWriter *request)
{
    request->words[0] = (int64_t)(request->length * sizeof(int64_t));
    return request->words;
}

static int spawn(ThCaller *caller, const char *runner)
{
    ThPython *python = caller->python;
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int requests[2], replies[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, requests) != 0)
        return errno;
    if (pipe2(replies, O_CLOEXEC) != 0) {
        close(requests[0]);
        close(requests[1]);
        return errno;
    }
    int passed[N_RUNNER_DESCRIPTORS] = {requests[0], replies[1]};
    for (int tier = 0; tier < TH_N_TIERS; tier++) {
        int store = caller->store ? th_store_descriptor(caller->store, (ThTier)tier) : -1;
        passed[N_RUNNER_DESCRIPTORS - TH_N_TIERS + tier] = store < 0 ? requests[0] : store;
    }

    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < N_RUNNER_DESCRIPTORS; i++) {
        passed[i] = fcntl(passed[i], F_DUPFD_CLOEXEC, FIRST_RUNNER_DESCRIPTOR + N_RUNNER_DESCRIPTORS);
        posix_spawn_file_actions_adddup2(&actions, passed[i], FIRST_RUNNER_DESCRIPTOR + i);
    }
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, caller->is_replay ? 0 : POSIX_SPAWN_SETPGROUP);
    int error = posix_spawn(&python->pid, caller->interpreter, &actions, &attributes,
                            (char *[]){(char *)caller->interpreter, (char *)runner, NULL}, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < N_RUNNER_DESCRIPTORS; i++)
        close(passed[i]);
    close(requests[0]);
    close(replies[1]);
    python->requests = requests[1];
    python->replies = replies[0];
    if (error != 0)
        hang_up(python);
    caller->groups[TH_PYTHON_GROUP] = python->pid = error == 0 ? python->pid : 0;
    return error;
}

/* Like a setup, this leaves its files for the calls to come. */
static bool lay_out_sources(ThCall *call)
{
    ThCaller *caller = call->caller;
    ThCall layout = {caller, .is_setup = true};
    const char *mirror = th_call_subdirectory(&layout, "sources");

    th_lay_out_files_in(&layout, mirror, caller->table->python_files);
    th_write_file(&layout, th_call_printf(&layout, "%s/thence_runner.py", mirror), caller->table->runner,
                  strlen(caller->table->runner));
    th_review_copies(&layout);
    if (layout.cause == TH_CAUSE_NONE)
        caller->python->mirror = strdup(mirror);
    else
        th_call_fail(call, layout.cause, layout.number, layout.text);
    th_call_clear(&layout);
    return caller->python->mirror != NULL;
}

static bool start(ThCall *call)
{
    ThCaller *caller = call->caller;
    ThPython *python = caller->python;
    ThReader reply;

    if ((!python->mirror && !lay_out_sources(call)) ||
        !th_call_check_file(call, spawn(caller, th_call_printf(call, "%s/thence_runner.py", python->mirror)),
                            caller->interpreter))
        return false;
    python->n_starvations = th_count_starvations();
    memset(python->is_imported, 0, (size_t)caller->table->n_routines);

    ThWriter *request = begin_request(python, caller->is_replay);
    th_put_string(request, python->mirror);
    th_put_bytes(request, caller->table->message, caller->table->bytes);
    bool has_started = exchange(call, end_request(request), 0, &reply);
    for (size_t next = 0; has_started && next < python->setups.length;
         next += th_words_for((size_t)python->setups.words[next]))
        has_started = exchange(call, python->setups.words + next, 0, &reply);
    if (!has_started && python->pid > 0)
        bury(call, true);
    return has_started;
}

bool th_prepare_python(ThCall *call)
{
    ThCaller *caller = call->caller;
    int routine = call->routine->number;
    ThReader reply;

    if (!caller->python) {
        caller->python = th_reallocate(NULL, sizeof *caller->python);
        *caller->python = (ThPython){.is_imported = th_reallocate(NULL, (size_t)caller->table->n_routines)};
    }
    ThPython *python = caller->python;
    if (python->state_lost && call->routine->is_local)
        return th_call_fail(call, TH_CAUSE_STATE_LOST, python->state_lost, "");
    if (python->pid == 0 && !start(call))
        return false;
    if (!python->is_imported[routine])
        python->is_imported[routine] =
            exchange(call, end_request(begin_request(python, -1 - routine)), 0, &reply);
    return python->is_imported[routine];
}

static bool is_single_number(const ThArgSpec *spec)
{
    return th_type_is_number(spec->type) && spec->rank == 0;
}

/* Where Python can map the array; or -1. */
static int64_t place_of(const ThCall *call, const ThArgument *argument)
{
    return argument->bytes >= LEAST_MAPPED_BYTES && !argument->is_returned && !call->is_setup
               ? th_store_offset_of(argument->elements)
               : -1;
}

static void put_argument(ThCall *call, ThWriter *request, const ThArgument *argument)
{
    const ThArgSpec *spec = argument->spec;
    bool is_read = spec->intent != TH_INTENT_OUT;

    th_put_words(request, argument->extents, (size_t)spec->rank);
    if (is_single_number(spec)) {
        if (is_read)
            th_put_element(request, spec->type, argument->elements);
    } else if (th_type_is_number(spec->type)) {
        int64_t place = place_of(call, argument);
        th_put(request, place);
        if (is_read && place < 0)
            th_put_bytes(request, argument->elements, (size_t)argument->bytes);
    } else {
        th_put_string(request, argument->path ? argument->path : "");
        for (int64_t i = 0; i < argument->n_texts; i++)
            th_put_string(request, argument->texts[i]);
    }
}

static void take_argument(ThCall *call, ThReader *reply, ThArgument *argument)
{
    const ThArgSpec *spec = argument->spec;
    size_t bytes;

    for (int d = 0; d < spec->rank; d++)
        argument->extents[d] = th_get(reply);
    if (!th_type_is_number(spec->type)) {
        th_argument_make_texts(call, argument, th_argument_count(argument));
        for (int64_t i = 0; i < argument->n_texts; i++)
            argument->texts[i] = th_get_string(reply);
    } else if (argument->is_returned) {
        argument->elements = (void *)th_get_blob(reply, &bytes);
        argument->bytes = (int64_t)bytes;
    } else if (place_of(call, argument) < 0) {
        th_get_elements(reply, spec->type, argument->elements, (size_t)argument->bytes);
    }
}

void th_run_python(ThCall *call)
{
    const ThRoutineSpec *routine = call->routine;
    ThPython *python = call->caller->python;
    ThWriter *request = begin_request(python, routine->number);
    ThReader reply = {0};

    for (int i = 0; i < routine->n_operands; i++)
        put_argument(call, request, &call->arguments[i]);
    if (!exchange(call, end_request(request), call->caller->is_replay ? 0 : routine->time_limit, &reply))
        return;
    if (call->is_setup)
        th_put_words(&python->setups, request->words, request->length);
    python->has_local_state |= routine->is_local;

    for (ThArgument *argument = call->arguments; argument < call->arguments + routine->n_operands;
         argument++) {
        if (argument->spec->intent != TH_INTENT_IN && argument->spec->type != TH_FILE)
            take_argument(call, &reply, argument);
    }
    if (reply.bad)
        th_call_fail(call, TH_CAUSE_PROTOCOL, 0, "");
}

void th_stop_python(ThCaller *caller)
{
    ThPython *python = caller->python;

    if (!python)
        return;
    if (python->pid > 0) {
        hang_up(python);
        waitid(P_PID, (id_t)python->pid, &(siginfo_t){0}, WEXITED | WNOWAIT);
        th_kill_group(python->pid);
        caller->groups[TH_PYTHON_GROUP] = 0;
    }
    th_writer_clear(&python->request);
    th_writer_clear(&python->reply);
    th_writer_clear(&python->setups);
    free(python->is_imported);
    free(python->mirror);
    free(python);
}
