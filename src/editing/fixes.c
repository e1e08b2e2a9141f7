/* Recognising the diagnostics that have a fix, and making its edit. */
#include "editing/fixes.h"

#include "editing/accumulation.h"
#include "editing/borrowed.h"
#include "editing/names.h"
#include "editing/ports.h"
#include "editing/steps.h"
#include "language/checker.h"
#include "language/lexer.h"

#include <glib/gi18n.h>

static char *marked_text(ThSite site)
{
    return site.end > 0 ? g_strndup(th_element_text_of(site.element, site.attribute) + site.start,
                                    (gsize)(site.end - site.start))
                        : NULL;
}

static ThToken token_after(ThSite site)
{
    return th_next_token(th_element_text_of(site.element, site.attribute), site.end);
}

static bool is_followed_by(ThSite site, const char *symbol)
{
    return th_token_is(th_element_text_of(site.element, site.attribute), token_after(site), symbol);
}

static ThElement *graph_around(const ThElement *element)
{
    while (element && element->tag != TH_TAG_GRAPH)
        element = element->parent;
    return (ThElement *)element;
}

static bool marks_unknown_name(ThSite site, bool called)
{
    g_autofree char *name = marked_text(site);

    if (!name || !th_holds_expressions(site.attribute) || !th_is_name(name) ||
        is_followed_by(site, "(") != called || site.element->parent->tag == TH_TAG_ROUTINE ||
        th_find_declaration(site.element, name))
        return false;
    return !th_find_routine(th_element_root(site.element), name) &&
           !(called && g_strv_contains(th_function_names, name));
}

char *th_fix_label(ThFix fix, const ThDiagnostic *diagnostic)
{
    ThSite site = diagnostic->site;
    bool is_unknown = marks_unknown_name(site, fix == TH_FIX_DECLARE_ROUTINE);
    bool in_call = g_strcmp0(site.attribute, "call") == 0;
    bool in_graph = graph_around(site.element);
    bool is_into = g_strcmp0(site.attribute, "into") == 0 && site.start == 0;
    bool in_condition = g_strcmp0(site.attribute, "while") == 0 || g_strcmp0(site.attribute, "test") == 0;

    switch (fix) {
    case TH_FIX_SPELLING:
        return diagnostic->suggestion && site.end > 0 ? g_strdup_printf(_("Use “%s”"), diagnostic->suggestion)
                                                      : NULL;
    case TH_FIX_ADD_ARC:
        return diagnostic->rival ? g_strdup(_("Add Arc")) : NULL;
    case TH_FIX_MAKE_REDUCTION:
        return in_call && in_graph && !is_unknown && th_can_become_reduction(site.element)
                   ? g_strdup(_("Make It a Reduction"))
                   : NULL;
    case TH_FIX_CONFIRM_GUESS:
        return g_strcmp0(site.attribute, "guessed") == 0 ? g_strdup(_("It Is Right")) : NULL;
    case TH_FIX_DECLARE_ROUTINE:
        return is_unknown && in_call ? g_strdup(_("Declare Routine")) : NULL;
    case TH_FIX_DECLARE_VARIABLE:
        return is_unknown && in_graph && (in_call || in_condition || is_into)
                   ? g_strdup(_("Declare Variable"))
                   : NULL;
    case TH_FIX_DECLARE_INPUT:
        return is_unknown && !is_into && !(in_call && site.start == 0) ? g_strdup(_("Add Input")) : NULL;
    default:
        return is_unknown && in_graph && (in_call || is_into) ? g_strdup(_("Add Output")) : NULL;
    }
}

static const ThSyntax *find_syntax(const ThSyntax *syntax, int start)
{
    const ThSyntax *found = syntax->text && syntax->start == start ? syntax : NULL;

    for (const ThSyntax *child = syntax->first; child && !found; child = child->next)
        found = find_syntax(child, start);
    return found;
}

/* A subscript that is a block's index suggests the end of that block's range. */
static char *guess_extent(const ThElement *node, const ThSyntax *subscript)
{
    return th_range_end(subscript->kind == TH_SYNTAX_NAME ? th_find_declaration(node, subscript->text)
                                                          : NULL);
}

static char *guess_shape(const ThElement *node, const ThSyntax *name)
{
    g_autoptr(GString) shape = g_string_new(NULL);

    for (const ThSyntax *subscript = name ? name->first : NULL; subscript; subscript = subscript->next) {
        g_autofree char *extent = guess_extent(node, subscript);
        g_string_append_printf(shape, "%s%s", shape->len > 0 ? ", " : "", extent);
    }
    return shape->len > 0 ? g_strdup(shape->str) : NULL;
}

