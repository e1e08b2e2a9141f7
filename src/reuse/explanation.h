/* Saying why a run made the calls that it did. */
#pragma once

#include "reuse/history.h"

typedef struct {
    char *node, *why;
    int64_t n_made, n_reused;
} ThExplanation;

/* One for each node that has made any. */
GArray *th_explain_run(const ThRunHistory *history);

/* For those from TH_FATE_MENDED on: why such a call was made. */
const char *th_describe_fate(ThFate fate);
/* "there is a change in square.c, the flags", or NULL if none has. With `are_all`, one that is missing from
 * `now` counts. */
char *th_describe_changes(const GPtrArray *before, const GPtrArray *now, bool are_all);
