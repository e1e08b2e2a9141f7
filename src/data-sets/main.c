/* thence-data-sets ACTION EXTENSION FILE VARIABLE NPY: copies one variable between a data set and a .npy
 * file. `thence run` starts it; users never do. */
#include "data-sets/data-sets.h"
#include "installation.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <stdlib.h>
#include <sys/stat.h>

#define LONGEST_LIST 500

void th_give_up(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    fprintf(stderr, "%s\n", g_strdup_vprintf(format, arguments));
    va_end(arguments);
    _Exit(EXIT_FAILURE);
}

void th_lack_variable(const char *variable, const char *names)
{
    th_give_up(_("it has no variable '%s'; it has: %s"), variable, names);
}

void th_add_name(GString *names, const char *name)
{
    if (names->len < LONGEST_LIST)
        g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", name);
    else if (!g_str_has_suffix(names->str, "..."))
        g_string_append(names, ", ...");
}

ThArray *th_must_make_array(ThType type, int rank, const int64_t *extents)
{
    GError *error = NULL;

    if (rank > TH_MAX_RANK)
        th_give_up(_("its rank is past the limit of %d"), TH_MAX_RANK);
    ThArray *array = th_array_new(type, rank, extents, false, &error);
    if (!array)
        th_give_up("%s", error->message);
    return array;
}

const char **th_list_strings(const ThArray *array)
{
    const char **strings = g_new(const char *, th_view_count(&array->view) + 1);

    for (int64_t i = 0; i < th_view_count(&array->view); i++)
        strings[i] = th_interned_at(th_array_element(array, i))->text;
    return strings;
}

void th_set_string(ThArray *array, int64_t offset, const char *text, size_t most_bytes)
{
    g_autofree char *own = g_strndup(text ? text : "", text ? strnlen(text, most_bytes) : 0);

    if (!g_utf8_validate(own, -1, NULL))
        th_give_up(_("one of its strings is not Unicode"));
    th_copy_element(th_array_element(array, offset), &th_intern_string(own)->handle, TH_STRING);
}

bool th_is_empty_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_size == 0;
}

typedef enum { NETCDF, HDF5, NPZ } Format;

static void read_variable(Format format, const char *path, const char *variable, const char *npy,
                          bool wants_integers)
{
    FILE *file = fopen(npy, "we");

    if (file && format == NPZ) {
        th_read_npz(path, variable, file);
    } else if (file) {
        g_autoptr(ThArray) array =
            format == HDF5 ? th_read_hdf5(path, variable) : th_read_netcdf(path, variable, wants_integers);
        th_npy_format.write(file, array);
    }
    if (!file || ferror(file) || fclose(file) != 0)
        th_give_up("%s", g_strerror(errno));
}

static void write_variable(Format format, const char *path, const char *variable, const char *npy)
{
    GError *error = NULL;

    if (format == NPZ) {
        th_write_npz(path, variable, npy);
        return;
    }
    g_autoptr(ThArray) array = th_npy_format.read(npy, TH_AS_STORED, 0, NULL, &error);
    if (!array)
        th_give_up("%s", error->message);
    (format == HDF5 ? th_write_hdf5 : th_write_netcdf)(path, variable, array);
}

int main(int argc, char **argv)
{
    th_use_locale();
    if (argc != 6)
        th_give_up("thence-data-sets is a part of \"thence run\", and is not meant to be started by hand.");
    /* `thence` has the lock on the draft. */
    g_setenv("HDF5_USE_FILE_LOCKING", "FALSE", TRUE);

    Format format = g_ascii_strcasecmp(argv[2], ".npz") == 0 ? NPZ
                    : g_ascii_tolower(argv[2][1]) == 'h'     ? HDF5
                                                             : NETCDF;
    if (g_str_equal(argv[1], "write"))
        write_variable(format, argv[3], argv[4], argv[5]);
    else
        read_variable(format, argv[3], argv[4], argv[5], g_str_equal(argv[1], "read-integers"));
    /* The libraries' own tidying-up takes time, and gives nothing. */
    _Exit(EXIT_SUCCESS);
}
