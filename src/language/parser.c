/* Recursive descent, with a function for each rule. The first error ends the input, so that every rule can
 * return a node and none has to test for failure. */
#include "language/parser.h"

#include "language/lexer.h"

#include <glib/gi18n.h>

/* A long sum is not deep to its reader, but its tree is, and every later pass recurses down it. */
#define MAX_TREE_HEIGHT 2000
/* Well past the limits on rank and args, so that the checker usually has the word on those. */
#define LONGEST_LIST 2000

typedef struct {
    const char *text;
    ThToken token;
    int previous_end;
    int depth;
    ThParse *result;
} Parser;

typedef struct {
    const char *spelling;
    ThOp op;
} Operator;

typedef ThSyntax *(*Rule)(Parser *parser);

static ThSyntax *expression(Parser *parser);

G_GNUC_PRINTF(2, 3) static void fail(Parser *parser, const char *format, ...)
{
    va_list arguments;

    if (parser->result->error)
        return;
    va_start(arguments, format);
    parser->result->error = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    parser->result->error_start = parser->token.start;
    parser->result->error_end = MAX(parser->token.end, parser->token.start + 1);
    parser->token = (ThToken){TH_TOKEN_END, parser->token.end, parser->token.end};
}

static bool at(const Parser *parser, const char *spelling)
{
    return parser->token.kind == TH_TOKEN_SYMBOL && th_token_is(parser->text, parser->token, spelling);
}

static char *spelling_of(const Parser *parser)
{
    return g_strndup(parser->text + parser->token.start, (gsize)(parser->token.end - parser->token.start));
}

static void fail_expecting(Parser *parser, const char *wanted)
{
    static const char *const habits[][2] = {{"**", "pow(a, b)"}, {"^", "pow(a, b)"}, {"&&", "and"},
                                            {"||", "or"},        {"!", "not"},       {"=", "=="}};
    g_autofree char *found = spelling_of(parser);

    if (at(parser, "=") && parser->token.start > 0 && parser->text[parser->token.start - 1] == '+')
        fail(parser, _("there is no '+='; write x = x + y or, in a fan, use a reduction"));
    for (size_t i = 0; i < G_N_ELEMENTS(habits); i++) {
        if (at(parser, habits[i][0]))
            fail(parser, _("'%s' cannot stand here; did you mean '%s'?"), found, habits[i][1]);
    }
    if (parser->token.kind == TH_TOKEN_END && parser->previous_end == 0)
        fail(parser, _("nothing is written here yet"));
    else if (parser->token.kind == TH_TOKEN_END)
        fail(parser, _("expected %s, but the text ends"), wanted);
    else if (parser->token.kind == TH_TOKEN_INVALID && found[0] == '\'')
        fail(parser, _("the string has no closing quote"));
    else if (!g_ascii_isprint(found[0]))
        fail(parser, _("'%s' (U+%04X) cannot stand outside a string; was it pasted from a document?"), found,
             g_utf8_get_char(found));
    else if (found[0] == '"')
        fail(parser, _("strings go in single quotes"));
    else
        fail(parser, _("expected %s, but found '%s'"), wanted, found);
}

static void advance(Parser *parser)
{
    parser->previous_end = parser->token.end;
    if (!parser->result->error)
        parser->token = th_next_token(parser->text, parser->token.end);
}

static bool accept(Parser *parser, const char *spelling)
{
    bool found = at(parser, spelling);

    if (found)
        advance(parser);
    return found;
}

static void expect(Parser *parser, const char *spelling)
{
    char quoted[] = {'\'', spelling[0], '\'', '\0'};

    if (!accept(parser, spelling))
        fail_expecting(parser, quoted);
}

static ThSyntax *new_node(Parser *parser, ThSyntaxKind kind, int start)
{
    ThSyntax *node = g_new(ThSyntax, 1);

    *node = (ThSyntax){.kind = kind, .start = start, .end = parser->token.end};
    g_ptr_array_add(parser->result->nodes, node);
    return node;
}

static void add_child(Parser *parser, ThSyntax *node, ThSyntax *child)
{
    *(node->last ? &node->last->next : &node->first) = child;
    node->last = child;
    node->n_children++;
    node->end = parser->previous_end;
    node->height =
        MAX(node->height, child->height) + (node->kind == TH_SYNTAX_CALL || node->height <= child->height);
    if (node->height > MAX_TREE_HEIGHT)
        fail(parser, _("the expression is too deep: it has a chain of more than %d operations"),
             MAX_TREE_HEIGHT);
}

static ThSyntax *nested(Parser *parser, Rule rule)
{
    if (++parser->depth > TH_MAX_EXPRESSION_DEPTH)
        fail(parser, _("the expression is nested more than %d deep"), TH_MAX_EXPRESSION_DEPTH);
    ThSyntax *node = rule(parser);
    parser->depth--;
    return node;
}

