/* Memory for the small records that every call makes and drops. They go in bursts of thousands, which
 * overflow malloc's caches, so that it would take a tenth of the coordinator's time. For the coordinator's
 * thread only. */
#pragma once

#include "protocol/sanitizer.h"

#include <glib.h>
#include <stdint.h>

#define TH_FREELIST_GRAIN 32
/* The sanitizer must see every record freed. */
#define TH_FREELIST_CLASSES (TH_IS_SANITIZED ? 1 : 129)

/* Stands before each record. */
typedef union ThFreelistHeader {
    union ThFreelistHeader *next_spare;
    uint64_t class;
} ThFreelistHeader;

extern ThFreelistHeader *th_freelist_spares[TH_FREELIST_CLASSES];

static inline void *th_freelist_alloc(size_t bytes)
{
    size_t class = (bytes + TH_FREELIST_GRAIN - 1) / TH_FREELIST_GRAIN;
    ThFreelistHeader *head = class < TH_FREELIST_CLASSES ? th_freelist_spares[class] : NULL;

    if (head)
        th_freelist_spares[class] = head->next_spare;
    else
        head = g_malloc(sizeof *head + class * TH_FREELIST_GRAIN);
    if (class < TH_FREELIST_CLASSES)
        __builtin_prefetch(th_freelist_spares[class], 1);
    head->class = class;
    return head + 1;
}

static inline void th_freelist_free(void *record)
{
    ThFreelistHeader *head = (ThFreelistHeader *)record - 1;
    uint64_t class = head->class;

    if (class >= TH_FREELIST_CLASSES) {
        g_free(head);
        return;
    }
    head->next_spare = th_freelist_spares[class];
    th_freelist_spares[class] = head;
}
