/* What the coordinator is told of the hosts that have started: what they are, what routines should cost
 * there, and how fast their links are. */
#pragma once

#include "hosts/deployment.h"

typedef struct {
    const ThDeployment *deployment;
    const ThPlan *plan;
    GPtrArray *targets;
    int n_hosts;
    ThHostSpec *hosts;
    ThCosts *costs;
    ThNeeds *needs; /* By routine; NULL if none has any. */
    ThLinkSpec *links;
    GKeyFile *timings; /* NULL if the run is not to learn. */
} ThPoolModel;

/* Under a policy that adapts, it takes in the pool's map and what earlier runs learned. Fails if the plan
 * calls a routine that no host may run. */
ThPoolModel *th_pool_model_new(const ThDeployment *deployment, const ThRunOptions *options, GString *warnings,
                               GError **error);
/* Brings a host's spec up to date with its target. */
void th_pool_model_describe(ThPoolModel *pool_model, int host);
/* Keeps what the run has learned, for the next. */
void th_pool_model_remember(const ThPoolModel *pool_model);
void th_pool_model_free(ThPoolModel *pool_model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThPoolModel, th_pool_model_free)
