#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Between the slope of the blurred disc's rim and that of the blurred noise. */
#define STEEP 40

/* A bright disc goes once around the middle in the course of the frames. */
void capture(int frame, int frames, int n, uint8_t image[n][n])
{
    double angle = 2 * M_PI * frame / frames;
    double row = round(n * (0.5 + sin(angle) / 4)), column = round(n * (0.5 + cos(angle) / 4));
    uint32_t noise = 1 + frame;

    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            noise = noise * 1664525 + 1013904223;
            image[i][j] = (hypot(i - row, j - column) < n / 8.0 ? 180 : 10) + (noise >> 26);
        }
    }
}

/* The mean of 5 by 5 pixels. */
void blur(int rows, int n, const uint8_t image[rows + 4][n], uint8_t smooth[rows][n])
{
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < n; j++) {
            int total = 0, middle = j < 2 ? 2 : j > n - 3 ? n - 3 : j;
            for (int k = 0; k < 25; k++)
                total += image[i + k / 5][middle - 2 + k % 5];
            smooth[i][j] = total / 25;
        }
    }
}

void outline(int top, int rows, int n, const uint8_t smooth[rows + 2][n], uint8_t edges[rows][n],
             int64_t moments[3])
{
    moments[0] = moments[1] = moments[2] = 0;
    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < n; j++) {
            int across = j > 0 && j < n - 1 ? smooth[i + 1][j + 1] - smooth[i + 1][j - 1] : 0;
            int is_edge = hypot(across, smooth[i + 2][j] - smooth[i][j]) > STEEP;
            edges[i][j] = 255 * is_edge;
            moments[0] += is_edge;
            moments[1] += is_edge ? top + i : 0;
            moments[2] += is_edge ? j : 0;
        }
    }
}

void save(const char *prefix, int frame, int n, const uint8_t image[n][n])
{
    char name[FILENAME_MAX];

    if (!prefix[0])
        return;
    snprintf(name, sizeof name, "%s-%d.pgm", prefix, frame);
    FILE *file = fopen(name, "wb");
    if (!file || fprintf(file, "P5 %d %d 255\n", n, n) < 0 || fwrite(image, n, n, file) != (size_t)n ||
        fclose(file) != 0) {
        perror(name);
        exit(EXIT_FAILURE);
    }
}
