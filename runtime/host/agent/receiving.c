/* Taking in pieces from other agents, from the coordinator and from its files. */
#include "host/agent/agent.h"

#include "host/shared/spilling.h"
#include "protocol/clock.h"
#include "protocol/file-view.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* An agent must not fall silent, so it moves no more than this to the disk to make room for a piece. */
#define MOST_BYTES_MOVED ((int64_t)32 << 20)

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

/* What both kinds of order start with. */
typedef struct {
    int64_t id;
    ThType type;
    int64_t total, offset;
} Chunk;

static Chunk get_chunk(ThReader *message)
{
    Chunk chunk = {th_get(message)};

    chunk.type = (ThType)th_get_below(message, TH_N_TYPES);
    chunk.total = th_get_within(message, 1, INT64_MAX);
    chunk.offset = th_get_within(message, 0, chunk.total);
    return chunk;
}

/* Returns the piece, with its storage; or NULL once the host has failed. */
static ThHostPiece *make_room(ThAgent *agent, const Chunk *chunk, int64_t bytes)
{
    th_job_table_lock(agent->job_table);
    ThHostPiece *piece = th_agent_expect(agent, chunk->id, chunk->total);
    if (piece && !piece->block && chunk->total > TH_INLINE_PIECE_BYTES)
        th_piece_find_room(agent->job_table, piece, MOST_BYTES_MOVED);
    th_job_table_unlock(agent->job_table);

    if (!piece)
        return NULL;
    if (chunk->offset != piece->received || bytes > chunk->total - chunk->offset ||
        bytes % (int64_t)th_type_size(chunk->type) != 0)
        th_agent_fail(agent, TH_CAUSE_PROTOCOL, 0, "");
    else if (chunk->total > TH_INLINE_PIECE_BYTES && !piece->block)
        th_agent_fail(agent, TH_CAUSE_MEMORY, chunk->total, "");
    return agent->broken ? NULL : piece;
}

static bool note_arrival(ThAgent *agent, int64_t id, ThHostPiece *piece, int64_t bytes)
{
    th_agent_resume_relays(agent, piece);
    piece->received += bytes;
    if (piece->received < piece->bytes)
        return true;

    piece->arrival = th_nanoseconds();
    th_job_table_lock(agent->job_table);
    th_job_table_piece_made(agent->job_table, piece);
    th_piece_set_idle(agent->job_table, piece, true);
    if (piece->forgotten) {
        th_piece_table_remove(&agent->pieces, id);
        th_job_table_release_piece(agent->job_table, piece);
    }
    th_job_table_unlock(agent->job_table);
    return true;
}

/* The data may overtake the coordinator's TH_ORDER_EXPECT, which comes by another route. */
bool th_agent_receive_chunk(ThAgent *agent, ThReader *message)
{
    Chunk chunk = get_chunk(message);
    size_t bytes;
    void *elements = (void *)th_get_blob(message, &bytes);
    ThHostPiece *piece = message->bad ? NULL : make_room(agent, &chunk, (int64_t)bytes);

    if (!piece)
        return false;
    if (message->swap)
        th_swap_bytes(chunk.type, elements, bytes);
    if (!piece->block)
        memcpy((char *)piece->cells + chunk.offset, elements, bytes);
    else if (!th_store_write(agent->job_table->store, piece->block, chunk.offset, elements, bytes))
        return th_agent_fail(agent, TH_CAUSE_MEMORY, chunk.total, "");
    return note_arrival(agent, chunk.id, piece, (int64_t)bytes);
}

bool th_agent_read_chunk(ThAgent *agent, ThReader *message)
{
    Chunk chunk = get_chunk(message);
    ThFileView file = {.size = th_type_size(chunk.type)};
    const char *path = th_get_file_view(message, &file);
    message->bad |= !agent->sees_files;
    int64_t bytes = message->bad ? 0 : th_view_count(&file.view) * (int64_t)file.size;
    ThHostPiece *piece = message->bad ? NULL : make_room(agent, &chunk, bytes);

    if (!piece)
        return false;
    th_store_unpin();
    char *elements = th_job_table_pin(agent->job_table, piece);
    if (!elements)
        return th_agent_fail(agent, TH_CAUSE_MEMORY, chunk.total, "");
    file.descriptor = open(path, O_RDONLY | O_CLOEXEC);
    int error = file.descriptor < 0 ? errno : th_file_view_read(&file, elements + chunk.offset);
    close(file.descriptor);
    th_agent_show_life(agent);
    return error == 0 ? note_arrival(agent, chunk.id, piece, bytes)
                      : th_agent_fail(agent, TH_CAUSE_READ, error, path);
}
