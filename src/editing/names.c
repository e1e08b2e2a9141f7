/* Finding what is declared where, and renaming it in every expression. */
#include "editing/names.h"

#include "editing/borrowed.h"
#include "language/lexer.h"
#include "pool/pool.h"

#include <glib/gi18n.h>

static const char *const expression_attributes[] = {"call",  "range", "while", "test",   "shape",
                                                    "lower", "init",  "into",  "failed", NULL};

bool th_holds_expressions(const char *attribute)
{
    return g_strv_contains(expression_attributes, attribute);
}

const char *th_name_attribute(const ThElement *element)
{
    if (element->tag == TH_TAG_ARG || th_tag_is_variable(element->tag))
        return "name";
    return element->tag >= TH_TAG_FAN && element->tag <= TH_TAG_PIPE ? "index" : NULL;
}

const char *th_declared_name(const ThElement *declaration)
{
    const char *attribute = th_name_attribute(declaration);
    return attribute ? th_element_get(declaration, attribute) : NULL;
}

GPtrArray *th_declarations_in_scope(const ThElement *element)
{
    GPtrArray *declarations = g_ptr_array_new();

    for (; element; element = element->parent) {
        if (th_tag_is_step(element->tag) && th_declared_name(element))
            g_ptr_array_add(declarations, (ThElement *)element);
        for (ThElement *other = element->parent ? element->parent->first_child : NULL; other;
             other = other->next) {
            if (!th_tag_is_step(other->tag) && th_declared_name(other))
                g_ptr_array_add(declarations, other);
        }
        if (element->parent && element->parent->tag == TH_TAG_ROUTINE)
            break;
    }
    return declarations;
}

ThElement *th_find_declaration(const ThElement *element, const char *name)
{
    g_autoptr(GPtrArray) declarations = th_declarations_in_scope(element);

    for (guint i = 0; i < declarations->len; i++) {
        if (g_str_equal(th_declared_name(declarations->pdata[i]), name))
            return declarations->pdata[i];
    }
    return NULL;
}

static bool is_called(const char *text, ThToken name)
{
    return th_token_is(text, th_next_token(text, name.end), "(");
}

static char *spelling_of(const char *text, ThToken token)
{
    return g_strndup(text + token.start, (gsize)(token.end - token.start));
}

ThElement *th_routine_of(const ThElement *node)
{
    const char *text = th_element_text_of(node, "call");
    ThElement *routine = NULL;

    if (node->tag == TH_TAG_REDUCE)
        return th_find_routine(th_element_root(node), th_element_text_of(node, "by"));
    for (ThToken token = th_next_token(text, 0); token.kind != TH_TOKEN_END && !routine;
         token = th_next_token(text, token.end)) {
        g_autofree char *name =
            token.kind == TH_TOKEN_NAME && is_called(text, token) ? spelling_of(text, token) : NULL;
        if (name)
            routine = th_find_routine(th_element_root(node), name);
    }
    return routine;
}

ThElement *th_routine_called(const ThElement *node, const ThSyntax *root)
{
    return root && root->last->kind == TH_SYNTAX_CALL
               ? th_find_routine(th_element_root(node), root->last->text)
               : NULL;
}

bool th_takes_routine(const ThElement *arg)
{
    return g_str_equal(th_element_text_of(arg, "type"), "routine");
}

bool th_takes_target(const ThElement *arg)
{
    return g_str_equal(th_element_text_of(arg, "result"), "true") && !th_element_get(arg, "member");
}

bool th_may_be_absent(const ThElement *arg)
{
    return g_str_equal(th_element_text_of(arg, "optional"), "true");
}

static GArray *match(const ThElement *routine, const ThSyntax *call, const ThSyntax *target, bool is_passed)
{
    int count = th_element_count(routine, TH_TAG_ARG);
    g_autofree const char **names = g_new0(const char *, count + 1);
    g_autofree const ThSyntax **matches = g_new0(const ThSyntax *, count + 1);
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(ThPassed));

    TH_FOR_CHILDREN (arg, routine) {
        if (arg->tag != TH_TAG_ARG || (is_passed && !th_element_get(arg, "static")))
            continue;
        names[pairs->len] = th_takes_target(arg) ? NULL : th_element_text_of(arg, "name");
        g_array_append_vals(pairs, &(ThPassed){arg}, 1);
    }
    th_match_arguments(call, names, (int)pairs->len, matches);
    for (guint i = 0; i < pairs->len; i++)
        g_array_index(pairs, ThPassed, i).syntax = names[i] ? matches[i] : target;
    return pairs;
}

