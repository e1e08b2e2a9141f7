/* Moving jobs from waiting to ready to done, and waking the workers and the agent that this concerns. */
#include "host/shared/job-table.h"
#include "host/shared/crews.h"
#include "host/shared/spilling.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <sys/eventfd.h>

#define LOCK_SPINS 100
#define LOCK_YIELDS 20

ThJobTable *th_job_table_new(void)
{
    ThSharedArena *arena = th_shared_arena_new();
    ThJobTable *job_table = arena ? th_shared_alloc(arena, sizeof *job_table) : NULL;

    if (!job_table)
        return NULL;
    job_table->arena = arena;
    job_table->listener = -1;
    job_table->store = th_store_new(arena);
    job_table->agent_alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (!job_table->store || job_table->agent_alarm < 0)
        return NULL;

    /* Robust, because a worker can be killed at any instruction. */
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    /* qemu-user has no robust futexes. */
    if (pthread_mutex_init(&job_table->lock, &attributes) == ENOTSUP) {
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_STALLED);
        pthread_mutex_init(&job_table->lock, &attributes);
    }
    pthread_mutexattr_destroy(&attributes);

    for (int lane = 0; lane < TH_N_LANES; lane++)
        job_table->queues[lane].limit = INT_MAX;
    return job_table;
}

void th_job_table_lock(ThJobTable *job_table)
{
    int result = pthread_mutex_trylock(&job_table->lock);

    /* The lock is held for less time than going to sleep takes, unless its holder has lost its core. */
    for (int attempt = 0; result == EBUSY && attempt < LOCK_SPINS + LOCK_YIELDS; attempt++) {
        if (attempt >= LOCK_SPINS)
            sched_yield();
        result = pthread_mutex_trylock(&job_table->lock);
    }
    if (result == EBUSY)
        result = pthread_mutex_lock(&job_table->lock);
    if (result != EOWNERDEAD)
        return;
    pthread_mutex_consistent(&job_table->lock);
    job_table->is_damaged = true;
}

void th_job_table_wake_agent(const ThJobTable *job_table)
{
    eventfd_write(job_table->agent_alarm, 1);
}

/* Once half of the host's jobs are done, the coordinator must hear in time to send more. */
bool th_job_table_news_is_pressing(const ThJobTable *job_table)
{
    return job_table->urgent || job_table->n_done >= job_table->n_open;
}

static bool agent_is_needed(const ThJobTable *job_table)
{
    return job_table->queues[TH_LANE_AGENT].jobs.least ||
           (job_table->n_done > 0 &&
            (job_table->agent_state == TH_AGENT_ASLEEP || th_job_table_news_is_pressing(job_table)));
}

/* Only the lock's holder writes the counts; they are atomic for those who watch them without it. */
static void count_jobs(ThQueue *queue, int more_queued, int more_running)
{
    int count = atomic_load_explicit(&queue->n_jobs, memory_order_relaxed) + more_queued;
    int room = queue->limit - (queue->n_running += more_running);

    atomic_store_explicit(&queue->n_jobs, count, memory_order_relaxed);
    atomic_store_explicit(&queue->n_offered, count < room ? count : room, memory_order_relaxed);
}

static void offer(ThQueue *queue, ThJob *job)
{
    job->queue = queue;
    th_heap_push(&queue->jobs, &job->by_priority);
    count_jobs(queue, 1, 0);
}

static void admit_jobs(ThJobTable *job_table)
{
    int64_t slots[TH_MAX_SLOTS];
    ThCrew *crew;

    for (ThJob *job; (job = th_crews_admit(job_table->crews, &crew));) {
        offer(crew ? &crew->queue : &job_table->queues[TH_LANE_SHARED], job);
        if (job_table->traced &&
            (job->n_more_slots = th_list_more_slots(job_table->crews->admission, job->grant, slots)) > 0)
            job->more_slots = th_job_table_keep(job_table, slots, (size_t)job->n_more_slots * sizeof *slots);
    }
}

/* Returns how many it has added to the list. */
static int rouse(const ThJobTable *job_table, ThQueue *queue, ThWaiter **woken)
{
    int count = 0;

    while (queue->asleep && (job_table->stopping || queue->n_offered > queue->n_looking)) {
        ThWaiter *waiter = woken[count++] = queue->asleep;
        queue->asleep = waiter->next_asleep;
        waiter->state = TH_WAITER_LOOKING;
        queue->n_looking++;
    }
    return count;
}

