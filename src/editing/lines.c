/* Finding the element on a line, and putting its name in place of the line in messages. */
#include "editing/lines.h"

#include "model/document.h"

#include <glib/gi18n.h>

ThElement *th_element_at_line(const ThElement *root, int line)
{
    ThElement *found = NULL;

    TH_FOR_SUBTREE (element, root) {
        if (element->line <= line && element->tag != TH_TAG_DESCRIPTION && element->tag != TH_TAG_ARC)
            found = element->parent && element->parent->tag == TH_TAG_ROUTINE ? element->parent : element;
    }
    return found;
}

int th_script_line(const ThElement *routine, int program_line)
{
    const ThElement *script = th_element_child(routine, TH_TAG_SCRIPT);
    if (!script || !script->text)
        return 0;

    int first = script->line;
    for (const char *blank = script->text; g_ascii_isspace(*blank); blank++)
        first += *blank == '\n';
    return MAX(program_line - first + 1, 0);
}

const char *th_subject_of(const ThElement *element)
{
    if (element->parent && element->parent->tag == TH_TAG_ROUTINE)
        return th_subject_of(element->parent);

    const char *name =
        th_element_get(element, "id") ? th_element_get(element, "id") : th_element_get(element, "name");
    return name ? name : element->name;
}

/* The groups are the indentation, the line and the message. */
static gboolean reword_place(const GMatchInfo *match, GString *out, void *root)
{
    g_auto(GStrv) fields = g_match_info_fetch_all(match);
    int line = (int)g_ascii_strtoll(fields[2], NULL, 10);
    const ThElement *element = th_element_at_line(root, line);
    g_autofree char *quoted = g_strdup_printf("'%s'", element ? th_subject_of(element) : "");

    g_string_append(out, fields[1]);
    if (element && th_script_line(element, line) > 0)
        g_string_append_printf(out, _("line %d of the script: "), th_script_line(element, line));
    else if (element && !strstr(fields[3], quoted))
        g_string_append_printf(out, "%s: ", th_subject_of(element));
    g_string_append(out, fields[3]);
    return FALSE;
}

char *th_shorten_message(const char *message, const char *program_path)
{
    g_autofree char *directory = g_path_get_dirname(program_path);
    g_autofree char *escaped = g_regex_escape_string(directory, -1);
    g_autofree char *format = g_regex_escape_string(_(" (see line %d)"), -1);
    g_autoptr(GString) pattern = g_string_new(format);

    g_string_replace(pattern, "%d", "\\d+", 1);
    /* Not in the middle of a longer path. */
    if (strlen(directory) > 1)
        g_string_append_printf(pattern, "|(?<![^\\s'\"(])%s/", escaped);
    g_autoptr(GRegex) needless = g_regex_new(pattern->str, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(needless, message, -1, 0, "", 0, NULL);
}

char *th_reword_places(const char *messages, const char *program_path, GBytes *program_text)
{
    g_autofree char *shortened = th_shorten_message(messages, program_path);
    gsize length;
    const char *text = g_bytes_get_data(program_text, &length);
    g_autoptr(ThDocument) program = th_document_parse(program_path, text ? text : "", length, NULL);

    if (!program)
        return g_steal_pointer(&shortened);

    g_autofree char *name = g_filename_display_basename(program_path);
    g_autofree char *escaped_name = g_regex_escape_string(name, -1);
    g_autofree char *pattern = g_strdup_printf("^( *)%s:(\\d+): (.+)$", escaped_name);
    g_autoptr(GRegex) place = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    return g_regex_replace_eval(place, shortened, -1, 0, 0, reword_place, program->root, NULL);
}
