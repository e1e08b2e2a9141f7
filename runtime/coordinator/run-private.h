/* The state of a run, as the coordinator's parts share it. They take turns in one thread:
 *
 *   unfold.c    walks the plan, with the parts that scope.h and frame.h name, and makes tasks
 *   task.c      tracks what each task waits for
 *   dispatch.c  gives tasks to hosts, by placement.c, from candidates.c, estimates.c and critical-path.c
 *   orders.c    encodes them, and transfers.c orders the transfers that they need
 *   reports.c   takes in what the agents answer
 *   hosts.c     starts, hears, loses and stops the hosts, with liveness.c; see recovery.h for the rest
 *   tracer.c    tells the trace, with lineage.c; control.c lets the user pause and step */
#pragma once

#include "coordinator/control.h"
#include "coordinator/data/variable.h"
#include "coordinator/hosts/liveness.h"
#include "coordinator/run.h"
#include "coordinator/tasks/task.h"
#include "coordinator/tasks/tracer.h"
#include "protocol/clock.h"

/* Known elements up to this size travel inside the job; more become a piece that later jobs can share. */
#define TH_INLINE_PART_BYTES 4096

#define TH_N_RECENT_TASKS 4096

typedef struct ThFrame ThFrame;
typedef struct ThRecovery ThRecovery;

typedef struct {
    ThFrame *root;
    GQueue agenda;   /* Steps to unfold next, as a stack. */
    GQueue turns;    /* Loops and pipes, which go round in turn. */
    GQueue spawners; /* Fans with instances yet to start, innermost first. */
    bool spawners_next;
    int n_frames, n_parked;
    int64_t local_bytes; /* Of blocks' frames and their variables. */
    GArray *tape;        /* Of ThLeaf: what the expression in hand has read. */
    int most_pending;    /* Events. The window may allow fewer. */
    bool is_paused, finished;
    ThEvent *end;
} ThUnfolder;

#define TH_ECHOES_KEPT 4

/* The last round trips to a host. */
typedef struct {
    double seconds[TH_ECHOES_KEPT];
    unsigned count;
    double sent, next; /* The second is infinite while one is on its way. */
} ThEchoes;

/* In a pool of up to this many hosts, each is considered for every call. */
#define TH_FEW_HOSTS 16

/* The hosts that are considered for a task, with the load and the estimate of each. */
typedef struct {
    int count;
    int *hosts;
    ThHostLoad *loads;
    ThEstimate *estimates;
} ThCandidates;

typedef struct {
    GQueue due, ahead;
    ThHeap *held; /* By host, like the next three. */
    ThEchoes *echoes;
    ThHostLoad *loads;
    double *transfers_end;
    ThCandidates candidates;
    /* In a large pool: the hosts whose load has changed, those with a slot to spare, and those with held
     * calls. */
    ThHostSet changed, idle, holding;
    int last_listed;
    int n_at_hosts; /* Tasks that have been sent, and have not returned. */
    int64_t n_returned, n_returned_at_replan;
    double now, next_replan;
    bool holds_long_calls;
    bool is_closed; /* It sends no more calls. */
    unsigned n_rankings;
    ThWriter recipe, inputs;
} ThDispatcher;

typedef enum { TH_HOST_STARTING, TH_HOST_READY, TH_HOST_STOPPED, TH_HOST_ABSENT } ThHostState;

typedef enum { TH_LOSS_CLOSED, TH_LOSS_SILENT, TH_LOSS_UNREACHABLE, TH_LOSS_NO_START } ThLossCause;

struct ThRun {
    const ThRunOptions *options;
    ThLink *link; /* NULL between two sets of hosts. */
    int n_slots;  /* Of the hosts that are present. */
    ThHostState *host_states;
    ThStatistics statistics;
    int64_t start, last_progress;
    bool ended, is_stopping, must_restart, has_restarted;
    ThLiveness *liveness; /* NULL unless hosts have a timeout. */
    ThRecovery *recovery; /* NULL if it has neither a checkpoint nor a restarter. */

    ThEvents events;
    ThPieceRegistry registry;
    GPtrArray *tasks; /* By ticket. */
    GQueue spare_tasks;
    int n_tasks, n_tasks_here, n_journalled;
    int64_t bulk; /* Of all the tasks. */
    int64_t last_age;
    const ThTask *recent_tasks[TH_N_RECENT_TASKS]; /* By age. Only for prefetching. */
    ThUnfolder unfolder;
    ThDispatcher dispatcher;
    ThTracer *tracer; /* NULL unless it is asked for, like the next two. */
    ThLineage *lineage;
    ThControl *control;

    GPtrArray *failures; /* Of steps; each becomes the run's error once its predecessors have finished. */
    GHashTable *impure_routines; /* Those declared pure that have been found not to be. */
    GError *error;
    const ThTask *failed_call; /* The one whose failure that is, if a host ran it. */
};