void th_job_table_unlock(ThJobTable *job_table)
{
    ThWaiter *woken[TH_MAX_WORKERS];
    int n_woken = 0;
    bool wake_agent = job_table->agent_state != TH_AGENT_AWAKE && agent_is_needed(job_table);

    if (wake_agent)
        job_table->agent_state = TH_AGENT_AWAKE;
    if (job_table->crews && !job_table->is_damaged)
        admit_jobs(job_table);
    for (int lane = 0; lane < TH_LANE_AGENT; lane++)
        n_woken += rouse(job_table, &job_table->queues[lane], woken + n_woken);
    for (int i = 0; job_table->crews && i < job_table->crews->count; i++)
        n_woken += rouse(job_table, &job_table->crews->crews[i].queue, woken + n_woken);
    pthread_mutex_unlock(&job_table->lock);

    for (int i = 0; i < n_woken; i++)
        sem_post(&woken[i]->alarm);
    if (wake_agent)
        th_job_table_wake_agent(job_table);
}

void th_queue_look(ThQueue *queue, ThWaiter *waiter)
{
    waiter->state = TH_WAITER_LOOKING;
    queue->n_looking++;
}

void th_job_table_sleep(ThJobTable *job_table, ThQueue *queue, ThWaiter *waiter)
{
    queue->n_looking--;
    waiter->state = TH_WAITER_ASLEEP;
    waiter->next_asleep = queue->asleep;
    queue->asleep = waiter;
    job_table->urgent = true;
    while (waiter->state == TH_WAITER_ASLEEP) {
        th_job_table_unlock(job_table);
        sem_wait(&waiter->alarm);
        th_job_table_lock(job_table);
    }
}

void th_queue_leave(ThQueue *queue, ThWaiter *waiter)
{
    queue->n_looking -= waiter->state == TH_WAITER_LOOKING;
    for (ThWaiter **place = &queue->asleep; waiter->state == TH_WAITER_ASLEEP && *place;
         place = &(*place)->next_asleep) {
        if (*place != waiter)
            continue;
        *place = waiter->next_asleep;
        break;
    }
    waiter->state = TH_WAITER_AWAY;
}

void *th_job_table_pin(const ThJobTable *job_table, ThHostPiece *piece)
{
    if (piece->bytes <= TH_INLINE_PIECE_BYTES)
        return piece->cells;
    return piece->block ? th_store_pin(job_table->store, piece->block) : NULL;
}

static size_t piece_record_size(int64_t bytes)
{
    return sizeof(ThHostPiece) + (bytes <= TH_INLINE_PIECE_BYTES ? (size_t)bytes : sizeof(ThIdleLinks));
}

ThHostPiece *th_job_table_new_piece(ThJobTable *job_table, int64_t bytes)
{
    ThHostPiece *piece = th_shared_alloc(job_table->arena, piece_record_size(bytes));

    if (piece)
        *piece = (ThHostPiece){.references = 1, .bytes = bytes};
    return piece;
}

void th_job_table_release_piece(ThJobTable *job_table, ThHostPiece *piece)
{
    if (--piece->references > 0)
        return;
    if (piece->is_idle)
        th_piece_set_idle(job_table, piece, false);
    if (piece->block)
        th_store_free(job_table->store, piece->block);
    th_shared_free(job_table->arena, piece, piece_record_size(piece->bytes));
}

void th_job_table_limit(ThJobTable *job_table, ThLane lane, int slots)
{
    if (job_table->crews && lane == TH_LANE_SHARED) {
        job_table->crews->admission->limit = slots;
        return;
    }
    job_table->queues[lane].limit = slots;
    count_jobs(&job_table->queues[lane], 0, 0);
}

void th_job_table_clear(ThJobTable *job_table)
{
    for (int lane = 0; lane < TH_N_LANES; lane++) {
        ThQueue *queue = &job_table->queues[lane];
        queue->jobs = (ThHeap){0};
        queue->n_jobs = queue->n_offered = queue->n_running = 0;
        queue->limit = INT_MAX;
        if (lane == TH_LANE_LOCAL)
            continue;
        queue->n_looking = 0;
        queue->asleep = NULL;
    }
    for (int i = 0; job_table->crews && i < job_table->crews->count; i++)
        job_table->crews->crews[i].queue = (ThQueue){.limit = INT_MAX};
    if (job_table->crews)
        th_admission_empty(job_table->crews->admission);
    job_table->n_done = job_table->n_open = 0;
    job_table->is_damaged = false;
    job_table->oldest_idle = job_table->newest_idle = NULL;
    th_store_clear(job_table->store);
    th_shared_arena_rewind(job_table->arena);
}

static void enqueue(ThJobTable *job_table, ThJob *job)
{
    if (job_table->crews && job->lane == TH_LANE_SHARED)
        th_crews_add_job(job_table->crews, job);
    else
        offer(&job_table->queues[job->lane], job);
}

void th_job_table_piece_made(ThJobTable *job_table, ThHostPiece *piece)
{
    piece->made = true;
    for (ThJobInput *input = piece->waiters; input; input = input->next_waiter) {
        __builtin_prefetch(input->next_waiter);
        if (--input->job->n_missing == 0)
            enqueue(job_table, input->job);
    }
    piece->waiters = NULL;
}

