/* Reading a type from DWARF, with the layout of its members. */
#include "compiler/dwarf-reader.h"

#include <dwarf.h>
#include <glib/gi18n.h>

/* What malloc() gives. */
#define GREATEST_ALIGNMENT 16

static void clear_field(void *field)
{
    g_free(((ThField *)field)->path);
    g_free(((ThField *)field)->c_path);
    g_free(((ThField *)field)->spelling);
}

void th_defined_type_clear(void *data)
{
    ThDefinedType *type = data;

    g_free(type->spelling);
    g_free(type->name);
    g_free(type->fault);
    g_free(type->c_type);
    g_clear_pointer(&type->fields, g_array_unref);
    g_clear_pointer(&type->members, g_array_unref);
    g_clear_pointer(&type->interface, th_definition_release);
}

bool th_has_type(ThBase base, size_t size, ThType type)
{
    static const ThBase bases[] = {TH_BASE_INTEGER, TH_BASE_REAL, TH_BASE_COMPLEX};

    if (!th_type_is_number(type))
        return base == TH_BASE_CHARACTER || (base == TH_BASE_INTEGER && size == 1);
    return base == bases[th_type_kind(type)] && size == th_type_size(type);
}

/* Every architecture aligns a number at least so far. The stubs assert the rest. */
const char *th_structure_fault(const ThDefinedType *type)
{
    for (guint i = 0; !type->fault && type->passing == TH_BY_VALUE && i < type->fields->len; i++) {
        const ThField *field = th_field_at(type, i);
        int64_t alignment = field->base == TH_BASE_CHARACTER ? 1 : (int64_t)MIN(field->size, sizeof(int32_t));
        if (field->offset % alignment != 0 || (int64_t)type->size % alignment != 0)
            return _("it is packed, and passed by value");
    }
    return type->fault;
}

const char *th_field_type_name(const ThField *field, bool is_fortran)
{
    if (field->base == TH_BASE_CHARACTER)
        return "string";
    if (is_fortran && field->is_logical && field->size == sizeof(int32_t))
        return "logical";
    for (ThType type = 0; type < TH_STRING; type++) {
        if (th_has_type(field->base, field->size, type) &&
            th_type_is_unsigned(type) == (field->is_unsigned || (field->is_logical && !is_fortran)))
            return th_type_names[type];
    }
    return NULL;
}

/* Moves to the entry's type, past typedefs and qualifiers. Returns false for void. */
static bool follow_type(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;

    if (!dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), entry) ||
        dwarf_peel_type(entry, entry) != 0)
        return false;
    return dwarf_tag(entry) != DW_TAG_enumeration_type || !dwarf_hasattr(entry, DW_AT_type) ||
           follow_type(entry);
}

static Dwarf_Word encoding_of(Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    Dwarf_Word encoding = 0;

    dwarf_formudata(dwarf_attr(type, DW_AT_encoding, &attribute), &encoding);
    return encoding;
}

static bool is_std_complex(Dwarf_Die *type)
{
    const char *name = dwarf_diename(type);
    return name && (g_str_equal(name, "complex<float>") || g_str_equal(name, "complex<double>"));
}

static ThBase base_of(Dwarf_Die *type, bool is_fortran)
{
    if (dwarf_tag(type) == DW_TAG_string_type)
        return TH_BASE_CHARACTER;
    if (is_std_complex(type))
        return TH_BASE_COMPLEX;
    if (dwarf_tag(type) == DW_TAG_structure_type || dwarf_tag(type) == DW_TAG_class_type)
        return TH_BASE_STRUCTURE;
    if (dwarf_tag(type) == DW_TAG_subroutine_type)
        return TH_BASE_PROCEDURE;
    switch (encoding_of(type)) {
    case DW_ATE_unsigned_char:
        return is_fortran ? TH_BASE_CHARACTER : TH_BASE_INTEGER;
    case DW_ATE_signed_char:
    case DW_ATE_signed:
    case DW_ATE_unsigned:
    case DW_ATE_boolean:
        return TH_BASE_INTEGER;
    case DW_ATE_float:
        return TH_BASE_REAL;
    case DW_ATE_complex_float:
        return TH_BASE_COMPLEX;
    default:
        return TH_BASE_OTHER;
    }
}

/* gfortran gives a dummy argument the type of its value; only its location shows the reference. */
static bool is_dereferenced(Dwarf_Die *parameter)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;

    return dwarf_getlocation(dwarf_attr(parameter, DW_AT_location, &attribute), &operations, &count) != 0 ||
           count == 0 || operations[count - 1].atom == DW_OP_deref;
}

