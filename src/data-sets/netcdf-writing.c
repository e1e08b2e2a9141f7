/* Writing a NetCDF variable. One of the same type and shape is filled again, and keeps its dimensions and its
 * attributes. NetCDF cannot delete any other, so then the file is copied without it. */
#include "data-sets/data-sets.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <netcdf.h>

#define SLAB_BYTES ((size_t)16 << 20)

typedef struct {
    int group, id; /* The second is -1 if it is not there. */
    const char *name;
} Place;

static Place find_place(int file, char **names)
{
    Place place = {file, -1};

    for (; names[1]; names++) {
        if (nc_inq_grp_ncid(place.group, *names, &place.group) != NC_NOERR)
            th_check_netcdf(nc_def_grp(place.group, *names, &place.group));
    }
    place.name = *names;
    if (nc_inq_varid(place.group, place.name, &place.id) != NC_NOERR)
        place.id = -1;
    return place;
}

/* Under some attributes the new values would be read as others. */
static bool can_hold(Place place, const ThArray *array)
{
    static const char *const conventions[] = {"scale_factor", "add_offset", "missing_value", "valid_range",
                                              "valid_min",    "valid_max",  "_Unsigned"};
    int rank, dimensions[NC_MAX_VAR_DIMS];
    nc_type type;

    th_check_netcdf(nc_inq_var(place.group, place.id, NULL, &type, &rank, dimensions, NULL));
    bool fits = type == th_netcdf_type(array->type) && rank == array->view.rank;
    for (int d = 0; fits && d < rank; d++) {
        size_t length;
        th_check_netcdf(nc_inq_dimlen(place.group, dimensions[d], &length));
        fits = (int64_t)length == array->view.extents[d];
    }
    for (size_t i = 0; i < G_N_ELEMENTS(conventions); i++)
        fits &= nc_inq_attlen(place.group, place.id, conventions[i], NULL) != NC_NOERR;
    return fits;
}

static char *name_dimension(const char *variable, int d)
{
    return g_strdup_printf("%s_%d", variable, d);
}

/* Whether it is one that Thence made for the variable that is left out, and that no other has. */
static bool goes_with(Place left_out, int dimension, const char *name)
{
    int n_variables, rank, dimensions[NC_MAX_VAR_DIMS], n_groups = 0;
    bool is_own = false;

    for (int d = 0; d < TH_MAX_RANK; d++) {
        g_autofree char *own = name_dimension(left_out.name, d);
        is_own |= g_str_equal(name, own);
    }
    th_check_netcdf(nc_inq_nvars(left_out.group, &n_variables));
    nc_inq_grps(left_out.group, &n_groups, NULL);
    for (int id = 0; is_own && id < n_variables; id++) {
        th_check_netcdf(nc_inq_var(left_out.group, id, NULL, NULL, &rank, dimensions, NULL));
        for (int d = 0; id != left_out.id && d < rank; d++)
            is_own &= dimensions[d] != dimension;
    }
    return is_own && n_groups == 0;
}

static void copy_dimensions(int from, int to, Place left_out)
{
    char name[NC_MAX_NAME + 1];
    int count, n_unlimited, made;
    size_t length;

    th_check_netcdf(nc_inq_dimids(from, &count, NULL, false));
    g_autofree int *ids = g_new(int, count + 1);
    g_autofree int *unlimited = g_new(int, count + 1);
    th_check_netcdf(nc_inq_dimids(from, NULL, ids, false));
    th_check_netcdf(nc_inq_unlimdims(from, &n_unlimited, unlimited));
    for (int i = 0; i < count; i++) {
        th_check_netcdf(nc_inq_dim(from, ids[i], name, &length));
        for (int j = 0; j < n_unlimited; j++)
            length = unlimited[j] == ids[i] ? NC_UNLIMITED : length;
        if (from != left_out.group || !goes_with(left_out, ids[i], name))
            th_check_netcdf(nc_def_dim(to, name, length, &made));
    }
}

static void copy_attributes(Place from, Place to)
{
    char name[NC_MAX_NAME + 1];
    int count;

    th_check_netcdf(nc_inq_varnatts(from.group, from.id, &count));
    for (int i = 0; i < count; i++) {
        th_check_netcdf(nc_inq_attname(from.group, from.id, i, name));
        th_check_netcdf(nc_copy_att(from.group, from.id, name, to.group, to.id));
    }
}

/* A slab of rows at a time, since the variable may be larger than memory. */
static void copy_values(Place from, Place to, nc_type type, int rank, size_t *extents)
{
    size_t start[NC_MAX_VAR_DIMS] = {0}, n_rows = rank > 0 ? extents[0] : 1, row = 1, size;

    th_check_netcdf(nc_inq_type(from.group, type, NULL, &size));
    for (int d = 1; d < rank; d++)
        row *= extents[d];
    for (; row > 0 && start[0] < n_rows; start[0] += extents[0]) {
        extents[0] = CLAMP(SLAB_BYTES / (row * size), 1, n_rows - start[0]);
        g_autofree void *slab = g_malloc_n(extents[0] * row, size);
        th_check_netcdf(nc_get_vara(from.group, from.id, start, extents, slab));
        th_check_netcdf(nc_put_vara(to.group, to.id, start, extents, slab));
        if (type == NC_STRING)
            nc_free_string(extents[0] * row, slab);
    }
}

