/* Telling from their subscripts that two sections are apart, as a[k:k + p] and a[i:i + m] are where i runs
 * from k + p. The gap between them is taken as a sum of terms, and each index is put at its worst. Only
 * drawings rest on this: the run has its own, exact, check for races. */
#include "editing/ports.h"

#define MOST_TERMS 16
#define MOST_SUBSTITUTIONS 8

typedef struct {
    const ThSyntax *atom; /* A name, or any expression that is not a sum. */
    double factor;
} Term;

typedef struct {
    const ThPorts *ports;
    double constant;
    Term terms[MOST_TERMS];
    int n_terms;
    bool is_too_long;
} Sum;

static const ThElement *declaration_of(const Sum *sum, const ThSyntax *syntax)
{
    return g_hash_table_lookup(sum->ports->declarations, syntax);
}

static bool are_alike(const Sum *sum, const ThSyntax *one, const ThSyntax *other)
{
    if (one->kind != other->kind || one->op != other->op || one->n_children != other->n_children ||
        g_strcmp0(one->text, other->text) != 0 || one->number.integer != other->number.integer ||
        declaration_of(sum, one) != declaration_of(sum, other))
        return false;
    for (one = one->first, other = other->first; one; one = one->next, other = other->next) {
        if (!are_alike(sum, one, other))
            return false;
    }
    return true;
}

static bool is_integer(const ThSyntax *syntax)
{
    return syntax->kind == TH_SYNTAX_NUMBER && syntax->number.kind == TH_VALUE_INTEGER;
}

static void add_atom(Sum *sum, const ThSyntax *atom, double factor)
{
    int i = 0;

    while (i < sum->n_terms && !are_alike(sum, sum->terms[i].atom, atom))
        i++;
    if (i < sum->n_terms)
        sum->terms[i].factor += factor;
    else if (i < MOST_TERMS)
        sum->terms[sum->n_terms++] = (Term){atom, factor};
    else
        sum->is_too_long = true;
}

static void add(Sum *sum, const ThSyntax *syntax, double factor)
{
    ThOp op = syntax->kind == TH_SYNTAX_OPERATION ? syntax->op : TH_OP_CONSTANT;

    if (is_integer(syntax)) {
        sum->constant += factor * (double)syntax->number.integer;
    } else if (op == TH_OP_NEGATE) {
        add(sum, syntax->first, -factor);
    } else if (op == TH_OP_ADD || op == TH_OP_SUBTRACT) {
        add(sum, syntax->first, factor);
        add(sum, syntax->last, op == TH_OP_ADD ? factor : -factor);
    } else if (op == TH_OP_MULTIPLY && is_integer(syntax->first)) {
        add(sum, syntax->last, factor * (double)syntax->first->number.integer);
    } else if (op == TH_OP_MULTIPLY && is_integer(syntax->last)) {
        add(sum, syntax->first, factor * (double)syntax->last->number.integer);
    } else {
        add_atom(sum, syntax, factor);
    }
}

static const ThSyntax *range_of(const Sum *sum, const ThSyntax *name)
{
    const ThParse *range = g_hash_table_lookup(sum->ports->ranges, declaration_of(sum, name));
    return range ? range->root : NULL;
}

static const ThSyntax *step_of(const ThSyntax *range)
{
    return range && range->n_children == 3 ? range->last : NULL;
}

/* An inner range may name an outer index, so it goes first. NULL if there is none that counts upwards. */
static Term *find_innermost_index(Sum *sum)
{
    Term *innermost = NULL;

    for (Term *term = sum->terms; term < sum->terms + sum->n_terms; term++) {
        const ThSyntax *range = range_of(sum, term->atom), *step = step_of(range);
        if (term->factor == 0 || !range ||
            (step && step->kind == TH_SYNTAX_OPERATION && step->op == TH_OP_NEGATE))
            continue;
        if (!innermost ||
            th_element_is_within(declaration_of(sum, term->atom), declaration_of(sum, innermost->atom)))
            innermost = term;
    }
    return innermost;
}

/* As j in k:i:tile does, where i runs through k:n:tile. */
static bool ends_on_a_step(const Sum *sum, const ThSyntax *range)
{
    const ThSyntax *outer = range_of(sum, range->first->next);

    return step_of(range) && step_of(outer) && are_alike(sum, range->first, outer->first) &&
           are_alike(sum, range->last, outer->last);
}

/* Puts one index at the end of its range that makes the sum least. Returns false if none is left. */
static bool substitute_index(Sum *sum)
{
    Term *term = find_innermost_index(sum);
    if (!term)
        return false;

    const ThSyntax *range = range_of(sum, term->atom);
    double factor = term->factor;
    term->factor = 0;
    add(sum, factor > 0 ? range->first : range->first->next, factor);
    if (factor < 0 && ends_on_a_step(sum, range))
        add(sum, range->last, -factor);
    else if (factor < 0)
        sum->constant -= factor;
    return true;
}

static bool is_constant(const Sum *sum)
{
    for (int i = 0; i < sum->n_terms; i++) {
        if (sum->terms[i].factor != 0)
            return false;
    }
    return !sum->is_too_long;
}

static bool lies_before(const ThPorts *ports, const ThSyntax *earlier, const ThSyntax *later)
{
    const ThSyntax *end = earlier->kind == TH_SYNTAX_SLICE ? earlier->last : earlier;
    const ThSyntax *start = later->kind == TH_SYNTAX_SLICE ? later->first : later;
    Sum gap = {ports, end == earlier ? -1 : 0};

    if (end->kind == TH_SYNTAX_BLANK || start->kind == TH_SYNTAX_BLANK)
        return false;
    add(&gap, start, 1);
    add(&gap, end, -1);
    for (int i = 0; i < MOST_SUBSTITUTIONS && substitute_index(&gap);)
        i++;
    return is_constant(&gap) && gap.constant >= 0;
}

bool th_ports_may_overlap(const ThPorts *ports, const ThPort *one, const ThPort *other)
{
    for (const ThSyntax *a = one->syntax ? one->syntax->first : NULL,
                        *b = other->syntax ? other->syntax->first : NULL;
         a && b; a = a->next, b = b->next) {
        if (lies_before(ports, a, b) || lies_before(ports, b, a))
            return false;
    }
    return true;
}