static const char *name_of_type(Dwarf_Die *type, ThBase base)
{
    if (base == TH_BASE_CHARACTER)
        return "character";
    if (dwarf_tag(type) == DW_TAG_pointer_type)
        return "pointer";
    if (dwarf_tag(type) == DW_TAG_subroutine_type)
        return "function";
    if (dwarf_tag(type) == DW_TAG_array_type)
        return "vector";
    return dwarf_diename(type) ? dwarf_diename(type) : "struct";
}

/* Whether the type, or the element of the array that it is, is const. */
static bool is_const(Dwarf_Die type)
{
    Dwarf_Attribute attribute;

    while (dwarf_formref_die(dwarf_attr_integrate(&type, DW_AT_type, &attribute), &type)) {
        if (dwarf_tag(&type) == DW_TAG_const_type)
            return true;
    }
    return false;
}

/* GCC gives a sign only to a number that is negative. */
static bool read_bound(Dwarf_Die *range, unsigned name, int64_t *bound)
{
    Dwarf_Attribute attribute;
    Dwarf_Word bits;

    if (dwarf_formudata(dwarf_attr(range, name, &attribute), &bits) != 0)
        return false;
    *bound = (int64_t)bits;
    return true;
}

/* Returns -1 unless it is a constant. */
static int64_t extent_of(Dwarf_Die *range, bool is_fortran)
{
    int64_t lower = is_fortran, bound;

    if (read_bound(range, DW_AT_count, &bound))
        return bound;
    if (!read_bound(range, DW_AT_upper_bound, &bound) ||
        (dwarf_hasattr(range, DW_AT_lower_bound) && !read_bound(range, DW_AT_lower_bound, &lower)))
        return -1;
    return MAX(bound + 1 - lower, -1);
}

static void read_extents(ThDefinedType *result, Dwarf_Die *array, bool is_fortran)
{
    Dwarf_Die range;

    for (int end = dwarf_child(array, &range); !end && result->inner_rank < TH_MAX_RANK;
         end = dwarf_siblingof(&range, &range))
        result->extents[result->inner_rank++] = extent_of(&range, is_fortran);
}

/* An array of characters whose size is not known is likely to be a string of C's, which ends with a NUL. */
static int64_t length_of_text(const ThDefinedType *text, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    Dwarf_Die source;
    int64_t length = (int64_t)text->size;

    for (int d = 0; d < text->inner_rank; d++)
        length *= MAX(text->extents[d], 0);
    if (length > 0 || text->size == 1)
        return length;
    return dwarf_formref_die(dwarf_attr(type, DW_AT_string_length, &attribute), &source) &&
                   dwarf_tag(&source) == DW_TAG_formal_parameter
               ? TH_LENGTH_ASSUMED
               : TH_LENGTH_UNKNOWN;
}

static void read_base(ThDefinedType *result, Dwarf_Die *type, bool is_fortran)
{
    result->base = base_of(type, is_fortran);
    result->size = (size_t)MAX(dwarf_bytesize(type), 0);
    if (is_std_complex(type))
        result->size = strstr(dwarf_diename(type), "float") ? 2 * sizeof(float) : 2 * sizeof(double);
    result->is_unsigned = encoding_of(type) == DW_ATE_unsigned || encoding_of(type) == DW_ATE_unsigned_char;
    result->is_logical = encoding_of(type) == DW_ATE_boolean;
    if (result->base == TH_BASE_CHARACTER)
        result->length = length_of_text(result, type);
}

