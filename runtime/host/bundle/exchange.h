/* The connections on which a bundle's members swap parcels. Their workers poll them, with no agent between.
 */
#pragma once

#include "host/bundle/entries.h"

/* A phase's parcels, on their way to or from one peer. */
typedef struct {
    char *data;
    int64_t capacity, bytes, moved;
} ThDelivery;

typedef struct {
    const ThEntryRunner *runner;
    int sockets[TH_MOST_PEERS];              /* By peer, or -1. */
    ThDelivery deliveries[TH_MOST_PEERS][2]; /* Likewise, and then by whether it is sent. */
    size_t next_parcel;
    int64_t sent_bytes;
} ThExchange;

/* For an agent. Returns a socket for its workers to share, or -1. */
int th_listen_for_members(const char *address, int *port);

/* Returns NULL if the peers do not meet in time. */
ThExchange *th_exchange_open(const ThEntryRunner *runner, int listener);
void th_exchange_close(ThExchange *exchange);
/* After each phase in turn. Returns false if a peer has given up. */
bool th_exchange_phase(ThExchange *exchange, int64_t repeat, size_t phase);
