/* Collecting diagnostics, suggesting spellings, and printing each with its excerpt. */
#include "model/diagnostics.h"

#include "base/error.h"

#include <glib/gi18n.h>

#define LONGEST_WORD 64
/* Each suggestion compares against every name, which a file of thousands of errors cannot afford. */
#define MOST_SUGGESTIONS 100
/* Characters shown on each side of the mark. */
#define CONTEXT 60

static void free_diagnostic(void *data)
{
    ThDiagnostic *diagnostic = data;

    g_free(diagnostic->message);
    g_free(diagnostic->suggestion);
    g_free(diagnostic->rival);
    g_free(diagnostic->cause);
    g_free(diagnostic);
}

ThDiagnostics *th_diagnostics_new(const char *path)
{
    ThDiagnostics *diagnostics = g_new0(ThDiagnostics, 1);

    diagnostics->path = g_strdup(path);
    diagnostics->items = g_ptr_array_new_with_free_func(free_diagnostic);
    return diagnostics;
}

void th_diagnostics_free(ThDiagnostics *diagnostics)
{
    g_ptr_array_unref(diagnostics->items);
    g_free(diagnostics->path);
    g_free(diagnostics);
}

ThDiagnostic *th_report(ThDiagnostics *diagnostics, ThSeverity severity, ThSite site, const char *format, ...)
{
    ThDiagnostic *diagnostic = g_new0(ThDiagnostic, 1);
    const ThAttribute *attribute = site.attribute ? th_element_attribute(site.element, site.attribute) : NULL;
    va_list arguments;

    diagnostic->severity = severity;
    diagnostic->site = site;
    diagnostic->line = attribute ? attribute->line : site.element->line;
    va_start(arguments, format);
    diagnostic->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_ptr_array_add(diagnostics->items, diagnostic);
    diagnostics->n_errors += severity == TH_SEVERITY_ERROR;
    return diagnostic;
}

/* Insertions, deletions, changes and swaps of neighbours; case is free. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    guint8 cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};

    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            int best = i + j;
            if (i > 0 && j > 0) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                best =
                    MIN(best, cost[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1])));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (guint8)best;
        }
    }
    return cost[a_length][b_length];
}

const char *th_closest_word(const char *word, const char *const *candidates)
{
    int length = (int)strnlen(word, LONGEST_WORD);
    int limit = (length + 1) / 3;
    const char *closest = NULL;

    for (; *candidates; candidates++) {
        int other_length = (int)strnlen(*candidates, LONGEST_WORD);
        if (ABS(length - other_length) > limit)
            continue;
        int distance = edit_distance(word, length, *candidates, other_length);
        /* Ties go by the alphabet, since a table's keys come in no order. */
        if (distance < limit || (distance == limit && (!closest || strcmp(*candidates, closest) < 0))) {
            closest = *candidates;
            limit = distance;
        }
    }
    return closest;
}

void th_suggest(ThDiagnostics *diagnostics, const char *word, const char *const *candidates)
{
    ThDiagnostic *diagnostic = diagnostics->items->pdata[diagnostics->items->len - 1];

    if (!diagnostic->suggestion)
        diagnostic->suggestion = g_strdup(th_closest_word(word, candidates));
}

void th_suggest_key(ThDiagnostics *diagnostics, const char *word, GHashTable *table)
{
    if (diagnostics->n_errors > MOST_SUGGESTIONS)
        return;
    g_autofree const char **keys = (const char **)g_hash_table_get_keys_as_array(table, NULL);
    th_suggest(diagnostics, word, keys);
}

/* Shows `text` with its bytes from `start` to `end` underlined. */
static void append_excerpt(GString *out, int line, char *text, glong start, glong end)
{
    glong length = g_utf8_strlen(g_strdelimit(text, "\t\r\n", ' '), -1);
    glong first = g_utf8_pointer_to_offset(text, text + start);
    glong last = MIN(g_utf8_pointer_to_offset(text, text + end), first + CONTEXT);
    glong from = MAX(first - CONTEXT, 0);
    glong to = MIN(last + CONTEXT, length);
    g_autofree char *shown = g_utf8_substring(text, from, to);
    g_autofree char *tail = g_strnfill((gsize)MAX(last - first - 1, 0), '~');
    const char *cut = from > 0 ? "..." : "";

    g_string_append_printf(out, "\n%5d | %s%s%s\n      | %*s^%s", line, cut, shown, to < length ? "..." : "",
                           (int)(first - from) + (int)strlen(cut), "", tail);
}

static void append_site(GString *out, const ThDiagnostic *diagnostic)
{
    ThSite site = diagnostic->site;
    g_autoptr(GString) tag = g_string_new("<");
    glong start = 1;
    glong end = (glong)g_string_append(tag, site.element->name)->len;

    for (guint i = 0; i < site.element->attributes->len; i++) {
        const ThAttribute *attribute = &g_array_index(site.element->attributes, ThAttribute, i);
        glong name_at = (glong)tag->len + 1;
        glong value_at = name_at + (glong)(strlen(attribute->name) + strlen("=\""));

        g_string_append_printf(tag, " %s=\"%s\"", attribute->name, attribute->value);
        if (g_strcmp0(attribute->name, site.attribute) == 0) {
            start = site.end > 0 ? value_at + site.start : name_at;
            end = site.end > 0 ? value_at + site.end : (glong)tag->len;
        }
    }
    g_string_append(tag, site.element->first_child || site.element->inside ? ">" : "/>");
    append_excerpt(out, diagnostic->line, tag->str, start, end);
}

static int compare_lines(const void *a, const void *b)
{
    return (*(ThDiagnostic *const *)a)->line - (*(ThDiagnostic *const *)b)->line;
}

char *th_diagnostics_to_string(ThDiagnostics *diagnostics)
{
    GString *out = g_string_new(NULL);

    g_ptr_array_sort(diagnostics->items, compare_lines);
    for (guint i = 0; i < diagnostics->items->len; i++) {
        const ThDiagnostic *diagnostic = diagnostics->items->pdata[i];
        if (i > 0)
            g_string_append_c(out, '\n');
        if (diagnostic->cause) {
            g_string_append(out, diagnostic->cause);
            continue;
        }
        g_string_append_printf(
            out, diagnostic->severity == TH_SEVERITY_ERROR ? _("%s:%d: error: %s") : _("%s:%d: warning: %s"),
            diagnostics->path, diagnostic->line, diagnostic->message);
        if (diagnostic->other_line > 0)
            g_string_append_printf(out, _(" (see line %d)"), diagnostic->other_line);
        if (diagnostic->suggestion)
            g_string_append_printf(out, _("; did you mean '%s'?"), diagnostic->suggestion);
        if (diagnostic->line == diagnostic->site.element->line || diagnostic->site.attribute)
            append_site(out, diagnostic);
    }
    return g_string_free(out, FALSE);
}

bool th_diagnostics_propagate(ThDiagnostics *diagnostics, GError **error)
{
    if (diagnostics->n_errors == 0)
        return true;
    g_autofree char *text = th_diagnostics_to_string(diagnostics);
    return th_refuse(error, "%s", text);
}
