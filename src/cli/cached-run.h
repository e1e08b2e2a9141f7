/* What --cache and --explain add to a run. */
#pragma once

#include "cli/console.h"
#include "coordinator/reuse/cache.h"
#include "hosts/pool-model.h"

typedef struct ThCachedRun ThCachedRun;

/* Tells the options of the cache. The pool's hosts have started. */
ThCachedRun *th_cached_run_start(const ThResultCache *cache, const ThPoolModel *pool, ThRunOptions *options,
                                 GString *warnings);
/* Records the run, however it has ended. Unless `console` is NULL, it says there why calls were made. */
void th_cached_run_finish(ThCachedRun *cached, const ThBindingOptions *binding, bool has_succeeded,
                          ThConsole *console);
void th_cached_run_free(ThCachedRun *cached);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThCachedRun, th_cached_run_free)
