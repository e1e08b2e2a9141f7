/* A table from a file's real path to its document, or to the error of reading it. */
#include "model/document-cache.h"

#include "model/paths.h"

typedef struct {
    ThDocument *document;
    GError *error;
} Entry;

struct ThDocumentCache {
    GHashTable *entries;
};

static void free_entry(void *data)
{
    Entry *entry = data;

    g_clear_pointer(&entry->document, th_document_free);
    g_clear_error(&entry->error);
    g_free(entry);
}

ThDocumentCache *th_document_cache_new(void)
{
    ThDocumentCache *cache = g_new(ThDocumentCache, 1);

    cache->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_entry);
    return cache;
}

void th_document_cache_free(ThDocumentCache *cache)
{
    g_hash_table_unref(cache->entries);
    g_free(cache);
}

const ThDocument *th_document_cache_load(ThDocumentCache *cache, const char *path, GError **error)
{
    g_autofree char *key = th_real_path(path);
    Entry *entry = g_hash_table_lookup(cache->entries, key);

    if (!entry) {
        entry = g_new0(Entry, 1);
        entry->document = th_document_load(path, &entry->error);
        g_hash_table_insert(cache->entries, g_steal_pointer(&key), entry);
    }
    if (entry->error)
        g_propagate_error(error, g_error_copy(entry->error));
    return entry->document;
}
