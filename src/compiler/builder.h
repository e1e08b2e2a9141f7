/* A build in progress, as its parts share it: build.c directs it, builder.c runs the compilers, source.c
 * builds and examines one source, link.c links, and hazards.c notes what is to be warned of. */
#pragma once

#include "compiler/definitions.h"
#include "compiler/probe.h"
#include "compiler/statics.h"
#include "effects/effects.h"

#define TH_LIBRARY_NAME "program.so"

typedef struct ThLinkage ThLinkage;
typedef struct ThReach ThReach;

/* What Fortran adds to an external name. The second underscore is for one that has an underscore already. */
typedef enum { TH_ONE_UNDERSCORE, TH_NO_UNDERSCORE, TH_SECOND_UNDERSCORE } ThUnderscoring;

typedef struct {
    const ThPlan *plan;
    const ThToolchain *toolchain;
    ThBuildDir *build_dir;
    GString *log;
    bool may_omit, has_faults;
    ThReach *reach; /* NULL until it has a source. */
    bool *omits;

    GString *compile_flags, *objects; /* Quoted for a shell. */
    GPtrArray *library_flags;         /* Likewise, by library. */
    int n_objects;
    unsigned languages;         /* A bit for each that has been compiled. */
    char **include_directories; /* On this machine. */
    bool has_overrides;
    ThCompilerFacts
        compilers[TH_N_COMPILED_LANGUAGES]; /* Their `directories` are NULL until they are asked. */
    GHashTable *definitions, *dependencies;
    GHashTable *functions; /* The names of all that the sources define, with a definition or without. */
    ThStatics *statics;
    GHashTable *exports; /* From a local ThStatic to the global name that it has been given. */
    ThUnderscoring underscoring;
    GPtrArray *linkages; /* By routine; NULL for one that has no stub. */
    ThGimple *gimple;
    ThAnalyser *analyser;
    const ThSource *undescribed, *unexamined; /* The first that has given no definitions, and no GIMPLE. */
} ThBuilder;

/* It has its plan and its toolchain. `directory` is an empty one. */
void th_builder_start(ThBuilder *builder, const char *directory);
void th_builder_clear(ThBuilder *builder);

char *th_absolute_path(const char *path);
void th_describe_build_options(const ThPlan *plan, const ThToolchain *toolchain, GString *recipe);
/* The program's flags for the language, and then the host's. */
char **th_builder_flags(const ThBuilder *builder, ThLanguage language);

const ThCompilerFacts *th_builder_compiler(ThBuilder *builder, ThLanguage language);
/* Takes over a set of paths, as the compilers' host has them. */
void th_builder_depend_on(ThBuilder *builder, GHashTable *paths);

static inline GHashTable *th_path_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

/* `flags` and `object` are quoted for a shell. */
bool th_builder_compile(ThBuilder *builder, ThLanguage language, const char *flags, const char *source,
                        const char *object);
/* Compiles generated code. */
bool th_builder_generate(ThBuilder *builder, ThLanguage language, const char *code, const char *object);

/* Runs objcopy on it. */
bool th_builder_edit_object(ThBuilder *builder, const char *options, const char *object);
/* Returns false, with a line in the log, if Fortran's flags ask for calls that Thence cannot make. */
bool th_builder_read_conventions(ThBuilder *builder);
/* For when all the sources have been examined. */
ThAnalyser *th_builder_analyser(ThBuilder *builder);

/* module-order.c. The sources, in an order in which they can be compiled. */
GPtrArray *th_order_sources(const ThSource *sources, int count);

/* With a space before it. */
char *th_builder_next_object(ThBuilder *builder);
/* source.c. Adds what it defines to `definitions`. */
bool th_builder_add_source(ThBuilder *builder, const ThSource *source, GHashTable *definitions);
/* Compiles it without optimisation, to read its GIMPLE, its static data and its definitions. Returns
 * gfortran's tree for it, which may be empty. */
char *th_builder_examine(ThBuilder *builder, const ThSource *source, const char *path,
                         GHashTable *definitions);

void th_builder_find_libraries(ThBuilder *builder);
bool th_builder_link(ThBuilder *builder);
