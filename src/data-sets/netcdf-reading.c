/* Reading a NetCDF variable as netCDF4-python does. A value is missing if it is the fill value or a
 * `missing_value`, or is outside the valid range; the others are multiplied by `scale_factor`, and
 * `add_offset` is added. */
#include "data-sets/data-sets.h"

#include <glib/gi18n.h>
#include <math.h>
#include <netcdf.h>

typedef struct {
    int group, id;
    const char *name;
    nc_type type;
    ThType stored; /* As `_Unsigned` has it. */
} Variable;

/* Long doubles hold every integer. */
typedef struct {
    GArray *marks; /* Of long double. */
    long double least, most;
    bool is_packed, is_single;
    double scale, offset;
} Conventions;

void th_check_netcdf(int status)
{
    if (status != NC_NOERR)
        th_give_up("%s", nc_strerror(status));
}

int th_netcdf_type(ThType type)
{
    static const nc_type types[TH_N_TYPES] = {NC_BYTE,
                                              NC_UBYTE,
                                              NC_SHORT,
                                              NC_USHORT,
                                              NC_INT,
                                              NC_UINT,
                                              NC_INT64,
                                              NC_UINT64,
                                              NC_FLOAT,
                                              NC_DOUBLE,
                                              [TH_STRING] = NC_STRING};
    return types[type];
}

static ThType type_of(nc_type type)
{
    ThType own = 0;

    while (own < TH_N_TYPES && th_netcdf_type(own) != type)
        own++;
    return own;
}

static void add_names(int group, const char *prefix, GString *names)
{
    char name[NC_MAX_NAME + 1];
    int n_variables = 0, n_groups = 0;

    nc_inq_nvars(group, &n_variables);
    for (int id = 0; id < n_variables && nc_inq_varname(group, id, name) == NC_NOERR; id++) {
        g_autofree char *whole = g_strconcat(prefix, name, NULL);
        th_add_name(names, whole);
    }
    nc_inq_grps(group, &n_groups, NULL);
    g_autofree int *groups = g_new0(int, n_groups + 1);
    nc_inq_grps(group, NULL, groups);
    for (int i = 0; i < n_groups && nc_inq_grpname(groups[i], name) == NC_NOERR; i++) {
        g_autofree char *inner = g_strconcat(prefix, name, "/", NULL);
        add_names(groups[i], inner, names);
    }
}

static Variable find_variable(int file, const char *path)
{
    g_auto(GStrv) names = g_strsplit(path + strspn(path, "/"), "/", -1);
    Variable variable = {file, .name = path};
    int status = names[0] ? NC_NOERR : NC_ENOTVAR;

    for (char **name = names; *name && status == NC_NOERR; name++)
        status = name[1] ? nc_inq_grp_ncid(variable.group, *name, &variable.group)
                         : nc_inq_varid(variable.group, *name, &variable.id);
    if (status != NC_NOERR) {
        GString *known = g_string_new(NULL);
        add_names(file, "", known);
        th_lack_variable(path, known->str);
    }

    char flag[sizeof "true"] = "";
    size_t length = sizeof flag;
    th_check_netcdf(nc_inq_vartype(variable.group, variable.id, &variable.type));
    if (nc_inq_attlen(variable.group, variable.id, "_Unsigned", &length) == NC_NOERR && length <= sizeof flag)
        nc_get_att_text(variable.group, variable.id, "_Unsigned", flag);
    variable.stored = type_of(variable.type);
    variable.stored += g_ascii_strncasecmp(flag, "true", sizeof flag) == 0 &&
                       th_type_is_integer(variable.stored) && !th_type_is_unsigned(variable.stored);
    return variable;
}

static long double load(ThType type, const void *element)
{
    ThValue value = th_value_load(type, element);
    return value.kind == TH_VALUE_REAL    ? value.real
           : value.kind == TH_VALUE_LARGE ? (long double)value.large
                                          : (long double)value.integer;
}

