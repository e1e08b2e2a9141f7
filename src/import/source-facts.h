/* What the parts of an import share:
 *
 *   import.c       compiles each source, and asks GCC to write down what it finds
 *   modref.c       reads what its optimiser knows that each routine reads and writes
 *   fortran.c      declares routines from gfortran's tables of symbols, with bounds.c
 *   c.c            declares routines from the debugging information, and from the lowered code
 *   structures.c   declares an arg for each member of a structure
 *   static-data.c  adds the static args, once all the sources have been read
 *   wrapper.c      starts a wrapper for a routine that cannot be declared
 *   redeclare.c    brings a declaration up to date */
#pragma once

#include "compiler/builder.h"
#include "import/import.h"

typedef struct {
    ThImport *import;
    const ThElement *program;
    const ThImportOptions *options;
    GHashTable *found; /* Those of the options' names that some source defines. */
    ThBuilder *builder;

    /* Of the source in hand. Python's has only a name. */
    const char *name;
    GHashTable *definitions;
    char *effects; /* The dump of GCC's pass "modref". */
    char *code;    /* gfortran's tree, or the GIMPLE of C. */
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

/* import.c. The name may be NULL. */
bool th_import_wants(ThSourceFacts *facts, const char *name);
const ThElement *th_find_imported(const ThElement *program, const char *symbol, const char *module);
/* Returns NULL if the program has the routine already. */
ThElement *th_import_add_routine(ThSourceFacts *facts, const char *symbol, const char *module);
ThElement *th_import_add_arg(ThElement *routine, const char *name, const char *type, const char *shape,
                             ThIntent intent);
void th_mark_guess(ThElement *arg, const char *attribute, bool is_guess);
/* Returns false, for convenience. */
bool th_import_omit(ThSourceFacts *facts, const char *routine, const char *format, ...) G_GNUC_PRINTF(3, 4);
/* The language's name for an arg, which is its own unless that is reserved. */
char *th_arg_name(const char *name);
/* For an arg whose intent is not declared. It is marked as a guess unless the arg is only read. */
ThIntent th_guess_intent(ThUse use, bool is_array);

void th_import_fortran(ThSourceFacts *facts);
bool th_import_python(ThSourceFacts *facts, GString *errors);
void th_import_c(ThSourceFacts *facts);

/* structures.c. What the args for a structure's members have in common. */
typedef struct {
    const char *name, *shape;
    ThIntent intent;
    bool is_fortran, is_result, is_optional, is_allocatable;
    bool guesses_shape, guesses_intent;
} ThMembers;

void th_import_add_members(ThElement *routine, const ThDefinedType *structure, const ThMembers *members);
/* For text that is written. A length of 0 is not known, and is guessed. */
void th_import_set_length(ThElement *arg, size_t length);

/* static-data.c. The first returns the name of the routine's arg for a scalar that a bound names. */
const char *th_import_static_bound(ThSourceFacts *facts, ThElement *routine, const ThStatic *variable);
void th_import_static_data(ThSourceFacts *facts);

/* wrapper.c. The first leaves a routine out for one of its args or, with NULL, for its result; it returns
 * false. */
bool th_import_omit_for_type(ThSourceFacts *facts, const char *routine, const char *arg, const char *type,
                             const char *fault);
void th_wrap_c(ThSourceFacts *facts, const char *name, const ThDefinition *definition);
void th_wrap_fortran(ThSourceFacts *facts, const char *name, const char *module,
                     const ThDefinition *definition);

/* bounds.c. Gives the language's name for a variable in a bound, such as "model:n", and its rank; or returns
 * NULL if a bound may not name it. */
typedef char *ThBoundNamer(const char *name, int *rank, void *data);
/* The first takes a lower and an upper bound of gfortran's off `*text`, and returns the extent. Both return
 * NULL if the language cannot say it. */
char *th_fortran_extent(const char **text, ThBoundNamer *namer, void *data);
char *th_fortran_bound(const char *text, ThBoundNamer *namer, void *data);
