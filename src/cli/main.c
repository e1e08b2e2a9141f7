/* The start of `thence`: it finds the subcommand, and turns its error into a message and an exit status. */
#include "cli/command.h"
#include "installation.h"
#include "json.h"
#include "model/diagnostics.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <unistd.h>

static const ThCommand *const commands[] = {
    &th_run_command,  &th_check_command, &th_build_command, &th_describe_command, &th_import_command,
    &th_edit_command, &th_draw_command,  &th_trace_command, &th_predict_command,  &th_network_command,
    &th_pool_command, &th_cache_command, &th_replay_command};

static void print_help(FILE *file)
{
    fputs(_("Usage: thence COMMAND FILE [OPTION...]\n"
            "\n"
            "Thence runs a graph of C and Fortran subroutines in parallel, on a pool of PVM hosts.\n"
            "\n"
            "Commands:\n"),
          file);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(file, "  %-10s %s\n", commands[i]->name, _(commands[i]->summary));
    fputs(_("\n'thence COMMAND --help' gives a command's options, and 'thence --version' the version.\n"),
          file);
}

static bool dispatch(char **argv, GError **error)
{
    const char *names[G_N_ELEMENTS(commands) + 1] = {NULL};

    if (!argv[0]) {
        print_help(stderr);
        return th_refuse_usage(error, _("no command is given"));
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[0])) {
        print_help(stdout);
        return true;
    }
    if (g_str_equal(argv[0], "--version"))
        return puts("thence " PACKAGE_VERSION) >= 0;

    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_str_equal(argv[0], names[i] = commands[i]->name)) {
            g_auto(GStrv) arguments = g_strdupv(argv);
            return commands[i]->run(commands[i], &arguments, error);
        }
    }
    if (th_closest_word(argv[0], names))
        return th_refuse_usage(error, _("unknown command '%s'; did you mean '%s'?"), argv[0],
                               th_closest_word(argv[0], names));
    return th_refuse_usage(error, _("unknown command '%s'; see 'thence --help'"), argv[0]);
}

/* A batch system may start us with one closed, and the first file that we opened would then take its place.
 */
static void fill_standard_descriptors(void)
{
    int descriptor;

    while ((descriptor = open("/dev/null", O_RDWR)) >= 0 && descriptor <= STDERR_FILENO)
        continue;
    close(descriptor);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    fill_standard_descriptors();
    signal(SIGCHLD, SIG_DFL);
    th_use_locale();

    if (dispatch(argv + MIN(argc, 1), &error) && (fflush(stdout) != 0 || ferror(stdout)))
        g_set_error(&error, TH_ERROR, TH_ERROR_FAILED, _("thence: error: cannot write the output: %s"),
                    g_strerror(errno));
    if (!error)
        return EXIT_SUCCESS;
    if (error->message[0] == '\0')
        return error->code;

    fprintf(stderr, "%s\n", error->message);
    /* Looked for here, so that a script gets its object even when the options themselves are wrong. */
    if (g_strv_contains((const char *const *)argv, "--json")) {
        fputs("{\"status\": \"error\", \"error\": ", stdout);
        th_json_string(stdout, error->message);
        puts("}");
    }
    return error->domain == TH_ERROR ? error->code : TH_ERROR_REFUSED;
}
