/* Building a program's sources and stubs into the library that workers load. */
#pragma once

#include "compiler/cache.h"
#include "coordinator/plan.h"

/* Builds only if something has changed. `library` is NULL for a program with nothing to build. What the
 * compilers say of a build that succeeds is appended to `remarks`. */
bool th_build(const ThPlan *plan, ThBuiltLibrary **library, GString *remarks, GError **error);
