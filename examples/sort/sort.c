#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

void sort_leaf(int n, double a[n])
{
    qsort(a, n, sizeof *a, compare);
}

/* The first n / 2 values are in order, and so are the rest. */
void merge(int n, double a[n])
{
    int half = n / 2;
    double *left = malloc(half * sizeof *a);

    if (!left)
        abort();
    memcpy(left, a, half * sizeof *a);
    for (int i = 0, j = half, k = 0; i < half; k++)
        a[k] = j < n && a[j] < left[i] ? a[j++] : left[i++];
    free(left);
}
