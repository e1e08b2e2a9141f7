/* A call with all its arguments at hand: one that sets a worker up, or one that has failed. */
#pragma once

#include "coordinator/array.h"
#include "coordinator/plan.h"
#include "protocol/wire.h"

typedef struct {
    const ThRoutine *routine;
    char *node;
    /* By arg. An `out` has an array with no data, and a string has none. */
    ThArray **arrays;
    char **strings;
} ThWholeCall;

/* It owns what is put in it. */
ThWholeCall *th_whole_call_new(const ThRoutine *routine, const char *node);
void th_whole_call_free(ThWholeCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThWholeCall, th_whole_call_free)

/* As messages.h has it. */
void th_put_whole_call(ThWriter *message, const ThWholeCall *call);
