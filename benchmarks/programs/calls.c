#include "kernels.h"

/* Each step needs the one before, so the time is proportional to `steps` and touches no memory. */
int64_t work(int64_t seed, int64_t steps)
{
    uint64_t state = (uint64_t)seed;

    for (int64_t i = 0; i < steps; i++)
        state = (state ^ state >> 29) * UINT64_C(6364136223846793005) + 1;
    return (int64_t)(state % 1000000007);
}

int64_t combine(int64_t seed, int64_t steps, int n, const int64_t *inputs)
{
    for (int i = 0; i < n; i++)
        seed += (i + 1) * inputs[i];
    return work(seed, steps);
}

int64_t combine_two(int64_t seed, int64_t steps, int64_t first, int64_t second)
{
    return combine(seed, steps, 2, (const int64_t[]){first, second});
}