/* nc_copy_var() refuses strings, and drops compression. */
static void copy_variable(Place from, int group)
{
    char name[NC_MAX_NAME + 1], dimension[NC_MAX_NAME + 1];
    int rank, dimensions[NC_MAX_VAR_DIMS], shuffles = 0, deflates = 0, level = 0, is_unfilled = 0;
    size_t extents[NC_MAX_VAR_DIMS];
    nc_type type;
    Place to = {group};

    th_check_netcdf(nc_inq_var(from.group, from.id, name, &type, &rank, dimensions, NULL));
    for (int d = 0; d < rank; d++) {
        th_check_netcdf(nc_inq_dim(from.group, dimensions[d], dimension, &extents[d]));
        th_check_netcdf(nc_inq_dimid(group, dimension, &dimensions[d]));
    }
    nc_redef(group);
    th_check_netcdf(nc_def_var(group, name, type, rank, dimensions, &to.id));
    if (nc_inq_var_deflate(from.group, from.id, &shuffles, &deflates, &level) == NC_NOERR && deflates)
        th_check_netcdf(nc_def_var_deflate(group, to.id, shuffles, deflates, level));
    if (nc_inq_var_fill(from.group, from.id, &is_unfilled, NULL) == NC_NOERR && is_unfilled)
        nc_def_var_fill(group, to.id, true, NULL);
    copy_attributes(from, to);
    th_check_netcdf(nc_enddef(group));
    copy_values(from, to, type, rank, extents);
}

static void copy_group(int from, int to, Place left_out)
{
    char name[NC_MAX_NAME + 1];
    int n_variables, n_groups = 0, inner;

    th_check_netcdf(nc_inq_nvars(from, &n_variables));
    copy_dimensions(from, to, left_out);
    copy_attributes((Place){from, NC_GLOBAL}, (Place){to, NC_GLOBAL});
    for (int id = 0; id < n_variables; id++) {
        if (from != left_out.group || id != left_out.id)
            copy_variable((Place){from, id}, to);
    }
    nc_inq_grps(from, &n_groups, NULL);
    g_autofree int *groups = g_new0(int, n_groups + 1);
    nc_inq_grps(from, NULL, groups);
    for (int i = 0; i < n_groups; i++) {
        th_check_netcdf(nc_inq_grpname(groups[i], name));
        th_check_netcdf(nc_def_grp(to, name, &inner));
        copy_group(groups[i], inner, left_out);
    }
}

/* Closes the file, and returns the one that has replaced it. */
static int copy_without(int file, const char *path, Place left_out)
{
    static const int modes[] = {[NC_FORMAT_64BIT_OFFSET] = NC_64BIT_OFFSET,
                                [NC_FORMAT_NETCDF4] = NC_NETCDF4,
                                [NC_FORMAT_NETCDF4_CLASSIC] = NC_NETCDF4 | NC_CLASSIC_MODEL,
                                [NC_FORMAT_64BIT_DATA] = NC_64BIT_DATA};
    int format, copy;

    th_check_netcdf(nc_inq_format(file, &format));
    /* It stays open, and its name is free for the copy. */
    if (remove(path) != 0)
        th_give_up("%s", g_strerror(errno));
    th_check_netcdf(nc_create(path, modes[CLAMP(format, 0, NC_FORMAT_64BIT_DATA)], &copy));
    copy_group(file, copy, left_out);
    return copy;
}

static void define(Place *place, const ThArray *array)
{
    int dimensions[TH_MAX_RANK];

    nc_redef(place->group);
    for (int d = 0; d < array->view.rank; d++) {
        int status = NC_ENAMEINUSE;
        for (int number = d; status == NC_ENAMEINUSE; number += array->view.rank) {
            g_autofree char *name = name_dimension(place->name, number);
            status = nc_def_dim(place->group, name, (size_t)array->view.extents[d], &dimensions[d]);
        }
        th_check_netcdf(status);
    }
    th_check_netcdf(nc_def_var(place->group, place->name, th_netcdf_type(array->type), array->view.rank,
                               dimensions, &place->id));
    /* Otherwise a byte of 255 would be read as missing. */
    nc_def_var_fill(place->group, place->id, array->type != TH_STRING, NULL);
    th_check_netcdf(nc_enddef(place->group));
}

static void write_slab(const ThSpan *slab, const void *elements, void *data)
{
    const Place *place = data;
    int rank;

    th_check_netcdf(nc_inq_varndims(place->group, place->id, &rank));
    ThNetcdfBox box = th_netcdf_box(slab, rank);
    th_check_netcdf(nc_put_vara(place->group, place->id, box.starts, box.counts, elements));
}

void th_write_netcdf(const char *path, const char *variable, const ThArray *array)
{
    g_auto(GStrv) names = g_strsplit(variable + strspn(variable, "/"), "/", -1);
    int file = -1;

    if (th_type_is_complex(array->type))
        th_give_up(_("NetCDF has no complex numbers; use HDF5 or .npz"));
    th_check_netcdf(!names[0]                ? NC_EBADNAME
                    : th_is_empty_file(path) ? nc_create(path, NC_NETCDF4, &file)
                                             : nc_open(path, NC_WRITE, &file));
    Place place = find_place(file, names);
    if (place.id >= 0 && !can_hold(place, array)) {
        file = copy_without(file, path, place);
        place = find_place(file, names);
    }
    if (place.id < 0)
        define(&place, array);
    th_for_each_slab(array, write_slab, &place);
    th_check_netcdf(nc_close(file));
}