/* list = item {"," item} */
static void list(Parser *parser, ThSyntax *node, Rule item)
{
    do {
        if (node->n_children == LONGEST_LIST)
            fail(parser, _("the list has more than %d items"), LONGEST_LIST);
        add_child(parser, node, nested(parser, item));
    } while (accept(parser, ","));
}

/* subscript = expression | [expression] ":" [expression] */
static ThSyntax *subscript(Parser *parser)
{
    int start = parser->token.start;
    ThSyntax *low = at(parser, ":") ? new_node(parser, TH_SYNTAX_BLANK, start) : expression(parser);

    if (!accept(parser, ":"))
        return low;
    ThSyntax *slice = new_node(parser, TH_SYNTAX_SLICE, start);
    bool open_ended = at(parser, ",") || at(parser, "]") || at(parser, ":");
    add_child(parser, slice, low);
    add_child(parser, slice, open_ended ? new_node(parser, TH_SYNTAX_BLANK, start) : expression(parser));
    if (at(parser, ":"))
        fail(parser, _("a slice has no step"));
    return slice;
}

/* argument = [name "="] expression */
static ThSyntax *argument(Parser *parser)
{
    ThSyntax *keyword = NULL;

    if (parser->token.kind == TH_TOKEN_NAME &&
        th_token_is(parser->text, th_next_token(parser->text, parser->token.end), "=")) {
        keyword = new_node(parser, TH_SYNTAX_NAME, parser->token.start);
        keyword->text = spelling_of(parser);
        advance(parser);
        advance(parser);
    }
    ThSyntax *value = expression(parser);
    value->keyword = keyword;
    return value;
}

/* reference = name ["(" [list(argument)] ")" | "[" list(subscript) "]"] */
static ThSyntax *reference(Parser *parser)
{
    ThSyntax *node = new_node(parser, TH_SYNTAX_NAME, parser->token.start);

    node->text = spelling_of(parser);
    advance(parser);
    if (accept(parser, "(")) {
        node->kind = TH_SYNTAX_CALL;
        if (!at(parser, ")"))
            list(parser, node, argument);
        expect(parser, ")");
    } else if (accept(parser, "[")) {
        list(parser, node, subscript);
        expect(parser, "]");
        if (at(parser, "["))
            fail(parser, _("all subscripts go in one pair of brackets, as in a[i, j]"));
    }
    node->end = parser->previous_end;
    return node;
}

static ThSyntax *literal(Parser *parser)
{
    ThTokenKind kind = parser->token.kind;
    ThSyntax *node = new_node(parser, TH_SYNTAX_NUMBER, parser->token.start);
    g_autofree char *spelling = spelling_of(parser);
    guint64 integer;

    if (kind == TH_TOKEN_STRING) {
        node->kind = TH_SYNTAX_STRING;
        node->text = g_strndup(spelling + 1, strlen(spelling) - 2);
    } else if (kind == TH_TOKEN_REAL) {
        node->number = th_real(g_ascii_strtod(spelling, NULL));
    } else if (kind != TH_TOKEN_INTEGER) {
        fail_expecting(parser, _("a value"));
    } else if (g_ascii_string_to_unsigned(spelling, 10, 0, G_MAXUINT64, &integer, NULL)) {
        node->number = th_unsigned(integer);
    } else {
        fail(parser, _("the integer is too large for 64 bits; a '.' after it would make it a real"));
    }
    advance(parser);
    return node;
}

/* primary = literal | reference | "(" expression ")" */
static ThSyntax *primary(Parser *parser)
{
    int start = parser->token.start;

    if (parser->token.kind == TH_TOKEN_NAME)
        return reference(parser);
    if (!accept(parser, "("))
        return literal(parser);

    ThSyntax *inner = nested(parser, expression);
    expect(parser, ")");
    if (inner->kind == TH_SYNTAX_OPERATION) {
        inner->start = start;
        inner->end = parser->previous_end;
    }
    return inner;
}

static ThSyntax *operation(Parser *parser, ThOp op, int start, ThSyntax *operand)
{
    ThSyntax *node = new_node(parser, TH_SYNTAX_OPERATION, start);

    node->op = op;
    add_child(parser, node, operand);
    return node;
}

/* unary = "-" unary | primary */
static ThSyntax *unary(Parser *parser)
{
    int start = parser->token.start;

    if (!accept(parser, "-"))
        return primary(parser);

    ThSyntax *operand = nested(parser, unary);
    /* The least int64 has no positive twin to negate. */
    if (operand->number.kind == TH_VALUE_LARGE && operand->number.integer == INT64_MIN) {
        operand->number.kind = TH_VALUE_INTEGER;
        operand->start = start;
        return operand;
    }
    return operation(parser, TH_OP_NEGATE, start, operand);
}

static const Operator *find_operator(const Parser *parser, const Operator *operators)
{
    for (; operators->spelling; operators++) {
        if (at(parser, operators->spelling))
            return operators;
    }
    return NULL;
}

