/* Splitting a call into its arguments, and joining them again. */
#include "editing/calls.h"

#include "editing/names.h"
#include "language/lexer.h"

/* For an extent that nothing suggests. The user changes it. */
#define SOME_EXTENT "10"

/* How an arg is written in a call. */
typedef struct {
    char *keyword;
    bool is_target, may_be_left_out;
} Form;

static void clear_form(void *form)
{
    g_free(((Form *)form)->keyword);
}

static Form form_of(const ThElement *arg)
{
    return (Form){g_strdup(th_element_text_of(arg, "name")), th_takes_target(arg),
                  th_may_be_absent(arg) || th_element_get(arg, "static")};
}

static char *text_with_keyword(const char *text, const ThSyntax *argument)
{
    int start = argument->keyword ? argument->keyword->start : argument->start;
    return g_strndup(text + start, (gsize)(argument->end - start));
}

static ThCallText *split(const ThElement *routine, const char *text, const ThSyntax *root)
{
    g_autoptr(GArray) pairs = th_match_call(routine, root);
    ThCallText *call = g_new(ThCallText, 1);
    bool has_result_arg = false;

    *call = (ThCallText){.routine = routine,
                         .args = g_ptr_array_new(),
                         .routine_name = g_strdup(th_element_text_of(routine, "name")),
                         .forms = g_array_new(FALSE, FALSE, sizeof(Form)),
                         .arguments = g_ptr_array_new_with_free_func(g_free),
                         .first_keyword = G_MAXUINT};
    g_array_set_clear_func(call->forms, clear_form);
    for (guint i = 0; i < pairs->len; i++) {
        const ThPassed *passed = &g_array_index(pairs, ThPassed, i);
        Form form = form_of(passed->arg);
        g_array_append_val(call->forms, form);
        g_ptr_array_add(call->args, (ThElement *)passed->arg);
        g_ptr_array_add(
            call->arguments,
            passed->syntax
                ? th_text_of(text, passed->syntax)
                : g_strdup(th_may_be_absent(passed->arg) ? "" : th_element_text_of(passed->arg, "name")));
        has_result_arg |= form.is_target;
        if (passed->syntax && passed->syntax->keyword)
            call->first_keyword = MIN(call->first_keyword, i);
    }
    for (const ThSyntax *argument = root->last->first; argument; argument = argument->next) {
        if (!th_is_matched(pairs, argument))
            g_ptr_array_add(call->arguments, text_with_keyword(text, argument));
    }
    call->target = root->n_children == 2 && !has_result_arg ? th_text_of(text, root->first) : g_strdup("");
    return call;
}

ThCallText *th_split_call(const ThElement *node)
{
    const char *text = th_element_text_of(node, "call");
    g_autoptr(ThParse) parse = th_parse(text, TH_GRAMMAR_CALL);
    const ThElement *routine = th_routine_called(node, parse->root);

    return routine ? split(routine, text, parse->root) : NULL;
}

char *th_starting_call(const ThElement *routine)
{
    g_autoptr(ThParse) empty = th_parse("f()", TH_GRAMMAR_CALL);
    g_autoptr(ThCallText) call = split(routine, "", empty->root);

    return th_join_call(call, 0);
}

void th_call_text_free(ThCallText *call)
{
    g_ptr_array_unref(call->args);
    g_array_unref(call->forms);
    g_ptr_array_unref(call->arguments);
    g_free(call->routine_name);
    g_free(call->target);
    g_free(call);
}

const char *th_call_text_get(const ThCallText *call, int position)
{
    return position == TH_RESULT ? call->target : call->arguments->pdata[position];
}

void th_call_text_set(ThCallText *call, int position, const char *text)
{
    char *copy = g_strdup(text);

    g_free((char *)th_call_text_get(call, position));
    if (position == TH_RESULT)
        call->target = copy;
    else
        call->arguments->pdata[position] = copy;
}

int th_call_text_find(const ThCallText *call, const char *name)
{
    int position = (int)call->args->len - 1;

    while (position >= 0 && !g_str_equal(th_element_text_of(call->args->pdata[position], "name"), name))
        position--;
    return position;
}

