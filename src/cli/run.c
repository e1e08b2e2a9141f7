#include "cli/command.h"
#include "cli/console.h"
#include "cli/pool-choice.h"
#include "cli/recording.h"
#include "hosts/lineup.h"
#include "hosts/machine.h"

#include <glib/gi18n.h>
#include <unistd.h>

typedef struct {
    char **values, **inputs, **outputs;
    char *trace, *schedule;
    ThPoolChoice pool;
    gboolean json, quiet, control;
} Options;

static volatile sig_atomic_t interrupted, has_hosts, wants_json;

static void clear_options(Options *options)
{
    g_strfreev(options->values);
    g_strfreev(options->inputs);
    g_strfreev(options->outputs);
    th_pool_choice_clear(&options->pool);
    g_free(options->schedule);
    g_free(options->trace);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

/* Until the hosts have started there is nothing to wind up that the keepers will not; nor after a second
 * signal. */
static void on_signal(int number)
{
    static const char report[] = "{\"status\": \"error\", \"error\": \"interrupted\"}\n";

    if (has_hosts && !interrupted) {
        interrupted = true;
        return;
    }
    ssize_t ignored G_GNUC_UNUSED = wants_json ? write(STDOUT_FILENO, report, sizeof report - 1) : 0;
    _exit(TH_ERROR_INTERRUPTED);
}

static void catch_signals(bool json)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    struct sigaction hangup;

    wants_json = json;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup it stays ignored. */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    signal(SIGPIPE, SIG_IGN);
}

/* Values and paths are taken as bytes, so that they arrive as written whatever the locale. */
static const char *parse_options(const ThCommand *command, char ***arguments, Options *options,
                                 GError **error)
{
    const GOptionEntry entries[] = {
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->values, N_("Give a scalar input its value"),
         N_("NAME=VALUE")},
        {"in", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->inputs,
         N_("Read an input from a .npy or .csv file"), N_("NAME=FILE")},
        {"out", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->outputs,
         N_("Write an output to a .npy or .csv file"), N_("NAME=FILE")},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, N_("Print one JSON object, and nothing else"),
         NULL},
        {"quiet", 0, 0, G_OPTION_ARG_NONE, &options->quiet,
         N_("Show neither the outputs nor what routines print"), NULL},
        {"trace", 0, 0, G_OPTION_ARG_FILENAME, &options->trace, N_("Record the run, to watch or analyse"),
         N_("FILE")},
        {"control", 0, 0, G_OPTION_ARG_NONE, &options->control,
         N_("Start paused, and obey commands on the standard input"), NULL},
        {"schedule", 0, 0, G_OPTION_ARG_STRING, &options->schedule,
         N_("Place calls by finish-time (the default), cost-matrix or round-robin"), N_("POLICY")},
        {"serial", 0, 0, G_OPTION_ARG_NONE, &options->pool.serial, N_("Run one step at a time, without PVM"),
         NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree GOptionEntry *all = th_pool_choice_options(&options->pool, entries);

    return th_command_parse(command, arguments, all,
                            _("By default the pool is this machine, with a slot for each core.\n"
                              "Outputs that go to no file are printed.\n"
                              "\n"
                              "Examples:\n"
                              "  thence run pi.thence --set n=64\n"
                              "  thence run cholesky.thence --in a=matrix.npy --out a=factor.npy --hosts 2\n"
                              "\n"
                              "Exit status: 0 done, 1 the run failed, 2 refused before anything ran,\n"
                              "130 interrupted."),
                            error);
}

static const ThPolicy *check_options(const Options *options, GError **error)
{
    const ThPolicy *policy = th_policies;

    while (options->schedule && policy->name && !g_str_equal(policy->name, options->schedule))
        policy++;
    if (!policy->name)
        th_refuse_usage(error, _("--schedule takes finish-time, cost-matrix or round-robin"));
    else if (options->control && !options->trace)
        th_refuse_usage(error, _("--control needs --trace, where it shows the halted calls"));
    else
        return policy;
    return NULL;
}

static bool review(ThDeployment *deployment, GString *remarks, GError **error)
{
    bool can_run = th_deployment_review(deployment, remarks, error);

    fputs(remarks->str, stderr);
    g_string_truncate(remarks, 0);
    return can_run;
}

static ThRunResult *run_on_hosts(ThRunOptions *options, ThDeployment *deployment, ThLineup **lineup,
                                 GError **error)
{
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_autoptr(ThMachine) machine = options->serial ? th_machine_start_serial(deployment, error)
                                                   : th_machine_start(deployment, "agent", error);

    if (!machine || !review(deployment, remarks, error) ||
        !(*lineup = th_lineup_new(deployment, options->policy->adapts, error)))
        return NULL;
    has_hosts = true;
    options->link = th_machine_link(machine);
    options->hosts = (*lineup)->hosts;
    options->n_hosts = (*lineup)->n_hosts;
    options->costs = (*lineup)->costs;
    options->links = (*lineup)->links;
    ThRunResult *result = th_run(options, error);
    th_console_clear_progress(options->data);
    th_lineup_remember(*lineup);
    return result;
}

static bool run(const ThCommand *command, char ***arguments, GError **error)
{
    g_auto(Options) options = {.pool = TH_NO_POOL_CHOICE};
    const char *path = parse_options(command, arguments, &options, error);
    const ThPolicy *policy = path ? check_options(&options, error) : NULL;
    g_autofree char *program_text = NULL;

    catch_signals(options.json);
    g_autoptr(ThPool) pool = policy ? th_pool_choose(&options.pool, error) : NULL;
    g_autoptr(ThPlan) plan = pool ? th_command_load(path, options.trace ? &program_text : NULL, error) : NULL;
    g_autoptr(ThBindings) bindings =
        plan ? th_bind(plan, options.values, options.inputs, options.outputs, error) : NULL;
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_autoptr(ThDeployment) deployment = bindings ? th_deploy(pool, plan, false, remarks, error) : NULL;
    if (!deployment || !review(deployment, remarks, error))
        return false;

    ThTraceWriter *trace =
        options.trace ? th_recording_start(options.trace, bindings, options.pool.file, error) : NULL;
    if (options.trace && !trace)
        return false;
    g_autofree char *pool_text = th_pool_to_string(pool);
    ThConsole console = th_console_new(options.json, options.quiet);
    ThRunOptions run_options = {
        .plan = plan,
        .parameters = bindings->parameters,
        .inputs = bindings->inputs,
        .serial = options.pool.serial,
        .policy = policy,
        .trace = trace,
        .program_text = program_text,
        .pool_text = pool_text,
        .is_controlled = options.control,
        .interrupted = &interrupted,
        .print = th_console_print,
        .progress = th_console_progress,
        .data = &console,
    };
    g_autoptr(ThLineup) lineup = NULL;
    g_autoptr(ThRunResult) result = run_on_hosts(&run_options, deployment, &lineup, error);
    bool succeeded = result && th_bindings_write(bindings, (ThArray **)result->outputs->pdata, error);

    if (trace)
        th_recording_finish(trace, bindings, result, *error);
    if (succeeded)
        th_console_report(&console, bindings, lineup->hosts, result);
    return succeeded;
}

const ThCommand th_run_command = {"run", N_("Build a program if need be, and run it"), run};
