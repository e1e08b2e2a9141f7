/* Memory that is handed out in order and given back all at once. The first few hundred bytes are part of the
 * structure, which is enough for most calls. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define TH_SCRATCH_WORDS 112

typedef struct {
    int64_t *next, *end;
    GSList *overflow;
    int64_t words[TH_SCRATCH_WORDS];
} ThScratch;

static inline void th_scratch_init(ThScratch *scratch)
{
    scratch->next = scratch->words;
    scratch->end = scratch->words + TH_SCRATCH_WORDS;
    scratch->overflow = NULL;
}

static inline void th_scratch_clear(ThScratch *scratch)
{
    if (scratch->overflow)
        g_slist_free_full(scratch->overflow, g_free);
}

static inline void *th_scratch_alloc(ThScratch *scratch, size_t bytes)
{
    size_t words = (bytes + sizeof(int64_t) - 1) / sizeof(int64_t);

    if (words > (size_t)(scratch->end - scratch->next)) {
        size_t more = MAX(words, TH_SCRATCH_WORDS);
        scratch->next = g_new(int64_t, more);
        scratch->end = scratch->next + more;
        scratch->overflow = g_slist_prepend(scratch->overflow, scratch->next);
    }
    scratch->next += words;
    return scratch->next - words;
}
