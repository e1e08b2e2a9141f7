/* The built-in functions, and the checks of their args. */
#include "language/checker.h"

#include <glib/gi18n.h>

typedef struct Function Function;

struct Function {
    ThExpr *(*check)(ThChecker *checker, const ThSyntax *syntax, const Function *function);
    int fewest_args, most_args;
    const char *usage;
    ThOp op;
    double (*compute)(double);
};

static ThExpr *check_plain(ThChecker *checker, const ThSyntax *syntax, const Function *function)
{
    ThExpr *expr = th_check_operation(checker, syntax, function->op);

    if (expr)
        expr->function = function->compute;
    return expr;
}

static ThExpr *check_reduction(ThChecker *checker, const ThSyntax *syntax, const Function *function)
{
    const ThSyntax *operand = syntax->first;
    ThOp op = function->op;

    if (syntax->n_children > 1)
        return th_check_operation(checker, syntax, op);
    if (operand->kind != TH_SYNTAX_NAME)
        return th_reject(checker, operand, _("%s of one arg takes a section of a variable"), syntax->text);
    if (!checker->step || !th_names_variable(checker, operand->text))
        return th_check_number(checker, operand);

    ThExpr *expr = th_require_number(checker, operand, th_check_section(checker, operand, false));
    if (expr) {
        expr->op = TH_OP_REDUCE;
        expr->reduction = op == TH_OP_MIN ? TH_REDUCE_MIN : op == TH_OP_MAX ? TH_REDUCE_MAX : TH_REDUCE_SUM;
    }
    return expr;
}

static double same(double real)
{
    return real;
}

static ThExpr *as_real(ThChecker *checker, ThExpr *expr)
{
    if (expr->kind == TH_VALUE_REAL)
        return expr;
    ThExpr *real = th_new_operation(checker, TH_OP_MATH, expr, NULL);
    real->function = same;
    return real;
}

static ThExpr *check_atan2(ThChecker *checker, const ThSyntax *syntax, const Function *function)
{
    ThExpr *y = th_check_number(checker, syntax->first);
    ThExpr *x = th_check_number(checker, syntax->last);

    return y && x ? th_new_operation(checker, TH_OP_ATAN2, as_real(checker, y), x) : NULL;
}

static ThExpr *check_choice(ThChecker *checker, const ThSyntax *syntax, const Function *function)
{
    ThExpr *test = th_check_number(checker, syntax->first);
    ThExpr *yes = th_check_value(checker, syntax->first->next);
    ThExpr *no = th_check_value(checker, syntax->last);

    if (yes && no && (yes->kind != no->kind || th_kind_is_number(yes->kind))) {
        yes = th_require_number(checker, syntax->first->next, yes);
        no = th_require_number(checker, syntax->last, no);
    }
    if (!test || !yes || !no)
        return NULL;
    if (yes->kind != no->kind) {
        yes = as_real(checker, yes);
        no = as_real(checker, no);
    }
    ThExpr *branches =
        th_new_operation(checker, TH_OP_LIST, yes, th_new_operation(checker, TH_OP_LIST, no, NULL));
    ThExpr *choice = th_new_operation(checker, TH_OP_IF, test, branches);
    choice->kind = yes->kind;
    return choice;
}

static ThExpr *check_arg(ThChecker *checker, const ThSyntax *call, const ThSyntax *arg, ThType type)
{
    g_autofree char *what = g_strdup_printf(_("this arg of '%s'"), call->text);
    return th_check_stored(checker, arg, type, what);
}

static ThExpr *new_function(ThChecker *checker, ThOp op, ThValueKind kind, ThExpr *left, ThExpr *right)
{
    ThExpr *expr = left ? th_new_operation(checker, op, left, right) : NULL;

    if (expr)
        expr->kind = kind;
    return expr;
}

/* Of a string, or else of a file. */
static ThExpr *check_text_of(ThChecker *checker, const ThSyntax *syntax, const Function *function)
{
    ThExpr *operand =
        check_arg(checker, syntax, syntax->first, function->op == TH_OP_NAME ? TH_FILE : TH_STRING);
    return new_function(checker, function->op, TH_VALUE_STRING, operand, NULL);
}

