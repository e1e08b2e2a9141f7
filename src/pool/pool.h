/* The hosts that a run may use, and what routines cost on them. */
#pragma once

#include "coordinator/run.h"
#include "model/document.h"

typedef struct {
    char *name;
    int slots;
    GHashTable *costs; /* From a routine's name to a double, infinite for never. */
} ThPoolHost;

typedef struct {
    char *path; /* NULL unless it came from a file. */
    GPtrArray *hosts;
} ThPool;

/* In both, `slots` is per host, and 0 leaves it to the file or else shares out this machine's cores. */
ThPool *th_pool_new_virtual(int n_hosts, int slots);
ThPool *th_pool_load(const char *path, int slots, GError **error);

void th_pool_free(ThPool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThPool, th_pool_free)

/* As a pool file. */
char *th_pool_to_string(const ThPool *pool);

/* A ThHostSpec for each host, with no address yet. Fails if the plan calls a routine that no host may run. */
GArray *th_pool_specify(const ThPool *pool, const ThPlan *plan, GError **error);
