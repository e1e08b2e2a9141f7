/* A child process that we talk to by lines, and that ends when its input does. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct ThChannel ThChannel;

/* The child gets `socket`, unless it is -1, as descriptor 3. Its errors come with its output. Either
 * `is_keeper`, and it must outlive us to clean up; or it dies with the thread that opens it. */
ThChannel *th_channel_open(const char *const *command, int socket, bool is_keeper, GError **error);

bool th_channel_write(ThChannel *channel, const char *text);
/* NULL at the end of the output, or at the deadline, which is by g_get_monotonic_time(). */
char *th_channel_read_line(ThChannel *channel, gint64 deadline);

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
