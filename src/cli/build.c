/* `thence build`: compiling a program for each host of a pool. */
#include "cli/command.h"
#include "cli/pool-choice.h"
#include "hosts/deployment.h"

#include <glib/gi18n.h>
#include <stdio.h>

static bool build(const ThCommand *command, char ***arguments, GError **error)
{
    g_auto(ThPoolChoice) choice = TH_NO_POOL_CHOICE;
    g_autofree GOptionEntry *options = th_pool_choice_options(&choice, NULL);
    const char *path = th_command_parse(
        command, arguments, options,
        _("Each routine's declaration is held against its definition. The result goes to the\n"
          "user's cache directory, on each host. 'thence run' builds by itself when it has to."),
        error);
    g_autoptr(ThPool) pool = path ? th_pool_choose(&choice, error) : NULL;
    g_autoptr(ThPlan) plan = pool ? th_command_load(path, NULL, error) : NULL;
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_autoptr(ThDeployment) deployment =
        plan ? th_deploy(pool, plan, TH_DEPLOY_TO_RUN, remarks, error) : NULL;
    bool built = deployment && th_deployment_review(deployment, remarks, error);

    fputs(remarks->str, stderr);
    return built;
}

const ThCommand th_build_command = {"build", N_("Compile a program's sources"), build};
