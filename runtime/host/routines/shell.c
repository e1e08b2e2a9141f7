/* Running a script under bash. No value is ever put into its text: scalars reach it through the environment,
 * and arrays through files that its first line reads. */
#include "host/routines/files.h"
#include "host/routines/languages.h"
#include "host/routines/number-files.h"
#include "host/shared/descendants.h"
#include "host/shared/memory-use.h"
#include "protocol/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define TAIL_BYTES 2000
/* How often it looks whether a script has ended, when a process that it left behind holds the pipe open. */
#define LOOK_MILLISECONDS 20
#define SHORTEST_NAP_MICROSECONDS 50
/* On each host, for calls whose failure does not end the run. */
#define MOST_KEPT_DIRECTORIES 20
#define WORKING_DIRECTORY "work"

/* It says which command has ended the script, since many fail without a word. Of a pipeline, bash names only
 * the last, and gives the status of each. */
#define REPORT_FAILURE                                                                                       \
    "trap 'thence_status_=(\"$?\" \"${PIPESTATUS[@]}\"); [[ $- != *e* ]] || if ((${#thence_status_[@]} > "   \
    "2));"                                                                                                   \
    " then echo \"$0:$LINENO: statuses ${thence_status_[*]:1} from the pipeline into: $BASH_COMMAND\";"      \
    " else echo \"$0:$LINENO: status $thence_status_ from: $BASH_COMMAND\"; fi >&2' ERR; "

typedef struct {
    ThCall *call;
    const char *preamble;
    const char **parameters, **environment;
    int n_parameters, n_variables;
    pid_t pid;
    char tail[2 * TAIL_BYTES + 1];
    size_t tail_length;
} Script;

static void export(Script *script, const char *name, const char *value)
{
    script->environment[script->n_variables++] = th_call_printf(script->call, "%s=%s", name, value);
}

/* Returns its number, for the preamble to use. */
static int add_parameter(Script *script, const char *value)
{
    script->parameters[script->n_parameters] = value;
    return ++script->n_parameters;
}

static const char *file_for(ThCall *call, const ThArgSpec *spec, const char *usual_suffix)
{
    return th_call_printf(call, "%s/%s%s", th_call_subdirectory(call, "args"), spec->name,
                          spec->suffix[0] ? spec->suffix : usual_suffix);
}

static void write_texts(ThCall *call, const ThArgument *argument, const char *path, char terminator)
{
    size_t bytes = 0;

    for (int64_t i = 0; i < argument->n_texts; i++)
        bytes += strlen(argument->texts[i]) + 1;
    char *all = th_call_alloc(call, bytes), *next = all;
    for (int64_t i = 0; i < argument->n_texts; i++) {
        if (terminator == '\n' && argument->spec->rank > 0 && strchr(argument->texts[i], '\n'))
            th_call_fail(call, TH_CAUSE_BAD_STRING, argument - call->arguments, "");
        next = stpcpy(next, argument->texts[i]);
        *next++ = terminator;
    }
    th_write_file(call, path, all, bytes);
}

static void pass_array(Script *script, const ThArgument *argument)
{
    ThCall *call = script->call;
    const char *name = argument->spec->name, *path = file_for(call, argument->spec, ".list");

    write_texts(call, argument, path, '\0');
    script->preamble = th_call_printf(call, "%sunset %s; mapfile -d '' %s <\"${%d}\"; ", script->preamble,
                                      name, name, add_parameter(script, path));
}

static void pass_argument(Script *script, ThArgument *argument)
{
    ThCall *call = script->call;
    const ThArgSpec *spec = argument->spec;
    char number[TH_NUMBER_TEXT_BYTES];

    if (th_type_is_number(spec->type) && spec->rank == 0 && spec->intent == TH_INTENT_IN) {
        th_format_number(number, spec->type, argument->elements);
        export(script, spec->name, number);
    } else if (th_type_is_number(spec->type)) {
        export(script, spec->name, argument->path = file_for(call, spec, ".csv"));
        if (spec->intent != TH_INTENT_OUT)
            th_write_numbers(call, argument, argument->path);
    } else if (spec->type == TH_STRING && spec->intent != TH_INTENT_IN) {
        export(script, spec->name, argument->path = file_for(call, spec, ".txt"));
        if (spec->intent == TH_INTENT_INOUT)
            write_texts(call, argument, argument->path, '\n');
    } else if (spec->rank > 0 && !argument->path) {
        pass_array(script, argument);
    } else {
        export(script, spec->name, argument->path ? argument->path : argument->texts[0]);
    }
}

static void inherit_environment(Script *script)
{
    int n_own = script->n_variables;

    for (char **variable = environ; *variable; variable++) {
        bool is_replaced = false;
        for (int i = 0; i < n_own; i++)
            is_replaced |= strncmp(*variable, script->environment[i], strcspn(*variable, "=") + 1) == 0;
        if (!is_replaced)
            script->environment[script->n_variables++] = *variable;
    }
}

