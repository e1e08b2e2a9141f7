/* A host's arrays. They live in two anonymous files, one in memory and one on the disk, which vanish with
 * their last user. Each process maps the regions that it needs, so a 32-bit host can hold more than it can
 * address. */
#pragma once

#include "host/shared/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* Every array that a routine sees starts on such a boundary, since vector code may round by alignment. */
#define TH_ALIGNMENT 64

typedef struct ThStore ThStore;
typedef struct ThBlock ThBlock;

typedef enum { TH_IN_MEMORY, TH_ON_DISK, TH_N_TIERS } ThTier;

/* Returns NULL and sets errno on failure. */
ThStore *th_store_new(ThSharedArena *arena);
/* From here on it keeps no more than this in memory, and has a file in the directory if one can be made. */
void th_store_add_disk(ThStore *store, int64_t budget, const char *directory);
/* It is -1 if there is no such file. */
int th_store_descriptor(const ThStore *store, ThTier tier);
/* Whether a block of this size could be in memory with others beside it. */
bool th_store_suits_memory(const ThStore *store, int64_t bytes);
ThTier th_block_tier(const ThBlock *block);

/* Callers hold the job table's lock. Returns NULL when the tier has no room. */
ThBlock *th_store_alloc(ThStore *store, ThTier which, int64_t bytes);
void th_store_free(ThStore *store, ThBlock *block);
/* Giving back the pages of a large block takes seconds, for which an agent must not fall silent. So it is
 * done a little at a time. The first needs no lock. */
bool th_store_needs_sweeping(const ThStore *store);
void th_store_sweep(ThStore *store);
/* Frees every block, but not their records. */
void th_store_clear(ThStore *store);
int64_t th_store_used(const ThStore *store, ThTier tier);
/* The errno of the disk's last refusal, or 0 if it has given room since. */
int th_store_disk_error(const ThStore *store);
/* The limit on the size of files, if that is why it last could not grow; otherwise -1. */
int64_t th_store_limit_hit(const ThStore *store);

/* The block's address in this process, or NULL if it will not fit. It holds until th_store_unpin(). */
void *th_store_pin(const ThStore *store, const ThBlock *block);
void th_store_unpin(void);
/* Where in its tier's file an address of a pinned block is, with the tier in the bits from this one up; or -1
 * if it is not one. */
#define TH_TIER_SHIFT 62
int64_t th_store_offset_of(const void *address);
/* What this process writes to the blocks that it has pinned is its own from here on. */
void th_store_unshare(void);

/* For fresh pages this is far quicker than a mapping, which would fault on each and clear it first. */
bool th_store_write(ThStore *store, const ThBlock *block, int64_t offset, const void *data, size_t bytes);
