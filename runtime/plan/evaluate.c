/* The operators and functions of expressions, with their checks for overflow and NaN. */
#include "plan/evaluate.h"

#include "base/array.h"

#include <glib/gi18n.h>

ThOutcome th_evaluator_fail(ThEvaluator *evaluator, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_free(evaluator->error);
    evaluator->error = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return TH_FAILED;
}

static ThOutcome overflow(ThEvaluator *evaluator)
{
    return th_evaluator_fail(evaluator, _("integer overflow"));
}

static double real_of(ThValue value)
{
    return value.kind == TH_VALUE_REAL ? value.real : (double)value.integer;
}

static bool truth_of(ThValue value)
{
    return value.kind == TH_VALUE_REAL ? value.real != 0 : value.integer != 0;
}

static ThOutcome evaluate_number(ThEvaluator *evaluator, const ThExpr *expr, ThValue *value)
{
    ThOutcome outcome = th_evaluate(evaluator, expr, value);

    if (outcome == TH_KNOWN && value->kind == TH_VALUE_LARGE)
        return th_evaluator_fail(evaluator,
                                 _("integer overflow: %ju is past int64, so it can only be passed or copied"),
                                 (uintmax_t)value->large);
    return outcome;
}

static ThOutcome round_to_integer(ThEvaluator *evaluator, double rounded, ThValue *result)
{
    if (isnan(rounded))
        return th_evaluator_fail(evaluator, _("NaN cannot be rounded to an integer"));
    if (rounded < -0x1p63 || rounded >= 0x1p63)
        return overflow(evaluator);
    *result = th_integer((int64_t)rounded);
    return TH_KNOWN;
}

static const char *initial_of(const char *string)
{
    char letter[] = {g_ascii_toupper(string[0]), '\0'};
    return th_intern_string(letter)->text;
}

static ThOutcome apply_unary(ThEvaluator *evaluator, const ThExpr *expr, ThValue *value)
{
    ThOp op = expr->op;
    bool is_real = value->kind == TH_VALUE_REAL;

    if (op == TH_OP_NOT) {
        *value = th_integer(!truth_of(*value));
    } else if (op == TH_OP_INITIAL) {
        value->string = initial_of(value->string);
    } else if (op == TH_OP_NAME) {
        *value = (ThValue){TH_VALUE_STRING, .string = th_intern_string(value->file->text)->text};
    } else if (op == TH_OP_MATH) {
        *value = th_real(expr->function(real_of(*value)));
    } else if (op == TH_OP_FLOOR || op == TH_OP_CEIL) {
        if (is_real)
            return round_to_integer(evaluator, (op == TH_OP_FLOOR ? floor : ceil)(value->real), value);
    } else if (is_real) {
        value->real = op == TH_OP_ABS ? fabs(value->real) : -value->real;
    } else if (op == TH_OP_NEGATE || value->integer < 0) {
        if (value->integer == INT64_MIN)
            return overflow(evaluator);
        value->integer = -value->integer;
    }
    return TH_KNOWN;
}

static ThOutcome integer_power(ThEvaluator *evaluator, int64_t base, int64_t exponent, int64_t *result)
{
    if (exponent < 0)
        return th_evaluator_fail(evaluator, _("pow of two integers has a negative exponent"));
    for (*result = 1; exponent > 0; exponent /= 2) {
        if ((exponent % 2 && __builtin_mul_overflow(*result, base, result)) ||
            (exponent > 1 && __builtin_mul_overflow(base, base, &base)))
            return overflow(evaluator);
    }
    return TH_KNOWN;
}

static ThOutcome integer_divide(ThEvaluator *evaluator, ThOp op, int64_t a, int64_t b, int64_t *result)
{
    if (b == 0)
        return th_evaluator_fail(evaluator, _("division by zero"));
    if (op == TH_OP_REMAINDER)
        *result = b == -1 ? 0 : a % b;
    else if (a == INT64_MIN && b == -1)
        return overflow(evaluator);
    else
        *result = a / b;
    return TH_KNOWN;
}

/* `order` is negative, zero or positive, as from strcmp(). */
static bool comparison_holds(ThOp op, int order)
{
    switch (op) {
    case TH_OP_EQUAL:
        return order == 0;
    case TH_OP_NOT_EQUAL:
        return order != 0;
    case TH_OP_LESS:
        return order < 0;
    case TH_OP_LESS_OR_EQUAL:
        return order <= 0;
    case TH_OP_GREATER:
        return order > 0;
    default:
        return order >= 0;
    }
}

