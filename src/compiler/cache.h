/* Built libraries, in the user's cache directory.
 *
 * An entry is named for a recipe: all that goes into a build but the contents of files. It lists the files
 * that its last build read, and its library is named for their contents. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* An entry is locked against other runs for as long as it is open. */
typedef struct ThCacheEntry ThCacheEntry;

/* While it is held, the file stays. */
typedef struct {
    char *path;
    char *notes; /* As they were stored, or NULL. */
    int lock;
} ThBuiltFile;

ThCacheEntry *th_cache_open(const char *recipe, GError **error);
void th_cache_close(ThCacheEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThCacheEntry, th_cache_close)

/* NULL unless it is up to date. */
ThBuiltFile *th_cache_find(ThCacheEntry *entry);

/* An empty directory to build in, removed when the entry is closed. */
const char *th_cache_begin(ThCacheEntry *entry, GError **error);
/* Moves a new library into the entry. `dependencies` is a set of paths; without it, no other run will
 * find the library. */
ThBuiltFile *th_cache_store(ThCacheEntry *entry, const char *library, GHashTable *dependencies,
                            const char *notes, GError **error);

void th_built_file_free(ThBuiltFile *library);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThBuiltFile, th_built_file_free)
