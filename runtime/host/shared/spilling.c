/* The idle pieces are a list, in the order of their last use. The one that has been idle longest goes first.
 */
#include "host/shared/spilling.h"

static ThIdleLinks *links_of(ThHostPiece *piece)
{
    return (ThIdleLinks *)(void *)piece->cells;
}

void th_piece_set_idle(ThJobTable *job_table, ThHostPiece *piece, bool is_idle)
{
    is_idle = is_idle && piece->made && piece->n_users == 0 && piece->block &&
              th_block_tier(piece->block) == TH_IN_MEMORY;
    if (is_idle == piece->is_idle)
        return;
    piece->is_idle = is_idle;
    ThIdleLinks *links = links_of(piece);
    if (is_idle)
        *links = (ThIdleLinks){job_table->newest_idle};
    *(links->older ? &links_of(links->older)->newer : &job_table->oldest_idle) =
        is_idle ? piece : links->newer;
    *(links->newer ? &links_of(links->newer)->older : &job_table->newest_idle) =
        is_idle ? piece : links->older;
}

void th_piece_start_use(ThJobTable *job_table, ThHostPiece *piece)
{
    piece->references++;
    piece->n_users++;
    if (piece->is_idle)
        th_piece_set_idle(job_table, piece, false);
}

void th_piece_end_use(ThJobTable *job_table, ThHostPiece *piece)
{
    if (--piece->n_users == 0 && piece->block && piece->references > 1)
        th_piece_set_idle(job_table, piece, true);
    th_job_table_release_piece(job_table, piece);
}

/* Returns false if the disk has no room for it. It stays where it is if a job comes for it meanwhile. */
static bool move_to_disk(ThJobTable *job_table, ThHostPiece *piece)
{
    ThBlock *block = th_store_alloc(job_table->store, TH_ON_DISK, piece->bytes);

    if (!block)
        return false;
    th_piece_start_use(job_table, piece);
    th_job_table_unlock(job_table);
    const void *elements = th_job_table_pin(job_table, piece);
    bool is_written = elements && th_store_write(job_table->store, block, 0, elements, (size_t)piece->bytes);
    th_job_table_lock(job_table);

    bool moves = is_written && piece->n_users == 1;
    th_store_free(job_table->store, moves ? piece->block : block);
    piece->block = moves ? block : piece->block;
    th_piece_end_use(job_table, piece);
    return is_written;
}

void th_piece_find_room(ThJobTable *job_table, ThHostPiece *piece, int64_t most_moved)
{
    ThStore *store = job_table->store;
    ThBlock *block;

    while (!(block = th_store_alloc(store, TH_IN_MEMORY, piece->bytes)) &&
           th_store_suits_memory(store, piece->bytes) && job_table->oldest_idle &&
           (most_moved -= job_table->oldest_idle->bytes) >= 0 &&
           move_to_disk(job_table, job_table->oldest_idle))
        continue;
    piece->block = block ? block : th_store_alloc(store, TH_ON_DISK, piece->bytes);
}
