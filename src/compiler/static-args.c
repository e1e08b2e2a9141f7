/* From the memory that a routine is found to use, to the args that would stand for it. */
#include "compiler/statics.h"

#include "language/lexer.h"

#define MOST_MEMBERS 16

typedef struct {
    int64_t start, end;
} Range;

static Range range_of(const ThStatic *member)
{
    return (Range){member->offset, member->offset + th_static_bytes(member)};
}

static const GPtrArray *variables_in(const ThStatics *statics, const ThMemory *memory)
{
    return memory->kind == TH_MEMORY_STATIC ? g_hash_table_lookup(statics->by_memory, memory->name) : NULL;
}

/* The analysis only estimates where a member of a block lies, so a member of its name comes first. */
static Range range_in_block(const GPtrArray *members, const ThMemory *memory)
{
    Range named = {G_MAXINT64, 0}, whole = {0, 0};

    for (guint i = 0; i < members->len; i++) {
        const ThStatic *member = members->pdata[i];
        Range own = range_of(member);
        if (member->name == memory->member && own.start == memory->start && own.end == memory->end)
            return own;
        if (member->name == memory->member)
            named = (Range){MIN(named.start, own.start), MAX(named.end, own.end)};
        whole.end = MAX(whole.end, own.end);
    }
    return named.end > 0 ? named : memory->end > 0 ? (Range){memory->start, memory->end} : whole;
}

static bool is_under(const ThField *field, const ThStatic *variable, const char *member)
{
    size_t length = strlen(member);

    return length == 0 || variable->type.is_allocatable || variable->type.is_pointer || !field->path[0] ||
           (g_str_has_prefix(field->path, member) &&
            (field->path[length] == '\0' || field->path[length] == '.'));
}

bool th_datum_overlaps(const ThStatics *statics, ThDatum datum, const ThMemory *memory)
{
    if (memory->kind != TH_MEMORY_STATIC || memory->name != datum.variable->memory)
        return false;
    if (!datum.variable->is_common)
        return is_under(datum.field, datum.variable, memory->member);
    Range used = range_in_block(variables_in(statics, memory), memory), own = range_of(datum.variable);
    return used.start < own.end && own.start < used.end;
}

/* Each member is an arg, so a finer division is better only up to a point. */
static int64_t merit_of_division(int64_t n_members)
{
    return n_members <= MOST_MEMBERS ? n_members : -n_members;
}

/* The one that sees most of the block, and then the one that divides it best. */
static const char *choose_unit(const GPtrArray *members)
{
    const char *best = NULL;
    int64_t best_end = -1, best_count = 0, end = 0, count = 0;

    for (guint i = 0; i < members->len; i++) {
        const ThStatic *member = members->pdata[i];
        bool continues = i > 0 && ((const ThStatic *)members->pdata[i - 1])->unit == member->unit;
        end = MAX(continues ? end : 0, range_of(member).end);
        count = continues ? count + 1 : 1;
        if (end > best_end || (end == best_end && merit_of_division(count) > merit_of_division(best_count))) {
            best = member->unit;
            best_end = end;
            best_count = count;
        }
    }
    return best;
}

/* EQUIVALENCE gives some bytes several names. */
static bool lies_within_another(const GPtrArray *members, guint number)
{
    const ThStatic *member = members->pdata[number];
    Range own = range_of(member);

    for (guint i = 0; i < members->len; i++) {
        const ThStatic *other = members->pdata[i];
        Range range = range_of(other);
        if (other->unit == member->unit && range.start <= own.start && range.end >= own.end &&
            (i < number || range.end - range.start > own.end - own.start))
            return true;
    }
    return false;
}

GArray *th_list_data(const ThStatics *statics, const ThMemory *memory)
{
    const GPtrArray *variables = variables_in(statics, memory);
    GArray *data = g_array_new(FALSE, FALSE, sizeof(ThDatum));
    const char *unit = variables ? choose_unit(variables) : NULL;

    for (guint i = 0; variables && i < variables->len; i++) {
        const ThStatic *variable = variables->pdata[i];
        if (variable->is_common ? variable->unit != unit || lies_within_another(variables, i)
                                : i + 1 < variables->len)
            continue;
        for (guint k = 0; variable->type.fields && k < variable->type.fields->len; k++) {
            ThDatum datum = {variable, th_field_at(&variable->type, k)};
            if (th_datum_overlaps(statics, datum, memory))
                g_array_append_val(data, datum);
        }
    }
    return data;
}

static bool has_datum(const GArray *data, ThDatum wanted)
{
    for (guint i = 0; i < data->len; i++) {
        const ThDatum *datum = &g_array_index(data, ThDatum, i);
        if (datum->variable->memory == wanted.variable->memory &&
            datum->variable->offset == wanted.variable->offset &&
            g_str_equal(datum->field->path, wanted.field->path))
            return true;
    }
    return false;
}

