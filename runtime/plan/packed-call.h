/* A call with all its arguments at hand: one that sets a worker up, or one that has failed. */
#pragma once

#include "base/array.h"
#include "plan/plan.h"
#include "protocol/wire.h"

typedef struct {
    const ThRoutine *routine;
    char *node;
    ThArray **arrays; /* By arg. An `out` has one with no data, and perhaps with open extents. */
} ThPackedCall;

/* It owns what is put in it. */
ThPackedCall *th_packed_call_new(const ThRoutine *routine, const char *node);
void th_packed_call_free(ThPackedCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThPackedCall, th_packed_call_free)

/* Writes a message of the values that an array of handles stands for, as a blob. */
void th_put_values(ThWriter *message, ThType type, const ThCell *handles, int64_t count);
/* As messages.h has it. */
void th_put_packed_call(ThWriter *message, const ThPackedCall *call);
