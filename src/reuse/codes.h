/* Finding all that can change each pure routine's results, on each host of a run. */
#pragma once

#include "coordinator/reuse/reuse.h"
#include "hosts/pool-model.h"
#include "reuse/ingredients.h"

/* One routine on one host. */
typedef struct {
    GPtrArray *ingredients;
    char *doubt; /* Why they may not be all, or NULL. */
} ThRecipe;

typedef struct {
    const ThPlan *plan;
    const ThProgramFiles *files;
    GHashTable *by_target; /* Arrays of recipes, which go by routine. Targets may share one. */
    GPtrArray *distinct;   /* It owns those. */
    int n_hosts;
    ThRecipe *recipes; /* By routine and then host, like the next. Their ingredients are NULL where it will
                          not run. */
    ThCode *codes;
    GPtrArray *watched; /* Of ThContents, as the options of reuse have them. */
    GHashTable *watched_paths;
    int64_t begun; /* In nanoseconds of the real time. */
} ThCodes;

/* This asks the hosts' shells, so it comes before the hosts start. */
ThCodes *th_codes_new(const ThDeployment *deployment, const ThRunOptions *options);
/* Once they have started. Each pure routine whose code is in doubt gets a warning. */
void th_codes_assign_to_hosts(ThCodes *codes, const ThPoolModel *pool, GString *warnings);
void th_codes_free(ThCodes *codes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThCodes, th_codes_free)

/* That of the first host which may run it; or NULL if it is not pure. */
const ThRecipe *th_codes_recipe(const ThCodes *codes, const ThRoutine *routine);

/* For a file or a directory of this machine that has gone into a recipe. */
void th_codes_watch(ThCodes *codes, const char *path);

/* Adds what the program's text says of the routine. */
void th_add_declared_ingredients(GPtrArray *ingredients, const ThRoutine *routine);

/* Returns what a script says, or NULL if it fails. A line `thence watch=PATH` names a file that it has read.
 * `shell` is NULL for this machine. */
char *th_codes_ask(ThCodes *codes, ThShell *shell, const char *script);

/* Each of these adds to one host's recipes, which go by routine, wherever they have ingredients.
 * surroundings.c asks about its shared libraries, its shell and what routines depend on; imports.c about its
 * Python. */
void th_add_surroundings(ThCodes *codes, ThTarget *target, ThRecipe *recipes);
void th_add_imports(ThCodes *codes, ThTarget *target, ThRecipe *recipes);
