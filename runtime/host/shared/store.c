/* Blocks come in size classes, four to each doubling, and are never split or joined: programs use the same
 * few sizes over and over, and a block that is reused has its pages and its mappings ready. */
#include "host/shared/store.h"

#include "protocol/file-view.h"

#include "protocol/wire.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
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
    ThTier tier;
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

typedef struct {
    int file; /* Or, if it could not be made, the negative of an errno. */
    int64_t capacity;
    int64_t used, spare;
    int64_t end;
    Region shared_region;
    int64_t shared_used;
    ThBlock *free_lists[N_CLASSES];
    int64_t spare_in_class[N_CLASSES];
} Tier;

struct ThStore {
    ThSharedArena *arena;
    int64_t file_limit; /* From `ulimit -f`, which holds for these files too. */
    size_t n_regions;
    bool has_hit_file_limit;
    int disk_error;
    Tier tiers[TH_N_TIERS];
    ThBlock *_Atomic unswept;
};

typedef struct {
    char *address;
    size_t bytes;
    uint64_t pinned_in;
    int file;
    int64_t start;
    ThTier tier;
} Mapping;

/* These belong to the process, not to the host. */
static Mapping *mappings;
static size_t n_mappings;
static uint64_t epoch = 1;
static bool has_pinned_disk;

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
        .file_limit = file_size.rlim_cur < INT64_MAX ? (int64_t)file_size.rlim_cur : INT64_MAX,
        .tiers = {{file, ((int64_t)machine.totalram + (int64_t)machine.totalswap) * machine.mem_unit}, {-1}},
    };
    return store;
}

void th_store_add_disk(ThStore *store, int64_t budget, const char *directory)
{
    char path[PATH_MAX];

    if (budget < store->tiers[TH_IN_MEMORY].capacity)
        store->tiers[TH_IN_MEMORY].capacity = budget;
    snprintf(path, sizeof path, "%s/thence-store-XXXXXX", directory);
    store->tiers[TH_ON_DISK] = (Tier){mkostemp(path, O_CLOEXEC), INT64_MAX / 8};
    if (store->tiers[TH_ON_DISK].file < 0)
        store->tiers[TH_ON_DISK].file = -errno;
    else
        unlink(path);
}

int th_store_descriptor(const ThStore *store, ThTier tier)
{
    return store->tiers[tier].file < 0 ? -1 : store->tiers[tier].file;
}

bool th_store_suits_memory(const ThStore *store, int64_t bytes)
{
    return bytes <= store->tiers[TH_IN_MEMORY].capacity / 2;
}

ThTier th_block_tier(const ThBlock *block)
{
    return block->region.tier;
}

static int64_t class_bytes(int class)
{
    return (int64_t)(4 + class % 4) * TH_ALIGNMENT << class / 4;
}

static bool add_region(ThStore *store, Tier *tier, int64_t bytes, Region *region)
{
    store->has_hit_file_limit = bytes > store->file_limit - tier->end;
    if (store->has_hit_file_limit || ftruncate(tier->file, tier->end + bytes) != 0)
        return false;
    *region = (Region){++store->n_regions, tier->end, bytes, (ThTier)(tier - store->tiers)};
    tier->end += bytes;
    return true;
}

/* Under a limit it is smaller, to leave room for large blocks. Regions start on pages of any size. */
static int64_t shared_region_bytes(const ThStore *store, int64_t needed)
{
    int64_t bytes = store->file_limit / 8 > needed ? store->file_limit / 8 : needed;

    return bytes < SHARED_REGION_BYTES ? (bytes + LARGEST_PAGE - 1) / LARGEST_PAGE * LARGEST_PAGE
                                       : SHARED_REGION_BYTES;
}

static ThBlock *new_block(ThStore *store, Tier *tier, int class)
{
    int64_t bytes = class_bytes(class);
    ThBlock made = {.class = class};

    if (bytes >= OWN_REGION_BYTES) {
        if (!add_region(store, tier, bytes, &made.region))
            return NULL;
    } else {
        if (tier->shared_used + bytes > tier->shared_region.bytes) {
            if (!add_region(store, tier, shared_region_bytes(store, bytes), &tier->shared_region))
                return NULL;
            tier->shared_used = 0;
        }
        made.region = tier->shared_region;
        made.offset = tier->shared_used;
        tier->shared_used += bytes;
    }
    ThBlock *block = th_shared_alloc(store->arena, sizeof *block);
    return block ? memcpy(block, &made, sizeof made) : NULL;
}

static void sweep_block(const ThStore *store, ThBlock *block)
{
    int64_t bytes = block->unswept < SWEEP_BYTES ? block->unswept : SWEEP_BYTES;

    block->unswept -= bytes;
    if (bytes > 0)
        fallocate(store->tiers[block->region.tier].file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                  block->region.start + block->offset + block->unswept, bytes);
}

static void give_back_pages(ThStore *store, ThBlock *block)
{
    block->keeps_pages = false;
    block->unswept = class_bytes(block->class);
    sweep_block(store, block);
    if (block->unswept > 0 && !block->is_listed) {
        block->is_listed = true;
        block->next_unswept = store->unswept;
        store->unswept = block;
    }
}

