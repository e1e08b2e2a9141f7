#include <complex.h>
#include <math.h>
#include <string.h>

static double complex turned(double turns)
{
    return cexp(2 * M_PI * I * turns);
}

void sample(int top, int rows, int n, const int wave[2], double complex field[rows][n])
{
    for (int i = top; i < top + rows; i++) {
        for (int j = 0; j < n; j++)
            field[i - top][j] =
                turned(((double)wave[0] * i + (double)wave[1] * j) / n) + turned((3.0 * i + j) / n) / 2;
    }
}

/* Radix 2, by decimation in time. */
static void transform_row(int n, double complex x[n])
{
    for (int i = 1, reversed = 0; i < n; i++) {
        int bit = n / 2;
        for (; reversed & bit; bit /= 2)
            reversed ^= bit;
        reversed |= bit;
        if (i < reversed) {
            double complex kept = x[i];
            x[i] = x[reversed];
            x[reversed] = kept;
        }
    }
    for (int half = 1; half < n; half *= 2) {
        for (int k = 0; k < half; k++) {
            double complex twiddle = turned(-0.5 * k / half);
            for (int i = k; i < n; i += 2 * half) {
                double complex odd = twiddle * x[i + half];
                x[i + half] = x[i] - odd;
                x[i] += odd;
            }
        }
    }
}

void transform(int rows, int n, double complex field[rows][n])
{
    for (int i = 0; i < rows; i++)
        transform_row(n, field[i]);
}

void transpose(int n, const double complex from[n][n], double complex to[n][n])
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            to[j][i] = from[i][j];
    }
}

void keep_higher(double peak[3], const double other[3])
{
    if (other[0] > peak[0])
        memcpy(peak, other, 3 * sizeof *peak);
}

/* The spectrum is transposed, so its rows go by the periods across. */
void search(int top, int rows, int n, const double complex spectrum[rows][n], double peak[3])
{
    peak[0] = peak[1] = peak[2] = 0;
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < n; j++)
            keep_higher(peak, (double[]){cabs(spectrum[i][j]) / n / n, j, top + i});
    }
}
