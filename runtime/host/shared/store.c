/* Blocks come in size classes, four to each doubling, and are never split or joined: programs use the same
 * few sizes over and over, and a block that is reused has its pages and its mappings ready. */
#include "host/shared/store.h"

#include "protocol/wire.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#define MIB ((int64_t)1 << 20)
#define SHARED_REGION_BYTES (32 * MIB)
#define OWN_REGION_BYTES (4 * MIB) /* From this size up, a block is a region by itself. */
#define SPARE_BYTES (256 * MIB)    /* Free blocks may keep this much memory, and half of what is in use. */
#define SWEEP_BYTES (32 * MIB)
#define LARGEST_PAGE (MIB / 16)
#define N_CLASSES 256

typedef struct {
    size_t number;
    int64_t start;
    int64_t bytes;
} Region;

struct ThBlock {
    ThBlock *next_free;
    Region region;
    int64_t offset;
    int class;
    bool keeps_pages, is_listed;
    int64_t unswept; /* Its bytes whose pages are yet to be given back. */
    ThBlock *next_unswept;
};

struct ThStore {
    ThSharedArena *arena;
    int file;
    int64_t capacity;
    int64_t file_limit; /* From `ulimit -f`, which holds for this file too. */
    int64_t used, spare;
    bool has_hit_file_limit;
    Region last_region;
    Region shared_region;
    int64_t shared_used;
    ThBlock *free_lists[N_CLASSES];
    ThBlock *_Atomic unswept;
};

typedef struct {
    char *address;
    size_t bytes;
    uint64_t pinned_in;
    int file;
    int64_t start;
} Mapping;

/* These belong to the process, not to the host. */
static Mapping *mappings;
static size_t n_mappings;
static uint64_t epoch = 1;

ThStore *th_store_new(ThSharedArena *arena)
{
    struct sysinfo machine;
    struct rlimit file_size;
    ThStore *store = th_shared_alloc(arena, sizeof *store);
    int file = memfd_create("thence-store", MFD_CLOEXEC);

    if (!store || file < 0 || sysinfo(&machine) != 0 || getrlimit(RLIMIT_FSIZE, &file_size) != 0)
        return NULL;
    *store = (ThStore){
        .arena = arena,
        .file = file,
        .capacity = ((int64_t)machine.totalram + (int64_t)machine.totalswap) * machine.mem_unit,
        .file_limit = file_size.rlim_cur < INT64_MAX ? (int64_t)file_size.rlim_cur : INT64_MAX,
    };
    return store;
}

int th_store_descriptor(const ThStore *store)
{
    return store->file;
}

static int64_t class_bytes(int class)
{
    return (int64_t)(4 + class % 4) * TH_ALIGNMENT << class / 4;
}

static bool add_region(ThStore *store, int64_t bytes)
{
    Region last = store->last_region;
    Region region = {last.number + 1, last.start + last.bytes, bytes};

    store->has_hit_file_limit = bytes > store->file_limit - region.start;
    if (store->has_hit_file_limit || ftruncate(store->file, region.start + bytes) != 0)
        return false;
    store->last_region = region;
    return true;
}

/* Under a limit it is smaller, to leave room for large blocks. Regions start on pages of any size. */
static int64_t shared_region_bytes(const ThStore *store, int64_t needed)
{
    int64_t bytes = store->file_limit / 8 > needed ? store->file_limit / 8 : needed;

    return bytes < SHARED_REGION_BYTES ? (bytes + LARGEST_PAGE - 1) / LARGEST_PAGE * LARGEST_PAGE
                                       : SHARED_REGION_BYTES;
}

static ThBlock *new_block(ThStore *store, int class)
{
    int64_t bytes = class_bytes(class);
    ThBlock *block = th_shared_alloc(store->arena, sizeof *block);

    if (!block)
        return NULL;
    if (bytes >= OWN_REGION_BYTES) {
        if (!add_region(store, bytes))
            return NULL;
        *block = (ThBlock){.region = store->last_region, .class = class};
        return block;
    }

    if (store->shared_used + bytes > store->shared_region.bytes) {
        if (!add_region(store, shared_region_bytes(store, bytes)))
            return NULL;
        store->shared_region = store->last_region;
        store->shared_used = 0;
    }
    *block = (ThBlock){.region = store->shared_region, .offset = store->shared_used, .class = class};
    store->shared_used += bytes;
    return block;
}