ThJob *th_job_table_new_job(ThJobTable *job_table, size_t n_inputs, size_t n_outputs, ThReader recipe)
{
    size_t n_words = (size_t)(recipe.end - recipe.next);
    size_t head_size = sizeof(int64_t) * th_words_for(sizeof(ThJob) + n_inputs * sizeof(ThJobInput) +
                                                      n_outputs * sizeof(ThJobOutput));
    size_t size = head_size + n_words * sizeof(int64_t);
    ThJob *job = th_shared_alloc(job_table->arena, size);

    if (!job)
        return NULL;
    ThJobInput *inputs = (ThJobInput *)(job + 1);
    int64_t *words = memcpy((char *)job + head_size, recipe.next, n_words * sizeof(int64_t));
    *job = (ThJob){
        .size = size,
        .n_inputs = (int)n_inputs,
        .n_outputs = (int)n_outputs,
        .inputs = inputs,
        .outputs = (ThJobOutput *)(inputs + n_inputs),
        .recipe = {.next = words, .end = words + n_words, .swap = recipe.swap},
    };
    return job;
}

void th_job_table_post(ThJobTable *job_table, ThJob *job)
{
    for (ThJobInput *input = job->inputs; input < job->inputs + job->n_inputs; input++) {
        th_piece_start_use(job_table, input->piece);
        if (input->piece->made || (input->piece->expected && job->lane == TH_LANE_AGENT))
            continue;
        input->job = job;
        input->next_waiter = input->piece->waiters;
        input->piece->waiters = input;
        job->n_missing++;
    }
    for (int i = 0; i < job->n_outputs; i++)
        th_piece_start_use(job_table, job->outputs[i].piece);

    job_table->n_open++;
    if (job->n_missing == 0)
        enqueue(job_table, job);
}

void *th_job_table_keep(ThJobTable *job_table, const void *data, size_t bytes)
{
    void *copy = th_shared_alloc(job_table->arena, bytes);
    return copy ? memcpy(copy, data, bytes) : NULL;
}

ThJob *th_queue_take(ThQueue *queue)
{
    if (queue->n_offered <= 0)
        return NULL;
    count_jobs(queue, -1, 1);
    return (ThJob *)th_heap_pop(&queue->jobs);
}

void th_job_table_finish(ThJobTable *job_table, ThJob *job)
{
    for (int i = 0; i < job->n_inputs; i++)
        th_piece_end_use(job_table, job->inputs[i].piece);

    for (ThJobOutput *output = job->outputs; output < job->outputs + job->n_outputs; output++) {
        if (job->cause == TH_CAUSE_NONE)
            th_job_table_piece_made(job_table, output->piece);
        /* Letting go at once lets the next job overwrite the piece in place. */
        if (!output->reported)
            th_piece_end_use(job_table, output->piece);
    }

    job_table->n_open--;
    count_jobs(job->queue, 0, -1);
    if (job->lane == TH_LANE_AGENT || job->is_helper) {
        th_job_table_free_job(job_table, job);
        return;
    }
    if (job_table->n_done++ == 0)
        job_table->first_done = job;
    else
        job_table->last_done->next_done = job;
    job_table->last_done = job;
    job_table->urgent |= job->cause != TH_CAUSE_NONE || job->results;
    /* In a serial run, what is queued is ordered after it. */
    if (job->cause != TH_CAUSE_NONE && job_table->is_serial && !th_job_may_fail(job))
        th_job_table_limit(job_table, job->lane, 0);
    if (job_table->crews && job->lane == TH_LANE_SHARED) {
        th_admission_release(job_table->crews->admission, job->grant);
        admit_jobs(job_table);
    }
}

ThJob *th_job_table_collect_done(ThJobTable *job_table)
{
    ThJob *first = job_table->n_done > 0 ? job_table->first_done : NULL;

    job_table->n_done = 0;
    job_table->urgent = false;
    return first;
}

void th_job_table_free_job(ThJobTable *job_table, ThJob *job)
{
    for (int i = 0; i < job->n_outputs; i++) {
        if (job->outputs[i].reported)
            th_piece_end_use(job_table, job->outputs[i].piece);
    }
    if (job->backtrace)
        th_shared_free(job_table->arena, job->backtrace, strlen(job->backtrace) + 1);
    if (job->more_slots)
        th_shared_free(job_table->arena, job->more_slots, (size_t)job->n_more_slots * sizeof(int64_t));
    if (job->samples)
        th_shared_free(job_table->arena, job->samples, job->n_sample_words * sizeof(int64_t));
    if (job->results)
        th_shared_free(job_table->arena, job->results, job->result_bytes);
    th_shared_free(job_table->arena, job, job->size);
}
