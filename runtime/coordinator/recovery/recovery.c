#include "coordinator/recovery/recovery.h"

#include <glib/gi18n.h>

/* Snapshots are this many times their cost apart, which with the journal's keeps the total under 5%. */
#define SECONDS_PER_COST 40
#define LEAST_INTERVAL 1.0
#define LOOKS_PER_INTERVAL 4
/* Until one has been timed. */
#define BYTES_PER_SECOND 200e6
#define LEAST_SECONDS_AFTER_FAILURE 10

/* A snapshot must wait for all that is unfolded, so long calls get a smaller window. */
#define WINDOW_SECONDS 60
#define LEAST_WINDOW 256
#define LEAST_WINDOW_PER_SLOT 64

/* To win a host back sooner, the run will do this share of its work again. */
#define SHARE_TO_REDO 0.1
#define TASKS_PER_SLOT_WORTH_A_HOST 4
#define MOST_VAIN_LOSSES 12

static void announce_resumption(ThRun *run, const ThSaved *saved)
{
    g_autofree char *call = saved->cut_off ? th_journal_describe(run->options->plan, saved->cut_off) : NULL;
    g_autofree char *change = th_checkpoint_describe_change(saved);

    if (saved->is_finished && saved->results.next)
        th_run_warn(run, _("the checkpoint is of a run that has finished; remove it to start anew"));
    else if (saved->is_finished)
        th_run_warn(run,
                    _("the checkpoint is of a run that has finished, but lacks its results, so its quick "
                      "calls will run again; if what they read has changed, remove it and start anew"));
    if (saved->has_other_sources)
        th_run_warn(run,
                    _("the sources have changed since the checkpoint%s; if calls that had finished would now "
                      "give other results, remove it and start anew"),
                    change);
    if (saved->reader.is_damaged)
        th_run_warn(run, _("the end of the checkpoint is damaged, so the calls that it held will run again"));
    if (call)
        th_run_warn(run, _("the local call of %s was cut off, and will run again"), call);
}

ThRecovery *th_recovery_new(ThRun *run)
{
    ThRecovery *recovery = g_new0(ThRecovery, 1);

    recovery->checkpoint = run->options->checkpoint ? run->options->checkpoint : th_checkpoint_new_private();
    recovery->saved_calls = g_new0(int64_t, run->options->n_hosts);
    recovery->fetches = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    if (recovery->checkpoint->saved)
        announce_resumption(run, recovery->checkpoint->saved);
    return recovery;
}

void th_recovery_free(ThRun *run)
{
    th_filings_abandon(run);
    g_hash_table_unref(run->recovery->fetches);
    g_free(run->recovery->saved_calls);
    th_writer_clear(&run->recovery->key);
    if (!run->options->checkpoint)
        th_checkpoint_free(run->recovery->checkpoint);
    g_clear_pointer(&run->recovery, g_free);
}

static double least_interval(const ThRun *run)
{
    if (run->options->has_interval)
        return MIN(run->options->interval, LEAST_INTERVAL);
    return run->options->timeout > 0 ? MIN(run->options->timeout / 5, LEAST_INTERVAL) : LEAST_INTERVAL;
}

static void start_stretch(ThRecovery *recovery, double now)
{
    recovery->timing.start = now;
    recovery->timing.start_busy = recovery->busy_seconds;
}

/* Sizing the state takes a walk through it, which is itself to cost little. */
static bool is_snapshot_due(ThRun *run, double now)
{
    ThSnapshotTiming *timing = &run->recovery->timing;

    if (run->options->has_interval)
        return now - timing->start >= run->options->interval;
    if (now - timing->start < MAX(least_interval(run), SECONDS_PER_COST * timing->cost))
        return false;
    double growth = (double)MAX(th_snapshot_bytes(run) - timing->bytes, 0);
    timing->next_look += (th_run_seconds(run) - now) * SECONDS_PER_COST * LOOKS_PER_INTERVAL;
    return now - timing->start >= SECONDS_PER_COST * (timing->cost + growth / BYTES_PER_SECOND);
}

