/* HDF5's data sets, as h5py reads and writes them: a complex number is a pair named r and i. */
#include "data-sets/data-sets.h"

#include <glib/gi18n.h>
#include <hdf5.h>

static herr_t note_cause(unsigned depth, const H5E_error2_t *error, void *cause)
{
    if (depth == 0)
        *(char **)cause = g_strdup(error->desc);
    return 0;
}

/* The innermost error names the cause. */
static hid_t check(hid_t result)
{
    char *cause = NULL;

    if (result >= 0)
        return result;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, note_cause, (void *)&cause);
    th_give_up("HDF5: %s", cause ? cause : "?");
}

static hid_t type_in_memory(ThType type)
{
    const hid_t numbers[] = {H5T_NATIVE_INT8,  H5T_NATIVE_UINT8,  H5T_NATIVE_INT16, H5T_NATIVE_UINT16,
                             H5T_NATIVE_INT32, H5T_NATIVE_UINT32, H5T_NATIVE_INT64, H5T_NATIVE_UINT64,
                             H5T_NATIVE_FLOAT, H5T_NATIVE_DOUBLE};

    if (type <= TH_FLOAT64)
        return numbers[type];
    if (type == TH_STRING) {
        hid_t text = H5Tcopy(H5T_C_S1);
        H5Tset_size(text, H5T_VARIABLE);
        H5Tset_cset(text, H5T_CSET_UTF8);
        return text;
    }
    hid_t pair = H5Tcreate(H5T_COMPOUND, th_type_size(type));
    H5Tinsert(pair, "r", 0, numbers[type == TH_COMPLEX64 ? TH_FLOAT32 : TH_FLOAT64]);
    H5Tinsert(pair, "i", th_type_size(type) / 2, numbers[type == TH_COMPLEX64 ? TH_FLOAT32 : TH_FLOAT64]);
    return pair;
}

static ThType type_of(hid_t stored, const char *variable)
{
    H5T_class_t class = H5Tget_class(stored);
    size_t size = H5Tget_size(stored);

    if (class == H5T_ENUM)
        return type_of(H5Tget_super(stored), variable);
    if (class == H5T_INTEGER && size <= sizeof(int64_t))
        return (size == 1   ? TH_INT8
                : size == 2 ? TH_INT16
                : size <= 4 ? TH_INT32
                            : TH_INT64) +
               (H5Tget_sign(stored) == H5T_SGN_NONE);
    if (class == H5T_FLOAT)
        return size <= sizeof(float) ? TH_FLOAT32 : TH_FLOAT64;
    if (class == H5T_COMPOUND && H5Tget_nmembers(stored) == 2 && H5Tget_member_index(stored, "r") >= 0 &&
        H5Tget_member_index(stored, "i") >= 0)
        return size <= th_type_size(TH_COMPLEX64) ? TH_COMPLEX64 : TH_COMPLEX128;
    if (class != H5T_STRING)
        th_give_up(_("'%s' holds neither numbers nor strings"), variable);
    return TH_STRING;
}

static herr_t add_name(hid_t file, const char *name, const H5L_info_t *link, void *names)
{
    hid_t data_set = link->type == H5L_TYPE_HARD ? H5Dopen2(file, name, H5P_DEFAULT) : -1;

    if (data_set >= 0 && H5Dclose(data_set) >= 0)
        th_add_name(names, name);
    return 0;
}

static void read_strings(hid_t data_set, hid_t stored, ThArray *array)
{
    size_t size = H5Tis_variable_str(stored) > 0 ? sizeof(char *) : H5Tget_size(stored);
    int64_t count = th_view_count(&array->view);
    g_autofree char *elements = g_malloc0_n((gsize)count + 1, size);
    hid_t wanted = H5Tcopy(stored);

    H5Tset_strpad(wanted, H5T_STR_NULLPAD);
    check(H5Dread(data_set, wanted, H5S_ALL, H5S_ALL, H5P_DEFAULT, elements));
    for (int64_t i = 0; i < count; i++) {
        if (H5Tis_variable_str(stored) > 0)
            th_set_string(array, i, ((char **)(void *)elements)[i], SIZE_MAX);
        else
            th_set_string(array, i, elements + (size_t)i * size, size);
    }
}

/* A box of a data set, and the same elements in memory. */
typedef struct {
    hid_t in_memory, in_file;
} Selection;

