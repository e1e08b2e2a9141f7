/* Keeping workers on different cores. While the coordinator has a core, the kernel moves that core's worker
 * in with another, and it can leave the two there for milliseconds after the core has gone idle. Binding them
 * would prevent that, but could keep one beside some other program for good. */
#pragma once

#include "protocol/messages.h"

#include <sched.h>
#include <stdatomic.h>

/* By worker: its core plus one, or 0 while it sleeps. */
typedef struct {
    int n_workers;
    atomic_int seats[TH_MAX_SLOTS + 1];
} ThSeating;

static inline void th_seating_note(ThSeating *seating, int worker, bool is_awake)
{
    int seat = is_awake ? sched_getcpu() + 1 : 0;

    if (atomic_load_explicit(&seating->seats[worker], memory_order_relaxed) != seat)
        seating->seats[worker] = seat;
}

bool th_seating_is_crowded(const ThSeating *seating, int worker);
/* Moves the calling worker to a core that has none, if there is one, and leaves it free to move again. */
void th_seating_move(ThSeating *seating, int worker);
