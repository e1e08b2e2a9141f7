/* The dump has a namespace for each unit, indented by its depth, and in each a few lines on every symbol:
 *
 *     symtree: 'a'           || symbol: 'a'
 *       type spec : (REAL 8)
 *       attributes: (VARIABLE  DIMENSION DUMMY(IN))
 *       Array spec:(2 [0] AS_EXPLICIT 0 (+ s:n 1) 1 4 ) */
#include "editing/names.h"
#include "import/source-facts.h"

#include <glib/gi18n.h>

typedef struct {
    const char *label, *type, *attributes, *array, *arguments, *result;
} Symbol;

typedef struct {
    const char *name;
    int depth;
    GHashTable *symbols;
} Unit;

typedef struct {
    ThSourceFacts *facts;
    const Unit *unit;
    const char *module;
    char *effects;
    GHashTable *sizes, *used_sizes; /* The args that a shape may name, and those that one does. */
} Procedure;

static void clear_unit(void *unit)
{
    g_hash_table_unref(((Unit *)unit)->symbols);
}

static const char *after(const char *line, const char *label)
{
    return g_str_has_prefix(line, label) ? line + strlen(label) : NULL;
}

static Symbol *add_symbol(Unit *unit, char *line)
{
    Symbol *symbol = g_new(Symbol, 1);
    char *name = strchr(line, '\'') + 1;
    char *label = strstr(name, "binding_label: '");

    *symbol = (Symbol){label ? strchr(label, '\'') + 1 : NULL, "", "", NULL, ""};
    g_strdelimit(name, "'", '\0');
    g_hash_table_insert(unit->symbols, name, symbol);
    return symbol;
}

/* They point into the lines. */
static GArray *read_units(char **lines)
{
    GArray *units = g_array_new(FALSE, FALSE, sizeof(Unit));
    Symbol *symbol = NULL;
    const char *rest;

    g_array_set_clear_func(units, clear_unit);
    for (; *lines; lines++) {
        int indent = (int)strspn(*lines, " ");
        char *line = g_strchomp(*lines + indent);
        if ((rest = after(line, "procedure name = "))) {
            g_array_append_vals(
                units,
                &(Unit){rest, indent / 2, g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free)}, 1);
        } else if (units->len > 0 && after(line, "symtree: '")) {
            symbol = add_symbol(&g_array_index(units, Unit, units->len - 1), line);
        } else if (!symbol || after(line, "code:")) {
            symbol = NULL;
        } else if ((rest = after(line, "type spec : ("))) {
            symbol->type = rest;
        } else if ((rest = after(line, "attributes: "))) {
            symbol->attributes = rest;
        } else if ((rest = after(line, "Array spec:("))) {
            symbol->array = rest;
        } else if ((rest = after(line, "Formal arglist: "))) {
            symbol->arguments = rest;
        } else if ((rest = after(line, "result: "))) {
            symbol->result = rest;
        }
    }
    return units;
}

static bool has(const Symbol *symbol, const char *attributes)
{
    g_autofree char *pattern = g_strdup_printf("[( ](%s)[ )]", attributes);
    return g_regex_match_simple(pattern, symbol->attributes, 0, 0);
}

static const char *type_of(const Symbol *symbol)
{
    static const char *const types[][2] = {
        {"INTEGER 1", "int8"},    {"INTEGER 2", "int16"},     {"INTEGER 4", "int32"},
        {"INTEGER 8", "int64"},   {"LOGICAL 1", "int8"},      {"LOGICAL 2", "int16"},
        {"LOGICAL 4", "logical"}, {"LOGICAL 8", "int64"},     {"REAL 4", "float32"},
        {"REAL 8", "float64"},    {"COMPLEX 4", "complex64"}, {"COMPLEX 8", "complex128"},
        {"CHARACTER", "string"}};

    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        const char *rest = after(symbol->type, types[i][0]);
        if (rest && !g_ascii_isdigit(*rest))
            return types[i][1];
    }
    return NULL;
}

static bool is_assumed_shape(const Symbol *arg)
{
    return arg->array && strstr(arg->array, "AS_ASSUMED_SHAPE");
}