static inline ThOutcome apply_to_integers(ThEvaluator *evaluator, ThOp op, int64_t a, int64_t b,
                                          int64_t *result)
{
    switch (op) {
    case TH_OP_ADD:
        return __builtin_add_overflow(a, b, result) ? overflow(evaluator) : TH_KNOWN;
    case TH_OP_SUBTRACT:
        return __builtin_sub_overflow(a, b, result) ? overflow(evaluator) : TH_KNOWN;
    case TH_OP_MULTIPLY:
        return __builtin_mul_overflow(a, b, result) ? overflow(evaluator) : TH_KNOWN;
    case TH_OP_DIVIDE:
    case TH_OP_REMAINDER:
        return integer_divide(evaluator, op, a, b, result);
    case TH_OP_POW:
        return integer_power(evaluator, a, b, result);
    case TH_OP_MIN:
    case TH_OP_MAX:
        *result = (a < b) == (op == TH_OP_MIN) ? a : b;
        return TH_KNOWN;
    default:
        *result = comparison_holds(op, (a > b) - (a < b));
        return TH_KNOWN;
    }
}

static double real_arithmetic(ThOp op, double a, double b)
{
    switch (op) {
    case TH_OP_ADD:
        return a + b;
    case TH_OP_SUBTRACT:
        return a - b;
    case TH_OP_MULTIPLY:
        return a * b;
    case TH_OP_DIVIDE:
        return a / b;
    case TH_OP_REMAINDER:
        return fmod(a, b);
    case TH_OP_POW:
        return pow(a, b);
    case TH_OP_ATAN2:
        return atan2(a, b);
    case TH_OP_MIN:
        return th_real_min(a, b);
    default:
        return th_real_max(a, b);
    }
}

static ThOutcome apply_to_reals(ThEvaluator *evaluator, ThOp op, double a, double b, ThValue *result)
{
    if (op < TH_OP_EQUAL)
        *result = th_real(real_arithmetic(op, a, b));
    else if (!isunordered(a, b))
        *result = th_integer(comparison_holds(op, (a > b) - (a < b)));
    else if (op == TH_OP_EQUAL || op == TH_OP_NOT_EQUAL)
        *result = th_integer(op == TH_OP_NOT_EQUAL);
    else
        return th_evaluator_fail(evaluator, _("a NaN is compared; has the computation diverged?"));
    return TH_KNOWN;
}

static ThOutcome evaluate_logic(ThEvaluator *evaluator, const ThExpr *expr, ThValue *value)
{
    bool truth = false;
    ThOutcome outcome = th_evaluate_test(evaluator, expr->left, &truth);

    if (outcome != TH_KNOWN)
        return MAX(outcome, TH_BLOCKED);
    if (truth == (expr->op == TH_OP_AND))
        outcome = th_evaluate_test(evaluator, expr->right, &truth);
    *value = th_integer(truth);
    return outcome;
}

static ThOutcome evaluate_choice(ThEvaluator *evaluator, const ThExpr *expr, ThValue *value)
{
    bool truth = false;
    ThOutcome outcome = th_evaluate_test(evaluator, expr->left, &truth);

    if (outcome != TH_KNOWN)
        return MAX(outcome, TH_BLOCKED);
    return th_evaluate(evaluator, (truth ? expr->right : expr->right->right)->left, value);
}

/* The message is read whatever the test gives, so that what races does not depend on when that is known. */
static ThOutcome evaluate_assertion(ThEvaluator *evaluator, const ThExpr *expr, ThValue *value)
{
    bool truth = true;
    ThOutcome outcome = th_evaluate_test(evaluator, expr->left, &truth);
    g_autoptr(GString) message = outcome == TH_KNOWN && !truth ? g_string_new(NULL) : NULL;

    for (const ThExpr *list = expr->right; list && outcome <= TH_LATER; list = list->right) {
        ThOutcome item = th_evaluate(evaluator, list->left, value);
        outcome = MAX(outcome, item);
        if (message && item == TH_KNOWN)
            th_append_value(message, *value);
    }
    *value = th_integer(truth);
    if (outcome != TH_KNOWN || !message)
        return outcome;
    return th_evaluator_fail(evaluator, "%s",
                             message->len > 0 ? message->str : _("the assertion does not hold"));
}