/* After one that is left out, they go by keyword. */
static GPtrArray *list_arguments(const ThCallText *call, const char **target)
{
    GPtrArray *list = g_ptr_array_new_with_free_func(g_free);
    bool has_gap = false;

    for (guint i = 0; i < call->arguments->len; i++) {
        Form form = i < call->forms->len ? g_array_index(call->forms, Form, i) : (Form){0};
        const char *argument = call->arguments->pdata[i];
        if (form.is_target)
            *target = argument;
        else if (form.may_be_left_out && !argument[0])
            has_gap = true;
        else if (form.keyword && (has_gap || i >= call->first_keyword))
            g_ptr_array_add(list, g_strconcat(form.keyword, " = ", argument, NULL));
        else
            g_ptr_array_add(list, g_strdup(argument));
    }
    return list;
}

char *th_join_call(const ThCallText *call, size_t columns)
{
    const char *target = call->target;
    g_autoptr(GPtrArray) arguments = list_arguments(call, &target);
    GString *text = g_string_new(target);
    size_t line_start = 0;

    g_string_append_printf(text, "%s%s(", target[0] ? " = " : "", call->routine_name);
    for (guint i = 0; i < arguments->len; i++) {
        const char *argument = arguments->pdata[i];
        bool is_full = columns > 0 && text->len - line_start + strlen(argument) + strlen(", ,") > columns;
        g_string_append(text, i > 0 ? "," : "");
        line_start = is_full ? text->len + 1 : line_start;
        g_string_append(g_string_append(text, is_full ? "\n  " : i > 0 ? " " : ""), argument);
    }
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}

void th_edit_set_call(ThHistory *history, ThElement *node, const ThCallText *call)
{
    g_autofree char *text = th_join_call(call, 0);
    th_edit_set(history, node, "call", text);
}

char **th_list_extents(const ThElement *declaration)
{
    const char *text = th_element_text_of(declaration, "shape");
    g_autoptr(ThParse) parse = th_parse(text, TH_GRAMMAR_SHAPE);
    GPtrArray *extents = g_ptr_array_new();

    for (const ThSyntax *extent = parse->root ? parse->root->first : NULL; extent; extent = extent->next)
        g_ptr_array_add(extents,
                        extent->kind == TH_SYNTAX_BLANK
                            ? g_strdup("*")
                            : th_text_of(text, extent->kind == TH_SYNTAX_AT_LEAST ? extent->first : extent));
    g_ptr_array_add(extents, NULL);
    return (char **)g_ptr_array_free(extents, FALSE);
}

/* Each arg that the extent names becomes what the call passes for that. */
static void append_extent(GString *shape, const ThCallText *call, const char *extent)
{
    int copied = 0;

    for (ThToken token = th_next_token(extent, 0); token.kind != TH_TOKEN_END;
         token = th_next_token(extent, token.end)) {
        g_autofree char *name = g_strndup(extent + token.start, (gsize)(token.end - token.start));
        int position = th_call_text_find(call, name);
        if (position < 0)
            continue;
        const char *passed = th_call_text_get(call, position);
        bool is_bare = g_str_equal(name, extent) || th_next_token(passed, 0).end == (int)strlen(passed);
        g_string_append_len(shape, extent + copied, token.start - copied);
        g_string_append_printf(shape, is_bare ? "%s" : "(%s)", passed);
        copied = token.end;
    }
    g_string_append(shape, extent + copied);
}

char *th_shape_to_pass(const ThCallText *call, const ThElement *arg)
{
    g_auto(GStrv) extents = th_list_extents(arg);
    GString *shape = g_string_new(NULL);

    for (char **extent = extents; *extent; extent++) {
        g_string_append(shape, extent > extents ? ", " : "");
        append_extent(shape, call, g_str_equal(*extent, "*") ? SOME_EXTENT : *extent);
    }
    return g_string_free(shape, shape->len == 0);
}

char *th_range_end(const ThElement *block)
{
    const char *range = block ? th_element_text_of(block, "range") : "";
    g_autoptr(ThParse) parse = th_parse(range, TH_GRAMMAR_RANGE);

    return parse->root ? th_text_of(range, parse->root->first->next) : g_strdup(SOME_EXTENT);
}