static Selection select_box(hid_t data_set, const ThSpan *box, int rank)
{
    hsize_t starts[TH_MAX_RANK], counts[TH_MAX_RANK];

    for (int d = 0; d < rank; d++) {
        starts[d] = (hsize_t)box[d].lo;
        counts[d] = (hsize_t)(box[d].hi - box[d].lo);
    }
    Selection selection = {check(H5Screate_simple(rank, counts, NULL)), check(H5Dget_space(data_set))};
    if (rank > 0)
        check(H5Sselect_hyperslab(selection.in_file, H5S_SELECT_SET, starts, NULL, counts, NULL));
    return selection;
}

static void close_selection(Selection selection)
{
    H5Sclose(selection.in_memory);
    H5Sclose(selection.in_file);
}

typedef struct {
    ThSourceVariable public;
    hid_t data_set, type;
} DataSet;

static ThArray *read_box(const ThSourceVariable *variable, const ThSpan *box)
{
    const DataSet *self = (const DataSet *)variable;
    ThArray *array = th_must_make_array(variable->type, variable->rank, box);

    if (array->type == TH_STRING) {
        read_strings(self->data_set, H5Dget_type(self->data_set), array);
    } else if (th_view_count(&array->view) > 0) {
        Selection selection = select_box(self->data_set, box, variable->rank);
        check(H5Dread(self->data_set, self->type, selection.in_memory, selection.in_file, H5P_DEFAULT,
                      array->data));
        close_selection(selection);
    }
    return array;
}

const ThSourceVariable *th_open_hdf5(const char *path, const char *variable)
{
    static DataSet self;
    hsize_t sizes[H5S_MAX_RANK];
    uint64_t extents[H5S_MAX_RANK];

    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t file = check(H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT));
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    H5Pset_chunk_cache(access, TH_CHUNK_CACHE_SLOTS, TH_CHUNK_CACHE_BYTES, H5D_CHUNK_CACHE_W0_DEFAULT);
    hid_t data_set = H5Dopen2(file, variable, access);
    if (data_set < 0) {
        GString *names = g_string_new(NULL);
        H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, add_name, names);
        th_lack_variable(variable, names->str);
    }

    hid_t space = check(H5Dget_space(data_set)), stored = check(H5Dget_type(data_set));
    int rank = (int)check(H5Sget_simple_extent_dims(space, sizes, NULL));
    if (H5Sget_simple_extent_type(space) == H5S_NULL)
        th_give_up(_("'%s' holds neither numbers nor strings"), variable);
    for (int d = 0; d < rank; d++)
        extents[d] = sizes[d];
    ThType type = type_of(stored, variable);
    self = (DataSet){{type, .read = read_box}, data_set, type_in_memory(type)};
    th_set_extents(&self.public, rank, extents);
    return &self.public;
}

static void write_slab(const ThSpan *slab, const void *elements, void *data)
{
    const DataSet *self = data;
    Selection selection = select_box(self->data_set, slab, self->public.rank);

    check(
        H5Dwrite(self->data_set, self->type, selection.in_memory, selection.in_file, H5P_DEFAULT, elements));
    close_selection(selection);
}

void th_write_hdf5(const char *path, const char *variable, const ThArray *array)
{
    hsize_t sizes[TH_MAX_RANK];

    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    hid_t file = check(th_is_empty_file(path) ? H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)
                                              : H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT));
    /* A group of that name stays, and the data set then cannot be made. */
    hid_t old = H5Dopen2(file, variable, H5P_DEFAULT);
    if (old >= 0 && H5Dclose(old) >= 0)
        check(H5Ldelete(file, variable, H5P_DEFAULT));

    hid_t linking = H5Pcreate(H5P_LINK_CREATE), type = type_in_memory(array->type);
    H5Pset_create_intermediate_group(linking, 1);
    for (int d = 0; d < array->view.rank; d++)
        sizes[d] = (hsize_t)array->view.extents[d];
    hid_t data_set =
        check(H5Dcreate2(file, variable, type, check(H5Screate_simple(array->view.rank, sizes, NULL)),
                         linking, H5P_DEFAULT, H5P_DEFAULT));
    th_for_each_slab(array, write_slab, &(DataSet){{.rank = array->view.rank}, data_set, type});
    check(H5Dclose(data_set));
    check(H5Fclose(file));
}
