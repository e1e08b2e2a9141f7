/* Parsing a subcommand's options, and loading its program. */
#include "cli/command.h"

#include "language/check.h"

#include <glib/gi18n.h>
#include <stdio.h>

void th_add_to_error(GError *error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = error->message;
    error->message = g_strdup_printf("%s\n  %s", message, line);
}

bool th_refuse_usage(GError **error, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return th_refuse(error, _("%s: error: %s"), "thence", message);
}

bool th_make_usage_error(GError **error)
{
    g_autoptr(GError) reason = g_steal_pointer(error);

    return th_refuse_usage(error, "%s", reason->message);
}

/* gettext would give its header for "". */
static const char *name_operand(const ThCommand *command)
{
    return !command->operand ? _("PROGRAM") : command->operand[0] ? _(command->operand) : "";
}

bool th_command_dispatch(const ThCommand *command, const ThCommand *actions, char ***arguments,
                         GError **error)
{
    const char *word = (*arguments)[1] ? (*arguments)[1] : "";
    g_autoptr(GString) words = g_string_new(NULL);

    for (const ThCommand *action = actions; action->name; action++) {
        const char *own_word = action->name + strlen(command->name) + 1;
        if (g_str_equal(word, own_word)) {
            g_auto(GStrv) rest = g_strdupv(*arguments + 1);
            return action->run(action, &rest, error);
        }
        g_string_append_printf(words, "%s%s",
                               action == actions ? ""
                               : action[1].name  ? ", "
                                                 : _(" or "),
                               own_word);
    }
    if (!g_str_equal(word, "--help") && !g_str_equal(word, "-h"))
        return th_refuse_usage(error, _("'thence %s' is followed by %s; see 'thence %s --help'"),
                               command->name, words->str, command->name);

    puts(_("Usage:"));
    for (const ThCommand *action = actions; action->name; action++)
        printf(_("  thence %s%s%s [OPTION...]\n      %s\n"), action->name, name_operand(action)[0] ? " " : "",
               name_operand(action), _(action->summary));
    puts(_("\nEach has a --help of its own."));
    return true;
}

char **th_command_parse_words(const ThCommand *command, char ***arguments, const GOptionEntry *options,
                              const char *details, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(name_operand(command));
    g_autofree char *name = g_strconcat("thence ", command->name, NULL);
    g_autoptr(GError) cause = NULL;

    g_set_prgname(name);
    g_option_context_set_summary(context, _(command->summary));
    g_option_context_set_description(context, details);
    if (options)
        g_option_context_add_main_entries(context, options, GETTEXT_PACKAGE);
    if (g_option_context_parse_strv(context, arguments, &cause))
        return *arguments + 1 + (g_strcmp0((*arguments)[1], "--") == 0);
    th_refuse_usage(error, _("%s; see '%s --help'"), cause->message, name);
    return NULL;
}

const char *th_command_parse(const ThCommand *command, char ***arguments, const GOptionEntry *options,
                             const char *details, GError **error)
{
    char **rest = th_command_parse_words(command, arguments, options, details, error);

    if (rest && !rest[0])
        th_refuse_usage(error,
                        command->operand ? _("no trace is given; see '%s --help'")
                                         : _("no program is given; see '%s --help'"),
                        g_get_prgname());
    else if (rest && rest[1])
        th_refuse_usage(error, _("'%s' is one argument too many; see '%s --help'"), rest[1], g_get_prgname());
    else if (rest)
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

GOptionEntry *th_join_options(const GOptionEntry *own, const GOptionEntry *more, guint n_more)
{
    GArray *all = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));

    for (; own && own->long_name; own++)
        g_array_append_vals(all, own, 1);
    return (GOptionEntry *)(void *)g_array_free(g_array_append_vals(all, more, n_more), FALSE);
}
