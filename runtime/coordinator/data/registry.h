/* What a run's pieces have in common: their ids, their account of memory, and the orders that wait to go to
 * each host. A piece adds to those when it is no longer needed there. */
#pragma once

#include "base/host-set.h"
#include "coordinator/tracing/lineage.h"
#include "protocol/wire.h"

typedef struct {
    int n_hosts;
    ThWriter *orders;    /* By host. Add to them through th_orders_to(). */
    ThHostSet addressed; /* All that may have some. */
    int64_t last_id;
    ThLineage *lineage; /* NULL unless tasks are being traced. */
    /* Large pieces that no variable holds any more, but that tasks still need. */
    int64_t orphan_bytes;
    int n_orphans;
    /* Final pieces that are on their way to their file. */
    int64_t unwritten_bytes;
    int n_unwritten;

    /* By host: the copies that it keeps of pieces that are in files, oldest first, and their bytes. */
    GQueue *file_copies;
    int64_t *file_copy_bytes;

    GHashTable *pieces; /* The set of them all, in a run whose hosts may leave; otherwise NULL. */
} ThPieceRegistry;

void th_piece_registry_init(ThPieceRegistry *registry, int n_hosts);
void th_piece_registry_clear(ThPieceRegistry *registry);
/* NULL stops the tracing. Returns the lineage that it had. */
ThLineage *th_piece_registry_trace(ThPieceRegistry *registry, ThLineage *lineage);

static inline int64_t th_new_piece_id(ThPieceRegistry *registry)
{
    return ++registry->last_id;
}

static inline ThWriter *th_orders_to(ThPieceRegistry *registry, int host)
{
    th_host_set_put(&registry->addressed, host, true);
    return &registry->orders[host];
}

static inline void th_drop_orders(ThPieceRegistry *registry, int host)
{
    registry->orders[host].length = 0;
}
