/* A program's args, as --set, --in and --out bind them. */
#pragma once

#include "arrays/output-file.h"
#include "plan/packed-call.h"

/* Each array goes by arg. */
typedef struct {
    const ThPlan *plan;
    ThValue *parameters;
    ThArray **inputs;
    ThOutputFile **outputs;
    const char **origins; /* What gave the arg its value: an option, or the file that gave it as an extent. */
    GPtrArray *setups;    /* Of ThPackedCall, as the plan lists them. */
} ThBindings;

/* Each list holds NAME=VALUE or NAME=FILE, may be NULL, and must outlive the result. */
ThBindings *th_bind(const ThPlan *plan, char **values, char **inputs, char **outputs, GError **error);
void th_bindings_free(ThBindings *bindings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThBindings, th_bindings_free)

/* setups.c. The inputs must be bound. */
bool th_bind_setups(ThBindings *bindings, GError **error);
