/* `thence replay`: running a saved call under gdb, under Python's debugger or with bash's tracing. */
#include "cli/command.h"
#include "cli/program-files.h"
#include "cli/saved-call.h"
#include "hosts/deployment.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static void link_contents(ThContents *contents, void *directory)
{
    char path[PATH_MAX];

    th_contents_path(path, directory, contents->id);
    if (symlink(contents->path, path) != 0)
        perror(path);
}

/* As thence-host takes it. The file lives in memory, for as long as this process. */
static char *write_message(const ThSavedCall *call, ThDeployment *deployment, GError **error)
{
    const ThTarget *target = deployment->targets->pdata[0];
    g_autofree char *contents = th_deployment_make_directory(deployment, error);
    g_auto(ThProgramFiles) files = {0};
    ThWriter message = {0};
    char *path = NULL;

    if (!contents || !th_program_files_read(&files, deployment->plan, false, error))
        return NULL;
    th_put_string(th_writer_begin(&message), target->library ? target->library : "");
    th_put_string(&message, target->interpreter ? target->interpreter : "");
    th_put_string(&message, contents);
    th_put_routine_table(&message, deployment->plan, &files);
    if (th_saved_call_encode(call, deployment->plan, &message, error)) {
        FILE *file = fdopen(memfd_create("call", 0), "w");
        if (file && fwrite(message.words, sizeof(int64_t), message.length, file) == message.length &&
            fflush(file) == 0)
            path = g_strdup_printf("/proc/%d/fd/%d", getpid(), dup(fileno(file)));
        else
            th_refuse_usage(error, _("cannot hold the call in memory: %s"), g_strerror(errno));
        if (file)
            fclose(file);
    }
    th_contents_foreach(link_contents, contents);
    th_writer_clear(&message);
    return path;
}

static char *breakpoint_for(const ThRoutine *routine)
{
    g_autofree char *name = routine->module ? g_strconcat(routine->module, "::", routine->symbol, NULL)
                                            : g_strdup(routine->symbol);
    g_autofree char *lower_case = g_ascii_strdown(name, -1);

    return g_strconcat("tbreak -qualified ", routine->language == TH_LANGUAGE_C ? name : lower_case, NULL);
}

static void take_interrupts(void *unused)
{
    signal(SIGINT, SIG_DFL);
}

/* This process stays, since the call's files go with it. The debugger's status becomes its own. */
static bool run_debugger(const ThRoutine *routine, char **options, char **inferior, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *breakpoint = breakpoint_for(routine);
    g_autoptr(GError) cause = NULL;
    int status;

    if (th_routine_is_compiled(routine)) {
        g_strv_builder_add_many(words, "gdb", "-q", "-ex", "set breakpoint pending on", "-ex", breakpoint,
                                "-ex", "run", NULL);
        g_strv_builder_addv(words, (const char **)options);
        g_strv_builder_add(words, "--args");
    }
    g_strv_builder_addv(words, (const char **)inferior);
    g_auto(GStrv) command = g_strv_builder_end(words);
    signal(SIGINT, SIG_IGN);
    if (!g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN,
                      take_interrupts, NULL, NULL, NULL, &status, &cause))
        return th_refuse_usage(error, _("cannot run gdb: %s. Install the package 'gdb'."), cause->message);
    if (status != 0)
        g_set_error_literal(error, TH_ERROR, WIFEXITED(status) ? WEXITSTATUS(status) : TH_ERROR_FAILED, "");
    return status == 0;
}

static bool replay(const ThCommand *command, char ***arguments, GError **error)
{
    char **words = th_command_parse_words(
        command, arguments, NULL,
        _("The directory is from 'thence run --save-call'. The program's sources, as they are now, are\n"
          "built for debugging, and gdb stops at the routine's first line. A Python routine stops in\n"
          "pdb where it raises an exception, and a script shows each command that it runs.\n"
          "\n"
          "Example:\n"
          "  thence replay failed -- -batch -ex continue -ex backtrace"),
        error);
    if (words && !words[0])
        return th_refuse_usage(error, _("no directory is given; see '%s --help'"), g_get_prgname());

    g_autoptr(ThSavedCall) call = words ? th_saved_call_load(words[0], error) : NULL;
    g_autoptr(ThPlan) plan = call ? th_command_load(call->program, NULL, error) : NULL;
    const ThRoutine *routine = plan ? th_saved_call_routine(call, plan, error) : NULL;
    g_autoptr(ThPool) pool = th_pool_new_virtual(1);
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_autoptr(ThDeployment) deployment =
        routine
            ? th_deploy(pool, plan, th_routine_is_compiled(routine) ? TH_DEPLOY_TO_DEBUG : TH_DEPLOY_TO_RUN,
                        remarks, error)
            : NULL;
    g_autofree char *message = deployment && th_deployment_review(deployment, remarks, error)
                                   ? write_message(call, deployment, error)
                                   : NULL;
    if (!message)
        return false;

    fprintf(stderr, _("Replaying the call of %s.\n"), call->node);
    return run_debugger(routine, words + 1 + (g_strcmp0(words[1], "--") == 0),
                        (char *[]){(char *)((ThTarget *)deployment->targets->pdata[0])->host_program,
                                   "replay", message, NULL},
                        error);
}

const ThCommand th_replay_command = {"replay", N_("Run a saved call again, in a debugger"), replay,
                                     N_("DIRECTORY [-- GDB-OPTION...]")};
