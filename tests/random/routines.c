#include "routines.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Kills the run that the test has named, once, when a worker has made so many calls. */
static void age(void)
{
    static long n_calls;
    const char *victim = getenv("VICTIM"), *life = getenv("LIFE");

    if (victim && life && ++n_calls == strtol(life, NULL, 10) && unlink("doom") == 0)
        kill((pid_t)strtol(victim, NULL, 10), SIGKILL);
}

void mix(int m, int n, int64_t k, const int64_t *a, int64_t *b)
{
    age();
    for (int64_t i = 0; i < m; i++) {
        for (int64_t j = 0; j < n; j++)
            b[i * n + j] = (3 * a[i * n + j] + k + 101 * i + 7 * j + 1) % 1000003;
    }
}

void stir(int m, int n, int64_t k, int64_t *a)
{
    mix(m, n, k, a, a);
}

int64_t digest(int m, int n, int64_t k, const int64_t *a)
{
    age();
    for (int i = 0; i < m * n; i++)
        k = (31 * k + a[i]) % 1000003;
    return k;
}
