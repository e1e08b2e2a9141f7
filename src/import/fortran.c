/* Declaring Fortran's procedures, from gfortran's tree and their definitions. */
#include "compiler/fortran-tree.h"
#include "editing/names.h"
#include "import/source-facts.h"

#include <glib/gi18n.h>

typedef struct {
    ThSourceFacts *facts;
    const ThFortranUnit *unit;
    const char *module;
    const ThDefinition *definition;
    char *effects;
    char **names;      /* Of its dummies. */
    GHashTable *sizes; /* Those that a shape names. */
    ThElement *routine;
    ThElement *static_sizes; /* Holds the args for static data that shapes name, which come last. */
} Procedure;

static const ThFortranSymbol *symbol_of(const Procedure *procedure, const char *name)
{
    return g_hash_table_lookup(procedure->unit->symbols, name);
}

static bool is_of(const ThFortranSymbol *symbol, const char *type)
{
    return g_str_has_prefix(symbol->type, type);
}

static const char *type_of(const ThFortranSymbol *symbol)
{
    static const char *const types[][2] = {
        {"INTEGER 1", "int8"},    {"INTEGER 2", "int16"},     {"INTEGER 4", "int32"},
        {"INTEGER 8", "int64"},   {"LOGICAL 1", "int8"},      {"LOGICAL 2", "int16"},
        {"LOGICAL 4", "logical"}, {"LOGICAL 8", "int64"},     {"REAL 4", "float32"},
        {"REAL 8", "float64"},    {"COMPLEX 4", "complex64"}, {"COMPLEX 8", "complex128"},
        {"CHARACTER", "string"}};

    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (is_of(symbol, types[i][0]) && !g_ascii_isdigit(symbol->type[strlen(types[i][0])]))
            return types[i][1];
    }
    return NULL;
}

static int rank_of(const ThFortranSymbol *symbol)
{
    return symbol->array ? (int)g_ascii_strtoll(symbol->array, NULL, 10) : 0;
}

static bool has_bounds(const ThFortranSymbol *symbol, const char *kind)
{
    return symbol->array && strstr(symbol->array, kind);
}

static bool is_procedure(const ThFortranSymbol *dummy)
{
    return !dummy || th_fortran_has(dummy, "PROCEDURE|EXTERNAL");
}

/* NULL if it can be passed. */
static const char *fault_of(const Procedure *procedure, const ThFortranSymbol *symbol,
                            const ThDefinedType *defined)
{
    if (is_of(symbol, "CLASS"))
        return _("it is polymorphic");
    if (th_fortran_has(symbol, "POINTER"))
        return _("it is a pointer");
    if (has_bounds(symbol, "AS_ASSUMED_RANK"))
        return _("it may have any rank");
    if (rank_of(symbol) + is_of(symbol, "CHARACTER") > TH_MAX_RANK)
        return _("it has too many dimensions");
    if (th_fortran_has(symbol, "ALLOCATABLE") && is_of(symbol, "CHARACTER") == (symbol->array != NULL))
        return symbol->array ? _("it is an allocatable array of text") : _("it is an allocatable scalar");
    if (th_fortran_has(symbol, "ALLOCATABLE") && !symbol->array && !defined->is_deferred_text)
        return _("it is an allocatable scalar");
    if (defined->base == TH_BASE_VOID &&
        (!procedure->module || !type_of(symbol) || th_fortran_has(symbol, "ALLOCATABLE")))
        return _("bind(C) passes it with a descriptor of C's");
    if (is_of(symbol, "DERIVED") && defined->base == TH_BASE_STRUCTURE)
        return th_structure_fault(defined);
    return type_of(symbol) ? NULL : _("Thence has no such type");
}

static const ThStatic *find_static(const Procedure *procedure, const char *name)
{
    const ThStatics *statics = procedure->facts->builder->statics;
    g_autofree char *in_module = th_fortran_module_variable(procedure->unit, name);
    const ThStatic *rival;

    for (guint i = statics->variables->len;
         i-- > 0 && th_fortran_has(symbol_of(procedure, name), "IN-COMMON");) {
        const ThStatic *member = statics->variables->pdata[i];
        if (member->is_common && g_str_equal(member->name, name) &&
            g_str_equal(member->unit, procedure->unit->name))
            return member;
    }
    return in_module ? th_find_static(statics, in_module, "", NULL, &rival) : NULL;
}

