/* The journal keeps what long calls and local calls have returned since the last snapshot, so that they need
 * not run again after a loss. */
#pragma once

#include "coordinator/recovery/checkpoint.h"
#include "coordinator/recovery/piece-saver.h"

typedef struct {
    ThStatus *status;
    ThPieceSaver *saver;
    ThCheckpoint *checkpoint;
    ThWriter key; /* Of the call in hand. */
    bool has_warned;

    /* Local calls are sent one at a time. */
    ThTask *sent;
    bool is_reported;   /* The one that was sent has returned, but its outputs are not yet saved. */
    int64_t n_begun;    /* In the local routines' process. */
    bool is_incomplete; /* It lacks a local call. */

    int64_t n_calls;        /* With those that have been undone. */
    double busy_seconds;    /* Of all those. */
    double unsaved_seconds; /* Of those that a rollback would undo. */
    int64_t *saved_calls;   /* By host: those that it would not. */
    int64_t saved_reused;   /* As of the last snapshot. */
    int n_vain_losses;      /* Since anything was last saved. */
} ThJournal;

void th_journal_init(ThJournal *journal, ThStatus *status, ThPieceSaver *saver, ThCheckpoint *checkpoint);
void th_journal_clear(ThJournal *journal);

/* The first marks a call that the journal has, for the coordinator to do; the second does it. */
void th_journal_consult(ThJournal *journal, ThTask *task);
char *th_journal_replay(ThJournal *journal, ThTask *task);
/* Returns false if the local call may not be sent yet. */
bool th_journal_begin_local(ThJournal *journal, ThTask *task);
/* In place of th_task_done(), for a call that a host has reported. */
void th_journal_finish(ThJournal *journal, ThTask *task, double seconds);
/* The first host will start no more local calls. */
void th_journal_withdrawn(ThJournal *journal);
/* Deals with any failure to write. */
void th_journal_check(ThJournal *journal);
/* The call with that key, in words; NULL if the plan has none. */
char *th_journal_describe(const ThPlan *plan, const int64_t *key);