static const char *guess_type(const ThElement *node, const ThSyntax *syntax)
{
    if (syntax->kind == TH_SYNTAX_STRING)
        return "string";
    if (syntax->kind == TH_SYNTAX_NUMBER)
        return syntax->number.kind == TH_VALUE_REAL ? "float64" : "int32";
    if (syntax->kind == TH_SYNTAX_NAME) {
        const ThElement *declaration = th_find_declaration(node, syntax->text);
        return !declaration                       ? "float64"
               : th_tag_is_step(declaration->tag) ? "int32"
                                                  : th_element_text_of(declaration, "type");
    }
    for (const ThSyntax *child = syntax->first; child; child = child->next) {
        if (g_str_has_prefix(guess_type(node, child), "float"))
            return "float64";
    }
    return "int32";
}

/* A `*` for each dimension that the section keeps. */
static char *guess_arg_shape(const ThElement *node, const ThSyntax *argument)
{
    const ThElement *array =
        argument->kind == TH_SYNTAX_NAME ? th_find_declaration(node, argument->text) : NULL;
    int whole_rank = array                              ? th_declared_rank(array)
                     : argument->kind == TH_SYNTAX_NAME ? argument->n_children
                                                        : 0;
    int rank = whole_rank > 0 ? MIN(whole_rank, TH_MAX_RANK) - th_count_indices(argument) : 0;

    return rank > 0 ? g_strndup("*, *, *, *, *, *, *, *", (gsize)(3 * rank - 2)) : NULL;
}

static ThElement *declare_routine(ThHistory *history, const ThElement *node, const ThSyntax *root,
                                  const ThSyntax *call)
{
    g_autoptr(GHashTable) names = th_name_set_new();
    ThElement *routine =
        th_edit_add(history, th_element_root(node), TH_TAG_ROUTINE, "name", call->text, "returns",
                    root->n_children == 2 ? guess_type(node, root->first) : NULL, NULL);

    for (const ThSyntax *argument = call->first; argument; argument = argument->next) {
        g_autofree char *shape = guess_arg_shape(node, argument);
        th_edit_add(history, routine, TH_TAG_ARG, "name",
                    th_take_unique_name(names, argument->kind == TH_SYNTAX_NAME ? argument->text : "x"),
                    "type", guess_type(node, argument), "shape", shape, NULL);
    }
    return routine;
}

/* The type that the node's routine wants of a name, or NULL. For a whole array, it also sets `shape`. */
static const char *wanted_type(const ThElement *node, const ThSyntax *root, const ThSyntax *name,
                               char **shape)
{
    g_autoptr(ThCallText) call = name && root ? th_split_call(node) : NULL;

    if (!call)
        return NULL;
    if (name == root->first)
        return th_element_get(call->routine, "returns");
    const ThSyntax *argument = root->last->first;
    for (guint i = 0; argument && i < call->args->len; i++, argument = argument->next) {
        if (argument != name)
            continue;
        if (!*shape)
            *shape = th_shape_to_pass(call, call->args->pdata[i]);
        return th_element_get(call->args->pdata[i], "type");
    }
    return NULL;
}

typedef struct {
    const char *name, *type;
    char **shape;
} Wish;

static bool note_wish(const ThNameUse *use, void *data)
{
    Wish *wish = data;
    g_autoptr(ThParse) parse = th_parse(th_element_text_of(use->site.element, "call"), TH_GRAMMAR_CALL);

    if (!wish->type && use->writes && parse->root && g_str_equal(use->syntax->text, wish->name))
        wish->type = wanted_type(use->site.element, parse->root, find_syntax(parse->root, use->syntax->start),
                                 wish->shape);
    return true;
}

/* A reduction's target is like what the calls in its fan give its part. */
static const char *type_for_reduction(const ThElement *reduction, char **shape)
{
    Wish wish = {th_element_text_of(reduction, "name"), NULL, shape};

    th_visit_uses(reduction->parent, note_wish, &wish);
    return wish.type;
}

