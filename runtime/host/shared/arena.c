/* An allocator for the shared arena, with a free list for each size. */
#include "host/shared/arena.h"

#include "host/shared/resource-limits.h"
#include "protocol/prefetch.h"

#include <stdint.h>
#include <sys/mman.h>

#define LEAST_RESERVATION ((size_t)1 << 20)
#define N_CLASSES 32
#define PREFETCHED_BYTES 1024

struct ThSharedArena {
    _Alignas(TH_CACHE_LINE) char *next;
    char *end, *mark;
    void *free_lists[N_CLASSES];
};

ThSharedArena *th_shared_arena_new(void)
{
    /* Only the pages in use take memory, but `ulimit -v` counts them all. */
    size_t bytes = th_share_of_address_space(SIZE_MAX > UINT32_MAX ? (size_t)2 << 30 : (size_t)256 << 20);

    for (; bytes >= LEAST_RESERVATION; bytes /= 4) {
        char *memory =
            mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (memory == MAP_FAILED)
            continue;
        madvise(memory, bytes, MADV_DONTDUMP);
        ThSharedArena *arena = (ThSharedArena *)memory;
        arena->next = (char *)(arena + 1);
        arena->end = memory + bytes;
        return arena;
    }
    return NULL;
}

static int class_of(size_t bytes)
{
    return bytes <= TH_CACHE_LINE ? 0 : 64 - __builtin_clzll((bytes - 1) / TH_CACHE_LINE);
}

void *th_shared_alloc(ThSharedArena *arena, size_t bytes)
{
    int class = class_of(bytes);
    if (class >= N_CLASSES)
        return NULL;

    void **memory = arena->free_lists[class];
    if (memory) {
        arena->free_lists[class] = *memory;
        th_prefetch(*memory ? *memory : memory, bytes < PREFETCHED_BYTES ? bytes : PREFETCHED_BYTES);
        return memory;
    }

    uint64_t size = (uint64_t)TH_CACHE_LINE << class;
    if (size > (uint64_t)(arena->end - arena->next))
        return NULL;
    arena->next += size;
    return arena->next - size;
}

void th_shared_free(ThSharedArena *arena, void *memory, size_t bytes)
{
    int class = class_of(bytes);

    *(void **)memory = arena->free_lists[class];
    arena->free_lists[class] = memory;
}

void th_shared_arena_mark(ThSharedArena *arena)
{
    arena->mark = arena->next;
}

void th_shared_arena_rewind(ThSharedArena *arena)
{
    *arena = (ThSharedArena){arena->mark, arena->end, arena->mark};
}
