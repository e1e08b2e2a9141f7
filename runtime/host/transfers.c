/* Moving pieces from agent to agent. */
#include "host/agent.h"

#include "protocol/clock.h"

static bool start_transfer(ThAgent *agent)
{
    ThTransfer *transfer = &agent->transfer;

    if (agent->board->queues[TH_LANE_AGENT].n_jobs == 0)
        return false;
    th_board_lock(agent->board);
    ThJob *job = th_board_take(agent->board, TH_LANE_AGENT);
    th_board_unlock(agent->board);

    ThReader recipe = job->recipe;
    transfer->host = th_get_below(&recipe, agent->n_hosts);
    transfer->receipt = (ThReceipt){th_get(&recipe), agent->host, th_nanoseconds()};
    transfer->id = th_get(&recipe);
    transfer->type = (ThType)th_get_below(&recipe, TH_N_TYPES);
    transfer->offset = th_get(&recipe);
    th_get_view(&recipe, &transfer->view);
    transfer->sent = 0;

    if (recipe.bad || job->n_inputs != 1 || transfer->host == agent->host ||
        !th_view_fits(&transfer->view, transfer->offset,
                      job->inputs[0].piece->bytes / (int64_t)th_type_size(transfer->type)))
        return th_agent_fail(agent, TH_CAUSE_PROTOCOL, 0, "");
    transfer->job = job;
    return true;
}

bool th_agent_send_chunk(ThAgent *agent)
{
    ThTransfer *transfer = &agent->transfer;

    if (!transfer->job && !start_transfer(agent))
        return false;

    ThHostPiece *piece = transfer->job->inputs[0].piece;
    th_store_unpin();
    const char *elements = th_board_pin(agent->board, piece);
    if (!elements)
        return th_agent_fail(agent, TH_CAUSE_MEMORY, piece->bytes, "");

    elements += (size_t)transfer->offset * th_type_size(transfer->type);
    transfer->sent = th_put_data(&agent->outbox, transfer->id, transfer->type, elements, &transfer->view,
                                 transfer->sent, transfer->receipt);
    th_link_flush(agent->link, th_peer_of(transfer->host, agent->host), &agent->outbox);

    if (transfer->sent == th_view_count(&transfer->view)) {
        th_board_lock(agent->board);
        th_board_finish(agent->board, transfer->job);
        th_board_unlock(agent->board);
        transfer->job = NULL;
    }
    return true;
}

ThHostPiece *th_agent_expect(ThAgent *agent, int64_t id, int64_t bytes)
{
    ThHostPiece *piece = th_piece_table_find(&agent->pieces, id);

    if (piece && (!piece->expected || piece->bytes != bytes)) {
        th_agent_fail(agent, TH_CAUSE_PROTOCOL, 0, "");
        return NULL;
    }
    if (piece)
        return piece;

    piece = th_board_new_piece(agent->board, bytes);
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
    const void *chunk = th_get_blob(message, &bytes);

    if (message->bad)
        return false;
    th_board_lock(agent->board);
    ThHostPiece *piece = th_agent_expect(agent, id, total);
    if (piece && !piece->block && total > TH_INLINE_PIECE_BYTES)
        piece->block = th_store_alloc(agent->board->store, total);
    th_board_unlock(agent->board);
    if (!piece)
        return false;
    if (offset != piece->received || (int64_t)bytes > total - offset || bytes % th_type_size(type) != 0)
        return th_agent_fail(agent, TH_CAUSE_PROTOCOL, 0, "");

    th_store_unpin();
    char *elements = th_board_pin(agent->board, piece);
    if (!elements)
        return th_agent_fail(agent, TH_CAUSE_MEMORY, total, "");
    memcpy(elements + offset, chunk, bytes);
    if (message->swap)
        th_swap_bytes(type, elements + offset, bytes);
    piece->received += (int64_t)bytes;
    if (piece->received < total)
        return true;

    piece->arrival = th_nanoseconds();
    th_board_lock(agent->board);
    th_board_piece_made(agent->board, piece);
    if (piece->forgotten) {
        th_piece_table_remove(&agent->pieces, id);
        th_board_release_piece(agent->board, piece);
    }
    th_board_unlock(agent->board);
    return true;
}
