/* Reading procedures and the types of their parameters from DWARF. */
#include "compiler/definitions.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

typedef struct {
    GHashTable *definitions;
    const ThSource *source;
} Reader;

static void clear_type(void *type)
{
    g_free(((ThDefinedType *)type)->spelling);
    g_free(((ThDefinedType *)type)->name);
}

static void free_definition(void *data)
{
    ThDefinition *definition = data;

    clear_type(&definition->result);
    g_array_unref(definition->parameters);
    g_free(definition->file);
    g_free(definition->link_name);
}

static void release_definition(void *definition)
{
    g_rc_box_release_full(definition, free_definition);
}

GHashTable *th_definitions_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_definition);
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

/* Returns -1 unless it is a constant. */
static int64_t extent_of(Dwarf_Die *range, bool is_fortran)
{
    Dwarf_Attribute attribute;
    Dwarf_Sword lower = is_fortran;
    Dwarf_Word bound;

    if (dwarf_formudata(dwarf_attr(range, DW_AT_count, &attribute), &bound) == 0)
        return (int64_t)bound;
    if (dwarf_formudata(dwarf_attr(range, DW_AT_upper_bound, &attribute), &bound) != 0 ||
        (dwarf_attr(range, DW_AT_lower_bound, &attribute) && dwarf_formsdata(&attribute, &lower) != 0))
        return -1;
    return MAX((int64_t)bound + 1 - lower, -1);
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

static ThDefinedType read_type(Dwarf_Die *entry, bool is_fortran)
{
    Dwarf_Die type = *entry;
    ThDefinedType result = {0};
    bool typed = follow_type(&type);
    bool is_pointer =
        typed && (dwarf_tag(&type) == DW_TAG_pointer_type || dwarf_tag(&type) == DW_TAG_reference_type);
    bool is_reference = is_fortran && dwarf_tag(entry) == DW_TAG_formal_parameter && is_dereferenced(entry);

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
        result.passing = dwarf_hasattr(&type, DW_AT_data_location) ? TH_BY_DESCRIPTOR
                                                                   : MAX(result.passing, TH_BY_REFERENCE);
        read_extents(&result, &type, is_fortran);
        typed = follow_type(&type);
    }

    if (typed)
        read_base(&result, &type, is_fortran);
    result.spelling =
        g_strconcat(typed ? name_of_type(&type, result.base) : "void", is_pointer ? " *" : "", NULL);
    return result;
}

static void read_parameters(ThDefinition *definition, Dwarf_Die *procedure, ThLanguage language)
{
    bool is_fortran = language == TH_LANGUAGE_FORTRAN;
    Dwarf_Die child;

    for (int end = dwarf_child(procedure, &child); !end; end = dwarf_siblingof(&child, &child)) {
        const char *name = dwarf_diename(&child);
        bool is_hidden =
            is_fortran && (!name || (!g_ascii_isalpha(name[0]) && dwarf_hasattr(&child, DW_AT_artificial)));
        definition->is_variadic |= dwarf_tag(&child) == DW_TAG_unspecified_parameters;
        definition->has_hidden_result |=
            is_hidden && dwarf_tag(&child) == DW_TAG_formal_parameter && g_strcmp0(name, "__result") == 0;
        if (dwarf_tag(&child) != DW_TAG_formal_parameter || is_hidden)
            continue;

        /* Under bind(C), "_x" is the C descriptor of "x". It does not show the type of the elements. */
        ThDefinedType type = is_fortran && name[0] == '_' ? (ThDefinedType){TH_BASE_VOID, 0, TH_BY_DESCRIPTOR,
                                                                            g_strdup("a descriptor")}
                                                          : read_type(&child, is_fortran);
        /* A definition in the style before prototypes takes its floats as doubles. */
        if (language == TH_LANGUAGE_C && !dwarf_hasattr_integrate(procedure, DW_AT_prototyped) &&
            type.base == TH_BASE_REAL && type.passing == TH_BY_VALUE && type.size == sizeof(float)) {
            g_free(type.spelling);
            type.spelling = g_strdup("double");
            type.size = sizeof(double);
        }
        g_array_append_val(definition->parameters, type);
    }
}

static void add(Reader *reader, char *key, ThDefinition *definition)
{
    if (definition->is_static && g_hash_table_contains(reader->definitions, key))
        g_free(key);
    else
        g_hash_table_insert(reader->definitions, key, g_rc_box_acquire(definition));
}

static void read_procedure(Reader *reader, Dwarf_Die *procedure, const char *module)
{
    bool is_fortran = reader->source->language == TH_LANGUAGE_FORTRAN;
    Dwarf_Attribute attribute;
    /* In a namespace of C++, a definition has these from its declaration. */
    Dwarf_Die declaration = *procedure;
    dwarf_formref_die(dwarf_attr(procedure, DW_AT_specification, &attribute), &declaration);
    const char *name = dwarf_formstring(dwarf_attr(&declaration, DW_AT_name, &attribute));
    const char *link_name = dwarf_formstring(dwarf_attr(&declaration, DW_AT_linkage_name, &attribute));

    if (!name || dwarf_hasattr(procedure, DW_AT_declaration))
        return;

    ThDefinition *definition = g_rc_box_new0(ThDefinition);
    const char *file = dwarf_decl_file(procedure);
    definition->file = g_path_get_basename(file ? file : reader->source->name);
    dwarf_decl_line(procedure, &definition->line);
    definition->is_external = dwarf_hasattr(&declaration, DW_AT_external);
    definition->link_name = g_strdup(link_name ? link_name : name);
    definition->is_fortran = is_fortran;
    definition->is_static = !is_fortran && !definition->is_external;
    definition->is_variable = dwarf_tag(procedure) == DW_TAG_variable;
    definition->result = read_type(procedure, is_fortran);
    definition->parameters = g_array_new(FALSE, FALSE, sizeof(ThDefinedType));
    g_array_set_clear_func(definition->parameters, clear_type);
    read_parameters(definition, procedure, reader->source->language);

    if (link_name || !is_fortran || dwarf_hasattr(procedure, DW_AT_external))
        add(reader, g_strdup(link_name ? link_name : name), definition);
    if (module)
        add(reader, g_strconcat(module, "::", name, NULL), definition);
    release_definition(definition);
}

static void read_scope(Reader *reader, Dwarf_Die *scope, const char *module)
{
    Dwarf_Die child;

    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_subprogram ||
            (dwarf_tag(&child) == DW_TAG_variable && dwarf_hasattr(&child, DW_AT_external)))
            read_procedure(reader, &child, module);
        else if (dwarf_tag(&child) == DW_TAG_module)
            read_scope(reader, &child, dwarf_diename(&child));
    }
}

static int look_nowhere_else(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                             const char *file, const char *link, GElf_Word checksum, char **found)
{
    return -1;
}

void th_definitions_read(GHashTable *definitions, const char *object, const ThSource *source)
{
    /* libdwfl, unlike plain libdw, applies the relocations of an object file. */
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = look_nowhere_else,
                                             .section_address = dwfl_offline_section_address};
    Reader reader = {definitions, source};
    Dwfl *session = dwfl_begin(&callbacks);
    Dwarf_Addr bias;

    dwfl_report_offline(session, "", object, -1);
    dwfl_report_end(session, NULL, NULL);
    for (Dwarf_Die *unit = NULL; (unit = dwfl_nextcu(session, unit, &bias));)
        read_scope(&reader, unit, NULL);
    dwfl_end(session);
}
