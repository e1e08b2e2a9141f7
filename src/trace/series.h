/* Times in order, so that what had happened by any time can be counted with a search. */
#pragma once

#include "trace/trace.h"

/* The elements of `array` start with a ThTime, and are in its order. Returns how many are at or before
 * `time`. NULL counts as empty. */
int th_count_until(const GArray *array, ThTime time);

/* Times that come nearly in order. It starts zeroed. */
typedef struct {
    GArray *times;
    guint n_settled;
} ThSeries;

void th_series_add(ThSeries *series, ThTime time);
/* Puts what has been added in its place, which must be done before counting. */
void th_series_settle(ThSeries *series);
void th_series_clear(ThSeries *series);

int th_compare_times(const void *a, const void *b);
