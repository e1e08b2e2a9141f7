/* Writing an output to a draft beside its file, and renaming that into place. */
#include "arrays/output-file.h"

#include "protocol/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define DRAFT_PREFIX ".thence-"

struct ThOutputFile {
    const ThArrayFormat *format;
    char *name;
    char *path; /* With links resolved, so that they stay links. */
    char *draft;
    int lock; /* On the draft, which shows other runs that it is not one that a killed run has left. */
};

static bool fail_with_errno(const char *name, ThErrorCode code, GError **error)
{
    g_autofree char *cause = th_describe_errno(errno);

    g_set_error(error, TH_ERROR, (int)code, _("%s: error: cannot write it: %s"), name, cause);
    return false;
}

static bool is_replaceable(const char *path)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) || !g_file_test(path, G_FILE_TEST_EXISTS);
}

static char *resolve(const char *name)
{
    if (!is_replaceable(name))
        return g_canonicalize_filename(name, NULL);
    char *path = realpath(name, NULL);
    if (path || errno != ENOENT)
        return path;

    /* The file is yet to be made, perhaps at the end of a link. */
    g_autofree char *directory = g_path_get_dirname(name);
    g_autofree char *base = g_path_get_basename(name);
    g_autofree char *target = g_file_read_link(name, NULL);
    g_autofree char *real_directory = realpath(directory, NULL);
    if (!real_directory)
        return NULL;
    if (!target)
        return g_build_filename(real_directory, base, NULL);
    g_autofree char *linked =
        g_build_filename(g_path_is_absolute(target) ? "/" : real_directory, target, NULL);
    return resolve(linked);
}

static void remove_abandoned_drafts(const char *directory)
{
    g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);

    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, DRAFT_PREFIX) ||
            !g_regex_match_simple("-[[:alnum:]]{6}$", name, G_REGEX_RAW, 0) ||
            strlen(name) != strlen(DRAFT_PREFIX "XXXXXX"))
            continue;
        g_autofree char *path = g_build_filename(directory, name, NULL);
        int file = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        struct stat status;
        if (file < 0)
            continue;
        if (fstat(file, &status) == 0 && status.st_uid == geteuid() && flock(file, LOCK_EX | LOCK_NB) == 0)
            g_unlink(path);
        close(file);
    }
}

static void forget_draft(ThOutputFile *output)
{
    if (output->draft)
        close(output->lock);
    g_clear_pointer(&output->draft, g_free);
}

/* Another run may remove it before it is locked. */
static bool make_draft(ThOutputFile *output)
{
    g_autofree char *directory = g_path_get_dirname(output->path);
    GStatBuf old;

    do {
        forget_draft(output);
        g_autofree char *draft = g_build_filename(directory, DRAFT_PREFIX "XXXXXX", NULL);
        if ((output->lock = g_mkstemp_full(draft, O_RDWR | O_CLOEXEC, 0666)) < 0)
            return false;
        output->draft = g_steal_pointer(&draft);
        flock(output->lock, LOCK_EX);
    } while (!g_file_test(output->draft, G_FILE_TEST_EXISTS));
    if (g_stat(output->path, &old) == 0)
        fchmod(output->lock, old.st_mode & ACCESSPERMS);
    return true;
}

/* A pipe or a device cannot be replaced, only written to. */
static FILE *open_draft(ThOutputFile *output)
{
    if (!is_replaceable(output->path))
        return fopen(output->path, "wbe");
    int descriptor = make_draft(output) ? fcntl(output->lock, F_DUPFD_CLOEXEC, 0) : -1;
    return descriptor < 0 ? NULL : fdopen(descriptor, "wb");
}

void th_output_file_give_back_room(ThOutputFile *output)
{
    int cause = errno;

    if (output->draft)
        g_unlink(output->draft);
    forget_draft(output);
    errno = cause;
}

/* Where room cannot be reserved, the disk is asked what it has. It sets errno. */
static bool reserve(int file, int64_t bytes)
{
    struct statvfs disk;

    if (fallocate(file, 0, 0, bytes) == 0)
        return true;
    if (errno == ENOSPC || errno == EDQUOT || errno == EFBIG || ftruncate(file, bytes) != 0)
        return false;
    bool fits = fstatvfs(file, &disk) != 0 || disk.f_blocks == 0 ||
                (uint64_t)bytes / disk.f_frsize <= (geteuid() == 0 ? disk.f_bfree : disk.f_bavail);
    errno = ENOSPC;
    return fits;
}

static bool refuse_room(const ThOutputFile *output, int64_t bytes, GError **error)
{
    g_autofree char *cause = th_describe_errno(errno);
    g_autofree char *size = g_format_size((guint64)bytes);

    return th_refuse(error, _("%s: error: it will take %s, and there is no room for that: %s"), output->name,
                     size, cause);
}

bool th_output_file_can_stream(const ThOutputFile *output)
{
    return output->format != &th_csv_format && is_replaceable(output->path);
}

