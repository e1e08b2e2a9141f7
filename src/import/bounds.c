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
    GHashTable *names, *used;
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

    bool is_power = g_str_equal(op, "**");
    Term result = new_term(is_power ? ATOM : PRODUCT, 0);
    reader->is_lost |= !is_power && !g_str_equal(op, "*") && !g_str_equal(op, "/");
    append_term(g_string_append(result.text, is_power ? "pow(" : ""), left, is_power ? SUM : PRODUCT);
    g_string_append_printf(result.text, is_power ? ", " : " %s ", op);
    append_term(result.text, right, is_power ? SUM : ATOM);
    g_string_append(result.text, is_power ? ")" : "");
    return result;
}

/* "__max_i4[[(" is behind it. */
static Term read_function(Reader *reader, const char *name)
{
    bool is_conversion = g_str_has_prefix(name, "__convert_i");
    Term result = new_term(ATOM, 0);

    reader->is_lost |= !is_conversion && !g_regex_match_simple("^__(max|min|abs)_i", name, 0, 0);
    g_string_append_printf(result.text, "%.3s(", is_conversion ? "" : name + strspn(name, "_"));
    for (const char *comma = ""; !reader->is_lost && accept(reader, "("); comma = ", ") {
        append_term(g_string_append(result.text, comma), read_term(reader), SUM);
        accept(reader, ")");
    }
    reader->is_lost |= !accept(reader, ")]]");
    g_string_append_c(result.text, ')');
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

    size_t length = strcspn(reader->next, " ()[");
    g_autofree char *word = g_strndup(reader->next, length);
    reader->next += length;
    if (accept(reader, "[[("))
        return read_function(reader, word);
    if (g_ascii_isdigit(word[word[0] == '-']))
        return new_term(ATOM, CLAMP(g_ascii_strtoll(word, NULL, 10), -G_MAXINT, G_MAXINT));

    const char *name = strchr(word, ':') ? strchr(word, ':') + 1 : word;
    g_autofree char *own_name = th_arg_name(name);
    Term variable = new_term(ATOM, 0);
    reader->is_lost |= *reader->next == '(' || !g_hash_table_contains(reader->names, name);
    g_hash_table_add(reader->used, g_strdup(name));
    g_string_append(variable.text, own_name);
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

char *th_fortran_extent(const char **text, GHashTable *names, GHashTable *used)
{
    Reader reader = {*text, names, used};
    Term lower = read_term(&reader);
    Term extent = add(read_term(&reader), lower, -1);
    GString *result = g_string_new(NULL);

    *text = skip_bound(skip_bound(*text));
    extent.offset++;
    append_term(result, extent, SUM);
    return g_string_free(result, reader.is_lost);
}
