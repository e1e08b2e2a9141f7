/* Passing on what a worker prints, in whole lines. */
#pragma once

#include "host/worker/worker.h"

/* The agent's end of a worker's standard output or standard error. */
typedef struct {
    int descriptor; /* The worker's. */
    int pipe;       /* -1 once it is closed. */
    char *held;     /* The start of a line. */
    size_t n_held;
    int64_t ticket; /* Of the call that printed last, if that is known; otherwise -1. */
} ThPrints;

/* Reports the whole lines that have come. */
void th_prints_relay(ThPrints *prints, ThJobTable *job_table, const ThWorkerState *worker, ThWriter *reports);
/* Reports the start of a line too. */
void th_prints_close(ThPrints *prints, ThWriter *reports);
