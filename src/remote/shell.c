/* Quoting words for scripts, copying files through a shell, and the shell of this machine. */
#include "remote/shell.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

/* A script may travel as one argument of a command, which Linux limits to 128 KiB. */
#define CHUNK_BYTES ((gsize)72 * 1024)
#define STATUS_MARK "thence-script-status-7c1f9e: "
#define COPYING_SECONDS 300

static void end_with_parent(void *data)
{
    dup2(STDOUT_FILENO, STDERR_FILENO);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static int run_locally(ThShell *shell, const char *script, int seconds, GString *output)
{
    const char *command[] = {"/bin/sh", "-c", script, NULL};
    g_autofree char *text = NULL;
    g_autoptr(GError) error = NULL;
    int status;

    if (!g_spawn_sync(NULL, (char **)command, NULL, 0, end_with_parent, NULL, &text, NULL, &status, &error)) {
        g_string_append_printf(output, "%s\n", error->message);
        return TH_SHELL_LOST;
    }
    g_string_append(output, text);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

static void keep(ThShell *shell)
{
}

ThShell *th_local_shell(void)
{
    static ThShell shell = {run_locally, keep};
    return &shell;
}

void th_script_add(GString *script, const char *word)
{
    g_autofree char *quoted = g_shell_quote(word);
    g_string_append(g_string_append_c(script, ' '), quoted);
}

void th_script_add_words(GString *script, const char *text)
{
    g_auto(GStrv) words = NULL;

    g_shell_parse_argv(text ? text : "", NULL, &words, NULL);
    for (char **word = words; word && *word; word++)
        th_script_add(script, *word);
}

void th_script_add_path(GString *script, const char *path)
{
    g_auto(GStrv) pieces =
        g_regex_split_simple("(^~(?=/|$)|\\$[A-Za-z_]\\w*|\\$\\{[A-Za-z_]\\w*\\})", path, 0, 0);

    g_string_append(script, " ''");
    for (int i = 0; pieces[i]; i++) {
        const char *name = pieces[i][0] == '~' ? "HOME" : pieces[i] + strspn(pieces[i], "${");
        g_autofree char *quoted = i % 2 == 0 ? g_shell_quote(pieces[i])
                                             : g_strdup_printf("\"${%.*s?}\"", (int)strcspn(name, "}"), name);
        g_string_append(script, quoted);
    }
}

char *th_script_with_status(const char *script)
{
    return g_strconcat("(\n", script, "\n) </dev/null 2>&1; echo \"" STATUS_MARK "$?\"\n", NULL);
}

bool th_script_take_line(const char *line, GString *output, int *status)
{
    const char *mark = strstr(line, STATUS_MARK);

    if (mark != line)
        g_string_append_c(g_string_append_len(output, line, mark ? mark - line : -1), '\n');
    if (mark)
        *status = (int)g_ascii_strtoll(mark + strlen(STATUS_MARK), NULL, 10);
    return mark != NULL;
}

static bool note_error(GString *errors, const GError *error)
{
    g_string_append_printf(errors, "%s\n", error->message);
    return false;
}

/* In the one mode in which it does not wait for the disk, GLib does not truncate. */
bool th_write_scratch_file(const char *path, const void *contents, gsize length, GString *errors)
{
    g_autoptr(GError) error = NULL;

    g_remove(path);
    return g_file_set_contents_full(path, contents, (gssize)length, G_FILE_SET_CONTENTS_NONE, 0700, &error) ||
           note_error(errors, error);
}

bool th_shell_put(ThShell *shell, const char *from, const char *to, GString *errors)
{
    g_autofree char *name = g_shell_quote(to);
    g_autofree char *draft = g_strdup_printf("%s.%08x", name, g_random_int());
    g_autofree char *contents = NULL;
    g_autoptr(GError) error = NULL;
    gsize length;

    if (!g_file_get_contents(from, &contents, &length, &error))
        return note_error(errors, error);
    for (gsize sent = 0; sent == 0 || sent < length; sent += CHUNK_BYTES) {
        g_autofree char *chunk = g_base64_encode((guchar *)contents + sent, MIN(length - sent, CHUNK_BYTES));
        g_autoptr(GString) script = g_string_new(NULL);
        if (sent == 0)
            g_string_printf(script, "mkdir -p \"$(dirname %s)\" && ", name);
        g_string_append_printf(script, "echo '%s' | base64 -d >>%s", chunk, draft);
        if (sent + CHUNK_BYTES >= length)
            g_string_append_printf(script, " && chmod u+x %s && mv -f %s %s", draft, draft, name);
        if (shell->run(shell, script->str, COPYING_SECONDS, errors) != 0)
            return false;
    }
    return true;
}

bool th_shell_get(ThShell *shell, const char *from, const char *to, GString *errors)
{
    g_autoptr(GString) script = g_string_new("base64");
    g_autoptr(GString) text = g_string_new(NULL);
    gsize length;

    th_script_add(script, from);
    if (shell->run(shell, script->str, COPYING_SECONDS, text) != 0) {
        g_string_append_len(errors, text->str, (gssize)MIN(text->len, 1000));
        return false;
    }
    g_autofree guchar *contents = g_base64_decode(text->str, &length);
    return th_write_scratch_file(to, contents, length, errors);
}
