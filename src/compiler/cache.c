/* Finding, locking, storing and expiring the entries of the cache of builds. */
#include "compiler/cache.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <sys/file.h>

#define UNUSED_SECONDS ((time_t)30 * 24 * 60 * 60)

struct ThCacheEntry {
    char *directory;
    int lock;
    ThShell *shell;
    char *build_dir;
    gint64 begun;
};

static int remove_file(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    g_remove(path);
    return 0;
}

static void remove_tree(const char *path)
{
    nftw(path, remove_file, 4, FTW_DEPTH | FTW_PHYS);
}

static bool refuse_with_errno(GError **error, const char *path)
{
    return th_refuse(error, _("%s: error: cannot write to the build cache: %s"), path, g_strerror(errno));
}

/* An account with no home, as a batch system may use, gets a cache of its own in the temporary directory. */
static char *cache_root(GError **error)
{
    g_autofree char *usual = g_build_filename(g_get_user_cache_dir(), "thence", "builds", NULL);
    if (g_mkdir_with_parents(usual, 0700) == 0 && g_access(usual, W_OK) == 0)
        return g_canonicalize_filename(usual, NULL);

    int cause = errno;
    g_autofree char *spare = g_strdup_printf("%s/thence-builds-%u", g_get_tmp_dir(), getuid());
    GStatBuf status;
    g_mkdir(spare, 0700);
    if (g_lstat(spare, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == getuid() &&
        !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return g_canonicalize_filename(spare, NULL);
    errno = cause;
    refuse_with_errno(error, usual);
    return NULL;
}

/* Returns -1 if that fails, or if the file was removed while we waited for it. */
static int lock_file(const char *path, int open_flags, int operation)
{
    int file = g_open(path, open_flags | O_CLOEXEC, 0600);
    struct stat status;

    if (file < 0)
        return -1;
    if (flock(file, operation) == 0 && fstat(file, &status) == 0) {
        if (status.st_nlink > 0)
            return file;
        errno = ESTALE;
    }
    int cause = errno;
    close(file);
    errno = cause;
    return -1;
}

ThCacheEntry *th_cache_open(const char *recipe, ThShell *shell, GError **error)
{
    g_autofree char *root = cache_root(error);
    if (!root)
        return NULL;

    g_autofree char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, recipe, -1);
    g_autofree char *directory = g_build_filename(root, key, NULL);
    g_autofree char *lock_path = g_build_filename(directory, "lock", NULL);
    int lock;
    do {
        bool exists = g_mkdir(directory, 0700) == 0 || errno == EEXIST;
        lock = exists ? lock_file(lock_path, O_RDWR | O_CREAT, LOCK_EX) : -1;
    } while (lock < 0 && errno == ESTALE);
    if (lock < 0) {
        refuse_with_errno(error, directory);
        return NULL;
    }

    futimens(lock, NULL);
    ThCacheEntry *entry = g_new(ThCacheEntry, 1);
    *entry = (ThCacheEntry){.directory = g_steal_pointer(&directory), .lock = lock, .shell = shell};
    return entry;
}

void th_cache_close(ThCacheEntry *entry)
{
    if (entry->build_dir)
        remove_tree(entry->build_dir);
    close(entry->lock);
    g_free(entry->build_dir);
    g_free(entry->directory);
    g_free(entry);
}

static char *library_path(const ThCacheEntry *entry, char **dependencies)
{
    g_autofree char *stamp = th_stamp(dependencies, entry->shell);

    return g_strdup_printf("%s/%s.so", entry->directory, stamp);
}

static ThBuiltFile *hold(const char *path, char **dependencies)
{
    int lock = lock_file(path, O_RDONLY, LOCK_SH);
    if (lock < 0)
        return NULL;

    ThBuiltFile *library = g_new(ThBuiltFile, 1);
    g_autofree char *notes_path = g_strconcat(path, ".notes", NULL);
    *library = (ThBuiltFile){g_strdup(path), NULL, g_strdupv(dependencies), lock};
    g_file_get_contents(notes_path, &library->notes, NULL, NULL);
    return library;
}

void th_built_file_free(ThBuiltFile *library)
{
    close(library->lock);
    g_free(library->notes);
    g_strfreev(library->dependencies);
    g_free(library->path);
    g_free(library);
}

ThBuiltFile *th_cache_find(ThCacheEntry *entry)
{
    g_autofree char *list_path = g_build_filename(entry->directory, "dependencies", NULL);
    g_autofree char *list = NULL;
    gsize length;

    if (!g_file_get_contents(list_path, &list, &length, NULL))
        return NULL;
    /* Each is ended by a NUL. */
    g_autoptr(GPtrArray) dependencies = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    for (char *next = list; next < list + length; next += strlen(next) + 1)
        g_ptr_array_add(dependencies, next);
    g_autofree char *path = library_path(entry, (char **)dependencies->pdata);
    return hold(path, (char **)dependencies->pdata);
}

/* Removes `victim` if nobody holds `lock_path` and it was last touched before `time`. */
static void remove_if_idle(const char *victim, const char *lock_path, time_t time)
{
    GStatBuf status;
    int lock = g_stat(lock_path, &status) == 0 && status.st_mtime < time
                   ? lock_file(lock_path, O_RDWR, LOCK_EX | LOCK_NB)
                   : -1;

    if (lock >= 0) {
        remove_tree(victim);
        close(lock);
    }
}

static void prune(const ThCacheEntry *entry)
{
    g_autofree char *root = g_path_get_dirname(entry->directory);
    g_autoptr(GDir) entries = g_dir_open(root, 0, NULL);
    g_autoptr(GDir) files = g_dir_open(entry->directory, 0, NULL);
    time_t now = time(NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *directory = g_build_filename(root, name, NULL);
        g_autofree char *lock_path = g_build_filename(directory, "lock", NULL);
        remove_if_idle(directory, lock_path, now - UNUSED_SECONDS);
    }
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(entry->directory, name, NULL);
        g_autofree char *notes = g_strconcat(path, ".notes", NULL);
        if (!g_str_has_suffix(name, ".so"))
            continue;
        remove_if_idle(path, path, now + 1);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            g_remove(notes);
    }
}

