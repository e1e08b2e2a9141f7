/* Sending pieces to other agents. The other hosts take turns, a chunk each, starting with the next after this
 * one; so in an exchange among all, no host is everyone's first target. For each host the most pressing
 * transfer goes first. A piece that is still arriving is passed on as it comes. */
#include "host/agent/agent.h"

#include "protocol/clock.h"
#include "protocol/file-view.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* So much is written to a file before the agent sees to its other work. */
#define BYTES_PER_WRITE ((int64_t)4 << 20)

struct ThTransfer {
    ThHeapNode by_priority;
    ThTransfer *next_relay;
    ThJob *job;
    int host; /* Our own stands for the coordinator. */
    int64_t id;
    ThType type;
    int64_t offset;
    ThView view;
    int64_t sent;
    ThReceipt receipt;
    const char *path; /* NULL unless it goes to a file, and then it takes the coordinator's turns. */
    ThFileView file;
};

static void enqueue(ThAgent *agent, ThTransfer *transfer)
{
    th_heap_push(&agent->transfers[transfer->host], &transfer->by_priority);
    agent->n_transfers++;
}

static void dequeue(ThAgent *agent, int host)
{
    th_heap_pop(&agent->transfers[host]);
    agent->n_transfers--;
}

/* Needs the job table's lock. */
static bool admit(ThAgent *agent, ThJob *job)
{
    ThTransfer *transfer = th_shared_alloc(agent->job_table->arena, sizeof *transfer);
    ThReader recipe = job->recipe;

    if (!transfer)
        return th_agent_fail(agent, TH_CAUSE_MEMORY, sizeof *transfer, "");
    *transfer = (ThTransfer){.by_priority.key = job->by_priority.key, .job = job};
    int host =
        (int)th_get_within(&recipe, agent->sees_files ? TH_TO_FILE : TH_TO_COORDINATOR, agent->n_hosts);
    transfer->host = host < 0 ? agent->host : host;
    transfer->receipt = (ThReceipt){th_get(&recipe), agent->host};
    transfer->id = th_get(&recipe);
    transfer->type = (ThType)th_get_below(&recipe, TH_N_TYPES);
    transfer->offset = th_get(&recipe);
    th_get_view(&recipe, &transfer->view);
    if (host == TH_TO_FILE) {
        transfer->file.size = th_type_size(transfer->type);
        transfer->path = th_get_file_view(&recipe, &transfer->file);
        recipe.bad = recipe.bad || th_view_count(&transfer->file.view) != th_view_count(&transfer->view);
    }

    if (recipe.bad || job->n_inputs != 1 || host == agent->host ||
        !th_view_fits(&transfer->view, transfer->offset,
                      job->inputs[0].piece->bytes / (int64_t)th_type_size(transfer->type)))
        return th_agent_fail(agent, TH_CAUSE_PROTOCOL, 0, "");
    enqueue(agent, transfer);
    return true;
}

static void admit_ready_jobs(ThAgent *agent)
{
    if (agent->job_table->queues[TH_LANE_AGENT].n_jobs == 0)
        return;
    th_job_table_lock(agent->job_table);
    for (ThJob *job; (job = th_queue_take(&agent->job_table->queues[TH_LANE_AGENT]));)
        admit(agent, job);
    th_job_table_unlock(agent->job_table);
}

static bool next_chunk_is_here(const ThTransfer *transfer)
{
    const ThHostPiece *piece = transfer->job->inputs[0].piece;
    int64_t size = (int64_t)th_type_size(transfer->type);

    return piece->made || (th_view_count(&transfer->view) * size == piece->bytes &&
                           transfer->sent * size + TH_CHUNK_BYTES <= piece->received);
}

void th_agent_resume_relays(ThAgent *agent, ThHostPiece *piece)
{
    for (ThTransfer *transfer = piece->relays; transfer; transfer = transfer->next_relay)
        enqueue(agent, transfer);
    piece->relays = NULL;
}