static ThExpr *check_rename(ThChecker *checker, const ThSyntax *syntax, const Function *function)
{
    ThExpr *file = check_arg(checker, syntax, syntax->first, TH_FILE);
    ThExpr *name = check_arg(checker, syntax, syntax->last, TH_STRING);

    return new_function(checker, TH_OP_RENAME, TH_VALUE_FILE, name ? file : NULL, name);
}

static ThExpr *check_format(ThChecker *checker, const ThSyntax *syntax, const Function *function)
{
    ThExpr *pattern = check_arg(checker, syntax, syntax->first, TH_STRING);
    ThExpr *items = NULL, **end = &items;

    for (const ThSyntax *item = syntax->first->next; item; item = item->next) {
        ThExpr *value = th_check_value(checker, item);
        if (!value || (value->kind != TH_VALUE_STRING && !th_require_number(checker, item, value)))
            pattern = NULL;
        *end = th_new_operation(checker, TH_OP_LIST, value, NULL);
        end = &(*end)->right;
    }
    return new_function(checker, TH_OP_FORMAT, TH_VALUE_STRING, pattern, items);
}

static ThExpr *refuse_listing(ThChecker *checker, const ThSyntax *syntax, const Function *function)
{
    return th_reject(checker, syntax,
                     _("this is an array, so it can only be copied, as in parts = files(d)"));
}

static void refuse_keywords(ThChecker *checker, const ThSyntax *call)
{
    for (const ThSyntax *given = call->first; given; given = given->next) {
        if (given->keyword)
            th_report_error(checker->diagnostics, th_site_of(checker, given->keyword),
                            _("only a routine takes arguments by keyword; to compare, write '=='"));
    }
}

ThExpr *th_check_listing(ThChecker *checker, const ThSyntax *syntax)
{
    refuse_keywords(checker, syntax);
    if (syntax->n_children != 1)
        return th_reject(checker, syntax, _("files takes one directory, as in parts = files(d)"));
    return new_function(checker, TH_OP_FILES, TH_VALUE_FILE,
                        check_arg(checker, syntax, syntax->first, TH_FILE), NULL);
}

static ThExpr *check_extent(ThChecker *checker, const ThSyntax *syntax, const Function *function)
{
    ThExpr *extent = th_check_extent(checker, syntax->first);
    const ThSyntax *dimension = syntax->first->next;

    if (!extent || !dimension)
        return extent;
    int rank = extent->section->variable->rank;
    if (dimension->kind != TH_SYNTAX_NUMBER || dimension->number.kind != TH_VALUE_INTEGER ||
        (uint64_t)dimension->number.integer >= (uint64_t)rank)
        return th_reject(checker, dimension, _("the dimension of '%s' is a plain number, from 0 to %d"),
                         syntax->first->text, rank - 1);
    extent->dimension = (int)dimension->number.integer;
    return extent;
}

static ThExpr *refuse_assertion(ThChecker *checker, const ThSyntax *syntax, const Function *function)
{
    return th_reject(checker, syntax, _("an assertion must be a node's whole call"));
}

