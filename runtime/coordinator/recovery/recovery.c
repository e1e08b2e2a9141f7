/* Deciding when a snapshot is worth its cost, taking it, and going back to it after a loss. */
#include "coordinator/recovery/recovery.h"

#include "coordinator/hosts/orders.h"
#include "coordinator/recovery/snapshot.h"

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

static void announce_resumption(ThRecovery *recovery, const ThSaved *saved)
{
    g_autofree char *call =
        saved->cut_off ? th_journal_describe(recovery->options->plan, saved->cut_off) : NULL;
    g_autofree char *change = th_checkpoint_describe_change(saved);

    if (saved->is_finished && saved->results.next)
        th_status_warn(recovery->status,
                       _("the checkpoint is of a run that has finished; remove it to start anew"));
    else if (saved->is_finished)
        th_status_warn(recovery->status,
                       _("the checkpoint is of a run that has finished, but lacks its results, so its quick "
                         "calls will run again; if what they read has changed, remove it and start anew"));
    if (saved->has_other_sources)
        th_status_warn(
            recovery->status,
            _("the sources have changed since the checkpoint%s; if calls that had finished would now "
              "give other results, remove it and start anew"),
            change);
    if (saved->reader.is_damaged)
        th_status_warn(recovery->status,
                       _("the end of the checkpoint is damaged, so the calls that it held will run again"));
    if (call)
        th_status_warn(recovery->status, _("the local call of %s was cut off, and will run again"), call);
}

static double least_interval(const ThRecovery *recovery)
{
    if (recovery->options->has_interval)
        return MIN(recovery->options->interval, LEAST_INTERVAL);
    return recovery->options->timeout > 0 ? MIN(recovery->options->timeout / 5, LEAST_INTERVAL)
                                          : LEAST_INTERVAL;
}

static void start_stretch(ThRecovery *recovery, double now)
{
    recovery->timing.start = now;
    recovery->timing.start_busy = recovery->journal.busy_seconds;
}

/* Sizing the state takes a walk through it, which is itself to cost little. */
static bool is_snapshot_due(ThRecovery *recovery, double now)
{
    ThSnapshotTiming *timing = &recovery->timing;

    if (recovery->options->has_interval)
        return now - timing->start >= recovery->options->interval;
    if (now - timing->start < MAX(least_interval(recovery), SECONDS_PER_COST * timing->cost))
        return false;
    int64_t contents = recovery->checkpoint->directory ? th_contents_total_bytes() : 0;
    double growth = (double)MAX(th_snapshot_bytes(recovery->unfolder) + contents - timing->bytes, 0);
    timing->next_look += (th_status_seconds(recovery->status) - now) * SECONDS_PER_COST * LOOKS_PER_INTERVAL;
    return now - timing->start >= SECONDS_PER_COST * (timing->cost + growth / BYTES_PER_SECOND);
}

bool th_recovery_is_replaying(const ThRecovery *recovery)
{
    return recovery->checkpoint->saved && g_hash_table_size(recovery->checkpoint->saved->calls) > 0;
}

/* A snapshot would drop the journal, so it waits until all of that has been replayed. */
static void consider_snapshot(ThRecovery *recovery, double now)
{
    if (recovery->unfolder->is_paused || recovery->unfolder->finished || recovery->tasks->n_abandoned > 0 ||
        th_recovery_is_replaying(recovery) || !(recovery->awaits_host || is_snapshot_due(recovery, now)))
        return;
    recovery->timing.busy_slots =
        (recovery->journal.busy_seconds - recovery->timing.start_busy) / (now - recovery->timing.start);
    th_unfolder_pause(recovery->unfolder, true);
    start_stretch(recovery, now);
}

/* A host can join only a new PVM. That starts after the next snapshot or, if the journal has most of the work
 * and the snapshot is slow to come, as soon as the calls in hand are done. */
static void consider_return(ThRecovery *recovery)
{
    ThHostRestarter *restarter = recovery->options->restarter;

    if (recovery->unfolder->finished &&
        recovery->tasks->count <= TASKS_PER_SLOT_WORTH_A_HOST * recovery->hosts->n_slots)
        return;
    if (!recovery->awaits_host)
        recovery->awaits_host = restarter->has_returned(restarter);
    else if (recovery->journal.unsaved_seconds <= SHARE_TO_REDO * recovery->journal.busy_seconds)
        th_dispatcher_close(recovery->dispatcher);
}

static void sync_journal(ThRecovery *recovery, double now)
{
    ThSnapshotTiming *timing = &recovery->timing;

    if (now < timing->next_sync)
        return;
    th_state_file_sync(recovery->checkpoint->state_file);
    timing->next_sync =
        now + MAX(LEAST_INTERVAL, (th_status_seconds(recovery->status) - now) * SECONDS_PER_COST * 2);
}

