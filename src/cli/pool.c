/* `thence pool`: checking, probing and emulating hosts. */
#include "cli/command.h"
#include "cli/pool-choice.h"
#include "cli/pool-report.h"
#include "hosts/machine.h"
#include "hosts/probe.h"
#include "hosts/slurm.h"
#include "installation.h"
#include "model/architecture.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

/* The pool's file may stand by itself. */
static ThPool *parse_pool(const ThCommand *command, char ***arguments, const GOptionEntry *own,
                          const char *details, GError **error)
{
    g_auto(ThPoolChoice) choice = TH_NO_POOL_CHOICE;
    g_autofree GOptionEntry *options = th_pool_choice_options(&choice, own);
    char **words = th_command_parse_words(command, arguments, options, details, error);

    if (words && words[0] && (choice.file || words[1])) {
        th_refuse_usage(error, _("'%s' is one argument too many; see '%s --help'"), words[!choice.file],
                        g_get_prgname());
        return NULL;
    }
    if (words && words[0])
        choice.file = g_strdup(words[0]);
    return words ? th_pool_choose(&choice, error) : NULL;
}

static bool check(const ThCommand *command, char ***arguments, GError **error)
{
    g_autofree char *program = NULL;
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"program", 0, 0, G_OPTION_ARG_FILENAME, &program, N_("Also build this program for each host"),
         N_("FILE")},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, N_("Print one JSON object, and nothing else"), NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(ThPool) pool = parse_pool(
        command, arguments, options,
        _("It does all that a run does to start the hosts. Exit status: 0 if all work, and\notherwise 2."),
        error);
    g_autoptr(ThPlan) plan = pool && program ? th_command_load(program, NULL, error) : NULL;
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_autoptr(ThDeployment) deployment =
        pool && (plan || !program) ? th_deploy(pool, plan, TH_DEPLOY_TO_CHECK, remarks, error) : NULL;

    if (!deployment)
        return false;
    g_autoptr(GPtrArray) targets = g_ptr_array_copy(deployment->targets, NULL, NULL);
    g_ptr_array_set_free_func(targets, NULL);
    th_deployment_take_out_queues(deployment, false);
    for (guint i = 0; i < deployment->queues->len; i++) {
        if (th_target_works(deployment->queues->pdata[i]))
            th_slurm_check(deployment->queues->pdata[i]);
    }
    bool can_start = th_target_works(deployment->targets->pdata[0]);
    g_autoptr(ThMachine) machine = can_start ? th_machine_start(deployment, "prober", false, error) : NULL;
    if (can_start && !machine)
        return false;
    (json ? th_print_check_json : th_print_check)(targets, deployment->extra_host);
    return th_targets_are_sound(targets) || th_refuse(error, "%s", "");
}

static bool probe(const ThCommand *command, char ***arguments, GError **error)
{
    gboolean json = FALSE;
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, N_("Print one JSON object, and nothing else"), NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(ThPool) pool =
        parse_pool(command, arguments, options, _("The figures are kept, and later runs go by them."), error);
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_autoptr(ThDeployment) deployment =
        pool ? th_deploy(pool, NULL, TH_DEPLOY_TO_RUN, remarks, error) : NULL;
    bool can_start = deployment && th_deployment_review(deployment, remarks, error);
    if (can_start)
        th_deployment_take_out_queues(deployment, false);
    if (can_start && deployment->targets->len == (deployment->extra_host != NULL))
        return th_refuse_usage(error, _("the pool has only batch jobs, which are not probed"));
    g_autoptr(ThMachine) machine = can_start ? th_machine_start(deployment, "prober", false, error) : NULL;
    bool has_started = machine && th_deployment_review(deployment, remarks, error);

    fputs(remarks->str, stderr);
    if (!has_started)
        return false;
    g_autoptr(GPtrArray) targets = th_deployment_working(deployment);
    g_autoptr(GKeyFile) map = th_map_load();
    if (!th_probe(th_machine_link(machine), targets, map, error) || !th_map_save(map, error))
        return false;
    (json ? th_print_map_json : th_print_map)(targets, map);
    return true;
}

static bool emulate(const ThCommand *command, char ***arguments, GError **error)
{
    char *usual[] = {"s390x", "i386", NULL};
    char **names = th_command_parse_words(
        command, arguments, NULL,
        _("By default it sets up s390x, which is big-endian, and i386, which has 32 bits. It uses\n"
          "sudo only if qemu-user or a cross compiler must be installed."),
        error);
    g_autofree char *script = names ? th_find_installed("thence-emulate", BINDIR_TO_LIBEXECDIR, error) : NULL;
    g_autofree char *sysroots = th_sysroots_directory();
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    if (!script)
        return false;
    g_strv_builder_add_many(words, script, sysroots, NULL);
    for (char **name = names[0] ? names : usual; *name; name++)
        g_strv_builder_add(words, th_architecture_name(*name));
    g_auto(GStrv) whole = g_strv_builder_end(words);
    execv(script, whole);
    return th_refuse(error, _("%s: error: %s"), script, g_strerror(errno));
}

static const ThCommand actions[] = {
    {"pool check", N_("Say for each host what works, or what is wrong and how to mend it"), check,
     N_("[POOL]")},
    {"pool probe", N_("Measure the hosts' speeds, and their links' latency and bandwidth"), probe,
     N_("[POOL]")},
    {"pool emulate", N_("Set this machine up for virtual hosts of other architectures"), emulate,
     N_("[ARCHITECTURE...]")},
    {NULL},
};

static bool dispatch(const ThCommand *command, char ***arguments, GError **error)
{
    return th_command_dispatch(command, actions, arguments, error);
}

const ThCommand th_pool_command = {"pool", N_("Check or probe a pool's hosts, or set up emulated ones"),
                                   dispatch};
