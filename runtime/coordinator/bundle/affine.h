/* Evaluating an expression for many repeats at once. Its value at repeat k is its first value plus k times
 * its *slope*. Where that would cease to be true, as when a `min` changes sides, the number of repeats is cut
 * down. */
#pragma once

#include "plan/evaluate.h"

/* What has a slope stays within this, so that two of them can be added, and a float64 holds it exactly. */
#define TH_FARTHEST (INT64_C(1) << 52)

typedef struct {
    ThValue value;
    int64_t slope; /* Only an integer has one. */
} ThAffine;

typedef struct ThAffineEvaluator ThAffineEvaluator;

/* Whatever returns false here has met an error, or what is not affine. */
struct ThAffineEvaluator {
    bool (*read)(ThAffineEvaluator *evaluator, const ThExpr *leaf, ThAffine *result);
    int64_t repeats;
    int64_t period_factor; /* A division has failed, but would not with repeats that were so many times as
                              long; or 0. */
};

/* Whether the operator is one that can be evaluated so. */
bool th_op_can_be_affine(ThOp op);

bool th_affine_evaluate(ThAffineEvaluator *evaluator, const ThExpr *expr, ThAffine *result);
/* Makes it what it would be after being stored in that type. */
bool th_affine_store(ThAffineEvaluator *evaluator, ThAffine *affine, ThType type);
/* For an integer. Both bounds are inclusive. */
bool th_affine_keep_within(ThAffineEvaluator *evaluator, ThAffine affine, int64_t least, int64_t most);
