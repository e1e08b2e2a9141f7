/* The dump has a namespace for each unit, indented by its depth, and in each a few lines on every symbol:
 *
 *     symtree: 'a'           || symbol: 'a'
 *       type spec : (REAL 8)
 *       attributes: (VARIABLE  DIMENSION DUMMY(IN))
 *       Array spec:(2 [0] AS_EXPLICIT 0 (+ s:n 1) 1 4 ) */
#include "compiler/fortran-tree.h"

#define DEEPEST 3

static void free_unit(void *data)
{
    ThFortranUnit *unit = data;

    g_hash_table_unref(unit->symbols);
    g_ptr_array_unref(unit->allocations);
    g_free(unit);
}

static char *after(char *line, const char *label)
{
    return line && g_str_has_prefix(line, label) ? line + strlen(label) : NULL;
}

static char *quoted_after(char *line, const char *label)
{
    return after(strstr(line, label), label);
}

/* A symbol that is its host's has no lines of its own. */
static ThFortranSymbol *add_symbol(ThFortranUnit *unit, char *line)
{
    char *local_name = quoted_after(line, "symtree: '");
    ThFortranSymbol symbol = {
        quoted_after(line, "symbol: '"), quoted_after(line, "binding_label: '"), "", "", NULL, ""};

    if (strstr(line, "from namespace '") || !symbol.name)
        return NULL;
    g_strdelimit(local_name, "'", '\0');
    ThFortranSymbol *kept = g_memdup2(&symbol, sizeof symbol);
    g_hash_table_insert(unit->symbols, local_name, kept);
    return kept;
}

static void read_property(ThFortranSymbol *symbol, char *line)
{
    const struct {
        const char *label, **property;
    } properties[] = {{"type spec : (", &symbol->type}, {"attributes: ", &symbol->attributes},
                      {"Array spec:(", &symbol->array}, {"Formal arglist: ", &symbol->arguments},
                      {"result: ", &symbol->result},    {"Generic interfaces: ", &symbol->specifics}};

    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++) {
        if (after(line, properties[i].label))
            *properties[i].property = after(line, properties[i].label);
    }
}

ThFortranTree *th_fortran_tree_new(const char *dump)
{
    ThFortranTree *tree = g_new(ThFortranTree, 1);
    ThFortranUnit *hosts[DEEPEST + 1] = {NULL}, *unit = NULL;
    ThFortranSymbol *symbol = NULL;
    bool is_in_code = false;

    *tree = (ThFortranTree){g_strsplit(dump, "\n", -1), g_ptr_array_new_with_free_func(free_unit)};
    for (char **next = tree->lines; *next; next++) {
        size_t indent = strspn(*next, " "), depth = MIN(indent / 2, DEEPEST - 1);
        char *line = g_strchomp(*next + indent), *statement = line + strspn(line, "0123456789 ");
        if (after(line, "procedure name = ")) {
            unit = hosts[depth + 1] = g_new(ThFortranUnit, 1);
            *unit = (ThFortranUnit){after(line, "procedure name = "), hosts[depth],
                                    g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
                                    g_ptr_array_new()};
            g_ptr_array_add(tree->units, unit);
            symbol = NULL;
            is_in_code = false;
        } else if (!unit || (is_in_code |= after(line, "code:") != NULL)) {
            if (unit && after(statement, "ALLOCATE "))
                g_ptr_array_add(unit->allocations, after(statement, "ALLOCATE "));
        } else if (after(line, "symtree: '")) {
            symbol = add_symbol(unit, line);
        } else if (symbol) {
            read_property(symbol, line);
        }
    }
    return tree;
}

void th_fortran_tree_free(ThFortranTree *tree)
{
    g_ptr_array_unref(tree->units);
    g_strfreev(tree->lines);
    g_free(tree);
}

bool th_fortran_has(const ThFortranSymbol *symbol, const char *attributes)
{
    g_autofree char *pattern = g_strdup_printf("[( ](%s)[ )]", attributes);
    return symbol && g_regex_match_simple(pattern, symbol->attributes, G_REGEX_RAW, 0);
}

const ThFortranSymbol *th_fortran_symbol_of(const ThFortranUnit *unit)
{
    const ThFortranSymbol *held = unit->host ? g_hash_table_lookup(unit->host->symbols, unit->name) : NULL;
    return held ? held : g_hash_table_lookup(unit->symbols, unit->name);
}

bool th_fortran_is_module(const ThFortranUnit *unit)
{
    return unit && !unit->host &&
           (strchr(unit->name, '.') ? !g_str_has_prefix(unit->name, "master.")
                                    : th_fortran_has(th_fortran_symbol_of(unit), "MODULE"));
}

char *th_fortran_module_name(const ThFortranUnit *unit)
{
    return g_strndup(unit->name, strcspn(unit->name, "."));
}

ThDefinition *th_fortran_definition(const ThFortranUnit *unit, GHashTable *definitions)
{
    if (unit->host && !th_fortran_is_module(unit->host))
        return NULL;

    g_autofree char *module = unit->host ? th_fortran_module_name(unit->host) : NULL;
    g_autofree char *key = th_fortran_key(module, unit->name);
    return g_hash_table_lookup(definitions, key);
}

char *th_fortran_module_variable(const ThFortranUnit *unit, const char *name)
{
    const ThFortranSymbol *symbol = NULL;

    while (unit && !(symbol = g_hash_table_lookup(unit->symbols, name)))
        unit = unit->host;
    if (!symbol)
        return NULL;

    const char *used = strstr(symbol->attributes, "USE-ASSOC(");
    g_autofree char *module = used ? g_strndup(strchr(used, '(') + 1, strcspn(strchr(used, '(') + 1, ")."))
                              : th_fortran_is_module(unit) ? th_fortran_module_name(unit)
                                                           : NULL;
    return module ? g_strconcat(module, "/", symbol->name, NULL) : NULL;
}
