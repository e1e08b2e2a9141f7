/* Making a call that comes with all its arguments in a message. */
#pragma once

#include "host/worker/debug-call.h"

typedef struct {
    ThStub stub;
    int n_operands;
    ThDebugOperand operands[TH_MAX_OPERANDS];
    int64_t extents[TH_MAX_OPERANDS][TH_MAX_RANK];
} ThReceivedCall;

/* Reads the next one. Its arguments are never freed, so that a routine may keep pointers to them. The results
 * of both these are as from th_debug_call(). */
ThCause th_read_packed_call(ThReader *message, const ThStub *stubs, ThReceivedCall *call, int64_t *number);
/* Reads it and makes it. If `is_guarded`, the routine gets passing copies. */
ThCause th_make_packed_call(ThReader *message, const ThStub *stubs, bool is_guarded, int64_t *number);
