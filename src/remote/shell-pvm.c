/* In a PVM that the user started there may be no ssh, so each script is spawned as a task. */
#include "remote/shell.h"
#include "remote/watchdog.h"

#include <stdio.h>

#include <pvm3.h>

#define FIRST_TAG 1000
#define POLL_MICROSECONDS 1000
#define LONGEST_OUTPUT_MESSAGE 65536

typedef struct {
    ThShell shell;
    char *name;
} PvmShell;

G_LOCK_DEFINE_STATIC(libpvm);

/* Returns the tag that its output will come with, or 0. */
static int spawn(char *host, char *script)
{
    static int last_tag = FIRST_TAG;
    g_autoptr(ThWatchdog) watchdog = th_watchdog_start(TH_SHELL_SECONDS, NULL, NULL);
    int tid, listener = pvm_setopt(PvmOutputTid, pvm_mytid());

    pvm_setopt(PvmOutputCode, ++last_tag);
    int started = pvm_spawn("/bin/sh", (char *[]){"-c", script, NULL}, PvmTaskHost, host, 1, &tid);
    pvm_setopt(PvmOutputTid, listener);
    return started == 1 ? last_tag : 0;
}

/* A message is a task, a count and that many bytes. A count of 0 ends the output; one below 0 is other news.
 * Returns whether more is to come. */
static bool receive_output(int tag, GString *text)
{
    int tid, count;

    while (pvm_nrecv(-1, tag) > 0) {
        if (pvm_upkint(&tid, 1, 1) < 0 || pvm_upkint(&count, 1, 1) < 0 || count == 0 ||
            count > LONGEST_OUTPUT_MESSAGE)
            return false;
        if (count > 0) {
            g_string_set_size(text, text->len + (gsize)count);
            pvm_upkbyte(text->str + text->len - count, count, 1);
        }
    }
    return true;
}

static int run_in_pvm(ThShell *shell, const char *script, int seconds, GString *output)
{
    g_autofree char *framed = th_script_with_status(script);
    g_autoptr(GString) text = g_string_new(NULL);
    gint64 deadline = th_deadline_in(seconds);
    int status = TH_SHELL_LOST;

    G_LOCK(libpvm);
    int tag = spawn(((PvmShell *)shell)->name, framed);
    while (tag != 0 && receive_output(tag, text) && g_get_monotonic_time() < deadline) {
        G_UNLOCK(libpvm);
        g_usleep(POLL_MICROSECONDS);
        G_LOCK(libpvm);
    }
    G_UNLOCK(libpvm);

    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    for (char **line = lines; *line && !th_script_take_line(*line, output, &status); line++)
        continue;
    return status;
}

static void free_pvm_shell(ThShell *shell)
{
    g_free(((PvmShell *)shell)->name);
    g_free(shell);
}

ThShell *th_pvm_shell_new(const char *name)
{
    PvmShell *self = g_new(PvmShell, 1);

    *self = (PvmShell){{run_in_pvm, free_pvm_shell}, g_strdup(name)};
    return &self->shell;
}
