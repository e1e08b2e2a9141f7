/* Declaring the functions of a Python source. Python's own parser reads it, in python-import.py. */
#include "import/source-facts.h"
#include "installation.h"

#include <glib/gi18n.h>

enum { KIND, NAME, TYPE, RANK, INTENT, GUESSES, N_FIELDS };

static void add_arg(ThElement *routine, char **fields)
{
    g_autoptr(GString) shape = g_string_new(NULL);

    for (int64_t d = g_ascii_strtoll(fields[RANK], NULL, 10); d > 0; d--)
        g_string_append(shape, d > 1 ? "*, " : "*");
    th_import_add_arg(routine, fields[NAME], fields[TYPE], shape->len > 0 ? shape->str : NULL,
                      g_str_equal(fields[INTENT], "out")     ? TH_INTENT_OUT
                      : g_str_equal(fields[INTENT], "inout") ? TH_INTENT_INOUT
                                                             : TH_INTENT_IN);
    th_element_set(routine->last_child, "guessed", fields[GUESSES][0] ? fields[GUESSES] : NULL);
}

static void take_description(ThSourceFacts *facts, const char *description)
{
    g_auto(GStrv) lines = g_strsplit(description, "\n", -1);
    ThElement *routine = NULL;

    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "\t", -1);
        guint count = g_strv_length(fields);
        if (count == NAME + 1) {
            th_import_omit(facts, fields[NAME],
                           _("it needs a keyword, returns a file or has a name that is not ASCII"));
        } else if (count == TYPE + 1 && (routine = th_import_wants(facts, fields[NAME])
                                                       ? th_import_add_routine(facts, fields[NAME], NULL)
                                                       : NULL)) {
            th_element_set(routine, "language", "python");
            th_element_set(routine, "returns", fields[TYPE][0] ? fields[TYPE] : NULL);
        } else if (count == N_FIELDS && routine) {
            add_arg(routine, fields);
        }
    }
}

/* -I keeps a file of the user's, such as ast.py, from being imported in place of Python's own. */
bool th_import_python(ThSourceFacts *facts, GString *errors)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *script = th_find_installed("python-import.py", BINDIR_TO_LIBEXECDIR, &error);
    const char *interpreter = g_getenv("PYTHON") && g_getenv("PYTHON")[0] ? g_getenv("PYTHON") : "python3";
    const char *words[] = {interpreter, "-I", script, facts->name, NULL};
    g_autofree char *description = NULL;
    g_autofree char *said = NULL;
    int status = 1;

    if (script &&
        g_spawn_sync(NULL, (char **)words, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &description, &said,
                     &status, &error) &&
        status == 0)
        take_description(facts, description);
    else
        g_string_append_printf(errors, "%s\n", error ? error->message : g_strchomp(said));
    return status == 0;
}
