/* Measuring a cache, and trimming it. */
#pragma once

#include "coordinator/reuse/cache.h"

typedef struct {
    int64_t n_calls;
    int64_t bytes; /* That its files take on the disk. */
    int64_t first_used,
        last_used; /* Among its entries' last uses, in seconds of the real time; 0 if it has none. */
} ThCacheSize;

ThCacheSize th_measure_cache(const ThResultCache *cache);
/* Removes the calls that were used longest ago, until it is no larger, and whatever no call needs. No run may
 * have the cache meanwhile. */
bool th_trim_cache(const ThResultCache *cache, int64_t most_bytes, GError **error);