static void look_ahead(ThRecovery *recovery)
{
    double now = th_status_seconds(recovery->status);

    recovery->timing.next_look = now + least_interval(recovery) / LOOKS_PER_INTERVAL;
    if (recovery->options->restarter && !recovery->journal.is_incomplete)
        consider_return(recovery);
    consider_snapshot(recovery, now);
    if (recovery->timing.start_busy < recovery->journal.busy_seconds)
        sync_journal(recovery, th_status_seconds(recovery->status));
    th_journal_check(&recovery->journal);
}

/* Its cost is the time that it took, less what the calls of the drain would have taken anyway. */
static void take_snapshot(ThRecovery *recovery)
{
    ThSnapshotTiming *timing = &recovery->timing;
    double drain = th_status_seconds(recovery->status) - timing->start;
    double useful = timing->busy_slots > 0
                        ? (recovery->journal.busy_seconds - timing->start_busy) / timing->busy_slots
                        : drain;
    ThStateFile *draft = th_checkpoint_draft(recovery->checkpoint);
    ThPendingEntry *entry = th_pending_entry_new(recovery->saver, draft, TH_ENTRY_SNAPSHOT);

    th_checkpoint_put_failures(draft, recovery->tasks->taken);
    th_snapshot_write(recovery->unfolder, entry);
    th_pending_entry_close(entry);
    th_orders_flush(recovery->hosts);
    while (recovery->saver->pending.head && th_status_goes_on(recovery->status))
        th_hosts_hear(recovery->hosts, true);
    if (recovery->saver->pending.head) {
        th_piece_saver_abandon(recovery->saver);
        th_checkpoint_discard(recovery->checkpoint, draft);
        return;
    }

    int64_t bytes = draft->end;
    int error = th_checkpoint_commit(recovery->checkpoint, draft);
    double now = th_status_seconds(recovery->status);
    if (error == 0) {
        recovery->journal.unsaved_seconds = recovery->journal.n_vain_losses = 0;
        recovery->journal.is_incomplete = false;
        if (recovery->awaits_host)
            th_status_ask_to_restart(recovery->status);
        timing->bytes = bytes;
        recovery->journal.saved_reused = recovery->hosts->statistics.reused;
        for (int host = 0; host < recovery->options->n_hosts; host++)
            recovery->journal.saved_calls[host] = recovery->hosts->statistics.hosts[host].calls;
    } else {
        th_status_warn(recovery->status, _("the run goes on, but cannot save its state in %s: %s"),
                       th_checkpoint_place(recovery->checkpoint), g_strerror(error));
        recovery->awaits_host = false;
        timing->next_look = now + MAX(now, LEAST_SECONDS_AFTER_FAILURE);
    }
    timing->cost = now - timing->start - MIN(useful, drain);
    start_stretch(recovery, now);
}

/* The most events that the unfolding may have pending. */
static int choose_window(const ThRecovery *recovery)
{
    double calls_per_second = (double)recovery->journal.n_calls / MAX(recovery->journal.busy_seconds, 1e-9);

    if (recovery->options->has_interval)
        return (int)CLAMP(recovery->options->interval * calls_per_second * recovery->hosts->n_slots,
                          2 * recovery->hosts->n_slots, G_MAXINT);
    return (int)CLAMP(WINDOW_SECONDS * calls_per_second * recovery->hosts->n_slots,
                      LEAST_WINDOW + LEAST_WINDOW_PER_SLOT * recovery->hosts->n_slots, G_MAXINT);
}

ThRecovery *th_recovery_new(ThUnfolder *unfolder, ThDispatcher *dispatcher, ThPieceSaver *saver)
{
    const ThRunOptions *options = unfolder->options;
    ThRecovery *recovery = g_new(ThRecovery, 1);

    *recovery = (ThRecovery){
        options,         unfolder->tasks->status,
        unfolder->tasks, unfolder->hosts,
        dispatcher,      unfolder,
        saver,           options->checkpoint ? options->checkpoint : th_checkpoint_new_private()};
    th_journal_init(&recovery->journal, recovery->status, saver, recovery->checkpoint);
    th_unfolder_limit_window(unfolder, choose_window(recovery));
    if (!recovery->checkpoint->saved)
        return recovery;

    announce_resumption(recovery, recovery->checkpoint->saved);
    int error = th_checkpoint_load_values(recovery->checkpoint, options->contents);
    if (error != 0)
        th_status_fail(recovery->status,
                       _("cannot keep the run's files in %s: %s; TMPDIR may name another place"),
                       options->contents, g_strerror(error));
    return recovery;
}

void th_recovery_free(ThRecovery *recovery)
{
    th_piece_saver_abandon(recovery->saver);
    th_journal_clear(&recovery->journal);
    if (!recovery->options->checkpoint)
        th_checkpoint_free(recovery->checkpoint);
    g_free(recovery);
}

