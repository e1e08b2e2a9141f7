/* The options that say what to predict. */
#pragma once

#include "predict/scenario.h"

/* As they were typed. */
typedef struct {
    char *pool, *hosts, *slots, *speeds, *schedule;
    char *network, *topology, *dimensions, *switching, *routing, *multicast;
    char *bandwidth, *latency, *overhead;
} ThScenarioWords;

typedef struct {
    ThScenarioWords words;
    ThScenario scenario; /* All but its number of hosts. */
    gboolean uses_flits;
    ThPool *pool;
    GArray *counts, *speeds; /* Of double. The first has the numbers of hosts. */
} ThScenarioChoice;

/* Returns `own` with the further options. */
GOptionEntry *th_scenario_options(ThScenarioChoice *choice, const GOptionEntry *own);
bool th_scenario_choose(ThScenarioChoice *choice, GError **error);
void th_scenario_choice_clear(ThScenarioChoice *choice);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThScenarioChoice, th_scenario_choice_clear)
