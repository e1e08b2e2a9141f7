/* What the coordinator is told of the hosts that have started: what they are, what routines should cost
 * there, and how fast their links are. */
#pragma once

#include "hosts/deployment.h"

typedef struct {
    const ThPlan *plan;
    GPtrArray *stations;
    int n_hosts;
    ThHostSpec *hosts;
    ThCosts *costs;
    ThLinkSpec *links;
    GKeyFile *timings; /* NULL if the run is not to learn. */
} ThLineup;

/* With `uses_measurements`, it takes in the pool's map and what earlier runs learned. Fails if the plan calls
 * a routine that no host may run. */
ThLineup *th_lineup_new(const ThDeployment *deployment, bool uses_measurements, GError **error);
/* Keeps what the run has learned, for the next. */
void th_lineup_remember(const ThLineup *lineup);
void th_lineup_free(ThLineup *lineup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThLineup, th_lineup_free)
