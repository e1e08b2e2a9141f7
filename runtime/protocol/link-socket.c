/* Messages on a stream socket, each after its length. */
#include "protocol/link.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define READ_BYTES ((size_t)64 * 1024)

typedef struct {
    ThLink link;
    int socket;
    bool lost;
    char *inbox;
    size_t start, end, capacity;
    void *message; /* Apart from the inbox, which moves if a send has to read. */
    size_t message_capacity;
} SocketLink;

static bool read_more(SocketLink *self)
{
    if (self->start == self->end)
        self->start = self->end = 0;
    if (self->capacity - self->end < READ_BYTES) {
        size_t held = self->end - self->start;
        if (held + READ_BYTES > self->capacity / 2) {
            self->capacity = 2 * (held + READ_BYTES);
            self->inbox = th_reallocate(self->inbox, self->capacity);
        }
        memmove(self->inbox, self->inbox + self->start, held);
        self->start = 0;
        self->end = held;
    }

    ssize_t got = recv(self->socket, self->inbox + self->end, self->capacity - self->end, MSG_DONTWAIT);
    if (got > 0)
        self->end += (size_t)got;
    else if (got == 0 || (errno != EAGAIN && errno != EINTR))
        self->lost = true;
    return got > 0;
}

static void write_all(SocketLink *self, struct iovec *pieces, size_t n_pieces)
{
    struct msghdr left = {.msg_iov = pieces, .msg_iovlen = n_pieces};

    while (left.msg_iovlen > 0 && !self->lost) {
        ssize_t sent = sendmsg(self->socket, &left, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (sent < 0) {
            /* Reading meanwhile keeps two senders from waiting for each other. */
            struct pollfd descriptor = {self->socket, POLLIN | POLLOUT, 0};
            poll(&descriptor, 1, -1);
            read_more(self);
            continue;
        }
        for (; left.msg_iovlen > 0 && (size_t)sent >= left.msg_iov->iov_len; left.msg_iovlen--)
            sent -= (ssize_t)left.msg_iov++->iov_len;
        if (left.msg_iovlen > 0)
            *left.msg_iov =
                (struct iovec){(char *)left.msg_iov->iov_base + sent, left.msg_iov->iov_len - (size_t)sent};
    }
}

static void socket_send(ThLink *link, int peer, const void *message, size_t bytes)
{
    struct iovec pieces[] = {{&bytes, sizeof bytes}, {(void *)message, bytes}};
    write_all((SocketLink *)link, pieces, 2);
}

static bool take_message(SocketLink *self, ThReader *message)
{
    size_t held = self->end - self->start;
    size_t bytes;

    if (held < sizeof bytes)
        return false;
    memcpy(&bytes, self->inbox + self->start, sizeof bytes);
    if (held - sizeof bytes < bytes)
        return false;

    if (bytes > self->message_capacity) {
        self->message_capacity = bytes;
        self->message = th_reallocate(self->message, bytes);
    }
    memcpy(self->message, self->inbox + self->start + sizeof bytes, bytes);
    self->start += sizeof bytes + bytes;
    *message = th_reader_open(self->message, bytes);
    return true;
}

static ThLinkStatus socket_receive(ThLink *link, int *peer, ThReader *message)
{
    SocketLink *self = (SocketLink *)link;

    *peer = 0;
    while (!take_message(self, message)) {
        if (!read_more(self))
            return self->lost ? TH_LINK_LOST : TH_LINK_EMPTY;
    }
    return TH_LINK_MESSAGE;
}

static int socket_descriptors(ThLink *link, struct pollfd *descriptors)
{
    descriptors[0] = (struct pollfd){((SocketLink *)link)->socket, POLLIN, 0};
    return 1;
}

static void socket_close(ThLink *link)
{
    SocketLink *self = (SocketLink *)link;

    close(self->socket);
    free(self->inbox);
    free(self->message);
    free(self);
}

ThLink *th_socket_link_new(int socket)
{
    SocketLink *self = th_reallocate(NULL, sizeof *self);

    *self = (SocketLink){
        .link = {socket_send, socket_receive, socket_descriptors, socket_close},
        .socket = socket,
    };
    return &self->link;
}
