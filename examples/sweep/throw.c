#include <math.h>

#define GRAVITY 9.81
#define STEP 1e-4

/* How far away a ball lands that leaves the ground with this velocity. */
double fly(double across, double up, double drag)
{
    double x = 0, y = 0;

    for (;;) {
        double slowing = drag * hypot(across, up) * STEP;
        double dx = across * (1 - slowing / 2) * STEP;
        double dy = (up * (1 - slowing / 2) - GRAVITY * STEP / 2) * STEP;
        if (!(y + dy > 0))
            return y > 0 ? x + dx * y / -dy : x;
        x += dx;
        y += dy;
        across -= across * slowing;
        up -= up * slowing + GRAVITY * STEP;
    }
}

/* Returns how many rows it has filled. */
int select_hits(int m, int angles, const double speeds[m], const double misses[m][angles], double margin,
                double hits[][2])
{
    int count = 0;

    for (int i = 0; i < m; i++) {
        for (int j = 0; j < angles; j++) {
            if (misses[i][j] > margin)
                continue;
            hits[count][0] = speeds[i];
            hits[count++][1] = 90.0 * (j + 1) / (angles + 1);
        }
    }
    return count;
}
