/* Interning files and directories, and finding those that match a pattern. */
#include "files/file-inputs.h"

#include "base/error.h"
#include "sorting.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_BYTES ((size_t)64 * 1024)

static const ThInterned *refuse(const char *path, const char *cause, GError **error)
{
    g_autofree char *shown = g_filename_display_name(path);

    th_refuse(error, _("%s: error: %s"), shown, cause);
    return NULL;
}

static bool digest(const char *path, ThContentsId *id)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_MD5);
    g_autofree guchar *buffer = g_malloc(READ_BYTES);
    FILE *file = fopen(path, "re");

    for (size_t got; file && (got = fread(buffer, 1, READ_BYTES, file)) > 0;)
        g_checksum_update(checksum, buffer, (gssize)got);
    g_checksum_get_digest(checksum, (guint8 *)id, &(gsize){sizeof *id});
    bool is_read = file && !ferror(file);
    return file && fclose(file) == 0 && is_read;
}

static const ThInterned *read_value(const char *path, const char *name, bool is_digested, int depth,
                                    GError **error);

static const ThInterned *read_directory(const char *path, const char *name, bool is_digested, int depth,
                                        GError **error)
{
    g_autoptr(GDir) directory = g_dir_open(path, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();

    if (!directory)
        return refuse(path, g_strerror(errno), error);
    for (const char *entry; (entry = g_dir_read_name(directory));)
        g_ptr_array_add(names, g_strdup(entry));
    g_ptr_array_sort(names, th_compare_strings);
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *inner = g_build_filename(path, names->pdata[i], NULL);
        const ThInterned *entry = read_value(inner, names->pdata[i], is_digested, depth + 1, error);
        if (!entry)
            return NULL;
        g_ptr_array_add(entries, (void *)entry);
    }
    return th_intern_directory(name, (const ThInterned *const *)entries->pdata, entries->len);
}

static const ThInterned *read_value(const char *path, const char *name, bool is_digested, int depth,
                                    GError **error)
{
    ThContentsId id = th_random_contents_id();
    struct stat status;

    if (stat(path, &status) != 0 || access(path, R_OK) != 0)
        return refuse(path, g_strerror(errno), error);
    if (depth > TH_MAX_DIRECTORY_DEPTH)
        return refuse(path, _("its directories are nested too deep, or a link leads back among them"), error);
    if (S_ISDIR(status.st_mode) && name[0] != '\0')
        return read_directory(path, name, is_digested, depth, error);
    if (!S_ISREG(status.st_mode))
        return refuse(
            path, name[0] ? _("it is neither a file nor a directory") : _("it is not a file with a pickle"),
            error);
    if (is_digested && !digest(path, &id))
        return refuse(path, g_strerror(errno), error);
    return th_intern_file(name, status.st_mode & S_IXUSR ? TH_FILE_EXECUTABLE : TH_FILE_REGULAR,
                          th_contents_of_input(path, id, status.st_size, th_time_modified(&status)));
}

/* A link keeps its own name. */
const ThInterned *th_read_file_value(const char *path, ThType type, bool is_digested, GError **error)
{
    g_autofree char *here = g_path_is_absolute(path) ? NULL : g_get_current_dir();
    g_autofree char *absolute = here ? g_build_filename(here, path, NULL) : g_strdup(path);
    g_autofree char *plain = g_canonicalize_filename(absolute, NULL);
    const char *name = strrchr(plain, '/') + 1;

    if (path[0] == '\0' || name[0] == '\0')
        return refuse(path, _("this is not the path of a file that has a name"), error);
    return read_value(absolute, type == TH_OBJECT ? "" : name, is_digested, 0, error);
}

ThArray *th_read_file_values(const char *pattern, ThType type, int rank, bool is_digested, GError **error)
{
    glob_t matches = {0};
    /* As in the shell, what matches nothing is taken as a name. */
    bool is_literal = rank == 0 || glob(pattern, GLOB_NOSORT | GLOB_BRACE | GLOB_TILDE, NULL, &matches) != 0;

    if (rank > 0 && is_literal && !g_file_test(pattern, G_FILE_TEST_EXISTS)) {
        globfree(&matches);
        refuse(pattern, _("no file matches it"), error);
        return NULL;
    }
    const char *const *paths = is_literal ? &pattern : (const char *const *)matches.gl_pathv;
    int64_t count = is_literal ? 1 : (int64_t)matches.gl_pathc;
    ThArray *array = th_array_new_small(type, &(ThView){MIN(rank, 1), {count}}, false);

    qsort((void *)paths, (size_t)count, sizeof *paths, th_compare_strings);
    for (int64_t i = 0; array && i < count; i++) {
        const ThInterned *value = th_read_file_value(paths[i], type, is_digested, error);
        if (value)
            th_copy_element(th_array_element(array, i), &value->handle, type);
        else
            g_clear_pointer(&array, th_array_free);
    }
    globfree(&matches);
    return array;
}

void th_watch_input(const char *path)
{
    struct stat status;

    if (stat(path, &status) == 0)
        th_contents_of_input(path, th_random_contents_id(), status.st_size, th_time_modified(&status))
            ->holds_numbers = true;
}

static void find_changed(ThContents *contents, void *changed)
{
    if (th_contents_have_changed(contents))
        *(const char **)changed = contents->path;
}

bool th_check_inputs_unchanged(GError **error)
{
    const char *changed = NULL;

    th_contents_foreach(find_changed, (void *)&changed);
    if (changed)
        g_set_error(error, TH_ERROR, TH_ERROR_FAILED,
                    _("%s: error: it has changed during the run, so calls may have seen different contents"),
                    changed);
    return !changed;
}
