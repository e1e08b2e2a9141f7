/* The start of a wrapper: a routine that takes numbers and arrays, builds from them what another routine
 * needs, and calls that. What it cannot build, it marks for the user to write. */
#include "import/source-facts.h"
#include "language/check.h"

#include <glib/gi18n.h>

typedef struct {
    GString *preamble, *parameters, *declarations, *before, *arguments, *after;
} Wrapper;

bool th_import_omit_for_type(ThSourceFacts *facts, const char *routine, const char *arg, const char *type,
                             const char *fault)
{
    if (!arg)
        return th_import_omit(facts, routine,
                              _("it returns %1$s: %2$s. It needs a wrapper, which --wrap %3$s starts"), type,
                              fault, routine);
    return th_import_omit(facts, routine,
                          _("its arg '%1$s' is %2$s: %3$s. It needs a wrapper, which --wrap %4$s starts"),
                          arg, type, fault, routine);
}

static Wrapper new_wrapper(void)
{
    return (Wrapper){g_string_new(NULL), g_string_new(NULL), g_string_new(NULL),
                     g_string_new(NULL), g_string_new(NULL), g_string_new(NULL)};
}

static void clear_wrapper(Wrapper *wrapper)
{
    GString *parts[] = {wrapper->preamble, wrapper->parameters, wrapper->declarations,
                        wrapper->before,   wrapper->arguments,  wrapper->after};

    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_string_free(parts[i], TRUE);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Wrapper, clear_wrapper)

static GString *next_item(GString *list, const char *separator)
{
    return g_string_append(list, list->len > 0 ? separator : "");
}

static const ThDefinedType *member_at(const ThDefinedType *structure, guint number)
{
    return &g_array_index(structure->members, ThDefinedType, number);
}

static bool is_number(const ThDefinedType *type)
{
    return type->base >= TH_BASE_INTEGER && type->base <= TH_BASE_COMPLEX;
}

static void append_c_declaration(GString *code, const ThDefinedType *type, const char *name)
{
    const char *spelling = g_str_equal(type->spelling, "pointer *") ? "void **"
                           : type->base == TH_BASE_PROCEDURE        ? "void *"
                                                                    : type->spelling;

    g_string_append_printf(code, "%s%s%s%s", type->is_const ? "const " : "", spelling,
                           g_str_has_suffix(spelling, "*") || !name[0] ? "" : " ", name);
    for (int d = 0; d < type->inner_rank && !type->is_pointer; d++)
        g_string_append_printf(code, "[%jd]", (intmax_t)type->extents[d]);
}

/* A structure that is not in a header is declared again. */
static void declare_c_structure(Wrapper *wrapper, const ThDefinedType *type, const char *name)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool has_tag = g_str_has_prefix(name, "struct ");

    if (type->defined_in && th_source_language(type->defined_in) < 0) {
        g_autofree char *header = g_path_get_basename(type->defined_in);
        g_string_printf(text, "#include \"%s\"\n\n", header);
    } else {
        g_string_printf(text, "/* This must stay as the routine's source has it. */\n%s {\n",
                        has_tag ? name : "typedef struct");
        for (guint i = 0; i < type->members->len; i++) {
            const ThDefinedType *member = member_at(type, i);
            if (member->members)
                declare_c_structure(wrapper, member, member->spelling);
            append_c_declaration(g_string_append(text, "    "), member, member->name ? member->name : "");
            g_string_append(text, ";\n");
        }
        g_string_append_printf(text, "}%s%s;\n\n", has_tag ? "" : " ", has_tag ? "" : name);
    }
    if (!strstr(wrapper->preamble->str, text->str))
        g_string_append(wrapper->preamble, text->str);
}

