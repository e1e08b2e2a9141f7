/* Reading procedures and their parameters from DWARF. */
#include "compiler/dwarf-reader.h"

#include <dwarf.h>

static void free_definition(void *data)
{
    ThDefinition *definition = data;

    th_defined_type_clear(&definition->result);
    g_array_unref(definition->parameters);
    g_free(definition->file);
    g_free(definition->link_name);
    g_free(definition->generic);
}

void th_definition_release(void *definition)
{
    g_rc_box_release_full(definition, free_definition);
}

GHashTable *th_definitions_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, th_definition_release);
}

static gboolean move_definition(void *name, void *definition, void *table)
{
    bool gives_way = ((ThDefinition *)definition)->is_static && g_hash_table_contains(table, name);

    if (!gives_way)
        g_hash_table_insert(table, name, definition);
    return !gives_way;
}

void th_definitions_merge(GHashTable *definitions, GHashTable *more)
{
    g_hash_table_foreach_steal(more, move_definition, definitions);
}

char *th_fortran_key(const char *module, const char *name)
{
    g_autofree char *key = g_strconcat(module ? module : "", module ? "::" : "/", name, NULL);
    return g_ascii_strdown(key, -1);
}

ThDefinedType *th_find_parameter(const ThDefinition *definition, const char *name)
{
    for (guint i = 0; i < definition->parameters->len; i++) {
        if (g_strcmp0(th_parameter_at(definition, i)->name, name) == 0)
            return th_parameter_at(definition, i);
    }
    return NULL;
}

static ThDefinition *new_definition(Dwarf_Die *entry, bool is_fortran)
{
    ThDefinition *definition = g_rc_box_new0(ThDefinition);

    definition->is_fortran = is_fortran;
    definition->result = th_read_type(entry, is_fortran, false);
    definition->parameters = g_array_new(FALSE, FALSE, sizeof(ThDefinedType));
    g_array_set_clear_func(definition->parameters, th_defined_type_clear);
    return definition;
}

ThDefinition *th_read_interface(Dwarf_Die *type, bool is_fortran)
{
    ThDefinition *interface = new_definition(type, is_fortran);
    Dwarf_Die child;

    for (int end = dwarf_child(type, &child); !end; end = dwarf_siblingof(&child, &child)) {
        interface->is_variadic |= dwarf_tag(&child) == DW_TAG_unspecified_parameters;
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        ThDefinedType parameter = th_read_type(&child, is_fortran, false);
        g_array_append_val(interface->parameters, parameter);
    }
    return interface;
}

/* gfortran adds "__result" and ".__result", for a result that is an array or text and for its length; and
 * "_x" for the length of "x", or for whether it is present. */
static void read_hidden_parameter(ThDefinition *definition, Dwarf_Die *entry, const char *name, int position)
{
    ThDefinedType *owner = name && name[0] == '_' ? th_find_parameter(definition, name + 1) : NULL;

    if (g_strcmp0(name, "__result") == 0) {
        th_defined_type_clear(&definition->result);
        definition->result = th_read_type(entry, true, false);
        definition->has_hidden_result = true;
    } else if (g_strcmp0(name, ".__result") == 0) {
        ThDefinedType length = th_read_type(entry, true, false);
        definition->result.is_deferred_text = length.is_pointer;
        definition->result.base = length.is_pointer ? TH_BASE_CHARACTER : definition->result.base;
        definition->result.size = length.is_pointer ? 0 : definition->result.size;
        th_defined_type_clear(&length);
    } else if (owner) {
        ThDefinedType length = th_read_type(entry, true, false);
        owner->is_deferred_text = length.is_pointer;
        owner->hidden_position = position;
        th_defined_type_clear(&length);
    }
}

