/* What a run has done so far, for its progress and its closing summary. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    int64_t calls;
    double busy_seconds;
} ThHostStatistics;

typedef struct {
    int host;
    double lost, returned; /* In seconds from the start. The second is negative until it has. */
} ThLoss;

typedef struct {
    double seconds;
    int64_t calls, reused;
    int64_t bundled; /* The calls that were made in bundles, with any that a rollback has undone. */
    int64_t bytes_between_hosts;
    int n_running;
    int n_hosts;
    ThHostStatistics *hosts;
    GArray *losses; /* Of ThLoss. */
} ThStatistics;
