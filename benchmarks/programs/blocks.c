#include <stdint.h>

#define TILE 8

void scale(int64_t n, double *row)
{
    for (int64_t i = 0; i < n; i++)
        row[i] = 2 * row[i] + 1;
}

/* b is a multiple of the tile. */
void transpose(int64_t b, const double *from, double *to)
{
    for (int64_t first = 0; first < b; first += TILE) {
        for (int64_t j = 0; j < b; j++) {
            for (int64_t i = first; i < first + TILE; i++)
                to[j * b + i] = from[i * b + j];
        }
    }
}