static ThOutcome evaluate_format(ThEvaluator *evaluator, const ThExpr *expr, ThValue *value)
{
    ThOutcome outcome = th_evaluate(evaluator, expr->left, value);
    const char *pattern = outcome == TH_KNOWN ? value->string : "", *rest = pattern;
    g_autoptr(GString) text = g_string_new(NULL);
    bool has_too_few = false;

    for (const ThExpr *list = expr->right; list && outcome <= TH_LATER; list = list->right) {
        const char *gap = strstr(rest, "{}");
        ThOutcome item = th_evaluate(evaluator, list->left, value);
        outcome = MAX(outcome, item);
        has_too_few |= !gap;
        if (outcome != TH_KNOWN || !gap)
            continue;
        th_append_value(g_string_append_len(text, rest, gap - rest), *value);
        rest = gap + strlen("{}");
    }
    if (outcome == TH_KNOWN && (has_too_few || strstr(rest, "{}")))
        return th_evaluator_fail(evaluator, _("the format '%s' does not have one {} for each value"),
                                 pattern);
    if (outcome == TH_KNOWN)
        *value =
            (ThValue){TH_VALUE_STRING, .string = th_intern_string(g_string_append(text, rest)->str)->text};
    return outcome;
}

static ThOutcome rename_file(ThEvaluator *evaluator, const ThInterned *file, const char *name, ThValue *value)
{
    if (!th_is_file_name(name))
        return th_evaluator_fail(evaluator, _("'%s' cannot be the name of a file"), name);
    *value = (ThValue){TH_VALUE_FILE, .file = th_intern_renamed(file, name)};
    return TH_KNOWN;
}

static ThOutcome evaluate_binary(ThEvaluator *evaluator, const ThExpr *expr, ThValue *value)
{
    ThValue a, b;
    ThOutcome left = evaluate_number(evaluator, expr->left, &a);
    if (left > TH_LATER)
        return left;
    ThOutcome right = evaluate_number(evaluator, expr->right, &b);
    if (left != TH_KNOWN || right != TH_KNOWN)
        return MAX(left, right);

    if (expr->op == TH_OP_RENAME)
        return rename_file(evaluator, a.file, b.string, value);
    if (a.kind == TH_VALUE_STRING) {
        *value = th_integer(comparison_holds(expr->op, strcmp(a.string, b.string)));
        return TH_KNOWN;
    }
    if (a.kind == TH_VALUE_REAL || b.kind == TH_VALUE_REAL)
        return apply_to_reals(evaluator, expr->op, real_of(a), real_of(b), value);
    value->kind = TH_VALUE_INTEGER;
    return apply_to_integers(evaluator, expr->op, a.integer, b.integer, &value->integer);
}

ThOutcome th_evaluate(ThEvaluator *evaluator, const ThExpr *expr, ThValue *value)
{
    if (expr->op == TH_OP_CONSTANT) {
        *value = expr->constant;
        return TH_KNOWN;
    }
    if (expr->op == TH_OP_PARAMETER) {
        if (!evaluator->parameters)
            return TH_LATER;
        *value = evaluator->parameters[expr->slot];
        return TH_KNOWN;
    }
    if (expr->op <= TH_OP_REDUCE)
        return evaluator->read ? evaluator->read(evaluator, expr, value) : TH_LATER;
    if (expr->op <= TH_OP_CEIL) {
        ThOutcome outcome = evaluate_number(evaluator, expr->left, value);
        return outcome == TH_KNOWN ? apply_unary(evaluator, expr, value) : outcome;
    }
    if (expr->op <= TH_OP_ASSERT)
        return (expr->op == TH_OP_IF       ? evaluate_choice
                : expr->op == TH_OP_FORMAT ? evaluate_format
                                           : evaluate_assertion)(evaluator, expr, value);
    return (expr->op <= TH_OP_OR ? evaluate_logic : evaluate_binary)(evaluator, expr, value);
}

static ThOutcome reckon_operation(ThEvaluator *evaluator, const ThExpr *expr, int64_t *integer);

