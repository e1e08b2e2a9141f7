/* Listing a cache's shelves, and choosing what stays on them. */
#include "reuse/upkeep.h"

#include "base/contents.h"
#include "base/error.h"
#include "coordinator/reuse/entries.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>

typedef struct {
    ThDigest name;
    int64_t bytes, used;
    bool stays;
} Shelved;

static int compare_uses(const void *a, const void *b)
{
    int64_t first = ((const Shelved *)a)->used, second = ((const Shelved *)b)->used;

    return (first < second) - (first > second);
}

/* The latest used come first. */
static GArray *list_shelf(const ThResultCache *cache, ThShelf shelf)
{
    g_autofree char *directory = th_shelf_path(cache->directory, shelf);
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
    GArray *files = g_array_new(FALSE, FALSE, sizeof(Shelved));
    struct stat status;
    ThDigest digest;

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        if (strlen(name) + 1 == TH_DIGEST_TEXT_BYTES && th_digest_parse(name, &digest) &&
            lstat(path, &status) == 0)
            g_array_append_vals(files,
                                &(Shelved){digest, MAX(status.st_size, (int64_t)status.st_blocks * 512),
                                           th_time_modified(&status)},
                                1);
    }
    g_array_sort(files, compare_uses);
    return files;
}

ThCacheSize th_measure_cache(const ThResultCache *cache)
{
    ThCacheSize size = {0};

    for (int shelf = 0; shelf < TH_N_SHELVES; shelf++) {
        g_autoptr(GArray) files = list_shelf(cache, (ThShelf)shelf);
        for (guint i = 0; i < files->len; i++)
            size.bytes += g_array_index(files, Shelved, i).bytes;
        if (shelf != TH_SHELF_CALLS || files->len == 0)
            continue;
        size.n_calls = files->len;
        size.last_used = g_array_index(files, Shelved, 0).used / 1000000000;
        size.first_used = g_array_index(files, Shelved, files->len - 1).used / 1000000000;
    }
    return size;
}

/* Returns the bytes that the call adds, or -1 if it is of no use. */
static int64_t list_needs(const ThResultCache *cache, const Shelved *call, GHashTable *data,
                          GPtrArray *needed)
{
    g_autofree char *path = th_shelved_path(cache->directory, TH_SHELF_CALLS, call->name);
    g_auto(ThCallEntry) entry = {0};
    int64_t bytes = call->bytes;

    if (!th_call_entry_read(&entry, path, &(bool){false}))
        return -1;
    for (guint i = 0; i < entry.data->len; i++) {
        Shelved *file = g_hash_table_lookup(data, &g_array_index(entry.data, ThEntryData, i).digest);
        if (!file)
            return -1;
        if (!file->stays && !g_ptr_array_find(needed, file, NULL)) {
            g_ptr_array_add(needed, file);
            bytes += file->bytes;
        }
    }
    return bytes;
}

/* Returns the room that is left. */
static int64_t choose_calls(const ThResultCache *cache, GArray *calls, GArray *data, int64_t room)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(th_hash_id, th_ids_are_equal);

    for (guint i = 0; i < data->len; i++)
        g_hash_table_add(by_name, &g_array_index(data, Shelved, i));
    for (guint i = 0; i < calls->len; i++) {
        Shelved *call = &g_array_index(calls, Shelved, i);
        g_autoptr(GPtrArray) needed = g_ptr_array_new();
        int64_t bytes = call->bytes <= room ? list_needs(cache, call, by_name, needed) : -1;
        if (!(call->stays = bytes >= 0 && bytes <= room))
            continue;
        room -= bytes;
        for (guint k = 0; k < needed->len; k++)
            ((Shelved *)needed->pdata[k])->stays = true;
    }
    return room;
}

bool th_trim_cache(const ThResultCache *cache, int64_t most_bytes, GError **error)
{
    g_autoptr(GPtrArray) shelves = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);

    th_result_cache_remove_drafts(cache);
    for (int shelf = 0; shelf < TH_N_SHELVES; shelf++)
        g_ptr_array_add(shelves, list_shelf(cache, (ThShelf)shelf));
    int64_t room =
        choose_calls(cache, shelves->pdata[TH_SHELF_CALLS], shelves->pdata[TH_SHELF_DATA], most_bytes);

    for (int shelf = 0; shelf < TH_N_SHELVES; shelf++) {
        GArray *files = shelves->pdata[shelf];
        for (guint i = 0; i < files->len; i++) {
            const Shelved *file = &g_array_index(files, Shelved, i);
            g_autofree char *path = th_shelved_path(cache->directory, (ThShelf)shelf, file->name);
            if (shelf > TH_SHELF_DATA && most_bytes > 0 && file->bytes <= room)
                room -= file->bytes;
            else if (!file->stays && g_remove(path) != 0 && errno != ENOENT)
                return th_refuse(error, _("%s: error: cannot remove it: %s"), path, g_strerror(errno));
        }
    }
    return true;
}
