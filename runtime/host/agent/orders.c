/* Turning the coordinator's orders into pieces and jobs on the job table. */
#include "host/agent/agent.h"

#include "protocol/clock.h"

#include <unistd.h>

/* Taking the lock for each job would bounce it between cores; keeping it would starve the workers. */
#define JOBS_PER_LOCK 16

static bool malformed(ThAgent *agent)
{
    return th_agent_fail(agent, TH_CAUSE_PROTOCOL, 0, "");
}

/* Skips a count and that many groups of `width` words. Returns a reader of the groups. */
static ThReader skip_list(ThReader *message, size_t width, size_t *count)
{
    *count = th_get_count(message);
    ThReader list = *message;

    if (*count * width > (size_t)(message->end - message->next))
        message->bad = true;
    else
        message->next += *count * width;
    return list;
}

static bool add_output(ThAgent *agent, ThReader *list, ThJobOutput *output)
{
    int64_t id = th_get(list);
    int64_t bytes = th_get_within(list, 1, INT64_MAX);

    output->reported = th_get(list) != 0;
    if (list->bad || th_piece_table_find(&agent->pieces, id))
        return malformed(agent);
    output->piece = th_job_table_new_piece(agent->job_table, bytes);
    if (!output->piece)
        return th_agent_fail(agent, TH_CAUSE_MEMORY, bytes, "");
    th_piece_table_add(&agent->pieces, id, output->piece);
    return true;
}

static bool add_job(ThAgent *agent, ThReader *message)
{
    int64_t ticket = th_get(message);
    int64_t priority = th_get(message);
    ThLane lane = (ThLane)th_get_below(message, TH_N_LANES);
    int step = th_get_below(message, agent->n_halting_steps + 1);
    size_t n_inputs, n_outputs, recipe_bytes;
    ThReader inputs = skip_list(message, 1, &n_inputs);
    ThReader outputs = skip_list(message, 3, &n_outputs);
    const int64_t *recipe = th_get_blob(message, &recipe_bytes);

    if (message->bad)
        return malformed(agent);
    ThJob *job =
        th_job_table_new_job(agent->job_table, n_inputs, n_outputs,
                             (ThReader){.next = recipe, .end = message->next, .swap = message->swap});
    if (!job)
        return th_agent_fail(agent, TH_CAUSE_MEMORY, (int64_t)recipe_bytes, "");

    job->ticket = ticket;
    job->by_priority.key = priority;
    job->lane = lane;
    job->step = step;
    for (size_t i = 0; i < n_inputs; i++) {
        if (!(job->inputs[i].piece = th_piece_table_find(&agent->pieces, th_get(&inputs))))
            return malformed(agent);
    }
    for (size_t i = 0; i < n_outputs; i++) {
        if (!add_output(agent, &outputs, &job->outputs[i]))
            return false;
    }
    th_job_table_post(agent->job_table, job);
    return true;
}

static bool expect(ThAgent *agent, ThReader *message)
{
    int64_t id = th_get(message);
    return th_agent_expect(agent, id, th_get_within(message, 1, INT64_MAX)) != NULL;
}

static bool forget(ThAgent *agent, int64_t id)
{
    ThHostPiece *piece = th_piece_table_find(&agent->pieces, id);

    if (!piece)
        return malformed(agent);
    if (piece->expected && !piece->made) {
        piece->forgotten = true;
    } else {
        th_piece_table_remove(&agent->pieces, id);
        th_job_table_release_piece(agent->job_table, piece);
    }
    return true;
}

static void pass_on_receipt(ThAgent *agent, ThReader *message)
{
    ThReceipt receipt;

    th_get_receipt(message, &receipt);
    th_put_receipt(&agent->reports, TH_REPORT_RECEIPT, &receipt);
    th_put(&agent->reports, th_nanoseconds());
}

static void halt_at(ThAgent *agent, ThReader *message)
{
    int step = th_get_below(message, agent->n_halting_steps + 1);
    bool halts = th_get(message) != 0;

    if (agent->job_table->halts_at)
        agent->job_table->halts_at[step] = halts;
}

/* For the orders that take too long to hold the lock. */
static bool obey_unlocked(ThAgent *agent, ThOrder order, ThReader *message)
{
    char path[PATH_MAX];
    int error;

    switch (order) {
    case TH_ORDER_DATA:
        return th_agent_receive_chunk(agent, message);
    case TH_ORDER_READ:
        return th_agent_read_chunk(agent, message);
    case TH_ORDER_CONTENTS:
        error = th_take_contents_chunk(message, agent->contents);
        return error == 0 || th_agent_fail(agent, TH_CAUSE_FILE, error, agent->contents);
    case TH_ORDER_FORGET_CONTENTS:
        th_contents_path(path, agent->contents, th_get_contents_id(message));
        unlink(path);
        return true;
    case TH_ORDER_STOP:
        th_supervisor_stop_workers(agent->supervisor);
        return true;
    default:
        return true;
    }
}

/* Called, and returns, with the lock held. It is never let go between a job and the TH_ORDER_FORGETs that
 * follow it, since those are what allow the job to work in place. */
static bool obey_one(ThAgent *agent, ThOrder order, ThReader *message, int *n_jobs)
{
    switch (order) {
    case TH_ORDER_EXPECT:
        return expect(agent, message);
    case TH_ORDER_FORGET:
        return forget(agent, th_get(message));
    case TH_ORDER_RECEIPT:
        pass_on_receipt(agent, message);
        return true;
    case TH_ORDER_ECHO:
        TH_PUT_RECORD(&agent->reports, TH_REPORT_ECHO);
        return true;
    case TH_ORDER_WITHDRAW:
        th_job_table_limit(agent->job_table, TH_LANE_LOCAL, 0);
        agent->is_withdrawing = true;
        return true;
    case TH_ORDER_LEAVE:
        agent->is_leaving = true;
        return true;
    case TH_ORDER_HALT_AT:
        halt_at(agent, message);
        return true;
    case TH_ORDER_RELEASE:
        th_supervisor_release(agent->supervisor, th_get(message));
        return true;
    default:
        if (order == TH_ORDER_JOB && ++*n_jobs % JOBS_PER_LOCK != 0)
            return add_job(agent, message);
    }

    th_job_table_unlock(agent->job_table);
    bool obeyed = obey_unlocked(agent, order, message);
    th_job_table_lock(agent->job_table);
    return order == TH_ORDER_JOB ? add_job(agent, message) : obeyed;
}

void th_agent_obey(ThAgent *agent, int peer, ThReader *message)
{
    int n_jobs = 0;

    th_job_table_lock(agent->job_table);
    while (th_reader_has_more(message)) {
        ThOrder order = (ThOrder)th_get_within(message, TH_ORDER_JOB, TH_ORDER_STOP + 1);
        if (peer != TH_COORDINATOR_PEER && order != TH_ORDER_DATA && order != TH_ORDER_RECEIPT)
            message->bad = true;
        if (message->bad || (agent->broken && order != TH_ORDER_STOP) ||
            !obey_one(agent, order, message, &n_jobs))
            break;
    }
    th_job_table_unlock(agent->job_table);
    if (message->bad)
        malformed(agent);
}
