/* Where the hosts and the links of a modelled network are drawn. */
#pragma once

#include "charts/pen.h"
#include "network/topology.h"

typedef struct {
    ThTopology topology;
    ThArea room;
    double spacing;  /* Between neighbours. */
    bool is_upright; /* A cube's coordinates grow upwards, as on a map, and not downwards. */
} ThTopologyMap;

ThTopologyMap th_topology_map_of(const ThTopology *topology, ThArea room);
ThSpot th_map_node(const ThTopologyMap *map, int node);
ThSpot th_map_router(const ThTopologyMap *map, int router);
/* Whether the link is there, and leads anywhere. */
bool th_map_has_link(const ThTopologyMap *map, int link);
/* Adds the link to the current path. */
void th_map_trace_link(const ThTopologyMap *map, cairo_t *cr, int link);
/* A share of the way along a link. Only on a bus does it matter between which hosts. */
ThSpot th_map_along(const ThTopologyMap *map, int link, double share, int from, int to);
