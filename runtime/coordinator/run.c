/* The coordinator's loop, and a run's life from the agents' set-up to their stop. */
#include "coordinator/sections.h"

#include "protocol/clock.h"

#include <glib/gi18n.h>
#include <unistd.h>

#define TICK_MILLISECONDS 100
/* For those who watch the trace, or give commands. */
#define TRACED_TICK_MILLISECONDS 20
#define FIRST_PINGS 4
#define MESSAGES_PER_TURN 32
/* After a failure, how long idle workers get to flush their files. */
#define GRACE_NANOSECONDS INT64_C(2000000000)
#define COLLECTING_TASKS 32

typedef struct {
    ThRun *run;
    char *message;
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
    set_error(failure->run, TH_ERROR_FAILED, failure->message);
}

/* A step that ran ahead may have failed only because one before it will. So a failure stops the unfolding,
 * but it is the run's only once all the steps before it have finished. */
void th_run_fail_step(ThRun *run, const ThOrigin *origin, char *message)
{
    g_autofree char *step = th_step_describe(origin->step, origin->indices);
    Failure *failure = g_new(Failure, 1);

    *failure = (Failure){run, g_strdup_printf(_("%s:%d: error: %s: %s"), run->options->plan->path,
                                              origin->step->line, step, message)};
    g_free(message);
    g_ptr_array_add(run->failures, failure);
    if (th_event_has_happened(origin->after))
        confirm_failure(failure);
    else
        th_event_watch(&run->events, origin->after, confirm_failure, failure);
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

int th_run_count_workers(const ThRun *run, int host)
{
    const ThRunOptions *options = run->options;
    int slots = options->hosts[host].slots;

    return slots + (slots == 0 || (host == 0 && !options->serial && options->plan->has_local_calls));
}

static void lose_host(ThRun *run, int host)
{
    if (host < 0)
        th_run_fail(run, _("the PVM daemon on this machine has gone"));
    else
        th_run_fail(run, _("host '%s' was lost"), run->options->hosts[host].name);
    for (int i = 0; i < run->options->n_hosts; i++) {
        if (host >= 0 && i != host)
            continue;
        if (run->tracer && run->host_states[i] != TH_HOST_STOPPED)
            th_tracer_lose_host(run, i);
        run->host_states[i] = TH_HOST_STOPPED;
    }
}

static void tick(ThRun *run)
{
    int64_t now = th_nanoseconds();

    if (*run->options->interrupted)
        set_error(run, TH_ERROR_INTERRUPTED, _("interrupted"));
    if (run->control && !run->ended)
        th_control_listen(run->control);
    if (run->tracer)
        th_tracer_tick(run, now);
    if (run->start == 0 || run->ended || !run->options->progress ||
        now - run->last_progress < TICK_MILLISECONDS * INT64_C(1000000))
        return;
    run->last_progress = now;
    run->statistics.seconds = (double)(now - run->start) / 1e9;
    run->options->progress(&run->statistics, run->options->data);
}

static void hear_hosts(ThRun *run, bool wait)
{
    ThLink *link = run->options->link;
    ThLinkStatus status = TH_LINK_MESSAGE;
    int n_messages = 0;
    ThReader message;
    int host;

    while (n_messages < MESSAGES_PER_TURN &&
           (status = link->receive(link, &host, &message)) == TH_LINK_MESSAGE) {
        th_take_reports(run, host, &message);
        n_messages++;
    }
    if (status == TH_LINK_LOST)
        lose_host(run, host);

    if (wait && n_messages == 0) {
        struct pollfd descriptors[TH_MAX_LINK_DESCRIPTORS];
        int patience = run->tracer ? TRACED_TICK_MILLISECONDS : TICK_MILLISECONDS;
        poll(descriptors, (nfds_t)link->descriptors(link, descriptors),
             status == TH_LINK_LOST ? 1 : patience);
    }
    tick(run);
}

static bool all_hosts_reach(const ThRun *run, ThHostState state)
{
    for (int host = 0; host < run->options->n_hosts; host++) {
        if (run->host_states[host] < state)
            return false;
    }
    return true;
}

static void start_hosts(ThRun *run)
{
    for (int host = 0; host < run->options->n_hosts; host++)
        th_order_setup(run, host);
    th_orders_flush(run, 0);
    while (!run->error && !all_hosts_reach(run, TH_HOST_READY))
        hear_hosts(run, true);
}

static void start_trace(ThRun *run)
{
    for (int i = 0; i < FIRST_PINGS && !run->error; i++) {
        th_tracer_ping(run);
        while (!run->error && run->tracer->n_pings > 0)
            hear_hosts(run, true);
    }
    TH_TRACE(run->tracer->writer, TH_RECORD_START, g_get_real_time());
    run->ledger.lineage = th_lineage_new(run->tracer->writer, run->options->plan->has_ordinary_calls);
    if (run->options->is_controlled && !run->error) {
        run->control = th_control_new(run, STDIN_FILENO);
        th_control_listen(run->control);
    }
}

static void execute(ThRun *run)
{
    th_unfolder_start(run);
    run->start = run->last_progress = th_nanoseconds();

    while (!run->error) {
        /* Dispatching may finish chores, and so let the unfolding go on. */
        th_dispatch(run);
        bool unfolded = th_unfolder_advance(run);
        if (unfolded)
            th_dispatch(run);
        if (run->unfolder.finished && th_event_has_happened(run->unfolder.end) && run->failures->len == 0)
            break;
        hear_hosts(run, !unfolded && !run->error);
    }
    run->ended = true;
    int64_t elapsed = th_nanoseconds() - run->start;
    run->statistics.seconds = (double)elapsed / 1e9;
    /* Collecting the outputs is no part of the program. */
    g_clear_pointer(&run->ledger.lineage, th_lineage_free);
    if (run->tracer)
        TH_TRACE(run->tracer->writer, TH_RECORD_FINISHED, elapsed);
}

static void drain(ThRun *run, int n_tasks)
{
    for (th_dispatch(run); !run->error && run->n_tasks > n_tasks; th_dispatch(run))
        hear_hosts(run, true);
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
    } while (!run->error && th_box_next_tile(slab, variable->whole, view.rank, tiling));
    return array;
}

