/* Recognising a node that accumulates, and giving each fan around it a part to reduce. */
#include "editing/accumulation.h"

#include "editing/names.h"
#include "editing/ports.h"
#include "editing/steps.h"

typedef struct {
    char *target, *term;
    const char *operation;
    ThElement *declaration;
    GPtrArray *fans; /* Innermost first. */
} Accumulation;

static void clear_accumulation(Accumulation *accumulation)
{
    g_free(accumulation->target);
    g_free(accumulation->term);
    g_clear_pointer(&accumulation->fans, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Accumulation, clear_accumulation)

static bool is_operation(const ThSyntax *syntax, ThOp op)
{
    return syntax->kind == TH_SYNTAX_OPERATION && syntax->op == op;
}

static bool is_target(const Accumulation *accumulation, const char *text, const ThSyntax *syntax)
{
    g_autofree char *spelling = th_text_of(text, syntax);
    return g_str_equal(spelling, accumulation->target);
}

static void find_term(Accumulation *accumulation, const char *text, const ThSyntax *value)
{
    bool is_extreme = value->kind == TH_SYNTAX_CALL && value->n_children == 2 &&
                      (g_str_equal(value->text, "min") || g_str_equal(value->text, "max"));
    const ThSyntax *first = value;

    accumulation->operation = !is_extreme ? "sum" : g_str_equal(value->text, "min") ? "min" : "max";
    if (is_extreme || is_operation(value, TH_OP_ADD)) {
        if (is_target(accumulation, text, value->first))
            accumulation->term = th_text_of(text, value->last);
        else if (is_target(accumulation, text, value->last))
            accumulation->term = th_text_of(text, value->first);
    }
    while (is_operation(first, TH_OP_ADD) || is_operation(first, TH_OP_SUBTRACT)) {
        if (!accumulation->term && is_target(accumulation, text, first->first)) {
            const char *rest = text + first->first->end;
            accumulation->term =
                g_strstrip(g_strdup(rest + strspn(rest, first->op == TH_OP_ADD ? " +" : " ")));
        }
        first = first->first;
    }
}

static bool mentions(const ThSyntax *syntax, const ThElement *node, const ThElement *within)
{
    const ThElement *declaration =
        syntax->kind == TH_SYNTAX_NAME ? th_find_declaration(node, syntax->text) : NULL;
    bool is_found = declaration && th_element_is_within(declaration, within);

    for (const ThSyntax *child = syntax->first; child && !is_found; child = child->next)
        is_found = mentions(child, node, within);
    return is_found;
}

/* Fills it in, and returns whether some fan's instances all have the same target. */
static bool recognise(Accumulation *accumulation, const ThElement *node)
{
    g_autoptr(GRegex) shorthand = g_regex_new("^\\s*([^=]*?)\\s*\\+=\\s*(.*?)\\s*$", G_REGEX_DOTALL, 0, NULL);
    g_autofree char *text =
        g_regex_replace(shorthand, th_element_text_of(node, "call"), -1, 0, "\\1 = \\1 + \\2", 0, NULL);
    g_autoptr(ThParse) parse = th_parse(text, TH_GRAMMAR_CALL);

    if (node->tag != TH_TAG_NODE || !parse->root || parse->root->n_children != 2 ||
        parse->root->first->kind != TH_SYNTAX_NAME)
        return false;
    accumulation->target = th_text_of(text, parse->root->first);
    accumulation->declaration = th_find_declaration(node, parse->root->first->text);
    find_term(accumulation, text, parse->root->last);
    g_autoptr(ThParse) term = th_parse(accumulation->term ? accumulation->term : "", TH_GRAMMAR_EXPRESSION);
    if (!accumulation->declaration || !term->root || mentions(term->root, node, accumulation->declaration))
        return false;

    accumulation->fans = g_ptr_array_new();
    for (ThElement *block = node->parent;
         block->tag != TH_TAG_GRAPH && block->tag != TH_TAG_LOOP && block->tag != TH_TAG_PIPE &&
         !mentions(parse->root->first, node, block);
         block = block->parent) {
        if (block->tag == TH_TAG_FAN)
            g_ptr_array_add(accumulation->fans, block);
    }
    return accumulation->fans->len > 0;
}

bool th_can_become_reduction(const ThElement *node)
{
    g_auto(Accumulation) accumulation = {0};
    return recognise(&accumulation, node);
}

/* Otherwise the total has to be joined to what the target holds, since a reduction overwrites that. */
static bool starts_at_zero(const Accumulation *accumulation, const ThElement *node, const ThElement *fan)
{
    const ThElement *declaration = accumulation->declaration;
    const char *init = th_element_get(declaration, "init");

    if (!g_str_equal(accumulation->operation, "sum") || declaration->tag == TH_TAG_REDUCE ||
        g_str_equal(th_element_text_of(declaration, "intent"), "inout") ||
        (init && !g_str_equal(init, "0")) ||
        (fan->parent->tag != TH_TAG_GRAPH && fan->parent != declaration->parent))
        return false;
    TH_FOR_SUBTREE (other, declaration->parent) {
        if (other != node && (other->tag == TH_TAG_NODE || other->tag == TH_TAG_REDUCE) &&
            th_writes_name(other, th_declared_name(declaration)))
            return false;
    }
    return true;
}

static void add_joining(ThHistory *history, const Accumulation *accumulation, ThElement *fan,
                        const char *total)
{
    ThElement *joining = th_edit_add_step(history, fan->parent, TH_TAG_NODE, "join");
    g_autofree char *call = g_str_equal(accumulation->operation, "sum")
                                ? g_strdup_printf("%1$s = %1$s + %2$s", accumulation->target, total)
                                : g_strdup_printf("%1$s = %3$s(%1$s, %2$s)", accumulation->target, total,
                                                  accumulation->operation);

    th_edit_add(history, fan->parent, TH_TAG_VARIABLE, "name", total, "type",
                th_declared_type(accumulation->declaration), NULL);
    th_edit_set(history, joining, "call", call);
    TH_FOR_CHILDREN (arc, fan->parent) {
        if (arc->tag == TH_TAG_ARC &&
            g_str_equal(th_element_text_of(arc, "from"), th_element_text_of(fan, "id")))
            th_edit_set(history, arc, "from", th_element_get(joining, "id"));
    }
    th_edit_connect(history, fan, joining);
}

ThElement *th_edit_make_reduction(ThHistory *history, ThElement *node)
{
    g_auto(Accumulation) accumulation = {0};
    g_autoptr(GHashTable) taken = th_declared_names(th_element_root(node));
    if (!recognise(&accumulation, node))
        return node;

    ThElement *outermost = accumulation.fans->pdata[accumulation.fans->len - 1];
    const char *into = accumulation.target;
    if (!starts_at_zero(&accumulation, node, outermost))
        add_joining(history, &accumulation, outermost, into = th_take_unique_name(taken, "total"));
    for (guint i = accumulation.fans->len; i > 0; i--) {
        const char *part = th_take_unique_name(taken, "part");
        th_edit_add(history, accumulation.fans->pdata[i - 1], TH_TAG_REDUCE, "name", part, "into", into, "by",
                    accumulation.operation, NULL);
        into = part;
    }
    g_autofree char *call = g_strdup_printf("%s = %s", into, accumulation.term);
    th_edit_set(history, node, "call", call);
    return accumulation.fans->pdata[0];
}