static bool has_all_fields(const GArray *data, const ThStatic *variable)
{
    bool has_all = true;

    for (guint k = 0; k < variable->type.fields->len; k++)
        has_all &= has_datum(data, (ThDatum){variable, th_field_at(&variable->type, k)});
    return has_all;
}

static bool cover_range(const GArray *data, const ThMemory *memory, Range range)
{
    for (int64_t before = -1; range.start > before && range.start < range.end;) {
        before = range.start;
        for (guint i = 0; i < data->len; i++) {
            const ThStatic *member = g_array_index(data, ThDatum, i).variable;
            if (member->memory == memory->name && member->offset <= range.start &&
                has_all_fields(data, member))
                range.start = MAX(range.start, range_of(member).end);
        }
    }
    return range.start >= range.end;
}

bool th_data_cover(const ThStatics *statics, const GArray *data, const ThMemory *memory)
{
    const GPtrArray *variables = data->len > 0 ? variables_in(statics, memory) : NULL;
    if (!variables)
        return false;

    g_autoptr(GArray) used = th_list_data(statics, memory);
    const ThStatic *first = variables->pdata[0];
    /* A structure's pointers lead elsewhere. */
    bool covers =
        used->len > 0 && (!memory->is_target || first->type.is_pointer || first->type.is_allocatable);
    for (guint i = 0; i < used->len; i++)
        covers &= has_datum(data, g_array_index(used, ThDatum, i));
    return covers || (first->is_common && cover_range(data, memory, range_in_block(variables, memory)));
}

ThMemory th_memory_of_datum(ThDatum datum)
{
    const ThStatic *variable = datum.variable;
    bool is_indirect = variable->type.is_allocatable || variable->type.is_pointer;
    g_autofree char *member = g_strndup(datum.field->path, is_indirect ? 0 : strcspn(datum.field->path, "."));

    if (!variable->is_common)
        return (ThMemory){TH_MEMORY_STATIC, variable->memory, g_intern_string(member),
                          .is_target = is_indirect};
    return (ThMemory){TH_MEMORY_STATIC, variable->memory, variable->name,
                      (int)MIN(variable->offset, G_MAXINT / 2),
                      (int)MIN(range_of(variable).end, G_MAXINT / 2)};
}

bool th_touches_value(ThDatum datum, const ThMemory *memory, bool is_write)
{
    const ThDefinedType *type = &datum.variable->type;

    if (!type->is_allocatable && !type->is_pointer)
        return !memory->is_target;
    return memory->is_target ||
           (is_write && (type->is_pointer || !memory->member[0] || g_str_equal(memory->member, "dim")));
}

char *th_shape_of_field(const char *outer_shape, const ThField *field)
{
    GString *shape = g_string_new(outer_shape);

    for (int d = 0; d < field->rank; d++)
        g_string_append_printf(shape, "%s%jd", shape->len > 0 ? ", " : "", (intmax_t)field->extents[d]);
    return g_string_free(shape, shape->len == 0);
}

static char *shape_of(ThDatum datum)
{
    const ThDefinedType *type = &datum.variable->type;
    g_autoptr(GString) outer = g_string_new(type->is_pointer ? "*" : "");

    for (int d = 0; d < type->inner_rank; d++) {
        g_string_append(outer, outer->len > 0 ? ", " : "");
        g_string_append_printf(outer, type->extents[d] < 0 ? "*" : "%jd", (intmax_t)type->extents[d]);
    }
    return th_shape_of_field(outer->str, datum.field);
}

/* A block's member is named with its unit only if another unit means something else by that name. */
static char *static_name_of(const ThStatics *statics, ThDatum datum)
{
    const ThStatic *variable = datum.variable, *rival = NULL;
    g_autofree char *name =
        variable->scope ? g_strconcat(variable->scope, "/", variable->name, NULL) : g_strdup(variable->name);

    if (variable->is_common)
        th_find_static(statics, name, "", NULL, &rival);
    return g_strconcat(rival ? variable->unit : "", rival ? "/" : "", name, datum.field->path[0] ? "." : "",
                       datum.field->path, NULL);
}

ThElement *th_arg_for_datum(const ThStatics *statics, ThDatum datum)
{
    const ThStatic *variable = datum.variable;

    if (th_static_fault(variable) ||
        variable->type.is_pointer + variable->type.inner_rank + datum.field->rank > TH_MAX_RANK)
        return NULL;

    ThElement *arg = th_element_new("arg");
    g_autofree char *stem =
        g_strconcat(variable->name, datum.field->path[0] ? "_" : "", datum.field->path, NULL);
    g_autofree char *name = g_strconcat(g_strdelimit(stem, ".$", '_'), th_is_name(stem) ? "" : "_", NULL);
    g_autofree char *shape = shape_of(datum);
    g_autofree char *static_name = static_name_of(statics, datum);
    th_element_set(arg, "name", name);
    th_element_set(arg, "type", th_field_type_name(datum.field, variable->is_fortran));
    th_element_set(arg, "shape", shape);
    th_element_set(arg, "static", static_name);
    return arg;
}
