#include "cli/command.h"

#include "language/check.h"

#include <glib/gi18n.h>
#include <stdio.h>

bool th_refuse_usage(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return th_refuse(error, _("%s: error: %s"), "thence", message);
}

const char *th_command_parse(const ThCommand *command, char ***arguments, const GOptionEntry *options,
                             const char *details, GError **error)
{
    g_autoptr(GOptionContext) context =
        g_option_context_new(command->takes_trace ? _("TRACE") : _("PROGRAM"));
    g_autofree char *name = g_strconcat("thence ", command->name, NULL);
    g_autoptr(GError) cause = NULL;

    g_set_prgname(name);
    g_option_context_set_summary(context, _(command->summary));
    g_option_context_set_description(context, details);
    if (options)
        g_option_context_add_main_entries(context, options, GETTEXT_PACKAGE);
    if (!g_option_context_parse_strv(context, arguments, &cause)) {
        th_refuse_usage(error, _("%s; see '%s --help'"), cause->message, name);
        return NULL;
    }

    char **rest = *arguments + 1 + (g_strcmp0((*arguments)[1], "--") == 0);
    if (!rest[0])
        th_refuse_usage(error,
                        command->takes_trace ? _("no trace is given; see '%s --help'")
                                             : _("no program is given; see '%s --help'"),
                        name);
    else if (rest[1])
        th_refuse_usage(error, _("'%s' is one argument too many; see '%s --help'"), rest[1], name);
    else
        return rest[0];
    return NULL;
}

ThPlan *th_command_load(const char *path, char **text, GError **error)
{
    g_autoptr(ThDocument) document = th_document_load(path, error);
    if (!document)
        return NULL;

    g_autoptr(ThDiagnostics) diagnostics = th_diagnostics_new(path);
    ThPlan *plan = th_check(document, diagnostics);
    if (th_diagnostics_propagate(diagnostics, error) && diagnostics->items->len > 0) {
        g_autofree char *warnings = th_diagnostics_to_string(diagnostics);
        fprintf(stderr, "%s\n", warnings);
    }
    if (plan && text)
        *text = th_document_to_string(document);
    return plan;
}
