/* A call with all its arguments at hand: one that sets a worker up, or one that has failed. */
#pragma once

#include "base/array.h"
#include "plan/plan.h"
#include "protocol/wire.h"

typedef struct {
    const ThRoutine *routine;
    char *node;
    /* By arg. An `out` has an array with no data, and a string has none. */
    ThArray **arrays;
    char **strings;
} ThPackedCall;

/* It owns what is put in it. */
ThPackedCall *th_packed_call_new(const ThRoutine *routine, const char *node);
void th_packed_call_free(ThPackedCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThPackedCall, th_packed_call_free)

/* As messages.h has it. */
void th_put_packed_call(ThWriter *message, const ThPackedCall *call);
