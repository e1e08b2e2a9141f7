/* Writing an empty definition of a routine, and finding the one that a source has. */
#include "editing/skeleton.h"

#include "editing/names.h"
#include "language/check.h"
#include "protocol/types.h"

#define append g_string_append_printf

static const char *const c_types[] = {"int8_t",         "uint8_t",         "int16_t",  "uint16_t", "int32_t",
                                      "uint32_t",       "int64_t",         "uint64_t", "float",    "double",
                                      "float _Complex", "double _Complex", "char",     "char",     "void"};
static const char *const fortran_types[] = {"integer(1)",   "integer(1)",   "integer(2)", "integer(2)",
                                            "integer",      "integer",      "integer(8)", "integer(8)",
                                            "real(4)",      "real(8)",      "complex(4)", "complex(8)",
                                            "character(*)", "character(*)", "type(*)"};

G_STATIC_ASSERT(G_N_ELEMENTS(c_types) == TH_N_TYPES && G_N_ELEMENTS(fortran_types) == TH_N_TYPES);

const char *th_routine_kind(const ThElement *routine)
{
    static const char *const names[TH_N_LANGUAGES] = {"C", "Fortran", "C++", "Python", "shell"};
    return th_element_get(routine, "graph") ? "graph" : names[th_routine_language(routine)];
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

const char *th_intent_of(const ThElement *arg)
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
        bool is_in = g_str_equal(th_intent_of(arg), "in");
        append(text, "%s%s: %s%s%s", separator, th_element_text_of(arg, "name"),
               is_in ? "" : th_intent_of(arg), is_in ? "" : " ", type);
        separator = ", ";
    }
    append(text, ")");
    if (th_element_get(routine, "returns"))
        append(text, " → %s", th_element_get(routine, "returns"));
    return g_string_free(text, FALSE);
}

static bool is_parameter(const ThElement *arg)
{
    return arg->tag == TH_TAG_ARG && !th_element_get(arg, "static");
}

static void append_c_arg(GString *code, const ThElement *arg)
{
    const char *name = th_element_text_of(arg, "name");
    ThType type = type_of(arg, "type");
    bool is_in = g_str_equal(th_intent_of(arg), "in"), is_array = th_element_get(arg, "shape");
    bool is_pointer = !is_in || is_array || !th_type_is_number(type);

    if (th_takes_routine(arg))
        append(code, "double (*%s)(double)", name);
    else if (is_array && is_in && !th_type_is_number(type))
        append(code, "const char *const *%s", name);
    else if (is_array && type == TH_STRING && th_element_get(arg, "length"))
        append(code, "char (*%s)[%s + 1]", name, th_element_get(arg, "length"));
    else
        append(code, "%s%s %s%s", (is_in && is_pointer) || type == TH_FILE ? "const " : "", c_types[type],
               is_pointer ? "*" : "", name);
}

static void append_c(GString *code, const ThElement *routine)
{
    bool returns = th_element_get(routine, "returns");
    bool returns_text = type_of(routine, "returns") == TH_STRING;
    const char *separator = "";

    if (returns_text)
        append(code, "const char *%s(", th_routine_symbol(routine));
    else
        append(code, "%s %s(", returns ? c_types[type_of(routine, "returns")] : "void",
               th_routine_symbol(routine));
    TH_FOR_CHILDREN (arg, routine) {
        if (is_parameter(arg)) {
            append_c_arg(g_string_append(code, separator), arg);
            separator = ", ";
        }
    }
    append(code, "%s)\n{\n    %s\n}\n", separator[0] ? "" : "void",
           returns_text ? "return \"\";"
           : returns    ? "return 0;"
                        : "");
}

/* Outside a module, only the last extent may be left open, and only plain arithmetic reads the same. */
static char *fortran_bounds(const ThElement *arg)
{
    const char *shape = th_element_get(arg, "shape");
    /* For those, it gets the path of a directory to fill. */
    if (!shape || (type_of(arg, "type") == TH_FILE && g_str_equal(th_intent_of(arg), "out")))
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

static void append_fortran_arg(GString *code, const ThElement *arg)
{
    const char *name = th_element_text_of(arg, "name"), *optional = th_may_be_absent(arg) ? ", optional" : "";
    g_autofree char *bounds = fortran_bounds(arg);

    if (th_takes_routine(arg))
        append(code, "  procedure()%s :: %s\n", optional, name);
    else
        append(code, "  %s, intent(%s)%s :: %s%s\n", fortran_type_of(arg, "type"),
               type_of(arg, "type") == TH_FILE ? "in" : th_intent_of(arg), optional, name, bounds);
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
           th_routine_symbol(routine));
    TH_FOR_CHILDREN (arg, routine) {
        if (is_parameter(arg)) {
            append(code, "%s%s", separator, th_element_text_of(arg, "name"));
            separator = ", ";
        }
    }
    append(code, ")\n  implicit none\n");

    /* Scalars first, since the arrays' bounds may use them. */
    for (int arrays = 0; arrays <= 1; arrays++) {
        TH_FOR_CHILDREN (arg, routine) {
            if (is_parameter(arg) && (th_element_get(arg, "shape") != NULL) == arrays)
                append_fortran_arg(code, arg);
        }
    }
    append(code, "\n  %s%s\nend %s\n%s", returns ? th_routine_symbol(routine) : "",
           is_logical(routine, "returns") ? " = .false."
           : returns                      ? " = 0"
                                          : "",
           kind, module ? "end module\n" : "");
}