/* A ThBoundNamer. */
static char *name_in_bound(const char *word, int *rank, void *data)
{
    Procedure *procedure = data;
    const char *name = strchr(word, ':') ? strchr(word, ':') + 1 : word;
    const ThFortranSymbol *symbol = symbol_of(procedure, name);

    if (!g_strv_contains((const char *const *)procedure->names, name)) {
        const ThStatic *variable = find_static(procedure, name);
        return variable
                   ? g_strdup(th_import_static_bound(procedure->facts, procedure->static_sizes, variable))
                   : NULL;
    }
    *rank = symbol ? rank_of(symbol) : 0;
    if (!symbol || !type_of(symbol) ||
        (*rank == 0 && (!is_of(symbol, "INTEGER") || th_fortran_has(symbol, "DUMMY\\((IN)?OUT\\)"))))
        return NULL;
    if (*rank == 0)
        g_hash_table_add(procedure->sizes, g_strdup(name));
    return th_arg_name(name);
}

/* Sets `is_guess` if the source gives an extent that the language cannot. */
static char *shape_of(Procedure *procedure, const ThFortranSymbol *arg, bool *is_guess)
{
    const char *bounds = arg && arg->array ? strstr(arg->array, "AS_") : NULL;
    if (!bounds)
        return NULL;

    int rank = rank_of(arg);
    GString *shape = g_string_new(NULL);
    bounds += strcspn(bounds, " ");
    for (int d = 0; d < rank; d++) {
        g_autofree char *extent = th_fortran_extent(&bounds, name_in_bound, procedure);
        bool is_free = has_bounds(arg, "AS_ASSUMED_SHAPE") || has_bounds(arg, "AS_DEFERRED") ||
                       (d == rank - 1 && has_bounds(arg, "AS_ASSUMED_SIZE"));
        /* Before there was `*`, a last extent of 1 stood for any. */
        bool is_vague =
            !extent || (d == rank - 1 && g_str_equal(extent, "1") && !th_fortran_has(arg, "RESULT|FUNCTION"));
        *is_guess |= is_vague && !is_free;
        g_string_append_printf(shape, "%s%s", d > 0 ? ", " : "", is_vague ? "*" : extent);
    }
    return g_string_free(shape, FALSE);
}

/* To GCC's optimiser, text that is only printed may be written too. */
static bool writes_text(const Procedure *procedure, int position)
{
    g_autoptr(ThAnalyser) analyser = th_analyser_new(procedure->facts->builder->gimple);
    const ThEffects *effects = th_effects_of(analyser, procedure->definition->link_name);
    const ThMemory *text = th_memory_intern((ThMemory){TH_MEMORY_ARGUMENT, .start = position});

    return effects && th_memory_find_overlap(effects->sets[TH_EFFECT_WRITES], text);
}

static ThIntent intent_of(const Procedure *procedure, int position, bool *is_guess)
{
    const char *name = procedure->names[position];
    const ThFortranSymbol *arg = symbol_of(procedure, name);
    const ThDefinition *definition = procedure->definition;

    if (th_fortran_has(arg, "DUMMY\\(IN\\)|VALUE"))
        return TH_INTENT_IN;
    if (th_fortran_has(arg, "DUMMY\\((IN)?OUT\\)"))
        return th_fortran_has(arg, "DUMMY\\(OUT\\)") ? TH_INTENT_OUT : TH_INTENT_INOUT;

    position += th_count_hidden_results(definition);
    if (is_of(arg, "CHARACTER"))
        return (*is_guess = writes_text(procedure, position)) ? TH_INTENT_INOUT : TH_INTENT_IN;
    /* What is known of a descriptor says nothing of its elements. */
    bool is_described = has_bounds(arg, "AS_ASSUMED_SHAPE") || has_bounds(arg, "AS_DEFERRED");
    ThUse use = th_modref_use(is_described ? NULL : procedure->effects, position);
    *is_guess = use.is_written;
    return g_hash_table_contains(procedure->sizes, name)
               ? TH_INTENT_IN
               : th_guess_intent(use, arg->array || is_of(arg, "DERIVED"));
}

/* An allocatable array that is read keeps the lower bounds that its caller gave it. */
static void guess_lower_bounds(ThElement *arg, int rank)
{
    g_autoptr(GString) lower = g_string_new("1");

    while (--rank > 0)
        g_string_append(lower, ", 1");
    th_element_set(arg, "lower", lower->str);
    th_mark_guess(arg, "lower", true);
}

