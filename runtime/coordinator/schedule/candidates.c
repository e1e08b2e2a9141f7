/* Asking every host for an estimate would make a call's cost grow with the pool. So in a large one only a few
 * are asked: those that have its data, the fastest, some that are idle, and some whose turn it is. */
#include "coordinator/schedule/candidates.h"

#include "coordinator/schedule/estimates.h"

#include <math.h>

#define MOST_FOR_DATA 6
#define MOST_PARTS_SEEN 32
#define N_IDLE 2
#define N_IN_TURN 3

/* Returns whether the host may run it. */
static bool add(const ThDispatcher *dispatcher, ThCandidates *list, const ThTask *task, int host)
{
    for (int i = 0; i < list->count; i++) {
        if (list->hosts[i] == host)
            return true;
    }
    ThEstimate estimate = th_task_estimate(dispatcher, task, host);
    if (isinf(estimate.seconds))
        return false;
    list->hosts[list->count] = host;
    list->loads[list->count] = dispatcher->loads[host];
    list->estimates[list->count++] = estimate;
    return true;
}

static void add_holders(const ThDispatcher *dispatcher, ThCandidates *list, const ThTask *task)
{
    const ThPart *largest = NULL;
    int n_seen = 0;

    for (const ThOperand *operand = task->operands; operand < task->operands + task->n_operands; operand++) {
        TH_FOR_PARTS (part, operand) {
            if (++n_seen > MOST_PARTS_SEEN)
                break;
            if (part->piece->host == TH_NO_HOST)
                continue;
            if (!largest || th_part_bytes(part) > th_part_bytes(largest))
                largest = part;
            if (list->count < MOST_FOR_DATA)
                add(dispatcher, list, task, part->piece->host);
        }
    }
    if (!largest)
        return;
    add(dispatcher, list, task, largest->piece->host);
    const ThCopy *copy = th_piece_find_alike(largest->piece, largest->box);
    if (copy)
        add(dispatcher, list, task, copy->piece->host);
}

ThCandidates th_task_candidates(ThDispatcher *dispatcher, const ThTask *task)
{
    ThCandidates list = dispatcher->candidates;
    int n_hosts = dispatcher->options->n_hosts;

    if (n_hosts <= TH_FEW_HOSTS) {
        for (list.loads = dispatcher->loads; list.count < n_hosts; list.count++) {
            list.hosts[list.count] = list.count;
            list.estimates[list.count] = th_task_estimate(dispatcher, task, list.count);
        }
        return list;
    }
    add_holders(dispatcher, &list, task);
    if (task->cost)
        add(dispatcher, &list, task, task->cost->best_host);
    for (int i = 0; i < MIN(dispatcher->idle.count, N_IDLE); i++)
        add(dispatcher, &list, task, th_host_set_next(&dispatcher->idle));
    for (int i = 0, n_able = 0; n_able < N_IN_TURN && i < n_hosts; i++)
        n_able +=
            add(dispatcher, &list, task, dispatcher->last_listed = (dispatcher->last_listed + 1) % n_hosts);
    if (list.count == 0) {
        list.hosts[list.count++] = 0;
        list.loads[0] = dispatcher->loads[0];
        list.estimates[0] = th_task_estimate(dispatcher, task, 0);
    }
    return list;
}