GArray *th_match_call(const ThElement *routine, const ThSyntax *root)
{
    return match(routine, root->last, root->n_children == 2 ? root->first : NULL, false);
}

GArray *th_match_callback(const ThElement *node, const ThSyntax *argument)
{
    const ThElement *callback =
        argument && argument->text ? th_find_routine(th_element_root(node), argument->text) : NULL;
    return callback ? match(callback, argument, NULL, true) : g_array_new(FALSE, FALSE, sizeof(ThPassed));
}

bool th_is_matched(const GArray *pairs, const ThSyntax *syntax)
{
    guint i = 0;

    while (i < pairs->len && g_array_index(pairs, ThPassed, i).syntax != syntax)
        i++;
    return i < pairs->len;
}

char *th_text_of(const char *text, const ThSyntax *syntax)
{
    return g_strndup(text + syntax->start, (gsize)(syntax->end - syntax->start));
}

int th_count_indices(const ThSyntax *name)
{
    int count = 0;

    for (const ThSyntax *subscript = name->first; subscript; subscript = subscript->next)
        count += subscript->kind != TH_SYNTAX_SLICE;
    return count;
}

GHashTable *th_name_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

GHashTable *th_declared_names(const ThElement *root)
{
    GHashTable *names = th_name_set_new();

    TH_FOR_SUBTREE (element, root) {
        if (th_declared_name(element) && element->parent->tag != TH_TAG_ROUTINE)
            g_hash_table_add(names, g_strdup(th_declared_name(element)));
    }
    return names;
}

typedef struct {
    ThUseVisitor *visit;
    void *data;
    ThSite site;
} Walk;

static void walk_syntax(const Walk *walk, const ThSyntax *syntax, const char *intent)
{
    ThNameUse use = {walk->site, syntax, g_strcmp0(intent, "out") != 0,
                     intent && g_str_has_suffix(intent, "out")};

    if (syntax->kind == TH_SYNTAX_NAME && !walk->visit(&use, walk->data))
        return;
    for (const ThSyntax *child = syntax->first; child; child = child->next)
        walk_syntax(walk, child, NULL);
}

static void walk_arguments(const Walk *walk, const ThSyntax *call, const GArray *pairs)
{
    for (guint i = 0; i < pairs->len; i++) {
        const ThPassed *passed = &g_array_index(pairs, ThPassed, i);
        g_autoptr(GArray) statics = passed->syntax && th_takes_routine(passed->arg)
                                        ? th_match_callback(walk->site.element, passed->syntax)
                                        : NULL;
        if (statics)
            walk_arguments(walk, passed->syntax, statics);
        else if (passed->syntax && !th_takes_target(passed->arg))
            walk_syntax(walk, passed->syntax, th_element_get(passed->arg, "intent"));
    }
    for (const ThSyntax *argument = call->first; argument; argument = argument->next) {
        if (!th_is_matched(pairs, argument))
            walk_syntax(walk, argument, NULL);
    }
}

static void walk_call(const Walk *walk, const ThSyntax *root)
{
    const ThElement *routine = th_routine_called(walk->site.element, root);
    g_autoptr(GArray) pairs = routine ? th_match_call(routine, root) : NULL;

    if (root->n_children == 2)
        walk_syntax(walk, root->first, "out");
    if (pairs)
        walk_arguments(walk, root->last, pairs);
    else
        walk_syntax(walk, root->last, NULL);
}

void th_visit_uses(const ThElement *step, ThUseVisitor *visit, void *data)
{
    static const ThGrammar grammars[] = {TH_GRAMMAR_CALL,       TH_GRAMMAR_RANGE,      TH_GRAMMAR_EXPRESSION,
                                         TH_GRAMMAR_EXPRESSION, TH_GRAMMAR_SHAPE,      TH_GRAMMAR_SHAPE,
                                         TH_GRAMMAR_EXPRESSION, TH_GRAMMAR_EXPRESSION, TH_GRAMMAR_EXPRESSION};
    G_STATIC_ASSERT(G_N_ELEMENTS(grammars) + 1 == G_N_ELEMENTS(expression_attributes));

    TH_FOR_SUBTREE (element, step) {
        for (size_t i = 0; i < G_N_ELEMENTS(grammars); i++) {
            Walk walk = {visit, data, th_site(element, expression_attributes[i])};
            const char *text = th_element_get(element, expression_attributes[i]);
            g_autoptr(ThParse) parse = text ? th_parse(text, grammars[i]) : NULL;
            if (!parse || !parse->root)
                continue;
            if (grammars[i] == TH_GRAMMAR_CALL)
                walk_call(&walk, parse->root);
            else if (g_str_equal(expression_attributes[i], "into") ||
                     g_str_equal(expression_attributes[i], "failed"))
                walk_syntax(&walk, parse->root->first, "out");
            else
                walk_syntax(&walk, parse->root, NULL);
        }
    }
}

