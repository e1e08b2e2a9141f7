/* Both ends know each parcel's size, so the elements need no framing, and no other bytes can go wrong. */
#include "host/bundle/exchange.h"

#include "protocol/clock.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#define SOCKET_KIND (SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK)
/* Waking costs more than a short wait does, so a worker sleeps only after this long. */
#define POLLING_NANOSECONDS 300000
#define SLEEP_MILLISECONDS 50

typedef enum { MOVED, MUST_WAIT, BROKEN } Progress;

int th_listen_for_members(const char *address, int *port)
{
    struct sockaddr_in place = {.sin_family = AF_INET};
    int listener = inet_pton(AF_INET, address, &place.sin_addr) == 1 ? socket(AF_INET, SOCKET_KIND, 0) : -1;

    if (listener >= 0 &&
        (bind(listener, (struct sockaddr *)&place, sizeof place) != 0 || listen(listener, SOMAXCONN) != 0 ||
         getsockname(listener, (struct sockaddr *)&place, &(socklen_t){sizeof place}) != 0)) {
        close(listener);
        return -1;
    }
    *port = ntohs(place.sin_port);
    return listener;
}

/* `since` starts as 0. Returns false if the time is up. */
static bool await(const ThExchange *exchange, struct pollfd *sockets, int count, int64_t *since)
{
    int64_t now = th_nanoseconds();

    *since = *since == 0 ? now : *since;
    if (now - *since < POLLING_NANOSECONDS)
        sched_yield();
    else
        poll(sockets, (nfds_t)count, SLEEP_MILLISECONDS);
    return !th_is_overdue(exchange->runner);
}

static Progress move_some(int socket, ThDelivery *delivery, bool sends)
{
    while (delivery->moved < delivery->bytes) {
        char *next = delivery->data + delivery->moved;
        size_t left = (size_t)(delivery->bytes - delivery->moved);
        ssize_t moved = sends ? send(socket, next, left, MSG_NOSIGNAL) : recv(socket, next, left, 0);
        if (moved <= 0)
            return moved < 0 && (errno == EAGAIN || errno == EINTR) ? MUST_WAIT : BROKEN;
        delivery->moved += moved;
    }
    return MOVED;
}

typedef struct {
    int64_t password, member;
} Greeting;

static bool move_greeting(const ThExchange *exchange, int socket, Greeting *greeting, bool sends)
{
    ThDelivery delivery = {(char *)greeting, .bytes = sizeof *greeting};
    int64_t since = 0;
    Progress progress;

    while ((progress = move_some(socket, &delivery, sends)) == MUST_WAIT &&
           await(exchange, &(struct pollfd){socket, sends ? POLLOUT : POLLIN}, 1, &since))
        continue;
    return progress == MOVED;
}

static bool call_peer(ThExchange *exchange, const ThBundleTemplate *template, int peer)
{
    struct sockaddr_in place = {.sin_family = AF_INET,
                                .sin_port = htons((uint16_t) template->peers[peer].port)};
    int *caller = &exchange->sockets[peer];

    return inet_pton(AF_INET, template->peers[peer].address, &place.sin_addr) == 1 &&
           (*caller = socket(AF_INET, SOCKET_KIND, 0)) >= 0 &&
           (connect(*caller, (struct sockaddr *)&place, sizeof place) == 0 || errno == EINPROGRESS) &&
           move_greeting(exchange, *caller, &(Greeting){template->password, template->member}, true);
}

/* A caller may be left over from a bundle that was given up. */
static bool answer_peer(ThExchange *exchange, const ThBundleTemplate *template, int listener)
{
    for (int64_t since = 0;;) {
        int caller = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        Greeting greeting;
        if (caller < 0) {
            if ((errno != EAGAIN && errno != EINTR) ||
                !await(exchange, &(struct pollfd){listener, POLLIN}, 1, &since))
                return false;
            continue;
        }
        bool is_known =
            move_greeting(exchange, caller, &greeting, false) && greeting.password == template->password;
        for (int peer = 0; is_known && peer < template->n_peers; peer++) {
            if (template->peers[peer].member == greeting.member && exchange->sockets[peer] < 0) {
                exchange->sockets[peer] = caller;
                return true;
            }
        }
        close(caller);
    }
}

