/* Measuring an experiment at one load after another, or one number of destinations after another, in a
 * thread. */
#pragma once

#include "lab/experiment.h"

typedef struct {
    double x;        /* The load, or the destinations. */
    double cycles;   /* NaN for a deadlock. */
    double progress; /* It is 1 for the last point. */
} ThSweepPoint;

/* Measures the point with that number. */
void th_sweep_start(const ThExperiment *experiment, int number, GCancellable *cancellable,
                    GAsyncReadyCallback measured, void *data);
/* Returns NULL if it was cancelled. */
ThSweepPoint *th_sweep_finish(GAsyncResult *result);
