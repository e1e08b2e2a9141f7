/* Finding a core that no other worker is on, and moving there. */
#include "host/shared/core-map.h"

bool th_core_map_is_crowded(const ThCoreMap *core_map, int worker)
{
    for (int other = 0; other < core_map->n_workers; other++) {
        if (other != worker && core_map->cores_by_worker[other] == core_map->cores_by_worker[worker])
            return true;
    }
    return false;
}

void th_core_map_move_worker(ThCoreMap *core_map, int worker)
{
    cpu_set_t allowed, vacant;

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    vacant = allowed;
    for (int other = 0; other < core_map->n_workers; other++) {
        int own_core = core_map->cores_by_worker[other];
        if (own_core > 0)
            CPU_CLR(own_core - 1, &vacant);
    }
    if (CPU_COUNT(&vacant) == 0)
        return;
    /* It may have to wait for its new core, and no other should leave this one meanwhile. */
    core_map->cores_by_worker[worker] = 0;
    sched_setaffinity(0, sizeof vacant, &vacant);
    sched_setaffinity(0, sizeof allowed, &allowed);
}
