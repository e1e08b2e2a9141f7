#include <stdint.h>
#include <stdio.h>

#define LENGTH 32
#define TURNS_FOR_A_LINE 10

void blend(int64_t turn, const double *own, const double *next, double *result)
{
    for (int i = 0; i < LENGTH; i++)
        result[i] = (own[i] + next[i]) / 2;
    if (turn % TURNS_FOR_A_LINE == 0)
        printf("%g\n", result[0]);
}
