/* Making and clearing a run's registry of pieces. */
#include "coordinator/data/registry.h"

void th_piece_registry_init(ThPieceRegistry *registry, int n_hosts)
{
    *registry = (ThPieceRegistry){n_hosts, g_new0(ThWriter, n_hosts), th_host_set_new(n_hosts)};
}

void th_piece_registry_clear(ThPieceRegistry *registry)
{
    for (int host = 0; host < registry->n_hosts; host++)
        th_writer_clear(&registry->orders[host]);
    g_free(registry->orders);
    th_host_set_clear(&registry->addressed);
}

ThLineage *th_piece_registry_trace(ThPieceRegistry *registry, ThLineage *lineage)
{
    ThLineage *former = registry->lineage;

    registry->lineage = lineage;
    return former;
}
