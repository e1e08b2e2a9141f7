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
    atomic_int cores_by_worker[TH_MAX_WORKERS];
} ThCoreMap;

static inline void th_core_map_set(ThCoreMap *core_map, int worker, bool is_awake)
{
    int own_core = is_awake ? sched_getcpu() + 1 : 0;

    if (atomic_load_explicit(&core_map->cores_by_worker[worker], memory_order_relaxed) != own_core)
        core_map->cores_by_worker[worker] = own_core;
}

bool th_core_map_is_crowded(const ThCoreMap *core_map, int worker);
/* Moves the calling worker to a core that has none, if there is one, and leaves it free to move again. */
void th_core_map_move_worker(ThCoreMap *core_map, int worker);
