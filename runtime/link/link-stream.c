/* A link whose only peer is at the other end of a stream. */
#include "link/link.h"
#include "link/stream.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    ThLink link;
    ThStream stream;
} StreamLink;

static void stream_link_send(ThLink *link, int peer, const void *message, size_t bytes)
{
    ThStream *stream = &((StreamLink *)link)->stream;

    /* Reading meanwhile keeps two senders from waiting for each other. */
    for (th_stream_send(stream, message, bytes); th_stream_backlog(stream) > 0; th_stream_write(stream)) {
        struct pollfd ends[] = {{stream->input, POLLIN}, {stream->output, POLLOUT}};
        if (poll(ends, 2, -1) > 0 && ends[0].revents)
            th_stream_read(stream);
    }
}

static ThLinkStatus stream_link_receive(ThLink *link, int *peer, ThReader *message)
{
    ThStream *stream = &((StreamLink *)link)->stream;

    *peer = 0;
    while (!th_stream_take(stream, message)) {
        if (!th_stream_read(stream))
            return stream->is_lost ? TH_LINK_LOST : TH_LINK_EMPTY;
    }
    return TH_LINK_MESSAGE;
}

static int stream_link_descriptors(ThLink *link, struct pollfd *descriptors)
{
    descriptors[0] = (struct pollfd){((StreamLink *)link)->stream.input, POLLIN, 0};
    return 1;
}

static void stream_link_close(ThLink *link)
{
    ThStream *stream = &((StreamLink *)link)->stream;

    close(stream->input);
    if (stream->output != stream->input)
        close(stream->output);
    th_stream_clear(stream);
    free(link);
}

ThLink *th_stream_link_new(int input, int output)
{
    StreamLink *self = th_reallocate(NULL, sizeof *self);

    *self = (StreamLink){{stream_link_send, stream_link_receive, stream_link_descriptors, stream_link_close},
                         th_stream_open(input, output)};
    return &self->link;
}