bool th_recovery_restore(ThRecovery *recovery)
{
    const ThSaved *saved = recovery->checkpoint->saved;

    if (!saved || !saved->snapshot.next)
        return false;
    if (!th_snapshot_restore(recovery->unfolder, saved))
        th_status_fail(recovery->status, _("the checkpoint does not fit the program"));
    return true;
}

bool th_recovery_advance(ThRecovery *recovery)
{
    int window = choose_window(recovery);
    bool has_grown = window > recovery->unfolder->most_pending &&
                     recovery->tasks->events.n_pending >= recovery->unfolder->most_pending;

    th_unfolder_limit_window(recovery->unfolder, window);
    if (recovery->dispatcher->now >= recovery->timing.next_look)
        look_ahead(recovery);
    /* An abandoned call never retires, so there can be no more snapshots. */
    if (recovery->unfolder->is_paused && recovery->tasks->n_abandoned > 0) {
        th_unfolder_pause(recovery->unfolder, false);
        return true;
    }
    if (recovery->saver->pending.head || g_hash_table_size(recovery->hosts->downloads) > 0)
        return has_grown;
    if (recovery->unfolder->is_paused && recovery->tasks->count == 0 && recovery->tasks->failures->len == 0) {
        take_snapshot(recovery);
        th_unfolder_pause(recovery->unfolder, false);
        return true;
    }
    if (recovery->dispatcher->is_closed && recovery->dispatcher->n_running == 0)
        th_status_ask_to_restart(recovery->status);
    return has_grown;
}

void th_recovery_wind_up(ThRecovery *recovery)
{
    const ThJournal *journal = &recovery->journal;

    while (journal->sent && journal->is_reported && recovery->hosts->states[0] == TH_HOST_READY) {
        th_orders_flush(recovery->hosts);
        th_hosts_hear(recovery->hosts, true);
    }
}

/* A local call must not run twice, so one that has started is seen to its end. */
static void settle_local_call(ThRecovery *recovery)
{
    const ThJournal *journal = &recovery->journal;

    if (!journal->sent)
        return;
    TH_PUT_RECORD(th_orders_to(recovery->hosts->registry, 0), TH_ORDER_WITHDRAW);
    while (journal->sent && !recovery->status->error && recovery->hosts->states[0] == TH_HOST_READY) {
        th_orders_flush(recovery->hosts);
        th_hosts_hear(recovery->hosts, true);
    }
    if (!journal->sent)
        return;
    g_autofree char *call = th_step_describe(journal->sent->origin.step, journal->sent->origin.indices);
    th_status_fail(recovery->status,
                   _("host '%s' was lost during the local call of %s, which must not run twice"),
                   recovery->options->hosts[0].name, call);
}

static void check_can_go_back(ThRecovery *recovery)
{
    th_journal_check(&recovery->journal);
    if (recovery->journal.is_incomplete)
        th_status_fail(
            recovery->status,
            _("a host was lost, and the run cannot go back: its local calls could not be saved in %s"),
            th_checkpoint_place(recovery->checkpoint));
    if (!recovery->awaits_host && ++recovery->journal.n_vain_losses > MOST_VAIN_LOSSES)
        th_status_fail(recovery->status,
                       _("hosts were lost %d times before any more work could be saved; a routine may be "
                         "bringing them down"),
                       recovery->journal.n_vain_losses);
}

bool th_recovery_restart(ThRecovery *recovery)
{
    g_autoptr(GError) error = NULL;
    bool has_local_process = false;

    settle_local_call(recovery);
    check_can_go_back(recovery);
    if (recovery->status->error)
        return false;
    th_piece_saver_abandon(recovery->saver);
    if (recovery->hosts->tracer)
        th_tracer_roll_back(recovery->hosts->tracer);

    if (!th_hosts_restart(recovery->hosts, &has_local_process, &error))
        th_status_fail(recovery->status, "%s", error->message);
    else if (!has_local_process && recovery->journal.n_begun > 0)
        th_status_fail(recovery->status,
                       _("the process of the local routines was lost with host '%s', and with it their open "
                         "files and static data"),
                       recovery->options->hosts[0].name);
    return !recovery->status->error;
}

void th_recovery_roll_back(ThRecovery *recovery)
{
    if (!th_checkpoint_load(recovery->checkpoint))
        th_status_fail(recovery->status, _("cannot read back what the run has saved in %s"),
                       th_checkpoint_place(recovery->checkpoint));
    th_hosts_reset_calls(recovery->hosts, recovery->journal.saved_calls, recovery->journal.saved_reused);
    th_unfolder_limit_window(recovery->unfolder, choose_window(recovery));
    recovery->awaits_host = false;
    recovery->journal.unsaved_seconds = 0;
    start_stretch(recovery, th_status_seconds(recovery->status));
}
