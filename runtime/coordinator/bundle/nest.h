/* A *nest* is a fan or a loop with all that is inside it, and the graphs that it calls. Only a *regular* one
 * can be bundled: its calls are of pure, compiled routines on numbers, and nothing that they compute decides
 * a subscript or a range. */
#pragma once

#include "plan/plan.h"
#include "protocol/bundle.h"

/* Of a body in a regular nest. */
#define TH_MOST_NEST_STEPS 64
#define TH_MOST_NEST_VARIABLES 32
/* Of graphs that call graphs. It ends a recursion too. */
#define TH_MOST_NEST_GRAPH_DEPTH 4

typedef struct {
    const ThStep *block;
    GPtrArray *calls;     /* Its steps of that kind. */
    GHashTable *declared; /* The variables that each run of some body in it has for itself. */
    GHashTable *computed; /* Those whose values cannot be had before its calls are made. */
} ThNest;

/* Returns NULL unless the block's is regular. */
ThNest *th_nest_new(const ThStep *block);
void th_nest_free(ThNest *nest);

static inline bool th_nest_declares(const ThNest *nest, const ThDeclaration *variable)
{
    return g_hash_table_contains(nest->declared, variable);
}

static inline bool th_nest_computes(const ThNest *nest, const ThDeclaration *variable)
{
    return g_hash_table_contains(nest->computed, variable);
}

/* Whether its value can be had before any of the nest's calls is made. It may be NULL. */
bool th_nest_foresees(const ThNest *nest, const ThExpr *expr);
/* Whether it is an element that can be taken, as it is, for a value of that type. */
bool th_nest_passes_element(const ThNest *nest, ThType type, const ThExpr *expr);
/* Whether it is an element or a reduction of what the nest computes, which a loop's test may compare. */
bool th_nest_can_compare(const ThNest *nest, const ThExpr *expr);
/* The operation of an expression that a worker can do, or TH_N_ARITHMETIC. */
ThArithmetic th_arithmetic_of(const ThExpr *expr);