/* A snapshot would drop the journal, so it waits until all of that has been replayed. */
static void consider_snapshot(ThRun *run, double now)
{
    ThRecovery *recovery = run->recovery;
    const ThSaved *saved = recovery->checkpoint->saved;

    if (run->unfolder.is_paused || run->unfolder.finished || (saved && g_hash_table_size(saved->calls) > 0) ||
        !(recovery->awaits_host || is_snapshot_due(run, now)))
        return;
    recovery->timing.busy_slots =
        (recovery->busy_seconds - recovery->timing.start_busy) / (now - recovery->timing.start);
    run->unfolder.is_paused = true;
    start_stretch(recovery, now);
}

/* A host can join only a new PVM. That starts after the next snapshot or, if the journal has most of the work
 * and the snapshot is slow to come, as soon as the calls in hand are done. */
static void consider_return(ThRun *run)
{
    ThRecovery *recovery = run->recovery;
    ThHostRestarter *restarter = run->options->restarter;

    if (run->unfolder.finished && run->n_tasks <= TASKS_PER_SLOT_WORTH_A_HOST * run->n_slots)
        return;
    if (recovery->awaits_host)
        run->dispatcher.is_closed |= recovery->unsaved_seconds <= SHARE_TO_REDO * recovery->busy_seconds;
    else
        recovery->awaits_host = restarter->has_returned(restarter);
}

static void sync_journal(ThRun *run, double now)
{
    ThSnapshotTiming *timing = &run->recovery->timing;

    if (now < timing->next_sync)
        return;
    th_state_file_sync(run->recovery->checkpoint->state_file);
    timing->next_sync = now + MAX(LEAST_INTERVAL, (th_run_seconds(run) - now) * SECONDS_PER_COST * 2);
}

static void look_ahead(ThRun *run)
{
    double now = th_run_seconds(run);

    run->recovery->timing.next_look = now + least_interval(run) / LOOKS_PER_INTERVAL;
    if (run->options->restarter && !run->recovery->journal.is_incomplete)
        consider_return(run);
    consider_snapshot(run, now);
    if (run->recovery->timing.start_busy < run->recovery->busy_seconds)
        sync_journal(run, th_run_seconds(run));
    th_journal_check(run);
}

/* Its cost is the time that it took, less what the calls of the drain would have taken anyway. */
static void take_snapshot(ThRun *run)
{
    ThRecovery *recovery = run->recovery;
    ThSnapshotTiming *timing = &recovery->timing;
    double drain = th_run_seconds(run) - timing->start;
    double useful =
        timing->busy_slots > 0 ? (recovery->busy_seconds - timing->start_busy) / timing->busy_slots : drain;
    ThStateFile *draft = th_checkpoint_draft(recovery->checkpoint);
    ThPendingEntry *filing = th_filing_new(run, draft, TH_ENTRY_SNAPSHOT);

    th_snapshot_write(run, filing);
    th_filing_close(run, filing);
    th_orders_flush(run);
    while (recovery->filings.head && th_run_goes_on(run))
        th_run_hear(run, true);
    if (recovery->filings.head) {
        th_filings_abandon(run);
        th_checkpoint_discard(recovery->checkpoint, draft);
        return;
    }

    int64_t bytes = draft->end;
    int error = th_checkpoint_commit(recovery->checkpoint, draft);
    double now = th_run_seconds(run);
    if (error == 0) {
        recovery->unsaved_seconds = recovery->n_vain_losses = 0;
        recovery->journal.is_incomplete = false;
        run->must_restart |= recovery->awaits_host;
        timing->bytes = bytes;
        for (int host = 0; host < run->options->n_hosts; host++)
            recovery->saved_calls[host] = run->statistics.hosts[host].calls;
    } else {
        th_run_warn(run, _("the run goes on, but cannot save its state in %s: %s"),
                    th_checkpoint_place(recovery->checkpoint), g_strerror(error));
        recovery->awaits_host = false;
        timing->next_look = now + MAX(now, LEAST_SECONDS_AFTER_FAILURE);
    }
    timing->cost = now - timing->start - MIN(useful, drain);
    start_stretch(recovery, now);
}

int th_recovery_window(const ThRun *run)
{
    double calls_per_second = (double)run->recovery->n_calls / MAX(run->recovery->busy_seconds, 1e-9);

    if (run->options->has_interval)
        return (int)CLAMP(run->options->interval * calls_per_second * run->n_slots, 2 * run->n_slots,
                          G_MAXINT);
    return (int)CLAMP(WINDOW_SECONDS * calls_per_second * run->n_slots,
                      LEAST_WINDOW + LEAST_WINDOW_PER_SLOT * run->n_slots, G_MAXINT);
}

