/* A build in progress, as its parts share it: build.c compiles, and link.c links. */
#pragma once

#include "compiler/definitions.h"
#include "compiler/workshop.h"

#define TH_LIBRARY_NAME "program.so"

typedef struct {
    const ThPlan *plan;
    const ThToolchain *toolchain;
    ThWorkshop *workshop;
    GString *log;
    bool may_omit, has_faults;
    bool *omits;

    GString *compile_flags, *objects; /* Quoted for a shell. */
    GPtrArray *library_flags;         /* Likewise, by library. */
    int n_objects;
    ThLanguage linker;
    bool has_overrides;
    GHashTable *definitions, *dependencies;
} ThBuilder;

/* Compiles generated code. */
bool th_builder_generate(ThBuilder *builder, ThLanguage language, const char *code, const char *object);

void th_builder_find_libraries(ThBuilder *builder);
bool th_builder_link(ThBuilder *builder);
