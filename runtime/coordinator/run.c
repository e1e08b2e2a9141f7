/* The coordinator's loop, and a run's life: an attempt on each set of hosts, until one ends it. */
#include "coordinator/run.h"

#include "coordinator/layers.h"
#include "coordinator/recovery/failed-call.h"
#include "coordinator/recovery/saved-values.h"
#include "coordinator/tracing/records.h"
#include "coordinator/unfold/sections.h"

#include <glib/gi18n.h>
#include <unistd.h>

#define COLLECTING_TASKS 32
#define COLLECTED_BYTES ((int64_t)4 << 20)
/* A turn may leave work for the next, but no further. */
#define MOST_IDLE_TURNS 3

static bool goes_on(const ThRun *run)
{
    return th_status_goes_on(&run->status);
}

static void start_trace(ThRun *run)
{
    th_tracer_start(run->tracer);
    th_piece_registry_trace(&run->registry, run->tracer->lineage);
    if (!run->options->is_controlled || !goes_on(run))
        return;
    if (!run->control)
        run->control = th_control_new(&run->hosts, &run->tasks, STDIN_FILENO);
    th_control_brief_hosts(run->control);
    th_control_listen(run->control);
}

/* Called when there is nothing to do but wait. If no host owes an answer either, that would be for ever. */
static void await_reports(ThRun *run, int *n_idle_turns)
{
    if (run->reuse && th_reuse_advance(run->reuse)) {
        *n_idle_turns = 0;
        th_hosts_hear(&run->hosts, false);
        return;
    }
    bool is_owed = run->dispatcher.n_at_hosts > 0 || g_hash_table_size(run->hosts.downloads) > 0 ||
                   (run->membership && th_membership_is_awaited(run->membership));

    *n_idle_turns = is_owed ? 0 : *n_idle_turns + 1;
    if (*n_idle_turns > MOST_IDLE_TURNS && run->tasks.n_abandoned > 0 &&
        th_unfolder_write_off(&run->unfolder))
        *n_idle_turns = 0;
    else if (*n_idle_turns > MOST_IDLE_TURNS && run->tasks.n_abandoned > 0)
        th_status_fail(&run->status,
                       ngettext("%d call failed, and what depends on it has not run",
                                "%d calls failed, and what depends on them has not run",
                                (unsigned long)run->tasks.n_abandoned),
                       run->tasks.n_abandoned);
    else if (*n_idle_turns > MOST_IDLE_TURNS)
        th_status_fail(&run->status,
                       _("the run is stuck: it has not finished, but nothing is running and nothing can "
                         "start. This is a fault of Thence's, or of the checkpoint that it resumed."));
    th_hosts_hear(&run->hosts, is_owed);
}

static void free_unused_values(ThRun *run)
{
    th_unfolder_mark(&run->unfolder);
    if (run->recovery)
        th_mark_saved_values(run->recovery->checkpoint->state_file);
    th_interned_sweep();
}

static void run_graph(ThRun *run)
{
    int n_idle_turns = 0;

    while (goes_on(run)) {
        if (th_interned_are_many())
            free_unused_values(run);
        if (run->membership)
            th_membership_advance(run->membership, run->control);
        run->unfolder.is_replaying = run->recovery && th_recovery_is_replaying(run->recovery);
        bool has_reused = run->reuse && th_reuse_advance(run->reuse);
        /* Dispatching may finish built-in tasks, and so let the unfolding go on. */
        th_dispatch(&run->dispatcher);
        bool unfolded = th_unfolder_advance(&run->unfolder);
        if (unfolded)
            th_dispatch(&run->dispatcher);
        if (run->unfolder.finished && th_event_has_happened(run->unfolder.end) &&
            run->tasks.failures->len == 0)
            break;
        unfolded |= has_reused | (run->recovery && th_recovery_advance(run->recovery));
        if (!unfolded && goes_on(run)) {
            await_reports(run, &n_idle_turns);
        } else {
            n_idle_turns = 0;
            th_hosts_hear(&run->hosts, false);
        }
    }
}

