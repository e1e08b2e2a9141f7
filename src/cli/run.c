/* `thence run`: binding a program's args, starting its hosts, running it and delivering its results. */
#include "cli/cached-run.h"
#include "cli/command.h"
#include "cli/delivery.h"
#include "cli/identity.h"
#include "cli/interrupts.h"
#include "cli/pool-choice.h"
#include "cli/program-files.h"
#include "cli/recording.h"
#include "cli/saved-call.h"
#include "compiler/backtrace.h"
#include "coordinator/tasks/probes.h"
#include "hosts/live-pool.h"

#include <glib/gi18n.h>

#define LEAST_TIMEOUT 0.1
#define MOST_SECONDS 86400

typedef struct {
    ThBindingOptions binding;
    char *missing, *trace, *schedule, *checkpoint, *resume, *interval, *timeout, *call, *cache;
    char **probes;
    ThPoolChoice pool;
    gboolean json, quiet, control, debug, is_fragile, keeps_going, explains, makes_no_bundles;
} Options;

static void clear_options(Options *options)
{
    g_strfreev(options->binding.values);
    g_strfreev(options->binding.inputs);
    g_strfreev(options->binding.outputs);
    g_strfreev(options->binding.tables);
    g_free(options->binding.results);
    g_free(options->missing);
    th_pool_choice_clear(&options->pool);
    g_free(options->schedule);
    g_free(options->trace);
    g_strfreev(options->probes);
    g_free(options->checkpoint);
    g_free(options->resume);
    g_free(options->interval);
    g_free(options->timeout);
    g_free(options->call);
    g_free(options->cache);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, clear_options)

