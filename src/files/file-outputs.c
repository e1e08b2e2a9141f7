/* Drafting files in a directory beside their places, and renaming them into those. */
#include "files/file-outputs.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* On a directory that Thence has made. Unlike a file within it, this goes with the directory and is no part
 * of its contents. */
#define MADE_BY_THENCE "user.thence.output"

struct ThFileOutput {
    char *path;
    bool is_directory;
    char *draft;
    GPtrArray *places; /* Of paths. What goes to each is in the draft, under its number. */
};

static bool fail(const char *path, int cause, ThErrorCode code, GError **error)
{
    g_autofree char *text = th_describe_errno(cause);

    g_set_error(error, TH_ERROR, (int)code, _("%s: error: cannot write it: %s"), path, text);
    return false;
}

static bool check_replaceable(const char *path, ThErrorCode code, GError **error)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);

    if (!directory || !g_dir_read_name(directory) || getxattr(path, MADE_BY_THENCE, NULL, 0) >= 0)
        return true;
    g_set_error(error, TH_ERROR, (int)code,
                _("%s: error: it is a directory that holds other files, so it is not replaced; remove it, or "
                  "name a path within it"),
                path);
    return false;
}

/* Returns an errno, or 0. */
static int check_access(const char *directory)
{
    g_autofree char *parent = g_path_get_dirname(directory);

    if (access(directory, W_OK | X_OK) == 0)
        return g_file_test(directory, G_FILE_TEST_IS_DIR) ? 0 : ENOTDIR;
    return errno == ENOENT && !g_str_equal(parent, directory) ? check_access(parent) : errno;
}

static bool is_stream(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

ThFileOutput *th_file_output_new(const char *path, bool is_directory, GError **error)
{
    g_autofree char *real = is_stream(path) ? NULL : realpath(path, NULL);
    g_autofree char *absolute = real ? g_strdup(real) : g_canonicalize_filename(path, NULL);
    g_autofree char *directory = is_directory ? g_strdup(absolute) : g_path_get_dirname(absolute);
    int cause = path[0] == '\0' ? ENOENT : !is_directory && is_stream(path) ? 0 : check_access(directory);

    if (cause != 0 ? !fail(path, cause, TH_ERROR_REFUSED, error)
                   : !is_directory && !check_replaceable(path, TH_ERROR_REFUSED, error))
        return NULL;
    ThFileOutput *output = g_new(ThFileOutput, 1);
    *output = (ThFileOutput){g_steal_pointer(&absolute), is_directory, NULL,
                             g_ptr_array_new_with_free_func(g_free)};
    return output;
}

void th_file_output_free(ThFileOutput *output)
{
    if (output->draft)
        th_remove_tree(output->draft);
    g_free(output->draft);
    g_ptr_array_unref(output->places);
    g_free(output->path);
    g_free(output);
}

const char *th_file_output_path(const ThFileOutput *output)
{
    return output->path;
}

/* A link spares the copy, where that leaves the user a file that nothing else shares. */
int th_write_file_value(const ThInterned *value, const char *path)
{
    const ThContents *contents = value->contents;
    bool is_executable = value->kind == TH_FILE_EXECUTABLE;
    struct stat status;

    if (contents && !contents->is_input && lstat(contents->path, &status) == 0 && status.st_nlink == 1 &&
        (status.st_mode & S_IRWXU) == (is_executable ? S_IRWXU : S_IRUSR | S_IWUSR) &&
        link(contents->path, path) == 0)
        return 0;
    if (contents)
        return th_copy_file(contents->path, path, is_executable);

    int cause = mkdir(path, 0777) == 0 ? 0 : errno;
    for (size_t i = 0; i < value->n_entries && cause == 0; i++) {
        g_autofree char *inner = g_build_filename(path, value->entries[i]->text, NULL);
        cause = th_write_file_value(value->entries[i], inner);
    }
    return cause;
}

static const char *name_of(const ThArray *values, int64_t offset, const char *object_name)
{
    const ThInterned *value = th_interned_at(th_array_element(values, offset));
    return value->kind == TH_FILE_NONE ? NULL : values->type == TH_OBJECT ? object_name : value->text;
}

static bool names_repeat(const ThArray *values, const char *object_name)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);

    for (int64_t i = 0; i < th_view_count(&values->view); i++) {
        const char *name = name_of(values, i, object_name);
        if (name && !g_hash_table_add(names, (char *)name))
            return true;
    }
    return false;
}

