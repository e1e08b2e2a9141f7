/* The agent's map from the ids in messages to the pieces on its job table. */
#pragma once

#include "host/shared/job-table.h"

typedef struct {
    int64_t id;
    ThHostPiece *piece;
} ThPieceSlot;

typedef struct {
    ThPieceSlot *slots;
    size_t capacity, count;
} ThPieceTable;

ThHostPiece *th_piece_table_find(const ThPieceTable *table, int64_t id);
/* The id must be absent for the one, and present for the other. */
void th_piece_table_add(ThPieceTable *table, int64_t id, ThHostPiece *piece);
void th_piece_table_remove(ThPieceTable *table, int64_t id);
void th_piece_table_clear(ThPieceTable *table);