/* An attribute's numbers, if it has any. Those that the variable's type cannot hold count for nothing. */
static GArray *read_marks(const Variable *variable, const char *name)
{
    GArray *marks = g_array_new(FALSE, FALSE, sizeof(long double));
    nc_type type;
    size_t count;

    if (nc_inq_att(variable->group, variable->id, name, &type, &count) != NC_NOERR ||
        type_of(type) >= TH_STRING)
        return marks;
    ThType own = type == variable->type ? variable->stored : type_of(type);
    g_autofree char *elements = g_malloc_n(count + 1, th_type_size(own));
    th_check_netcdf(nc_get_att(variable->group, variable->id, name, elements));
    for (size_t i = 0; i < count; i++) {
        long double mark = load(own, elements + i * th_type_size(own));
        if (!th_type_is_integer(variable->stored) ? variable->stored == TH_FLOAT64 || (float)mark == mark
                                                  : mark == floorl(mark))
            g_array_append_val(marks, mark);
    }
    return marks;
}

static long double first_mark(const Variable *variable, const char *name, guint place, long double fallback)
{
    g_autoptr(GArray) marks = read_marks(variable, name);
    return place < marks->len ? g_array_index(marks, long double, place) : fallback;
}

static void read_packing(const Variable *variable, const char *name, double *value, Conventions *conventions)
{
    nc_type type;
    size_t count;

    if (nc_inq_att(variable->group, variable->id, name, &type, &count) != NC_NOERR)
        return;
    if (count != 1 || nc_get_att_double(variable->group, variable->id, name, value) != NC_NOERR)
        th_give_up(_("the %s of '%s' is not a number"), name, variable->name);
    conventions->is_single &= type == NC_FLOAT;
}

static Conventions read_conventions(const Variable *variable)
{
    Conventions conventions = {read_marks(variable, "missing_value"), .scale = 1,
                               .is_single =
                                   th_type_size(variable->stored) <= 2 || variable->stored == TH_FLOAT32};
    ThCell fill = {{0}};
    int has_no_fill = 0;

    /* Any byte may be data, unless the variable is filled. */
    th_check_netcdf(nc_inq_var_fill(variable->group, variable->id, &has_no_fill, &fill));
    long double own =
        first_mark(variable, "_FillValue", 0, has_no_fill ? NAN : load(variable->stored, &fill));
    g_array_append_val(conventions.marks, own);
    conventions.least =
        first_mark(variable, "valid_range", 0, first_mark(variable, "valid_min", 0, -INFINITY));
    conventions.most = first_mark(variable, "valid_range", 1, first_mark(variable, "valid_max", 0, INFINITY));
    read_packing(variable, "scale_factor", &conventions.scale, &conventions);
    read_packing(variable, "add_offset", &conventions.offset, &conventions);
    conventions.is_packed = conventions.scale != 1 || conventions.offset != 0;
    return conventions;
}

static bool is_missing(const Conventions *conventions, long double value)
{
    bool is_marked = value < conventions->least || value > conventions->most;

    for (guint i = 0; i < conventions->marks->len; i++)
        is_marked |= value == g_array_index(conventions->marks, long double, i);
    return is_marked;
}

static double unpack(const Conventions *conventions, long double value)
{
    if (!conventions->is_packed)
        return (double)value;
    return conventions->is_single ? (float)value * (float)conventions->scale + (float)conventions->offset
                                  : (double)value * conventions->scale + conventions->offset;
}

typedef struct {
    ThSourceVariable public;
    Variable variable;
    Conventions conventions;
    bool wants_integers;
    size_t string_bytes; /* In the classic format, the last dimension of an array of characters. */
} Source;

