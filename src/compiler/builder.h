/* A build in progress, as its parts share it: build.c directs it, builder.c compiles, and link.c links. */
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
    unsigned languages;         /* A bit for each that has been compiled. */
    char **include_directories; /* On this machine. */
    bool has_overrides;
    GHashTable *definitions, *dependencies;
} ThBuilder;

/* It has its plan and its toolchain. `directory` is an empty one. */
void th_builder_start(ThBuilder *builder, const char *directory);
void th_builder_clear(ThBuilder *builder);

char *th_absolute_path(const char *path);
void th_describe_build_options(const ThPlan *plan, const ThToolchain *toolchain, GString *recipe);
/* The program's flags for the language, and then the host's. */
char **th_builder_flags(const ThBuilder *builder, ThLanguage language);

/* `flags` and `object` are quoted for a shell. */
bool th_builder_compile(ThBuilder *builder, ThLanguage language, const char *flags, const char *source,
                        const char *object);
/* Compiles generated code. */
bool th_builder_generate(ThBuilder *builder, ThLanguage language, const char *code, const char *object);

void th_builder_find_libraries(ThBuilder *builder);
bool th_builder_link(ThBuilder *builder);
