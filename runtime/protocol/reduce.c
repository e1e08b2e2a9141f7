/* The loops of sum, min and max, for each type of element. */
#include "protocol/reduce.h"

ThCell th_reduction_start(ThReduction reduction, ThType type)
{
    static const int64_t integers[] = {0, INT64_MAX, INT64_MIN};
    static const double reals[] = {0, INFINITY, -INFINITY};

    if (th_type_is_integer(type))
        return (ThCell){.integer = integers[reduction]};
    return (ThCell){.real = reals[reduction]};
}

static inline int64_t integer_at(ThType type, const void *data, size_t i)
{
    switch (type) {
    case TH_INT8:
        return ((const int8_t *)data)[i];
    case TH_UINT8:
        return ((const uint8_t *)data)[i];
    case TH_INT16:
        return ((const int16_t *)data)[i];
    case TH_UINT16:
        return ((const uint16_t *)data)[i];
    case TH_INT32:
        return ((const int32_t *)data)[i];
    case TH_UINT32:
        return ((const uint32_t *)data)[i];
    default:
        return ((const int64_t *)data)[i];
    }
}

static bool reduce_integers(ThReduction reduction, ThType type, const void *data, size_t count, ThCell *total)
{
    int64_t result = total->integer;

    for (size_t i = 0; i < count; i++) {
        int64_t value = integer_at(type, data, i);
        if (type == TH_UINT64 && value < 0)
            return false;
        if (reduction == TH_REDUCE_SUM) {
            if (__builtin_add_overflow(result, value, &result))
                return false;
        } else if (reduction == TH_REDUCE_MIN ? value < result : value > result) {
            result = value;
        }
    }
    total->integer = result;
    return true;
}

bool th_reduce(ThReduction reduction, ThType type, const void *data, size_t count, ThCell *total)
{
    if (th_type_is_integer(type))
        return reduce_integers(reduction, type, data, count, total);

    double result = total->real;
    for (size_t i = 0; i < count; i++) {
        double value = type == TH_FLOAT32 ? ((const float *)data)[i] : ((const double *)data)[i];
        if (reduction == TH_REDUCE_SUM)
            result += value;
        else
            result = reduction == TH_REDUCE_MIN ? th_real_min(result, value) : th_real_max(result, value);
    }
    total->real = result;
    return true;
}

#define DEFINE_COMBINE(name, Type, ADD, IS_NAN)                                                              \
    static bool name(ThReduction reduction, const void *data, size_t count, void *totals)                    \
    {                                                                                                        \
        typedef Type Element;                                                                                \
        const Element *right = data;                                                                         \
        Element *left = totals;                                                                              \
        bool overflow = false;                                                                               \
        for (size_t i = 0; reduction == TH_REDUCE_SUM && i < count; i++)                                     \
            overflow |= ADD(left[i], right[i], &left[i]);                                                    \
        for (size_t i = 0; reduction != TH_REDUCE_SUM && i < count; i++) {                                   \
            bool stays = reduction == TH_REDUCE_MIN ? left[i] <= right[i] : left[i] >= right[i];             \
            left[i] = stays || IS_NAN(left[i]) ? left[i] : right[i];                                         \
        }                                                                                                    \
        return !overflow;                                                                                    \
    }
#define ADD_REALS(a, b, sum) (*(sum) = (a) + (b), false)
#define NEVER(value) false
#define DEFINE_COMBINE_INTEGERS(name, Type) DEFINE_COMBINE(name, Type, __builtin_add_overflow, NEVER)

DEFINE_COMBINE_INTEGERS(combine_int8, int8_t)
DEFINE_COMBINE_INTEGERS(combine_uint8, uint8_t)
DEFINE_COMBINE_INTEGERS(combine_int16, int16_t)
DEFINE_COMBINE_INTEGERS(combine_uint16, uint16_t)
DEFINE_COMBINE_INTEGERS(combine_int32, int32_t)
DEFINE_COMBINE_INTEGERS(combine_uint32, uint32_t)
DEFINE_COMBINE_INTEGERS(combine_int64, int64_t)
DEFINE_COMBINE_INTEGERS(combine_uint64, uint64_t)
DEFINE_COMBINE(combine_float32, float, ADD_REALS, isnan)
DEFINE_COMBINE(combine_float64, double, ADD_REALS, isnan)

bool th_combine(ThReduction reduction, ThType type, const void *data, size_t count, void *totals)
{
    static bool (*const by_type[])(ThReduction, const void *, size_t, void *) = {
        combine_int8,  combine_uint8,  combine_int16,   combine_uint16,  combine_int32,   combine_uint32,
        combine_int64, combine_uint64, combine_float32, combine_float64, combine_float32, combine_float64};

    return by_type[type](reduction, data, th_type_is_complex(type) ? 2 * count : count, totals);
}
