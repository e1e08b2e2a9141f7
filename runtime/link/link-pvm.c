/* Messages over PVM, as raw bytes on direct routes: the daemons' route is several times slower, and XDR
 * silently cuts longs to 32 bits. */
#include "link/link.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

#include <pvm3.h>

#define FRAGMENT_BYTES (1 << 20)
#define PACKED_BYTES ((size_t)64 * 1024)
#define HEADER_BYTES 256
#define SOCKET_BYTES (1 << 20)
#define ANSWER_SECONDS 30

enum { TAG_MESSAGE = 1, TAG_GREETING };

typedef struct {
    int tid;
    int socket; /* -1 if it is absent. */
} Peer;

typedef struct {
    ThLink link;
    Peer peers[TH_MAX_HOSTS + 1];
    int n_peers, n_present;
    void *message;
    size_t message_capacity;
} PvmLink;

static int peer_with_tid(const PvmLink *self, int tid)
{
    for (int peer = 0; peer < self->n_peers; peer++) {
        if (self->peers[peer].tid == tid)
            return peer;
    }
    return -1;
}

/* libpvm does not say which socket serves which task, so it is noted as each route opens. */
static bool add_peer(PvmLink *self, int tid)
{
    int *sockets;
    int n_sockets = pvm_getfds(&sockets);

    for (int i = 1; i < n_sockets; i++) {
        int peer = 0;
        while (peer < self->n_peers && self->peers[peer].socket != sockets[i])
            peer++;
        if (peer == self->n_peers) {
            /* libpvm lingers for a minute on close, which would stall the end of a run. */
            struct linger never = {0};
            setsockopt(sockets[i], SOL_SOCKET, SO_LINGER, &never, sizeof never);
            /* It also asks for buffers of 32 KiB, with which a sender waits for the receiver at every step.
             */
            setsockopt(sockets[i], SOL_SOCKET, SO_SNDBUF, &(int){SOCKET_BYTES}, sizeof(int));
            setsockopt(sockets[i], SOL_SOCKET, SO_RCVBUF, &(int){SOCKET_BYTES}, sizeof(int));
            self->peers[self->n_peers++] = (Peer){tid, sockets[i]};
            self->n_present++;
            return true;
        }
    }
    return false;
}

/* PVM takes minutes to report a lost host, but a route to it that has closed tells at once. */
static bool has_route(const PvmLink *self, int peer)
{
    int *sockets;
    int n_sockets = pvm_getfds(&sockets), i = 1;

    if (n_sockets > self->n_present)
        return self->peers[peer].socket >= 0;
    while (i < n_sockets && sockets[i] != self->peers[peer].socket)
        i++;
    return i < n_sockets;
}

/* Each is found only once. */
static int find_lost_peer(PvmLink *self)
{
    for (int peer = 0; peer < self->n_peers; peer++) {
        if (self->peers[peer].socket >= 0 && !has_route(self, peer)) {
            self->peers[peer].socket = -1;
            self->n_present--;
            return peer;
        }
    }
    return -1;
}

/* pvm_psend() copies nothing, but writes its header and its data as a packet each. XDR leaves bytes alone. */
static void pvm_link_send(ThLink *link, int peer, const void *message, size_t bytes)
{
    int tid = ((PvmLink *)link)->peers[peer].tid;

    /* libpvm would ask for a new route, and wait minutes for it. */
    if (!has_route((PvmLink *)link, peer))
        return;
    if (bytes > PACKED_BYTES) {
        pvm_setopt(PvmFragSize, FRAGMENT_BYTES);
        pvm_psend(tid, TAG_MESSAGE, (void *)message, (int)bytes, PVM_BYTE);
        return;
    }
    pvm_setopt(PvmFragSize, (int)bytes + HEADER_BYTES);
    pvm_initsend(PvmDataDefault);
    pvm_pkbyte((char *)message, (int)bytes, 1);
    pvm_send(tid, TAG_MESSAGE);
}

static ThLinkStatus pvm_link_receive(ThLink *link, int *peer, ThReader *message)
{
    PvmLink *self = (PvmLink *)link;
    int buffer;

    while ((buffer = pvm_nrecv(-1, TAG_MESSAGE)) > 0) {
        int bytes, tag, tid;
        pvm_bufinfo(buffer, &bytes, &tag, &tid);
        *peer = peer_with_tid(self, tid);
        if (*peer < 0 || self->peers[*peer].socket < 0)
            continue;
        if ((size_t)bytes > self->message_capacity) {
            self->message_capacity = (size_t)bytes;
            self->message = th_reallocate(self->message, self->message_capacity);
        }
        pvm_upkbyte(self->message, bytes, 1);
        *message = th_reader_open(self->message, (size_t)bytes);
        return TH_LINK_MESSAGE;
    }
    *peer = buffer < 0 ? -1 : find_lost_peer(self);
    return buffer < 0 || *peer >= 0 ? TH_LINK_LOST : TH_LINK_EMPTY;
}

static int pvm_link_descriptors(ThLink *link, struct pollfd *descriptors)
{
    int *sockets;
    int n_sockets = pvm_getfds(&sockets);
    int count = 0;

    for (; count < n_sockets && count < TH_MAX_LINK_DESCRIPTORS; count++)
        descriptors[count] = (struct pollfd){sockets[count], POLLIN, 0};
    return count;
}

static void pvm_link_close(ThLink *link)
{
    PvmLink *self = (PvmLink *)link;

    pvm_exit();
    free(self->message);
    free(self);
}

static void pvm_link_cut(ThLink *link, int peer)
{
    shutdown(((PvmLink *)link)->peers[peer].socket, SHUT_RDWR);
}

/* Each answers those before it and calls those after it. */
static int pvm_link_meet(ThLink *link, const ThMeeting *meeting)
{
    PvmLink *self = (PvmLink *)link;

    for (int host = 0; host < meeting->n_hosts; host++) {
        int tid = meeting->addresses[host];
        if (host == meeting->own_host)
            continue;
        if (tid <= 0)
            th_pvm_link_skip(link);
        else if ((host < meeting->own_host ? th_pvm_link_answer : th_pvm_link_call)(link, tid))
            setsockopt(self->peers[self->n_peers - 1].socket, IPPROTO_TCP, TCP_USER_TIMEOUT,
                       &meeting->patience, sizeof meeting->patience);
        else
            return host;
    }
    return -1;
}

ThLink *th_pvm_link_new(void)
{
    pvm_setopt(PvmAutoErr, 0);
    if (pvm_mytid() < 0)
        return NULL;
    pvm_setopt(PvmRoute, PvmRouteDirect);

    PvmLink *self = th_reallocate(NULL, sizeof *self);
    *self = (PvmLink){.link = {pvm_link_send, pvm_link_receive, pvm_link_descriptors, pvm_link_close,
                               pvm_link_cut, pvm_link_meet}};
    return &self->link;
}

bool th_pvm_link_call(ThLink *link, int tid)
{
    char nothing = 0;
    return pvm_psend(tid, TAG_GREETING, &nothing, 1, PVM_BYTE) >= 0 && add_peer((PvmLink *)link, tid);
}

bool th_pvm_link_answer(ThLink *link, int tid)
{
    struct timeval limit = {.tv_sec = ANSWER_SECONDS};
    return pvm_trecv(tid, TAG_GREETING, &limit) > 0 && add_peer((PvmLink *)link, tid);
}

void th_pvm_link_skip(ThLink *link)
{
    PvmLink *self = (PvmLink *)link;
    self->peers[self->n_peers++] = (Peer){0, -1};
}