/* In words that follow its name. NULL if it can be passed. */
static const char *fault_of(const Procedure *procedure, const Symbol *arg)
{
    if (!arg || has(arg, "PROCEDURE|EXTERNAL"))
        return _("is a procedure");
    if (!type_of(arg))
        return _("has a type that Thence does not have");
    if (has(arg, "POINTER|ALLOCATABLE") || (arg->array && strstr(arg->array, "AS_ASSUMED_RANK")))
        return _("is allocatable, a pointer or of any rank");
    if (after(arg->type, "CHARACTER") && (arg->array || has(arg, "DUMMY\\((IN)?OUT\\)")))
        return _("is text, which can only be a scalar 'in' arg");
    if (arg->array && g_ascii_strtoll(arg->array, NULL, 10) > TH_MAX_RANK)
        return _("has too many dimensions");
    if (!procedure->module && (is_assumed_shape(arg) || has(arg, "VALUE")))
        return _("has an assumed shape or is passed by value, for which the routine must be in a module");
    return NULL;
}

/* Sets `is_guess` if the source gives an extent that the language cannot. */
static char *shape_of(const Procedure *procedure, const Symbol *arg, bool *is_guess)
{
    const char *bounds = arg->array ? strstr(arg->array, "AS_") : NULL;
    if (!bounds)
        return NULL;

    int rank = (int)g_ascii_strtoll(arg->array, NULL, 10);
    GString *shape = g_string_new(NULL);
    bounds += strcspn(bounds, " ");
    for (int d = 0; d < rank; d++) {
        g_autofree char *extent = th_fortran_extent(&bounds, procedure->sizes, procedure->used_sizes);
        bool is_free = is_assumed_shape(arg) || (d == rank - 1 && strstr(arg->array, "AS_ASSUMED_SIZE"));
        /* Before there was `*`, a last extent of 1 stood for any. */
        bool is_vague = !extent || (d == rank - 1 && g_str_equal(extent, "1"));
        *is_guess |= is_vague && !is_free;
        g_string_append_printf(shape, "%s%s", d > 0 ? ", " : "", is_vague ? "*" : extent);
    }
    return g_string_free(shape, FALSE);
}

static ThIntent intent_of(const Procedure *procedure, const char *name, int position, bool *is_guess)
{
    const Symbol *arg = g_hash_table_lookup(procedure->unit->symbols, name);

    if (has(arg, "DUMMY\\(IN\\)|VALUE") || after(arg->type, "CHARACTER"))
        return TH_INTENT_IN;
    if (has(arg, "DUMMY\\((IN)?OUT\\)"))
        return has(arg, "DUMMY\\(OUT\\)") ? TH_INTENT_OUT : TH_INTENT_INOUT;

    /* What is known of a descriptor says nothing of its elements. */
    ThUse use = th_modref_use(is_assumed_shape(arg) ? NULL : procedure->effects, position);
    *is_guess = use.is_written;
    return g_hash_table_contains(procedure->used_sizes, name) ? TH_INTENT_IN
                                                              : th_guess_intent(use, arg->array != NULL);
}

static void add_args(Procedure *procedure, char **names, ThElement *routine)
{
    GHashTable *symbols = procedure->unit->symbols;
    g_autoptr(GHashTable) sizes = procedure->sizes = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) used_sizes G_GNUC_UNUSED = procedure->used_sizes = th_name_set_new();
    bool ignored = false;

    for (char **name = names; *name; name++) {
        const Symbol *arg = g_hash_table_lookup(symbols, *name);
        if (!arg->array && after(arg->type, "INTEGER") && !has(arg, "DUMMY\\((IN)?OUT\\)"))
            g_hash_table_add(sizes, *name);
    }
    for (char **name = names; *name; name++)
        g_free(shape_of(procedure, g_hash_table_lookup(symbols, *name), &ignored));
    for (int i = 0; names[i]; i++) {
        const Symbol *arg = g_hash_table_lookup(symbols, names[i]);
        bool guesses_shape = false, guesses_intent = false;
        g_autofree char *shape = shape_of(procedure, arg, &guesses_shape);
        ThIntent intent = intent_of(procedure, names[i], i, &guesses_intent);
        th_import_add_arg(routine, names[i], type_of(arg), shape, intent, guesses_shape, guesses_intent);
    }
}

