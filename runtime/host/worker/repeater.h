/* Repeating a sample of a worker's pure calls, each in a process that has made no other, to see whether it
 * gives the same bits. Those processes come from one that the worker forks before it loads the program. */
#pragma once

#include "host/worker/debug-call.h"

typedef struct ThRepeater ThRepeater;

/* `start` loads the program in a new process, and sets it up. Returns NULL if no routine is repeated. */
ThRepeater *th_repeater_new(const bool *is_repeated, int n_routines, const ThStub *(*start)(const void *data),
                            const void *data);
void th_repeater_free(ThRepeater *repeater);

/* Before a call. Returns whether it is in the sample, and then keeps what it is given. */
bool th_repeater_sample(ThRepeater *repeater, int routine, const ThDebugOperand *operands, int n_operands,
                        const int64_t (*extents)[TH_MAX_RANK]);
/* After that call, which took so long. Returns whether the repetition differed, and then sets `difference`
 * as for TH_REPORT_DIFFERED. */
bool th_repeater_repeat(ThRepeater *repeater, const ThDebugOperand *operands, int n_operands,
                        int64_t nanoseconds, int64_t *difference);
