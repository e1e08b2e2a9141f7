/* A call's records are made thousands of calls before they are needed, and by then have left the cache.
 * Asking for all of one at once takes the time of one miss, not of one for each line. */
#pragma once

#include <stddef.h>

#define TH_CACHE_LINE 64

/* The memory need not be valid. */
static inline void th_prefetch(const void *memory, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += TH_CACHE_LINE)
        __builtin_prefetch((const char *)memory + offset, 1);
}
