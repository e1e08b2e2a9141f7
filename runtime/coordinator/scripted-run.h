/* A scripted run runs the coordinator on a script of tasks in place of a plan. All below the unfolder is the
 * real thing: dependencies, placement, transfers, orders and reports. The caller plays the hosts, through the
 * options' link, and keeps the clock. */
#pragma once

#include "coordinator/run.h"

typedef enum {
    TH_SCRIPT_TASK_CALL,
    TH_SCRIPT_TASK_LOCAL_CALL,
    TH_SCRIPT_TASK_BUILTIN,
    TH_SCRIPT_TASK_INSTANT, /* It is done at the coordinator, as soon as all that it comes after is. */
} ThScriptTaskKind;

/* Its waits and its reads end where the next scripted task's start. */
typedef struct {
    ThScriptTaskKind kind;
    int routine;
    int first_wait, first_read;
    int first_output; /* A piece, or -1. */
} ThScriptTask;

typedef struct {
    int64_t bytes;
    const char *name;
    int maker;       /* A scripted task, or -1. One that no host makes starts on the first. */
    int next_output; /* Of that, or -1. */
    int n_reads;
    bool is_reported;
} ThScriptPiece;

typedef struct {
    int piece;
    ThSpan bytes;
} ThScriptRead;

typedef struct {
    GArray *tasks; /* With one more at the end. */
    GArray *waits; /* Of int: earlier scripted tasks, which must be done before it is sent. */
    GArray *reads, *pieces;
    int n_routines;
    bool has_local_calls;
} ThScript;

typedef struct ThScriptedRun ThScriptedRun;

/* The options need no plan, and their clock must be past 0. A trace gets the hosts, the transfers and the
 * ends of tasks, which are numbered as the scripted tasks are. */
ThScriptedRun *th_scripted_run_new(const ThRunOptions *options, const ThScript *script);
void th_scripted_run_free(ThScriptedRun *self);

/* The scripted task that the window has room for, or -1. */
int th_scripted_run_next(const ThScriptedRun *self);
void th_scripted_run_submit(ThScriptedRun *self);
void th_scripted_run_dispatch(ThScriptedRun *self);
void th_scripted_run_hear(ThScriptedRun *self, int host, ThReader *reports);

/* The scripted task of a job that is with a host. */
int th_scripted_run_task_of(const ThScriptedRun *self, int64_t ticket);
bool th_scripted_run_is_over(const ThScriptedRun *self);
const ThStatistics *th_scripted_run_statistics(const ThScriptedRun *self);