#define MATH(name) X(name, check_plain, 1, 1, "x", TH_OP_MATH, name)
#define FUNCTIONS                                                                                            \
    X(abs, check_plain, 1, 1, "x", TH_OP_ABS)                                                                \
    X(floor, check_plain, 1, 1, "x", TH_OP_FLOOR)                                                            \
    X(ceil, check_plain, 1, 1, "x", TH_OP_CEIL)                                                              \
    X(pow, check_plain, 2, 2, "x, y", TH_OP_POW)                                                             \
    X(atan2, check_atan2, 2, 2, "y, x")                                                                      \
    X(min, check_reduction, 1, G_MAXINT, "x, y", TH_OP_MIN)                                                  \
    X(max, check_reduction, 1, G_MAXINT, "x, y", TH_OP_MAX)                                                  \
    X(sum, check_reduction, 1, 1, "a", TH_OP_REDUCE)                                                         \
    X(if, check_choice, 3, 3, "i < n, x, y")                                                                 \
    X(extent, check_extent, 1, 2, "a, 0")                                                                    \
    X(initial, check_text_of, 1, 1, "option", TH_OP_INITIAL)                                                 \
    X(format, check_format, 1, G_MAXINT, "'run-{}.dat', i")                                                  \
    X(name, check_text_of, 1, 1, "f", TH_OP_NAME)                                                            \
    X(rename, check_rename, 2, 2, "f, 'new.txt'")                                                            \
    X(files, refuse_listing, 0, G_MAXINT, "")                                                                \
    X(assert, refuse_assertion, 0, G_MAXINT, "")                                                             \
    MATH(sqrt)                                                                                               \
    MATH(exp)                                                                                                \
    MATH(log)                                                                                                \
    MATH(log2)                                                                                               \
    MATH(log10)                                                                                              \
    MATH(sin)                                                                                                \
    MATH(cos)                                                                                                \
    MATH(tan)                                                                                                \
    MATH(asin)                                                                                               \
    MATH(acos)                                                                                               \
    MATH(atan)                                                                                               \
    MATH(sinh)                                                                                               \
    MATH(cosh)                                                                                               \
    MATH(tanh)

#define X(name, ...) #name,
const char *const th_function_names[] = {FUNCTIONS NULL};
#undef X
#define X(name, ...) {__VA_ARGS__},
static const Function functions[] = {FUNCTIONS};

static ThExpr *report_unknown_function(ThChecker *checker, const ThSyntax *syntax)
{
    if (g_hash_table_contains(checker->names, syntax->text))
        return th_reject(checker, syntax, _("subscripts go in square brackets, as in %s[i]"), syntax->text);
    th_report_error(checker->diagnostics, th_site_of_name(checker, syntax),
                    _("unknown routine or function '%s'"), syntax->text);
    th_suggest_key(checker->diagnostics, syntax->text, checker->routines);
    th_suggest(checker->diagnostics, syntax->text, th_function_names);
    return NULL;
}

ThExpr *th_check_function(ThChecker *checker, const ThSyntax *syntax)
{
    int count = syntax->n_children;
    int i = 0;

    if (checker->step && g_hash_table_contains(checker->routines, syntax->text))
        return th_reject(checker, syntax,
                         _("a call of routine '%s' must be a node's whole call, or its whole right side"),
                         syntax->text);
    while (th_function_names[i] && !g_str_equal(th_function_names[i], syntax->text))
        i++;
    if (!th_function_names[i])
        return report_unknown_function(checker, syntax);

    refuse_keywords(checker, syntax);
    if (count < functions[i].fewest_args || count > functions[i].most_args)
        return th_reject(checker, syntax,
                         ngettext("%1$s does not take %2$d arg; write it as in %1$s(%3$s)",
                                  "%1$s does not take %2$d args; write it as in %1$s(%3$s)",
                                  (unsigned long)count),
                         syntax->text, count, functions[i].usage);
    return functions[i].check(checker, syntax, &functions[i]);
}

ThExpr *th_check_assertion(ThChecker *checker, const ThSyntax *syntax)
{
    if (syntax->n_children == 0)
        return th_reject(checker, syntax,
                         _("an assertion needs a test, as in assert(info == 0, 'info is ', info)"));

    refuse_keywords(checker, syntax);
    ThExpr *assertion =
        th_new_operation(checker, TH_OP_ASSERT, th_check_number(checker, syntax->first), NULL);
    ThExpr *last = assertion;
    bool sound = assertion->left != NULL;
    for (const ThSyntax *item = syntax->first->next; item; item = item->next) {
        last = last->right = th_new_operation(checker, TH_OP_LIST, th_check_value(checker, item), NULL);
        sound &= last->left != NULL;
    }
    return sound ? assertion : NULL;
}
