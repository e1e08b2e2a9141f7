/* Building a program's sources and stubs into the library that workers load. */
#pragma once

#include "compiler/cache.h"
#include "compiler/toolchain.h"

typedef struct {
    ThBuiltFile *library; /* On this machine. NULL for a program with nothing to build. */
    bool *omits;          /* By routine. */
    char *remarks;        /* What the compilers said, and why routines are omitted. */
    char *warnings;       /* For every run; see hazards.h. NULL with no library. */
    bool has_omissions;
    bool has_faults; /* Some are omitted for a fault, and not because they have no source here. */
} ThBuild;

/* Builds only if something has changed. With `may_omit`, a routine that cannot be built is left out. */
ThBuild *th_build(const ThPlan *plan, const ThToolchain *toolchain, bool may_omit, GError **error);
void th_build_free(ThBuild *build);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThBuild, th_build_free)

/* host-program.c. Builds thence-host, for a host that has none. */
ThBuiltFile *th_build_host_program(const ThToolchain *toolchain, GError **error);
