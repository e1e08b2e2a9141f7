#include "cli/command.h"

#include "compiler/build.h"

#include <glib/gi18n.h>
#include <stdio.h>

static bool build(const ThCommand *command, char ***arguments, GError **error)
{
    const char *path = th_command_parse(
        command, arguments, NULL,
        _("Each routine's declaration is held against its definition. The result goes to the\n"
          "user's cache directory. 'thence run' builds by itself when it has to."),
        error);
    g_autoptr(ThPlan) plan = path ? th_command_load(path, NULL, error) : NULL;
    g_autoptr(ThBuiltLibrary) library = NULL;
    g_autoptr(GString) remarks = g_string_new(NULL);
    bool built = plan && th_build(plan, &library, remarks, error);

    fputs(remarks->str, stderr);
    return built;
}

const ThCommand th_build_command = {"build", N_("Compile a program's sources"), build};
