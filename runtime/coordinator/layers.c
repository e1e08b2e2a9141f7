/* Making a run's layers, and the hooks by which each tells those above it. */
#include "coordinator/layers.h"

#include "coordinator/hosts/downloads.h"
#include "coordinator/hosts/file-pieces.h"
#include "coordinator/reports.h"
#include "coordinator/schedule/estimates.h"
#include "coordinator/tasks/probes.h"

#include <glib/gi18n.h>

#define PROGRESS_NANOSECONDS INT64_C(100000000)

static void on_call_submitted(ThTask *task, void *data)
{
    ThRun *run = data;

    if (run->recovery)
        th_journal_consult(&run->recovery->journal, task);
    th_task_classify(task);
    if (run->reuse)
        th_reuse_consider(run->reuse, task);
}

static void on_task_ready(ThTask *task, void *data)
{
    ThRun *run = data;

    if (task->awaits_lookup)
        th_reuse_reconsider(run->reuse, task);
    else
        th_dispatch_reconsider(&run->dispatcher, task);
}

static char *replay_call(ThTask *task, void *run)
{
    return th_journal_replay(&((ThRun *)run)->recovery->journal, task);
}

static void on_piece_finalised(ThPiece *piece, void *run)
{
    th_write_final_piece(&((ThRun *)run)->hosts, piece);
}

static bool admit_local_call(ThTask *task, void *run)
{
    return th_journal_begin_local(&((ThRun *)run)->recovery->journal, task);
}

static void on_message(int host, ThReader *message, void *run)
{
    th_take_reports(run, host, message);
}

static void tell_progress(ThRun *run, int64_t now)
{
    ThStatistics statistics = run->hosts.statistics;

    run->last_progress = now;
    statistics.seconds = (double)(now - run->status.start) / 1e9;
    statistics.n_running = run->dispatcher.n_running;
    run->options->progress(&statistics, run->options->data);
}

static void on_tick(int64_t now, void *data)
{
    ThRun *run = data;

    if (*run->options->interrupted)
        th_status_set_error(&run->status, TH_ERROR_INTERRUPTED, _("interrupted"));
    if (run->status.has_ended)
        return;
    if (run->control)
        th_control_listen(run->control);
    if (run->status.start > 0 && run->options->progress &&
        now - MAX(run->last_progress, run->status.start) >= PROGRESS_NANOSECONDS)
        tell_progress(run, now);
}

static void init_attempt(ThRun *run)
{
    th_dispatcher_init(&run->dispatcher, &run->tasks, &run->hosts, admit_local_call, run);
    th_unfolder_init(&run->unfolder, &run->tasks, &run->hosts);
    run->reuse = run->options->reuse ? th_reuse_new(&run->dispatcher) : NULL;
    run->membership = run->options->supplier ? th_membership_new(&run->dispatcher) : NULL;
}

static void clear_attempt(ThRun *run)
{
    g_clear_pointer(&run->membership, th_membership_free);
    g_clear_pointer(&run->reuse, th_reuse_free);
    th_abandon_downloads(&run->hosts, NULL);
    th_unfolder_clear(&run->unfolder);
    th_task_table_empty(&run->tasks);
    th_dispatcher_clear(&run->dispatcher);
    for (int host = 0; host < run->options->n_hosts; host++)
        th_drop_orders(&run->registry, host);
}

void th_run_init(ThRun *run, const ThRunOptions *options)
{
    *run = (ThRun){options, {options}, .impure_routines = g_hash_table_new(NULL, NULL)};
    th_piece_registry_init(&run->registry, options->n_hosts);
    run->registry.pieces = options->supplier ? g_hash_table_new(NULL, NULL) : NULL;
    if (options->trace)
        run->tracer = th_tracer_new(&run->status, options->costs->speeds);
    for (char *const *probe = options->probes; run->tracer && probe && *probe; probe++)
        g_free(th_set_probe(run->tracer, *probe, true));
    th_task_table_init(&run->tasks, &run->status, &run->registry, run->tracer,
                       (ThTaskHooks){on_call_submitted, on_task_ready, replay_call, on_piece_finalised, run});
    th_hosts_init(&run->hosts, &run->status, &run->tasks, (ThHostHooks){on_message, on_tick, run});
    init_attempt(run);
    th_piece_saver_init(&run->saver, &run->hosts);
    if (options->checkpoint || options->restarter)
        run->recovery = th_recovery_new(&run->unfolder, &run->dispatcher, &run->saver);
}

void th_run_empty(ThRun *run)
{
    clear_attempt(run);
    th_status_begin_again(&run->status);
    init_attempt(run);
}

void th_run_clear(ThRun *run)
{
    clear_attempt(run);
    g_clear_pointer(&run->control, th_control_free);
    g_clear_pointer(&run->recovery, th_recovery_free);
    th_piece_saver_abandon(&run->saver);
    th_hosts_clear(&run->hosts);
    th_task_table_clear(&run->tasks);
    g_clear_pointer(&run->tracer, th_tracer_free);
    g_clear_pointer(&run->registry.pieces, g_hash_table_unref);
    th_piece_registry_clear(&run->registry);
    g_hash_table_unref(run->impure_routines);
    g_free(run->collected);
}