static void count_spare(Tier *tier, const ThBlock *block, int sign)
{
    tier->spare += sign * class_bytes(block->class);
    tier->spare_in_class[block->class] += sign;
}

/* The pages of free blocks count against the tier's capacity too. The largest go first. */
static void trim_spare(ThStore *store, Tier *tier)
{
    for (int class = N_CLASSES - 1; class >= 0 && tier->used + tier->spare > tier->capacity; class --) {
        for (ThBlock *block = tier->free_lists[class]; block && tier->spare_in_class[class] > 0;
             block = block->next_free) {
            if (!block->keeps_pages)
                continue;
            count_spare(tier, block, -1);
            give_back_pages(store, block);
        }
    }
}

/* A write to a mapped page for which the disk has no room would be a SIGBUS. Returns an errno, or 0. Trying
 * for more than there is would fill the disk for a moment. */
static int reserve_disk(const Tier *tier, const ThBlock *block, int64_t bytes)
{
    struct statvfs disk;

    if (fstatvfs(tier->file, &disk) == 0 && disk.f_blocks > 0 &&
        (uint64_t)bytes / disk.f_frsize > disk.f_bavail)
        return ENOSPC;
    int64_t start = block->region.start + block->offset;
    return fallocate(tier->file, 0, start, bytes) == 0 || errno == EOPNOTSUPP ? 0 : errno;
}

ThBlock *th_store_alloc(ThStore *store, ThTier which, int64_t bytes)
{
    Tier *tier = &store->tiers[which];
    int class = 0;

    if (tier->file < 0)
        store->disk_error = -tier->file;
    if (tier->file < 0 || bytes > tier->capacity - tier->used)
        return NULL;
    while (class_bytes(class) < bytes)
        class += 1;
    if (!tier->free_lists[class] && !(tier->free_lists[class] = new_block(store, tier, class))) {
        /* A block that no file could hold is no fault of the disk's. */
        if (which == TH_ON_DISK && (errno != EFBIG || store->has_hit_file_limit))
            store->disk_error = errno;
        return NULL;
    }
    ThBlock *block = tier->free_lists[class];
    if (which == TH_ON_DISK && (store->disk_error = reserve_disk(tier, block, bytes)) != 0)
        return NULL;
    tier->free_lists[class] = block->next_free;
    if (block->keeps_pages)
        count_spare(tier, block, -1);
    block->unswept = 0;
    tier->used += class_bytes(class);
    trim_spare(store, tier);
    return block;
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
    Tier *tier = &store->tiers[block->region.tier];
    int64_t bytes = class_bytes(block->class);

    tier->used -= bytes;
    block->keeps_pages = bytes < MIB / 16 || tier->spare + bytes <= SPARE_BYTES + tier->used / 2;
    if (block->keeps_pages)
        count_spare(tier, block, 1);
    else
        give_back_pages(store, block);
    block->next_free = tier->free_lists[block->class];
    tier->free_lists[block->class] = block;
}

/* Regions go on being numbered, since a worker may still have the old ones mapped. */
void th_store_clear(ThStore *store)
{
    for (Tier *tier = store->tiers; tier < store->tiers + TH_N_TIERS; tier++) {
        fallocate(tier->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, tier->end);
        *tier = (Tier){tier->file, tier->capacity, .end = tier->end};
    }
    store->has_hit_file_limit = false;
    store->disk_error = 0;
    store->unswept = NULL;
}

int64_t th_store_limit_hit(const ThStore *store)
{
    return store->has_hit_file_limit ? store->file_limit : -1;
}

int64_t th_store_used(const ThStore *store, ThTier tier)
{
    return store->tiers[tier].used;
}

int th_store_disk_error(const ThStore *store)
{
    return store->disk_error;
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
    char *address = mmap(NULL, (size_t)region.bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                         store->tiers[region.tier].file, region.start);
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
    *mapping = (Mapping){mapping->address, (size_t)region.bytes, epoch, store->tiers[region.tier].file,
                         region.start,     region.tier};
    has_pinned_disk |= region.tier == TH_ON_DISK;
    return mapping->address + block->offset;
}

/* The disk's pages leave the process, so that they count as the kernel's cache and not as its memory. */
void th_store_unpin(void)
{
    for (size_t i = 0; has_pinned_disk && i < n_mappings; i++) {
        if (mappings[i].pinned_in == epoch && mappings[i].tier == TH_ON_DISK)
            madvise(mappings[i].address, mappings[i].bytes, MADV_DONTNEED);
    }
    has_pinned_disk = false;
    epoch++;
}

int64_t th_store_offset_of(const void *address)
{
    for (const Mapping *mapping = mappings; mappings && mapping < mappings + n_mappings; mapping++) {
        uintptr_t offset = (uintptr_t)address - (uintptr_t)mapping->address;
        if (mapping->address && offset < mapping->bytes)
            return ((int64_t)mapping->tier << TH_TIER_SHIFT) + mapping->start + (int64_t)offset;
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

bool th_store_write(ThStore *store, const ThBlock *block, int64_t offset, const void *data, size_t bytes)
{
    int error = th_write_at(store->tiers[block->region.tier].file, data, (int64_t)bytes,
                            block->region.start + block->offset + offset);

    if (error != 0 && block->region.tier == TH_ON_DISK)
        store->disk_error = error;
    return error == 0;
}
