/* The generated code through which a worker calls a program's routines. */
#pragma once

#include "compiler/linkage.h"

/* One C file, with a stub for each routine. Those of the routines that have no linkage, and of those that
 * `omits` marks if it is given, call nothing. */
char *th_stubs_source(const ThPlan *plan, const bool *omits, const GPtrArray *linkages);
const char *th_c_type(ThType type);

/* binding-stubs.c. The stub of a routine that has blocks. It has the binder call thence_call_N_(). */
void th_declare_binder(GString *code);
void th_append_binding_stub(GString *code, const ThLinkage *linkage);
/* For a build's recipe: all that the blocks are made from, apart from the sources. */
void th_describe_bindings(GString *recipe, const ThRoutine *routine);

/* shims.c. A Fortran subroutine that uses a module, and calls its procedure. */
char *th_shim_source(const ThLinkage *linkage);
/* Whether the stub passes it to the shim. */
bool th_shim_takes(const ThLinkedParameter *parameter);
