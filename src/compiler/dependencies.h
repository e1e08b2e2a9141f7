/* Finding the files that a source was built from. Each function adds absolute paths to a set. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* From the rule that the compiler's -MD writes. */
void th_add_rule_dependencies(GHashTable *paths, const char *rule);

/* gfortran lists what INCLUDE lines name only when it preprocesses, which would change plain Fortran. */
void th_add_fortran_includes(GHashTable *paths, const char *source);
