/* One connection serves a host for the whole run, so the user's keys are used once and nothing depends on
 * multiplexing. When it closes, however it does, what runs on the host sees the end of its input. */
#include "remote/shell.h"

/* An sshd that has many callers at once, as a jump host does, hangs up on some of them. */
#define TURNED_AWAY "(kex|ssh)_exchange_identification"
#define MOST_TRIES 10
#define FIRST_PAUSE_MICROSECONDS 100000
#define LONGEST_PAUSE_MICROSECONDS 3000000

typedef struct {
    ThShell shell;
    GMutex lock;
    char **command;
    char *prologue; /* NULL once the host has answered. */
    ThChannel *channel;
    bool is_lost;
} ConnectedShell;

static int exchange(ConnectedShell *self, const char *script, int seconds, GString *output)
{
    g_autofree char *framed = th_script_with_status(script);
    gint64 deadline = th_deadline_in(seconds);
    int status;

    /* If this fails, the output says why. */
    if (th_channel_await_call(self->channel, deadline) &&
        (!self->prologue || th_channel_write(self->channel, self->prologue)))
        th_channel_write(self->channel, framed);
    for (char *next; (next = th_channel_read_line(self->channel, deadline));) {
        g_autofree char *line = next;
        if (th_script_take_line(line, output, &status))
            return status;
    }
    return TH_SHELL_LOST;
}

static bool call_again(ConnectedShell *self, int n_tries, const char *output)
{
    if (!self->prologue || n_tries == MOST_TRIES ||
        !g_regex_match_simple(TURNED_AWAY, output, G_REGEX_RAW, 0) ||
        g_regex_match_simple(
            "channel 0: open failed|Permission denied|Host key|Could not resolve|connect to host", output,
            G_REGEX_RAW, 0))
        return false;
    g_usleep((gulong)(MIN(FIRST_PAUSE_MICROSECONDS << (n_tries - 1), LONGEST_PAUSE_MICROSECONDS) *
                      g_random_double_range(0.5, 1.5)));
    ThChannel *channel = th_channel_open((const char *const *)self->command, NULL);
    if (channel) {
        th_channel_close(self->channel);
        self->channel = channel;
    }
    return channel != NULL;
}

static int run_connected(ThShell *shell, const char *script, int seconds, GString *output)
{
    ConnectedShell *self = (ConnectedShell *)shell;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    gsize start = output->len;
    int status;

    if (self->is_lost)
        return TH_SHELL_LOST;
    for (int n_tries = 1; (status = exchange(self, script, seconds, output)) == TH_SHELL_LOST &&
                          call_again(self, n_tries, output->str + start);
         n_tries++)
        g_string_truncate(output, start);
    g_clear_pointer(&self->prologue, g_free);
    if ((self->is_lost = status == TH_SHELL_LOST))
        th_channel_hang_up(self->channel);
    return status;
}

static void free_connected(ThShell *shell)
{
    ConnectedShell *self = (ConnectedShell *)shell;

    th_channel_close(self->channel);
    g_mutex_clear(&self->lock);
    g_strfreev(self->command);
    g_free(self->prologue);
    g_free(self);
}

ThShell *th_connected_shell_new(char *const *command, const char *own_name, const char *prologue,
                                GError **error)
{
    ThChannel *channel = own_name ? th_channel_open_called_back((const char *const *)command, own_name, error)
                                  : th_channel_open((const char *const *)command, error);
    if (!channel)
        return NULL;
    ConnectedShell *self = g_new(ConnectedShell, 1);
    *self = (ConnectedShell){{run_connected, free_connected},
                             .command = g_strdupv((char **)command),
                             g_strdup(prologue ? prologue : ""),
                             channel};
    return &self->shell;
}

ThChannel *th_shell_channel(ThShell *shell)
{
    return ((ConnectedShell *)shell)->channel;
}
