/* The routines of sample.thence. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void fill(double value, double *row)
{
    for (int i = 0; i < 600; i++)
        row[i] = value + i;
}

int32_t note(const char *label, int32_t turn)
{
    printf("%s %d\n", label, turn);
    return turn;
}

/* It is long enough for the journal, and ends the run at the place that STOP_AT names. */
int64_t add_up(int32_t place, const double *row)
{
    const char *stop = getenv("STOP_AT");
    double total = 0;

    usleep(3000);
    if (stop && place == strtol(stop, NULL, 10))
        abort();
    for (int i = 0; i < 600; i++)
        total += row[i];
    return (int64_t)total;
}
