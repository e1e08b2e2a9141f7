/* A child process that we talk to by lines, and that ends when its input does. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct ThChannel ThChannel;

/* A keeper outlives this process, to clean up. It gets `socket`, unless that is -1, as descriptor 3. */
ThChannel *th_channel_open_keeper(const char *const *command, int socket, GError **error);
/* Any other child dies with this process. Its errors are read once its output has ended, so that they cannot
 * get into that. */
ThChannel *th_channel_open(const char *const *command, GError **error);
/* For a launcher that gives its task no input. The command is completed with the words of a task that
 * connects to this machine, which it knows as `own_name`, and becomes a shell. */
ThChannel *th_channel_open_called_back(const char *const *launcher, const char *own_name, GError **error);

/* Waits until the deadline, which is by g_get_monotonic_time(), for a task to call back. */
bool th_channel_await_call(ThChannel *channel, gint64 deadline);
bool th_channel_write(ThChannel *channel, const char *text);
/* NULL at the end of the output, or at the deadline. */
char *th_channel_read_line(ThChannel *channel, gint64 deadline);
/* The child's input and output, for what is not lines. It stays the channel's. */
int th_channel_socket(const ThChannel *channel);

/* Whether its output has closed. Any thread may ask. */
bool th_channel_has_ended(const ThChannel *channel);

/* Ends its input. To end many quickly, do this to all before closing any. */
void th_channel_hang_up(ThChannel *channel);
/* Likewise, but closing it will not wait for the other end, unless it is a keeper. */
void th_channel_abandon(ThChannel *channel);
/* Returns once the child has gone. */
void th_channel_close(ThChannel *channel);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThChannel, th_channel_close)

static inline gint64 th_deadline_in(int seconds)
{
    return g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
}
