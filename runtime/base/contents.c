/* The table of contents, by id. */
#include "base/contents.h"

#include <unistd.h>

static struct {
    GHashTable *all;
    int64_t total_bytes;
    void (*forget)(const ThContents *contents, void *data);
    void *data;
} table;

guint th_hash_id(const void *id)
{
    guint hash;

    memcpy(&hash, id, sizeof hash);
    return hash;
}

gboolean th_ids_are_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(ThContentsId)) == 0;
}

static ThContents *find_or_add(const ThContents *wanted)
{
    if (!table.all)
        table.all = g_hash_table_new(th_hash_id, th_ids_are_equal);

    ThContents *contents = g_hash_table_lookup(table.all, &wanted->id);
    if (!contents) {
        contents = g_memdup2(wanted, sizeof *wanted);
        contents->path = g_strdup(wanted->path);
        g_hash_table_add(table.all, contents);
        table.total_bytes += contents->is_input ? 0 : contents->bytes;
    }
    return th_contents_ref(contents);
}

ThContents *th_contents_in(const char *directory, ThContentsId id, int64_t bytes)
{
    char path[PATH_MAX];

    th_contents_path(path, directory, id);
    return find_or_add(&(ThContents){id, .bytes = bytes, .path = path});
}

ThContents *th_contents_of_input(const char *path, ThContentsId id, int64_t bytes, int64_t modified)
{
    return find_or_add(
        &(ThContents){id, .bytes = bytes, .path = (char *)path, .is_input = true, .modified = modified});
}

ThContents *th_contents_ref(ThContents *contents)
{
    contents->references++;
    return contents;
}

void th_contents_unref(ThContents *contents)
{
    if (--contents->references > 0)
        return;
    if (table.forget)
        table.forget(contents, table.data);
    if (!contents->is_input) {
        unlink(contents->path);
        table.total_bytes -= contents->bytes;
    }
    g_hash_table_remove(table.all, contents);
    g_free(contents->path);
    g_free(contents);
}

void th_contents_watch(void (*forget)(const ThContents *contents, void *data), void *data)
{
    table.forget = forget;
    table.data = data;
}

void th_contents_foreach(void (*action)(ThContents *contents, void *data), void *data)
{
    GHashTableIter all;
    void *contents;

    if (!table.all)
        return;
    g_hash_table_iter_init(&all, table.all);
    while (g_hash_table_iter_next(&all, &contents, NULL))
        action(contents, data);
}

bool th_contents_have_changed(const ThContents *contents)
{
    struct stat status;

    return contents->is_input && (stat(contents->path, &status) != 0 || status.st_size != contents->bytes ||
                                  th_time_modified(&status) != contents->modified);
}

int64_t th_contents_total_bytes(void)
{
    return table.total_bytes;
}
