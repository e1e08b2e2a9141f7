/* Making and clearing a run's registry of pieces. */
#include "coordinator/data/registry.h"

void th_piece_registry_init(ThPieceRegistry *registry, int n_hosts)
{
    *registry = (ThPieceRegistry){n_hosts, g_new0(ThWriter, n_hosts), th_host_set_new(n_hosts),
                                  .file_copies = g_new0(GQueue, n_hosts),
                                  .file_copy_bytes = g_new0(int64_t, n_hosts)};
}

void th_piece_registry_clear(ThPieceRegistry *registry)
{
    for (int host = 0; host < registry->n_hosts; host++)
        th_writer_clear(&registry->orders[host]);
    g_free(registry->orders);
    g_free(registry->file_copies);
    g_free(registry->file_copy_bytes);
    th_host_set_clear(&registry->addressed);
}

ThLineage *th_piece_registry_trace(ThPieceRegistry *registry, ThLineage *lineage)
{
    ThLineage *former = registry->lineage;

    registry->lineage = lineage;
    return former;
}
