/* What a lane or a link did in each of a row of spans of time. The cost follows the number of spans in
 * which it did anything. */
#pragma once

#include "trace/trace.h"

typedef struct {
    int length;
    const ThTime *edges; /* One more than the spans. */
    double *values;      /* The functions add to these. */
} ThRates;

/* The share of each span for which it worked. */
void th_rates_add_lane(const ThRates *rates, const ThTrace *trace, int lane);
/* In bytes a second. */
void th_rates_add_link(const ThRates *rates, const ThTrace *trace, int link);

/* Taking one in this many of `count` things leaves at most `most`. It is a power of two, so the same things
 * stay chosen while the count drifts. */
int th_stride_for(int64_t count, int most);
/* To 1, 2 or 5 times a power of ten. */
int64_t th_round_up(double value);
