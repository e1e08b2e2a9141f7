#include "host/seating.h"

bool th_seating_is_crowded(const ThSeating *seating, int worker)
{
    for (int other = 0; other < seating->n_workers; other++) {
        if (other != worker && seating->seats[other] == seating->seats[worker])
            return true;
    }
    return false;
}

void th_seating_move(ThSeating *seating, int worker)
{
    cpu_set_t allowed, vacant;

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    vacant = allowed;
    for (int other = 0; other < seating->n_workers; other++) {
        int seat = seating->seats[other];
        if (seat > 0)
            CPU_CLR(seat - 1, &vacant);
    }
    if (CPU_COUNT(&vacant) == 0)
        return;
    /* It may have to wait for its new core, and no other should leave this one meanwhile. */
    seating->seats[worker] = 0;
    sched_setaffinity(0, sizeof vacant, &vacant);
    sched_setaffinity(0, sizeof allowed, &allowed);
}
