/* Finding the files that a source was built from. Each function adds absolute paths to a set. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* From the rule that the compiler's -MD writes: the files that it read, and the places where a file of one
 * of their names would come first. `directories` are those that it searches. */
void th_add_rule_dependencies(GHashTable *paths, const char *rule, char **directories);
/* The files that one of the set asks about with __has_include, or has the assembler read. */
void th_add_probed_files(GHashTable *paths, char **directories);
/* From what the linker's --verbose says. */
void th_add_link_dependencies(GHashTable *paths, const char *log);
/* Those that flags name, such as a file of more flags or a linker's script. */
void th_add_flag_dependencies(GHashTable *paths, char **flags);
/* Fortran does not say which of them it reads. */
void th_add_module_files(GHashTable *paths, const char *directory);

/* gfortran lists what INCLUDE lines name only when it preprocesses, which would change plain Fortran. */
void th_add_fortran_includes(GHashTable *paths, const char *source, char **directories);

/* For a compiler on another machine: all that the source names in an include, under any condition, and that
 * lies beside the file naming it or in one of `directories`. Paths at which there is no file yet are added
 * too. */
void th_add_possible_includes(GHashTable *paths, const char *source, char **directories);
/* Those that the environment adds to the compiler's own. */
char **th_include_directories(void);
