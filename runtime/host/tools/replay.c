/* Loading a program's library, and making the calls that a file holds. */
#include "host/tools/replay.h"

#include "host/routines/binder.h"
#include "host/worker/packed-call.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static ThReader open_message(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    off_t bytes = file < 0 ? 0 : lseek(file, 0, SEEK_END);
    void *message =
        bytes > 0 ? mmap(NULL, (size_t)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0) : MAP_FAILED;

    if (file >= 0)
        close(file);
    return message == MAP_FAILED ? (ThReader){.bad = true} : th_reader_open(message, (size_t)bytes);
}

static void explain(const ThCall *call)
{
    int arg = (int)(call->number % TH_MAX_OPERANDS) + 1;

    if (call->cause == TH_CAUSE_MEMORY || call->cause == TH_CAUSE_PROTOCOL)
        fputs("thence-host: the arguments cannot be loaded\n", stderr);
    else if (call->cause == TH_CAUSE_CHANGED_INPUT || call->cause == TH_CAUSE_UNSET_OUTPUT)
        fprintf(stderr, "thence-host: the routine %s its arg number %d, at an offset of %jd elements\n",
                call->cause == TH_CAUSE_CHANGED_INPUT ? "changed" : "did not set", arg,
                (intmax_t)(call->number / TH_MAX_OPERANDS));
    else if (call->cause == TH_CAUSE_NO_OUTPUT)
        fprintf(stderr, "thence-host: the routine did not make the file of its arg number %d\n", arg);
    else if (call->cause == TH_CAUSE_MISFIT)
        fprintf(stderr, "thence-host: arg number %d does not fit the routine's own data\n", arg);
    else if (call->cause == TH_CAUSE_BAD_RETURN)
        fprintf(stderr, "thence-host: %s\n", call->text);
    else if (call->cause == TH_CAUSE_FILE)
        fprintf(stderr, "thence-host: %s: %s\n", call->text, strerror((int)call->number));
    else
        fputs("thence-host: the call has failed\n", stderr);
}

static void fail_at_once(ThCause cause, int64_t number, const char *text)
{
    explain(&(ThCall){.cause = cause, .number = number});
    exit(EXIT_FAILURE);
}

static bool make_calls(ThCaller *caller, ThReader *message)
{
    bool has_failed = false;

    for (int n_left = th_get_below(message, INT32_MAX); n_left >= 0 && !has_failed; n_left--) {
        ThCall call = {caller, .is_setup = n_left > 0};
        th_make_packed_call(message, &call);
        if ((has_failed = call.cause != TH_CAUSE_NONE))
            explain(&call);
        th_call_clear(&call);
    }
    th_caller_clear(caller);
    return !has_failed;
}

int th_replay_main(const char *path)
{
    ThReader message = open_message(path);
    const char *library = th_get_string(&message);
    ThRoutineTable table;
    pid_t groups[TH_N_GROUPS] = {0};
    ThCaller caller = {&table, .interpreter = th_get_string(&message), .groups = groups, .is_replay = true};
    size_t bytes;

    caller.contents = th_get_string(&message);
    const void *routines = th_get_blob(&message, &bytes);
    void *handle = library[0] ? dlopen(library, RTLD_NOW | RTLD_LOCAL) : NULL;
    caller.stubs = handle ? dlsym(handle, TH_STUBS_SYMBOL) : NULL;
    if (handle)
        th_install_binder(handle, fail_at_once);

    bool is_sound = th_routine_table_read(&table, routines, bytes) && !message.bad;
    bool can_call = is_sound && (caller.stubs || !library[0]);
    if (!can_call)
        fprintf(stderr, "thence-host: %s\n", is_sound ? dlerror() : path);
    bool has_succeeded = can_call && make_calls(&caller, &message);
    th_routine_table_clear(&table);
    return has_succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