static void read_parameters(ThDefinition *definition, Dwarf_Die *procedure, ThLanguage language)
{
    bool is_fortran = language == TH_LANGUAGE_FORTRAN;
    int position = 0;
    Dwarf_Die child;

    for (int end = dwarf_child(procedure, &child); !end; end = dwarf_siblingof(&child, &child)) {
        const char *name = dwarf_diename(&child);
        definition->is_variadic |= dwarf_tag(&child) == DW_TAG_unspecified_parameters;
        if (dwarf_tag(&child) != DW_TAG_formal_parameter)
            continue;
        if (is_fortran && (!name || (!g_ascii_isalpha(name[0]) && dwarf_hasattr(&child, DW_AT_artificial)))) {
            read_hidden_parameter(definition, &child, name, position++);
            continue;
        }

        /* Under bind(C), "_x" is the C descriptor of "x". It does not show the type of the elements. */
        ThDefinedType type = is_fortran && name[0] == '_'
                                 ? (ThDefinedType){TH_BASE_VOID, 0, TH_BY_DESCRIPTOR,
                                                   g_strdup("a descriptor"), .hidden_position = -1}
                                 : th_read_type(&child, is_fortran, is_fortran);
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

static void add(const ThDwarfReader *reader, char *key, ThDefinition *definition)
{
    if (definition->is_static && g_hash_table_contains(reader->definitions, key))
        g_free(key);
    else
        g_hash_table_insert(reader->definitions, key, g_rc_box_acquire(definition));
}

static void read_procedure(const ThDwarfReader *reader, Dwarf_Die *procedure)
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

    ThDefinition *definition = new_definition(procedure, is_fortran);
    const char *file = dwarf_decl_file(procedure);
    definition->file = g_path_get_basename(file ? file : reader->source->name);
    dwarf_decl_line(procedure, &definition->line);
    definition->is_external = dwarf_hasattr(&declaration, DW_AT_external);
    definition->link_name = g_strdup(link_name ? link_name : name);
    definition->is_static = !is_fortran && !definition->is_external;
    definition->is_variable = dwarf_tag(procedure) == DW_TAG_variable;
    read_parameters(definition, procedure, reader->source->language);

    if (link_name || !is_fortran || definition->is_external)
        add(reader, g_strdup(definition->link_name), definition);
    if (reader->module || (is_fortran && definition->is_external && !g_str_equal(name, "main")))
        add(reader, th_fortran_key(reader->module, name), definition);
    th_definition_release(definition);
}

static void read_scope(const ThDwarfReader *reader, Dwarf_Die *scope)
{
    Dwarf_Die child;

    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        const char *name = dwarf_diename(&child);
        ThDwarfReader inner = *reader;
        /* What a submodule defines is its module's. */
        g_autofree char *module = tag == DW_TAG_module && name ? g_strndup(name, strcspn(name, ".")) : NULL;

        if (reader->definitions && !reader->procedure &&
            (tag == DW_TAG_subprogram || (tag == DW_TAG_variable && dwarf_hasattr(&child, DW_AT_external))))
            read_procedure(reader, &child);
        if (reader->statics && (tag == DW_TAG_variable || tag == DW_TAG_common_block))
            th_read_static(reader, &child);
        inner.module = module ? module : reader->module;
        inner.procedure = tag == DW_TAG_subprogram ? (name ? name : "") : reader->procedure;
        if (module || (reader->statics && (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)))
            read_scope(&inner, &child);
    }
}

static int look_nowhere_else(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                             const char *file, const char *link, GElf_Word checksum, char **found)
{
    return -1;
}

void th_definitions_read(GHashTable *definitions, ThStatics *statics, const char *object,
                         const ThSource *source)
{
    /* libdwfl, unlike plain libdw, applies the relocations of an object file. */
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = look_nowhere_else,
                                             .section_address = dwfl_offline_section_address};
    Dwfl *session = dwfl_begin(&callbacks);
    ThDwarfReader reader = {definitions, statics, source, dwfl_report_offline(session, "", object, -1)};

    dwfl_report_end(session, NULL, NULL);
    for (Dwarf_Die *unit = NULL; (unit = dwfl_nextcu(session, unit, &reader.bias));)
        read_scope(&reader, unit);
    dwfl_end(session);
}
