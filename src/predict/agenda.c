#include "predict/agenda.h"

#include <glib.h>

typedef struct {
    ThHeapNode by_time;
    ThHappening *happen;
    void *subject;
    int number;
} Entry;

void th_agenda_add(ThAgenda *agenda, int64_t time, ThHappening *happen, void *subject, int number)
{
    Entry *entry = agenda->spare ? (Entry *)agenda->spare : g_new0(Entry, 1);

    agenda->spare = entry->by_time.sibling;
    *entry = (Entry){{.key = MAX(time, agenda->now)}, happen, subject, number};
    th_heap_push(&agenda->entries, &entry->by_time);
}

void th_agenda_run(ThAgenda *agenda)
{
    for (ThHeapNode *node; (node = th_heap_pop(&agenda->entries));) {
        Entry entry = *(Entry *)node;
        node->sibling = agenda->spare;
        agenda->spare = node;
        agenda->now = MIN(entry.by_time.key, th_duration(TH_MOST_PREDICTED_SECONDS));
        entry.happen(entry.subject, entry.number);
    }
    for (ThHeapNode *node; (node = agenda->spare); g_free(node))
        agenda->spare = node->sibling;
}