static char *place_of(const ThFileOutput *output, const ThArray *values, int64_t offset, const char *name,
                      bool is_indexed)
{
    GString *path = g_string_new(output->path);

    if (!output->is_directory)
        return g_string_free(path, FALSE);
    g_string_append_c(path, '/');
    for (int d = 0; is_indexed && d < values->view.rank; d++)
        g_string_append_printf(path, "%jd-",
                               (intmax_t)(offset / values->view.strides[d] % values->view.extents[d]));
    return g_string_free(g_string_append(path, name), FALSE);
}

static char *draft_of(const ThFileOutput *output, guint number)
{
    return g_strdup_printf("%s/%u", output->draft, number);
}

static int make_draft(ThFileOutput *output)
{
    g_autofree char *directory = output->is_directory      ? g_strdup(output->path)
                                 : is_stream(output->path) ? g_strdup(g_get_tmp_dir())
                                                           : g_path_get_dirname(output->path);
    g_autofree char *draft = g_build_filename(directory, ".thence-XXXXXX", NULL);

    if (g_mkdir_with_parents(directory, 0777) != 0 || !g_mkdtemp(draft))
        return errno;
    output->draft = g_steal_pointer(&draft);
    return 0;
}

/* Such a file keeps its date, which spares `make`, and a sweep that is run again, much work. */
static bool is_there_already(const ThInterned *value, const char *place)
{
    const ThContents *contents = value->contents;
    struct stat status;
    ThDigest digest;

    return contents && contents->has_digest && lstat(place, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_size == contents->bytes &&
           ((status.st_mode & S_IXUSR) != 0) == (value->kind == TH_FILE_EXECUTABLE) &&
           th_digest_file(place, &digest, NULL, NULL) == 0 && th_digests_are_equal(digest, contents->digest);
}

static bool draft_value(ThFileOutput *output, const ThInterned *value, char *place, GError **error)
{
    g_ptr_array_add(output->places, place);
    int cause = strlen(strrchr(place, '/') + 1) > NAME_MAX ? ENAMETOOLONG
                : output->draft                            ? 0
                                                           : make_draft(output);
    g_autofree char *draft = cause == 0 ? draft_of(output, output->places->len - 1) : NULL;

    if (cause != 0 || (cause = th_write_file_value(value, draft)) != 0)
        return fail(place, cause, TH_ERROR_FAILED, error);
    if (value->kind == TH_FILE_DIRECTORY)
        setxattr(draft, MADE_BY_THENCE, "", 0, 0);
    return check_replaceable(place, TH_ERROR_FAILED, error);
}

ThArray *th_file_output_draft(ThFileOutput *output, const ThArray *values, const char *object_name,
                              GError **error)
{
    g_autoptr(ThArray) paths = th_array_new_small(TH_STRING, &values->view, false);
    bool is_indexed = names_repeat(values, object_name);

    for (int64_t i = 0; i < th_view_count(&values->view); i++) {
        const char *name = name_of(values, i, object_name);
        if (!name)
            continue;
        g_autofree char *place = place_of(output, values, i, name, is_indexed);
        const ThInterned *value = th_interned_at(th_array_element(values, i));
        th_copy_element(th_array_element(paths, i), &th_intern_string(place)->handle, TH_STRING);
        if (!is_there_already(value, place) && !draft_value(output, value, g_steal_pointer(&place), error))
            return NULL;
    }
    return g_steal_pointer(&paths);
}

static int pour(const char *draft, const char *place)
{
    int from = open(draft, O_RDONLY | O_CLOEXEC), to = open(place, O_WRONLY | O_CLOEXEC);
    int cause = from < 0 || to < 0 ? errno : th_copy_bytes(from, to);

    close(from);
    close(to);
    return cause;
}

/* What a directory replaces, or is replaced by, goes aside first, and then goes with the draft. */
static int replace(const char *draft, const char *place)
{
    g_autofree char *aside = g_strconcat(draft, "-old", NULL);

    if (is_stream(place))
        return pour(draft, place);
    if (rename(draft, place) == 0)
        return 0;
    if (errno != ENOTEMPTY && errno != EEXIST && errno != EISDIR && errno != ENOTDIR)
        return errno;
    if (rename(place, aside) == 0 && rename(draft, place) == 0)
        return 0;
    int cause = errno;
    rename(aside, place);
    return cause;
}

bool th_file_output_commit(ThFileOutput *output, GError **error)
{
    for (guint i = 0; i < output->places->len; i++) {
        g_autofree char *draft = draft_of(output, i);
        int cause = replace(draft, output->places->pdata[i]);
        if (cause != 0)
            return fail(output->places->pdata[i], cause, TH_ERROR_FAILED, error);
    }
    if (output->draft)
        th_remove_tree(output->draft);
    g_clear_pointer(&output->draft, g_free);
    return true;
}