G_GNUC_PRINTF(2, 3) static void find_fault(ThDefinedType *whole, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    if (!whole->fault)
        whole->fault = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static ThField field_of_whole(const ThDefinedType *type)
{
    return (ThField){g_strdup(""), g_strdup(""),      g_strdup(type->spelling), type->base,
                     type->size,   type->is_unsigned, type->is_logical};
}

/* A member's own dimensions come before those of its fields. */
static void add_member_field(ThDefinedType *whole, const ThDefinedType *member, const char *c_name,
                             int64_t offset, ThField field, bool is_fortran)
{
    int rank = member->inner_rank;
    int64_t stride = (int64_t)member->size;

    if (rank + field.rank > TH_MAX_RANK) {
        find_fault(whole, _("its member '%s' has too many dimensions"), member->name);
        return;
    }
    memmove(field.extents + rank, field.extents, (size_t)field.rank * sizeof *field.extents);
    memmove(field.strides + rank, field.strides, (size_t)field.rank * sizeof *field.strides);
    for (int i = 0; i < rank; i++) {
        int d = is_fortran ? i : rank - 1 - i;
        field.extents[d] = member->extents[d];
        field.strides[d] = stride;
        stride *= member->extents[d];
    }
    field.rank += rank;
    field.offset += offset;
    field.path = g_strconcat(member->name ? member->name : "", member->name && field.path[0] ? "." : "",
                             field.path, NULL);
    field.c_path = g_strconcat(".", c_name, rank > 0 ? "[0]" : "", field.c_path, NULL);
    field.spelling = g_strdup(field.spelling);
    g_array_append_val(whole->fields, field);
}

static char *c_type_of(const ThDefinedType *type)
{
    size_t size = type->size;

    if (type->base == TH_BASE_STRUCTURE)
        return g_strdup(type->c_type);
    if (type->base == TH_BASE_INTEGER)
        return g_strdup_printf("__INT%zu_TYPE__", size * CHAR_BIT);
    if (type->base == TH_BASE_CHARACTER)
        return g_strdup_printf("struct { char text[%zu]; }", size);
    size /= type->base == TH_BASE_COMPLEX ? 2 : 1;
    return g_strconcat(size == sizeof(float) ? "float" : "double",
                       type->base == TH_BASE_COMPLEX ? " _Complex" : "", NULL);
}

/* In words that follow the member's name, or NULL. */
static const char *fault_of_member(Dwarf_Die *entry, const ThDefinedType *member, int64_t count,
                                   bool is_fortran)
{
    if (member->is_allocatable)
        return _("is allocatable");
    if (member->is_pointer || member->passing == TH_BY_DESCRIPTOR || member->base == TH_BASE_PROCEDURE)
        return _("is a pointer");
    if (dwarf_hasattr(entry, DW_AT_bit_size))
        return _("is a bit-field");
    if (count < 0)
        return _("has no fixed size");
    return member->base == TH_BASE_STRUCTURE ||
                   (member->fields && th_field_type_name(th_field_at(member, 0), is_fortran))
               ? NULL
               : _("has a type that Thence does not have");
}

static void read_member(ThDefinedType *whole, Dwarf_Die *entry, GString *c_type, bool is_fortran)
{
    ThDefinedType member = th_read_type(entry, is_fortran, false);
    g_autofree char *c_name = g_strdup_printf("m%zu", c_type->len);
    int64_t count = 1, offset = 0;

    for (int d = 0; d < member.inner_rank && count >= 0; d++)
        count *= member.extents[d];
    read_bound(entry, DW_AT_data_member_location, &offset);
    const char *fault = fault_of_member(entry, &member, count, is_fortran);
    if (fault)
        find_fault(whole, _("its member '%s' %s"), member.name ? member.name : "", fault);
    if (member.fault)
        find_fault(whole, "%s", member.fault);
    for (guint i = 0; !fault && member.fields && i < member.fields->len; i++)
        add_member_field(whole, &member, c_name, offset, *th_field_at(&member, i), is_fortran);

    g_autofree char *element = c_type_of(&member);
    g_string_append_printf(c_type, member.inner_rank > 0 ? "%s %s[%jd]; " : "%s %s; ", element, c_name,
                           (intmax_t)count);
    g_array_append_val(whole->members, member);
}

static void read_members(ThDefinedType *whole, Dwarf_Die *structure, bool is_fortran)
{
    GString *c_type = g_string_new("struct { ");
    int64_t alignment = 0;
    Dwarf_Die child;

    whole->members = g_array_new(FALSE, FALSE, sizeof(ThDefinedType));
    g_array_set_clear_func(whole->members, th_defined_type_clear);
    whole->defined_in = g_intern_string(dwarf_decl_file(structure));
    if (dwarf_hasattr(structure, DW_AT_declaration))
        find_fault(whole, _("the source does not show its members"));
    if (g_str_has_prefix(name_of_type(structure, whole->base), "__class_"))
        find_fault(whole, _("it is polymorphic"));
    if (read_bound(structure, DW_AT_alignment, &alignment) && alignment > GREATEST_ALIGNMENT)
        find_fault(whole, _("it is aligned to %jd bytes"), (intmax_t)alignment);
    for (int end = dwarf_child(structure, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_member && !dwarf_hasattr(&child, DW_AT_declaration))
            read_member(whole, &child, c_type, is_fortran);
        else if (tag == DW_TAG_inheritance ||
                 (tag == DW_TAG_subprogram && !dwarf_hasattr(&child, DW_AT_artificial)))
            find_fault(whole, _("it is a class of C++"));
    }
    if (whole->fields->len == 0)
        find_fault(whole, _("it has no members"));
    whole->c_type = g_string_free(g_string_append_c(c_type, '}'), FALSE);
}

static void read_fields(ThDefinedType *result, Dwarf_Die *type, bool is_fortran)
{
    result->fields = g_array_new(FALSE, FALSE, sizeof(ThField));
    g_array_set_clear_func(result->fields, clear_field);
    if (result->base == TH_BASE_STRUCTURE) {
        read_members(result, type, is_fortran);
    } else {
        ThField whole = field_of_whole(result);
        g_array_append_val(result->fields, whole);
    }
}

/* A structure without a tag goes by the name of its typedef. */
static const char *alias_of(Dwarf_Die entry)
{
    Dwarf_Attribute attribute;

    while (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &entry)) {
        if (dwarf_tag(&entry) == DW_TAG_typedef)
            return dwarf_diename(&entry);
    }
    return NULL;
}

