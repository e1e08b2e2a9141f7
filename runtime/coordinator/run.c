/* The coordinator's loop, and a run's life: an attempt on each set of hosts, until one ends it. */
#include "coordinator/recovery/recovery.h"
#include "coordinator/unfold/sections.h"

#include <glib/gi18n.h>
#include <unistd.h>

#define PROGRESS_NANOSECONDS INT64_C(100000000)
#define COLLECTING_TASKS 32
/* A turn may leave work for the next, but no further. */
#define MOST_IDLE_TURNS 3

typedef struct {
    ThRun *run;
    char *message;
    const ThTask *call;
} Failure;

static void free_failure(void *data)
{
    g_free(((Failure *)data)->message);
    g_free(data);
}

static void set_error(ThRun *run, ThErrorCode code, const char *message)
{
    if (!run->error)
        run->error = g_error_new_literal(TH_ERROR, (int)code, message);
}

static void confirm_failure(void *data)
{
    Failure *failure = data;

    if (!failure->run->error)
        failure->run->failed_call = failure->call;
    set_error(failure->run, TH_ERROR_FAILED, failure->message);
}

/* A step that ran ahead may have failed only because one before it will. So a failure stops the unfolding,
 * but it is the run's only once all the steps before it have finished. */
static void add_failure(ThRun *run, const ThOrigin *origin, char *message, const ThTask *call)
{
    g_autofree char *step = th_step_describe(origin->step, origin->indices);
    g_autofree char *callers = th_invocation_describe(origin->invocation);
    g_autofree char *own = g_strdup_printf(_("%s:%d: error: %s: %s"), origin->step->owner->graph->path,
                                           origin->step->line, step, message);
    Failure *failure = g_new(Failure, 1);

    *failure = (Failure){run, g_strconcat(own, callers, NULL), call};
    g_free(message);
    g_ptr_array_add(run->failures, failure);
    if (th_event_has_happened(origin->after))
        confirm_failure(failure);
    else
        th_event_watch(&run->events, origin->after, confirm_failure, failure);
}

void th_run_fail_step(ThRun *run, const ThOrigin *origin, char *message)
{
    add_failure(run, origin, message, NULL);
}

void th_run_fail_call(const ThTask *task, char *message)
{
    add_failure(task->run, &task->origin, message, task);
}

void th_run_fail(ThRun *run, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *cause = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = g_strdup_printf(_("%s: error: %s"), run->options->plan->path, cause);
    set_error(run, run->start > 0 ? TH_ERROR_FAILED : TH_ERROR_REFUSED, message);
}

void th_run_warn(ThRun *run, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    run->options->warn(message, run->options->data);
}

void th_run_tick(ThRun *run)
{
    int64_t now = th_nanoseconds();

    if (*run->options->interrupted)
        set_error(run, TH_ERROR_INTERRUPTED, _("interrupted"));
    if (run->control && !run->ended)
        th_control_listen(run->control);
    if (run->tracer)
        th_tracer_tick(run, now);
    if (run->start == 0 || run->ended || !run->options->progress ||
        now - run->last_progress < PROGRESS_NANOSECONDS)
        return;
    run->last_progress = now;
    run->statistics.seconds = (double)(now - run->start) / 1e9;
    run->options->progress(&run->statistics, run->options->data);
}

static void start_trace(ThRun *run)
{
    if (!run->lineage) {
        TH_TRACE(run->tracer->writer, TH_RECORD_START, g_get_real_time());
        run->lineage = th_lineage_new(run->tracer->writer, run->options->plan->has_ordinary_calls);
    }
    run->registry.lineage = run->lineage;
    if (!run->options->is_controlled || !th_run_goes_on(run))
        return;
    if (!run->control)
        run->control = th_control_new(run, STDIN_FILENO);
    th_control_brief_hosts(run->control);
    th_control_listen(run->control);
}

/* Called when there is nothing to do but wait. If no host owes an answer either, that would be for ever. */
static void await_news(ThRun *run, int *n_idle_turns)
{
    bool is_owed = run->dispatcher.n_at_hosts > 0 || (run->recovery && run->recovery->filings.head);

    *n_idle_turns = is_owed ? 0 : *n_idle_turns + 1;
    if (*n_idle_turns > MOST_IDLE_TURNS)
        th_run_fail(run, _("the run is stuck: it has not finished, but nothing is running and nothing can "
                           "start. This is a fault of Thence's, or of the checkpoint that it resumed."));
    th_run_hear(run, is_owed);
}

