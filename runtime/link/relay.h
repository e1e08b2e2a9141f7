/* Two hosts that have no route between them talk through the coordinator's link, which passes on any message
 * that starts with one of these words and a host. It changes that host from the receiver to the sender. */
#pragma once

#include "protocol/wire.h"

typedef enum {
    TH_RELAY_MESSAGE = -1, /* host, the message's records */
    TH_RELAY_CREDIT = -2,  /* host, the bytes that it may send again, since they have arrived */
} ThRelayKind;

/* For a message that has just been opened. If it is one of those, this reads its first word. Otherwise it
 * returns 0. */
static inline ThRelayKind th_get_relay_kind(ThReader *message)
{
    ThReader ahead = *message;
    int64_t word = th_get(&ahead);

    if (ahead.bad || (word != TH_RELAY_MESSAGE && word != TH_RELAY_CREDIT))
        return (ThRelayKind)0;
    *message = ahead;
    return (ThRelayKind)word;
}