/* Most expressions are integer arithmetic on indices and parameters, and this is three times as quick at it.
 * It gives TH_LATER for any other. */
static inline ThOutcome reckon(ThEvaluator *evaluator, const ThExpr *expr, int64_t *integer)
{
    if (expr->op > TH_OP_INDEX)
        return expr->op >= TH_OP_ADD ? reckon_operation(evaluator, expr, integer) : TH_LATER;
    if (expr->op == TH_OP_INDEX && (unsigned)expr->slot < (unsigned)evaluator->n_indices) {
        *integer = evaluator->indices[expr->slot];
        return TH_KNOWN;
    }
    if (expr->op == TH_OP_INDEX || (expr->op == TH_OP_PARAMETER && !evaluator->parameters))
        return TH_LATER;

    const ThValue *value = expr->op == TH_OP_CONSTANT ? &expr->constant : &evaluator->parameters[expr->slot];
    *integer = value->integer;
    return value->kind == TH_VALUE_INTEGER ? TH_KNOWN : TH_LATER;
}

static ThOutcome reckon_operation(ThEvaluator *evaluator, const ThExpr *expr, int64_t *integer)
{
    int64_t a, b;
    ThOutcome outcome = reckon(evaluator, expr->left, &a);

    if (outcome == TH_KNOWN)
        outcome = reckon(evaluator, expr->right, &b);
    return outcome == TH_KNOWN ? apply_to_integers(evaluator, expr->op, a, b, integer) : outcome;
}

ThOutcome th_evaluate_integer(ThEvaluator *evaluator, const ThExpr *expr, int64_t *integer)
{
    ThValue value;
    ThOutcome outcome = reckon(evaluator, expr, &value.integer);

    if (outcome == TH_LATER)
        outcome = evaluate_number(evaluator, expr, &value);
    if (outcome == TH_KNOWN)
        *integer = value.integer;
    return outcome;
}

ThOutcome th_evaluate_test(ThEvaluator *evaluator, const ThExpr *expr, bool *truth)
{
    ThValue value;
    ThOutcome outcome = evaluate_number(evaluator, expr, &value);

    if (outcome == TH_KNOWN)
        *truth = truth_of(value);
    return outcome;
}

ThOutcome th_evaluate_cell(ThEvaluator *evaluator, const ThExpr *expr, ThType type, ThCell *cell)
{
    ThValue value = th_integer(0);
    ThOutcome outcome = reckon(evaluator, expr, &value.integer);

    if (outcome == TH_LATER)
        outcome = th_evaluate(evaluator, expr, &value);
    if (outcome == TH_KNOWN && type == TH_INT64 && value.kind == TH_VALUE_INTEGER) {
        cell->integer = value.integer;
        return TH_KNOWN;
    }
    if (outcome != TH_KNOWN || th_value_store(value, type, cell))
        return outcome;
    g_autofree char *refusal = th_value_refusal(value, type);
    return th_evaluator_fail(evaluator, "%s", refusal);
}

ThOutcome th_evaluate_shape(ThEvaluator *evaluator, const ThDeclaration *declaration, int64_t *extents)
{
    for (int d = 0; d < declaration->rank; d++) {
        if (!declaration->shape[d])
            continue;
        int64_t extent = 0;
        ThOutcome outcome = th_evaluate_integer(evaluator, declaration->shape[d], &extent);
        if (outcome != TH_KNOWN)
            return outcome;
        extents[d] = declaration->may_exceed >> d & 1 ? MAX(extents[d], extent) : extent;
        if (extents[d] < 0)
            return th_evaluator_fail(evaluator, _("'%s' has a negative extent, %jd"), declaration->name,
                                     (intmax_t)extents[d]);
    }
    if (th_array_bytes(declaration->type, declaration->rank, extents) >= 0)
        return TH_KNOWN;
    g_autofree char *shape = th_format_shape(declaration->rank, extents);
    return th_evaluator_fail(evaluator, _("'%s' is too large, with shape %s"), declaration->name, shape);
}

int64_t th_constant_extent(const ThDeclaration *declaration, int d)
{
    ThEvaluator evaluator = {0};
    int64_t extent = -1;

    if (declaration->shape[d] && th_evaluate_integer(&evaluator, declaration->shape[d], &extent) != TH_KNOWN)
        extent = -1;
    g_free(evaluator.error);
    return extent;
}
