/* Running simulated events in the order of their times. */
#include "network/event-queue.h"

#include <glib.h>

typedef struct {
    ThHeapNode by_time;
    ThHappening *happen;
    void *subject;
    int number;
} Entry;

void th_event_queue_add(ThEventQueue *event_queue, int64_t time, ThHappening *happen, void *subject,
                        int number)
{
    Entry *entry = event_queue->spare ? (Entry *)event_queue->spare : g_new0(Entry, 1);

    event_queue->spare = entry->by_time.sibling;
    *entry = (Entry){{.key = MAX(time, event_queue->now)}, happen, subject, number};
    th_heap_push(&event_queue->entries, &entry->by_time);
}

void th_event_queue_run_until(ThEventQueue *event_queue, int64_t end)
{
    while (event_queue->entries.least && event_queue->entries.least->key < end) {
        ThHeapNode *node = th_heap_pop(&event_queue->entries);
        Entry entry = *(Entry *)node;
        node->sibling = event_queue->spare;
        event_queue->spare = node;
        event_queue->now = MIN(entry.by_time.key, th_duration(TH_MOST_PREDICTED_SECONDS));
        entry.happen(entry.subject, entry.number);
    }
}

void th_event_queue_run(ThEventQueue *event_queue)
{
    th_event_queue_run_until(event_queue, INT64_MAX);
    th_event_queue_clear(event_queue);
}

void th_event_queue_clear(ThEventQueue *event_queue)
{
    while (event_queue->entries.least)
        g_free(th_heap_pop(&event_queue->entries));
    for (ThHeapNode *node; (node = event_queue->spare); g_free(node))
        event_queue->spare = node->sibling;
}