static void add_value(Procedure *procedure, const ThFortranSymbol *symbol, const ThDefinedType *defined,
                      ThMembers members)
{
    g_autofree char *shape = shape_of(procedure, symbol, &members.guesses_shape);
    const ThElement *last = procedure->routine->last_child;

    members.shape = shape;
    members.is_fortran = true;
    members.is_optional = th_fortran_has(symbol, "OPTIONAL");
    members.is_allocatable = defined->is_allocatable;
    if (is_of(symbol, "DERIVED")) {
        th_import_add_members(procedure->routine, defined, &members);
    } else {
        ThElement *arg =
            th_import_add_arg(procedure->routine, members.name, type_of(symbol), shape, members.intent);
        th_element_set(arg, "result", members.is_result ? "true" : NULL);
        th_element_set(arg, "optional", members.is_optional ? "true" : NULL);
        th_element_set(arg, "allocatable", members.is_allocatable ? "true" : NULL);
        th_mark_guess(arg, "shape", members.guesses_shape);
        th_mark_guess(arg, "intent", members.guesses_intent);
        th_import_set_length(arg, defined->size);
    }
    ThElement *first = last ? last->next : procedure->routine->first_child;
    if (members.is_allocatable && members.intent != TH_INTENT_OUT) {
        g_auto(GStrv) extents = g_strsplit(th_element_text_of(first, "shape"), ",", -1);
        guess_lower_bounds(first, (int)g_strv_length(extents));
    }
}

static void add_args(Procedure *procedure, const ThFortranSymbol *result)
{
    g_autoptr(GHashTable) sizes G_GNUC_UNUSED = procedure->sizes = th_name_set_new();
    g_autoptr(ThElement) static_sizes = procedure->static_sizes = th_element_new("routine");

    g_free(shape_of(procedure, result, &(bool){false}));
    for (char **name = procedure->names; *name; name++)
        g_free(shape_of(procedure, symbol_of(procedure, *name), &(bool){false}));
    for (int i = 0; procedure->names[i]; i++) {
        const ThFortranSymbol *symbol = symbol_of(procedure, procedure->names[i]);
        ThMembers members = {procedure->names[i]};
        if (is_procedure(symbol)) {
            th_element_set(th_import_add_arg(procedure->routine, members.name, "routine", NULL, TH_INTENT_IN),
                           "optional", th_fortran_has(symbol, "OPTIONAL") ? "true" : NULL);
            continue;
        }
        members.intent = intent_of(procedure, i, &members.guesses_intent);
        add_value(procedure, symbol, th_parameter_at(procedure->definition, (guint)i), members);
    }
    if (result && (result->array || is_of(result, "DERIVED")))
        add_value(procedure, result, &procedure->definition->result,
                  (ThMembers){result->name, .intent = TH_INTENT_OUT, .is_result = true});
    else if (result)
        th_element_set(procedure->routine, "returns", type_of(result));
    for (ThElement *arg; (arg = static_sizes->first_child);) {
        th_element_unlink(arg);
        th_element_insert(procedure->routine, arg, NULL);
    }
}

static bool can_be_called(const Procedure *procedure, const ThFortranSymbol *result)
{
    const char *name = procedure->unit->name;
    const ThDefinition *definition = procedure->definition;
    const char *fault = !result ? NULL
                        : is_of(result, "CHARACTER") && result->array
                            ? _("it is an array of text")
                            : fault_of(procedure, result, &definition->result);

    if (fault)
        return th_import_omit_for_type(procedure->facts, name, NULL, definition->result.spelling, fault);
    for (char **dummy = procedure->names; *dummy; dummy++) {
        if (**dummy == '[')
            return th_import_omit(procedure->facts, name,
                                  _("it has an alternate return; call it from a routine that has none"));
    }
    for (guint i = 0; i < definition->parameters->len && procedure->names[i]; i++) {
        const ThFortranSymbol *symbol = symbol_of(procedure, procedure->names[i]);
        const ThDefinedType *defined = th_parameter_at(definition, i);
        fault = !is_procedure(symbol) ? fault_of(procedure, symbol, defined)
                : defined->passing == TH_BY_POINTER || defined->hidden_position >= 0
                    ? _("it is a procedure pointer, or a function that returns text")
                    : NULL;
        if (fault)
            return th_import_omit_for_type(procedure->facts, name, procedure->names[i], defined->spelling,
                                           fault);
    }
    return g_strv_length(procedure->names) == definition->parameters->len ||
           th_import_omit(procedure->facts, name,
                          _("the compiler does not describe all its args; declare it yourself"));
}

