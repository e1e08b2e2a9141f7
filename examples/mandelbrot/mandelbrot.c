#include <stdint.h>

static int escape_time(double real, double imaginary, int limit)
{
    double x = 0, y = 0;
    int count = 0;

    for (; count < limit && x * x + y * y <= 4; count++) {
        double next_x = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next_x;
    }
    return count;
}

/* The whole image spans 3.2 by 2.4, from -2.2 - 1.2i. */
int64_t render(int rows, int columns, int top, int left, int width, int height, int limit,
               int32_t pixels[rows][columns])
{
    int64_t inside = 0;

    for (int i = 0; i < rows; i++) {
        for (int j = 0; j < columns; j++) {
            pixels[i][j] = escape_time(-2.2 + 3.2 * (left + j + 0.5) / width,
                                       -1.2 + 2.4 * (top + i + 0.5) / height, limit);
            inside += pixels[i][j] == limit;
        }
    }
    return inside;
}
