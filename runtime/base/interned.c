/* The table of strings, files and objects, by handle. */
#include "base/interned.h"

/* What a record takes beyond its text, with the disk's block for a small file. */
#define STRING_BYTES 128
#define FILE_BYTES 4096
#define LEAST_BYTES_TO_SWEEP ((int64_t)64 << 20)

static struct {
    GMutex lock;
    GHashTable *by_handle;
    GHashTable *strings; /* By text, which spares a string that is known its digest. */
    int64_t bytes, bytes_after_sweep;
} table;

static union {
    ThInterned value;
    char room_for_text[sizeof(ThInterned) + 1];
} nothing;

static int64_t weight_of(const ThInterned *value)
{
    return (int64_t)strlen(value->text) + (value->kind == TH_FILE_NONE ? STRING_BYTES : FILE_BYTES);
}

static ThCell digest(const ThInterned *value)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guint8 bytes[32];
    ThCell handle;

    g_checksum_update(checksum, &(guchar){(guchar)value->kind}, 1);
    g_checksum_update(checksum, (const guchar *)value->text, (gssize)strlen(value->text) + 1);
    if (value->contents)
        g_checksum_update(checksum, (const guchar *)&value->contents->id, sizeof value->contents->id);
    for (size_t i = 0; i < value->n_entries; i++)
        g_checksum_update(checksum, value->entries[i]->handle.bytes, sizeof handle);
    g_checksum_get_digest(checksum, bytes, &(gsize){sizeof bytes});
    memcpy(&handle, bytes, sizeof handle);
    return handle;
}

static void free_value(ThInterned *value)
{
    g_clear_pointer(&value->contents, th_contents_unref);
    g_free((void *)value->entries);
    g_free(value);
}

static ThInterned *new_value(const char *text, ThFileKind kind)
{
    size_t bytes = strlen(text) + 1;
    ThInterned *value = g_malloc0(sizeof *value + bytes);

    value->kind = kind;
    memcpy(value->text, text, bytes);
    return value;
}

static GMutexLocker *lock_table(void)
{
    GMutexLocker *locker = g_mutex_locker_new(&table.lock);

    if (!table.by_handle) {
        table.by_handle = g_hash_table_new(th_hash_id, th_ids_are_equal);
        table.strings = g_hash_table_new(g_str_hash, g_str_equal);
    }
    return locker;
}

/* Takes over the value. It needs the lock. */
static const ThInterned *add(ThInterned *value)
{
    value->handle = digest(value);
    const ThInterned *known = g_hash_table_lookup(table.by_handle, value);
    if (known) {
        free_value(value);
        return known;
    }
    g_hash_table_add(table.by_handle, value);
    if (value->kind == TH_FILE_NONE)
        g_hash_table_insert(table.strings, value->text, value);
    table.bytes += weight_of(value);
    return value;
}

const ThInterned *th_intern_string(const char *text)
{
    g_autoptr(GMutexLocker) locker = lock_table();
    const ThInterned *known = text[0] ? g_hash_table_lookup(table.strings, text) : &nothing.value;

    return known ? known : add(new_value(text, TH_FILE_NONE));
}

const ThInterned *th_intern_file(const char *name, ThFileKind kind, ThContents *contents)
{
    g_autoptr(GMutexLocker) locker = lock_table();
    ThInterned *file = new_value(name, kind);

    file->contents = contents;
    return add(file);
}

const ThInterned *th_intern_directory(const char *name, const ThInterned *const *entries, size_t n_entries)
{
    g_autoptr(GMutexLocker) locker = lock_table();
    ThInterned *directory = new_value(name, TH_FILE_DIRECTORY);

    directory->entries = g_memdup2((const void *)entries, n_entries * sizeof(ThInterned *));
    directory->n_entries = n_entries;
    return add(directory);
}

const ThInterned *th_intern_renamed(const ThInterned *file, const char *name)
{
    if (file->kind == TH_FILE_DIRECTORY)
        return th_intern_directory(name, file->entries, file->n_entries);
    return file->contents ? th_intern_file(name, file->kind, th_contents_ref(file->contents)) : file;
}

const ThInterned *th_interned_at(const void *handle)
{
    g_autoptr(GMutexLocker) locker = lock_table();
    const ThInterned *value = g_hash_table_lookup(table.by_handle, handle);

    return value ? value : &nothing.value;
}

void th_interned_foreach_contents(const ThInterned *value, void (*action)(ThContents *contents, void *data),
                                  void *data)
{
    if (value->contents)
        action(value->contents, data);
    for (size_t i = 0; i < value->n_entries; i++)
        th_interned_foreach_contents(value->entries[i], action, data);
}

static void add_bytes(ThContents *contents, void *total)
{
    *(int64_t *)total += contents->bytes;
}

int64_t th_interned_bytes(const ThInterned *value)
{
    int64_t total = 0;

    th_interned_foreach_contents(value, add_bytes, &total);
    return total;
}

static void pin(void *value, void *same, void *unused)
{
    ((ThInterned *)value)->is_pinned = true;
}

void th_interned_pin_all(void)
{
    g_autoptr(GMutexLocker) locker = lock_table();

    g_hash_table_foreach(table.by_handle, pin, NULL);
    table.bytes_after_sweep = table.bytes + th_contents_total_bytes();
}

void th_interned_mark(const ThInterned *value)
{
    if (value->is_marked)
        return;
    ((ThInterned *)value)->is_marked = true;
    for (size_t i = 0; i < value->n_entries; i++)
        th_interned_mark(value->entries[i]);
}

static gboolean free_unless_marked(void *key, void *same, void *unused)
{
    ThInterned *value = key;
    bool is_used = value->is_marked || value->is_pinned;

    value->is_marked = false;
    if (is_used)
        return FALSE;
    if (value->kind == TH_FILE_NONE)
        g_hash_table_remove(table.strings, value->text);
    table.bytes -= weight_of(value);
    free_value(value);
    return TRUE;
}

void th_interned_sweep(void)
{
    g_autoptr(GMutexLocker) locker = lock_table();

    g_hash_table_foreach_remove(table.by_handle, free_unless_marked, NULL);
    table.bytes_after_sweep = table.bytes + th_contents_total_bytes();
}

bool th_interned_are_many(void)
{
    return table.bytes + th_contents_total_bytes() - table.bytes_after_sweep >
           MAX(LEAST_BYTES_TO_SWEEP, table.bytes_after_sweep / 2);
}