/* Takes over the array. */
static ThArray *apply_conventions(const Source *source, ThArray *raw, const ThSpan *box)
{
    const Variable *variable = &source->variable;
    Conventions conventions = source->conventions;
    int64_t count = th_view_count(&raw->view), n_missing = 0;

    for (int64_t i = 0; i < count; i++)
        n_missing += is_missing(&conventions, load(raw->type, th_array_element(raw, i)));
    if (n_missing > 0 && source->wants_integers)
        th_give_up(_("'%s' has missing values, and an integer has no NaN"), variable->name);
    if (n_missing == 0 && !conventions.is_packed)
        return raw;

    ThArray *array = th_must_make_array(TH_FLOAT64, raw->view.rank, box);
    for (int64_t i = 0; i < count; i++) {
        long double value = load(raw->type, th_array_element(raw, i));
        *(double *)th_array_element(array, i) =
            is_missing(&conventions, value) ? NAN : unpack(&conventions, value);
    }
    th_array_free(raw);
    return array;
}

static ThArray *read_strings(const ThSourceVariable *public, const ThSpan *whole)
{
    const Variable *variable = &((const Source *)public)->variable;
    bool is_fixed = variable->type == NC_CHAR;
    size_t size = is_fixed ? ((const Source *)public)->string_bytes : sizeof(char *);
    ThArray *array = th_must_make_array(TH_STRING, public->rank, whole);
    g_autofree char *elements = g_malloc0_n((gsize)th_view_count(&array->view) + 1, size + 1);

    th_check_netcdf(nc_get_var(variable->group, variable->id, elements));
    for (int64_t i = 0; i < th_view_count(&array->view); i++)
        th_set_string(array, i, is_fixed ? elements + (size_t)i * size : ((char **)(void *)elements)[i],
                      is_fixed ? size : SIZE_MAX);
    return array;
}

static ThArray *read_numbers(const ThSourceVariable *public, const ThSpan *box)
{
    const Source *source = (const Source *)public;
    ThArray *raw = th_must_make_array(public->type, public->rank, box);
    ThNetcdfBox place = th_netcdf_box(box, public->rank);

    if (th_view_count(&raw->view) > 0)
        th_check_netcdf(
            nc_get_vara(source->variable.group, source->variable.id, place.starts, place.counts, raw->data));
    return apply_conventions(source, raw, box);
}

ThNetcdfBox th_netcdf_box(const ThSpan *box, int rank)
{
    ThNetcdfBox place = {0};

    for (int d = 0; d < rank; d++) {
        place.starts[d] = (size_t)box[d].lo;
        place.counts[d] = (size_t)(box[d].hi - box[d].lo);
    }
    return place;
}

const ThSourceVariable *th_open_netcdf(const char *path, const char *name, bool wants_integers)
{
    static Source source;
    int file, rank, dimensions[NC_MAX_VAR_DIMS];
    uint64_t extents[NC_MAX_VAR_DIMS];

    th_check_netcdf(nc_open(path, NC_NOWRITE, &file));
    Variable variable = find_variable(file, name);
    th_check_netcdf(nc_inq_var(variable.group, variable.id, NULL, NULL, &rank, dimensions, NULL));
    for (int d = 0; d < rank; d++) {
        size_t length;
        th_check_netcdf(nc_inq_dimlen(variable.group, dimensions[d], &length));
        extents[d] = length;
    }
    source = (Source){
        {TH_STRING, .read = read_strings}, variable, .wants_integers = wants_integers, .string_bytes = 1};
    if (variable.type == NC_CHAR && rank > 0)
        source.string_bytes = extents[--rank];
    th_set_extents(&source.public, rank, extents);
    if (variable.type == NC_CHAR || variable.type == NC_STRING)
        return &source.public;
    if (variable.stored == TH_N_TYPES)
        th_give_up(_("'%s' holds neither numbers nor strings"), name);
    nc_set_var_chunk_cache(variable.group, variable.id, TH_CHUNK_CACHE_BYTES, TH_CHUNK_CACHE_SLOTS, 0);
    source.public.type = variable.stored;
    source.public.read = read_numbers;
    source.conventions = read_conventions(&variable);
    return &source.public;
}