static bool can_be_called(const Procedure *procedure, const Symbol *symbol, const Symbol *result,
                          char **names)
{
    const char *name = procedure->unit->name;

    if (symbol->label && !procedure->module)
        return th_import_omit(procedure->facts, name, _("it is bind(C), for which it must be in a module"));
    if (result && (result->array || fault_of(procedure, &(Symbol){.type = result->type, .attributes = ""}) ||
                   after(result->type, "CHARACTER") || has(result, "POINTER|ALLOCATABLE")))
        return th_import_omit(procedure->facts, name,
                              _("it returns no single number of a type that Thence has"));
    for (; *names; names++) {
        if (**names == '[')
            return th_import_omit(procedure->facts, name, _("it has an alternate return"));
        const char *fault = fault_of(procedure, g_hash_table_lookup(procedure->unit->symbols, *names));
        if (fault)
            return th_import_omit(procedure->facts, name, _("its arg '%s' %s"), *names, fault);
    }
    return true;
}

/* The dump does not say whether a module's names are private by default, so the compiler is asked. */
static bool is_public(const ThSourceFacts *facts, const char *module, const char *name)
{
    ThBuilder *builder = facts->builder;
    g_autofree char *command = g_strdup_printf("echo 'use %s, only: %s; end' >access.f90", module, name);
    gsize length = builder->log->len;
    bool compiles =
        th_build_dir_run(builder->build_dir, command, builder->log) &&
        th_builder_compile(builder, TH_LANGUAGE_FORTRAN, "-fsyntax-only", "access.f90", "access.o");

    g_string_truncate(builder->log, length);
    return compiles;
}

static void omit_entries(ThSourceFacts *facts, const Unit *unit)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(unit->symbols), (GCompareFunc)strcmp);

    for (const GList *name = names; name; name = name->next) {
        if (has(g_hash_table_lookup(unit->symbols, name->data), "ENTRY"))
            th_import_omit(facts, name->data, _("it shares its code through ENTRY; declare it yourself"));
    }
}

static void declare(ThSourceFacts *facts, const Unit *unit, const Unit *module)
{
    const Symbol *symbol = g_hash_table_lookup((module ? module : unit)->symbols, unit->name);
    if (!symbol || !has(symbol, "PROCEDURE"))
        return;
    if (has(symbol, "ENTRY-MASTER")) {
        omit_entries(facts, unit);
        return;
    }

    g_autofree char *usual_name = module ? g_strdup_printf("__%s_MOD_%s", module->name, unit->name)
                                         : g_strconcat(unit->name, "_", NULL);
    const char *link_name = symbol->label ? symbol->label : usual_name;
    const ThDefinition *definition = g_hash_table_lookup(facts->definitions, link_name);
    if (!definition || !definition->is_external)
        return;
    if (module && !has(symbol, "PUBLIC") && !is_public(facts, module->name, unit->name)) {
        th_import_omit(facts, unit->name, _("it is private to its module"));
        return;
    }

    g_autofree char *effects = th_modref_of(facts, link_name);
    Procedure procedure = {facts, unit, module ? module->name : NULL, effects};
    g_auto(GStrv) names = g_strsplit(symbol->arguments, " ", -1);
    const Symbol *result = !has(symbol, "FUNCTION") ? NULL
                           : symbol->result && !g_str_equal(symbol->result, unit->name)
                               ? g_hash_table_lookup(unit->symbols, symbol->result)
                               : symbol;
    if (!can_be_called(&procedure, symbol, result, names))
        return;

    ThElement *routine = th_import_add_routine(facts, unit->name, procedure.module);
    if (!routine)
        return;
    th_element_set(routine, "returns", result ? type_of(result) : NULL);
    th_element_set(routine, "language", "fortran");
    th_element_set(routine, "module", procedure.module);
    if (has(symbol, "PURE|IMPLICIT-PURE") || th_modref_is_pure(effects))
        th_element_set(routine, "pure", "true");
    add_args(&procedure, names, routine);
}

void th_import_fortran(ThSourceFacts *facts)
{
    g_auto(GStrv) lines = g_strsplit(facts->code, "\n", -1);
    g_autoptr(GArray) units = read_units(lines);
    const Unit *module = NULL;

    for (const Unit *unit = (Unit *)units->data; unit && unit < (Unit *)units->data + units->len; unit++) {
        const Symbol *own = g_hash_table_lookup(unit->symbols, unit->name);
        if (unit->depth == 0)
            module = own && has(own, "MODULE") ? unit : NULL;
        if (unit->depth == (module != NULL))
            declare(facts, unit, module);
    }
}
