void smooth_rows(int first, double *a, int count, int n)
{
    for (int row = 0; row < count; row++) {
        double mean = 0;
        for (int i = 0; i < n; i++)
            a[row * n + i] = mean = (mean + (first + row) * i % 17) / 2;
    }
}

void smooth_columns(double *a, int count, int n)
{
    for (int i = count; i < n * count; i++)
        a[i] = (a[i - count] + a[i]) / 2;
}
