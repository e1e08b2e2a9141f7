/* Being ready to go on after a loss. Calls work in place, so nothing is left to recompute a lost piece from,
 * and recovery is a rollback:
 *
 *   recovery.c  decides when to take a snapshot, and takes the run back to the last one
 *   snapshot.c  writes the frames and their variables, and restore.c makes them again
 *   journal.c   keeps what long calls and local calls have returned since, so that they need not run again
 *   piece-saver.c    brings pieces from their hosts to the state file */
#pragma once

#include "coordinator/recovery/checkpoint.h"
#include "coordinator/run-private.h"

/* An entry that is appended once all the arrays that it names are in the state file. */
typedef struct {
    GList link;
    ThStateFile *state_file;
    ThEntryKind kind;
    ThWriter fields;
    int n_missing;
    int64_t *tally;            /* Counts it once it is filed, unless it is NULL. */
    void (*filed)(ThRun *run); /* May be NULL. */
} ThPendingEntry;

typedef struct {
    GQueue ready; /* Local calls, which are sent one at a time. */
    ThTask *sent;
    bool is_reported;   /* The one that was sent has returned, but its outputs are not yet filed. */
    int64_t n_begun;    /* In the local routines' process. */
    bool is_incomplete; /* It lacks a local call. */
    bool has_warned;
} ThJournal;

/* Times are the dispatcher's. */
typedef struct {
    double next_look, next_sync;
    double start, start_busy; /* Of the stretch in hand: since the last snapshot, or of the drain. */
    double busy_slots;        /* On average, before the drain. */
    double cost;              /* Of the last snapshot, like the next. */
    int64_t bytes;
} ThSnapshotTiming;

struct ThRecovery {
    ThCheckpoint *checkpoint;
    GQueue filings;
    GHashTable *fetches; /* By the id that the data will bear. */
    ThJournal journal;
    ThWriter key; /* Of the call in hand. */
    ThSnapshotTiming timing;
    int64_t n_calls;      /* With those that have been undone. */
    int64_t *saved_calls; /* By host: those that a rollback would not undo. */
    double busy_seconds,
        unsaved_seconds; /* Of all the calls so far, and of those that a rollback would undo. */
    bool awaits_host;    /* One that was lost answers again. */
    int n_vain_losses;   /* Since anything was last saved. */
};

/* recovery.c */
ThRecovery *th_recovery_new(ThRun *run);
void th_recovery_free(ThRun *run);
/* Called at each turn of the run. Returns whether the unfolding, which it had paused, may go on. */
bool th_recovery_tend(ThRun *run);
/* The most events that the unfolding may have pending. */
int th_recovery_window(const ThRun *run);
/* Gives the run a new link, or else an error. The second follows once the run has been emptied. */
bool th_recovery_restart(ThRun *run);
void th_recovery_roll_back(ThRun *run);
/* For a run that is to be resumed: a local call that has returned gets into the journal. */
void th_recovery_wind_up(ThRun *run);

/* piece-saver.c */
ThPendingEntry *th_filing_new(ThRun *run, ThStateFile *state_file, ThEntryKind kind);
/* A box of a piece that is made, and is known or on its host. The elements go in the piece's own order. */
void th_filing_put(ThRun *run, ThPendingEntry *filing, const ThPiece *piece, const ThSpan *box);
void th_filing_close(ThRun *run, ThPendingEntry *filing);
void th_filing_take_data(ThRun *run, int host, ThReader *message);
void th_filings_abandon(ThRun *run);

/* snapshot.c. Writing needs a run with no tasks. */
int64_t th_snapshot_bytes(const ThRun *run);
void th_snapshot_write(ThRun *run, ThPendingEntry *filing);
/* restore.c. The root frame is new. Returns false if the snapshot does not fit the plan. */
bool th_snapshot_restore(ThRun *run, const ThSaved *saved);

/* The flags of a step and of a part, in a snapshot. */
enum { TH_SAVED_QUEUED = 1 << 0, TH_SAVED_BLOCK = 1 << 1 };
enum { TH_SAVED_PART = 1 << 0, TH_SAVED_COLUMN_MAJOR = 1 << 1, TH_SAVED_UNIFORM = 1 << 2 };

/* journal.c. The first makes a call that the journal has into a built-in task, and the second does that. */
void th_journal_consult(ThTask *task);
char *th_journal_replay(ThTask *task);
/* The next local call to send, or NULL. */
ThTask *th_journal_next_local(ThRun *run);
/* In place of th_task_done(), for a call that a host has reported. */
void th_journal_finish(ThTask *task, double seconds);
/* The first host will start no more local calls. */
void th_journal_withdrawn(ThRun *run);
/* Deals with any failure to write. */
void th_journal_check(ThRun *run);
/* The call with that key, in words; NULL if the plan has none. */
char *th_journal_describe(const ThPlan *plan, const int64_t *key);
