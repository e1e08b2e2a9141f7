/* The arithmetic of expressions. Where an expression reads an index or a variable is up to the caller. */
#pragma once

#include "plan/plan.h"

/* In order of precedence: an operation has the worse of its operands' outcomes. */
typedef enum {
    TH_KNOWN,
    TH_LATER,   /* It is known what will be read, but not all of it exists yet. */
    TH_BLOCKED, /* What will be read depends on a value that does not exist yet. */
    TH_FAILED,
} ThOutcome;

typedef struct ThEvaluator ThEvaluator;

struct ThEvaluator {
    /* Reads the leaves from TH_OP_INDEX to TH_OP_REDUCE. If NULL, these are all TH_LATER. */
    ThOutcome (*read)(ThEvaluator *evaluator, const ThExpr *leaf, ThValue *value);
    const ThValue *parameters; /* Likewise. */
    char *error;               /* Set with TH_FAILED, for the caller to free. */
    const int64_t *indices;    /* By depth: the first `n_indices`, which may be had without `read`. */
    int n_indices;
};

ThOutcome th_evaluate(ThEvaluator *evaluator, const ThExpr *expr, ThValue *value);
ThOutcome th_evaluate_integer(ThEvaluator *evaluator, const ThExpr *expr, int64_t *integer);
ThOutcome th_evaluate_test(ThEvaluator *evaluator, const ThExpr *expr, bool *truth);
/* Also applies the rules for storing in `type`. */
ThOutcome th_evaluate_cell(ThEvaluator *evaluator, const ThExpr *expr, ThType type, ThCell *cell);
/* It leaves alone the extents that are `*`, and those that already exceed a `>=`. */
ThOutcome th_evaluate_shape(ThEvaluator *evaluator, const ThDeclaration *declaration, int64_t *extents);

/* Returns -1 unless it is a constant. */
int64_t th_constant_extent(const ThDeclaration *declaration, int d);

ThOutcome th_evaluator_fail(ThEvaluator *evaluator, const char *format, ...) G_GNUC_PRINTF(2, 3);
