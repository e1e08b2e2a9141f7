/* A program's args, as --set, --in and --out bind them. */
#pragma once

#include "cli/destinations.h"
#include "plan/packed-call.h"

/* Each list may be NULL, and must outlive the bindings. */
typedef struct {
    char **values, **inputs, **outputs; /* NAME=VALUE or NAME=FILE */
    char **tables;
    char *results;
    bool takes_missing;
    bool digests_files; /* So that a checkpoint can know them again. */
} ThBindingOptions;

/* Each array goes by arg. */
typedef struct {
    const ThPlan *plan;
    const ThBindingOptions *options;
    ThValue *parameters;
    ThArray **inputs; /* A parameter has one too. */
    ThDestinations destinations;
    const char **origins; /* What gave the arg its value: an option, or the file that gave it as an extent. */
    GPtrArray *setups;    /* Of ThPackedCall, as the plan lists them. */
} ThBindings;

ThBindings *th_bind(const ThPlan *plan, const ThBindingOptions *options, GError **error);
void th_bindings_free(ThBindings *bindings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThBindings, th_bindings_free)

/* setups.c. The inputs must be bound. */
bool th_bind_setups(ThBindings *bindings, GError **error);
