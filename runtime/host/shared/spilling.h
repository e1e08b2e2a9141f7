/* Keeping a host's arrays within its memory, by moving pieces to its disk. A piece is *idle* if it is made,
 * is in memory, and no job on the table names it. Only idle ones move, so a job never sees its pieces do so.
 */
#pragma once

#include "host/shared/job-table.h"

/* These need the job table's lock. A job, or a move, starts or ends its use of the piece. */
void th_piece_start_use(ThJobTable *job_table, ThHostPiece *piece);
void th_piece_end_use(ThJobTable *job_table, ThHostPiece *piece);
/* For one that has arrived, or is about to be freed. */
void th_piece_set_idle(ThJobTable *job_table, ThHostPiece *piece, bool is_idle);

/* Gives the piece a block, in memory if moving `most_moved` bytes of idle pieces makes room there, and
 * otherwise on the disk. It lets go of the lock while it moves them. The block is NULL if the disk has no
 * room. */
void th_piece_find_room(ThJobTable *job_table, ThHostPiece *piece, int64_t most_moved);
