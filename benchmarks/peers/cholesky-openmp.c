/* N TILE */
#include "peer.h"

static void factor_all(int count, int b, double *(*a)[count], double *logs)
{
    for (int i = 0; i < count; i++) {
        for (int j = 0; j <= i; j++) {
#pragma omp task depend(out : a[i][j])
            make_tile(b, i * b, j * b, a[i][j] = aligned_alloc(64, sizeof(double) * b * b));
        }
    }
    for (int k = 0; k < count; k++) {
#pragma omp task depend(inout : a[k][k])
        logs[k] = factor(b, a[k][k]);
        for (int i = k + 1; i < count; i++) {
#pragma omp task depend(in : a[k][k]) depend(inout : a[i][k])
            solve(b, a[k][k], a[i][k]);
        }
        for (int i = k + 1; i < count; i++) {
#pragma omp task depend(in : a[i][k]) depend(inout : a[i][i])
            update_diagonal(b, a[i][k], a[i][i]);
            for (int j = k + 1; j < i; j++) {
#pragma omp task depend(in : a[i][k], a[j][k]) depend(inout : a[i][j])
                update(b, a[i][k], a[j][k], a[i][j]);
            }
        }
    }
#pragma omp taskwait
}

int main(int argc, char **argv)
{
    int b = number(argv[2]), count = number(argv[1]) / b;
    double *logs = calloc((size_t)count, sizeof(double));

#pragma omp parallel num_threads(2)
#pragma omp single
    {
        double start = now(), total = 0;
        void *tiles = calloc((size_t)count * count, sizeof(double *));
        factor_all(count, b, tiles, logs);
        for (int k = 0; k < count; k++)
            total += logs[k];
        report(start, total);
    }
    return 0;
}