/* Values and paths are taken as bytes, so that they arrive as written whatever the locale. */
static const char *parse_options(const ThCommand *command, char ***arguments, Options *options,
                                 GError **error)
{
    const GOptionEntry entries[] = {
        {"set", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->binding.values,
         N_("Give a scalar or a small array its value"), N_("NAME=VALUE")},
        {"in", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->binding.inputs,
         N_("Read an input from a file, from its columns or from one of its variables"),
         N_("NAME=FILE[:PART]")},
        {"out", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->binding.outputs,
         N_("Write an output to a file, or to one of its variables"), N_("NAME=FILE[:PART]")},
        {"table", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->binding.tables,
         N_("Write vectors as the columns of a .csv file"), N_("FILE=NAME,NAME")},
        {"results", 0, 0, G_OPTION_ARG_FILENAME, &options->binding.results,
         N_("Put there the files for which --out gives no place"), N_("DIR")},
        {"missing", 0, 0, G_OPTION_ARG_STRING, &options->missing,
         N_("Read empty cells and marks such as NA as NaN"), "nan"},
        {"keep-going", 0, 0, G_OPTION_ARG_NONE, &options->keeps_going,
         N_("After a call fails, run all that does not depend on it"), NULL},
        {"cache", 0, 0, G_OPTION_ARG_FILENAME, &options->cache,
         N_("Keep the results of pure calls there, and reuse those that it has"), N_("DIR")},
        {"explain", 0, 0, G_OPTION_ARG_NONE, &options->explains,
         N_("Say why each node's calls were not reused"), NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->json, N_("Print one JSON object, and nothing else"),
         NULL},
        {"quiet", 0, 0, G_OPTION_ARG_NONE, &options->quiet,
         N_("Show neither the outputs nor what routines print"), NULL},
        {"trace", 0, 0, G_OPTION_ARG_FILENAME, &options->trace, N_("Record the run, to watch or analyse"),
         N_("FILE")},
        {"probe", 0, 0, G_OPTION_ARG_STRING_ARRAY, &options->probes,
         N_("Record in the trace the values that a node's arg takes"), N_("NODE:ARG")},
        {"control", 0, 0, G_OPTION_ARG_NONE, &options->control,
         N_("Start paused, and obey commands on the standard input"), NULL},
        {"checkpoint", 0, 0, G_OPTION_ARG_FILENAME, &options->checkpoint,
         N_("Keep the run's state there, so that it can be resumed"), N_("DIR")},
        {"resume", 0, 0, G_OPTION_ARG_FILENAME, &options->resume, N_("Go on from the checkpoint there"),
         N_("DIR")},
        {"checkpoint-every", 0, 0, G_OPTION_ARG_STRING, &options->interval,
         N_("Save the state this often, whatever that costs"), N_("SECONDS")},
        {"host-timeout", 0, 0, G_OPTION_ARG_STRING, &options->timeout,
         N_("Take a silent host for lost within this time (5 by default)"), N_("SECONDS")},
        {"no-recovery", 0, 0, G_OPTION_ARG_NONE, &options->is_fragile,
         N_("Fail if a host is lost, so that no call ever runs twice"), NULL},
        {"no-bundles", 0, 0, G_OPTION_ARG_NONE, &options->makes_no_bundles,
         N_("Send even the shortest calls one by one"), NULL},
        {"debug", 0, 0, G_OPTION_ARG_NONE, &options->debug,
         N_("Build with sanitizers and bounds checks, and check what routines do to their args"), NULL},
        {"save-call", 0, 0, G_OPTION_ARG_FILENAME, &options->call,
         N_("Save a call that fails, for 'thence replay'"), N_("DIR")},
        {"schedule", 0, 0, G_OPTION_ARG_STRING, &options->schedule,
         N_("Place calls by finish-time (the default), cost-matrix or round-robin"), N_("POLICY")},
        {"serial", 0, 0, G_OPTION_ARG_NONE, &options->pool.serial, N_("Run one step at a time, without PVM"),
         NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autofree GOptionEntry *all = th_pool_choice_options(&options->pool, entries);

    return th_command_parse(
        command, arguments, all,
        _("By default the pool is this machine, with a slot for each core.\n"
          "Outputs that go to no file are printed.\n"
          "\n"
          "Examples:\n"
          "  thence run pi.thence --set n=64\n"
          "  thence run cholesky.thence --in a=matrix.npy --out a=factor.npy --hosts 2\n"
          "  thence run sweep.thence --set 'r=linspace(2,60,30)' --table out.csv=r,peak\n"
          "  thence run fit.thence --in y=co2.csv:co2 --in 'logs=data/*.txt' --out t=run.nc:t\n"
          "\n"
          "Exit status: 0 done, 1 the run failed, 2 refused before anything ran,\n"
          "130 interrupted."),
        error);
}

static bool read_seconds(const char *text, double least, double *seconds)
{
    char *end;

    *seconds = g_ascii_strtod(text, &end);
    return end > text && *end == '\0' && *seconds >= least && *seconds <= MOST_SECONDS;
}

static bool check_options(Options *options, ThRunOptions *run, GError **error)
{
    for (run->policy = th_policies; options->schedule && run->policy->name; run->policy++) {
        if (g_str_equal(run->policy->name, options->schedule))
            break;
    }

    if (!run->policy->name)
        th_refuse_usage(error, _("--schedule takes finish-time, cost-matrix or round-robin"));
    else if (options->control && !options->trace)
        th_refuse_usage(error, _("--control needs --trace, where it shows the halted calls"));
    else if (options->probes && !options->trace)
        th_refuse_usage(error, _("--probe needs --trace, where it keeps the values"));
    else if (options->explains && !options->cache)
        th_refuse_usage(error, _("--explain needs --cache, which has what earlier runs did"));
    else if (options->cache && options->cache[0] == '\0')
        th_refuse_usage(error, _("--cache needs the name of a directory"));
    else if (options->interval && !read_seconds(options->interval, 0, &run->interval))
        th_refuse_usage(error, _("--checkpoint-every takes a number of seconds, from 0 to 86400"));
    else if (options->timeout && !read_seconds(options->timeout, LEAST_TIMEOUT, &run->timeout))
        th_refuse_usage(error, _("--host-timeout takes a number of seconds, from 0.1 to 86400"));
    else if (options->binding.results && options->binding.results[0] == '\0')
        th_refuse_usage(error, _("--results needs the name of a directory"));
    else if (options->missing && g_ascii_strcasecmp(options->missing, "nan") != 0)
        th_refuse_usage(error, _("--missing takes only nan"));
    options->binding.takes_missing = options->missing != NULL;
    options->binding.digests_files = options->checkpoint || options->resume;
    run->keeps_going = options->keeps_going;
    run->has_interval = options->interval != NULL;
    run->serial = options->pool.serial;
    run->timeout = run->serial ? 0 : run->timeout;
    run->is_debugged = options->debug;
    run->is_controlled = options->control;
    run->probes = options->probes;
    return !*error;
}

static bool check_probes(const ThPlan *plan, char **probes, GError **error)
{
    for (; probes && *probes; probes++) {
        g_autofree char *refusal = th_find_probe(plan, *probes, &(const ThStep *){NULL}, &(int){0});
        if (refusal)
            return th_refuse_usage(error, "--probe %s: %s", *probes, refusal);
    }
    return true;
}

static void flush_remarks(GString *remarks)
{
    fputs(remarks->str, stderr);
    g_string_truncate(remarks, 0);
}

static bool is_same_place(const char *a, const char *b)
{
    g_autofree char *first = g_canonicalize_filename(a, NULL);
    g_autofree char *second = g_canonicalize_filename(b, NULL);

    return g_str_equal(first, second);
}

/* With both options, a job that a batch system starts again and again needs only one command. */
static ThCheckpoint *open_checkpoint(const Options *options, const char *program_text,
                                     const ThBindings *bindings, const ThProgramFiles *files,
                                     const ThDeployment *deployment, GError **error)
{
    g_auto(GStrv) identity = th_identify_run(program_text, bindings, files, deployment);
    bool may_be_new =
        options->checkpoint && options->resume && is_same_place(options->checkpoint, options->resume);

    return th_checkpoint_open(options->checkpoint ? options->checkpoint : options->resume, options->resume,
                              may_be_new, bindings->plan, identity, error);
}

static void offer_resumption(GError *error, const char *directory)
{
    g_autofree char *quoted = g_shell_quote(directory);

    th_add_to_error(error, _("The run can go on with --resume %s"), quoted);
}

/* The signal that has interrupted the run may have reached its hosts first, and made it fail. */
static void blame_interruption(GError **error)
{
    g_clear_error(error);
    g_set_error_literal(error, TH_ERROR, TH_ERROR_INTERRUPTED, _("interrupted"));
}

static bool run_on_hosts(const Options *options, ThRunOptions settings, ThDeployment *deployment,
                         ThBindings *bindings, const ThResultCache *cache, GError **error)
{
    ThRunOptions *run = &settings;
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_autoptr(ThRunResult) result = NULL;
    g_auto(ThCallSaver) saver = {options->call, run->plan, run->setups};

    if (options->call && !th_call_saver_prepare(&saver, error))
        return false;
    run->save_call = options->call ? th_call_saver_save : NULL;
    run->place_for_call = &saver;
    run->makes_bundles = !options->makes_no_bundles;
    g_autoptr(ThCachedRun) cached = cache ? th_cached_run_new(cache, deployment, run) : NULL;
    if (options->trace)
        th_interrupts_wait_briefly();
    if (options->trace &&
        !(run->trace = th_recording_start(options->trace, bindings, options->pool.file, error)))
        return false;
    g_autoptr(ThLivePool) live_pool = th_live_pool_new(deployment, run, !options->is_fragile, remarks, error);
    th_interrupts_wait();
    if (live_pool && cached)
        th_cached_run_start(cached, th_live_pool_model(live_pool), run, remarks);
    flush_remarks(remarks);
    if (live_pool) {
        result = th_run(run, error);
        th_console_clear_progress(run->data);
        th_live_pool_stop(live_pool);
    }

    if (live_pool && cached)
        th_cached_run_finish(cached, &options->binding, result != NULL, options->explains ? run->data : NULL);
    if (!result && *run->interrupted)
        blame_interruption(error);
    bool succeeded = result && th_deliver(run->data, bindings, run->hosts, result, error);
    if (run->trace)
        th_recording_finish(run->trace, bindings, result, *error);
    if (succeeded && run->checkpoint)
        th_checkpoint_finish(run->checkpoint);
    else if (live_pool && run->checkpoint)
        offer_resumption(*error, run->checkpoint->directory);
    if (saver.outcome)
        th_add_to_error(*error, "%s", saver.outcome);
    /* The standard output has had its one JSON object. */
    if (!succeeded && ((ThConsole *)run->data)->has_reported) {
        fprintf(stderr, "%s\n", (*error)->message);
        (*error)->message[0] = '\0';
    }
    return succeeded;
}

static bool run(const ThCommand *command, char ***arguments, GError **error)
{
    g_auto(Options) options = {.pool = TH_NO_POOL_CHOICE};
    const char *path = parse_options(command, arguments, &options, error);
    ThConsole console = th_console_new(options.json, options.quiet);
    ThRunOptions run = {.explain_backtrace = th_explain_backtrace,
                        .read_numbers = th_read_script_numbers,
                        .interrupted = th_catch_interrupts(options.json),
                        .print = th_console_print,
                        .warn = th_console_warn,
                        .progress = th_console_progress,
                        .data = &console};
    bool has_checkpoint = options.checkpoint || options.resume;
    g_autofree char *program_text = NULL;

    g_autoptr(ThPool) pool =
        path && check_options(&options, &run, error) ? th_pool_choose(&options.pool, error) : NULL;
    g_autoptr(ThPlan) plan =
        pool ? th_command_load(path, options.trace || has_checkpoint ? &program_text : NULL, error) : NULL;
    g_autoptr(ThBindings) bindings =
        plan && check_probes(plan, options.probes, error) ? th_bind(plan, &options.binding, error) : NULL;
    g_auto(ThProgramFiles) files = {0};
    g_autoptr(GString) remarks = g_string_new(NULL);
    g_autoptr(ThResultCache) cache =
        bindings && options.cache ? th_result_cache_open(options.cache, true, error) : NULL;
    ThPurpose purpose =
        (options.debug ? TH_DEPLOY_TO_DEBUG : TH_DEPLOY_TO_RUN) | (cache ? TH_DEPLOY_TO_REUSE : 0);
    g_autoptr(ThDeployment) deployment =
        bindings && !*error && th_program_files_read(&files, plan, has_checkpoint, error)
            ? th_deploy(pool, plan, purpose, remarks, error)
            : NULL;
    if (!deployment)
        return false;
    bool can_run = th_deployment_review(deployment, remarks, error);
    flush_remarks(remarks);
    g_autoptr(ThCheckpoint) checkpoint =
        can_run && has_checkpoint
            ? open_checkpoint(&options, program_text, bindings, &files, deployment, error)
            : NULL;
    g_autofree char *contents =
        !*error && th_plan_has_contents(plan) ? th_deployment_make_directory(deployment, error) : NULL;
    if (*error)
        return false;

    g_autofree char *pool_text = th_pool_to_string(pool);
    run.plan = plan;
    run.parameters = bindings->parameters;
    run.inputs = bindings->inputs;
    run.output_files = bindings->destinations.streams;
    run.setups = bindings->setups;
    run.files = &files;
    run.contents = contents;
    run.checkpoint = checkpoint;
    run.program_text = program_text;
    run.pool_text = pool_text;
    return run_on_hosts(&options, run, deployment, bindings, cache, error);
}

const ThCommand th_run_command = {"run", N_("Build a program if need be, and run it"), run};
