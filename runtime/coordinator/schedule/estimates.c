/* What a task would cost on each host: its own time, and that of bringing its operands. */
#include "coordinator/schedule/estimates.h"

#include "coordinator/hosts/uploads.h"

#include <math.h>

void th_task_classify(ThTask *task)
{
    guint64 bytes = 0;

    if (task->here || task->origin.step->routine->local || task->table->options->serial)
        return;
    for (const ThOperand *operand = task->operands; operand < task->operands + task->n_operands; operand++) {
        if (operand->slices != 0)
            bytes += (guint64)th_box_volume(operand->box, operand->rank) * th_type_size(operand->type);
    }
    task->cost = th_costs_class(task->table->options->costs, task->origin.step->routine->number, bytes);
    if (task->table->options->needs)
        task->n_slots = MAX(task->table->options->needs[task->origin.step->routine->number].cores, 1);
}

bool th_task_is_short(const ThTask *task)
{
    return th_placement_is_short(task->cost->unit, task->table->options->n_hosts);
}

/* What the coordinator holds leaves from the first host's machine. */
static int source_of(const ThPart *part)
{
    return MAX(part->piece->host, 0);
}

/* A link is taken for contended while either of its ends is still busy with earlier transfers. */
static const ThLinkSpeed *link_speed(const ThDispatcher *dispatcher, int from, int to)
{
    const ThLinkSpec *link = &dispatcher->options->links[from * dispatcher->options->n_hosts + to];
    bool is_busy = MAX(dispatcher->transfers_end[from], dispatcher->transfers_end[to]) > dispatcher->now;

    return is_busy ? &link->contended : &link->alone;
}

#define FOR_PARTS(part, task)                                                                                \
    for (const ThOperand *operand = (task)->operands; operand < (task)->operands + (task)->n_operands;       \
         operand++)                                                                                          \
        TH_FOR_PARTS (part, operand)

/* Short calls are sent ahead, so their chains need no more care. */
static double sequel_of(const ThTask *task)
{
    if (!task->cost || !th_task_is_critical(task) || th_task_is_short(task))
        return 0;
    double sequel = task->chain_seconds - task->cost->unit;
    return sequel > task->cost->unit / 2 ? sequel : 0;
}

/* A copy of a whole piece will serve its other readers on the host too. Its variable may have one claim. */
static double n_sharing(const ThOperand *operand, const ThPart *part)
{
    return !operand->output && th_part_bytes(part) == part->piece->bytes ? MAX(part->piece->claims - 1, 1)
                                                                         : 1;
}

static bool exceeds_quota(const ThDispatcher *dispatcher, const ThTask *task, int host)
{
    return th_task_has_quota(&dispatcher->quotas, task) &&
           *th_quota_left(&dispatcher->quotas, task, host) == 0 &&
           !(task->state == TH_TASK_HELD && task->host == host);
}

ThEstimate th_task_estimate(const ThDispatcher *dispatcher, const ThTask *task, int host)
{
    if (dispatcher->hosts->states[host] == TH_HOST_ABSENT || dispatcher->hosts->is_closed[host] ||
        task->shunned_host == host + 1 || exceeds_quota(dispatcher, task, host))
        return (ThEstimate){INFINITY, INFINITY};

    double now = dispatcher->now, latency = 0;
    ThEstimate estimate = {.seconds = task->cost ? th_cost_estimate(task->cost, host, now) : 0,
                           .is_critical = th_task_is_critical(task),
                           .sequel_seconds = sequel_of(task),
                           .more_slots = task->n_slots - 1};

    FOR_PARTS (part, task) {
        int64_t bytes = th_part_missing_bytes(part, host);
        double arrival = part->piece->producer ? part->piece->producer->expected_finish - now : 0;
        if (bytes > 0) {
            const ThLinkSpeed *speed = link_speed(dispatcher, source_of(part), host);
            latency = MAX(latency, speed->latency);
            arrival += speed->latency + (double)bytes / speed->bandwidth;
            estimate.transfer_seconds += (double)bytes / speed->bandwidth / n_sharing(operand, part);
        }
        estimate.inputs_arrive_in = MAX(estimate.inputs_arrive_in, arrival);
    }
    if (dispatcher->options->contents)
        estimate.transfer_seconds +=
            (double)th_count_missing_contents(task, host) / link_speed(dispatcher, 0, host)->bandwidth;
    estimate.transfer_seconds += latency;
    return estimate;
}

void th_task_book_links(ThDispatcher *dispatcher, const ThTask *task, const ThEstimate *estimate)
{
    double end = dispatcher->now + MAX(estimate->inputs_arrive_in, estimate->transfer_seconds);
    double input_trip = 0;

    FOR_PARTS (part, task) {
        if (th_part_missing_bytes(part, task->host) == 0)
            continue;
        dispatcher->transfers_end[source_of(part)] = dispatcher->transfers_end[task->host] = end;
        input_trip = MAX(input_trip, dispatcher->loads[source_of(part)].round_trip);
    }
    dispatcher->loads[task->host].input_trip = input_trip;
}
