/* The connections on which a bundle's members tell each other what they have written. Their workers poll
 * them, with no agent between. Each member is connected to the first, which passes on what it hears. */
#pragma once

#include "host/bundle/entries.h"
#include "host/bundle/sharing.h"

typedef struct {
    const ThEntryRunner *runner;
    int sockets[TH_MOST_MEMBERS]; /* By member, or -1. */
    ThSharing sharing;
    char *buffer;
    int64_t buffer_bytes, sent_bytes;
} ThExchange;

/* For an agent. Returns a socket for its workers to share, or -1. */
int th_listen_for_members(const char *address, int *port);

/* Returns NULL if the members do not meet in time. */
ThExchange *th_exchange_open(const ThEntryRunner *runner, int listener);
void th_exchange_close(ThExchange *exchange);
/* Once this member has done its share of the phase. Returns false if another has given up. */
bool th_exchange_phase(ThExchange *exchange, int64_t repeat, size_t phase);
/* At the end: brings what only one member has used to the first. */
bool th_exchange_collect(ThExchange *exchange);
