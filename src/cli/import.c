/* `thence import`: declaring the routines of sources, in a new program or an old one. */
#include "import/import.h"
#include "cli/command.h"
#include "model/paths.h"

#include <glib/gi18n.h>
#include <glib/gstdio.h>
#include <stdlib.h>

static ThDocument *open_program(const char *path, GError **error)
{
    static const char empty[] = "<program version=\"1\">\n  <graph/>\n</program>\n";

    if (path && g_file_test(path, G_FILE_TEST_EXISTS))
        return th_document_load(path, error);
    return th_document_parse(path ? path : "program.thence", empty, strlen(empty), error);
}

/* A link stays a link. */
static bool save(const char *path, const char *text, GError **error)
{
    g_autofree char *target = realpath(path, NULL);
    g_autoptr(GError) cause = NULL;
    GStatBuf status = {.st_mode = 0666};

    g_stat(path, &status);
    return g_file_set_contents_full(target ? target : path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT,
                                    status.st_mode & 0777, &cause) ||
           th_refuse(error, _("%s: error: %s"), path, cause->message);
}

static void report(const ThImport *import)
{
    fprintf(stderr,
            ngettext("Declared %d routine.\n", "Declared %d routines.\n", (unsigned long)import->n_routines),
            import->n_routines);
    if (import->n_guesses > 0)
        fprintf(stderr,
                ngettext("%d arg is marked as guessed; 'thence check' shows it.\n",
                         "%d args are marked as guessed; 'thence check' lists them.\n",
                         (unsigned long)import->n_guesses),
                import->n_guesses);
}

/* It never replaces a file, since the user may have finished the one that is there. */
static bool save_wrapper(const ThImport *found, const char *program_path, GError **error)
{
    g_autofree char *path = th_path_from(program_path, found->wrapper_name);

    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return th_refuse(error, _("%s: error: it exists already; move it away to start it again"), path);
    if (!save(path, found->wrapper, error))
        return false;
    fprintf(stderr, _("Wrote %s. Finish what it marks TODO, and then import it with the other sources.\n"),
            path);
    return true;
}

static char **split_names(char **lists)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    for (char **list = lists; *list; list++) {
        g_auto(GStrv) items = g_strsplit_set(*list, ", ", -1);
        for (char **item = items; *item; item++) {
            if (**item)
                g_strv_builder_add(names, *item);
        }
    }
    return g_strv_builder_end(names);
}

static bool import(const ThCommand *command, char ***arguments, GError **error)
{
    g_autofree char *output = NULL;
    g_autofree char *wrapped = NULL;
    g_auto(GStrv) lists = NULL;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, N_("Add to this program, or make it"),
         N_("PROGRAM")},
        {"only", 0, 0, G_OPTION_ARG_STRING_ARRAY, &lists, N_("Declare only these routines"), N_("NAME,...")},
        {"wrap", 0, 0, G_OPTION_ARG_STRING, &wrapped,
         N_("Declare nothing, but start a wrapper for this routine"), N_("NAME")},
        G_OPTION_ENTRY_NULL,
    };
    char **sources = th_command_parse_words(
        command, arguments, options,
        _("The sources are compiled, but not run. Without -o, a new program is printed.\n"
          "Routines that the program has already are left as they are.\n"
          "\n"
          "Example:\n"
          "  thence import solver.f90 util.c -o solver.thence"),
        error);
    if (sources && !sources[0])
        return th_refuse_usage(error, _("no source is given; see '%s --help'"), g_get_prgname());

    g_autoptr(ThDocument) program = sources ? open_program(output, error) : NULL;
    g_auto(GStrv) only = lists ? split_names(lists) : NULL;
    g_autoptr(ThImport) found =
        program ? th_import(program, sources, (ThImportOptions){only, wrapped}, error) : NULL;
    if (!found)
        return false;
    if (wrapped)
        return save_wrapper(found, program->path, error);

    g_autoptr(ThHistory) history = th_history_new();
    th_edit_import(history, program->root, found);
    g_autofree char *text = th_document_to_string(program);
    if (output && !save(output, text, error))
        return false;
    if (!output)
        fputs(text, stdout);
    fputs(found->omissions->str, stderr);
    report(found);
    return true;
}

const ThCommand th_import_command = {"import", N_("Declare the routines of C, C++ or Fortran sources"),
                                     import, N_("SOURCE...")};
