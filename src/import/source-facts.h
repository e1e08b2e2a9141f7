/* What the parts of an import share:
 *
 *   import.c    compiles each source, and asks GCC to write down what it finds
 *   modref.c    reads what its optimiser knows that each routine reads and writes
 *   fortran.c   declares routines from gfortran's tables of symbols, with bounds.c
 *   c.c         declares routines from the debugging information, and from the lowered code */
#pragma once

#include "compiler/builder.h"
#include "compiler/definitions.h"
#include "import/import.h"

/* One compiled source. */
typedef struct {
    ThImport *import;
    const ThElement *program;
    const char *name;
    GHashTable *definitions;
    char *effects; /* The dump of GCC's pass "modref". */
    char *code;    /* gfortran's symbols, or the GIMPLE of C. */
    ThBuilder *builder;
} ThSourceFacts;

typedef struct {
    bool is_read, is_written; /* Unless that is ruled out. */
    bool is_always_set;       /* Its first element is. */
} ThUse;

/* modref.c. The lines on the routine with that linker's name, or NULL. */
char *th_modref_of(const ThSourceFacts *facts, const char *link_name);
/* Both take NULL. */
bool th_modref_is_pure(const char *effects);
ThUse th_modref_use(const char *effects, int arg);

/* import.c. Returns NULL if the program has the routine already. */
ThElement *th_import_add_routine(ThSourceFacts *facts, const char *symbol, const char *module);
void th_import_add_arg(ThElement *routine, const char *name, const char *type, const char *shape,
                       ThIntent intent, bool guesses_shape, bool guesses_intent);
/* Returns false, for convenience. */
bool th_import_omit(ThSourceFacts *facts, const char *routine, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The language's name for an arg, which is its own unless that is reserved. */
char *th_arg_name(const char *name);
/* For an arg whose intent is not declared. It is marked as a guess unless the arg is only read. */
ThIntent th_guess_intent(ThUse use, bool is_array);

void th_import_fortran(ThSourceFacts *facts);
/* It needs only the import, the program and the name. */
bool th_import_python(ThSourceFacts *facts, GString *errors);
void th_import_c(ThSourceFacts *facts);

/* bounds.c. Takes a lower and an upper bound of gfortran's off `*text`, and returns the extent, or NULL if
 * the language cannot say it. `names` are those that it may use; the ones that it does are added to `used`.
 */
char *th_fortran_extent(const char **text, GHashTable *names, GHashTable *used);