ThArrayFile *th_output_file_stream(ThOutputFile *output, ThType type, const ThView *view, GError **error)
{
    int64_t bytes = th_array_bytes(type, view->rank, view->extents);
    FILE *draft = open_draft(output);
    ThSpan whole[TH_MAX_RANK];

    if (draft)
        th_write_npy_header(draft, type, view);
    int64_t start = draft ? ftello(draft) : 0;
    if (!draft || fclose(draft) != 0 || !reserve(output->lock, start + MIN(bytes, INT64_MAX / 2))) {
        refuse_room(output, start + MIN(bytes, INT64_MAX / 2), error);
        return NULL;
    }
    for (int d = 0; d < view->rank; d++)
        whole[d] = (ThSpan){0, view->extents[d]};
    ThArrayFile *file = th_array_file_new(output->name, type, whole, view->rank, false);
    th_array_file_own(file, fcntl(output->lock, F_DUPFD_CLOEXEC, 0), start);
    if (!output->format)
        th_output_file_give_back_room(output);
    return file;
}

bool th_output_file_take_room(ThOutputFile *output, ThType type, int64_t count, GError **error)
{
    int64_t bytes = output->format ? output->format->least_bytes(type, count) : 0;

    return bytes == 0 || !is_replaceable(output->path) ||
           (make_draft(output) && reserve(output->lock, bytes)) || refuse_room(output, bytes, error);
}

/* In a directory such as /tmp, only its owner may replace a file. */
static bool is_guarded(const char *path)
{
    g_autofree char *parent = g_path_get_dirname(path);
    GStatBuf file, directory;

    return geteuid() != 0 && g_stat(path, &file) == 0 && g_stat(parent, &directory) == 0 &&
           (directory.st_mode & S_ISVTX) && file.st_uid != geteuid() && directory.st_uid != geteuid();
}

/* Permissions do not tell of a full disk or a spent quota, so this tries a draft. It sets errno. */
static bool can_write(ThOutputFile *output)
{
    if (g_access(output->path, W_OK) != 0 && errno != ENOENT)
        return false;
    if (!is_replaceable(output->path)) {
        bool is_directory = g_file_test(output->path, G_FILE_TEST_IS_DIR);
        errno = EISDIR;
        return !is_directory;
    }
    if (is_guarded(output->path)) {
        errno = EPERM;
        return false;
    }

    g_autofree char *directory = g_path_get_dirname(output->path);
    remove_abandoned_drafts(directory);
    FILE *file = open_draft(output);
    if (file)
        fputc('\n', file);
    bool written = file && fclose(file) == 0;
    th_output_file_give_back_room(output);
    return written;
}

ThOutputFile *th_output_file_new(const char *path, int rank, GError **error)
{
    const ThArrayFormat *format = rank < 0 ? NULL : th_array_format_for(path, rank, error);
    if (!format && rank >= 0)
        return NULL;

    ThOutputFile *output = g_new(ThOutputFile, 1);
    *output = (ThOutputFile){format, g_strdup(path)};
    if ((output->path = resolve(path)) && can_write(output))
        return output;
    fail_with_errno(path, TH_ERROR_REFUSED, error);
    th_output_file_free(output);
    return NULL;
}

void th_output_file_free(ThOutputFile *output)
{
    th_output_file_give_back_room(output);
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

bool th_output_file_draft_with(ThOutputFile *output, void (*write)(FILE *file, const void *data),
                               const void *data, GError **error)
{
    FILE *file = open_draft(output);
    if (!file)
        return fail_with_errno(output->name, TH_ERROR_FAILED, error);

    write(file, data);
    bool written = !ferror(file);
    return (fclose(file) == 0 && written) || fail_with_errno(output->name, TH_ERROR_FAILED, error);
}

typedef struct {
    const ThArrayFormat *format;
    const ThArray *array;
} Formatted;

static void write_formatted(FILE *file, const void *data)
{
    const Formatted *formatted = data;
    formatted->format->write(file, formatted->array);
}

bool th_output_file_draft(ThOutputFile *output, const ThArray *array, GError **error)
{
    return th_output_file_draft_with(output, write_formatted, &(Formatted){output->format, array}, error);
}

const char *th_output_file_draft_as_copy(ThOutputFile *output, GError **error)
{
    if (output->draft)
        return output->draft;

    int old = open(output->path, O_RDONLY | O_CLOEXEC);
    bool is_made = (old >= 0 || errno == ENOENT) && make_draft(output) &&
                   (old < 0 || (errno = th_copy_bytes(old, output->lock)) == 0);
    if (!is_made)
        fail_with_errno(output->name, TH_ERROR_FAILED, error);
    if (old >= 0)
        close(old);
    return is_made ? output->draft : NULL;
}

bool th_output_file_commit(ThOutputFile *output, GError **error)
{
    if (output->draft && g_rename(output->draft, output->path) != 0)
        return fail_with_errno(output->name, TH_ERROR_FAILED, error);
    forget_draft(output);
    return true;
}

bool th_save_array(const char *path, const ThArray *array, GError **error)
{
    ThOutputFile *file = th_output_file_new(path, array->view.rank, error);
    bool is_saved = file && th_output_file_draft(file, array, error) && th_output_file_commit(file, error);

    g_clear_pointer(&file, th_output_file_free);
    return is_saved;
}