const char *th_cache_begin(ThCacheEntry *entry, GError **error)
{
    entry->begun = g_get_real_time();
    entry->build_dir = g_build_filename(entry->directory, "workshop", NULL);
    remove_tree(entry->build_dir);
    prune(entry);
    if (g_mkdir(entry->build_dir, 0700) == 0)
        return entry->build_dir;
    refuse_with_errno(error, entry->build_dir);
    return NULL;
}

ThBuiltFile *th_cache_store(ThCacheEntry *entry, const char *library, GHashTable *dependencies,
                            const char *notes, bool is_sound, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    g_autofree char **paths = (char **)g_hash_table_get_keys_as_array(dependencies, NULL);

    for (char **dependency = paths; *dependency; dependency++)
        g_string_append_len(list, *dependency, (gssize)strlen(*dependency) + 1);
    g_autofree char *path = library_path(entry, paths);

    /* A file that was saved during the build may not be what was compiled. This run takes the library, under
     * a name that no other will look for. */
    bool is_in_doubt = th_any_changed_since(paths, entry->begun);
    if (!is_sound || is_in_doubt) {
        g_free(path);
        path = g_strdup_printf("%s/%" G_GINT64_FORMAT ".so", entry->directory, entry->begun);
    }

    g_autofree char *list_path = g_build_filename(entry->directory, "dependencies", NULL);
    g_autofree char *notes_path = g_strconcat(path, ".notes", NULL);
    ThBuiltFile *held = NULL;
    g_remove(notes_path);
    if ((notes && !g_file_set_contents(notes_path, notes, -1, NULL)) ||
        !g_file_set_contents(list_path, list->str, (gssize)list->len, NULL) || g_rename(library, path) != 0 ||
        !(held = hold(path, paths)))
        refuse_with_errno(error, entry->directory);
    else
        held->is_in_doubt = is_in_doubt;
    return held;
}
