/* The shape of a network, and the routes through it. Links are numbered, and each goes one way. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TH_MAX_DIMENSIONS 10

/* These numbers are stored in traces. */
typedef enum {
    TH_NETWORK_STAR, /* Host h has link 2h to the switch, and link 2h + 1 back. */
    TH_NETWORK_BUS,  /* All share link 0. */
    TH_NETWORK_MESH,
    TH_NETWORK_TORUS,
    TH_NETWORK_HYPERCUBE,
    TH_N_NETWORK_SHAPES,
} ThShapeOfNetwork;

extern const char *const th_network_shape_names[];

/* The last three shapes are k-ary n-cubes, with a router at each node. Hosts take the first nodes. */
typedef struct {
    ThShapeOfNetwork shape;
    int n_hosts;
    int radix, dimensions, n_nodes;
} ThTopology;

/* The smallest with room for the hosts. Only a mesh and a torus heed `dimensions`. */
ThTopology th_topology_of(ThShapeOfNetwork shape, int n_hosts, int dimensions);

static inline bool th_topology_is_cube(const ThTopology *topology)
{
    return topology->shape >= TH_NETWORK_MESH;
}

int th_topology_count_links(const ThTopology *topology);
/* Appends links to an array of int. In a cube, it sets one dimension right after another, the shorter way. */
void th_topology_route(const ThTopology *topology, int from, int to, GArray *links);
/* The switches or routers that the route passes, beyond the sender's own. */
int th_topology_distance(const ThTopology *topology, int from, int to);

int th_topology_coordinate(const ThTopology *topology, int node, int dimension);
/* A node's place on a path that snakes through all of them, from neighbour to neighbour. */
int th_topology_rank(const ThTopology *topology, int node);

typedef struct {
    int from, to; /* `to` is -1 where a mesh ends. */
    int dimension;
    bool wraps;
} ThCubeLink;

ThCubeLink th_topology_link(const ThTopology *topology, int link);
