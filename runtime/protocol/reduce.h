/* The language's sum, min and max, of a section and over a fan. Workers and the coordinator share them, so
 * they agree. */
#pragma once

#include "protocol/types.h"

#include <math.h>

typedef enum { TH_REDUCE_SUM, TH_REDUCE_MIN, TH_REDUCE_MAX } ThReduction;

static inline double th_real_min(double a, double b)
{
    return isnan(a) || a <= b ? a : b;
}

static inline double th_real_max(double a, double b)
{
    return isnan(a) || a >= b ? a : b;
}

/* The type of the running total. */
static inline ThType th_reduction_type(ThType type)
{
    return th_type_is_integer(type) ? TH_INT64 : TH_FLOAT64;
}

ThCell th_reduction_start(ThReduction reduction, ThType type);

/* Takes `count` more elements into `total`, in order. Returns false on integer overflow. */
bool th_reduce(ThReduction reduction, ThType type, const void *data, size_t count, ThCell *total);

/* Joins each of `count` elements into the one in its place in `totals`. Returns false on integer overflow.
 * Complex values can only be added. */
bool th_combine(ThReduction reduction, ThType type, const void *data, size_t count, void *totals);
