#include "kernels.h"

#include <math.h>

void dpotrf_(const char *, const int *, double *, const int *, int *);
void dtrsm_(const char *, const char *, const char *, const char *, const int *, const int *, const double *,
            const double *, const int *, double *, const int *);
void dsyrk_(const char *, const char *, const int *, const int *, const double *, const double *, const int *,
            const double *, double *, const int *);
void dgemm_(const char *, const char *, const int *, const int *, const int *, const double *, const double *,
            const int *, const double *, const int *, const double *, double *, const int *);

static const double one = 1, minus_one = -1;

/* Of a symmetric matrix whose diagonal dominates. */
void make_tile(int n, int row, int column, double *a)
{
    for (int j = column; j < column + n; j++) {
        for (int i = row; i < row + n; i++)
            *a++ = i == j ? 1e5 : (i ^ j) % 8;
    }
}

/* Returns the logarithm of the factor's determinant. */
double factor(int n, double *a)
{
    double sum = 0;
    int info;

    dpotrf_("L", &n, a, &n, &info);
    for (int i = 0; i < n; i++)
        sum += log(a[i * n + i]);
    return info == 0 ? sum : NAN;
}

void solve(int n, const double *diagonal, double *a)
{
    dtrsm_("R", "L", "T", "N", &n, &n, &one, diagonal, &n, a, &n);
}

void update_diagonal(int n, const double *left, double *a)
{
    dsyrk_("L", "N", &n, &n, &minus_one, left, &n, &one, a, &n);
}

void update(int n, const double *left, const double *top, double *a)
{
    dgemm_("N", "T", &n, &n, &n, &minus_one, left, &n, top, &n, &one, a, &n);
}
