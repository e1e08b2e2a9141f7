/* The hosts of a run, from their start to their end. A PVM with a silent host in it stalls, and takes no new
 * host for minutes; so whenever one is lost or comes back, the whole machine is started again. */
#pragma once

#include "hosts/machine.h"
#include "hosts/pool-model.h"

typedef struct ThLivePool ThLivePool;

/* Starts the hosts, and tells the options of them. Their policy, `serial` and any timeout must be set. What
 * is wrong with any host is appended to `warnings`. */
ThLivePool *th_live_pool_new(ThDeployment *deployment, ThRunOptions *options, bool recovers,
                             GString *warnings, GError **error);
const ThPoolModel *th_live_pool_model(const ThLivePool *live_pool);
/* Ends the hosts, and keeps what the run has learned of them. What the options were told lasts until it is
 * freed. */
void th_live_pool_stop(ThLivePool *live_pool);
void th_live_pool_free(ThLivePool *live_pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThLivePool, th_live_pool_free)
