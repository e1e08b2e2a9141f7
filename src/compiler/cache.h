/* Built libraries, in the user's cache directory.
 *
 * An entry is named for a recipe: all that goes into a build but the contents of files. It lists the
 * dependencies of its last build, and its library is named for their stamp. */
#pragma once

#include "compiler/stamps.h"

/* An entry is locked against other runs for as long as it is open. */
typedef struct ThCacheEntry ThCacheEntry;

/* While it is held, the file stays. */
typedef struct {
    char *path;
    char *notes; /* As they were stored, or NULL. */
    char **dependencies;
    int lock;
    bool is_in_doubt; /* A file was saved while it was being built. */
} ThBuiltFile;

/* `shell` is that of the host that has the compilers, or NULL for this machine. */
ThCacheEntry *th_cache_open(const char *recipe, ThShell *shell, GError **error);
void th_cache_close(ThCacheEntry *entry);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThCacheEntry, th_cache_close)

/* NULL unless it is up to date. */
ThBuiltFile *th_cache_find(ThCacheEntry *entry);

/* An empty directory to build in, removed when the entry is closed. */
const char *th_cache_begin(ThCacheEntry *entry, GError **error);
/* Moves a new library into the entry. `dependencies` is a set. Unless `is_sound`, no other run will find
 * the library. */
ThBuiltFile *th_cache_store(ThCacheEntry *entry, const char *library, GHashTable *dependencies,
                            const char *notes, bool is_sound, GError **error);

void th_built_file_free(ThBuiltFile *library);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThBuiltFile, th_built_file_free)
