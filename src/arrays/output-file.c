#include "arrays/output-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <stdlib.h>

struct ThOutputFile {
    const ThArrayFormat *format;
    char *name;
    char *path; /* With links resolved, so that they stay links. */
    char *draft;
};

static bool fail_with_errno(const char *name, ThErrorCode code, GError **error)
{
    g_set_error(error, TH_ERROR, (int)code, _("%s: error: cannot write it: %s"), name, g_strerror(errno));
    return false;
}

static char *resolve(const char *name)
{
    g_autofree char *directory = g_path_get_dirname(name);
    g_autofree char *base = g_path_get_basename(name);
    g_autofree char *path = realpath(name, NULL);

    if (path && g_file_test(path, G_FILE_TEST_IS_DIR)) {
        errno = EISDIR;
        return NULL;
    }
    if (path)
        return g_access(path, W_OK) == 0 ? g_steal_pointer(&path) : NULL;
    g_autofree char *real_directory = errno == ENOENT ? realpath(directory, NULL) : NULL;
    return real_directory ? g_build_filename(real_directory, base, NULL) : NULL;
}

ThOutputFile *th_output_file_new(const char *path, int rank, GError **error)
{
    const ThArrayFormat *format = th_array_format_for(path, rank, error);
    if (!format)
        return NULL;

    g_autofree char *resolved = resolve(path);
    g_autofree char *directory = resolved ? g_path_get_dirname(resolved) : NULL;
    if (!directory || g_access(directory, W_OK | X_OK) != 0) {
        fail_with_errno(path, TH_ERROR_REFUSED, error);
        return NULL;
    }

    ThOutputFile *output = g_new(ThOutputFile, 1);
    *output = (ThOutputFile){format, g_strdup(path), g_steal_pointer(&resolved), NULL};
    return output;
}

void th_output_file_free(ThOutputFile *output)
{
    if (output->draft)
        g_unlink(output->draft);
    g_free(output->draft);
    g_free(output->path);
    g_free(output->name);
    g_free(output);
}

const char *th_output_file_path(const ThOutputFile *output)
{
    return output->path;
}

bool th_is_same_file(const char *a, const char *b)
{
    GStatBuf first, second;

    if (g_stat(a, &first) == 0 && g_stat(b, &second) == 0)
        return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
    g_autofree char *resolved_a = resolve(a);
    g_autofree char *resolved_b = resolve(b);
    return resolved_a && g_strcmp0(resolved_a, resolved_b) == 0;
}

/* A pipe or a device cannot be replaced, only written to. */
static FILE *open_draft(ThOutputFile *output)
{
    GStatBuf old;
    bool exists = g_stat(output->path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return fopen(output->path, "wbe");

    g_autofree char *directory = g_path_get_dirname(output->path);
    g_autofree char *draft = g_build_filename(directory, ".thence-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return NULL;
    if (exists)
        fchmod(descriptor, old.st_mode & ACCESSPERMS);
    output->draft = g_steal_pointer(&draft);
    return fdopen(descriptor, "wb");
}

bool th_output_file_draft(ThOutputFile *output, const ThArray *array, GError **error)
{
    FILE *file = open_draft(output);
    if (!file)
        return fail_with_errno(output->name, TH_ERROR_FAILED, error);

    output->format->write(file, array);
    bool written = !ferror(file);
    return (fclose(file) == 0 && written) || fail_with_errno(output->name, TH_ERROR_FAILED, error);
}

bool th_output_file_commit(ThOutputFile *output, GError **error)
{
    if (output->draft && g_rename(output->draft, output->path) != 0)
        return fail_with_errno(output->name, TH_ERROR_FAILED, error);
    g_clear_pointer(&output->draft, g_free);
    return true;
}
