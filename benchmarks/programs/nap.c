#include <time.h>

/* A pool's cflags make a host slower. */
#ifndef SLOWNESS
#define SLOWNESS 1
#endif

/* It only sleeps, so two cores can stand for many hosts. */
int nap(double seconds, int count)
{
    long long nanoseconds = (long long)(seconds * SLOWNESS * 1e9);

    nanosleep(&(struct timespec){nanoseconds / 1000000000, nanoseconds % 1000000000}, NULL);
    return count + 1;
}

void nap_over(double seconds, int n, const double *own, const double *other, double *new)
{
    nap(seconds, 0);
    for (int i = 0; i < n; i++)
        new[i] = (own[i] + other[i]) / 2 + 1;
}
