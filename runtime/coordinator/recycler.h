/* Memory for the small records that every call makes and drops. They go in bursts of thousands, which
 * overflow malloc's caches, so that it would take a tenth of the coordinator's time. For the coordinator's
 * thread only. */
#pragma once

#include "protocol/sanitizer.h"

#include <glib.h>
#include <stdint.h>

#define TH_RECYCLER_GRAIN 32
/* The sanitizer must see every record freed. */
#define TH_RECYCLER_CLASSES (TH_IS_SANITIZED ? 1 : 129)

/* Stands before each record. */
typedef union ThRecycled {
    union ThRecycled *next_spare;
    uint64_t class;
} ThRecycled;

extern ThRecycled *th_recycler_spares[TH_RECYCLER_CLASSES];

static inline void *th_record_alloc(size_t bytes)
{
    size_t class = (bytes + TH_RECYCLER_GRAIN - 1) / TH_RECYCLER_GRAIN;
    ThRecycled *head = class < TH_RECYCLER_CLASSES ? th_recycler_spares[class] : NULL;

    if (head)
        th_recycler_spares[class] = head->next_spare;
    else
        head = g_malloc(sizeof *head + class * TH_RECYCLER_GRAIN);
    if (class < TH_RECYCLER_CLASSES)
        __builtin_prefetch(th_recycler_spares[class], 1);
    head->class = class;
    return head + 1;
}

static inline void th_record_free(void *record)
{
    ThRecycled *head = (ThRecycled *)record - 1;
    uint64_t class = head->class;

    if (class >= TH_RECYCLER_CLASSES) {
        g_free(head);
        return;
    }
    head->next_spare = th_recycler_spares[class];
    th_recycler_spares[class] = head;
}