static bool collect_use(const ThNameUse *use, void *sets)
{
    if (use->reads)
        g_hash_table_add(((GHashTable **)sets)[0], g_strdup(use->syntax->text));
    if (use->writes)
        g_hash_table_add(((GHashTable **)sets)[1], g_strdup(use->syntax->text));
    return true;
}

void th_collect_uses(const ThElement *step, GHashTable *read, GHashTable *written)
{
    th_visit_uses(step, collect_use, (GHashTable *[]){read, written});
}

bool th_writes_name(const ThElement *step, const char *name)
{
    g_autoptr(GHashTable) read = th_name_set_new();
    g_autoptr(GHashTable) written = th_name_set_new();

    th_collect_uses(step, read, written);
    return g_hash_table_contains(written, name);
}

GHashTable *th_values_within(const ThElement *top, const char *attribute)
{
    GHashTable *values = th_name_set_new();

    TH_FOR_SUBTREE (element, top) {
        if (th_element_get(element, attribute))
            g_hash_table_add(values, g_strdup(th_element_get(element, attribute)));
    }
    return values;
}

const char *th_take_unique_name(GHashTable *taken, const char *stem)
{
    char *name = g_strdup(stem);
    int length = (int)strlen(stem);

    while (length > 1 && g_ascii_isdigit(stem[length - 1]))
        length--;
    for (int number = 2; g_hash_table_contains(taken, name); number++) {
        g_free(name);
        name = g_strdup_printf("%.*s%d", length, stem, number);
    }
    g_hash_table_add(taken, name);
    return name;
}

char *th_name_for_file(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);

    name[strcspn(name, ".")] = '\0';
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
    return g_strconcat(th_is_name(name) ? "" : "graph_", name, NULL);
}

typedef enum { VALUE, ROUTINE, KEYWORD } Role;

typedef struct {
    const char *old, *new;
    Role role;
    const ThElement *routine; /* For a keyword: that which has the arg. */
} Renaming;

/* The routine whose call has a keyword there, or NULL. */
static const ThElement *owner_of_keyword(const ThElement *node, const ThSyntax *syntax, int start)
{
    const ThElement *owner = NULL;

    for (const ThSyntax *child = syntax->first; child && !owner; child = child->next) {
        owner = child->keyword && child->keyword->start == start
                    ? th_find_routine(th_element_root(node), syntax->text)
                    : owner_of_keyword(node, child, start);
    }
    return owner;
}

static bool is_passed_routine(const ThElement *node, const ThSyntax *root, int start)
{
    const ThElement *routine = th_routine_called(node, root);
    g_autoptr(GArray) pairs = routine ? th_match_call(routine, root) : NULL;
    bool is = false;

    for (guint i = 0; pairs && i < pairs->len; i++) {
        const ThPassed *passed = &g_array_index(pairs, ThPassed, i);
        is |= th_takes_routine(passed->arg) && passed->syntax && passed->syntax->start == start;
    }
    return is;
}

static bool is_renamed(const ThElement *element, const char *attribute, ThToken token,
                       const Renaming *renaming)
{
    const char *text = th_element_text_of(element, attribute);
    if (token.kind != TH_TOKEN_NAME || !th_token_is(text, token, renaming->old))
        return false;

    g_autoptr(ThParse) parse = th_parse(g_str_equal(attribute, "call") ? text : "", TH_GRAMMAR_CALL);
    const ThElement *owner = parse->root ? owner_of_keyword(element, parse->root, token.start) : NULL;
    if (owner || renaming->role == KEYWORD)
        return renaming->role == KEYWORD && owner == renaming->routine;
    return (is_called(text, token) || is_passed_routine(element, parse->root, token.start)) ==
           (renaming->role == ROUTINE);
}

