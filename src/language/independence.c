/* Proving that no two accesses to a variable can race, so that a run need not keep a record of them. The
 * proof sees only the plain cases, such as a[i] in a fan over i, or a[t + 1, i] beside a[t, j]. Where it
 * fails, the run decides. */
#include "language/checker.h"

/* Every pair is compared. */
#define MOST_SECTIONS 64

/* A subscript as a sum. The base is NULL for 0. */
typedef struct {
    const ThExpr *base;
    int64_t offset;
} Sum;

static bool is_integer(const ThExpr *expr)
{
    return expr->op == TH_OP_CONSTANT && expr->constant.kind == TH_VALUE_INTEGER;
}

static Sum split(const ThExpr *expr)
{
    if (is_integer(expr))
        return (Sum){NULL, expr->constant.integer};
    if (expr->op == TH_OP_ADD && is_integer(expr->right))
        return (Sum){expr->left, expr->right->constant.integer};
    if (expr->op == TH_OP_SUBTRACT && is_integer(expr->right) && expr->right->constant.integer > 0)
        return (Sum){expr->left, -expr->right->constant.integer};
    return (Sum){expr, 0};
}

/* Whether the two have one value wherever the indices down to `depth` agree. */
static bool agree(const ThExpr *a, const ThExpr *b, int depth)
{
    if (!a || !b || a->op != b->op)
        return a == b;
    if (a->op == TH_OP_CONSTANT)
        return is_integer(a) && is_integer(b) && a->constant.integer == b->constant.integer;
    if (a->op <= TH_OP_INDEX)
        return a->slot == b->slot && (a->op == TH_OP_PARAMETER || a->slot <= depth);
    return a->op > TH_OP_REDUCE && a->function == b->function && agree(a->left, b->left, depth) &&
           agree(a->right, b->right, depth);
}

static bool is_index(const ThExpr *expr, int depth)
{
    return expr && expr->op == TH_OP_INDEX && expr->slot == depth;
}

/* Given that the indices agree down to `depth` and, with `next_differs`, that the next does not. */
static bool are_disjoint(const ThSection *a, const ThSection *b, int depth, bool next_differs)
{
    for (int d = 0; d < a->variable->rank; d++) {
        if ((a->slices | b->slices) >> d & 1)
            continue;
        Sum first = split(a->lo[d]), second = split(b->lo[d]);
        if (first.offset != second.offset
                ? agree(first.base, second.base, depth)
                : next_differs && is_index(first.base, depth + 1) && is_index(second.base, depth + 1))
            return true;
    }
    return false;
}

static bool may_race(const ThSection *a, const ThSection *b)
{
    for (int depth = a->variable->depth;; depth++) {
        const ThStep *first = th_step_enclosing(a->step, depth), *second = th_step_enclosing(b->step, depth);

        if (first->owner != second->owner)
            return false; /* They are in the two branches of one `if`. */
        if (first != second)
            return !th_step_reaches(first, second) && !th_step_reaches(second, first) &&
                   !are_disjoint(a, b, depth, false);
        if (first == a->step || first == b->step)
            return false;
        if ((first->kind == TH_STEP_FAN || first->kind == TH_STEP_PIPE) && !are_disjoint(a, b, depth, true))
            return true;
    }
}

static bool any_may_race(const GPtrArray *sections)
{
    for (guint i = 0; i < sections->len; i++) {
        for (guint j = 0; j <= i; j++) {
            const ThSection *a = sections->pdata[i], *b = sections->pdata[j];
            if ((a->writes || b->writes) && may_race(a, b))
                return true;
        }
    }
    return false;
}

void th_prove_independence(const GPtrArray *sections)
{
    g_autoptr(GHashTable) by_variable =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    GHashTableIter iterator;
    ThDeclaration *variable;
    GPtrArray *own;

    for (guint i = 0; i < sections->len; i++) {
        ThSection *section = sections->pdata[i];
        if (!(own = g_hash_table_lookup(by_variable, section->variable)))
            g_hash_table_insert(by_variable, section->variable, own = g_ptr_array_new());
        g_ptr_array_add(own, section);
    }
    g_hash_table_iter_init(&iterator, by_variable);
    while (g_hash_table_iter_next(&iterator, (void **)&variable, (void **)&own))
        variable->contested =
            variable->contested && (variable->is_open || own->len > MOST_SECTIONS || any_may_race(own));
}
