/* The compilers that build for some hosts, and where they run. */
#pragma once

#include "plan/plan.h"
#include "remote/shell.h"

/* It owns none of its parts. */
typedef struct {
    const char *architecture;
    const char *compilers[TH_N_COMPILED_LANGUAGES]; /* Commands, which may have several words. */
    const char *flags[TH_N_COMPILED_LANGUAGES];     /* The user's, or NULL. */
    const char *sysroot;                            /* For an emulated host; otherwise NULL. */
    bool is_for_debugging;
    bool is_without_pvm; /* Of thence-host: it is to serve only a stream. */
    bool is_for_reuse;   /* The build is to note what each routine reaches. */

    /* For compilers on another machine; otherwise all NULL. */
    ThShell *shell;
    const char *cache;
    const char *identity; /* Their versions, and those of the libraries. */
} ThToolchain;

/* This machine's: with GCC, and with whatever CC, CFLAGS and their like say. */
ThToolchain th_native_toolchain(void);
ThToolchain th_own_toolchain(void);

/* The compiler, with the flags that every build for the architecture needs. */
char *th_toolchain_command(const ThToolchain *toolchain, ThLanguage language);

/* For a cache's recipe. It changes if a compiler does. */
void th_toolchain_describe(const ThToolchain *toolchain, GString *recipe);
