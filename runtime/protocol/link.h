/* How messages travel: over PVM's direct routes or, for a serial run, over one socket. Peers are numbered
 * by the order in which they were connected. */
#pragma once

#include "protocol/messages.h"

#include <poll.h>

#define TH_MAX_LINK_DESCRIPTORS (TH_MAX_HOSTS + 2)

typedef enum { TH_LINK_EMPTY, TH_LINK_MESSAGE, TH_LINK_LOST } ThLinkStatus;

typedef struct ThLink ThLink;

struct ThLink {
    /* Waits until the message is on its way. A lost peer shows only on receipt. */
    void (*send)(ThLink *link, int peer, const void *message, size_t bytes);
    /* Never waits. `message` is the caller's until the next call. `peer` is the sender, or the one lost, or
     * -1 if all are. */
    ThLinkStatus (*receive)(ThLink *link, int *peer, ThReader *message);
    /* What to poll once `receive` has said TH_LINK_EMPTY and nothing has been sent since. */
    int (*descriptors)(ThLink *link, struct pollfd *descriptors);
    void (*close)(ThLink *link);
};

/* Sends what the writer holds, if anything, and empties it. */
static inline void th_link_flush(ThLink *link, int peer, ThWriter *writer)
{
    if (writer->length > 0)
        link->send(link, peer, writer->words, writer->length * sizeof(int64_t));
    writer->length = 0;
}

/* Takes over a connected stream socket, whose other end is peer 0. */
ThLink *th_socket_link_new(int socket);

/* Enrols this process in PVM. Returns NULL if no daemon answers. */
ThLink *th_pvm_link_new(void);

/* Each opens a direct route and makes the task the next peer. Of two tasks, one calls and the other
 * answers: libpvm completes a route only while both are inside it. */
bool th_pvm_link_call(ThLink *link, int tid);
bool th_pvm_link_answer(ThLink *link, int tid);
/* Makes the next peer one that is absent. What is sent to it is dropped. */
void th_pvm_link_skip(ThLink *link);
/* The peer is lost once it has taken nothing of what was sent for this long, which frees a blocked send. That
 * does not hold for a task of the same daemon, which is not reached by TCP. */
void th_pvm_link_limit_wait(ThLink *link, int peer, int milliseconds);
/* Closes the route. Another thread may do this, to free a blocked send. */
void th_pvm_link_cut(ThLink *link, int peer);

/* A host's peers are the coordinator and then the other hosts, in order. */
#define TH_COORDINATOR_PEER 0

static inline int th_peer_of(int other_host, int own_host)
{
    return other_host + (other_host < own_host);
}

/* Opens routes to the other hosts, whose count and tids are next in the message. Returns the count; or 0,
 * and then sets `unmet` to the host that it failed with. */
int th_pvm_link_meet(ThLink *link, int own_host, ThReader *message, int *unmet);
