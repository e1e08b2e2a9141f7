/* Messages on a stream of bytes, such as a socket or the two ends of ssh. Each follows its length, which is a
 * little-endian word. Nothing here waits. */
#pragma once

#include "protocol/wire.h"

#include <poll.h>

typedef struct {
    char *bytes;
    size_t start, end, capacity;
} ThStreamBuffer;

typedef struct {
    int input, output; /* They may be the same. */
    bool is_lost;      /* It has ended, or has sent what is no message. */
    ThStreamBuffer inbox, outbox;
    void *message; /* Apart from the inbox, which may move before the message has been read. */
    size_t message_capacity;
} ThStream;

/* The descriptors stay the caller's, and are made non-blocking. */
ThStream th_stream_open(int input, int output);
void th_stream_clear(ThStream *stream);

/* What cannot be written yet goes to the outbox, for th_stream_write(). */
void th_stream_send(ThStream *stream, const void *message, size_t bytes);
void th_stream_write(ThStream *stream);

/* Returns whether any bytes came. */
bool th_stream_read(ThStream *stream);
/* From what has been read. The message lasts until the next is taken. */
bool th_stream_take(ThStream *stream, ThReader *message);

static inline size_t th_stream_backlog(const ThStream *stream)
{
    return stream->is_lost ? 0 : stream->outbox.end - stream->outbox.start;
}
