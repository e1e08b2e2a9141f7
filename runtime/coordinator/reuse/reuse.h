/* Answering pure calls from a cache, and keeping their results there. A call's *key* is a digest of its
 * routine's code and of the values of its args, so it is looked up only once those exist. */
#pragma once

#include "coordinator/reuse/entries.h"
#include "coordinator/schedule/dispatch.h"

/* A routine's code, as one host has it. */
typedef struct {
    bool is_known;     /* Otherwise its calls there are not kept. */
    ThDigest portable; /* All that is the same on any architecture. */
    ThDigest platform; /* The compilers and the system's libraries. */
} ThCode;

/* What has become of a call. */
typedef enum {
    TH_FATE_REUSED,
    TH_FATE_KEPT,
    TH_FATE_MENDED, /* It was kept again, since its entry was damaged. */
    TH_FATE_SHORT,
    TH_FATE_BULKY,
    TH_FATE_FAILED,
    TH_FATE_PROBED,
    TH_FATE_UNKNOWN, /* Its routine is not pure, or its code or its inputs are in doubt. */
    TH_N_FATES,
} ThFate;

typedef struct ThReuseOptions {
    const ThResultCache *cache;
    const ThCode *codes; /* By routine and then host. */
    /* Of ThContents: files that were read for the codes, or that hold inputs. Once one has changed, a result
     * might not be that of its key. */
    const GPtrArray *watched;
    /* `args` has a digest for each of the routine's args, or is NULL. */
    void (*note)(const ThStep *step, ThFate fate, const ThDigest *args, void *data);
    void *data;
} ThReuseOptions;

typedef struct ThReuse ThReuse;

ThReuse *th_reuse_new(ThDispatcher *dispatcher);
void th_reuse_free(ThReuse *reuse);

/* For a call that is being submitted. If it sets the task's `awaits_lookup`, the second takes the place of
 * the dispatcher, until that is cleared. */
void th_reuse_consider(ThReuse *reuse, ThTask *task);
void th_reuse_reconsider(ThReuse *reuse, ThTask *task);
/* Called at each turn of the run. Returns whether it did anything. */
bool th_reuse_advance(ThReuse *reuse);
/* For a call that a host has reported done. */
void th_reuse_keep(ThReuse *reuse, ThTask *task, double seconds);
/* Sees the results of finished calls into the cache, however the run has ended, unless it was interrupted. */
void th_reuse_wind_up(ThReuse *reuse);
