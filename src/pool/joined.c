/* The hosts of a PVM that the user has started. */
#include "pool/pool.h"

#include <glib/gi18n.h>
#include <stdio.h>

#include <pvm3.h>

#define USUAL_SPEED 1000

ThPool *th_pool_from_pvm(GError **error)
{
    g_autoptr(ThPool) pool = th_pool_new(NULL);
    struct pvmhostinfo *hosts;
    int n_hosts, n_formats;

    pvm_setopt(PvmAutoErr, 0);
    int self = pvm_mytid();
    if (self < 0 || pvm_config(&n_hosts, &n_formats, &hosts) < 0) {
        th_refuse(error, _("thence: error: no PVM of yours is running on this machine; start one with 'pvm', "
                           "or leave out --join"));
        return NULL;
    }
    if (n_hosts > TH_MAX_POOL_HOSTS) {
        th_refuse(error, _("thence: error: the PVM has more than %d hosts"), TH_MAX_POOL_HOSTS);
        return NULL;
    }

    pool->is_joined = true;
    for (const struct pvmhostinfo *info = hosts; info < hosts + n_hosts; info++) {
        bool is_here = info->hi_tid == pvm_tidtohost(self);
        g_autofree char *name = g_utf8_make_valid(info->hi_name, -1);
        ThPoolHost *host = th_pool_host_new(name, is_here ? TH_HOST_VIRTUAL : TH_HOST_JOINED);
        host->speed = info->hi_speed == USUAL_SPEED ? 0 : (double)MAX(info->hi_speed, 1) / USUAL_SPEED;
        g_ptr_array_insert(pool->hosts, is_here ? 0 : -1, host);
    }
    return g_steal_pointer(&pool);
}
