#include "kernels.h"

void make_band(int rows, int n, int first, double *band)
{
    for (int i = first; i < first + rows; i++) {
        for (int j = 0; j < n; j++)
            *band++ = (i ^ j) % 100;
    }
}

void relax(int rows, int n, const double *above, const double *old, const double *below, double *new)
{
    for (int i = 0; i < rows; i++, above = old, old += n, new += n) {
        const double *next = i + 1 < rows ? old + n : below;
        new[0] = new[n - 1] = 0;
        for (int j = 1; j < n - 1; j++)
            new[j] = (above[j] + next[j] + old[j - 1] + old[j + 1]) / 4;
    }
}

double add_band(int rows, int n, const double *band)
{
    double sum = 0;

    for (int64_t i = 0; i < (int64_t)rows * n; i++)
        sum += band[i];
    return sum;
}