/* With the program's path as $0 and a text that starts at the same line, bash's messages point there. Returns
 * an errno, or 0. */
static int spawn(Script *script, const char *output, int errors)
{
    ThCall *call = script->call;
    const char *text =
        th_call_printf(call, "%sset --; " REPORT_FAILURE "%s", script->preamble, call->routine->script);
    const char *head[] = {"bash",
                          "--norc",
                          call->caller->is_replay ? "-euxo" : "-euo",
                          "pipefail",
                          "-c",
                          text,
                          call->routine->declared_in};
    const char **words = th_call_alloc(call, sizeof head + (size_t)(script->n_parameters + 1) * sizeof *head);
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    memcpy(mempcpy((void *)words, (void *)head, sizeof head), (void *)script->parameters,
           (size_t)script->n_parameters * sizeof *head);
    posix_spawn_file_actions_init(&actions);
    if (output)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output, O_WRONLY | O_CREAT, 0666);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, call->caller->is_replay ? 0 : POSIX_SPAWN_SETPGROUP);
    int error = posix_spawnp(&script->pid, words[0], &actions, &attributes, (char **)words,
                             (char **)script->environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Passes on what it has written to its standard error, and keeps the end. Returns false once that is closed.
 */
static bool relay_errors(Script *script, int errors)
{
    for (;;) {
        if (script->tail_length > TAIL_BYTES) {
            memmove(script->tail, script->tail + script->tail_length - TAIL_BYTES, TAIL_BYTES);
            script->tail_length = TAIL_BYTES;
        }
        ssize_t got = read(errors, script->tail + script->tail_length, TAIL_BYTES);
        if (got <= 0)
            return got < 0;
        fwrite(script->tail + script->tail_length, 1, (size_t)got, stderr);
        script->tail_length += (size_t)got;
        if (got == TAIL_BYTES)
            return true;
    }
}

/* Returns false if it is overdue. It is not reaped, so that its group's id stays taken. */
static bool await_end(Script *script, int errors, siginfo_t *end)
{
    int64_t limit = script->call->caller->is_replay ? 0 : script->call->routine->time_limit;
    int64_t deadline = th_nanoseconds() + limit;
    useconds_t nap = SHORTEST_NAP_MICROSECONDS;

    for (bool is_open = true; limit == 0 || th_nanoseconds() < deadline;) {
        if (is_open) {
            poll(&(struct pollfd){errors, POLLIN}, 1, LOOK_MILLISECONDS);
            is_open = relay_errors(script, errors);
        } else {
            usleep(nap);
            nap *= nap < LOOK_MILLISECONDS * 1000 / 2 ? 2 : 1;
        }
        *end = (siginfo_t){0};
        /* Only the kernel's own waitid() gives the use of resources without reaping. */
        struct rusage use = {0};
        syscall(SYS_waitid, P_PID, script->pid, end, WEXITED | WNOWAIT | (is_open || limit > 0 ? WNOHANG : 0),
                &use);
        script->call->caller->script_memory = (int64_t)use.ru_maxrss * 1024;
        if (end->si_pid != 0)
            return true;
    }
    return false;
}

static const char *tail_of(Script *script)
{
    char *tail = script->tail;

    for (size_t i = 0; i < script->tail_length; i++)
        tail[i] = tail[i] == '\0' ? ' ' : tail[i];
    tail[script->tail_length] = '\0';
    return script->tail_length >= TAIL_BYTES && strchr(tail, '\n') ? strchr(tail, '\n') + 1 : tail;
}

/* Bash gives 128 more than the signal that has ended a command. */
static bool was_starved(const siginfo_t *end, long n_starvations)
{
    return end->si_status == (end->si_code == CLD_EXITED ? 128 + SIGKILL : SIGKILL) &&
           th_count_starvations() > n_starvations;
}

/* What it has left running could still change its outputs, so that is ended too. */
static void run(Script *script, const char *output)
{
    ThCall *call = script->call;
    pid_t *groups = call->caller->groups;
    int errors[2];
    siginfo_t end;

    if (pipe2(errors, O_CLOEXEC) != 0) {
        th_call_check_file(call, errno, "bash");
        return;
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    fcntl(errors[0], F_SETFL, O_NONBLOCK);
    long n_starvations = th_count_starvations();
    int error = spawn(script, output, errors[1]);
    close(errors[1]);
    if (th_call_check_file(call, error, "bash")) {
        groups[TH_SCRIPT_GROUP] = script->pid;
        bool has_ended = await_end(script, errors[0], &end);
        if (has_ended)
            th_kill_group(script->pid);
        else
            th_kill_descendants(script->pid, groups[TH_PYTHON_GROUP]);
        groups[TH_SCRIPT_GROUP] = 0;
        while (poll(&(struct pollfd){errors[0], POLLIN}, 1, 0) > 0 && relay_errors(script, errors[0]))
            continue;
        if (!has_ended)
            th_call_fail(call, TH_CAUSE_OVERDUE, 0, tail_of(script));
        else if (was_starved(&end, n_starvations))
            th_call_fail(call, TH_CAUSE_STARVED, SIGKILL, "");
        else if (end.si_code != CLD_EXITED || end.si_status != 0)
            th_call_fail(call, TH_CAUSE_STATUS, end.si_code == CLD_EXITED ? end.si_status : -end.si_status,
                         tail_of(script));
    }
    close(errors[0]);
}

static char *read_text(ThCall *call, const ThArgument *argument, size_t *bytes)
{
    FILE *file = fopen(argument->path, "re");
    struct stat status = {0};

    if (!file || fstat(fileno(file), &status) != 0)
        th_call_check_file(call, errno, argument->path);
    char *text = th_call_alloc(call, (size_t)status.st_size + 1);
    *bytes = file ? fread(text, 1, (size_t)status.st_size, file) : 0;
    if (file)
        fclose(file);
    if (strlen(text) < *bytes)
        th_call_fail(call, TH_CAUSE_BAD_STRING, argument - call->arguments, "");
    return text;
}

static void read_strings(ThCall *call, ThArgument *argument)
{
    size_t bytes;
    char *text = read_text(call, argument, &bytes);
    int64_t count = argument->spec->rank == 0 || bytes > 0;

    if (bytes > 0 && text[bytes - 1] == '\n')
        text[bytes - 1] = '\0';
    for (const char *next = text; argument->spec->rank > 0 && (next = strchr(next, '\n')); next++)
        count++;
    th_argument_make_texts(call, argument, count);
    for (int64_t i = 0; i < count; i++)
        argument->texts[i] = strsep(&text, argument->spec->rank > 0 ? "\n" : "");
}

void th_run_script(ThCall *call)
{
    const ThRoutineSpec *routine = call->routine;
    size_t n_inherited = 0;

    while (environ[n_inherited])
        n_inherited++;
    Script script = {call, "", th_call_alloc(call, (size_t)(routine->n_operands + 1) * sizeof(char *)),
                     th_call_alloc(call, (n_inherited + (size_t)routine->n_operands + 1) * sizeof(char *))};
    ThArgument *result = routine->returns ? &call->arguments[routine->n_operands - 1] : NULL;

    if (!routine->is_local) {
        const char *directory = th_call_subdirectory(call, WORKING_DIRECTORY);
        th_lay_out_files_in(call, directory, call->caller->table->attachments);
        script.preamble = th_call_printf(call, "cd \"$%d\"; ", add_parameter(&script, directory));
    }
    for (int i = 0; i < routine->n_operands - routine->returns; i++)
        pass_argument(&script, &call->arguments[i]);
    if (result)
        result->path = th_call_printf(call, "%s/%s", th_call_subdirectory(call, "stdout"), routine->name);
    inherit_environment(&script);
    if (call->cause == TH_CAUSE_NONE)
        run(&script, result ? result->path : NULL);

    for (int i = 0; i < routine->n_operands && call->cause == TH_CAUSE_NONE; i++) {
        ThArgument *argument = &call->arguments[i];
        if (argument->is_returned && argument->path && access(argument->path, F_OK) != 0)
            th_call_fail(call, TH_CAUSE_NO_OUTPUT, i, tail_of(&script));
        else if (argument->is_returned && argument->spec->type == TH_STRING)
            read_strings(call, argument);
    }
}

/* It moves out of the run's directory, which goes with the run, to the directory that holds that. */
static const char *keep_directory(ThCall *call)
{
    const ThCaller *caller = call->caller;

    if (!call->directory || call->routine->is_local || !(call->flags & TH_JOB_IS_LAST_TRY) ||
        (call->flags & TH_JOB_MAY_FAIL && ++*caller->n_kept_directories > MOST_KEPT_DIRECTORIES))
        return "";
    char *kept = th_call_printf(call, "%s/thence-failed-XXXXXX", caller->temporary);
    if (!mkdtemp(kept))
        return "";
    if (rename(call->directory, kept) == 0)
        return th_call_printf(call, "%s/" WORKING_DIRECTORY, kept);
    rmdir(kept);
    return "";
}

void th_keep_script_directory(ThCall *call)
{
    if (call->cause == TH_CAUSE_STATUS || call->cause == TH_CAUSE_OVERDUE ||
        call->cause == TH_CAUSE_NO_OUTPUT)
        call->text = th_call_printf(call, "%s\n%s", keep_directory(call), call->text);
}
