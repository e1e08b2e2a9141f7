#include "routines.h"

void mix(int m, int n, int64_t k, const int64_t *a, int64_t *b)
{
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
    for (int i = 0; i < m * n; i++)
        k = (31 * k + a[i]) % 1000003;
    return k;
}