/* Returns the first element left over. After a failure there is none. */
static int64_t write_chunk(ThAgent *agent, ThTransfer *transfer, const char *elements)
{
    ThFileView *file = &transfer->file;
    int64_t size = (int64_t)file->size, total = th_view_count(&transfer->view);
    int64_t count =
        total - transfer->sent < BYTES_PER_WRITE / size ? total - transfer->sent : BYTES_PER_WRITE / size;
    void *packed =
        th_view_run_length(&transfer->view) < total ? th_reallocate(NULL, (size_t)(count * size)) : NULL;

    if (packed)
        th_view_pack(packed, elements, &transfer->view, file->size, transfer->sent, count);
    file->descriptor = open(transfer->path, O_WRONLY | O_CLOEXEC);
    int error = file->descriptor < 0 ? errno
                                     : th_file_view_write(file, transfer->sent, count,
                                                          packed ? packed : elements + transfer->sent * size);
    if (file->descriptor >= 0 && close(file->descriptor) != 0 && error == 0)
        error = errno;
    free(packed);
    if (error == 0 && transfer->sent + count < total)
        return transfer->sent + count;
    TH_PUT_RECORD(&agent->outbox, TH_REPORT_WRITTEN, transfer->id, error);
    return total;
}

/* Returns the bytes that it has taken from the store. */
static int64_t put_chunk(ThAgent *agent, ThTransfer *transfer)
{
    ThHostPiece *piece = transfer->job->inputs[0].piece;

    if (!next_chunk_is_here(transfer)) {
        dequeue(agent, transfer->host);
        transfer->next_relay = piece->relays;
        piece->relays = transfer;
        return 0;
    }

    th_store_unpin();
    const char *elements = th_job_table_pin(agent->job_table, piece);
    if (!elements) {
        th_agent_fail(agent, TH_CAUSE_MEMORY, piece->bytes, "");
        return 0;
    }
    if (transfer->sent == 0)
        transfer->receipt.departure = th_nanoseconds();
    elements += (size_t)transfer->offset * th_type_size(transfer->type);
    int64_t first = transfer->sent;
    transfer->sent =
        transfer->path
            ? write_chunk(agent, transfer, elements)
            : th_put_data(&agent->outbox, transfer->host == agent->host ? TH_REPORT_DATA : TH_ORDER_DATA,
                          transfer->id, transfer->type, elements, &transfer->view, transfer->sent,
                          transfer->receipt);
    int64_t bytes = (transfer->sent - first) * (int64_t)th_type_size(transfer->type);
    if (transfer->sent < th_view_count(&transfer->view))
        return bytes;

    dequeue(agent, transfer->host);
    th_job_table_lock(agent->job_table);
    th_job_table_finish(agent->job_table, transfer->job);
    th_shared_free(agent->job_table->arena, transfer, sizeof *transfer);
    th_job_table_unlock(agent->job_table);
    return bytes;
}

static int peer_for(const ThAgent *agent, int host)
{
    return host == agent->host ? TH_COORDINATOR_PEER : th_peer_of(host, agent->host);
}

/* The one whose turn it is, or -1. */
static int next_target(const ThAgent *agent)
{
    for (int i = 1; agent->n_transfers > 0 && !agent->broken && i <= agent->n_hosts; i++) {
        int host = (agent->last_target + i) % agent->n_hosts;
        if (agent->transfers[host].least &&
            !(agent->link->is_full && agent->link->is_full(agent->link, peer_for(agent, host))))
            return host;
    }
    return -1;
}

bool th_agent_has_more_to_send(const ThAgent *agent)
{
    return next_target(agent) >= 0;
}

void th_agent_send_some(ThAgent *agent)
{
    if (agent->n_transfers == 0)
        agent->last_target = agent->host;
    admit_ready_jobs(agent);
    int host = next_target(agent);
    if (host < 0)
        return;
    agent->last_target = host;

    /* Small pieces share a message. */
    for (int64_t bytes = 0; agent->transfers[host].least && !agent->broken && bytes < BYTES_PER_WRITE &&
                            agent->outbox.length * sizeof(int64_t) < TH_CHUNK_BYTES / 4;)
        bytes += put_chunk(agent, (ThTransfer *)agent->transfers[host].least);
    th_link_flush(agent->link, peer_for(agent, host), &agent->outbox);
}
