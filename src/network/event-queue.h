/* Simulated time, and what is to happen in it. */
#pragma once

#include "protocol/heap.h"

#include <math.h>

typedef void ThHappening(void *subject, int number);

/* It starts zeroed. */
typedef struct {
    int64_t now; /* In nanoseconds for a prediction, and otherwise in cycles. */
    ThHeap entries;
    ThHeapNode *spare;
} ThEventQueue;

/* No duration is longer, and the clock stops there, so that no sum overflows. */
#define TH_MOST_PREDICTED_SECONDS 2e8

static inline int64_t th_duration(double seconds)
{
    return llround(fmin(seconds, TH_MOST_PREDICTED_SECONDS) * 1e9);
}

void th_event_queue_add(ThEventQueue *event_queue, int64_t time, ThHappening *happen, void *subject,
                        int number);
/* Runs all that is due before that time. */
void th_event_queue_run_until(ThEventQueue *event_queue, int64_t end);
/* Goes on until nothing is left, and clears it. */
void th_event_queue_run(ThEventQueue *event_queue);
/* Drops what is left, and frees what it has used. */
void th_event_queue_clear(ThEventQueue *event_queue);
