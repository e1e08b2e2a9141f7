/* Calling a routine for debugging. It works on copies of exactly its arguments' sizes, so that a sanitizer
 * sees it overrun one, and what it has done to them is checked afterwards. */
#pragma once

#include "protocol/messages.h"

typedef struct {
    void *elements;
    int64_t bytes;
    ThType type;
    bool is_read, is_written;
} ThDebugOperand;

/* The offset of the first byte in which the copy differs, or -1. */
int64_t th_find_change(const ThDebugOperand *operand, const char *copy);

/* How a report names the element at that offset. */
static inline int64_t th_element_number(const ThDebugOperand *operand, int place, int64_t offset)
{
    return offset / (int64_t)th_type_size(operand->type) * TH_MAX_OPERANDS + place;
}

/* Returns TH_CAUSE_NONE, or else a cause with its `number`. */
ThCause th_debug_call(ThStub stub, const ThDebugOperand *operands, int n_operands,
                      const int64_t (*extents)[TH_MAX_RANK], int64_t *number);
