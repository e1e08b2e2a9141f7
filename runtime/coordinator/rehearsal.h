/* A rehearsal runs the coordinator on a script of tasks in place of a plan. All below the unfolder is the
 * real thing: dependencies, placement, supply, orders and reports. The caller plays the hosts, through the
 * options' link, and keeps the clock. */
#pragma once

#include "coordinator/run.h"

typedef enum {
    TH_CUE_CALL,
    TH_CUE_LOCAL_CALL,
    TH_CUE_CHORE,
    TH_CUE_INSTANT, /* It is done at the coordinator, as soon as all that it comes after is. */
} ThCueKind;

/* Its waits and its reads end where the next cue's start. */
typedef struct {
    ThCueKind kind;
    int routine;
    int first_wait, first_read;
    int first_output; /* A piece, or -1. */
} ThCue;

typedef struct {
    int64_t bytes;
    const char *name;
    int maker;       /* A cue, or -1. One that no host makes starts on the first. */
    int next_output; /* Of that, or -1. */
    int n_reads;
    bool is_reported;
} ThScriptPiece;

typedef struct {
    int piece;
    ThSpan bytes;
} ThScriptRead;

typedef struct {
    GArray *cues;  /* With one more at the end. */
    GArray *waits; /* Of int: earlier cues, which must be done before it is sent. */
    GArray *reads, *pieces;
    int n_routines;
    bool has_local_calls;
} ThScript;

typedef struct ThRehearsal ThRehearsal;

/* The options need no plan, and their clock must be past 0. A trace gets the hosts, the transfers and the
 * ends of tasks, which are numbered as the cues are. */
ThRehearsal *th_rehearsal_new(const ThRunOptions *options, const ThScript *script);
void th_rehearsal_free(ThRehearsal *self);

/* The cue that the window has room for, or -1. */
int th_rehearsal_next(const ThRehearsal *self);
void th_rehearsal_submit(ThRehearsal *self);
void th_rehearsal_dispatch(ThRehearsal *self);
void th_rehearsal_hear(ThRehearsal *self, int host, ThReader *reports);

/* The cue of a job that is with a host. */
int th_rehearsal_cue_of(const ThRehearsal *self, int64_t ticket);
bool th_rehearsal_is_over(const ThRehearsal *self);
const ThStatistics *th_rehearsal_statistics(const ThRehearsal *self);
