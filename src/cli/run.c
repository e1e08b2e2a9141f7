#include "cli/command.h"
#include "cli/console.h"
#include "cli/recording.h"
#include "compiler/build.h"
#include "pool/machine.h"
#include "pool/pool.h"

#include <glib/gi18n.h>
#include <unistd.h>

#define UNSET G_MININT

typedef struct {
    char **values, **inputs, **outputs;
    char *pool, *trace;
    int hosts, slots;
    gboolean serial, json, quiet, control;
} Options;

static volatile sig_atomic_t interrupted, has_hosts, wants_json;

static void clear_options(Options *options)
{
    g_strfreev(options->values);
    g_strfreev(options->inputs);
    g_strfreev(options->outputs);
    g_free(options->pool);
    g_free(options->trace);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

/* Before there are hosts there is nothing to wind up, and after a second signal the keeper does it. */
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
    signal(SIGCHLD, SIG_DFL);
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
        {"hosts", 0, 0, G_OPTION_ARG_INT, &options->hosts, N_("Use N PVM hosts on this machine"), "N"},
        {"pool", 0, 0, G_OPTION_ARG_FILENAME, &options->pool, N_("Use the hosts and costs of a pool file"),
         N_("FILE")},
        {"serial", 0, 0, G_OPTION_ARG_NONE, &options->serial, N_("Run one step at a time, without PVM"),
         NULL},
        {"slots", 0, 0, G_OPTION_ARG_INT, &options->slots, N_("Run up to N calls at once on each host"), "N"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, N_("Print one JSON object, and nothing else"),
         NULL},
        {"quiet", 0, 0, G_OPTION_ARG_NONE, &options->quiet,
         N_("Show neither the outputs nor what routines print"), NULL},
        {"trace", 0, 0, G_OPTION_ARG_FILENAME, &options->trace, N_("Record the run, to watch or analyse"),
         N_("FILE")},
        {"control", 0, 0, G_OPTION_ARG_NONE, &options->control,
         N_("Start paused, and obey commands on the standard input"), NULL},
        G_OPTION_ENTRY_NULL,
    };

    return th_command_parse(command, arguments, entries,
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

static ThPool *choose_pool(const Options *options, GError **error)
{
    int slots = options->slots == UNSET ? 0 : options->slots;

    if ((options->hosts != UNSET) + (options->pool != NULL) + options->serial > 1)
        th_refuse_usage(error, _("give only one of --hosts, --pool and --serial"));
    else if (options->hosts != UNSET && (options->hosts < 1 || options->hosts > TH_MAX_HOSTS))
        th_refuse_usage(error, _("%s takes a number from 1 to %d"), "--hosts", TH_MAX_HOSTS);
    else if (options->slots != UNSET && (slots < 1 || slots > TH_MAX_SLOTS))
        th_refuse_usage(error, _("%s takes a number from 1 to %d"), "--slots", TH_MAX_SLOTS);
    else if (options->control && !options->trace)
        th_refuse_usage(error, _("--control needs --trace, where it shows the halted calls"));
    else if (options->pool)
        return th_pool_load(options->pool, slots, error);
    else
        return th_pool_new_virtual(MAX(options->hosts, 1), options->serial ? 1 : slots);
    return NULL;
}

static ThRunResult *run_on_hosts(ThRunOptions *options, GArray *hosts, GError **error)
{
    has_hosts = true;
    g_autoptr(ThMachine) machine = options->serial
                                       ? th_machine_start_serial(error)
                                       : th_machine_start((ThHostSpec *)hosts->data, (int)hosts->len, error);
    if (!machine) {
        g_prefix_error(error, _("%s: error: "), "thence");
        return NULL;
    }

    options->link = th_machine_link(machine);
    options->hosts = (ThHostSpec *)hosts->data;
    options->n_hosts = (int)hosts->len;
    ThRunResult *result = th_run(options, error);
    th_console_clear_progress(options->data);
    return result;
}

static bool run(const ThCommand *command, char ***arguments, GError **error)
{
    g_auto(Options) options = {.hosts = UNSET, .slots = UNSET};
    const char *path = parse_options(command, arguments, &options, error);
    g_autofree char *program_text = NULL;

    catch_signals(options.json);
    g_autoptr(ThPool) pool = path ? choose_pool(&options, error) : NULL;
    g_autoptr(ThPlan) plan = pool ? th_command_load(path, options.trace ? &program_text : NULL, error) : NULL;
    g_autoptr(GArray) hosts = plan ? th_pool_specify(pool, plan, error) : NULL;
    g_autoptr(ThBindings) bindings =
        hosts ? th_bind(plan, options.values, options.inputs, options.outputs, error) : NULL;
    g_autoptr(ThBuiltLibrary) library = NULL;
    g_autoptr(GString) remarks = g_string_new(NULL);
    if (!bindings || !th_build(plan, &library, remarks, error))
        return false;
    fputs(remarks->str, stderr);

    ThTraceWriter *trace =
        options.trace ? th_recording_start(options.trace, bindings, options.pool, error) : NULL;
    if (options.trace && !trace)
        return false;
    g_autofree char *directory = g_get_current_dir();
    g_autofree char *pool_text = th_pool_to_string(pool);
    ThConsole console = th_console_new(options.json, options.quiet);
    ThRunOptions run_options = {
        .plan = plan,
        .library = library ? library->path : NULL,
        .directory = directory,
        .parameters = bindings->parameters,
        .inputs = bindings->inputs,
        .serial = options.serial,
        .trace = trace,
        .program_text = program_text,
        .pool_text = pool_text,
        .is_controlled = options.control,
        .interrupted = &interrupted,
        .print = th_console_print,
        .progress = th_console_progress,
        .data = &console,
    };
    g_autoptr(ThRunResult) result = run_on_hosts(&run_options, hosts, error);
    bool succeeded = result && th_bindings_write(bindings, (ThArray **)result->outputs->pdata, error);

    if (trace)
        th_recording_finish(trace, bindings, result, *error);
    if (succeeded)
        th_console_report(&console, bindings, (ThHostSpec *)hosts->data, result);
    return succeeded;
}

const ThCommand th_run_command = {"run", N_("Build a program if need be, and run it"), run};
