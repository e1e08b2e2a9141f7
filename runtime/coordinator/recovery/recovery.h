/* Being ready to go on after a loss. Calls work in place, so nothing is left to recompute a lost piece from,
 * and recovery is a rollback: to the last snapshot, and then forward through the journal. */
#pragma once

#include "coordinator/recovery/journal.h"
#include "coordinator/schedule/dispatch.h"
#include "coordinator/unfold/unfold.h"

/* Times are the dispatcher's. */
typedef struct {
    double next_look, next_sync;
    double start, start_busy; /* Of the stretch in hand: since the last snapshot, or of the drain. */
    double busy_slots;        /* On average, before the drain. */
    double cost;              /* Of the last snapshot, like the next. */
    int64_t bytes;
} ThSnapshotTiming;

typedef struct {
    const ThRunOptions *options;
    ThStatus *status;
    const ThTaskTable *tasks;
    ThHosts *hosts;
    ThDispatcher *dispatcher;
    ThUnfolder *unfolder;
    ThPieceSaver *saver;

    ThCheckpoint *checkpoint;
    ThJournal journal;
    ThSnapshotTiming timing;
    bool awaits_host; /* One that was lost answers again. */
} ThRecovery;

ThRecovery *th_recovery_new(ThUnfolder *unfolder, ThDispatcher *dispatcher, ThPieceSaver *saver);
void th_recovery_free(ThRecovery *recovery);

/* Starts the unfolder from the last snapshot. Returns false if there is none. */
bool th_recovery_restore(ThRecovery *recovery);
/* Called at each turn of the run, to take a snapshot when one is due. Returns whether the unfolding, which it
 * had held up, may go on. */
bool th_recovery_advance(ThRecovery *recovery);
/* Whether the journal has calls that the run has yet to come to. */
bool th_recovery_is_replaying(const ThRecovery *recovery);
/* Gives the run new hosts, or else an error. The second follows once the run has been emptied. */
bool th_recovery_restart(ThRecovery *recovery);
void th_recovery_roll_back(ThRecovery *recovery);
/* For a run that is to be resumed: a local call that has returned gets into the journal. */
void th_recovery_wind_up(ThRecovery *recovery);
