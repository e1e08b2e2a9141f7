/* What --cache and --explain add to a run. */
#pragma once

#include "cli/console.h"
#include "coordinator/reuse/cache.h"
#include "hosts/pool-model.h"

typedef struct ThCachedRun ThCachedRun;

/* Before the hosts start. */
ThCachedRun *th_cached_run_new(const ThResultCache *cache, const ThDeployment *deployment,
                               const ThRunOptions *options);
/* After they have. Tells the options of the cache. */
void th_cached_run_start(ThCachedRun *cached, const ThPoolModel *pool, ThRunOptions *options,
                         GString *warnings);
/* Records the run, however it has ended. Unless `console` is NULL, it says there why calls were made. */
void th_cached_run_finish(ThCachedRun *cached, const ThBindingOptions *binding, bool has_succeeded,
                          ThConsole *console);
void th_cached_run_free(ThCachedRun *cached);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThCachedRun, th_cached_run_free)
