/* What an agent and its workers share: pieces, the jobs that wait for them, and the queues of ready jobs.
 * A worker that finishes a job releases its successors itself, so a chain of calls needs no messages. */
#pragma once

#include "host/shared/core-map.h"
#include "host/shared/store.h"
#include "protocol/admission.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>

/* Pieces up to this size are kept in their record. Routines get copies of them, so that one that overruns
 * an array cannot reach the job table. */
#define TH_INLINE_PIECE_BYTES 256

typedef struct ThCrews ThCrews;
typedef struct ThJob ThJob;
typedef struct ThQueue ThQueue;
typedef struct ThJobInput ThJobInput;
typedef struct ThTransfer ThTransfer;

/* With one cell it fills a cache line. One that has a block has its place among the idle ones there instead.
 */
typedef struct {
    int references;
    unsigned n_users : 28; /* Of those, the jobs'. */
    bool made : 1;
    bool expected : 1;  /* It comes from another host. */
    bool forgotten : 1; /* The coordinator is done with it, but it has yet to arrive. */
    bool is_idle : 1;
    int64_t bytes;
    int64_t received;
    int64_t arrival; /* When the last of it came from another host, or 0. */
    ThBlock *block;
    ThJobInput *waiters;
    ThTransfer *relays; /* Those that have passed on all of it that has arrived. */
    ThCell cells[];
} ThHostPiece;

typedef struct {
    ThHostPiece *older, *newer;
} ThIdleLinks;

struct ThJobInput {
    ThHostPiece *piece;
    ThJob *job;
    ThJobInput *next_waiter;
};

typedef struct {
    ThHostPiece *piece;
    bool reported;
} ThJobOutput;

struct ThJob {
    ThHeapNode by_priority;
    ThJob *next_done;
    size_t size;
    int64_t ticket;
    ThLane lane;
    bool is_helper; /* Of a bundle. Its recipe is only the template, and the coordinator never hears of it. */
    int step;
    int n_inputs, n_outputs, n_missing;
    ThJobInput *inputs;
    ThJobOutput *outputs;
    ThReader recipe;

    ThQueue *queue; /* Once it is ready and may start. */
    ThGrant grant;  /* Only on a host that has crews. */
    int n_more_slots;
    int64_t *more_slots; /* In the arena. Only a traced run has them. */
    int64_t peak_memory; /* 0 unless it was measured. */

    int worker;
    _Atomic int64_t start; /* 0 until its routine is called. */
    int64_t fed;           /* The latest arrival among its inputs. */
    bool is_announced;
    atomic_bool is_repeating;
    bool has_differed;

    ThCause cause;
    int64_t number;     /* Nanoseconds taken or, with a cause, its number. */
    char *backtrace;    /* In the arena, or NULL. */
    int64_t difference; /* As in TH_REPORT_DIFFERED. */
    /* In the arena too: a message of (id, bytes)… for the contents that it has made, and then the rest of its
     * TH_REPORT_RESULTS. */
    int64_t *results;
    size_t result_bytes;
    /* Likewise, the words of the samples that its next report is to have. */
    int64_t *samples;
    size_t n_sample_words;
};

/* For a worker's job: a routine's number, or one of the operations below 0. */
static inline int64_t th_job_operation(const ThJob *job)
{
    ThReader recipe = job->recipe;
    return job->is_helper ? TH_OPERATION_BUNDLE : th_get(&recipe);
}

static inline bool th_job_may_fail(const ThJob *job)
{
    ThReader recipe = job->recipe;

    th_get(&recipe);
    return th_get(&recipe) & TH_JOB_MAY_FAIL;
}

/* A worker's place at its queue. Its alarm may also ring for nothing. */
typedef struct ThWaiter {
    enum { TH_WAITER_AWAY, TH_WAITER_LOOKING, TH_WAITER_ASLEEP } state;
    struct ThWaiter *next_asleep;
    sem_t alarm;
} ThWaiter;

struct ThQueue {
    ThHeap jobs;
    atomic_int n_jobs;
    atomic_int n_offered; /* Of those, as many as the limit allows. */
    int n_running, limit;
    int n_looking; /* Workers that are awake and have no job. */
    ThWaiter *asleep;
};

/* A dozing agent will look at the job table within a moment, so only urgent news wakes it. */
typedef enum { TH_AGENT_AWAKE, TH_AGENT_DOZING, TH_AGENT_ASLEEP } ThAgentState;

typedef struct {
    pthread_mutex_t lock;
    ThQueue queues[TH_N_LANES];
    ThCrews *crews; /* NULL unless a routine has needs. */
    ThJob *first_done, *last_done;
    int n_done, n_open;
    bool urgent;
    bool is_damaged; /* A worker has died with the lock, perhaps halfway through a change. */
    atomic_bool stopping;
    bool traced, debugs_calls, is_serial;
    atomic_int n_kept_directories; /* Of scripts that have failed. */
    atomic_bool *halts_at;         /* By step. NULL unless the run is under control. */
    ThAgentState agent_state;
    int agent_alarm;
    int listener; /* For the other members of bundles, or -1. */
    ThSharedArena *arena;
    ThStore *store;
    ThHostPiece *oldest_idle, *newest_idle;
    ThCoreMap core_map;
} ThJobTable;

/* Returns NULL and sets errno on failure. */
ThJobTable *th_job_table_new(void);

void th_job_table_lock(ThJobTable *job_table);
/* Also wakes whoever now has something to do. */
void th_job_table_unlock(ThJobTable *job_table);
void th_job_table_wake_agent(const ThJobTable *job_table);

/* NULL if the piece cannot be mapped; see th_store_pin(). */
void *th_job_table_pin(const ThJobTable *job_table, ThHostPiece *piece);

/* All that follow need the lock. Those that allocate return NULL when memory is short. */

ThHostPiece *th_job_table_new_piece(ThJobTable *job_table, int64_t bytes);
void th_job_table_release_piece(ThJobTable *job_table, ThHostPiece *piece);
void th_job_table_piece_made(ThJobTable *job_table, ThHostPiece *piece);

/* A worker that has no job looks for one, and in the end sleeps; it leaves with a job, or by dying. */
void th_queue_look(ThQueue *queue, ThWaiter *waiter);
/* Lets go of the lock until it is woken, to look again. */
void th_job_table_sleep(ThJobTable *job_table, ThQueue *queue, ThWaiter *waiter);
void th_queue_leave(ThQueue *queue, ThWaiter *waiter);

/* The caller fills in the inputs, the outputs and the job's own fields, and then posts it. */
ThJob *th_job_table_new_job(ThJobTable *job_table, size_t n_inputs, size_t n_outputs, ThReader recipe);
void th_job_table_post(ThJobTable *job_table, ThJob *job);
/* No more than this many of the lane's jobs are to run at once. */
void th_job_table_limit(ThJobTable *job_table, ThLane lane, int slots);
/* Drops every job and piece. The local worker must be idle, and the others gone. */
void th_job_table_clear(ThJobTable *job_table);
/* A copy in the arena. */
void *th_job_table_keep(ThJobTable *job_table, const void *data, size_t bytes);
ThJob *th_queue_take(ThQueue *queue);
void th_job_table_finish(ThJobTable *job_table, ThJob *job);
bool th_job_table_news_is_pressing(const ThJobTable *job_table);
ThJob *th_job_table_collect_done(ThJobTable *job_table);
void th_job_table_free_job(ThJobTable *job_table, ThJob *job);
