/* A host's link, on which the hosts that have no route are peers like the others. See relay.h. */
#include "link/link.h"
#include "link/relay.h"

#include <stdlib.h>

/* So much may be on its way to one host. A slow one then holds up neither the coordinator nor the sender. */
#define WINDOW_BYTES ((int64_t)4 << 20)
#define LEAST_COUNTED_BYTES ((int64_t)16 * 1024)

typedef struct {
    ThLink link;
    ThLink *routes;
    int own_host, n_hosts;
    bool is_relayed[TH_MAX_HOSTS + 1]; /* By peer, like the next. */
    int64_t on_the_way[TH_MAX_HOSTS + 1];
    ThWriter envelope;
} RelayLink;

static void relay_link_send(ThLink *link, int peer, const void *message, size_t bytes)
{
    RelayLink *self = (RelayLink *)link;
    size_t n_words = bytes / sizeof(int64_t) - 1;

    if (!self->is_relayed[peer]) {
        self->routes->send(self->routes, peer, message, bytes);
        return;
    }
    TH_PUT_RECORD(&self->envelope, TH_RELAY_MESSAGE, th_host_of(peer, self->own_host));
    th_put_words(&self->envelope, (const int64_t *)message + 1, n_words);
    th_link_flush(self->routes, TH_COORDINATOR_PEER, &self->envelope);
    if ((int64_t)(n_words * sizeof(int64_t)) >= LEAST_COUNTED_BYTES)
        self->on_the_way[peer] += (int64_t)(n_words * sizeof(int64_t));
}

/* Returns whether it is for the link's user. */
static bool open_envelope(RelayLink *self, ThRelayKind kind, int *peer, ThReader *message)
{
    int host = th_get_below(message, self->n_hosts);
    int64_t bytes = (message->end - message->next) * (int64_t)sizeof(int64_t);

    if ((message->bad |= host == self->own_host))
        return true;
    *peer = th_peer_of(host, self->own_host);
    if (kind == TH_RELAY_CREDIT) {
        self->on_the_way[*peer] -= th_get_within(message, 0, self->on_the_way[*peer] + 1);
        return message->bad;
    }
    if (bytes >= LEAST_COUNTED_BYTES) {
        TH_PUT_RECORD(&self->envelope, TH_RELAY_CREDIT, host, bytes);
        th_link_flush(self->routes, TH_COORDINATOR_PEER, &self->envelope);
    }
    return true;
}

static ThLinkStatus relay_link_receive(ThLink *link, int *peer, ThReader *message)
{
    RelayLink *self = (RelayLink *)link;
    ThLinkStatus status;

    while ((status = self->routes->receive(self->routes, peer, message)) == TH_LINK_MESSAGE) {
        ThRelayKind kind = *peer == TH_COORDINATOR_PEER ? th_get_relay_kind(message) : 0;
        if (!kind || open_envelope(self, kind, peer, message))
            break;
    }
    return status;
}

static int relay_link_descriptors(ThLink *link, struct pollfd *descriptors)
{
    return ((RelayLink *)link)->routes->descriptors(((RelayLink *)link)->routes, descriptors);
}

static void relay_link_close(ThLink *link)
{
    RelayLink *self = (RelayLink *)link;

    self->routes->close(self->routes);
    th_writer_clear(&self->envelope);
    free(self);
}

static int relay_link_meet(ThLink *link, const ThMeeting *meeting)
{
    RelayLink *self = (RelayLink *)link;
    bool is_streamed = meeting->addresses[meeting->own_host] == TH_STREAMED_ADDRESS;

    self->own_host = meeting->own_host;
    self->n_hosts = meeting->n_hosts;
    for (int host = 0; host < meeting->n_hosts; host++) {
        if (host != self->own_host)
            self->is_relayed[th_peer_of(host, self->own_host)] =
                is_streamed || meeting->addresses[host] == TH_STREAMED_ADDRESS;
    }
    if (self->routes->meet)
        return self->routes->meet(self->routes, meeting);
    return is_streamed || meeting->n_hosts == 1 ? -1 : meeting->own_host;
}

static bool relay_link_is_full(ThLink *link, int peer)
{
    return ((RelayLink *)link)->on_the_way[peer] >= WINDOW_BYTES;
}

ThLink *th_relay_link_new(ThLink *routes)
{
    RelayLink *self = th_reallocate(NULL, sizeof *self);

    *self = (RelayLink){{relay_link_send, relay_link_receive, relay_link_descriptors, relay_link_close,
                         .meet = relay_link_meet, .is_full = relay_link_is_full},
                        routes};
    return &self->link;
}

int th_link_meet(ThLink *link, int own_host, int patience, ThReader *message, int *unmet)
{
    ThMeeting meeting = {own_host, th_get_below(message, TH_MAX_HOSTS + 1), patience};

    for (int host = 0; host < meeting.n_hosts; host++)
        meeting.addresses[host] = (int)th_get_within(message, TH_STREAMED_ADDRESS, INT32_MAX);
    *unmet = message->bad || own_host >= meeting.n_hosts ? own_host : link->meet(link, &meeting);
    return *unmet < 0 ? meeting.n_hosts : 0;
}
