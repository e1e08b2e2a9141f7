/* A walk through some runs of a nest, which writes their template. It evaluates all that the unfolder would,
 * but for all the repeats at once. Whatever returns false has met an error, or what cannot be bundled. Each
 * function that takes a phase returns the one after its last, or TH_WALK_FAILED. */
#pragma once

#include "coordinator/bundle/template.h"

#define TH_WALK_FAILED (-1)
#define TH_MOST_ENTRIES 16384

/* Where a section lies in one of the template's arrays. */
typedef struct {
    const ThDeclaration *array; /* NULL if there is no section. */
    unsigned slices;
    ThFootprint footprint;
} ThWalkedSection;

/* The nest's own graph, or one call of another. */
typedef struct {
    ThAffine indices[TH_MAX_BLOCK_DEPTH + 1];
    /* By depth, and then by slot: the value of a variable or, if that is computed, its subscript in its
     * array. */
    ThAffine *locals[TH_MAX_BLOCK_DEPTH + 1];
    /* For a call, by arg; or else NULL. */
    const ThAffine *parameters;
    const ThWalkedSection *windows;
    GArray *footprints; /* Those of a call are in its own args, and matter only to races within it. */
} ThWalkedGraph;

typedef struct {
    ThAffineEvaluator evaluator;
    const ThRuns *runs;
    ThTemplate *template;
    ThAffine ordinal; /* Of the run in hand. */
    ThWalkedGraph *graph;
    int n_bodies;
} ThWalk;

/* walk-sections.c. The evaluator's reader. */
bool th_walk_read(ThAffineEvaluator *evaluator, const ThExpr *leaf, ThAffine *result);
/* The expression may be NULL. */
bool th_walk_integer(ThWalk *walk, const ThExpr *expr, int64_t otherwise, ThAffine *result);
/* Also notes its footprint. */
bool th_walk_locate(ThWalk *walk, const ThSection *section, ThWalkedSection *location);
ThView th_walked_shape(const ThWalkedSection *location);
bool th_walk_keep_apart(ThWalk *walk, const ThWalkedSection *a, const ThWalkedSection *b);
/* Returns the place of its array among the template's. The flags are ThArgumentFlags. */
guint th_walk_use(ThWalk *walk, const ThWalkedSection *location, unsigned flags);
/* A variable of the nest's is an array, with a *cell* for each run of its body. */
ThAffine th_walk_add_cell(ThWalk *walk, const ThDeclaration *variable);
ThWalkedSection th_locate_cell(const ThDeclaration *variable, ThAffine cell);

/* walk-entries.c. The value of a store may be NULL, for 0. */
int th_walk_store(ThWalk *walk, const ThWalkedSection *target, const ThExpr *value, int phase);
int th_walk_fold(ThWalk *walk, const ThWalkedSection *target, const ThWalkedSection *parts,
                 ThReduction reduction, int phase);
int th_walk_test(ThWalk *walk, const ThExpr *test, int phase);
int th_walk_call(ThWalk *walk, const ThStep *step, int phase);
/* For a call of a graph. Both arrays go by arg. */
bool th_walk_arguments(ThWalk *walk, const ThStep *step, ThAffine *scalars, ThWalkedSection *sections);

/* walk-blocks.c. `first` is the block's first footprint, `start` its first phase, and `end` the phase after
 * its earlier runs. */
int th_walk_run(ThWalk *walk, const ThStep *block, ThAffine index, guint first, int start, int end);
