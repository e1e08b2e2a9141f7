/* Spawning a channel's process, and reading its lines with a deadline. */
#include "remote/channel.h"

#include "base/error.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* ssh stays until the other end has cleaned up, which a host that is cut off never tells it. */
#define PARTING_SECONDS 3
#define LONGEST_LINE ((gsize)1 << 20)

struct ThChannel {
    GPid pid;
    int input, output;
    bool is_keeper;
    gint64 parting_deadline;
    GString *unread;
};

/* In a session of its own, the child neither gets the terminal's Ctrl-C nor can prompt on it. */
static void set_up_child(void *is_keeper)
{
    dup2(STDOUT_FILENO, STDERR_FILENO);
    setsid();
    if (!is_keeper)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
}

ThChannel *th_channel_open(const char *const *command, int socket, bool is_keeper, GError **error)
{
    ThChannel channel = {.is_keeper = is_keeper};
    g_autoptr(GError) cause = NULL;

    if (!g_spawn_async_with_pipes_and_fds(
            NULL, command, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES | G_SPAWN_SEARCH_PATH,
            set_up_child, GINT_TO_POINTER(is_keeper), -1, -1, -1, &socket, (const int[]){3}, socket >= 0,
            &channel.pid, &channel.input, &channel.output, NULL, &cause)) {
        g_autofree char *limit =
            g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_FORK) ? th_describe_errno(EAGAIN) : NULL;
        th_refuse(error, "%s", limit ? limit : cause->message);
        return NULL;
    }
    channel.unread = g_string_new(NULL);
    return g_memdup2(&channel, sizeof channel);
}

bool th_channel_write(ThChannel *channel, const char *text)
{
    return dprintf(channel->input, "%s", text) >= 0;
}

static bool read_more(ThChannel *channel, gint64 deadline)
{
    char bytes[16384];
    int ready;

    do {
        int patience = (int)MAX((deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND, 0);
        ready = poll(&(struct pollfd){channel->output, POLLIN, 0}, 1, patience);
    } while (ready < 0 && errno == EINTR);

    ssize_t got = ready > 0 ? read(channel->output, bytes, sizeof bytes) : 0;
    g_string_append_len(channel->unread, bytes, MAX(got, 0));
    return got > 0;
}

char *th_channel_read_line(ThChannel *channel, gint64 deadline)
{
    GString *unread = channel->unread;
    const char *end;

    while (!(end = memchr(unread->str, '\n', unread->len))) {
        if (unread->len > LONGEST_LINE || !read_more(channel, deadline))
            return NULL;
    }
    char *line = g_strndup(unread->str, (gsize)(end - unread->str));
    g_string_erase(unread, 0, end + 1 - unread->str);
    return line;
}

bool th_channel_has_ended(const ThChannel *channel)
{
    return poll(&(struct pollfd){channel->output}, 1, 0) > 0;
}

void th_channel_hang_up(ThChannel *channel)
{
    if (channel->input < 0)
        return;
    close(channel->input);
    channel->input = -1;
    channel->parting_deadline = th_deadline_in(PARTING_SECONDS);
}

void th_channel_abandon(ThChannel *channel)
{
    th_channel_hang_up(channel);
    channel->parting_deadline = 0;
}

/* A keeper may have been frozen with its host. */
static void reap(GPid pid)
{
    for (int status;;) {
        pid_t changed = waitpid(pid, &status, WUNTRACED);
        if (changed > 0 && WIFSTOPPED(status))
            kill(pid, SIGCONT);
        else if (changed > 0 || errno != EINTR)
            return;
    }
}

void th_channel_close(ThChannel *channel)
{
    th_channel_hang_up(channel);
    if (!channel->is_keeper) {
        while (g_get_monotonic_time() < channel->parting_deadline &&
               read_more(channel, channel->parting_deadline))
            g_string_truncate(channel->unread, 0);
        kill(channel->pid, SIGKILL);
    }
    reap(channel->pid);
    close(channel->output);
    g_string_free(channel->unread, TRUE);
    g_free(channel);
}
