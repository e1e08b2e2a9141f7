/* The routines of ordeal.thence. Each result depends on every element that the call is given. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static uint64_t mix(uint64_t a, uint64_t b)
{
    return (a ^ (b >> 29)) * UINT64_C(0x9e3779b97f4a7c15) + b + 1;
}

/* The tests see by these files which hosts are at work. */
static void leave_mark(void)
{
    char name[256];

    snprintf(name, sizeof name, "ran-on-%s", getenv("THENCE_HOST"));
    close(open(name, O_WRONLY | O_CREAT, 0666));
}

void stir(int32_t n, const uint64_t *neighbour, const uint64_t *salt, uint64_t *band)
{
    for (int32_t i = 0; i < n; i++)
        band[i] = mix(band[i], neighbour[n - 1 - i] + salt[i % 1000]);
}

/* Long enough for the journal. */
int64_t digest(int32_t n, const uint64_t *band, int32_t microseconds)
{
    uint64_t total = 0;

    leave_mark();
    usleep((useconds_t)microseconds);
    for (int32_t i = 0; i < n; i++)
        total = mix(total, band[i]);
    return (int64_t)(total >> 24);
}

#define LAST_TURN 39

/* As a local routine it logs each turn, through a file that stays open. A test can keep the run from ending.
 */
void season(int32_t turn, int64_t sum, int8_t logs, uint64_t *salt)
{
    static FILE *log;

    while (turn == LAST_TURN && access("hold", F_OK) == 0)
        usleep(2000);
    if (logs && !log)
        log = fopen("log", "w");
    if (log)
        fprintf(log, "%d\n", turn);
    for (int i = 0; i < 1000; i++)
        salt[i] = mix((uint64_t)sum, (uint64_t)i + (uint64_t)turn);
}
