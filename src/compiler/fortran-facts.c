/* Completing what DWARF tells of Fortran, from gfortran's own tree. */
#include "compiler/fortran-tree.h"

static void note_parameters(const ThFortranUnit *unit, const ThDefinition *definition)
{
    for (guint i = 0; i < definition->parameters->len; i++) {
        ThDefinedType *parameter = th_parameter_at(definition, i);
        const ThFortranSymbol *symbol =
            parameter->name ? g_hash_table_lookup(unit->symbols, parameter->name) : NULL;
        parameter->is_optional = !symbol || th_fortran_has(symbol, "OPTIONAL");
        parameter->has_any_rank = symbol && symbol->array && strstr(symbol->array, "AS_ASSUMED_RANK");
        if (th_fortran_has(symbol, "POINTER|PROC-POINTER")) {
            parameter->passing = TH_BY_POINTER;
            parameter->is_deferred_text = false;
        }
    }
}

static void note_generics(const ThFortranUnit *unit, GHashTable *definitions)
{
    g_autofree char *module = th_fortran_module_name(unit);
    GHashTableIter symbols;
    ThFortranSymbol *symbol;

    for (g_hash_table_iter_init(&symbols, unit->symbols);
         g_hash_table_iter_next(&symbols, NULL, (void **)&symbol);) {
        g_auto(GStrv) specifics = g_strsplit(symbol->specifics ? symbol->specifics : "", " ", -1);
        for (char **specific = specifics; *specific; specific++) {
            g_autofree char *key = th_fortran_key(module, *specific);
            ThDefinition *definition = g_hash_table_lookup(definitions, key);
            if (definition && !definition->generic && !th_fortran_has(symbol, "PRIVATE"))
                definition->generic = g_strdup(symbol->name);
        }
    }
}

/* To the next of those characters that is outside brackets. A colon within a name, as in "model:n", is none.
 */
static const char *skip_to(const char *next, const char *stops)
{
    const char *word = next;

    for (int depth = 0; *next; next++) {
        bool is_in_name =
            *next == ':' && (g_ascii_isalpha(*word) || *word == '_') &&
            strspn(word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.$") == (size_t)(next - word);
        if (depth == 0 && strchr(stops, *next) && !is_in_name)
            break;
        depth += (*next == '(' || *next == '[') - (*next == ')' || *next == ']');
    }
    return next;
}

/* "-1:(+ model:n 2) , 3)" */
static void read_bounds(ThAllocation *allocation, const char *next)
{
    for (int d = 0; d < TH_MAX_RANK && *next && *next != ')'; d++) {
        next += strspn(next, " ,");
        const char *end = skip_to(next, ":,)");
        allocation->lower[d] = *end == ':' ? g_strndup(next, (gsize)(end - next)) : g_strdup("1");
        next = skip_to(end, ",)");
    }
}

/* "STAT=s:code model:u(0:model:n) model:v(3)" */
static void note_allocations(const ThFortranUnit *unit, const char *statement, ThStatics *statics)
{
    for (const char *item = statement; *(item += strspn(item, " ")); item = skip_to(item, " ")) {
        const char *colon = item + strcspn(item, ":= "), *bracket = colon + strcspn(colon, "( ");
        g_autofree char *name = *colon == ':' ? g_strndup(colon + 1, (gsize)(bracket - colon - 1)) : NULL;
        g_autofree char *static_name = name ? th_fortran_module_variable(unit, name) : NULL;
        if (!static_name)
            continue;

        ThAllocation *allocation = g_new0(ThAllocation, 1);
        allocation->module = g_strndup(static_name, strcspn(static_name, "/"));
        allocation->name = g_strdup(strchr(static_name, '/') + 1);
        allocation->procedure = g_strdup(unit->name);
        if (*bracket == '(' && !g_str_has_prefix(bracket, "(FULL)"))
            read_bounds(allocation, bracket + 1);
        g_ptr_array_add(statics->allocations, allocation);
    }
}

void th_note_fortran_facts(const ThFortranTree *tree, GHashTable *definitions, ThStatics *statics)
{
    for (guint i = 0; i < tree->units->len; i++) {
        const ThFortranUnit *unit = tree->units->pdata[i];
        ThDefinition *definition = th_fortran_definition(unit, definitions);
        const ThFortranSymbol *own = th_fortran_symbol_of(unit);
        if (definition && !definition->is_variable)
            note_parameters(unit, definition);
        if (definition && th_fortran_has(own, "POINTER"))
            definition->result.passing = TH_BY_POINTER;
        if (th_fortran_is_module(unit))
            note_generics(unit, definitions);
        for (guint k = 0; k < unit->allocations->len; k++)
            note_allocations(unit, unit->allocations->pdata[k], statics);
    }
}
