/* Finding the files that a source was built from. Each function adds absolute paths to a set. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* From the rule that the compiler's -MD writes. */
void th_add_rule_dependencies(GHashTable *paths, const char *rule);

/* gfortran lists what INCLUDE lines name only when it preprocesses, which would change plain Fortran. */
void th_add_fortran_includes(GHashTable *paths, const char *source, char **directories);

/* For a compiler on another machine: all that the source names in an include, under any condition, and that
 * lies beside the file naming it or in one of `directories`. Paths at which there is no file yet are added
 * too. */
void th_add_possible_includes(GHashTable *paths, const char *source, char **directories);
/* Those that the environment adds to the compiler's own. */
char **th_include_directories(void);
