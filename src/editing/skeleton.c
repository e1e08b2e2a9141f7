/* Writing an empty definition of a routine, and finding the one that a source has. */
#include "editing/skeleton.h"

#include "protocol/types.h"

#define append g_string_append_printf

static const char *const c_types[] = {"int8_t",         "uint8_t",         "int16_t",  "uint16_t", "int32_t",
                                      "uint32_t",       "int64_t",         "uint64_t", "float",    "double",
                                      "float _Complex", "double _Complex", "char"};
static const char *const fortran_types[] = {
    "integer(1)", "integer(1)", "integer(2)", "integer(2)", "integer",    "integer",     "integer(8)",
    "integer(8)", "real(4)",    "real(8)",    "complex(4)", "complex(8)", "character(*)"};

bool th_routine_is_fortran(const ThElement *routine)
{
    return g_str_equal(th_element_text_of(routine, "language"), "fortran");
}

const char *th_routine_kind(const ThElement *routine)
{
    return th_element_get(routine, "graph") ? "graph" : th_routine_is_fortran(routine) ? "Fortran" : "C";
}

static const char *symbol_of(const ThElement *routine)
{
    return th_element_text_of(routine, th_element_get(routine, "symbol") ? "symbol" : "name");
}

static bool is_logical(const ThElement *element, const char *attribute)
{
    return g_str_equal(th_element_text_of(element, attribute), "logical");
}

static ThType type_of(const ThElement *element, const char *attribute)
{
    for (int type = 0; type < TH_N_TYPES; type++) {
        if (g_str_equal(th_element_text_of(element, attribute), th_type_names[type]))
            return (ThType)type;
    }
    return is_logical(element, attribute) ? TH_INT32 : TH_FLOAT64;
}

static const char *fortran_type_of(const ThElement *element, const char *attribute)
{
    return is_logical(element, attribute) ? "logical" : fortran_types[type_of(element, attribute)];
}

static const char *intent_of(const ThElement *arg)
{
    return th_element_get(arg, "intent") ? th_element_get(arg, "intent") : "in";
}

char *th_declaration_type(const ThElement *declaration)
{
    const char *shape = th_element_get(declaration, "shape");
    const char *type = th_element_text_of(declaration, "type");

    return shape ? g_strdup_printf("%s[%s]", type, shape) : g_strdup(type);
}

char *th_routine_hint(const ThElement *routine)
{
    GString *text = g_string_new(th_element_text_of(routine, "name"));
    const char *separator = "";

    append(text, "(");
    TH_FOR_CHILDREN (arg, routine) {
        if (arg->tag != TH_TAG_ARG)
            continue;
        g_autofree char *type = th_declaration_type(arg);
        bool is_in = g_str_equal(intent_of(arg), "in");
        append(text, "%s%s: %s%s%s", separator, th_element_text_of(arg, "name"), is_in ? "" : intent_of(arg),
               is_in ? "" : " ", type);
        separator = ", ";
    }
    append(text, ")");
    if (th_element_get(routine, "returns"))
        append(text, " → %s", th_element_get(routine, "returns"));
    return g_string_free(text, FALSE);
}

static void append_c(GString *code, const ThElement *routine)
{
    bool returns = th_element_get(routine, "returns");
    const char *separator = "";

    append(code, "%s %s(", returns ? c_types[type_of(routine, "returns")] : "void", symbol_of(routine));
    TH_FOR_CHILDREN (arg, routine) {
        if (arg->tag != TH_TAG_ARG)
            continue;
        bool is_in = g_str_equal(intent_of(arg), "in");
        bool is_pointer = !is_in || th_element_get(arg, "shape") || type_of(arg, "type") == TH_STRING;
        append(code, "%s%s%s %s%s", separator, is_in && is_pointer ? "const " : "",
               c_types[type_of(arg, "type")], is_pointer ? "*" : "", th_element_text_of(arg, "name"));
        separator = ", ";
    }
    append(code, "%s)\n{\n    %s\n}\n", separator[0] ? "" : "void", returns ? "return 0;" : "");
}

/* Outside a module, only the last extent may be left open, and only plain arithmetic reads the same. */
static char *fortran_bounds(const ThElement *arg)
{
    const char *shape = th_element_get(arg, "shape");
    if (!shape)
        return g_strdup("");
    if (!th_element_get(arg->parent, "module"))
        return g_strdup_printf("(%s)",
                               g_regex_match_simple("[%(>]|(^|,)\\s*\\*\\s*,", shape, 0, 0) ? "*" : shape);

    GString *bounds = g_string_new("(:");
    for (int depth = 0; *shape; shape++) {
        depth += (*shape == '(') - (*shape == ')');
        if (*shape == ',' && depth == 0)
            append(bounds, ", :");
    }
    return g_string_free(g_string_append_c(bounds, ')'), FALSE);
}

static void append_fortran(GString *code, const ThElement *routine)
{
    bool returns = th_element_get(routine, "returns");
    const char *module = th_element_get(routine, "module");
    const char *kind = returns ? "function" : "subroutine";
    const char *separator = "";

    if (module)
        append(code, "module %s\ncontains\n", module);
    append(code, "%s%s%s %s(", returns ? fortran_type_of(routine, "returns") : "", returns ? " " : "", kind,
           symbol_of(routine));
    TH_FOR_CHILDREN (arg, routine) {
        if (arg->tag == TH_TAG_ARG) {
            append(code, "%s%s", separator, th_element_text_of(arg, "name"));
            separator = ", ";
        }
    }
    append(code, ")\n  implicit none\n");

    /* Scalars first, since the arrays' bounds may use them. */
    for (int arrays = 0; arrays <= 1; arrays++) {
        TH_FOR_CHILDREN (arg, routine) {
            if (arg->tag != TH_TAG_ARG || (th_element_get(arg, "shape") != NULL) != arrays)
                continue;
            g_autofree char *bounds = fortran_bounds(arg);
            append(code, "  %s, intent(%s) :: %s%s\n", fortran_type_of(arg, "type"), intent_of(arg),
                   th_element_text_of(arg, "name"), bounds);
        }
    }
    append(code, "\n  %s%s\nend %s\n%s", returns ? symbol_of(routine) : "",
           is_logical(routine, "returns") ? " = .false."
           : returns                      ? " = 0"
                                          : "",
           kind, module ? "end module\n" : "");
}

char *th_routine_skeleton(const ThElement *routine)
{
    GString *code = g_string_new(NULL);

    (th_routine_is_fortran(routine) ? append_fortran : append_c)(code, routine);
    return g_string_free(code, FALSE);
}

int th_routine_find_definition(const ThElement *routine, const char *source)
{
    g_autofree char *symbol = g_regex_escape_string(symbol_of(routine), -1);
    g_autofree char *pattern = g_strdup_printf(
        th_routine_is_fortran(routine) ? "(?i)^(?![c*]\\s|\\s*end)[^!\\n]*\\b(subroutine|function)\\s+%s\\b"
                                       : "^(\\w[^;(){}=\\n]*\\b)?%s\\s*\\([^;{]*\\{",
        symbol);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    int line = 1;

    if (!g_regex_match(regex, source, 0, &match))
        return 0;
    g_match_info_fetch_pos(match, 0, &start, NULL);
    for (int i = 0; i < start; i++)
        line += source[i] == '\n';
    return line;
}
