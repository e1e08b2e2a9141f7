/* The two subcommands that hand over to thence-editor, so that `thence` itself needs no GTK. */
#include "cli/command.h"
#include "installation.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <unistd.h>

/* Returns only on failure. The first word is replaced. */
static bool become_editor(const char **words, GError **error)
{
    g_autofree char *editor = th_find_installed("thence-editor", ".", NULL);

    if (!editor)
        return th_refuse_usage(error, _("this needs thence-editor, which is not installed"));
    words[0] = editor;
    execv(editor, (char **)words);
    return th_refuse_usage(error, "%s: %s", editor, g_strerror(errno));
}

static bool edit(const ThCommand *command, char ***arguments, GError **error)
{
    g_autofree const char **words = g_memdup2(*arguments, (g_strv_length(*arguments) + 1) * sizeof(char *));
    return become_editor(words, error);
}

static bool draw(const ThCommand *command, char ***arguments, GError **error)
{
    g_autofree char *output = NULL, *view = NULL, *seconds = NULL, *colouring = NULL;
    gboolean dark = FALSE;
    const GOptionEntry options[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output, N_("Write to this .svg, .pdf or .png file"),
         N_("FILE")},
        {"view", 0, 0, G_OPTION_ARG_STRING, &view,
         N_("Of a trace: graph (the default), timeline, traffic, network, calls, array[:NAME] or "
            "probe[:NODE:ARG]"),
         N_("VIEW")},
        {"at", 0, 0, G_OPTION_ARG_STRING, &seconds, N_("Draw the run as it stood then, and not at its end"),
         N_("SECONDS")},
        {"colour-by", 0, 0, G_OPTION_ARG_STRING, &colouring,
         N_("Colour calls by host (the default), routine or iteration"), N_("WHAT")},
        {"dark", 0, 0, G_OPTION_ARG_NONE, &dark, N_("Draw light on dark"), NULL},
        G_OPTION_ENTRY_NULL,
    };
    const char *path = th_command_parse(command, arguments, options, _("No display is needed."), error);

    if (path && !output)
        return th_refuse_usage(error, _("no file to draw to is given; add -o FILE"));
    return path && become_editor((const char *[]){"", "--draw", path, output, view ? view : "",
                                                  seconds ? seconds : "", colouring ? colouring : "host",
                                                  dark ? "dark" : "light", NULL},
                                 error);
}

const ThCommand th_edit_command = {"edit", N_("Open the editor"), edit};
const ThCommand th_draw_command = {"draw", N_("Draw a program's graph, or a view of a trace, to a file"),
                                   draw, N_("PROGRAM|TRACE")};
