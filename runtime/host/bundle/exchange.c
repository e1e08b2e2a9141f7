/* Every member has the template, so the elements need no framing, and no other bytes can go wrong. */
#include "host/bundle/exchange.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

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

static bool move_bytes(const ThExchange *exchange, int socket, void *data, int64_t bytes, bool sends)
{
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

    exchange->runner = runner;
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
    free(exchange);
}

static void copy_writes(ThExchange *exchange, int64_t repeat, const ThBundleEntry *first,
                        const ThBundleEntry *end, bool is_own)
{
    const ThBundleArgument *arguments = exchange->runner->template->arguments;
    char *next = exchange->buffer;

    for (const ThBundleArgument *argument = arguments + first->first_argument;
         argument < arguments + end->first_argument; argument++) {
        if (!(argument->flags & TH_ARGUMENT_IS_WRITTEN))
            continue;
        if (is_own)
            th_bundle_gather(argument, repeat, next);
        else
            th_bundle_scatter(argument, repeat, next);
        next += argument->bytes;
    }
}

static bool exchange_share(ThExchange *exchange, int64_t repeat, size_t phase, int writer)
{
    const ThBundleTemplate *template = exchange->runner->template;
    const ThBundleEntry *first = &template->entries[th_share_start(template, phase, writer)],
                        *end = &template->entries[th_share_start(template, phase, writer + 1)];
    int64_t bytes = end->written_before - first->written_before;
    bool is_own = writer == template->member;

    if (!is_own && !move_bytes(exchange, exchange->sockets[template->member == 0 ? writer : 0],
                               exchange->buffer, bytes, false))
        return false;
    copy_writes(exchange, repeat, first, end, is_own);
    for (int member = 0; (is_own || template->member == 0) && member < template->n_members; member++) {
        if (member != writer && exchange->sockets[member] >= 0 &&
            !move_bytes(exchange, exchange->sockets[member], exchange->buffer, bytes, true))
            return false;
    }
    return true;
}

bool th_exchange_phase(ThExchange *exchange, int64_t repeat, size_t phase)
{
    const ThBundleTemplate *template = exchange->runner->template;
    bool is_sound = exchange_share(exchange, repeat, phase, template->member);

    for (int writer = 0; is_sound && writer < template->n_members; writer++)
        is_sound = writer == template->member || exchange_share(exchange, repeat, phase, writer);
    return is_sound;
}
