/* A peer takes its sizes as arguments, and prints its time in seconds and its answer. As for Thence, the time
 * leaves out starting the runtime, and takes in the first touch of memory. */
#pragma once

#include "../programs/kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static inline int number(const char *word)
{
    return (int)strtol(word, NULL, 10);
}

static inline void report(double start, double answer)
{
    printf("%.9f %.17g\n", now() - start, answer);
}