static void build_c_members(Wrapper *wrapper, const ThDefinedType *structure, const char *path,
                            bool is_written)
{
    for (guint i = 0; i < structure->members->len; i++) {
        const ThDefinedType *member = member_at(structure, i);
        g_autofree char *own = g_strconcat(path, member->name ? "." : NULL, member->name, NULL);
        g_autofree char *name = g_strdelimit(g_strdup(own), ".", '_');
        if (member->members && member->inner_rank == 0) {
            build_c_members(wrapper, member, own, is_written);
        } else if (!is_number(member)) {
            g_string_append_printf(wrapper->before, "    /* TODO: set %s, which is %s. */\n", own,
                                   member->spelling);
        } else if (member->inner_rank > 0 && !member->is_pointer) {
            append_c_declaration(next_item(wrapper->parameters, ",\n    "), member, name);
            g_string_append_printf(wrapper->before, "    memcpy(%s, %s, sizeof %s);\n", own, name, own);
            if (is_written)
                g_string_append_printf(wrapper->after, "    memcpy(%s, %s, sizeof %s);\n", name, own, own);
        } else {
            append_c_declaration(next_item(wrapper->parameters, ",\n    "), member, name);
            g_string_append_printf(wrapper->before, "    %s = %s;\n", own, name);
            if (is_written && !member->is_pointer)
                g_string_append_printf(
                    wrapper->after, "    /* If the routine changes %s, pass it back through a pointer. */\n",
                    own);
        }
    }
}

static char *name_of_structure(const ThDefinedType *type)
{
    return g_strndup(type->spelling, strlen(type->spelling) - (type->is_pointer ? strlen(" *") : 0));
}

static void add_c_parameter(Wrapper *wrapper, const ThDefinedType *type, const char *name)
{
    g_autofree char *structure = type->members ? name_of_structure(type) : NULL;

    g_string_append_printf(next_item(wrapper->arguments, ", "), "%s%s",
                           structure && type->is_pointer ? "&" : "", name);
    if (structure) {
        declare_c_structure(wrapper, type, structure);
        g_string_append_printf(wrapper->declarations, "    %s %s = {0};\n", structure, name);
        build_c_members(wrapper, type, name, type->is_pointer && !type->is_const);
    } else if (type->interface) {
        g_string_append_printf(next_item(wrapper->parameters, ",\n    "), "%s (*%s)()",
                               type->interface->result.spelling, name);
    } else if (is_number(type)) {
        append_c_declaration(next_item(wrapper->parameters, ",\n    "), type, name);
    } else {
        append_c_declaration(g_string_append(wrapper->declarations, "    "), type, name);
        g_string_append(wrapper->declarations, " = 0; /* TODO: set it. */\n");
    }
}