/* run.c. The first two are for th_run() and for a scripted run. */
void th_run_init(ThRun *run, const ThRunOptions *options);
void th_run_clear(ThRun *run);
/* These two take over the message. */
void th_run_fail_step(ThRun *run, const ThOrigin *origin, char *message);
void th_run_fail_call(const ThTask *task, char *message);
void th_run_fail(ThRun *run, const char *format, ...) G_GNUC_PRINTF(2, 3);
void th_run_warn(ThRun *run, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Tells of its progress, and looks for interruptions and commands. */
void th_run_tick(ThRun *run);

static inline bool th_run_goes_on(const ThRun *run)
{
    return !run->error && !run->must_restart;
}

static inline int64_t th_run_now(const ThRun *run)
{
    return run->options->clock ? *run->options->clock : th_nanoseconds();
}

static inline double th_run_seconds(const ThRun *run)
{
    return run->start > 0 ? (double)(th_run_now(run) - run->start) * 1e-9 : 0;
}

/* hosts.c. One for each slot, and any for local routines. */
int th_run_count_workers(const ThRun *run, int host);
/* Those on the run's link. */
void th_run_start_hosts(ThRun *run);
void th_run_stop_hosts(ThRun *run);
/* The link is not to be used again. */
void th_run_leave_hosts(ThRun *run);
void th_run_hear(ThRun *run, bool wait);
void th_run_note_ready(ThRun *run, int host);
void th_run_lose_host(ThRun *run, int host, ThLossCause cause);

/* unfold.c */
void th_unfolder_start(ThRun *run);
void th_unfolder_clear(ThRun *run);
/* Unfolds a few hundred steps. Returns whether it could go straight on. */
bool th_unfolder_advance(ThRun *run);
/* How many events may be pending. */
int th_unfolder_window(const ThRun *run);
void th_unfolder_wake(ThRun *run, ThStepRun *step);
ThVariable *th_unfolder_arg(const ThRun *run, int arg);

/* dispatch.c */
void th_dispatcher_init(ThRun *run);
void th_dispatcher_clear(ThRun *run);
/* All of the task's producers have been sent, or now all are done. */
void th_dispatch_reconsider(ThTask *task);
/* Sends all that should be sent now. */
void th_dispatch(ThRun *run);
/* A message has come, and with it may come any of the next. */
void th_dispatch_hear(ThRun *run);
void th_dispatch_echoed(ThRun *run, int host);
/* The task has left its host, done or not. A negative time means not. */
void th_dispatch_returned(ThTask *task, double seconds);

/* estimates.c */
void th_task_classify(ThTask *task);
bool th_task_is_short(const ThTask *task);
ThEstimate th_task_estimate(const ThTask *task, int host);
/* The task is about to be sent on that estimate. */
void th_task_book_links(const ThTask *task, const ThEstimate *estimate);

/* candidates.c. It lasts until the next call. */
ThCandidates th_task_candidates(const ThTask *task);

/* critical-path.c. Sets the priority of every task; none may be in a heap. */
void th_rank_tasks(ThRun *run);

/* orders.c */
void th_order_setup(ThRun *run, int host);
void th_order_job(ThTask *task, ThLane lane);
void th_orders_send(ThRun *run, int host);
/* Only if they take more than this. */
void th_orders_send_beyond(ThRun *run, int host, size_t bytes);
void th_orders_flush(ThRun *run);

/* transfers.c. Returns a copy on the task's host that holds the part, or will. */
const ThPiece *th_transfer_part(const ThTask *task, const ThPart *part);
/* Moves a known piece to a host for good, so that the others get it from there. */
void th_upload_piece(ThRun *run, ThPiece *piece, int host);
/* Has a box of a piece sent from its host, in TH_REPORT_DATA with that id. */
void th_download_piece(ThRun *run, const ThPiece *piece, const ThSpan *box, int64_t id);
bool th_part_travels_inline(const ThPart *part);
/* The bytes that would have to travel for the host to have this part. */
int64_t th_part_missing_bytes(const ThPart *part, int host);
/* Returns the tag for the transfer's receipts, or 0 if it needs none. */
int64_t th_count_transfer(const ThTask *task, const ThPart *part, int from);

/* failure-text.c. `task` may be NULL. */
char *th_describe_failure(const ThRun *run, int host, const ThTask *task, ThCause cause, int64_t number,
                          const char *text);
char *th_describe_routine_failure(const ThRun *run, int host, const ThRoutine *routine, ThCause cause,
                                  int64_t number, const char *text);
/* `number` is as in TH_REPORT_DIFFERED. */
char *th_describe_difference(const ThTask *task, int64_t number);
/* failed-call.c. Has the options save the call. */
void th_salvage_call(ThRun *run, const ThTask *task);

/* reports.c */
void th_take_reports(ThRun *run, int host, ThReader *message);
