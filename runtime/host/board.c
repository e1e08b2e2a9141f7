#include "host/board.h"

#include <errno.h>
#include <limits.h>
#include <sched.h>
#include <sys/eventfd.h>

#define LOCK_SPINS 100
#define LOCK_YIELDS 20

ThBoard *th_board_new(void)
{
    ThSharedArena *arena = th_shared_arena_new();
    ThBoard *board = arena ? th_shared_alloc(arena, sizeof *board) : NULL;

    if (!board)
        return NULL;
    board->arena = arena;
    board->store = th_store_new(arena);
    board->agent_alarm = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (!board->store || board->agent_alarm < 0)
        return NULL;

    /* Robust, because a worker can be killed at any instruction. */
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    /* qemu-user has no robust futexes. */
    if (pthread_mutex_init(&board->lock, &attributes) == ENOTSUP) {
        pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_STALLED);
        pthread_mutex_init(&board->lock, &attributes);
    }
    pthread_mutexattr_destroy(&attributes);

    for (int lane = 0; lane < TH_N_LANES; lane++)
        board->queues[lane].limit = INT_MAX;
    return board;
}

void th_board_lock(ThBoard *board)
{
    int result = pthread_mutex_trylock(&board->lock);

    /* The lock is held for less time than going to sleep takes, unless its holder has lost its core. */
    for (int attempt = 0; result == EBUSY && attempt < LOCK_SPINS + LOCK_YIELDS; attempt++) {
        if (attempt >= LOCK_SPINS)
            sched_yield();
        result = pthread_mutex_trylock(&board->lock);
    }
    if (result == EBUSY)
        result = pthread_mutex_lock(&board->lock);
    if (result != EOWNERDEAD)
        return;
    pthread_mutex_consistent(&board->lock);
    board->is_damaged = true;
}

void th_board_wake_agent(const ThBoard *board)
{
    eventfd_write(board->agent_alarm, 1);
}

/* Once half of the host's jobs are done, the coordinator must hear in time to send more. */
bool th_board_news_is_pressing(const ThBoard *board)
{
    return board->urgent || board->n_done >= board->n_open;
}

static bool agent_is_needed(const ThBoard *board)
{
    return board->queues[TH_LANE_AGENT].jobs.least ||
           (board->n_done > 0 && (board->agent_state == TH_AGENT_ASLEEP || th_board_news_is_pressing(board)));
}

void th_board_unlock(ThBoard *board)
{
    ThWaiter *woken[TH_MAX_SLOTS + 1];
    int n_woken = 0;
    bool wake_agent = board->agent_state != TH_AGENT_AWAKE && agent_is_needed(board);

    if (wake_agent)
        board->agent_state = TH_AGENT_AWAKE;
    for (ThQueue *queue = board->queues; queue < board->queues + TH_LANE_AGENT; queue++) {
        while (queue->asleep && (board->stopping || queue->n_offered > queue->n_looking)) {
            ThWaiter *waiter = woken[n_woken++] = queue->asleep;
            queue->asleep = waiter->next_asleep;
            waiter->state = TH_WAITER_LOOKING;
            queue->n_looking++;
        }
    }
    pthread_mutex_unlock(&board->lock);

    for (int i = 0; i < n_woken; i++)
        sem_post(&woken[i]->alarm);
    if (wake_agent)
        th_board_wake_agent(board);
}

void th_board_look(ThBoard *board, ThLane lane, ThWaiter *waiter)
{
    waiter->state = TH_WAITER_LOOKING;
    board->queues[lane].n_looking++;
}

void th_board_sleep(ThBoard *board, ThLane lane, ThWaiter *waiter)
{
    ThQueue *queue = &board->queues[lane];

    queue->n_looking--;
    waiter->state = TH_WAITER_ASLEEP;
    waiter->next_asleep = queue->asleep;
    queue->asleep = waiter;
    board->urgent = true;
    while (waiter->state == TH_WAITER_ASLEEP) {
        th_board_unlock(board);
        sem_wait(&waiter->alarm);
        th_board_lock(board);
    }
}

