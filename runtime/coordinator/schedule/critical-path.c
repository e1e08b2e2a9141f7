/* Finding the critical path among the tasks that are known. The oldest task goes first as a rule, which keeps
 * few arrays alive; one that heads a critical chain goes before them all. */
#include "coordinator/schedule/critical-path.h"

/* A priority holds the chain's length in these units, above the task's age. */
#define RANKS_PER_SECOND 1e4
#define AGE_BITS 32

static int compare_youngest_first(const void *a, const void *b)
{
    int64_t first = (*(ThTask *const *)a)->age, second = (*(ThTask *const *)b)->age;
    return (first < second) - (first > second);
}

static double own_seconds(const ThTask *task)
{
    return task->cost ? task->cost->unit : 0;
}

static double chain_of_waiter(GDestroyNotify callback, const void *data)
{
    return callback == th_task_release ? ((const ThTask *)data)->chain_seconds : 0;
}

/* All that waits for the task is younger, and has been measured. */
static void measure_chain(ThTask *task, unsigned pass)
{
    double after = th_event_longest_wait(task->retired, pass, chain_of_waiter);

    for (const ThDependent *dependent = task->dependents; dependent; dependent = dependent->next) {
        if (dependent->task)
            after = MAX(after, dependent->task->chain_seconds);
    }
    task->chain_seconds = own_seconds(task) + after;
}

static int64_t critical_priority(const ThTask *task)
{
    int64_t rank = (int64_t)MIN(task->chain_seconds * RANKS_PER_SECOND + 1, G_MAXINT32);
    return -(rank << AGE_BITS) + (uint32_t)task->age;
}

void th_rank_tasks(ThDispatcher *dispatcher)
{
    g_autoptr(GPtrArray) tasks = g_ptr_array_sized_new((guint)dispatcher->tasks->count);
    unsigned pass = ++dispatcher->n_rankings;
    double work = 0;

    for (guint ticket = 0; ticket < dispatcher->tasks->by_ticket->len; ticket++) {
        ThTask *task = dispatcher->tasks->by_ticket->pdata[ticket];
        if (task->table && task->state != TH_TASK_DRAFT)
            g_ptr_array_add(tasks, task);
    }
    g_ptr_array_sort(tasks, compare_youngest_first);
    for (guint i = 0; i < tasks->len; i++) {
        measure_chain(tasks->pdata[i], pass);
        work += own_seconds(tasks->pdata[i]);
    }
    for (guint i = 0; i < tasks->len; i++) {
        ThTask *task = tasks->pdata[i];
        bool is_critical = th_placement_is_critical(task->chain_seconds, work, dispatcher->hosts->n_slots);
        task->by_priority.key = is_critical ? critical_priority(task) : task->turn;
    }
}
