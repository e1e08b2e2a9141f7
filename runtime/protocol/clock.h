/* The monotonic clock, and the alignment of one host's with another's. */
#pragma once

#include <stdint.h>
#include <time.h>

static inline int64_t th_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* `offset` is how far ahead another host's clock is thought to be. That clock read `theirs` at some time
 * between our `sent` and `answered`. An offset that agrees is kept, so hosts that share our clock keep theirs
 * of 0. */
static inline int64_t th_align_clock(int64_t offset, int64_t sent, int64_t theirs, int64_t answered)
{
    return theirs - offset >= sent && theirs - offset <= answered ? offset
                                                                  : theirs - sent - (answered - sent) / 2;
}
