/* Making a call that comes with all its arguments in a message. */
#pragma once

#include "host/routines/caller.h"
#include "host/worker/debug-call.h"

typedef struct {
    int routine;
    int n_operands;
    ThDebugOperand operands[TH_MAX_OPERANDS];
    int64_t extents[TH_MAX_OPERANDS][TH_MAX_RANK];
} ThReceivedCall;

/* Reads the next one. Its arguments are never freed, so that a routine may keep pointers to them. The result
 * is as from th_debug_call(). */
ThCause th_read_packed_call(ThReader *message, ThReceivedCall *call, int64_t *number);
/* Reads it and makes it. `call` has its caller, and gets any failure. Unless it is a setup, a plain routine
 * gets passing copies, and is checked as by th_debug_call(). */
void th_make_packed_call(ThReader *message, ThCall *call);
