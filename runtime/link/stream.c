/* Buffering a stream's two directions, and finding the messages in it. */
#include "link/stream.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

#define READ_BYTES ((size_t)256 * 1024)
#define PIPE_BYTES (1 << 20)
/* As for PVM's. */
#define LONGEST_MESSAGE INT32_MAX

static void prepare(int descriptor)
{
    fcntl(descriptor, F_SETFL, fcntl(descriptor, F_GETFL) | O_NONBLOCK);
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    fcntl(descriptor, F_SETPIPE_SZ, PIPE_BYTES);
}

ThStream th_stream_open(int input, int output)
{
    prepare(input);
    prepare(output);
    return (ThStream){input, output};
}

void th_stream_clear(ThStream *stream)
{
    free(stream->inbox.bytes);
    free(stream->outbox.bytes);
    free(stream->message);
    *stream = (ThStream){-1, -1, true};
}

/* Returns where at least so many more can go. */
static char *make_room(ThStreamBuffer *buffer, size_t bytes)
{
    size_t held = buffer->end - buffer->start;

    if (held == 0)
        buffer->start = buffer->end = 0;
    if (buffer->capacity - buffer->end < bytes) {
        if (held + bytes > buffer->capacity / 2) {
            buffer->capacity = 2 * (held + bytes);
            buffer->bytes = th_reallocate(buffer->bytes, buffer->capacity);
        }
        memmove(buffer->bytes, buffer->bytes + buffer->start, held);
        buffer->start = 0;
        buffer->end = held;
    }
    return buffer->bytes + buffer->end;
}

/* Returns how many bytes a read or a write has moved. */
static size_t count_moved(ThStream *stream, ssize_t result)
{
    stream->is_lost |= result == 0 || (result < 0 && errno != EAGAIN && errno != EINTR);
    return result > 0 ? (size_t)result : 0;
}

void th_stream_send(ThStream *stream, const void *message, size_t bytes)
{
    uint64_t length = htole64(bytes);
    struct iovec parts[] = {{&length, sizeof length}, {(void *)message, bytes}};

    th_stream_write(stream);
    if (stream->is_lost)
        return;
    size_t written =
        th_stream_backlog(stream) > 0 ? 0 : count_moved(stream, writev(stream->output, parts, 2));
    for (const struct iovec *part = parts; part < parts + 2; part++) {
        size_t done = written < part->iov_len ? written : part->iov_len, left = part->iov_len - done;
        written -= done;
        if (left > 0)
            memcpy(make_room(&stream->outbox, left), (const char *)part->iov_base + done, left);
        stream->outbox.end += left;
    }
}

void th_stream_write(ThStream *stream)
{
    ThStreamBuffer *outbox = &stream->outbox;

    if (th_stream_backlog(stream) > 0)
        outbox->start += count_moved(
            stream, write(stream->output, outbox->bytes + outbox->start, outbox->end - outbox->start));
}

bool th_stream_read(ThStream *stream)
{
    if (stream->is_lost)
        return false;
    char *room = make_room(&stream->inbox, READ_BYTES);
    size_t got = count_moved(stream, read(stream->input, room, stream->inbox.capacity - stream->inbox.end));

    stream->inbox.end += got;
    return got > 0;
}

bool th_stream_take(ThStream *stream, ThReader *message)
{
    ThStreamBuffer *inbox = &stream->inbox;
    uint64_t length;

    if (inbox->end - inbox->start < sizeof length)
        return false;
    memcpy(&length, inbox->bytes + inbox->start, sizeof length);
    length = le64toh(length);
    if (length == 0 || length > LONGEST_MESSAGE || length % sizeof(int64_t) != 0) {
        stream->is_lost = true;
        return false;
    }
    if (inbox->end - inbox->start - sizeof length < length)
        return false;

    if (length > stream->message_capacity) {
        stream->message_capacity = (size_t)length;
        stream->message = th_reallocate(stream->message, (size_t)length);
    }
    memcpy(stream->message, inbox->bytes + inbox->start + sizeof length, (size_t)length);
    inbox->start += sizeof length + (size_t)length;
    *message = th_reader_open(stream->message, (size_t)length);
    return true;
}
