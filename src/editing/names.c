#include "editing/names.h"

#include "language/lexer.h"
#include "language/parser.h"

#include <glib/gi18n.h>

static const char *const expression_attributes[] = {"call", "range", "while", "test", "shape", "init", NULL};

bool th_holds_expressions(const char *attribute)
{
    return g_strv_contains(expression_attributes, attribute);
}

const char *th_name_attribute(const ThElement *element)
{
    if (element->tag == TH_TAG_ARG || element->tag == TH_TAG_VARIABLE)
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

    for (ThToken token = th_next_token(text, 0); token.kind != TH_TOKEN_END && !routine;
         token = th_next_token(text, token.end)) {
        g_autofree char *name =
            token.kind == TH_TOKEN_NAME && is_called(text, token) ? spelling_of(text, token) : NULL;
        if (name)
            routine = th_element_find(th_element_root(node), TH_TAG_ROUTINE, "name", name);
    }
    return routine;
}

GHashTable *th_name_set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void collect_syntax(const ThSyntax *syntax, const char *intent, GHashTable *read, GHashTable *written)
{
    if (syntax->kind == TH_SYNTAX_NAME && g_strcmp0(intent, "out") != 0)
        g_hash_table_add(read, g_strdup(syntax->text));
    if (syntax->kind == TH_SYNTAX_NAME && intent && g_str_has_suffix(intent, "out"))
        g_hash_table_add(written, g_strdup(syntax->text));
    for (const ThSyntax *child = syntax->first; child; child = child->next)
        collect_syntax(child, NULL, read, written);
}

static void collect_call(const ThElement *node, const ThSyntax *root, GHashTable *read, GHashTable *written)
{
    const ThElement *routine = root->last->kind == TH_SYNTAX_CALL ? th_routine_of(node) : NULL;
    const ThElement *arg = routine ? routine->first_child : NULL;

    if (root->n_children == 2)
        collect_syntax(root->first, "out", read, written);
    if (!routine)
        collect_syntax(root->last, NULL, read, written);
    for (const ThSyntax *argument = routine ? root->last->first : NULL; argument; argument = argument->next) {
        while (arg && arg->tag != TH_TAG_ARG)
            arg = arg->next;
        collect_syntax(argument, arg ? th_element_get(arg, "intent") : NULL, read, written);
        arg = arg ? arg->next : NULL;
    }
}

void th_collect_uses(const ThElement *step, GHashTable *read, GHashTable *written)
{
    static const ThGrammar grammars[] = {TH_GRAMMAR_CALL,       TH_GRAMMAR_RANGE, TH_GRAMMAR_EXPRESSION,
                                         TH_GRAMMAR_EXPRESSION, TH_GRAMMAR_SHAPE, TH_GRAMMAR_EXPRESSION};

    TH_FOR_SUBTREE (element, step) {
        for (size_t i = 0; i < G_N_ELEMENTS(grammars); i++) {
            const char *text = th_element_get(element, expression_attributes[i]);
            g_autoptr(ThParse) parse = text ? th_parse(text, grammars[i]) : NULL;
            if (parse && parse->root && grammars[i] == TH_GRAMMAR_CALL)
                collect_call(element, parse->root, read, written);
            else if (parse && parse->root)
                collect_syntax(parse->root, NULL, read, written);
        }
    }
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

static void rename_in_text(ThHistory *history, ThElement *element, const char *attribute,
                           const char *const *names, bool called)
{
    const char *text = th_element_text_of(element, attribute);
    g_autoptr(GString) result = g_string_new(NULL);
    int copied = 0;

    for (ThToken token = th_next_token(text, 0); token.kind != TH_TOKEN_END;
         token = th_next_token(text, token.end)) {
        if (token.kind == TH_TOKEN_NAME && th_token_is(text, token, names[0]) &&
            is_called(text, token) == called) {
            g_string_append(g_string_append_len(result, text + copied, token.start - copied), names[1]);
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

static void rename_in_expressions(ThHistory *history, ThElement *scope, const char *const *names, bool called)
{
    TH_FOR_SUBTREE (element, scope) {
        for (const char *const *attribute = expression_attributes; *attribute && !is_shielded(element, scope);
             attribute++)
            rename_in_text(history, element, *attribute, names, called);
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
    g_autofree char *old = g_strdup(th_element_text_of(element, attribute));
    const char *const names[] = {old, name};
    ThElement *scope = g_str_equal(attribute, "index") ? element : element->parent;

    if (g_str_equal(old, name))
        return NULL;
    if (element->tag == TH_TAG_HOST ? name[0] == '\0' : !th_is_name(name))
        return g_strdup(th_is_identifier(name)
                            ? _("This word is reserved")
                            : _("A name has letters, digits and “_”, and starts with no digit"));
    if (is_taken(element, attribute, scope, name))
        return g_strdup_printf(_("“%s” is already in use"), name);

    th_edit_set(history, element, attribute, name);
    if (g_str_equal(attribute, "id")) {
        rename_values(history, scope, TH_TAG_ARC, "from", names);
        rename_values(history, scope, TH_TAG_ARC, "to", names);
    } else if (element->tag == TH_TAG_HOST) {
        rename_values(history, scope, TH_TAG_COST, "host", names);
    } else {
        rename_in_expressions(history, scope, names, element->tag == TH_TAG_ROUTINE);
    }
    return NULL;
}
