/* Opening a cache, and putting files in it. */
#include "coordinator/reuse/cache.h"

#include "base/error.h"
#include "protocol/file-view.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <sys/file.h>
#include <unistd.h>

/* Backup programs leave out a directory that has this. */
#define TAG_NAME "CACHEDIR.TAG"
#define TAG_TEXT "Signature: 8a477f597d28d172789f06886806bc55\n# Results that Thence may reuse.\n"
#define DRAFTS "thence-drafts"

static const char *const shelf_names[TH_N_SHELVES] = {"thence-calls", "thence-data", "thence-codes",
                                                      "thence-programs"};

char *th_shelf_path(const char *directory, ThShelf shelf)
{
    return g_build_filename(directory, shelf_names[shelf], NULL);
}

char *th_shelved_path(const char *directory, ThShelf shelf, ThDigest name)
{
    char text[TH_DIGEST_TEXT_BYTES];

    return g_strconcat(directory, "/", shelf_names[shelf], "/", th_digest_format(name, text), NULL);
}

static bool refuse(const char *directory, const char *cause, GError **error)
{
    return th_refuse(error, _("%s: error: cannot keep results there: %s"), directory, cause);
}

/* One that has anything else is the user's own, and is to keep its permissions. */
static bool has_only_shelves(const char *directory)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, "thence-") && !g_str_equal(name, TAG_NAME))
            return false;
    }
    return true;
}

/* Whoever could write there could choose the user's results. What a full disk keeps from being made shows
 * once a result cannot be kept. */
static bool make_private(const ThResultCache *cache, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(cache->directory, name, NULL);
    struct stat status;

    g_mkdir(path, 0700);
    if (lstat(path, &status) != 0)
        return true;
    if (status.st_uid != geteuid())
        return refuse(path, _("it belongs to another user"), error);
    if (!S_ISDIR(status.st_mode) && g_unlink(path) == 0)
        g_mkdir(path, 0700);
    else if (status.st_mode & (S_IRWXG | S_IRWXO))
        g_chmod(path, 0700);
    return true;
}

static bool lay_out(const ThResultCache *cache, GError **error)
{
    if (has_only_shelves(cache->directory)) {
        if (!make_private(cache, ".", error))
            return false;
        int tag = openat(cache->lock, TAG_NAME, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (tag >= 0 && write(tag, TAG_TEXT, strlen(TAG_TEXT)) < 0)
            unlinkat(cache->lock, TAG_NAME, 0);
        close(tag);
    }
    for (int shelf = 0; shelf < TH_N_SHELVES; shelf++) {
        if (!make_private(cache, shelf_names[shelf], error))
            return false;
    }
    return make_private(cache, DRAFTS, error);
}

void th_result_cache_remove_drafts(const ThResultCache *cache)
{
    g_autofree char *drafts = g_build_filename(cache->directory, DRAFTS, NULL);
    g_autoptr(GDir) entries = g_dir_open(drafts, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(drafts, name, NULL);
        g_unlink(path);
    }
}

ThResultCache *th_result_cache_open(const char *directory, bool may_be_new, GError **error)
{
    g_autoptr(ThResultCache) cache = g_new(ThResultCache, 1);
    g_autofree char *here = g_get_current_dir();
    g_autofree char *calls = th_shelf_path(directory, TH_SHELF_CALLS);

    /* Hosts read its files from other directories. */
    *cache =
        (ThResultCache){g_build_filename(g_path_is_absolute(directory) ? "/" : here, directory, NULL), -1};
    if (!may_be_new && !g_file_test(calls, G_FILE_TEST_IS_DIR)) {
        th_refuse(error, _("%s: error: there is no cache of results there"), directory);
        return NULL;
    }
    if (g_mkdir_with_parents(directory, 0700) != 0 ||
        (cache->lock = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        refuse(directory, g_strerror(errno), error);
        return NULL;
    }
    if (!may_be_new)
        return g_steal_pointer(&cache);
    if (!lay_out(cache, error))
        return NULL;
    if (flock(cache->lock, LOCK_EX | LOCK_NB) == 0)
        th_result_cache_remove_drafts(cache);
    flock(cache->lock, LOCK_SH);
    return g_steal_pointer(&cache);
}

void th_result_cache_free(ThResultCache *cache)
{
    if (cache->lock >= 0)
        close(cache->lock);
    g_free(cache->directory);
    g_free(cache);
}

ThCacheDraft th_cache_draft_new(const ThResultCache *cache)
{
    ThCacheDraft draft = {cache, g_build_filename(cache->directory, DRAFTS, "XXXXXX", NULL)};

    draft.descriptor = g_mkstemp_full(draft.path, O_WRONLY | O_CLOEXEC, 0600);
    draft.error = draft.descriptor < 0 ? errno : 0;
    return draft;
}

void th_cache_draft_add(const void *bytes, size_t count, void *data)
{
    ThCacheDraft *draft = data;

    if (draft->error == 0)
        draft->error = th_write_at(draft->descriptor, bytes, (int64_t)count, draft->bytes);
    draft->bytes += (int64_t)count;
}

void th_cache_draft_discard(ThCacheDraft *draft)
{
    if (draft->descriptor >= 0) {
        close(draft->descriptor);
        g_unlink(draft->path);
    }
    g_free(draft->path);
}

/* Nothing waits for the disk: what a crash of the machine spoils fails its check. */
int th_cache_draft_commit(ThCacheDraft *draft, ThShelf shelf, ThDigest name)
{
    g_autofree char *path = th_shelved_path(draft->cache->directory, shelf, name);

    if (draft->error == 0 && g_rename(draft->path, path) != 0)
        draft->error = errno;
    if (draft->error != 0) {
        th_cache_draft_discard(draft);
        return draft->error;
    }
    g_free(draft->path);
    return close(draft->descriptor) == 0 ? 0 : errno;
}

int th_cache_put_sealed(const ThResultCache *cache, ThShelf shelf, ThDigest name, const void *bytes,
                        size_t count)
{
    ThCacheDraft draft = th_cache_draft_new(cache);
    ThDigest seal = th_digest(bytes, count);

    th_cache_draft_add(bytes, count, &draft);
    th_cache_draft_add(&seal, sizeof seal, &draft);
    return th_cache_draft_commit(&draft, shelf, name);
}

GBytes *th_read_sealed(const char *path, bool *is_damaged)
{
    g_autofree char *bytes = NULL;
    gsize count = 0;
    ThDigest seal;

    /* Most are absent, and saying why would take longer than finding that. */
    if (!(*is_damaged = access(path, F_OK) == 0) || !g_file_get_contents(path, &bytes, &count, NULL) ||
        count < sizeof seal)
        return NULL;
    count -= sizeof seal;
    memcpy(&seal, bytes + count, sizeof seal);
    *is_damaged = !th_digests_are_equal(seal, th_digest(bytes, count));
    return *is_damaged ? NULL : g_bytes_new_take(g_steal_pointer(&bytes), count);
}
