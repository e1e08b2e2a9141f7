/* gfortran prints an expression in prefix form: "(+ s:n 1)", "__max_i4[[((1) (s:n))]]". */
#include "import/source-facts.h"

typedef enum { SUM, PRODUCT, ATOM } Precedence;

/* The text plus the offset. */
typedef struct {
    GString *text;
    Precedence precedence;
    int64_t offset;
} Term;

typedef struct {
    const char *next;
    ThBoundNamer *namer;
    void *data;
    bool is_lost;
} Reader;

static Term read_term(Reader *reader);

static bool accept(Reader *reader, const char *text)
{
    reader->next += strspn(reader->next, " ");
    if (!g_str_has_prefix(reader->next, text))
        return false;
    reader->next += strlen(text);
    return true;
}

/* Frees the term. */
static void append_term(GString *text, Term term, Precedence wanted)
{
    bool has_both = term.text->len > 0 && term.offset != 0;
    bool needs_brackets = (has_both ? SUM : term.precedence) < wanted;

    g_string_append_printf(text, "%s%s", needs_brackets ? "(" : "", term.text->str);
    if (has_both)
        g_string_append_printf(text, " %c %" G_GINT64_FORMAT, term.offset < 0 ? '-' : '+', ABS(term.offset));
    else if (term.text->len == 0)
        g_string_append_printf(text, "%" G_GINT64_FORMAT, term.offset);
    g_string_append(text, needs_brackets ? ")" : "");
    g_string_free(term.text, TRUE);
}

static Term new_term(Precedence precedence, int64_t offset)
{
    return (Term){g_string_new(NULL), precedence, offset};
}

static Term add(Term left, Term right, int sign)
{
    Term sum = new_term(SUM, left.offset + sign * right.offset);
    bool has_left = left.text->len > 0;

    g_string_append(sum.text, left.text->str);
    g_string_free(left.text, TRUE);
    right.offset = 0;
    if (right.text->len == 0) {
        sum.precedence = left.precedence;
        g_string_free(right.text, TRUE);
    } else if (right.text->str[0] == '-' && right.precedence > SUM && sign < 0) {
        g_string_erase(right.text, 0, 1);
        append_term(g_string_append(sum.text, has_left ? " + " : ""), right, SUM);
    } else {
        append_term(g_string_append(sum.text, !has_left  ? (sign < 0 ? "-" : "")
                                              : sign < 0 ? " - "
                                                         : " + "),
                    right, sign < 0 ? PRODUCT : SUM);
        sum.precedence = has_left || sign > 0 ? SUM : PRODUCT;
    }
    return sum;
}

static Term read_operation(Reader *reader)
{
    size_t length = strcspn(reader->next, " )");
    g_autofree char *op = g_strndup(reader->next, length);

    reader->next += length;
    Term left = read_term(reader);
    if (g_str_equal(op, "parens") || g_str_equal(op, "U+"))
        return left;
    if (g_str_equal(op, "U-"))
        return add(new_term(ATOM, 0), left, -1);
    Term right = read_term(reader);
    if (g_str_equal(op, "+") || g_str_equal(op, "-"))
        return add(left, right, op[0] == '+' ? 1 : -1);

    if (g_strv_contains((const char *[]){"<", "<=", ">", ">=", "==", "/=", NULL}, op)) {
        Term test = new_term(ATOM, 0);
        append_term(g_string_append_c(test.text, '('), left, SUM);
        g_string_append_printf(test.text, " %s ", op[0] == '/' ? "!=" : op);
        append_term(test.text, right, SUM);
        g_string_append_c(test.text, ')');
        return test;
    }

    bool is_power = g_str_equal(op, "**");
    Term result = new_term(is_power ? ATOM : PRODUCT, 0);
    reader->is_lost |= !is_power && !g_str_equal(op, "*") && !g_str_equal(op, "/");
    append_term(g_string_append(result.text, is_power ? "pow(" : ""), left, is_power ? SUM : PRODUCT);
    g_string_append_printf(result.text, is_power ? ", " : " %s ", op);
    append_term(result.text, right, is_power ? SUM : ATOM);
    g_string_append(result.text, is_power ? ")" : "");
    return result;
}

static char *read_word(Reader *reader)
{
    size_t length = strcspn(reader->next += strspn(reader->next, " "), " ()[");

    reader->next += length;
    return g_strndup(reader->next - length, length);
}

