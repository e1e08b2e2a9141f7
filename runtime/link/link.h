/* How messages travel: over PVM's direct routes, or over a stream. Peers are numbered by the order in which
 * they were connected. */
#pragma once

#include "protocol/messages.h"

#include <poll.h>
#include <stdatomic.h>

#define TH_MAX_LINK_DESCRIPTORS (TH_MAX_HOSTS + 2)

/* A host's address is its agent's task in PVM; or 0 if it is absent; or this if only a stream leads to it. */
#define TH_STREAMED_ADDRESS (-1)
/* An agent on a stream says this line before its first message. */
#define TH_STREAM_GREETING "thence-stream-begins"

typedef enum { TH_LINK_EMPTY, TH_LINK_MESSAGE, TH_LINK_LOST } ThLinkStatus;

typedef struct {
    int own_host, n_hosts;
    /* In milliseconds, or 0. Another host is lost once it has taken nothing for this long, which frees a
     * blocked send. */
    int patience;
    int addresses[TH_MAX_HOSTS];
} ThMeeting;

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

    /* The rest may be NULL. This closes the way to a peer; another thread may do so, to free a blocked send.
     */
    void (*cut)(ThLink *link, int peer);
    /* Makes the other hosts peers. Returns one that it fails with, or -1. */
    int (*meet)(ThLink *link, const ThMeeting *meeting);
    /* Whether data for the peer should wait, until something has been received. */
    bool (*is_full)(ThLink *link, int peer);

    int64_t n_sends;
    _Atomic int64_t sending; /* For a watchdog: the number and the peer of the send in hand, or 0. */
};

static inline void th_link_send(ThLink *link, int peer, const void *message, size_t bytes)
{
    atomic_store_explicit(&link->sending, ++link->n_sends * TH_MAX_HOSTS + peer, memory_order_relaxed);
    link->send(link, peer, message, bytes);
    atomic_store_explicit(&link->sending, 0, memory_order_relaxed);
}

/* Sends what the writer holds, if anything, and empties it. */
static inline void th_link_flush(ThLink *link, int peer, ThWriter *writer)
{
    if (writer->length > 0)
        th_link_send(link, peer, writer->words, writer->length * sizeof(int64_t));
    writer->length = 0;
}

/* Takes over the descriptors, which may be one socket. Their other end is peer 0. */
ThLink *th_stream_link_new(int input, int output);

/* Enrols this process in PVM. Returns NULL if no daemon answers. */
ThLink *th_pvm_link_new(void);

/* Each opens a direct route and makes the task the next peer. Of two tasks, one calls and the other
 * answers: libpvm completes a route only while both are inside it. */
bool th_pvm_link_call(ThLink *link, int tid);
bool th_pvm_link_answer(ThLink *link, int tid);
/* Makes the next peer one that is absent. What is sent to it is dropped. */
void th_pvm_link_skip(ThLink *link);

/* A host's peers are the coordinator and then the other hosts, in order. */
#define TH_COORDINATOR_PEER 0

static inline int th_peer_of(int other_host, int own_host)
{
    return other_host + (other_host < own_host);
}

static inline int th_host_of(int peer, int own_host)
{
    return peer - (peer <= own_host);
}

/* link-relay.c. For a host: takes over a link whose first peer is the coordinator. */
ThLink *th_relay_link_new(ThLink *routes);
/* On such a link, meets the hosts whose count and addresses are next in the message. Returns the count; or 0,
 * and then sets `unmet` to the host that it failed with. */
int th_link_meet(ThLink *link, int own_host, int patience, ThReader *message, int *unmet);
