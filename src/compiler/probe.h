/* Asking a compiler what it is, and where it looks for included files. */
#pragma once

#include "compiler/build-dir.h"

typedef enum { TH_COMPILER_OTHER, TH_COMPILER_GCC, TH_COMPILER_CLANG } ThCompilerFamily;

typedef struct {
    ThCompilerFamily family;
    char **directories; /* With those that do not exist yet. */
} ThCompilerFacts;

/* `command` has the compiler and its flags, quoted for a shell. */
ThCompilerFacts th_probe_compiler(ThBuildDir *build_dir, const char *command, ThLanguage language);

/* What a link needs before its inputs, with a space first; it may be empty. Clang is made to use GCC's
 * sanitizers, since one process cannot have both and gfortran's are GCC's. */
const char *th_sanitizer_link_flags(const ThToolchain *toolchain, ThCompilerFamily family);
