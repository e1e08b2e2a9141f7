/* Spawning a channel's process, and reading its lines with a deadline. */
#include "remote/channel.h"

#include "base/digest.h"
#include "base/error.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* ssh stays until the other end has cleaned up, which a host that is cut off never tells it. */
#define PARTING_SECONDS 3
#define PASSWORD_SECONDS 2
#define LONGEST_LINE ((gsize)1 << 20)
#define SOCKET_BYTES (1 << 20)

struct ThChannel {
    GPid pid;
    int socket;
    int errors; /* A file; -1 for a keeper, whose errors come with its output. */
    off_t n_errors_read;
    int listener; /* -1 unless a task is yet to call back. */
    char password[TH_DIGEST_TEXT_BYTES];
    gint64 parting_deadline;
    GString *unread;
};

typedef struct {
    const char *const *command;
    int stream, errors, extra;
    GPid pid;
    GError *error;
    GAsyncQueue *done;
} Spawning;

/* In a session of its own, the child neither gets the terminal's Ctrl-C nor can prompt on it. */
static void set_up_child(void *spawning)
{
    setsid();
    if (((const Spawning *)spawning)->errors >= 0)
        prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static void spawn(Spawning *spawning)
{
    g_spawn_async_with_pipes_and_fds(
        NULL, spawning->command, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_SEARCH_PATH, set_up_child,
        spawning, spawning->stream, spawning->stream,
        spawning->errors >= 0 ? spawning->errors : spawning->stream, &spawning->extra, (const int[]){3},
        spawning->extra >= 0, &spawning->pid, NULL, NULL, NULL, &spawning->error);
}

static void spawn_on_request(void *spawning, void *unused)
{
    spawn(spawning);
    g_async_queue_push(((Spawning *)spawning)->done, spawning);
}

/* Linux signals a child when the thread that made it ends, so one that never does makes them all. */
static void spawn_from_lasting_thread(Spawning *spawning)
{
    static GMutex lock;
    static GThreadPool *thread;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    g_autoptr(GAsyncQueue) done = spawning->done = g_async_queue_new();

    if (!thread)
        thread = g_thread_pool_new(spawn_on_request, NULL, 1, TRUE, &spawning->error);
    if (!spawning->error && g_thread_pool_push(thread, spawning, &spawning->error))
        g_async_queue_pop(done);
}

static ThChannel *open_channel(const char *const *command, int extra, bool is_keeper, GError **error)
{
    int errors = is_keeper ? -1 : memfd_create("errors", MFD_CLOEXEC), ends[2];

    if ((!is_keeper && errors < 0) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        g_autofree char *cause = th_describe_errno(errno);
        close(errors);
        th_refuse(error, "%s", cause);
        return NULL;
    }
    Spawning spawning = {command, ends[1], errors, extra};
    for (int i = 0; !is_keeper && i < 2; i++)
        setsockopt(ends[i], SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BYTES}, sizeof(int));
    (is_keeper ? spawn : spawn_from_lasting_thread)(&spawning);
    close(ends[1]);
    if (!spawning.error)
        return g_memdup2(
            &(ThChannel){spawning.pid, ends[0], errors, .listener = -1, .unread = g_string_new(NULL)},
            sizeof(ThChannel));

    g_autoptr(GError) cause = spawning.error;
    g_autofree char *limit =
        g_error_matches(cause, G_SPAWN_ERROR, G_SPAWN_ERROR_FORK) ? th_describe_errno(EAGAIN) : NULL;
    close(ends[0]);
    close(errors);
    th_refuse(error, "%s", limit ? limit : cause->message);
    return NULL;
}

ThChannel *th_channel_open_keeper(const char *const *command, int socket, GError **error)
{
    return open_channel(command, socket, true, error);
}

ThChannel *th_channel_open(const char *const *command, GError **error)
{
    return open_channel(command, -1, false, error);
}

