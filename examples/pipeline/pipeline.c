#include <math.h>
#include <stdint.h>
#include <stdio.h>

/* A tone, under noise that is twice as loud. */
void record(int cycles, int n, uint32_t *noise, float *samples)
{
    for (int i = 0; i < n; i++) {
        *noise = *noise * 1664525 + 1013904223;
        samples[i] = (float)(sin(2 * M_PI * cycles * i / n) + 4 * (*noise / 4294967296.0 - 0.5));
    }
}

/* The plain Fourier transform: slow on purpose, so that there is something to overlap. */
void analyse(int n, const float *samples, double *power)
{
    for (int k = 0; k < n / 2; k++) {
        double real = 0, imaginary = 0;
        for (int i = 0; i < n; i++) {
            real += samples[i] * cos(2 * M_PI * k * i / n);
            imaginary -= samples[i] * sin(2 * M_PI * k * i / n);
        }
        power[k] = real * real + imaginary * imaginary;
    }
}

int strongest(int n, const double *power)
{
    int best = 0;

    for (int k = 1; k < n; k++) {
        if (power[k] > power[best])
            best = k;
    }
    return best;
}

void report(int frame, int cycles)
{
    printf("frame %d: %d cycles\n", frame, cycles);
}