/* The dump does not say whether a module's names are private by default, so the compiler is asked. */
static bool is_public(const ThSourceFacts *facts, const char *module, const char *name)
{
    ThBuilder *builder = facts->builder;
    g_autofree char *command = g_strdup_printf("echo 'use %s, only: %s; end' >access.f90", module, name);
    gsize length = builder->log->len;
    bool compiles = th_build_dir_run(builder->build_dir, command, builder->log) &&
                    th_builder_compile(builder, TH_LANGUAGE_FORTRAN, "-fsyntax-only -ffree-form",
                                       "access.f90", "access.o");

    g_string_truncate(builder->log, length);
    return compiles;
}

static bool can_be_reached(const Procedure *procedure, const ThFortranSymbol *symbol)
{
    const char *name = procedure->unit->name, *generic = procedure->definition->generic;

    return !procedure->module || th_fortran_has(symbol, "PUBLIC") ||
           is_public(procedure->facts, procedure->module, name) ||
           (generic && is_public(procedure->facts, procedure->module, generic)) ||
           th_import_omit(procedure->facts, name,
                          _("it is private to its module; to call it, make it public"));
}

static void omit_entries(ThSourceFacts *facts, const ThFortranUnit *unit)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(unit->symbols), (GCompareFunc)strcmp);

    for (const GList *name = names; name; name = name->next) {
        if (th_fortran_has(g_hash_table_lookup(unit->symbols, name->data), "ENTRY"))
            th_import_omit(facts, name->data, _("it shares its code through ENTRY; declare it yourself"));
    }
}

static void declare(Procedure *procedure, const ThFortranSymbol *symbol)
{
    ThSourceFacts *facts = procedure->facts;
    const ThFortranUnit *unit = procedure->unit;
    const ThFortranSymbol *result = !th_fortran_has(symbol, "FUNCTION") ? NULL
                                    : symbol->result && symbol_of(procedure, symbol->result)
                                        ? symbol_of(procedure, symbol->result)
                                        : symbol;
    bool is_wanted = th_import_wants(facts, unit->name);

    is_wanted |= th_import_wants(facts, procedure->definition->generic);
    if (facts->options->wrapped && g_ascii_strcasecmp(facts->options->wrapped, unit->name) == 0)
        th_wrap_fortran(facts, unit->name, procedure->module, procedure->definition);
    if (!is_wanted || !can_be_reached(procedure, symbol) || !can_be_called(procedure, result) ||
        !(procedure->routine = th_import_add_routine(facts, unit->name, procedure->module)))
        return;
    th_element_set(procedure->routine, "returns", result && !result->array ? type_of(result) : NULL);
    th_element_set(procedure->routine, "language", "fortran");
    th_element_set(procedure->routine, "module", procedure->module);
    if (th_fortran_has(symbol, "PURE|IMPLICIT-PURE") || th_modref_is_pure(procedure->effects))
        th_element_set(procedure->routine, "pure", "true");
    add_args(procedure, result);
}

static void take_unit(ThSourceFacts *facts, const ThFortranUnit *unit)
{
    const ThFortranSymbol *symbol = th_fortran_symbol_of(unit);
    const ThDefinition *definition = th_fortran_definition(unit, facts->definitions);

    if (!th_fortran_has(symbol, "PROCEDURE") || th_fortran_has(symbol, "ARTIFICIAL"))
        return;
    if (th_fortran_has(symbol, "ENTRY-MASTER")) {
        omit_entries(facts, unit);
    } else if (unit->host && !th_fortran_is_module(unit->host)) {
        th_import_omit(facts, unit->name, _("it is internal to '%s'; to call it, move it to a module"),
                       unit->host->name);
    } else if (definition) {
        g_autofree char *module = unit->host ? th_fortran_module_name(unit->host) : NULL;
        g_autofree char *effects = th_modref_of(facts, definition->link_name);
        g_auto(GStrv) names = g_strsplit(symbol->arguments, " ", -1);
        declare(&(Procedure){facts, unit, module, definition, effects, names}, symbol);
    }
}

void th_import_fortran(ThSourceFacts *facts)
{
    g_autoptr(ThFortranTree) tree = th_fortran_tree_new(facts->code);

    for (guint i = 0; i < tree->units->len; i++)
        take_unit(facts, tree->units->pdata[i]);
}