ThChannel *th_channel_open_called_back(const char *const *launcher, const char *own_name, GError **error)
{
    struct sockaddr_in address = {.sin_family = AF_INET};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    char password[TH_DIGEST_TEXT_BYTES];

    if (listen(listener, 1) != 0 ||
        getsockname(listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0) {
        th_refuse(error, "%s", g_strerror(errno));
        close(listener);
        return NULL;
    }
    g_autofree char *place = g_strdup_printf("/dev/tcp/%s/%d", own_name, ntohs(address.sin_port));
    g_strv_builder_addv(words, (const char **)launcher);
    g_strv_builder_add_many(words, "/bin/bash", "-c", "exec <>\"$0\" >&0 && echo \"$1\" && exec /bin/sh",
                            place, th_digest_format(th_random_contents_id(), password), NULL);
    g_auto(GStrv) command = g_strv_builder_end(words);
    ThChannel *channel = th_channel_open((const char *const *)command, error);
    if (!channel) {
        close(listener);
        return NULL;
    }
    channel->listener = listener;
    memcpy(channel->password, password, sizeof password);
    return channel;
}

static bool await_any(struct pollfd *descriptors, nfds_t count, gint64 deadline)
{
    int ready;

    do
        ready = poll(descriptors, count,
                     (int)MAX((deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND, 0));
    while (ready < 0 && errno == EINTR);
    return ready > 0;
}

/* Anyone may connect. */
static bool knows_password(const ThChannel *channel, int caller)
{
    char line[TH_DIGEST_TEXT_BYTES];

    setsockopt(caller, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){PASSWORD_SECONDS}, sizeof(struct timeval));
    return recv(caller, line, sizeof line, MSG_WAITALL) == sizeof line &&
           memcmp(line, channel->password, sizeof line - 1) == 0;
}

bool th_channel_await_call(ThChannel *channel, gint64 deadline)
{
    struct pollfd sources[] = {{channel->listener, POLLIN}, {channel->socket, POLLRDHUP}};

    while (channel->listener >= 0 && g_get_monotonic_time() < deadline && await_any(sources, 2, deadline) &&
           sources[0].revents) {
        int caller = accept4(channel->listener, NULL, NULL, SOCK_CLOEXEC);
        if (knows_password(channel, caller)) {
            setsockopt(caller, IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
            close(channel->listener);
            close(channel->socket);
            channel->listener = -1;
            channel->socket = caller;
        } else {
            close(caller);
        }
    }
    return channel->listener < 0;
}

bool th_channel_write(ThChannel *channel, const char *text)
{
    return dprintf(channel->socket, "%s", text) >= 0;
}

static bool read_more(ThChannel *channel, gint64 deadline)
{
    char bytes[16384];
    ssize_t got = await_any(&(struct pollfd){channel->socket, POLLIN}, 1, deadline)
                      ? read(channel->socket, bytes, sizeof bytes)
                      : 0;

    if (got <= 0 && channel->errors >= 0) {
        got = pread(channel->errors, bytes, sizeof bytes, channel->n_errors_read);
        channel->n_errors_read += MAX(got, 0);
    }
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

int th_channel_socket(const ThChannel *channel)
{
    return channel->socket;
}

bool th_channel_has_ended(const ThChannel *channel)
{
    return poll(&(struct pollfd){channel->socket, POLLRDHUP}, 1, 0) > 0;
}

void th_channel_hang_up(ThChannel *channel)
{
    shutdown(channel->socket, SHUT_WR);
    if (channel->parting_deadline == 0)
        channel->parting_deadline = th_deadline_in(PARTING_SECONDS);
}

void th_channel_abandon(ThChannel *channel)
{
    th_channel_hang_up(channel);
    channel->parting_deadline = 1;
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
    if (channel->errors >= 0) {
        while (g_get_monotonic_time() < channel->parting_deadline &&
               read_more(channel, channel->parting_deadline))
            g_string_truncate(channel->unread, 0);
        /* ssh may have started another for a jump host. */
        kill(-channel->pid, SIGKILL);
        close(channel->errors);
    }
    reap(channel->pid);
    close(channel->socket);
    if (channel->listener >= 0)
        close(channel->listener);
    g_string_free(channel->unread, TRUE);
    g_free(channel);
}