static void run_graph(ThRun *run)
{
    int n_idle_turns = 0;

    while (th_run_goes_on(run)) {
        /* Dispatching may finish built-in tasks, and so let the unfolding go on. */
        th_dispatch(run);
        bool unfolded = th_unfolder_advance(run);
        if (unfolded)
            th_dispatch(run);
        if (run->unfolder.finished && th_event_has_happened(run->unfolder.end) && run->failures->len == 0)
            break;
        unfolded |= run->recovery && th_recovery_tend(run);
        if (!unfolded && th_run_goes_on(run)) {
            await_news(run, &n_idle_turns);
        } else {
            n_idle_turns = 0;
            th_run_hear(run, false);
        }
    }
}

static void execute(ThRun *run, bool has_results)
{
    if (!has_results)
        th_unfolder_start(run);
    if (run->start == 0)
        run->start = run->last_progress = th_nanoseconds();
    if (!has_results)
        run_graph(run);
    /* Collecting the outputs is no part of the program. */
    run->registry.lineage = NULL;
    run->ended = run->error || !run->must_restart;
    int64_t elapsed = th_nanoseconds() - run->start;
    run->statistics.seconds = (double)elapsed / 1e9;
    if (run->tracer && run->ended)
        TH_TRACE(run->tracer->writer, TH_RECORD_FINISHED, elapsed);
}

static void drain(ThRun *run, int n_tasks)
{
    int n_idle_turns = 0;

    for (th_dispatch(run); th_run_goes_on(run) && run->n_tasks > n_tasks; th_dispatch(run))
        await_news(run, &n_idle_turns);
}

static ThArray *collect(ThRun *run, ThVariable *variable)
{
    const ThDeclaration *arg = variable->declaration;
    ThOrigin origin = {.step = arg->making};
    ThView view = th_box_view(variable->whole, variable->rank, false);
    g_autoptr(GError) error = NULL;
    ThArray *array = th_array_new(arg->type, view.rank, view.extents, false, &error);
    int64_t tiling[TH_MAX_RANK];
    ThSpan slab[TH_MAX_RANK];

    if (!array)
        th_run_fail_step(run, &origin, g_strdup(error->message));
    if (!array || th_view_count(&view) == 0)
        return array;

    th_box_tiling(tiling, variable->whole, view.rank, false, TH_SLAB_VOLUME);
    th_box_tile_at(slab, variable->whole, variable->whole, view.rank, tiling);
    do {
        size_t offset = (size_t)th_box_offset(variable->whole, slab, view.strides, view.rank);
        th_section_collect(run, &origin, variable, slab, array->data + offset * th_type_size(arg->type));
        drain(run, COLLECTING_TASKS);
    } while (th_run_goes_on(run) && th_box_next_tile(slab, variable->whole, view.rank, tiling));
    return array;
}

static GPtrArray *collect_outputs(ThRun *run)
{
    const ThPlan *plan = run->options->plan;
    GPtrArray *outputs = g_ptr_array_new_with_free_func((GDestroyNotify)th_array_free);

    for (int i = 0; i < plan->n_args && th_run_goes_on(run); i++)
        g_ptr_array_add(outputs,
                        plan->args[i].intent == TH_INTENT_IN ? NULL : collect(run, th_unfolder_arg(run, i)));
    drain(run, 0);
    return outputs;
}

static void attempt(ThRun *run, ThRunResult *result)
{
    const ThCheckpoint *checkpoint = run->options->checkpoint;
    bool has_results = checkpoint && th_checkpoint_has_results(checkpoint);

    th_run_start_hosts(run);
    if (run->tracer)
        start_trace(run);
    if (th_run_goes_on(run))
        execute(run, has_results);
    if (!th_run_goes_on(run))
        return;
    result->outputs =
        has_results ? th_checkpoint_results(checkpoint, run->options->plan) : collect_outputs(run);
    if (!result->outputs)
        th_run_fail(run, _("the checkpoint does not fit the program"));
}

