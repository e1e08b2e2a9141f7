/* Every member has the template, so the elements need no framing, and no other bytes can go wrong. */
#include "host/bundle/exchange.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

/* Two members can send each other this much before either receives. */
#define SOCKET_BYTES 32768
#define SOCKET_KIND (SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK)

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

static bool may_try_again(const ThExchange *exchange)
{
    bool is_busy = errno == EAGAIN || errno == EINTR;

    sched_yield();
    return is_busy && !th_is_overdue(exchange->runner);
}

static bool move_bytes(ThExchange *exchange, int socket, void *data, int64_t bytes, bool sends)
{
    exchange->sent_bytes += sends ? bytes : 0;
    for (char *next = data, *end = next + bytes; next < end;) {
        ssize_t moved = sends ? send(socket, next, (size_t)(end - next), MSG_NOSIGNAL)
                              : recv(socket, next, (size_t)(end - next), 0);
        if (moved == 0 || (moved < 0 && !may_try_again(exchange)))
            return false;
        next += moved > 0 ? moved : 0;
    }
    return true;
}

static bool call_first_member(ThExchange *exchange, const ThBundleTemplate *template)
{
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_port = htons((uint16_t) template->port)};

    return inet_pton(AF_INET, template->address, &place.sin_addr) == 1 &&
           (exchange->sockets[0] = socket(AF_INET, SOCKET_KIND, 0)) >= 0 &&
           (connect(exchange->sockets[0], (struct sockaddr *)&place, sizeof place) == 0 ||
            errno == EINPROGRESS) &&
           move_bytes(exchange, exchange->sockets[0], (int64_t[]){template->password, template->member},
                      2 * sizeof(int64_t), true);
}

/* A caller may be left over from a bundle that was given up. */
static bool answer_members(ThExchange *exchange, const ThBundleTemplate *template, int listener)
{
    for (int n_met = 1; n_met < template->n_members;) {
        int caller = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        int64_t greeting[2];
        if (caller < 0 && !may_try_again(exchange))
            return false;
        if (caller < 0)
            continue;
        if (move_bytes(exchange, caller, greeting, sizeof greeting, false) &&
            greeting[0] == template->password && greeting[1] > 0 && greeting[1] < template->n_members &&
            exchange->sockets[greeting[1]] < 0) {
            exchange->sockets[greeting[1]] = caller;
            n_met++;
        } else {
            close(caller);
        }
    }
    return true;
}

ThExchange *th_exchange_open(const ThEntryRunner *runner, int listener)
{
    const ThBundleTemplate *template = runner->template;
    ThExchange *exchange = th_reallocate(NULL, sizeof *exchange);

    *exchange = (ThExchange){runner, .sharing = th_sharing_find(template)};
    memset(exchange->sockets, -1, sizeof exchange->sockets);
    if (!(template->member == 0 ? answer_members(exchange, template, listener)
                                : call_first_member(exchange, template))) {
        th_exchange_close(exchange);
        return NULL;
    }
    for (int member = 0; member < template->n_members; member++) {
        if (exchange->sockets[member] >= 0)
            setsockopt(exchange->sockets[member], IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
    }
    return exchange;
}

void th_exchange_close(ThExchange *exchange)
{
    for (int member = 0; member < TH_MOST_MEMBERS; member++) {
        if (exchange->sockets[member] >= 0)
            close(exchange->sockets[member]);
    }
    th_sharing_clear(&exchange->sharing);
    free(exchange->buffer);
    free(exchange);
}

/* The parcels of some members' shares of a phase. */
typedef struct {
    size_t first, end;
    int64_t bytes;
} Delivery;

static Delivery delivery_of(const ThExchange *exchange, size_t phase, int first_writer, int end_writer)
{
    const ThBundleTemplate *template = exchange->runner->template;
    const size_t *starts = exchange->sharing.parcel_starts;
    Delivery delivery = {starts[th_share_start(template, phase, first_writer)],
                         starts[th_share_start(template, phase, end_writer)]};

    for (size_t i = delivery.first; i < delivery.end; i++)
        delivery.bytes += exchange->sharing.parcels[i].bytes;
    return delivery;
}

static void copy_parcels(const ThExchange *exchange, int64_t repeat, Delivery delivery, bool packs)
{
    char *next = exchange->buffer;

    for (size_t i = delivery.first; i < delivery.end; i++) {
        const ThParcel *parcel = &exchange->sharing.parcels[i];
        char *elements = th_bundle_locate(parcel->argument, repeat) + parcel->offset;
        if (parcel->argument->is_dense)
            memcpy(packs ? next : elements, packs ? elements : next, (size_t)parcel->bytes);
        else if (packs)
            th_bundle_gather(parcel->argument, repeat, next);
        else
            th_bundle_scatter(parcel->argument, repeat, next);
        next += parcel->bytes;
    }
}

static bool deliver(ThExchange *exchange, int64_t repeat, Delivery delivery, int peer, bool sends)
{
    if (delivery.bytes == 0)
        return true;
    if (delivery.bytes > exchange->buffer_bytes)
        exchange->buffer = th_reallocate(exchange->buffer, (size_t)(exchange->buffer_bytes = delivery.bytes));
    if (sends)
        copy_parcels(exchange, repeat, delivery, true);
    if (!move_bytes(exchange, exchange->sockets[peer], exchange->buffer, delivery.bytes, sends))
        return false;
    if (!sends)
        copy_parcels(exchange, repeat, delivery, false);
    return true;
}

/* Between the first member and another: the shares of all from `first_writer` on, but that other's. */
static bool deliver_others(ThExchange *exchange, int64_t repeat, size_t phase, int first_writer, int member)
{
    const ThBundleTemplate *template = exchange->runner->template;
    bool sends = template->member == 0;

    return deliver(exchange, repeat, delivery_of(exchange, phase, first_writer, member), sends ? member : 0,
                   sends) &&
           deliver(exchange, repeat, delivery_of(exchange, phase, member + 1, template->n_members),
                   sends ? member : 0, sends);
}

bool th_exchange_phase(ThExchange *exchange, int64_t repeat, size_t phase)
{
    const ThBundleTemplate *template = exchange->runner->template;
    Delivery own = delivery_of(exchange, phase, template->member, template->member + 1);
    bool goes_first = own.bytes <= SOCKET_BYTES, is_sound = true;

    if (template->member != 0)
        return deliver(exchange, repeat, own, 0, true) &&
               deliver_others(exchange, repeat, phase, 0, template->member);
    for (int member = 1; is_sound && goes_first && member < template->n_members; member++)
        is_sound = deliver(exchange, repeat, own, member, true);
    for (int member = 1; is_sound && member < template->n_members; member++)
        is_sound = deliver(exchange, repeat, delivery_of(exchange, phase, member, member + 1), member, false);
    for (int member = 1; is_sound && member < template->n_members; member++)
        is_sound = deliver_others(exchange, repeat, phase, goes_first ? 1 : 0, member);
    return is_sound;
}

bool th_exchange_collect(ThExchange *exchange)
{
    const ThSharing *sharing = &exchange->sharing;
    int member = exchange->runner->template->member;
    bool is_sound = true;

    for (const ThStretch *stretch = sharing->stretches;
         is_sound && stretch < sharing->stretches + sharing->n_stretches; stretch++) {
        if (stretch->user > 0 && (member == 0 || member == stretch->user))
            is_sound = move_bytes(exchange, exchange->sockets[member == 0 ? stretch->user : 0],
                                  stretch->array->elements + stretch->start, stretch->end - stretch->start,
                                  member != 0);
    }
    return is_sound;
}