/* Its annotation, and a value of it. */
static const char *const *python_type_of(const ThElement *element, const char *attribute)
{
    static const char *const logical[] = {"bool", "False"}, *const integer[] = {"int", "0"};
    static const char *const others[TH_N_TYPES][2] = {
        [TH_FLOAT32] = {"float", "0.0"},    [TH_FLOAT64] = {"float", "0.0"},
        [TH_COMPLEX64] = {"complex", "0j"}, [TH_COMPLEX128] = {"complex", "0j"},
        [TH_STRING] = {"str", "\"\""},      [TH_FILE] = {"Path", "None"},
        [TH_OBJECT] = {"object", "None"}};
    ThType type = type_of(element, attribute);

    return is_logical(element, attribute) ? logical : others[type][0] ? others[type] : integer;
}

static char *python_annotation(const ThElement *arg)
{
    ThType type = type_of(arg, "type");
    bool is_directory = type == TH_FILE && g_str_equal(th_intent_of(arg), "out");

    if (!th_element_get(arg, "shape") || is_directory)
        return g_strdup(python_type_of(arg, "type")[0]);
    return th_type_is_number(type) ? g_strdup("np.ndarray")
                                   : g_strdup_printf("list[%s]", python_type_of(arg, "type")[0]);
}

static char *python_blank(const ThElement *arg)
{
    const char *shape = th_element_get(arg, "shape"), *zero = python_type_of(arg, "type")[1];
    if (!shape)
        return g_strdup(zero);

    g_autoptr(GRegex) open_extent = g_regex_new("(^|,)\\s*\\K\\*(?=\\s*(,|$))", 0, 0, NULL);
    g_autofree char *extents = g_regex_replace_literal(open_extent, shape, -1, 0, "0", 0, NULL);
    g_autoptr(GString) text = g_string_new(extents);
    g_string_replace(text, "/", "//", 0);
    return g_strdup_printf("np.full([%s], %s)", text->str, zero);
}

static void append_python(GString *code, const ThElement *routine)
{
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GString) results = g_string_new(NULL);
    const char *separator = "";

    if (th_element_get(routine, "returns"))
        append(results, ", %s", python_type_of(routine, "returns")[1]);
    append(code, "def %s(", th_routine_symbol(routine));
    TH_FOR_CHILDREN (arg, routine) {
        if (arg->tag != TH_TAG_ARG)
            continue;
        const char *name = th_element_text_of(arg, "name");
        bool is_out = g_str_equal(th_intent_of(arg), "out"), is_file = type_of(arg, "type") == TH_FILE;
        bool is_array = th_element_get(arg, "shape");
        g_autofree char *text = is_out && !is_file ? python_blank(arg) : python_annotation(arg);
        if (is_out && !is_file) {
            append(body, "    %s = %s\n", name, text);
        } else {
            append(code, "%s%s: %s", separator, name, text);
            separator = ", ";
        }
        if (is_out && is_file && !is_array)
            append(body, "    %s.write_text(\"\")\n", name);
        if (!is_file && (is_out || (g_str_equal(th_intent_of(arg), "inout") && !is_array)))
            append(results, ", %s", name);
    }
    append(code, "):\n%s    return%s\n", body->str, results->str + (results->len > 0));
}

static void append_shell(GString *code, const ThElement *routine)
{
    TH_FOR_CHILDREN (arg, routine) {
        if (arg->tag != TH_TAG_ARG)
            continue;
        const char *name = th_element_text_of(arg, "name");
        bool is_array = th_element_get(arg, "shape"), is_number = th_type_is_number(type_of(arg, "type"));
        bool is_file = type_of(arg, "type") == TH_FILE;
        if (g_str_equal(th_intent_of(arg), "in") && is_array && !is_number)
            append(code, "# \"${%s[@]}\" are the elements of %s.\n", name, name);
        else if (g_str_equal(th_intent_of(arg), "in"))
            append(code, "# \"$%s\" is %s.\n", name, is_array || is_file ? "a file to read" : "a value");
        else if (g_str_equal(th_intent_of(arg), "inout") || (is_array && is_file))
            append(code, "# \"$%s\" is %s.\n", name,
                   is_array && is_file ? "a directory to fill" : "a file to change");
        else
            append(code, "echo %s> \"$%s\"\n", is_number ? "0 " : "", name);
    }
    append(code, "%s\n",
           th_element_get(routine, "returns") ? "echo 0  # What is printed is the result." : "true");
}

char *th_routine_skeleton(const ThElement *routine)
{
    static void (*const writers[TH_N_LANGUAGES])(GString *,
                                                 const ThElement *) = {[TH_LANGUAGE_C] = append_c,
                                                                       [TH_LANGUAGE_FORTRAN] = append_fortran,
                                                                       [TH_LANGUAGE_PYTHON] = append_python,
                                                                       [TH_LANGUAGE_SHELL] = append_shell};
    GString *code = g_string_new(NULL);

    writers[th_routine_language(routine)](code, routine);
    return g_string_free(code, FALSE);
}

int th_routine_find_definition(const ThElement *routine, const char *source)
{
    ThLanguage language = th_routine_language(routine);
    g_autofree char *symbol = g_regex_escape_string(th_routine_symbol(routine), -1);
    g_autofree char *pattern = g_strdup_printf(
        language == TH_LANGUAGE_FORTRAN  ? "(?i)^(?![c*]\\s|\\s*end)[^!\\n]*\\b(subroutine|function)\\s+%s\\b"
        : language == TH_LANGUAGE_PYTHON ? "^(def\\s+|class\\s+|from\\s.*\\s)?%s\\s*([(=:,]|$)"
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
