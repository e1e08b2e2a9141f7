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
    TH_NETWORK_FAT_TREE,
    TH_N_NETWORK_SHAPES,
} ThShapeOfNetwork;

extern const char *const th_network_shape_names[];

/* A mesh, a torus and a hypercube are k-ary n-cubes, with a router at each node. A fat tree is a k-ary
 * n-tree: n levels of routers, with k nodes under each of the lowest. Hosts take the first nodes.
 *
 * Router r has the links from r × n_ports. In a cube its ports go up and down each dimension in turn; in a
 * fat tree the first k go up. After all those, each node has a link to its router and one back. */
typedef struct {
    ThShapeOfNetwork shape;
    int n_hosts;
    int radix, dimensions, n_nodes;
    int n_routers, n_ports;
} ThTopology;

/* The smallest with room for the hosts. A star, a bus and a hypercube ignore `dimensions`. */
ThTopology th_topology_of(ThShapeOfNetwork shape, int n_hosts, int dimensions);

static inline bool th_topology_has_routers(const ThTopology *topology)
{
    return topology->shape >= TH_NETWORK_MESH;
}

static inline bool th_topology_is_cube(const ThTopology *topology)
{
    return th_topology_has_routers(topology) && topology->shape != TH_NETWORK_FAT_TREE;
}

static inline bool th_topology_is_plane(const ThTopology *topology)
{
    return topology->shape == TH_NETWORK_MESH && topology->dimensions == 2;
}

static inline int th_injection_link(const ThTopology *topology, int node)
{
    return topology->n_routers * topology->n_ports + 2 * node;
}

static inline int th_ejection_link(const ThTopology *topology, int node)
{
    return th_injection_link(topology, node) + 1;
}

int th_topology_count_links(const ThTopology *topology);
/* Appends links to an array of int, by th_topology_port(). In a cube, they are only those between routers. */
void th_topology_route(const ThTopology *topology, int from, int to, GArray *links);
/* The routers that the route passes; in a cube, beyond the sender's own. */
int th_topology_distance(const ThTopology *topology, int from, int to);

int th_topology_coordinate(const ThTopology *topology, int node, int dimension);
/* A node's place on a path that snakes through all of them, from neighbour to neighbour. */
int th_topology_rank(const ThTopology *topology, int node);
/* From one coordinate to another, the shorter way. */
int th_topology_steps(const ThTopology *topology, int from, int to);

int th_topology_router_of(const ThTopology *topology, int node);
/* In a fat tree. */
bool th_topology_is_above(const ThTopology *topology, int router, int node);
/* The one way on from a router that is not the node's own. In a cube, it sets one dimension right after
 * another. In a fat tree, the node's digits choose the way up too, so that traffic for different nodes is
 * spread. */
int th_topology_port(const ThTopology *topology, int router, int node);

typedef struct {
    int from, to; /* Routers. The end at a node is -1, and so is `to` where the network ends. */
    int node;     /* Or -1, between routers. */
    bool wraps;
} ThLinkEnds;

ThLinkEnds th_topology_link(const ThTopology *topology, int link);
/* "(3, 0)"; or in a fat tree "1:2", for the level and the place in it. */
char *th_name_router(const ThTopology *topology, int router);