static ThElement *declare(ThHistory *history, ThFix fix, ThSite site)
{
    g_autofree char *name = marked_text(site);
    g_autoptr(ThParse) parse = th_parse(th_element_text_of(site.element, site.attribute), TH_GRAMMAR_CALL);
    const ThSyntax *syntax = parse->root ? find_syntax(parse->root, site.start) : NULL;
    ThElement *root = th_element_root(site.element);

    if (fix == TH_FIX_DECLARE_ROUTINE)
        return syntax ? declare_routine(history, site.element, parse->root, syntax) : NULL;

    g_autofree char *shape = guess_shape(site.element, syntax);
    const char *type = site.element->tag == TH_TAG_REDUCE && site.start == 0
                           ? type_for_reduction(site.element, &shape)
                           : wanted_type(site.element, parse->root, syntax, &shape);
    bool is_setting = fix == TH_FIX_DECLARE_INPUT && !shape;

    if (!type)
        type = is_setting ? "int32" : "float64";
    if (fix == TH_FIX_DECLARE_VARIABLE)
        return th_edit_add(history, graph_around(site.element), TH_TAG_VARIABLE, "name", name, "type", type,
                           "shape", shape, NULL);
    return th_edit_add(history, root, TH_TAG_ARG, "name", name, "type", type, "shape", shape, "intent",
                       fix == TH_FIX_DECLARE_OUTPUT         ? "out"
                       : th_writes_name(site.element, name) ? "inout"
                                                            : NULL,
                       "default", is_setting ? "10" : NULL, NULL);
}

ThElement *th_find_rival(const ThDiagnostic *diagnostic)
{
    ThElement *rival = diagnostic->site.element->parent->first_child;

    while (rival && g_strcmp0(th_element_get(rival, "id"), diagnostic->rival) != 0)
        rival = rival->next;
    return rival;
}

/* The step that writes the variable goes first, unless both do. A block is a rival only if it writes. */
static void add_arc(ThHistory *history, ThElement *node, const ThDiagnostic *diagnostic)
{
    g_autofree char *name = marked_text(diagnostic->site);
    ThElement *rival = th_find_rival(diagnostic);

    name[strcspn(name, "[ ")] = '\0';
    if (!rival)
        return;
    bool rival_first = rival->tag != TH_TAG_NODE || th_writes_name(rival, name);
    th_edit_connect(history, rival_first ? rival : node, rival_first ? node : rival);
}

ThElement *th_edit_fix(ThHistory *history, ThFix fix, const ThDiagnostic *diagnostic)
{
    ThSite site = diagnostic->site;
    ThElement *element = (ThElement *)site.element;

    if (fix == TH_FIX_ADD_ARC) {
        add_arc(history, element, diagnostic);
    } else if (fix == TH_FIX_MAKE_REDUCTION) {
        return th_edit_make_reduction(history, element);
    } else if (fix == TH_FIX_CONFIRM_GUESS) {
        th_edit_set(history, element, "guessed", NULL);
        return element->parent->tag == TH_TAG_ROUTINE ? element->parent : element;
    } else if (fix == TH_FIX_SPELLING) {
        const char *text = th_element_text_of(element, site.attribute);
        g_autofree char *mended =
            g_strdup_printf("%.*s%s%s", site.start, text, diagnostic->suggestion, text + site.end);
        th_edit_set(history, element, site.attribute, mended);
    } else {
        return declare(history, fix, site);
    }
    return element;
}

static bool writes_for(const ThElement *writer, const ThElement *user)
{
    g_autoptr(GHashTable) read = th_name_set_new();
    g_autoptr(GHashTable) written = th_name_set_new();
    g_autoptr(GHashTable) used = th_name_set_new();
    GHashTableIter names;

    th_collect_uses(writer, read, written);
    th_collect_uses(user, used, used);
    g_hash_table_iter_init(&names, written);
    for (void *name; g_hash_table_iter_next(&names, &name, NULL);) {
        if (g_hash_table_contains(used, name))
            return true;
    }
    return false;
}

static bool are_unordered(ThElement *one, ThElement *other)
{
    return th_judge_arc(&one, &other) == TH_ARC_POSSIBLE && th_judge_arc(&other, &one) == TH_ARC_POSSIBLE;
}

bool th_find_missing_arc(const ThElement *graph, const char *message, ThElement **from, ThElement **to)
{
    g_autoptr(GPtrArray) named = g_ptr_array_new();

    TH_FOR_SUBTREE (step, graph) {
        g_autofree char *quoted = g_strdup_printf("'%s'", th_element_text_of(step, "id"));
        if (th_tag_is_step(step->tag) && strstr(message, quoted))
            g_ptr_array_add(named, step);
    }
    for (guint i = 0; i < named->len; i++) {
        for (guint j = 0; j < named->len; j++) {
            *from = named->pdata[i];
            *to = named->pdata[j];
            if (are_unordered(*from, *to) && writes_for(*from, *to))
                return true;
        }
    }
    return false;
}
