/* Writes back what was read wherever nothing has changed, and lays out the rest as a person would. */
#include "model/document.h"

#define INDENT 2

void th_append_escaped(GString *markup, const char *text, gsize length, bool in_attribute)
{
    for (const char *next = text; next < text + length; next++) {
        if (*next == '&')
            g_string_append(markup, "&amp;");
        else if (*next == '<')
            g_string_append(markup, "&lt;");
        else if (*next == '>' && g_str_has_suffix(markup->str + markup->len - MIN(markup->len, 2), "]]"))
            g_string_append(markup, "&gt;");
        else if (*next == '"' && in_attribute)
            g_string_append(markup, "&quot;");
        else if (*next == '\r' || (in_attribute && (*next == '\n' || *next == '\t')))
            g_string_append_printf(markup, "&#%d;", *next);
        else
            g_string_append_c(markup, *next);
    }
}

static void append_start_tag(GString *markup, const ThElement *element)
{
    if (element->start_tag) {
        g_string_append(markup, element->start_tag);
        return;
    }
    g_string_append_printf(markup, "<%s", element->name);
    for (guint i = 0; i < element->attributes->len; i++) {
        const ThAttribute *attribute = &g_array_index(element->attributes, ThAttribute, i);
        g_string_append_printf(markup, " %s=\"", attribute->name);
        th_append_escaped(markup, attribute->value, strlen(attribute->value), true);
        g_string_append_c(markup, '"');
    }
}

static void append_layout(GString *markup, const char *as_read, int depth)
{
    if (as_read)
        g_string_append(markup, as_read);
    else
        g_string_append_printf(markup, "\n%*s", INDENT * depth, "");
}

typedef struct {
    gsize offset;
    int line;
} Position;

static void renumber(ThElement *element, const GString *markup, Position *counted)
{
    for (; counted->offset < markup->len; counted->offset++)
        counted->line += markup->str[counted->offset] == '\n';
    for (guint i = 0; i < element->attributes->len; i++) {
        ThAttribute *attribute = &g_array_index(element->attributes, ThAttribute, i);
        attribute->line = counted->line + (element->start_tag ? MAX(attribute->line - element->line, 0) : 0);
    }
    element->line = counted->line;
}

static void append_element(GString *markup, ThElement *element, int depth, Position *counted)
{
    renumber(element, markup, counted);
    append_start_tag(markup, element);
    if (!element->first_child && !element->inside && !element->text) {
        g_string_append(markup, "/>");
        return;
    }

    g_string_append_c(markup, '>');
    TH_FOR_CHILDREN (child, element) {
        append_layout(markup, child->before, depth + 1);
        append_element(markup, child, depth + 1, counted);
    }
    if (element->text && !element->inside)
        th_append_escaped(markup, element->text, strlen(element->text), false);
    else
        append_layout(markup, element->inside, depth);
    g_string_append_printf(markup, "</%s>", element->name);
}

char *th_document_to_string(ThDocument *document)
{
    GString *markup = g_string_new("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n");

    g_string_append(markup, document->root->before ? document->root->before : "");
    append_element(markup, document->root, 0, &(Position){0, 1});
    g_string_append_printf(markup, "\n%s", document->after ? document->after : "");
    if (!document->crlf)
        return g_string_free(markup, FALSE);

    g_auto(GStrv) lines = g_strsplit(markup->str, "\n", -1);
    g_string_free(markup, TRUE);
    return g_strjoinv("\r\n", lines);
}
