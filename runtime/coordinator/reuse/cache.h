/* The directory of --cache. Each of its files is named for a digest, and appears whole or not at all, so
 * several runs may use it at once. Nothing in it is trusted until it has been checked. docs/reuse.md gives
 * the layout. */
#pragma once

#include "base/digest.h"

typedef enum {
    TH_SHELF_CALLS,    /* An entry for each call that is kept, under its key. */
    TH_SHELF_DATA,     /* Large arrays and the contents of files, under their own digests. */
    TH_SHELF_CODES,    /* An empty file for each code that has had a call worth keeping. */
    TH_SHELF_PROGRAMS, /* What each program's last run had. */
    TH_N_SHELVES,
} ThShelf;

typedef struct ThResultCache {
    char *directory;
    int lock; /* Runs share it, and trimming has it alone. */
} ThResultCache;

/* With `may_be_new` it makes the directory. */
ThResultCache *th_result_cache_open(const char *directory, bool may_be_new, GError **error);
void th_result_cache_free(ThResultCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThResultCache, th_result_cache_free)

char *th_shelf_path(const char *directory, ThShelf shelf);
char *th_shelved_path(const char *directory, ThShelf shelf, ThDigest name);
/* Those that killed runs have left. No other run may have the cache. */
void th_result_cache_remove_drafts(const ThResultCache *cache);

/* A file on its way into the cache. The first failure to write is kept. */
typedef struct {
    const ThResultCache *cache;
    char *path;
    int descriptor, error;
    int64_t bytes;
} ThCacheDraft;

ThCacheDraft th_cache_draft_new(const ThResultCache *cache);
/* A ThTakeBytes, whose data is a draft. */
void th_cache_draft_add(const void *bytes, size_t count, void *data);
/* Either ends the draft. The first returns an errno, or 0. */
int th_cache_draft_commit(ThCacheDraft *draft, ThShelf shelf, ThDigest name);
void th_cache_draft_discard(ThCacheDraft *draft);

/* A small file that ends with its own digest. Writing returns an errno, or 0. Reading returns NULL if it is
 * absent, or else is damaged; the bytes are aligned for words. */
int th_cache_put_sealed(const ThResultCache *cache, ThShelf shelf, ThDigest name, const void *bytes,
                        size_t count);
GBytes *th_read_sealed(const char *path, bool *is_damaged);
