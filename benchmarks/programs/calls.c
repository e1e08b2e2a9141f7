#include <stdint.h>

/* Each step needs the one before, so the time is proportional to `steps` and touches no memory. */
int64_t work(int64_t seed, int64_t steps)
{
    uint64_t state = (uint64_t)seed;

    for (int64_t i = 0; i < steps; i++)
        state = (state ^ state >> 29) * UINT64_C(6364136223846793005) + 1;
    return (int64_t)(state % 1000000007);
}