static GPtrArray *collect_outputs(ThRun *run)
{
    const ThPlan *plan = run->options->plan;
    GPtrArray *outputs = g_ptr_array_new_with_free_func((GDestroyNotify)th_array_free);

    for (int i = 0; i < plan->n_args && !run->error; i++)
        g_ptr_array_add(outputs,
                        plan->args[i].intent == TH_INTENT_IN ? NULL : collect(run, th_unfolder_arg(run, i)));
    drain(run, 0);
    return outputs;
}

static void stop_hosts(ThRun *run)
{
    int64_t deadline = th_nanoseconds() + GRACE_NANOSECONDS;

    run->ended = true;
    for (int host = 0; host < run->options->n_hosts; host++) {
        run->ledger.orders[host].length = 0;
        if (run->host_states[host] == TH_HOST_READY)
            TH_PUT_RECORD(&run->ledger.orders[host], TH_ORDER_STOP);
        else
            run->host_states[host] = TH_HOST_STOPPED;
    }
    th_orders_flush(run, 0);
    while (!all_hosts_reach(run, TH_HOST_STOPPED) && (!run->error || th_nanoseconds() < deadline))
        hear_hosts(run, true);
}

static void init_run(ThRun *run, const ThRunOptions *options)
{
    *run = (ThRun){
        .options = options,
        .host_states = g_new0(ThHostState, options->n_hosts),
        .statistics = {.n_hosts = options->n_hosts, .hosts = g_new0(ThHostStatistics, options->n_hosts)},
        .ledger.orders = g_new0(ThWriter, options->n_hosts),
        .tasks = g_ptr_array_new_with_free_func(g_free),
        .failures = g_ptr_array_new_with_free_func(free_failure),
    };
    for (int host = 0; host < options->n_hosts; host++)
        run->n_slots += options->hosts[host].slots;
    th_events_init(&run->events);
    th_dispatcher_init(run);
    if (options->trace)
        run->tracer = th_tracer_new(run);
}

static void clear_run(ThRun *run)
{
    th_unfolder_clear(run);
    for (guint ticket = 0; ticket < run->tasks->len; ticket++) {
        ThTask *task = run->tasks->pdata[ticket];
        if (task->run)
            th_task_free(task);
    }
    g_ptr_array_unref(run->tasks);
    g_ptr_array_unref(run->failures);
    th_dispatcher_clear(run);
    g_clear_pointer(&run->control, th_control_free);
    g_clear_pointer(&run->ledger.lineage, th_lineage_free);
    g_clear_pointer(&run->tracer, th_tracer_free);
    th_events_clear(&run->events);
    for (int host = 0; host < run->options->n_hosts; host++)
        th_writer_clear(&run->ledger.orders[host]);
    g_free(run->ledger.orders);
    g_free(run->host_states);
}

ThRunResult *th_run(const ThRunOptions *options, GError **error)
{
    g_autoptr(ThRunResult) result = g_new0(ThRunResult, 1);
    ThRun run;

    init_run(&run, options);
    start_hosts(&run);
    if (run.tracer)
        start_trace(&run);
    if (!run.error)
        execute(&run);
    if (!run.error)
        result->outputs = collect_outputs(&run);
    stop_hosts(&run);
    result->statistics = run.statistics;
    clear_run(&run);

    if (run.error) {
        g_propagate_error(error, run.error);
        return NULL;
    }
    return g_steal_pointer(&result);
}

void th_run_result_free(ThRunResult *result)
{
    g_free(result->statistics.hosts);
    g_clear_pointer(&result->outputs, g_ptr_array_unref);
    g_free(result);
}
