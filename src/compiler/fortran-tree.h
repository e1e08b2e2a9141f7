/* What gfortran writes of a source with -fdump-fortran-original. It has what DWARF lacks: intents, the
 * expressions of extents, which args are optional, generic names, and ALLOCATE statements. */
#pragma once

#include "compiler/statics.h"

#define TH_FORTRAN_TREE_FLAGS "-fdump-fortran-original >"

/* Each is the rest of a line of the dump. */
typedef struct {
    const char *name; /* Its own, if USE has renamed it. */
    const char *label, *type, *attributes, *array, *arguments, *result, *specifics;
} ThFortranSymbol;

typedef struct ThFortranUnit {
    const char *name;
    const struct ThFortranUnit *host;
    GHashTable *symbols;
    GPtrArray *allocations; /* What follows the word in each statement. */
} ThFortranUnit;

typedef struct {
    char **lines;
    GPtrArray *units; /* Each comes after its host. */
} ThFortranTree;

ThFortranTree *th_fortran_tree_new(const char *dump);
void th_fortran_tree_free(ThFortranTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThFortranTree, th_fortran_tree_free)

/* `attributes` is a pattern, such as "POINTER|ALLOCATABLE". The symbol may be NULL. */
bool th_fortran_has(const ThFortranSymbol *symbol, const char *attributes);
/* The unit's own symbol, which a host may hold for it; or NULL. */
const ThFortranSymbol *th_fortran_symbol_of(const ThFortranUnit *unit);
bool th_fortran_is_module(const ThFortranUnit *unit);
/* The module that a module or a submodule belongs to. */
char *th_fortran_module_name(const ThFortranUnit *unit);
/* The definition of a procedure that is external or in a module; or NULL. */
ThDefinition *th_fortran_definition(const ThFortranUnit *unit, GHashTable *definitions);
/* The static="…" of a variable that the unit names, if it is a module's; or NULL. */
char *th_fortran_module_variable(const ThFortranUnit *unit, const char *name);

/* fortran-facts.c. Adds what the tree knows to what DWARF has told of the same source. */
void th_note_fortran_facts(const ThFortranTree *tree, GHashTable *definitions, ThStatics *statics);
