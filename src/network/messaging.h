/* Carrying out plans of worms. A node takes time to send each one and to receive each one; a router takes
 * none. */
#pragma once

#include "network/event-queue.h"
#include "network/multicast.h"

typedef struct {
    ThCarrier *carrier;
    ThEventQueue *event_queue;
    const ThTopology *topology;
    int64_t overhead;
    int64_t *busy_until; /* By node. */
    GHashTable *deliveries;
} ThMessaging;

ThMessaging *th_messaging_new(ThCarrier *carrier, ThEventQueue *event_queue, const ThTopology *topology,
                              int64_t overhead);
void th_messaging_free(ThMessaging *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThMessaging, th_messaging_free)

typedef struct {
    int64_t size;
    ThHappening *left;     /* The nodes that awaited nothing have sent all. It may be NULL. */
    ThHappening *received; /* The node has had all that was for it. */
    void *subject;
} ThMessage;

/* It takes the plan. */
void th_messaging_send(ThMessaging *self, GArray *plan, ThMessage message);
