/* Finding a deadlock that has happened in a fabric, even while packets elsewhere still move. */
#pragma once

#include "network/fabric.h"

typedef struct {
    int64_t serial;
    int source, destination;
    ThVirtualChannel held,
        awaited; /* The packet before it awaits the first, and the one after it holds the second. */
} ThStuckPacket;

/* Returns a cycle of ThStuckPacket that can never move again, or NULL. */
GArray *th_fabric_find_deadlock(ThFabric *fabric);
