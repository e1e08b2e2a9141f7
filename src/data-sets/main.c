/* thence-data-sets ACTION EXTENSION FILE VARIABLE NPY TYPE: copies one variable between a data set and a .npy
 * file. `thence run` starts it; users never do.
 *
 * A large variable of numbers is not copied out. Its ThView goes to the standard output, and then each box
 * that comes on the standard input is answered there with its elements, as TYPE. */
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

void th_set_extents(ThSourceVariable *variable, int rank, const uint64_t *extents)
{
    if (rank > TH_MAX_RANK)
        th_give_up(_("its rank is past the limit of %d"), TH_MAX_RANK);
    variable->rank = rank;
    for (int d = 0; d < rank; d++)
        variable->whole[d] = (ThSpan){0, (int64_t)MIN(extents[d], INT64_MAX)};
}

static ThView shape_of(const ThSpan *box, int rank)
{
    ThView shape = {rank};

    for (int d = 0; d < rank; d++)
        shape.extents[d] = box[d].hi - box[d].lo;
    return shape;
}

ThArray *th_must_make_array(ThType type, int rank, const ThSpan *box)
{
    GError *error = NULL;
    ThArray *array = th_array_new(type, rank, shape_of(box, rank).extents, false, &error);

    if (!array)
        th_give_up("%s", error->message);
    return array;
}

void th_for_each_slab(const ThArray *array,
                      void (*write)(const ThSpan *slab, const void *elements, void *data), void *data)
{
    int64_t count = th_view_count(&array->view);
    g_autofree const char **strings = array->type == TH_STRING ? g_new(const char *, count + 1) : NULL;
    g_autofree void *slab = array->file ? g_malloc(TH_FILE_SLAB_BYTES) : NULL;
    ThSpan whole[TH_MAX_RANK];
    GError *error = NULL;

    for (int d = 0; d < array->view.rank; d++)
        whole[d] = (ThSpan){0, array->view.extents[d]};
    for (int64_t i = 0; strings && i < count; i++)
        strings[i] = th_interned_at(th_array_element(array, i))->text;
    TH_FOR_SLABS (slabs, whole, array->view.rank, false,
                  slab ? TH_FILE_SLAB_BYTES / (int64_t)th_type_size(array->type) : INT64_MAX) {
        if (slab && !th_array_file_read(array->file, slabs.slab, slab, &error))
            th_give_up("%s", error->message);
        write(slabs.slab, slab ? slab : strings ? (void *)strings : array->data, data);
    }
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

static void serve(const ThSourceVariable *variable, ThType type)
{
    ThView shape = shape_of(variable->whole, variable->rank);
    ThSpan box[TH_MAX_RANK];
    GError *error = NULL;

    fwrite(&shape, sizeof shape, 1, stdout);
    while (fflush(stdout) == 0 && fread(box, (size_t)variable->rank * sizeof *box, 1, stdin) == 1) {
        g_autoptr(ThArray) stored = variable->read(variable, box);
        g_autoptr(ThArray) array =
            stored->type == type ? g_steal_pointer(&stored) : th_array_convert(stored, type, &error);
        if (!array)
            th_give_up("%s", error->message);
        fwrite(array->data, th_type_size(type), (size_t)th_view_count(&array->view), stdout);
    }
}

static bool is_large(const ThSourceVariable *variable)
{
    return th_type_is_number(variable->type) &&
           th_array_bytes(variable->type, variable->rank,
                          shape_of(variable->whole, variable->rank).extents) >= TH_LEAST_FILED_BYTES;
}

static void read_variable(Format format, const char *path, const char *name, const char *npy, ThType type)
{
    const ThSourceVariable *variable = format == NPZ ? NULL
                                       : format == HDF5
                                           ? th_open_hdf5(path, name)
                                           : th_open_netcdf(path, name, th_type_is_integer(type));

    if (variable && is_large(variable) && th_type_is_number(type)) {
        serve(variable, type);
        return;
    }
    FILE *file = fopen(npy, "we");
    g_autoptr(ThArray) array = variable ? variable->read(variable, variable->whole) : NULL;
    if (file && array)
        th_npy_format.write(file, array);
    else if (file)
        th_read_npz(path, name, file);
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
    g_autoptr(ThArray) array = th_open_npy(npy, path, TH_AS_STORED, &error);
    if (!array)
        th_give_up("%s", error->message);
    (format == HDF5 ? th_write_hdf5 : th_write_netcdf)(path, variable, array);
}

int main(int argc, char **argv)
{
    th_use_locale();
    ThType type = 0;

    while (argc == 7 && type < TH_N_TYPES && !g_str_equal(argv[6], th_type_names[type]))
        type++;
    if (argc != 7 || type == TH_N_TYPES)
        th_give_up("thence-data-sets is a part of \"thence run\", and is not meant to be started by hand.");
    /* `thence` has the lock on the draft. */
    g_setenv("HDF5_USE_FILE_LOCKING", "FALSE", TRUE);

    Format format = g_ascii_strcasecmp(argv[2], ".npz") == 0 ? NPZ
                    : g_ascii_tolower(argv[2][1]) == 'h'     ? HDF5
                                                             : NETCDF;
    if (g_str_equal(argv[1], "write"))
        write_variable(format, argv[3], argv[4], argv[5]);
    else
        read_variable(format, argv[3], argv[4], argv[5], type);
    /* The libraries' own tidying-up takes time, and gives nothing. */
    _Exit(EXIT_SUCCESS);
}