bool th_recovery_tend(ThRun *run)
{
    ThRecovery *recovery = run->recovery;
    int window = th_recovery_window(run);
    bool has_grown =
        window > run->unfolder.most_pending && run->events.n_pending >= run->unfolder.most_pending;

    run->unfolder.most_pending = window;
    if (run->dispatcher.now >= recovery->timing.next_look)
        look_ahead(run);
    if (recovery->filings.head)
        return has_grown;
    if (run->unfolder.is_paused && run->n_tasks == 0 && run->failures->len == 0) {
        take_snapshot(run);
        run->unfolder.is_paused = false;
        return true;
    }
    run->must_restart |= run->dispatcher.is_closed && run->statistics.n_running == 0;
    return has_grown;
}

void th_recovery_wind_up(ThRun *run)
{
    const ThJournal *journal = &run->recovery->journal;

    while (journal->sent && journal->is_reported && run->host_states[0] == TH_HOST_READY) {
        th_orders_flush(run);
        th_run_hear(run, true);
    }
}

/* A local call must not run twice, so one that has started is seen to its end. */
static void settle_local_call(ThRun *run)
{
    const ThJournal *journal = &run->recovery->journal;

    if (!journal->sent)
        return;
    TH_PUT_RECORD(th_orders_to(&run->registry, 0), TH_ORDER_WITHDRAW);
    while (journal->sent && !run->error && run->host_states[0] == TH_HOST_READY) {
        th_orders_flush(run);
        th_run_hear(run, true);
    }
    if (!journal->sent)
        return;
    g_autofree char *call = th_step_describe(journal->sent->origin.step, journal->sent->origin.indices);
    th_run_fail(run, _("host '%s' was lost during the local call of %s, which must not run twice"),
                run->options->hosts[0].name, call);
}

static void check_can_go_back(ThRun *run)
{
    ThRecovery *recovery = run->recovery;

    th_journal_check(run);
    if (recovery->journal.is_incomplete)
        th_run_fail(
            run, _("a host was lost, and the run cannot go back: its local calls could not be saved in %s"),
            th_checkpoint_place(recovery->checkpoint));
    if (!recovery->awaits_host && ++recovery->n_vain_losses > MOST_VAIN_LOSSES)
        th_run_fail(run,
                    _("hosts were lost %d times before any more work could be saved; a routine may be "
                      "bringing them down"),
                    recovery->n_vain_losses);
}

bool th_recovery_restart(ThRun *run)
{
    ThRecovery *recovery = run->recovery;
    ThHostRestarter *restarter = run->options->restarter;
    g_autofree bool *is_absent = g_new(bool, run->options->n_hosts);
    g_autoptr(GError) error = NULL;
    bool has_local_process = false;

    settle_local_call(run);
    check_can_go_back(run);
    if (run->error)
        return false;
    for (int host = 0; host < run->options->n_hosts; host++) {
        is_absent[host] = run->host_states[host] == TH_HOST_ABSENT;
        run->host_states[host] = TH_HOST_STOPPED;
    }
    th_filings_abandon(run);
    th_run_leave_hosts(run);
    if (run->tracer)
        th_tracer_roll_back(run);

    run->link = restarter->restart(restarter, is_absent, &has_local_process, &error);
    run->has_restarted = true;
    th_run_tick(run);
    if (!run->link)
        th_run_fail(run, "%s", error->message);
    else if (!has_local_process && recovery->journal.n_begun > 0)
        th_run_fail(run,
                    _("the process of the local routines was lost with host '%s', and with it their open "
                      "files and static data"),
                    run->options->hosts[0].name);
    return !run->error;
}

void th_recovery_roll_back(ThRun *run)
{
    ThRecovery *recovery = run->recovery;

    if (!th_checkpoint_load(recovery->checkpoint))
        th_run_fail(run, _("cannot read back what the run has saved in %s"),
                    th_checkpoint_place(recovery->checkpoint));
    run->statistics.calls = 0;
    for (int host = 0; host < run->options->n_hosts; host++)
        run->statistics.calls += run->statistics.hosts[host].calls = recovery->saved_calls[host];
    recovery->journal.ready = (GQueue){0};
    recovery->awaits_host = false;
    recovery->unsaved_seconds = 0;
    start_stretch(recovery, th_run_seconds(run));
}