static bool is_declared_in_header(const ThDefinedType *type, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("\\b%s\\s*\\(", name);
    g_autofree char *text = NULL;

    return type->defined_in && th_source_language(type->defined_in) < 0 &&
           g_file_get_contents(type->defined_in, &text, NULL, NULL) &&
           g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

void th_wrap_c(ThSourceFacts *facts, const char *name, const ThDefinition *definition)
{
    const ThDefinedType *result = &definition->result;
    g_auto(Wrapper) wrapper = new_wrapper();
    g_autoptr(GString) prototype = g_string_new(NULL);
    g_autoptr(GString) call = g_string_new("    ");
    bool is_declared = is_declared_in_header(result, name);
    bool returns = is_number(result) && !result->is_pointer;

    append_c_declaration(prototype, result, name);
    for (guint i = 0; i < definition->parameters->len; i++) {
        const ThDefinedType *type = th_parameter_at(definition, i);
        add_c_parameter(&wrapper, type, type->name ? type->name : "unnamed");
        append_c_declaration(g_string_append(prototype, i == 0 ? "(" : ", "), type, "");
        is_declared |= is_declared_in_header(type, name);
    }
    g_string_append(prototype, definition->parameters->len == 0 ? "(void);\n\n" : ");\n\n");
    if (result->members) {
        g_autofree char *structure = name_of_structure(result);
        declare_c_structure(&wrapper, result, structure);
    }
    if (result->base != TH_BASE_VOID || result->is_pointer) {
        append_c_declaration(call, result, "result");
        g_string_append(call, " = ");
        g_string_append(wrapper.after,
                        returns ? "    return result;\n"
                                : "    /* TODO: copy what is wanted of the result into args. */\n");
    }
    facts->import->wrapper_name = g_strconcat(name, "-wrapper.c", NULL);
    facts->import->wrapper = g_strdup_printf(
        "#include <string.h>\n\n%s%s%s wrapped_%s(\n    %s)\n{\n%s\n%s%s%s(%s);\n%s}\n",
        wrapper.preamble->str, is_declared ? "" : prototype->str, returns ? result->spelling : "void", name,
        wrapper.parameters->len > 0 ? wrapper.parameters->str : "void", wrapper.declarations->str,
        wrapper.before->str, call->str, name, wrapper.arguments->str, wrapper.after->str);
}

static bool is_polymorphic(const ThDefinedType *type)
{
    return g_str_has_prefix(type->spelling, "class(");
}

static char *fortran_type_of(const ThDefinedType *type)
{
    return is_polymorphic(type) ? g_strconcat("type", strchr(type->spelling, '('), NULL)
                                : g_strdup(type->base == TH_BASE_CHARACTER ? "character(*)" : type->spelling);
}

static void declare_fortran(GString *code, const ThDefinedType *type, const char *attributes,
                            const char *name)
{
    g_autofree char *spelling = fortran_type_of(type);

    g_string_append_printf(code, "    %s%s :: %s", spelling, attributes, name);
    for (int d = 0; d < type->inner_rank; d++)
        g_string_append(code, d == 0 ? "(:" : ", :");
    g_string_append(code, type->inner_rank > 0 ? ")\n" : "\n");
}

/* `path` is a variable of the wrapper's, or a component of one. */
static void build_fortran_value(Wrapper *wrapper, const ThDefinedType *type, const char *path)
{
    g_autofree char *name =
        strchr(path, '%') ? g_strdelimit(g_strdup(path), "%", '_') : g_strconcat(path, "_value", NULL);

    if (type->members && type->inner_rank == 0 && !is_polymorphic(type)) {
        for (guint i = 0; i < type->members->len; i++) {
            g_autofree char *member = g_strconcat(path, "%", member_at(type, i)->name, NULL);
            build_fortran_value(wrapper, member_at(type, i), member);
        }
    } else if (is_number(type) || type->base == TH_BASE_CHARACTER) {
        g_string_append(next_item(wrapper->parameters, ", &\n      "), name);
        declare_fortran(wrapper->declarations, type, type->is_pointer ? ", target" : "", name);
        g_string_append_printf(wrapper->before, "    %s %s %s\n", path, type->is_pointer ? "=>" : "=", name);
        if (!type->is_pointer)
            g_string_append_printf(wrapper->after, "    %s = %s\n", name, path);
    } else {
        g_string_append_printf(wrapper->before, "    ! TODO: set %s.\n", path);
    }
}

void th_wrap_fortran(ThSourceFacts *facts, const char *name, const char *module,
                     const ThDefinition *definition)
{
    const ThDefinedType *result = &definition->result;
    g_auto(Wrapper) wrapper = new_wrapper();

    for (guint i = 0; i < definition->parameters->len; i++) {
        const ThDefinedType *type = th_parameter_at(definition, i);
        const char *own = type->name ? type->name : "unnamed";
        g_string_append(next_item(wrapper.arguments, ", "), own);
        if (type->members || type->passing == TH_BY_POINTER) {
            declare_fortran(wrapper.declarations, type,
                            type->is_pointer       ? ", pointer"
                            : type->inner_rank > 0 ? ", allocatable"
                                                   : "",
                            own);
            build_fortran_value(&wrapper, type, own);
            continue;
        }
        g_string_append(next_item(wrapper.parameters, ", &\n      "), own);
        if (type->interface)
            g_string_append_printf(
                wrapper.declarations, "    procedure(%s) :: %s\n",
                type->interface->result.base == TH_BASE_VOID ? "" : type->interface->result.spelling, own);
        else
            declare_fortran(wrapper.declarations, type, "", own);
    }
    if (result->base != TH_BASE_VOID) {
        g_string_append(next_item(wrapper.parameters, ", &\n      "), "value");
        declare_fortran(wrapper.declarations, result, ", intent(out)", "value");
    }
    g_string_printf(wrapper.preamble,
                    module ? "  use %s\n" : "  ! TODO: use the modules that define the types of %s.\n",
                    module ? module : name);
    facts->import->wrapper_name = g_strconcat(name, "-wrapper.f90", NULL);
    facts->import->wrapper =
        g_strdup_printf("module %s_wrapper\n%s  implicit none\ncontains\n  subroutine wrapped_%s(%s)\n%s\n%s "
                        "   %s %s(%s)\n%s  end subroutine\nend module\n",
                        name, wrapper.preamble->str, name, wrapper.parameters->str, wrapper.declarations->str,
                        wrapper.before->str, result->base != TH_BASE_VOID ? "value =" : "call", name,
                        wrapper.arguments->str, wrapper.after->str);
}