/* Returns the seconds from the run's start. */
static double execute(ThRun *run, bool has_results)
{
    if (run->recovery)
        th_checkpoint_get_failures(run->recovery->checkpoint, run->options->plan, run->tasks.taken);
    if (!has_results && !(run->recovery && th_recovery_restore(run->recovery)))
        th_unfolder_start(&run->unfolder);
    th_status_start(&run->status);
    if (!has_results)
        run_graph(run);
    /* Collecting the outputs is no part of the program. */
    th_piece_registry_trace(&run->registry, NULL);
    if (run->status.error || !run->status.must_restart)
        th_status_end(&run->status);
    int64_t elapsed = th_nanoseconds() - run->status.start;
    if (run->tracer && run->status.has_ended)
        th_record_finished(run->tracer->writer, elapsed);
    return (double)elapsed / 1e9;
}

static void drain(ThRun *run, int n_tasks)
{
    int n_idle_turns = 0;

    for (th_dispatch(&run->dispatcher);
         goes_on(run) && run->tasks.count + (int)g_hash_table_size(run->hosts.downloads) > n_tasks;
         th_dispatch(&run->dispatcher))
        await_reports(run, &n_idle_turns);
}

static bool is_in_file(const ThVariable *variable, const ThSpan *slab)
{
    TH_FOR_OVERLAPS (ThMapping, mapping, &variable->pieces, slab) {
        if (!(mapping->piece->flags & TH_PIECE_FILED) || mapping->piece->file != variable->file)
            return false;
    }
    return !th_box_tree_next(&variable->pages.tree, NULL, slab);
}

/* Writes what is not in its file yet. */
static ThArray *complete_file(ThRun *run, ThVariable *variable)
{
    ThOrigin origin = {.step = variable->declaration->making};
    int64_t size = (int64_t)th_type_size(variable->file->type);
    GError *error = NULL;

    drain(run, 0);
    TH_FOR_SLABS (slabs, variable->whole, variable->rank, false, COLLECTED_BYTES / size) {
        if (!goes_on(run) || is_in_file(variable, slabs.slab))
            continue;
        run->collected = run->collected ? run->collected : g_malloc(COLLECTED_BYTES);
        th_section_collect(&run->tasks, &origin, variable, slabs.slab, run->collected);
        drain(run, 0);
        if (goes_on(run) && !th_array_file_write(variable->file, slabs.slab, run->collected, &error))
            th_status_fail_with(&run->status, g_steal_pointer(&error));
    }
    return th_array_new_in_file(th_array_file_ref(variable->file));
}

static ThArray *collect(ThRun *run, ThVariable *variable)
{
    if (variable->file)
        return complete_file(run, variable);
    const ThDeclaration *arg = variable->declaration;
    ThOrigin origin = {.step = arg->making};
    ThView view = th_box_view(variable->whole, variable->rank, false);
    g_autoptr(GError) error = NULL;
    ThArray *array = th_array_new(arg->type, view.rank, view.extents, false, &error);
    int64_t tiling[TH_MAX_RANK];
    ThSpan slab[TH_MAX_RANK];

    if (!array)
        th_fail_step(&run->tasks, &origin, g_strdup(error->message), NULL);
    if (!array || th_view_count(&view) == 0)
        return array;

    th_box_tiling(tiling, variable->whole, view.rank, false, TH_SLAB_VOLUME);
    th_box_tile_at(slab, variable->whole, variable->whole, view.rank, tiling);
    do {
        size_t offset = (size_t)th_box_offset(variable->whole, slab, view.strides, view.rank);
        th_section_collect(&run->tasks, &origin, variable, slab,
                           array->data + offset * th_type_size(arg->type));
        drain(run, COLLECTING_TASKS);
    } while (goes_on(run) && th_box_next_tile(slab, variable->whole, view.rank, tiling));
    return array;
}