static char *spell(Dwarf_Die *entry, Dwarf_Die *type, ThBase base, bool is_fortran)
{
    const char *name = name_of_type(type, base);

    if (dwarf_tag(type) == DW_TAG_union_type)
        return g_strconcat("union ", dwarf_diename(type), NULL);
    if (base != TH_BASE_STRUCTURE)
        return g_strdup(name);
    /* gfortran calls class(grid) "__class_model_Grid_t". */
    if (is_fortran && g_str_has_prefix(name, "__class_")) {
        g_autoptr(GRegex) class =
            g_regex_new("^__class_\\w*?_([A-Z]\\w*?)(_\\d+_\\d+)?_?[apt]$", G_REGEX_RAW, 0, NULL);
        return g_regex_replace(class, name, -1, 0, "class(\\L\\1\\E)", 0, NULL);
    }
    if (is_fortran)
        return g_strdup_printf("type(%s)", name);
    return dwarf_diename(type) ? g_strconcat("struct ", name, NULL)
                               : g_strdup(alias_of(*entry) ? alias_of(*entry) : name);
}

ThDefinedType th_read_type(Dwarf_Die *entry, bool is_fortran, bool is_dummy)
{
    Dwarf_Die type = *entry;
    ThDefinedType result = {.hidden_position = -1};
    bool typed = follow_type(&type);
    bool is_pointer =
        typed && (dwarf_tag(&type) == DW_TAG_pointer_type || dwarf_tag(&type) == DW_TAG_reference_type);
    bool is_reference = is_dummy && is_dereferenced(entry);

    if (is_pointer || is_reference)
        result.passing = is_pointer && is_reference ? TH_BY_POINTER : TH_BY_REFERENCE;
    result.name = g_strdup(dwarf_diename(entry));
    result.is_pointer = is_pointer && dwarf_tag(&type) == DW_TAG_pointer_type;
    result.is_const = is_pointer && is_const(type);
    if (is_pointer)
        typed = follow_type(&type);
    /* A vector of the processor's is no array: it is passed by value. */
    while (typed && dwarf_tag(&type) == DW_TAG_array_type &&
           (is_pointer || !dwarf_hasattr(&type, DW_AT_GNU_vector))) {
        result.passing = dwarf_hasattr(&type, DW_AT_associated)      ? TH_BY_POINTER
                         : dwarf_hasattr(&type, DW_AT_data_location) ? TH_BY_DESCRIPTOR
                                                                     : MAX(result.passing, TH_BY_REFERENCE);
        result.is_pointer |= dwarf_hasattr(&type, DW_AT_associated);
        result.is_allocatable |= dwarf_hasattr(&type, DW_AT_allocated);
        read_extents(&result, &type, is_fortran);
        typed = follow_type(&type);
    }
    if (!typed) {
        result.spelling = g_strdup(is_pointer ? "void *" : "void");
        return result;
    }

    read_base(&result, &type, is_fortran);
    g_autofree char *spelling = result.spelling = spell(entry, &type, result.base, is_fortran);
    /* A member that points to a structure may point to its own. */
    if (result.base == TH_BASE_PROCEDURE && dwarf_tag(entry) == DW_TAG_formal_parameter)
        result.interface = th_read_interface(&type, is_fortran);
    else if (dwarf_tag(entry) != DW_TAG_member || !(is_pointer || result.passing >= TH_BY_DESCRIPTOR))
        read_fields(&result, &type, is_fortran);
    result.spelling = g_strconcat(spelling, is_pointer && !is_fortran ? " *" : "", NULL);
    return result;
}
