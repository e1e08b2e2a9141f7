/* `thence replay`: running a saved call under gdb. */
#include "cli/command.h"
#include "cli/saved-call.h"
#include "compiler/build.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* The file lives in memory, for as long as this process and so the debugger that it becomes. */
static char *write_operands(const ThSavedCall *call, const ThPlan *plan, GError **error)
{
    ThWriter message = {0};
    char *path = NULL;

    if (th_saved_call_encode(call, plan, &message, error)) {
        FILE *file = fdopen(memfd_create("call", 0), "w");
        if (file && fwrite(message.words, sizeof(int64_t), message.length, file) == message.length &&
            fflush(file) == 0)
            path = g_strdup_printf("/proc/%d/fd/%d", getpid(), dup(fileno(file)));
        else
            th_refuse_usage(error, _("cannot hold the call in memory: %s"), g_strerror(errno));
        if (file)
            fclose(file);
    }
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

static bool become_debugger(const ThRoutine *routine, char **options, char **inferior, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *breakpoint = breakpoint_for(routine);

    g_strv_builder_add_many(words, "gdb", "-q", "-ex", "set breakpoint pending on", "-ex", breakpoint, "-ex",
                            "run", NULL);
    g_strv_builder_addv(words, (const char **)options);
    g_strv_builder_add(words, "--args");
    g_strv_builder_addv(words, (const char **)inferior);
    g_auto(GStrv) command = g_strv_builder_end(words);
    execvp(command[0], command);
    return th_refuse_usage(error, _("cannot run gdb: %s. Install the package 'gdb'."), g_strerror(errno));
}

static bool replay(const ThCommand *command, char ***arguments, GError **error)
{
    char **words = th_command_parse_words(
        command, arguments, NULL,
        _("The directory is from 'thence run --save-call'. The program's sources, as they are now, are\n"
          "built for debugging, and gdb stops at the routine's first line.\n"
          "\n"
          "Example:\n"
          "  thence replay failed -- -batch -ex continue -ex backtrace"),
        error);
    if (words && !words[0])
        return th_refuse_usage(error, _("no directory is given; see '%s --help'"), g_get_prgname());

    g_autoptr(ThSavedCall) call = words ? th_saved_call_load(words[0], error) : NULL;
    g_autoptr(ThPlan) plan = call ? th_command_load(call->program, NULL, error) : NULL;
    const ThRoutine *routine = plan ? th_saved_call_routine(call, plan, error) : NULL;
    g_autofree char *operands = routine ? write_operands(call, plan, error) : NULL;
    ThToolchain toolchain = th_own_toolchain();

    toolchain.is_for_debugging = true;
    g_autoptr(ThBuild) build = operands ? th_build(plan, &toolchain, false, error) : NULL;
    ThBuiltFile *host = build ? th_build_host_program(&toolchain, error) : NULL;
    if (!host)
        return false;

    fprintf(stderr, _("Replaying the call of %s.\n"), call->node);
    become_debugger(routine, words + 1 + (g_strcmp0(words[1], "--") == 0),
                    (char *[]){host->path, "replay", build->library->path, operands, NULL}, error);
    th_built_file_free(host);
    return false;
}

const ThCommand th_replay_command = {"replay", N_("Run a saved call again, under gdb"), replay,
                                     N_("DIRECTORY [-- GDB-OPTION...]")};