void th_board_leave(ThBoard *board, ThLane lane, ThWaiter *waiter)
{
    ThQueue *queue = &board->queues[lane];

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

void *th_board_pin(const ThBoard *board, ThHostPiece *piece)
{
    if (piece->bytes <= TH_INLINE_PIECE_BYTES)
        return piece->cells;
    return piece->block ? th_store_pin(board->store, piece->block) : NULL;
}

static size_t piece_record_size(int64_t bytes)
{
    return sizeof(ThHostPiece) + (bytes <= TH_INLINE_PIECE_BYTES ? (size_t)bytes : 0);
}

ThHostPiece *th_board_new_piece(ThBoard *board, int64_t bytes)
{
    ThHostPiece *piece = th_shared_alloc(board->arena, piece_record_size(bytes));

    if (piece)
        *piece = (ThHostPiece){.references = 1, .bytes = bytes};
    return piece;
}

void th_board_release_piece(ThBoard *board, ThHostPiece *piece)
{
    if (--piece->references > 0)
        return;
    if (piece->block)
        th_store_free(board->store, piece->block);
    th_shared_free(board->arena, piece, piece_record_size(piece->bytes));
}

/* Only the lock's holder writes the counts; they are atomic for those who watch them without it. */
static void count_jobs(ThQueue *queue, int more_queued, int more_running)
{
    int count = atomic_load_explicit(&queue->n_jobs, memory_order_relaxed) + more_queued;
    int room = queue->limit - (queue->n_running += more_running);

    atomic_store_explicit(&queue->n_jobs, count, memory_order_relaxed);
    atomic_store_explicit(&queue->n_offered, count < room ? count : room, memory_order_relaxed);
}

void th_board_limit(ThBoard *board, ThLane lane, int slots)
{
    board->queues[lane].limit = slots;
    count_jobs(&board->queues[lane], 0, 0);
}

void th_board_clear(ThBoard *board)
{
    for (int lane = 0; lane < TH_N_LANES; lane++) {
        ThQueue *queue = &board->queues[lane];
        queue->jobs = (ThHeap){0};
        queue->n_jobs = queue->n_offered = queue->n_running = 0;
        queue->limit = INT_MAX;
        if (lane == TH_LANE_LOCAL)
            continue;
        queue->n_looking = 0;
        queue->asleep = NULL;
    }
    board->n_done = board->n_open = 0;
    board->is_damaged = false;
    th_store_clear(board->store);
    th_shared_arena_rewind(board->arena);
}

static void enqueue(ThBoard *board, ThJob *job)
{
    th_heap_push(&board->queues[job->lane].jobs, &job->by_priority);
    count_jobs(&board->queues[job->lane], 1, 0);
}

void th_board_piece_made(ThBoard *board, ThHostPiece *piece)
{
    piece->made = true;
    for (ThJobInput *input = piece->waiters; input; input = input->next_waiter) {
        __builtin_prefetch(input->next_waiter);
        if (--input->job->n_missing == 0)
            enqueue(board, input->job);
    }
    piece->waiters = NULL;
}

ThJob *th_board_new_job(ThBoard *board, size_t n_inputs, size_t n_outputs, ThReader recipe)
{
    size_t n_words = (size_t)(recipe.end - recipe.next);
    size_t head_size = sizeof(int64_t) * th_words_for(sizeof(ThJob) + n_inputs * sizeof(ThJobInput) +
                                                      n_outputs * sizeof(ThJobOutput));
    size_t size = head_size + n_words * sizeof(int64_t);
    ThJob *job = th_shared_alloc(board->arena, size);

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

void th_board_post(ThBoard *board, ThJob *job)
{
    for (ThJobInput *input = job->inputs; input < job->inputs + job->n_inputs; input++) {
        input->piece->references++;
        if (input->piece->made || (input->piece->expected && job->lane == TH_LANE_AGENT))
            continue;
        input->job = job;
        input->next_waiter = input->piece->waiters;
        input->piece->waiters = input;
        job->n_missing++;
    }
    for (int i = 0; i < job->n_outputs; i++)
        job->outputs[i].piece->references++;

    board->n_open++;
    if (job->n_missing == 0)
        enqueue(board, job);
}

ThJob *th_board_take(ThBoard *board, ThLane lane)
{
    ThQueue *queue = &board->queues[lane];

    if (queue->n_offered <= 0)
        return NULL;
    count_jobs(queue, -1, 1);
    return (ThJob *)th_heap_pop(&queue->jobs);
}

void th_board_finish(ThBoard *board, ThJob *job)
{
    for (int i = 0; i < job->n_inputs; i++)
        th_board_release_piece(board, job->inputs[i].piece);

    for (ThJobOutput *output = job->outputs; output < job->outputs + job->n_outputs; output++) {
        if (job->cause == TH_CAUSE_NONE)
            th_board_piece_made(board, output->piece);
        /* Letting go at once lets the next job overwrite the piece in place. */
        if (!output->reported)
            th_board_release_piece(board, output->piece);
    }

    board->n_open--;
    count_jobs(&board->queues[job->lane], 0, -1);
    if (job->lane == TH_LANE_AGENT) {
        th_board_free_job(board, job);
        return;
    }
    if (board->n_done++ == 0)
        board->first_done = job;
    else
        board->last_done->next_done = job;
    board->last_done = job;
    board->urgent |= job->cause != TH_CAUSE_NONE;
}

ThJob *th_board_collect_done(ThBoard *board)
{
    ThJob *first = board->n_done > 0 ? board->first_done : NULL;

    board->n_done = 0;
    board->urgent = false;
    return first;
}

void th_board_free_job(ThBoard *board, ThJob *job)
{
    for (int i = 0; i < job->n_outputs; i++) {
        if (job->outputs[i].reported)
            th_board_release_piece(board, job->outputs[i].piece);
    }
    if (job->backtrace)
        th_shared_free(board->arena, job->backtrace, strlen(job->backtrace) + 1);
    th_shared_free(board->arena, job, job->size);
}