static ThSyntax *chain(Parser *parser, const Operator *operators, Rule operand)
{
    ThSyntax *left = operand(parser);

    for (const Operator *found; (found = find_operator(parser, operators));) {
        advance(parser);
        left = operation(parser, found->op, left->start, left);
        add_child(parser, left, operand(parser));
        if (found->op >= TH_OP_EQUAL && find_operator(parser, operators))
            fail(parser, _("comparisons do not chain; join them with 'and'"));
    }
    return left;
}

/* product = unary {("*" | "/" | "%") unary} */
static ThSyntax *product(Parser *parser)
{
    static const Operator operators[] = {
        {"*", TH_OP_MULTIPLY}, {"/", TH_OP_DIVIDE}, {"%", TH_OP_REMAINDER}, {0}};
    return chain(parser, operators, unary);
}

/* sum = product {("+" | "-") product} */
static ThSyntax *sum(Parser *parser)
{
    static const Operator operators[] = {{"+", TH_OP_ADD}, {"-", TH_OP_SUBTRACT}, {0}};
    return chain(parser, operators, product);
}

/* comparison = sum [("<" | "<=" | ">" | ">=" | "==" | "!=") sum] */
static ThSyntax *comparison(Parser *parser)
{
    static const Operator operators[] = {{"<", TH_OP_LESS},
                                         {"<=", TH_OP_LESS_OR_EQUAL},
                                         {">", TH_OP_GREATER},
                                         {">=", TH_OP_GREATER_OR_EQUAL},
                                         {"==", TH_OP_EQUAL},
                                         {"!=", TH_OP_NOT_EQUAL},
                                         {0}};
    return chain(parser, operators, sum);
}

/* negation = "not" negation | comparison */
static ThSyntax *negation(Parser *parser)
{
    int start = parser->token.start;
    return accept(parser, "not") ? operation(parser, TH_OP_NOT, start, nested(parser, negation))
                                 : comparison(parser);
}

/* conjunction = negation {"and" negation} */
static ThSyntax *conjunction(Parser *parser)
{
    static const Operator operators[] = {{"and", TH_OP_AND}, {0}};
    return chain(parser, operators, negation);
}

/* expression = conjunction {"or" conjunction} */
static ThSyntax *expression(Parser *parser)
{
    static const Operator operators[] = {{"or", TH_OP_OR}, {0}};
    return chain(parser, operators, conjunction);
}

/* extent = "*" | [">="] expression */
static ThSyntax *extent(Parser *parser)
{
    if (at(parser, ">=")) {
        ThSyntax *least = new_node(parser, TH_SYNTAX_AT_LEAST, parser->token.start);
        advance(parser);
        add_child(parser, least, expression(parser));
        return least;
    }
    if (!at(parser, "*"))
        return expression(parser);
    ThSyntax *any = new_node(parser, TH_SYNTAX_BLANK, parser->token.start);
    advance(parser);
    return any;
}

static void whole(Parser *parser, ThSyntax *root, ThGrammar grammar)
{
    if (grammar == TH_GRAMMAR_SHAPE) {
        list(parser, root, extent);
        return;
    }
    add_child(parser, root, expression(parser));
    if (grammar == TH_GRAMMAR_RANGE) {
        if (!accept(parser, ":"))
            fail_expecting(parser, _("a range, as in 0:n"));
        add_child(parser, root, expression(parser));
    }
    if (grammar != TH_GRAMMAR_EXPRESSION && accept(parser, grammar == TH_GRAMMAR_RANGE ? ":" : "="))
        add_child(parser, root, expression(parser));
}

static void free_node(void *node)
{
    g_free(((ThSyntax *)node)->text);
    g_free(node);
}

ThParse *th_parse(const char *text, ThGrammar grammar)
{
    ThParse *result = g_new0(ThParse, 1);
    Parser parser = {.text = text, .token = th_next_token(text, 0), .result = result};

    result->nodes = g_ptr_array_new_with_free_func(free_node);
    ThSyntax *root = new_node(&parser, TH_SYNTAX_LIST, 0);
    whole(&parser, root, grammar);
    if (parser.token.kind != TH_TOKEN_END)
        fail_expecting(&parser, _("an operator or the end"));
    result->root = result->error ? NULL : root;
    return result;
}

const ThSyntax *th_match_arguments(const ThSyntax *call, const char *const *names, int n_names,
                                   const ThSyntax **matches)
{
    const ThSyntax *stray = NULL;
    int next = 0;

    for (const ThSyntax *given = call->first; given; given = given->next) {
        int place = given->keyword ? 0 : next;
        while (place < n_names &&
               (!names[place] || (given->keyword && !g_str_equal(names[place], given->keyword->text))))
            place++;
        next = given->keyword ? n_names : place + 1;
        if (place < n_names && !matches[place])
            matches[place] = given;
        else if (!stray)
            stray = given;
    }
    return stray;
}

void th_parse_free(ThParse *parse)
{
    g_ptr_array_unref(parse->nodes);
    g_free(parse->error);
    g_free(parse);
}
