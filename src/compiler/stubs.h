/* The generated code through which a worker calls a program's routines. */
#pragma once

#include "compiler/definitions.h"

/* One C file, with a stub for each routine. Those of the routines that `omits` marks, if it is given, call
 * nothing. `definitions` may be NULL, and otherwise must have passed th_check_signature(). */
char *th_stubs_source(const ThPlan *plan, const bool *omits, GHashTable *definitions);

/* A module procedure is called through a Fortran subroutine that uses the module. That leaves it to the
 * compiler to find its symbol, build array descriptors and pass by value. The definition may be NULL, and
 * otherwise must have passed th_check_signature(). */
char *th_shim_source(const ThRoutine *routine, const ThDefinition *definition);

/* A routine gets a directory in place of an `out` array of files. */
static inline int th_passed_rank(const ThDeclaration *arg)
{
    return arg->type == TH_FILE && arg->intent == TH_INTENT_OUT ? 0 : arg->rank;
}

/* The linker's name for what the stub calls. */
char *th_routine_link_name(const ThRoutine *routine);

/* "float64 strip(int32 i, float64 x[] out)" */
char *th_routine_describe(const ThRoutine *routine);
