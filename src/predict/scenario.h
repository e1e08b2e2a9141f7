/* What to predict: the hosts, and the network between them. */
#pragma once

#include "pool/pool.h"
#include "predict/network.h"

/* A network that can be bought, or once could. docs/prediction.md gives the sources of the figures. */
typedef struct {
    const char *name, *title; /* The second is untranslated. */
    ThShapeOfNetwork shape;
    double bandwidth, latency, total_bandwidth;
} ThPreset;

/* One with no name ends the list. */
extern const ThPreset th_presets[];

#define TH_USUAL_OVERHEAD 15e-6

typedef struct {
    const ThPool *pool; /* Its hosts are taken in turn, and again if more are wanted; likewise the speeds. */
    const GArray *speeds; /* Of double. If it is empty, they are the pool's. */
    int n_hosts;
    int slots; /* 0 for the pool's, or else one. */
    const ThPolicy *policy;

    const ThPreset *preset; /* NULL for the pool's own links, as they were probed. */
    ThShapeOfNetwork shape;
    int dimensions;
    ThSwitching switching;
    ThMulticast multicast;
    double bandwidth, latency, overhead; /* The first two are unused without a preset. */
    ThRouting routing;
    bool uses_flits;
} ThScenario;

/* The scenario's hosts, as the coordinator and the model want them. */
typedef struct {
    ThPool *pool;
    ThHostSpec *hosts;
    ThLinkSpec *links;
    ThNetworkSpec network;
} ThScenarioPool;

/* Without a preset, its links are yet to be filled in. */
ThNetworkSpec th_scenario_network(const ThScenario *scenario);
ThScenarioPool th_scenario_pool_of(const ThScenario *scenario);
void th_scenario_pool_clear(ThScenarioPool *pool);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThScenarioPool, th_scenario_pool_clear)

/* "Myrinet, 8 × 8 torus, wormhole" */
char *th_describe_network(const ThScenario *scenario);
