/* A run's time, with the long waits in its pauses folded away, so that calls which were stepped through
 * stay wide enough to see. A place on it is in nanoseconds too. */
#pragma once

#include "trace/trace.h"

typedef struct {
    ThTime start, end;
    double place; /* Of its start. */
} ThFold;

typedef struct {
    GArray *folds; /* Of ThFold, in order. */
    double fold_length;
} ThAxis;

void th_axis_fit(ThAxis *axis, const ThTrace *trace);
double th_axis_place(const ThAxis *axis, ThTime time);
ThTime th_axis_time(const ThAxis *axis, double place);
/* The end of the fold that the time is in, or else the time itself. */
ThTime th_axis_skip_fold(const ThAxis *axis, ThTime time);
