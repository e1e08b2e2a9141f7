/* Open addressing with linear probing, at most half full. */
#include "host/agent/piece-table.h"

#include <stdlib.h>

static size_t home_of(const ThPieceTable *table, int64_t id)
{
    return (size_t)((uint64_t)id * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (table->capacity - 1);
}

static size_t place_of(const ThPieceTable *table, int64_t id)
{
    size_t place = home_of(table, id);

    while (table->slots[place].piece && table->slots[place].id != id)
        place = (place + 1) & (table->capacity - 1);
    return place;
}

ThHostPiece *th_piece_table_find(const ThPieceTable *table, int64_t id)
{
    return table->count > 0 ? table->slots[place_of(table, id)].piece : NULL;
}

static void grow(ThPieceTable *table)
{
    ThPieceTable old = *table;

    table->capacity = old.capacity > 0 ? 2 * old.capacity : 256;
    size_t bytes = table->capacity * sizeof(ThPieceSlot);
    table->slots = memset(th_reallocate(NULL, bytes), 0, bytes);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].piece)
            table->slots[place_of(table, old.slots[i].id)] = old.slots[i];
    }
    free(old.slots);
}

void th_piece_table_add(ThPieceTable *table, int64_t id, ThHostPiece *piece)
{
    if (2 * ++table->count > table->capacity)
        grow(table);
    table->slots[place_of(table, id)] = (ThPieceSlot){id, piece};
}

void th_piece_table_remove(ThPieceTable *table, int64_t id)
{
    size_t mask = table->capacity - 1;
    size_t hole = place_of(table, id);

    /* Entries that had probed past the hole move back into it. */
    for (size_t place = (hole + 1) & mask; table->slots[place].piece; place = (place + 1) & mask) {
        if (((place - home_of(table, table->slots[place].id)) & mask) >= ((place - hole) & mask)) {
            table->slots[hole] = table->slots[place];
            hole = place;
        }
    }
    table->slots[hole].piece = NULL;
    table->count--;
}

void th_piece_table_clear(ThPieceTable *table)
{
    free(table->slots);
    *table = (ThPieceTable){0};
}
