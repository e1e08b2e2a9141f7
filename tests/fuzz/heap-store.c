#include "heap-store.h"

#include <glib.h>
#include <stdlib.h>

#define CAPACITY ((int64_t)4 << 20)

struct ThSharedArena {
    GHashTable *sizes; /* By address. */
};

struct ThStore {
    ThSharedArena *arena;
    int64_t used;
};

ThSharedArena *th_shared_arena_new(void)
{
    ThSharedArena *arena = g_new(ThSharedArena, 1);

    arena->sizes = g_hash_table_new_full(NULL, NULL, free, NULL);
    return arena;
}

void heap_arena_free(ThSharedArena *arena)
{
    g_hash_table_unref(arena->sizes);
    g_free(arena);
}

void *th_shared_alloc(ThSharedArena *arena, size_t bytes)
{
    void *memory;

    if (posix_memalign(&memory, TH_ALIGNMENT, bytes) != 0)
        return NULL;
    g_hash_table_insert(arena->sizes, memory, GSIZE_TO_POINTER(bytes));
    return memset(memory, 0, bytes);
}

static size_t size_of(const ThSharedArena *arena, const void *memory)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(arena->sizes, memory));
}

void th_shared_free(ThSharedArena *arena, void *memory, size_t bytes)
{
    g_assert_cmpuint(size_of(arena, memory), ==, bytes);
    g_hash_table_remove(arena->sizes, memory);
}

ThStore *th_store_new(ThSharedArena *arena)
{
    ThStore *store = th_shared_alloc(arena, sizeof *store);

    store->arena = arena;
    return store;
}

int th_store_descriptor(const ThStore *store, ThTier tier)
{
    return -1;
}

bool th_store_suits_memory(const ThStore *store, int64_t bytes)
{
    return true;
}

ThTier th_block_tier(const ThBlock *block)
{
    return TH_IN_MEMORY;
}

int th_store_disk_error(const ThStore *store)
{
    return 0;
}

ThBlock *th_store_alloc(ThStore *store, ThTier which, int64_t bytes)
{
    if (which == TH_ON_DISK || bytes > CAPACITY - store->used)
        return NULL;
    store->used += bytes;
    return th_shared_alloc(store->arena, (size_t)bytes);
}

void th_store_free(ThStore *store, ThBlock *block)
{
    store->used -= (int64_t)size_of(store->arena, block);
    g_assert_true(g_hash_table_remove(store->arena->sizes, block));
}

int64_t th_store_used(const ThStore *store, ThTier tier)
{
    return store->used;
}

void *th_store_pin(const ThStore *store, const ThBlock *block)
{
    return (void *)block;
}

int64_t th_store_limit_hit(const ThStore *store)
{
    return -1;
}

void th_store_unshare(void)
{
    g_assert_not_reached();
}

void th_store_unpin(void)
{
}

bool th_store_write(ThStore *store, const ThBlock *block, int64_t offset, const void *data, size_t bytes)
{
    memcpy((char *)block + offset, data, bytes);
    return true;
}

bool th_store_needs_sweeping(const ThStore *store)
{
    return false;
}

void th_store_sweep(ThStore *store)
{
    g_assert_not_reached();
}

/* Only an agent's set-up uses these, and the fuzzer does none. */
void th_store_add_disk(ThStore *store, int64_t budget, const char *directory)
{
    g_assert_not_reached();
}

void th_store_clear(ThStore *store)
{
    g_assert_not_reached();
}

void th_shared_arena_rewind(ThSharedArena *arena)
{
    g_assert_not_reached();
}

void th_shared_arena_mark(ThSharedArena *arena)
{
    g_assert_not_reached();
}

int64_t th_store_offset_of(const void *address)
{
    return -1;
}