static GPtrArray *collect_outputs(ThRun *run)
{
    const ThPlan *plan = run->options->plan;
    GPtrArray *outputs = g_ptr_array_new_with_free_func((GDestroyNotify)th_array_free);

    for (int i = 0; i < plan->n_args && goes_on(run); i++)
        g_ptr_array_add(outputs, plan->args[i].intent == TH_INTENT_IN
                                     ? NULL
                                     : collect(run, th_unfolder_arg(&run->unfolder, i)));
    drain(run, 0);
    return outputs;
}

static void attempt(ThRun *run, ThRunResult *result)
{
    const ThCheckpoint *checkpoint = run->options->checkpoint;
    bool has_results = checkpoint && th_checkpoint_has_results(checkpoint);

    th_hosts_start(&run->hosts);
    if (run->tracer)
        start_trace(run);
    if (goes_on(run))
        result->statistics.seconds = execute(run, has_results);
    if (!goes_on(run))
        return;
    result->outputs = has_results
                          ? th_checkpoint_results(checkpoint, run->options->plan, run->options->output_files)
                          : collect_outputs(run);
    if (!result->outputs)
        th_status_fail(&run->status, _("the checkpoint does not fit the program"));
}

static void save_results(const ThStatus *status, const ThRunResult *result)
{
    ThCheckpoint *checkpoint = status->options->checkpoint;
    int cause = th_checkpoint_has_results(checkpoint)
                    ? 0
                    : th_checkpoint_save_results(checkpoint, result->outputs, result->failures);

    if (cause != 0)
        th_status_warn(status, _("the results cannot be kept in the checkpoint in %s: %s"),
                       checkpoint->directory, g_strerror(cause));
}

static ThStatistics copy_statistics(const ThStatistics *statistics, double seconds)
{
    ThStatistics copy = *statistics;

    copy.seconds = seconds;
    copy.hosts = g_memdup2(statistics->hosts, (gsize)statistics->n_hosts * sizeof *statistics->hosts);
    copy.losses = g_array_ref(statistics->losses);
    return copy;
}

ThRunResult *th_run(const ThRunOptions *options, GError **error)
{
    g_autoptr(ThRunResult) result = g_new0(ThRunResult, 1);
    ThRun run;

    if (options->trace)
        th_trace_program(options);
    th_interned_pin_all();
    th_run_init(&run, options);
    attempt(&run, result);
    while (!run.status.error && run.status.must_restart && th_recovery_restart(run.recovery)) {
        th_run_empty(&run);
        g_clear_pointer(&result->outputs, g_ptr_array_unref);
        th_recovery_roll_back(run.recovery);
        attempt(&run, result);
    }
    th_status_end(&run.status);
    if (options->checkpoint && run.hosts.link)
        th_recovery_wind_up(run.recovery);
    if (run.reuse && run.hosts.link)
        th_reuse_wind_up(run.reuse);
    if (run.tasks.failed_call && options->save_call && run.hosts.link)
        th_save_failed_call(&run.saver, run.tasks.failed_call);
    th_hosts_stop(&run.hosts);
    result->statistics = copy_statistics(&run.hosts.statistics, result->statistics.seconds);
    result->failures = run.tasks.taken;
    run.tasks.taken = g_ptr_array_new();
    g_ptr_array_sort(result->failures, th_compare_taken_failures);
    th_list_abandoned_steps(&run.tasks, &run.status.error);
    th_run_clear(&run);
    if (options->checkpoint && !run.status.error)
        save_results(&run.status, result);

    if (run.status.error) {
        g_propagate_error(error, run.status.error);
        return NULL;
    }
    return g_steal_pointer(&result);
}

void th_run_result_free(ThRunResult *result)
{
    g_free(result->statistics.hosts);
    g_array_unref(result->statistics.losses);
    g_clear_pointer(&result->outputs, g_ptr_array_unref);
    g_ptr_array_unref(result->failures);
    g_free(result);
}
