/* Taking in pieces from other agents, and from the coordinator. */
#include "host/agent/agent.h"

#include "protocol/clock.h"

ThHostPiece *th_agent_expect(ThAgent *agent, int64_t id, int64_t bytes)
{
    ThHostPiece *piece = th_piece_table_find(&agent->pieces, id);

    if (piece && (!piece->expected || piece->bytes != bytes)) {
        th_agent_fail(agent, TH_CAUSE_PROTOCOL, 0, "");
        return NULL;
    }
    if (piece)
        return piece;

    piece = th_job_table_new_piece(agent->job_table, bytes);
    if (!piece) {
        th_agent_fail(agent, TH_CAUSE_MEMORY, bytes, "");
        return NULL;
    }
    piece->expected = true;
    th_piece_table_add(&agent->pieces, id, piece);
    return piece;
}

/* The data may overtake the coordinator's TH_ORDER_EXPECT, which comes by another route. */
bool th_agent_receive_chunk(ThAgent *agent, ThReader *message)
{
    int64_t id = th_get(message);
    ThType type = (ThType)th_get_below(message, TH_N_TYPES);
    int64_t total = th_get_within(message, 1, INT64_MAX);
    int64_t offset = th_get_within(message, 0, total);
    size_t bytes;
    void *chunk = (void *)th_get_blob(message, &bytes);

    if (message->bad)
        return false;
    th_job_table_lock(agent->job_table);
    ThHostPiece *piece = th_agent_expect(agent, id, total);
    if (piece && !piece->block && total > TH_INLINE_PIECE_BYTES)
        piece->block = th_store_alloc(agent->job_table->store, total);
    th_job_table_unlock(agent->job_table);
    if (!piece)
        return false;
    if (offset != piece->received || (int64_t)bytes > total - offset || bytes % th_type_size(type) != 0)
        return th_agent_fail(agent, TH_CAUSE_PROTOCOL, 0, "");

    if (message->swap)
        th_swap_bytes(type, chunk, bytes);
    if (total <= TH_INLINE_PIECE_BYTES)
        memcpy((char *)piece->cells + offset, chunk, bytes);
    else if (!piece->block || !th_store_write(agent->job_table->store, piece->block, offset, chunk, bytes))
        return th_agent_fail(agent, TH_CAUSE_MEMORY, total, "");
    th_agent_resume_relays(agent, piece);
    piece->received += (int64_t)bytes;
    if (piece->received < total)
        return true;

    piece->arrival = th_nanoseconds();
    th_job_table_lock(agent->job_table);
    th_job_table_piece_made(agent->job_table, piece);
    if (piece->forgotten) {
        th_piece_table_remove(&agent->pieces, id);
        th_job_table_release_piece(agent->job_table, piece);
    }
    th_job_table_unlock(agent->job_table);
    return true;
}