ThBlock *th_store_alloc(ThStore *store, int64_t bytes)
{
    if (bytes > store->capacity - store->used)
        return NULL;

    int class = 0;
    while (class_bytes(class) < bytes)
        class += 1;

    ThBlock *block = store->free_lists[class];
    if (block)
        store->free_lists[class] = block->next_free;
    else if (!(block = new_block(store, class)))
        return NULL;

    if (block->keeps_pages)
        store->spare -= class_bytes(class);
    block->unswept = 0;
    store->used += class_bytes(class);
    return block;
}

static void sweep_block(const ThStore *store, ThBlock *block)
{
    int64_t bytes = block->unswept < SWEEP_BYTES ? block->unswept : SWEEP_BYTES;

    block->unswept -= bytes;
    if (bytes > 0)
        fallocate(store->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  block->region.start + block->offset + block->unswept, bytes);
}

bool th_store_needs_sweeping(const ThStore *store)
{
    return store->unswept != NULL;
}

void th_store_sweep(ThStore *store)
{
    ThBlock *block = store->unswept;

    sweep_block(store, block);
    block->is_listed = block->unswept > 0;
    if (!block->is_listed)
        store->unswept = block->next_unswept;
}

void th_store_free(ThStore *store, ThBlock *block)
{
    int64_t bytes = class_bytes(block->class);

    store->used -= bytes;
    block->keeps_pages = bytes < MIB / 16 || store->spare + bytes <= SPARE_BYTES + store->used / 2;
    if (block->keeps_pages)
        store->spare += bytes;
    else
        block->unswept = bytes;
    sweep_block(store, block);
    if (block->unswept > 0 && !block->is_listed) {
        block->is_listed = true;
        block->next_unswept = store->unswept;
        store->unswept = block;
    }

    block->next_free = store->free_lists[block->class];
    store->free_lists[block->class] = block;
}

/* Regions go on being numbered, since a worker may still have the old ones mapped. */
void th_store_clear(ThStore *store)
{
    Region last = store->last_region;

    fallocate(store->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, last.start + last.bytes);
    *store = (ThStore){store->arena, store->file, store->capacity, store->file_limit, .last_region = last};
}

int64_t th_store_limit_hit(const ThStore *store)
{
    return store->has_hit_file_limit ? store->file_limit : -1;
}

int64_t th_store_used(const ThStore *store)
{
    return store->used;
}

static void unmap_unpinned(void)
{
    for (size_t i = 0; i < n_mappings; i++) {
        if (mappings[i].address && mappings[i].pinned_in != epoch) {
            munmap(mappings[i].address, mappings[i].bytes);
            mappings[i].address = NULL;
        }
    }
}

static char *map_region(const ThStore *store, Region region)
{
    if ((uint64_t)region.bytes > SIZE_MAX / 2)
        return NULL;
    char *address =
        mmap(NULL, (size_t)region.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, store->file, region.start);
    return address == MAP_FAILED ? NULL : address;
}

void *th_store_pin(const ThStore *store, const ThBlock *block)
{
    Region region = block->region;

    if (region.number >= n_mappings) {
        size_t wanted = 2 * region.number + 1;
        mappings = th_reallocate(mappings, wanted * sizeof *mappings);
        memset(mappings + n_mappings, 0, (wanted - n_mappings) * sizeof *mappings);
        n_mappings = wanted;
    }

    Mapping *mapping = &mappings[region.number];
    if (!mapping->address && !(mapping->address = map_region(store, region))) {
        unmap_unpinned();
        if (!(mapping->address = map_region(store, region)))
            return NULL;
    }
    *mapping = (Mapping){mapping->address, (size_t)region.bytes, epoch, store->file, region.start};
    return mapping->address + block->offset;
}

void th_store_unpin(void)
{
    epoch++;
}

int64_t th_store_offset_of(const void *address)
{
    for (const Mapping *mapping = mappings; mappings && mapping < mappings + n_mappings; mapping++) {
        uintptr_t offset = (uintptr_t)address - (uintptr_t)mapping->address;
        if (mapping->address && offset < mapping->bytes)
            return mapping->start + (int64_t)offset;
    }
    return -1;
}

void th_store_unshare(void)
{
    for (const Mapping *mapping = mappings; mappings && mapping < mappings + n_mappings; mapping++) {
        if (mapping->address)
            (void)mmap(mapping->address, mapping->bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, mapping->file, mapping->start);
    }
}

bool th_store_write(const ThStore *store, const ThBlock *block, int64_t offset, const void *data,
                    size_t bytes)
{
    return pwrite(store->file, data, bytes, block->region.start + block->offset + offset) == (ssize_t)bytes;
}