/* Of two peers, the later member calls. */
ThExchange *th_exchange_open(const ThEntryRunner *runner, int listener)
{
    const ThBundleTemplate *template = runner->template;
    ThExchange *exchange = th_reallocate(NULL, sizeof *exchange);
    bool has_met = true;

    *exchange = (ThExchange){runner};
    memset(exchange->sockets, -1, sizeof exchange->sockets);
    for (int peer = 0; has_met && peer < template->n_peers; peer++)
        has_met = template->peers[peer].member > template->member || call_peer(exchange, template, peer);
    for (int peer = 0; has_met && peer < template->n_peers; peer++)
        has_met =
            template->peers[peer].member < template->member || answer_peer(exchange, template, listener);
    if (!has_met) {
        th_exchange_close(exchange);
        return NULL;
    }
    for (int peer = 0; peer < template->n_peers; peer++)
        setsockopt(exchange->sockets[peer], IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
    return exchange;
}

void th_exchange_close(ThExchange *exchange)
{
    for (int peer = 0; peer < TH_MOST_PEERS; peer++) {
        if (exchange->sockets[peer] >= 0)
            close(exchange->sockets[peer]);
        free(exchange->deliveries[peer][false].data);
        free(exchange->deliveries[peer][true].data);
    }
    free(exchange);
}

static void pack(ThExchange *exchange, const ThParcel *parcel, int64_t repeat)
{
    ThDelivery *delivery = &exchange->deliveries[parcel->peer][parcel->is_sent];
    int64_t start = delivery->bytes;

    delivery->bytes += parcel->section.bytes;
    if (delivery->bytes > delivery->capacity)
        delivery->data = th_reallocate(delivery->data, (size_t)(delivery->capacity += delivery->bytes));
    if (parcel->is_sent) {
        th_bundle_gather(&parcel->section, repeat, delivery->data + start);
        exchange->sent_bytes += parcel->section.bytes;
    }
}

/* It sends and receives at once, so two peers cannot both wait for room. */
static bool deliver(ThExchange *exchange)
{
    struct pollfd waiting[2 * TH_MOST_PEERS];

    for (int64_t since = 0;;) {
        int n_waiting = 0;
        for (int sends = true; sends >= false; sends--) {
            for (int peer = 0; peer < exchange->runner->template->n_peers; peer++) {
                Progress progress =
                    move_some(exchange->sockets[peer], &exchange->deliveries[peer][sends], sends);
                if (progress == BROKEN)
                    return false;
                if (progress == MUST_WAIT)
                    waiting[n_waiting++] = (struct pollfd){exchange->sockets[peer], sends ? POLLOUT : POLLIN};
            }
        }
        if (n_waiting == 0 || !await(exchange, waiting, n_waiting, &since))
            return n_waiting == 0;
    }
}

bool th_exchange_phase(ThExchange *exchange, int64_t repeat, size_t phase)
{
    const ThBundleTemplate *template = exchange->runner->template;
    size_t first = phase == 0 ? 0 : exchange->next_parcel, end = first;

    while (end < template->n_parcels && template->parcels[end].phase == phase)
        pack(exchange, &template->parcels[end++], repeat);
    exchange->next_parcel = end;
    if (end > first && !deliver(exchange))
        return false;
    while (end > first) {
        const ThParcel *parcel = &template->parcels[--end];
        ThDelivery *delivery = &exchange->deliveries[parcel->peer][parcel->is_sent];
        delivery->moved = delivery->bytes -= parcel->section.bytes;
        if (!parcel->is_sent)
            th_bundle_scatter(&parcel->section, repeat, delivery->data + delivery->bytes);
    }
    return true;
}