static void rename_in_text(ThHistory *history, ThElement *element, const char *attribute,
                           const Renaming *renaming)
{
    const char *text = th_element_text_of(element, attribute);
    g_autoptr(GString) result = g_string_new(NULL);
    int copied = 0;

    for (ThToken token = th_next_token(text, 0); token.kind != TH_TOKEN_END;
         token = th_next_token(text, token.end)) {
        if (is_renamed(element, attribute, token, renaming)) {
            g_string_append(g_string_append_len(result, text + copied, token.start - copied), renaming->new);
            copied = token.end;
        }
    }
    if (copied > 0)
        th_edit_set(history, element, attribute, g_string_append(result, text + copied)->str);
}

/* A routine's args are a world of their own. */
static bool is_shielded(const ThElement *element, const ThElement *scope)
{
    return element->parent && element->parent->tag == TH_TAG_ROUTINE && scope->tag != TH_TAG_ROUTINE;
}

static void rename_in_expressions(ThHistory *history, ThElement *scope, Renaming renaming)
{
    TH_FOR_SUBTREE (element, scope) {
        for (const char *const *attribute = expression_attributes; *attribute && !is_shielded(element, scope);
             attribute++)
            rename_in_text(history, element, *attribute, &renaming);
        if (renaming.role == ROUTINE && g_strcmp0(th_element_get(element, "by"), renaming.old) == 0)
            th_edit_set(history, element, "by", renaming.new);
    }
}

static void rename_values(ThHistory *history, ThElement *parent, ThTag tag, const char *attribute,
                          const char *const *names)
{
    TH_FOR_CHILDREN (child, parent) {
        if (child->tag == tag && g_str_equal(th_element_text_of(child, attribute), names[0]))
            th_edit_set(history, child, attribute, names[1]);
    }
}

static bool is_taken(const ThElement *element, const char *attribute, const ThElement *scope,
                     const char *name)
{
    if (g_str_equal(attribute, "id")) {
        g_autoptr(GHashTable) ids = th_values_within(th_element_root(element), "id");
        return g_hash_table_contains(ids, name);
    }
    if (th_tag_is_host(element->tag)) {
        TH_FOR_CHILDREN (other, element->parent) {
            if (th_tag_is_host(other->tag) && g_str_equal(th_pool_element_name(other), name))
                return true;
        }
    }
    if (!th_name_attribute(element))
        return th_element_find(element->parent, element->tag, attribute, name) != NULL;
    TH_FOR_SUBTREE (other, scope) {
        if (!is_shielded(other, scope) && g_strcmp0(th_declared_name(other), name) == 0)
            return true;
    }
    return th_find_declaration(element, name) != NULL;
}

char *th_edit_rename(ThHistory *history, ThElement *element, const char *attribute, const char *name)
{
    g_autofree char *old = g_strdup(th_tag_is_host(element->tag) ? th_pool_element_name(element)
                                                                 : th_element_text_of(element, attribute));
    const char *const names[] = {old, name};
    ThElement *scope = g_str_equal(attribute, "index") ? element : element->parent;

    if (g_str_equal(old, name) || g_str_equal(th_element_text_of(element, attribute), name))
        return NULL;
    if (th_tag_is_host(element->tag) ? name[0] == '\0' : !th_is_name(name))
        return g_strdup(th_is_identifier(name)
                            ? _("This word is reserved")
                            : _("A name has letters, digits and “_”, and starts with no digit"));
    if (is_taken(element, attribute, scope, name))
        return g_strdup_printf(_("“%s” is already in use"), name);

    th_edit_set(history, element, attribute, name);
    if (g_str_equal(attribute, "id")) {
        rename_values(history, scope, TH_TAG_ARC, "from", names);
        rename_values(history, scope, TH_TAG_ARC, "to", names);
    } else if (th_tag_is_host(element->tag)) {
        rename_values(history, scope, TH_TAG_COST, "host", names);
    } else {
        rename_in_expressions(history, scope,
                              (Renaming){old, name, element->tag == TH_TAG_ROUTINE ? ROUTINE : VALUE});
        if (scope->tag == TH_TAG_ROUTINE)
            rename_in_expressions(history, th_element_root(scope), (Renaming){old, name, KEYWORD, scope});
    }
    return NULL;
}
