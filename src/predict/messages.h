/* The fast model of a network, which moves whole messages. A link carries one at a time, and the others queue
 * for it. */
#pragma once

#include "predict/network.h"

typedef struct ThMessageModel ThMessageModel;

/* A buffer holds what a link carries in `buffer_time`. */
ThMessageModel *th_message_model_new(const ThNetworkSpec *spec, const ThNetworkDesign *design,
                                     int64_t buffer_time, ThEventQueue *event_queue);
void th_message_model_free(ThMessageModel *self);

/* Its units are bytes. */
ThCarrier *th_message_model_carrier(ThMessageModel *self);
/* Through each host in turn. A star's switch copies a message to each port, and on a bus all hear it at once.
 */
ThRoute th_message_model_route(const ThMessageModel *self, int from, const int *to, int n_to);
