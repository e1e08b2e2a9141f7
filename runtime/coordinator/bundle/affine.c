/* The arithmetic itself is th_evaluate()'s, at the first two repeats. This file decides for how long the line
 * through them holds. */
#include "coordinator/bundle/affine.h"

bool th_op_can_be_affine(ThOp op)
{
    return op <= TH_OP_SECTION || (op >= TH_OP_NEGATE && op <= TH_OP_MATH) || op == TH_OP_FLOOR ||
           op == TH_OP_CEIL || op >= TH_OP_ADD;
}

bool th_affine_keep_within(ThAffineEvaluator *evaluator, ThAffine affine, int64_t least, int64_t most)
{
    int64_t first = affine.value.integer;

    if (affine.value.kind != TH_VALUE_INTEGER || first < least || first > most)
        return false;
    uint64_t room = affine.slope > 0 ? (uint64_t)most - (uint64_t)first : (uint64_t)first - (uint64_t)least;
    if (affine.slope != 0)
        evaluator->repeats =
            (int64_t)MIN((uint64_t)evaluator->repeats - 1, room / (uint64_t)ABS(affine.slope)) + 1;
    return true;
}

static bool apply(const ThExpr *expr, ThValue left, ThValue right, ThValue *result)
{
    ThExpr operation = *expr;
    ThEvaluator evaluator = {0};

    operation.left = &(ThExpr){TH_OP_CONSTANT, .constant = left};
    operation.right = &(ThExpr){TH_OP_CONSTANT, .constant = right};
    bool is_known = th_evaluate(&evaluator, &operation, result) == TH_KNOWN;
    g_free(evaluator.error);
    return is_known;
}

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : greatest_common_divisor(b, a % b);
}

/* Division rounds towards zero, so its steps are even only on one side of that. */
static bool divides_evenly(ThAffineEvaluator *evaluator, ThAffine left, ThAffine right)
{
    int64_t divisor = right.value.integer;

    if (right.slope != 0 || divisor <= 0)
        return false;
    if (left.slope % divisor == 0)
        return th_affine_keep_within(evaluator, left, 0, TH_FARTHEST) ||
               th_affine_keep_within(evaluator, left, -TH_FARTHEST, 0);
    evaluator->period_factor = divisor / greatest_common_divisor(ABS(left.slope), divisor);
    return false;
}

static bool keeps_order(ThAffineEvaluator *evaluator, ThAffine left, ThAffine right, bool may_meet)
{
    ThAffine gap = {th_integer(left.value.integer - right.value.integer), left.slope - right.slope};
    int64_t side = gap.value.integer != 0 || !may_meet ? gap.value.integer : gap.slope;

    return th_affine_keep_within(evaluator, gap, side < 0 ? INT64_MIN : side > 0 && !may_meet,
                                 side > 0 ? INT64_MAX : -(side < 0 && !may_meet));
}

static bool stays_affine(ThAffineEvaluator *evaluator, ThOp op, ThAffine left, ThAffine right)
{
    if (!th_affine_keep_within(evaluator, left, -TH_FARTHEST, TH_FARTHEST) ||
        !th_affine_keep_within(evaluator, right, -TH_FARTHEST, TH_FARTHEST))
        return false;
    switch (op) {
    case TH_OP_NEGATE:
    case TH_OP_ADD:
    case TH_OP_SUBTRACT:
        return true;
    case TH_OP_MULTIPLY:
        return left.slope == 0 || right.slope == 0;
    case TH_OP_DIVIDE:
    case TH_OP_REMAINDER:
        return divides_evenly(evaluator, left, right);
    case TH_OP_ABS:
    case TH_OP_MIN:
    case TH_OP_MAX:
        return keeps_order(evaluator, left, right, true);
    default:
        return op >= TH_OP_EQUAL && keeps_order(evaluator, left, right, false);
    }
}

static ThValue second_value(ThAffine affine)
{
    return th_integer(affine.value.integer + affine.slope);
}

bool th_affine_evaluate(ThAffineEvaluator *evaluator, const ThExpr *expr, ThAffine *result)
{
    ThAffine left, right = {th_integer(0)};
    ThValue second;

    *result = (ThAffine){expr->op == TH_OP_CONSTANT ? expr->constant : right.value};
    if (expr->op <= TH_OP_REDUCE)
        return expr->op == TH_OP_CONSTANT || evaluator->read(evaluator, expr, result);
    if (!th_affine_evaluate(evaluator, expr->left, &left) ||
        (expr->op >= TH_OP_ADD && !th_affine_evaluate(evaluator, expr->right, &right)) ||
        !apply(expr, left.value, right.value, &result->value))
        return false;
    if (left.slope == 0 && right.slope == 0)
        return true;
    return stays_affine(evaluator, expr->op, left, right) && evaluator->repeats > 1 &&
           apply(expr, second_value(left), second_value(right), &second) &&
           th_affine_keep_within(evaluator, (ThAffine){second}, -TH_FARTHEST, TH_FARTHEST) &&
           th_affine_keep_within(evaluator, *result, -TH_FARTHEST, TH_FARTHEST) &&
           th_affine_keep_within(evaluator,
                                 *result = (ThAffine){result->value, second.integer - result->value.integer},
                                 -TH_FARTHEST, TH_FARTHEST);
}

bool th_affine_store(ThAffineEvaluator *evaluator, ThAffine *affine, ThType type)
{
    ThCell cell;

    if (affine->slope != 0)
        return type == TH_INT32
                   ? th_affine_keep_within(evaluator, *affine, INT32_MIN, INT32_MAX)
                   : type == TH_INT64 && th_affine_keep_within(evaluator, *affine, -TH_FARTHEST, TH_FARTHEST);
    if (!th_value_store(affine->value, type, &cell))
        return false;
    affine->value = th_value_load(type, &cell);
    return true;
}
