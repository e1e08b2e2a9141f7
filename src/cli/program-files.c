/* Reading a program's attachments and Python sources, and the numbers that its scripts write. */
#include "cli/program-files.h"

#include "arrays/formats.h"
#include "files/file-inputs.h"
#include "installation.h"

#include <glib/gi18n.h>

static bool read_sources(const ThSource *sources, int count, const ThInterned ***values, bool is_digested,
                         GError **error)
{
    *values = g_new0(const ThInterned *, count + 1);
    for (int i = 0; i < count; i++) {
        if (!((*values)[i] = th_read_file_value(sources[i].path, TH_FILE, is_digested, error)))
            return false;
    }
    return true;
}

bool th_program_files_read(ThProgramFiles *files, const ThPlan *plan, bool is_digested, GError **error)
{
    return read_sources(plan->attachments, plan->n_attachments, &files->attachments, is_digested, error) &&
           read_sources(plan->python_sources, plan->n_python_sources, &files->python_sources, is_digested,
                        error) &&
           (!th_plan_calls(plan, TH_LANGUAGE_PYTHON) ||
            (files->runner = th_read_installed("runner.py", error)));
}

void th_program_files_clear(ThProgramFiles *files)
{
    g_free((void *)files->attachments);
    g_free((void *)files->python_sources);
    g_free(files->runner);
}

/* The readers start each line with "PATH:LINE: error: ", in the user's language, and after a semicolon they
 * advise on input files. */
static char *drop_places(const char *path, const char *lines)
{
    g_autofree char *escaped = g_regex_escape_string(path, -1);
    g_autofree char *pattern = g_strconcat("^", escaped, "(:\\d+)?: [^:]*: |; [^;\\n]*$", NULL);
    g_autoptr(GRegex) place = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);

    return g_regex_replace_literal(place, lines, -1, 0, "", 0, NULL);
}

/* A table may have headings, but words above a single number are more likely a complaint. */
static void warn_of_words(const char *path, GString *warnings)
{
    g_autofree char *text = NULL;
    g_autoptr(GRegex) two_lines = g_regex_new("^\\s*([^#\\s].{0,199}).*\\n(\\s*#.*\\n)*\\s*[^#\\s]",
                                              G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_file_get_contents(path, &text, NULL, NULL) || !g_regex_match(two_lines, text, 0, &match))
        return;
    g_autofree char *line = g_match_info_fetch(match, 1);
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    g_string_printf(warnings, _("the text above its number is left out: %s"), valid);
}

ThArray *th_read_script_numbers(const char *path, const char *name, ThType type, int rank, GString *warnings,
                                GError **error)
{
    const ThArrayFormat *format = g_str_has_suffix(name, ".npy") ? &th_npy_format : &th_csv_format;
    g_autoptr(GError) cause = NULL;
    ThArray *array = format->read(path, type, rank, warnings, &cause);
    g_autofree char *text =
        cause || warnings->len > 0 ? drop_places(path, cause ? cause->message : warnings->str) : NULL;

    if (cause)
        th_refuse(error, "%s", text);
    else if (text)
        g_string_assign(warnings, text);
    else if (rank == 0 && format == &th_csv_format)
        warn_of_words(path, warnings);
    return array;
}