static void save_results(ThRun *run, const GPtrArray *outputs)
{
    ThCheckpoint *checkpoint = run->options->checkpoint;
    int cause = th_checkpoint_has_results(checkpoint) ? 0 : th_checkpoint_save_results(checkpoint, outputs);

    if (cause != 0)
        th_run_warn(run, _("the results cannot be kept in the checkpoint in %s: %s"), checkpoint->directory,
                    g_strerror(cause));
}

static void init_attempt(ThRun *run)
{
    run->ended = run->must_restart = false;
    run->n_tasks_here = run->n_journalled = run->statistics.n_running = 0;
    run->unfolder = (ThUnfolder){.most_pending = run->recovery ? th_recovery_window(run) : G_MAXINT};
    th_events_init(&run->events);
    th_dispatcher_init(run);
}

static void clear_attempt(ThRun *run)
{
    th_unfolder_clear(run);
    for (guint ticket = 0; ticket < run->tasks->len; ticket++) {
        ThTask *task = run->tasks->pdata[ticket];
        if (task->run)
            th_task_free(task);
    }
    g_ptr_array_set_size(run->failures, 0);
    th_dispatcher_clear(run);
    th_events_clear(&run->events);
    for (int host = 0; host < run->options->n_hosts; host++)
        run->registry.orders[host].length = 0;
}

void th_run_init(ThRun *run, const ThRunOptions *options)
{
    *run = (ThRun){
        .options = options,
        .link = options->link,
        .host_states = g_new0(ThHostState, options->n_hosts),
        .statistics = {.n_hosts = options->n_hosts,
                       .hosts = g_new0(ThHostStatistics, options->n_hosts),
                       .losses = g_array_new(FALSE, FALSE, sizeof(ThLoss))},
        .registry.orders = g_new0(ThWriter, options->n_hosts),
        .registry.addressed = th_host_set_new(options->n_hosts),
        .tasks = g_ptr_array_new_with_free_func(g_free),
        .failures = g_ptr_array_new_with_free_func(free_failure),
        .impure_routines = g_hash_table_new(NULL, NULL),
    };
    for (int host = 0; host < options->n_hosts; host++)
        run->n_slots += options->hosts[host].slots;
    if (options->trace)
        run->tracer = th_tracer_new(run);
    if (options->checkpoint || options->restarter)
        run->recovery = th_recovery_new(run);
    init_attempt(run);
}

void th_run_clear(ThRun *run)
{
    clear_attempt(run);
    if (run->recovery)
        th_recovery_free(run);
    g_ptr_array_unref(run->tasks);
    g_ptr_array_unref(run->failures);
    g_hash_table_unref(run->impure_routines);
    g_clear_pointer(&run->control, th_control_free);
    g_clear_pointer(&run->lineage, th_lineage_free);
    g_clear_pointer(&run->tracer, th_tracer_free);
    for (int host = 0; host < run->options->n_hosts; host++)
        th_writer_clear(&run->registry.orders[host]);
    g_free(run->registry.orders);
    th_host_set_clear(&run->registry.addressed);
    g_free(run->host_states);
}

ThRunResult *th_run(const ThRunOptions *options, GError **error)
{
    g_autoptr(ThRunResult) result = g_new0(ThRunResult, 1);
    ThRun run;

    if (options->trace)
        th_trace_program(options);
    th_run_init(&run, options);
    attempt(&run, result);
    while (!run.error && run.must_restart && th_recovery_restart(&run)) {
        clear_attempt(&run);
        g_clear_pointer(&result->outputs, g_ptr_array_unref);
        init_attempt(&run);
        th_recovery_roll_back(&run);
        attempt(&run, result);
    }
    run.ended = true;
    if (options->checkpoint && run.link)
        th_recovery_wind_up(&run);
    if (run.failed_call && options->save_call && run.link)
        th_salvage_call(&run, run.failed_call);
    th_run_stop_hosts(&run);
    result->statistics = run.statistics;
    th_run_clear(&run);
    if (options->checkpoint && !run.error)
        save_results(&run, result->outputs);

    if (run.error) {
        g_propagate_error(error, run.error);
        return NULL;
    }
    return g_steal_pointer(&result);
}

void th_run_result_free(ThRunResult *result)
{
    g_free(result->statistics.hosts);
    g_array_unref(result->statistics.losses);
    g_clear_pointer(&result->outputs, g_ptr_array_unref);
    g_free(result);
}
