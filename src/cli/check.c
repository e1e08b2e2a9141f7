/* `thence check`: reporting a program's errors and warnings. */
#include "cli/command.h"

#include <glib/gi18n.h>

static bool check(const ThCommand *command, char ***arguments, GError **error)
{
    const char *path =
        th_command_parse(command, arguments, NULL,
                         _("Nothing is compiled and nothing is run. A sound program gives no output.\n"
                           "The exit status is 0 if there are at most warnings, and 2 if there are errors."),
                         error);
    g_autoptr(ThPlan) plan = path ? th_command_load(path, NULL, error) : NULL;

    return plan != NULL;
}

const ThCommand th_check_command = {"check", N_("Find the mistakes in a program"), check};