/* Of an array that is an arg. With no dimension, it is the number of elements. */
static void append_size(Reader *reader, GString *text)
{
    g_autofree char *word = accept(reader, "(") ? read_word(reader) : g_strdup("");
    int rank = 0;
    g_autofree char *array = reader->namer(word, &rank, reader->data);

    accept(reader, "(FULL)");
    reader->is_lost |= !array || rank == 0 || !accept(reader, ")");
    bool has_dimension = !g_str_has_prefix(reader->next, " ((arg not-present))") && accept(reader, "(");
    g_autofree char *dimension = has_dimension ? read_word(reader) : NULL;
    int only = dimension ? (int)g_ascii_strtoll(dimension, NULL, 10) - 1 : rank == 1 ? 0 : -1;

    reader->is_lost |= has_dimension && (only < 0 || !accept(reader, ")"));
    g_string_append(text, only < 0 ? "(" : "");
    for (int d = MAX(only, 0); !reader->is_lost && d <= (only < 0 ? rank - 1 : only); d++)
        g_string_append_printf(text, rank == 1 ? "%sextent(%s)" : "%sextent(%s, %d)",
                               only < 0 && d > 0 ? " * " : "", array, d);
    g_string_append(text, only < 0 ? ")" : "");
}

/* In each form, $N is an argument, and $* is them all. */
static void append_intrinsic(Reader *reader, GString *text, const char *name)
{
    static const char *const forms[][2] = {{"convert_i\\d+_i|^int$", "($1)"},
                                           {"max0?", "max($*)"},
                                           {"min0?", "min($*)"},
                                           {"i?abs", "abs($1)"},
                                           {"mod", "($1 % $2)"},
                                           {"merge", "if($3, $1, $2)"},
                                           {"modulo", "(($1 % $2 + $2) % $2)"}};
    g_autoptr(GString) all = g_string_new(NULL);
    g_autoptr(GString) form = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *pattern = g_strdup_printf("^_*(%s)(_i)?\\d*$", forms[i][0]);
        if (g_regex_match_simple(pattern, name, 0, 0))
            g_string_assign(form, forms[i][1]);
    }
    reader->is_lost |= form->len == 0;
    for (char mark[] = "$1";
         !reader->is_lost && !g_str_has_prefix(reader->next, " ((arg not") && accept(reader, "(");
         mark[1]++) {
        g_autoptr(GString) argument = g_string_new(NULL);
        append_term(argument, read_term(reader), strchr(form->str, '%') ? ATOM : SUM);
        accept(reader, ")");
        g_string_replace(form, mark, argument->str, 0);
        g_string_append_printf(all, "%s%s", all->len > 0 ? ", " : "", argument->str);
    }
    g_string_replace(form, "$*", all->str, 1);
    reader->is_lost |= strchr(form->str, '$') != NULL;
    g_string_append(text, form->str);
}

/* "__max_i4[[(" or "size[(" is behind it. */
static Term read_function(Reader *reader, const char *name)
{
    Term result = new_term(ATOM, 0);

    if (g_regex_match_simple("^_*(_F\\.)?size\\d*$", name, 0, 0))
        append_size(reader, result.text);
    else
        append_intrinsic(reader, result.text, name);
    while (accept(reader, "((arg not-present))"))
        continue;
    reader->is_lost |= !accept(reader, ")]");
    accept(reader, "]");
    return result;
}

static Term read_term(Reader *reader)
{
    if (reader->is_lost || (reader->is_lost = accept(reader, "()")))
        return new_term(ATOM, 0);
    if (accept(reader, "(")) {
        Term result = read_operation(reader);
        reader->is_lost |= !accept(reader, ")");
        return result;
    }

    g_autofree char *word = read_word(reader);
    if (accept(reader, "[[(") || accept(reader, "[("))
        return read_function(reader, word);
    if (g_ascii_isdigit(word[word[0] == '-']))
        return new_term(ATOM, CLAMP(g_ascii_strtoll(word, NULL, 10), -G_MAXINT, G_MAXINT));

    int rank = 0;
    g_autofree char *name = reader->namer(word, &rank, reader->data);
    Term variable = new_term(ATOM, 0);
    reader->is_lost |= !name || rank > 0;
    g_string_append(variable.text, name ? name : "");
    return variable;
}

/* To the first space outside brackets. */
static const char *skip_bound(const char *next)
{
    next += strspn(next, " ");
    for (int depth = 0; *next && (*next != ' ' || depth > 0); next++)
        depth += (*next == '(') - (*next == ')');
    return next;
}

char *th_fortran_bound(const char *text, ThBoundNamer *namer, void *data)
{
    Reader reader = {text, namer, data};
    GString *result = g_string_new(NULL);

    append_term(result, read_term(&reader), SUM);
    return g_string_free(result, reader.is_lost);
}

char *th_fortran_extent(const char **text, ThBoundNamer *namer, void *data)
{
    Reader reader = {*text, namer, data};
    Term lower = read_term(&reader);
    Term extent = add(read_term(&reader), lower, -1);
    GString *result = g_string_new(NULL);

    *text = skip_bound(skip_bound(*text));
    extent.offset++;
    append_term(result, extent, SUM);
    return g_string_free(result, reader.is_lost);
}
