/* Calling a routine for debugging. It works on copies of exactly its arguments' sizes, so that a sanitizer
 * sees it overrun one, and what it has done to them is checked afterwards. */
#pragma once

#include "protocol/messages.h"

typedef struct {
    void *elements;
    int64_t bytes;
    ThType type;
    bool is_read, is_written;
} ThGuarded;

/* Returns TH_CAUSE_NONE, or else a cause with its `number`. */
ThCause th_call_guarded(ThStub stub, const ThGuarded *operands, int n_operands,
                        const int64_t (*extents)[TH_MAX_RANK], int64_t *number);
