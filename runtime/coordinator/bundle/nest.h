/* A *nest* is a fan or a loop with all that is inside it. Only a *regular* one can be bundled: its calls are
 * of pure, compiled routines on numbers, and nothing that they compute decides a subscript or a range, or
 * goes into arithmetic. */
#pragma once

#include "plan/plan.h"

/* Of a body in a regular nest. */
#define TH_MOST_NEST_STEPS 64
#define TH_MOST_NEST_VARIABLES 32

typedef struct {
    const ThStep *block;
    GPtrArray *calls;    /* Its steps of that kind. */
    GHashTable *written; /* The declarations of the variables that it writes. */
} ThNest;

/* Returns NULL unless the block's is regular. */
ThNest *th_nest_new(const ThStep *block);
void th_nest_free(ThNest *nest);

/* Whether the variable is one that each run of some body in it has for itself. */
static inline bool th_nest_declares(const ThNest *nest, const ThDeclaration *variable)
{
    return variable->depth > nest->block->owner->depth;
}

/* Whether a call's scalar arg is an element that goes to it as it is. */
bool th_nest_passes_element(const ThNest *nest, const ThDeclaration *arg, const ThExpr *argument);
/* Whether it is an element or a reduction of what the nest writes. A loop's test may compare such a one with
 * a value. */
bool th_nest_computes(const ThNest *nest, const ThExpr *expr);
