#include <time.h>

/* Sleeping takes no core, so a laptop can stand for many hosts. Returns the milliseconds asked for. */
double work(double milliseconds)
{
    long long nanoseconds = (long long)(milliseconds * 1e6);

    nanosleep(&(struct timespec){(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)}, NULL);
    return milliseconds;
}
