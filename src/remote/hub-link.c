/* Hearing the streams and PVM in turn, and passing on what is for another host. */
#include "remote/hub-link.h"

#include "link/relay.h"
#include "link/stream.h"

#include <glib.h>
#include <sys/socket.h>

/* A send waits only if a stream has more than this yet to write. That is twice what one host may relay to
 * another. */
#define LONGEST_BACKLOG ((size_t)8 << 20)

typedef struct {
    ThStream stream;
    bool is_attached;
    bool has_spoken; /* Bytes have come since the link's user last heard from it. */
} Spoke;

typedef struct {
    ThLink link;
    ThLink *routes;
    int n_peers, turn;
    Spoke spokes[];
} Hub;

static int list_streams(const Hub *hub, struct pollfd *descriptors, int only_reader)
{
    int count = 0;

    for (const Spoke *spoke = hub->spokes; spoke < hub->spokes + hub->n_peers; spoke++) {
        short events = (only_reader < 0 || spoke == &hub->spokes[only_reader] ? POLLIN : 0) |
                       (th_stream_backlog(&spoke->stream) > 0 ? POLLOUT : 0);
        if (spoke->is_attached)
            descriptors[count++] = (struct pollfd){events ? spoke->stream.input : -1, events};
    }
    return count;
}

/* With a peer, it waits, and reads only from that. */
static void exchange(Hub *hub, int awaited)
{
    struct pollfd descriptors[TH_MAX_HOSTS], *next = descriptors;

    if (poll(descriptors, (nfds_t)list_streams(hub, descriptors, awaited), awaited < 0 ? 0 : -1) <= 0)
        return;
    for (Spoke *spoke = hub->spokes; spoke < hub->spokes + hub->n_peers; spoke++) {
        int events = spoke->is_attached ? next++->revents : 0;
        if (events & ~POLLOUT)
            spoke->has_spoken |= th_stream_read(&spoke->stream);
        if (events & ~POLLIN)
            th_stream_write(&spoke->stream);
    }
}

static void hub_send(ThLink *link, int peer, const void *message, size_t bytes)
{
    Hub *hub = (Hub *)link;
    ThStream *stream = &hub->spokes[peer].stream;

    if (!hub->spokes[peer].is_attached) {
        hub->routes->send(hub->routes, peer, message, bytes);
        return;
    }
    for (th_stream_send(stream, message, bytes); th_stream_backlog(stream) > LONGEST_BACKLOG;)
        exchange(hub, peer);
}

/* What is passed on leaves the link's user an empty message, which shows that its sender lives. */
static ThLinkStatus relay(Hub *hub, int from, ThReader *message)
{
    if (!th_get_relay_kind(message))
        return TH_LINK_MESSAGE;
    int64_t *host = (int64_t *)message->next, *start = host - 2;
    int to = th_get_below(message, hub->n_peers);

    if ((message->bad |= to == from))
        return TH_LINK_MESSAGE;
    *host = message->swap ? (int64_t)GUINT64_SWAP_LE_BE((guint64)from) : from;
    th_link_send(&hub->link, to, start, (size_t)(message->end - start) * sizeof *start);
    message->next = message->end;
    return TH_LINK_MESSAGE;
}

/* So does a part of a message, since on a slow line a heartbeat would wait behind the rest. */
static ThLinkStatus hear(Hub *hub, int peer, ThReader *message)
{
    Spoke *spoke = &hub->spokes[peer];
    bool has_spoken = spoke->has_spoken;

    spoke->has_spoken = false;
    if (th_stream_take(&spoke->stream, message))
        return relay(hub, peer, message);
    if (spoke->stream.is_lost) {
        th_hub_link_attach(&hub->link, peer, -1);
        return TH_LINK_LOST;
    }
    *message = (ThReader){0};
    return has_spoken ? TH_LINK_MESSAGE : TH_LINK_EMPTY;
}

/* A round takes a message from PVM, and then all that one read of each stream has brought. */
static ThLinkStatus hub_receive(ThLink *link, int *peer, ThReader *message)
{
    Hub *hub = (Hub *)link;

    for (bool is_new_round = false;; is_new_round = true) {
        for (; hub->turn < hub->n_peers; hub->turn++) {
            ThLinkStatus status =
                hub->spokes[hub->turn].is_attached ? hear(hub, *peer = hub->turn, message) : TH_LINK_EMPTY;
            if (status != TH_LINK_EMPTY)
                return status;
        }
        if (is_new_round)
            return TH_LINK_EMPTY;
        exchange(hub, -1);
        hub->turn = 0;
        ThLinkStatus status = hub->routes->receive(hub->routes, peer, message);
        if (status != TH_LINK_EMPTY)
            return status == TH_LINK_MESSAGE ? relay(hub, *peer, message) : status;
    }
}

static int hub_descriptors(ThLink *link, struct pollfd *descriptors)
{
    Hub *hub = (Hub *)link;
    int count = hub->routes->descriptors(hub->routes, descriptors);

    return count + list_streams(hub, descriptors + count, -1);
}

static void hub_close(ThLink *link)
{
    Hub *hub = (Hub *)link;

    for (int peer = 0; peer < hub->n_peers; peer++)
        th_hub_link_attach(link, peer, -1);
    hub->routes->close(hub->routes);
    g_free(hub);
}

static void hub_cut(ThLink *link, int peer)
{
    Hub *hub = (Hub *)link;

    if (hub->spokes[peer].is_attached)
        shutdown(hub->spokes[peer].stream.input, SHUT_RDWR);
    else
        hub->routes->cut(hub->routes, peer);
}

ThLink *th_hub_link_new(ThLink *routes, int n_peers)
{
    Hub *hub = g_malloc0(sizeof *hub + (size_t)n_peers * sizeof *hub->spokes);

    *hub = (Hub){{hub_send, hub_receive, hub_descriptors, hub_close, hub_cut}, routes, n_peers};
    return &hub->link;
}

void th_hub_link_attach(ThLink *link, int peer, int socket)
{
    Spoke *spoke = &((Hub *)link)->spokes[peer];

    th_stream_clear(&spoke->stream);
    if ((spoke->is_attached = socket >= 0))
        spoke->stream = th_stream_open(socket, socket);
}
