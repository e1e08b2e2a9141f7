/* Which ports give each port its value, as far as the text of a graph shows. */
#pragma once

#include "editing/ports.h"

typedef struct {
    const ThPort *from, *to;
    ThElement *arc; /* The one that joins their steps or the blocks around those, or NULL. */
} ThFlow;

typedef struct {
    ThPorts *ports; /* With those through which loops hand their variables on. */
    GArray *flows;
    /* Of ThFlow: one for each pair of steps of which the second may read what the first writes, while no arcs
     * order them. */
    GArray *unordered;
    GHashTable *partners; /* See th_flows_partners(). */
} ThFlows;

/* It takes time in proportion to the graph, and for that leaves out some flows of a very large one. */
ThFlows *th_flows_new(ThElement *graph);
void th_flows_free(ThFlows *flows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThFlows, th_flows_free)

/* The ports at the other ends of a port's flows, or NULL if it has none. */
const GPtrArray *th_flows_partners(const ThFlows *flows, const ThPort *port);
