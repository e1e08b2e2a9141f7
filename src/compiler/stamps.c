/* Taking a digest of a build's dependencies, on this machine or another. */
#include "compiler/stamps.h"

#include "sorting.h"

#include <glib/gstdio.h>
#include <stdint.h>

/* A larger file goes by its size and its times, since every run would otherwise read it. */
#define LARGEST_READ ((off_t)1 << 20)
#define LONGEST_SCRIPT ((gsize)64 * 1024)

bool th_is_system_path(const char *path)
{
    return g_str_has_prefix(path, "/usr/include") || g_str_has_prefix(path, "/usr/lib") ||
           g_str_has_prefix(path, "/lib");
}

static const char *pattern_of(const char *dependency)
{
    const char *slash = strrchr(dependency, '/');
    return slash && slash[1] == '*' ? slash + 1 : NULL;
}

static void add_matches(GPtrArray *files, const char *dependency, const char *pattern)
{
    g_autofree char *directory = g_strndup(dependency, (gsize)(pattern - dependency));
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (g_str_has_suffix(name, pattern + 1))
            g_ptr_array_add(files, g_strconcat(directory, name, NULL));
    }
}

GPtrArray *th_existing_files(char *const *dependencies)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);

    for (; *dependencies; dependencies++) {
        if (g_str_has_prefix(*dependencies, TH_REMOTE_MARK))
            continue;
        if (pattern_of(*dependencies))
            add_matches(files, *dependencies, pattern_of(*dependencies));
        else if (g_file_test(*dependencies, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(files, g_strdup(*dependencies));
    }
    g_ptr_array_sort(files, th_compare_strings);
    return files;
}

static gint64 microseconds(struct timespec time)
{
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

/* A package's file has the same size and date on every machine that shares the cache, but not the same time
 * of change. */
static void stamp_file(GChecksum *checksum, const char *path)
{
    g_autofree char *contents = NULL;
    GStatBuf status = {0};
    gsize length = 0;

    g_stat(path, &status);
    bool is_system = th_is_system_path(path);
    bool is_read =
        !is_system && status.st_size <= LARGEST_READ && g_file_get_contents(path, &contents, &length, NULL);
    g_autofree char *heading =
        g_strdup_printf("%s %jd %jd %jd\n", path, (intmax_t)status.st_size,
                        (intmax_t)(is_read ? 0 : microseconds(status.st_mtim)),
                        (intmax_t)(is_read || is_system ? 0 : microseconds(status.st_ctim)));
    g_checksum_update(checksum, (const guchar *)heading, -1);
    g_checksum_update(checksum, (const guchar *)contents, (gssize)length);
}

static void stamp_remote_files(GChecksum *checksum, char *const *dependencies, ThShell *shell)
{
    while (*dependencies) {
        g_autoptr(GString) script =
            g_string_new("exec 2>/dev/null; TZ=UTC0 LC_ALL=C stat -L -c '%n %s %y' --");
        g_autoptr(GString) answer = g_string_new(NULL);
        for (; *dependencies && script->len < LONGEST_SCRIPT; dependencies++) {
            if (!g_str_has_prefix(*dependencies, TH_REMOTE_MARK))
                continue;
            const char *path = *dependencies + strlen(TH_REMOTE_MARK), *pattern = pattern_of(path);
            g_autofree char *literal = g_strndup(path, pattern ? (gsize)(pattern - path) : strlen(path));
            g_autofree char *ending = pattern ? g_shell_quote(pattern + 1) : NULL;
            th_script_add(script, literal);
            if (ending)
                g_string_append_printf(script, "*%s", ending);
        }
        shell->run(shell, script->str, TH_SHELL_SECONDS, answer);
        g_checksum_update(checksum, (const guchar *)answer->str, (gssize)answer->len);
    }
}

char *th_stamp(char *const *dependencies, ThShell *shell)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA1);
    g_autoptr(GPtrArray) files = th_existing_files(dependencies);

    for (guint i = 0; i < files->len; i++)
        stamp_file(checksum, files->pdata[i]);
    if (shell)
        stamp_remote_files(checksum, dependencies, shell);
    return g_strdup(g_checksum_get_string(checksum));
}

bool th_any_changed_since(char *const *dependencies, gint64 time)
{
    g_autoptr(GPtrArray) files = th_existing_files(dependencies);
    GStatBuf status;

    for (guint i = 0; i < files->len; i++) {
        if (g_stat(files->pdata[i], &status) == 0 && microseconds(status.st_ctim) > time)
            return true;
    }
    return false;
}
