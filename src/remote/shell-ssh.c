/* One connection serves a host for the whole run, so the user's keys are used once and nothing depends on
 * multiplexing. When it closes, however it does, what runs on the host sees the end of its input. */
#include "remote/shell.h"

typedef struct {
    ThShell shell;
    GMutex lock;
    ThChannel *channel;
    bool is_lost;
} SshShell;

static int run_by_ssh(ThShell *shell, const char *script, int seconds, GString *output)
{
    SshShell *self = (SshShell *)shell;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&self->lock);
    g_autofree char *framed = th_script_with_status(script);
    gint64 deadline = th_deadline_in(seconds);
    int status;

    if (self->is_lost)
        return TH_SHELL_LOST;
    /* If this fails, the output says why. */
    th_channel_write(self->channel, framed);
    for (char *next; (next = th_channel_read_line(self->channel, deadline));) {
        g_autofree char *line = next;
        if (th_script_take_line(line, output, &status))
            return status;
    }
    self->is_lost = true;
    th_channel_hang_up(self->channel);
    return TH_SHELL_LOST;
}

static void free_ssh_shell(ThShell *shell)
{
    SshShell *self = (SshShell *)shell;

    th_channel_close(self->channel);
    g_mutex_clear(&self->lock);
    g_free(self);
}

ThShell *th_ssh_shell_new(const char *name, const char *login, const char *address, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autofree char *host_name = g_strconcat("-oHostName=", address, NULL);

    /* Nobody is there to answer a prompt, and the hosts would quarrel over any forwarded port. */
    g_strv_builder_add_many(words, "ssh", "-T", "-oBatchMode=yes", "-oClearAllForwardings=yes",
                            "-oRemoteCommand=none", "-oConnectTimeout=10", "-oServerAliveInterval=10", NULL);
    if (login)
        g_strv_builder_add_many(words, "-l", login, NULL);
    if (address)
        g_strv_builder_add(words, host_name);
    g_strv_builder_add_many(words, "--", name, "exec /bin/sh", NULL);

    g_auto(GStrv) command = g_strv_builder_end(words);
    ThChannel *channel = th_channel_open((const char *const *)command, -1, false, error);
    if (!channel)
        return NULL;
    SshShell *self = g_new(SshShell, 1);
    *self = (SshShell){{run_by_ssh, free_ssh_shell}, .channel = channel};
    return &self->shell;
}

ThChannel *th_ssh_shell_channel(ThShell *shell)
{
    return ((SshShell *)shell)->channel;
}
