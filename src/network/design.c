/* Which routings and kinds of switching go with which networks. */
#include "network/design.h"

#include <glib/gi18n.h>

/* Routing by turns keeps a table of distances from each link to each node. */
#define MOST_NODES_BY_TURNS 1024

const char *const th_switching_names[] = {"wormhole", "cut-through", "store-and-forward", NULL};
const char *const th_routing_names[] = {
    "dimension-order", "west-first", "negative-first", "adaptive", "unrestricted", "split-north", NULL};

int th_count_needed_channels(const ThNetworkDesign *design)
{
    bool has_escape = design->routing == TH_ROUTING_ADAPTIVE && th_topology_is_cube(&design->topology);

    return 1 + (design->topology.shape == TH_NETWORK_TORUS) +
           (has_escape || design->routing == TH_ROUTING_SPLIT_NORTH);
}

bool th_network_design_check(const ThNetworkDesign *design, GError **error)
{
    const ThTopology *topology = &design->topology;
    ThRouting routing = design->routing;

    if (routing == TH_ROUTING_BY_TURNS && !th_topology_is_plane(topology))
        return th_refuse(error, _("turns can be forbidden only on a mesh of two dimensions"));
    if (routing == TH_ROUTING_BY_TURNS && topology->n_nodes > MOST_NODES_BY_TURNS)
        return th_refuse(error, _("turns can be forbidden on a mesh of at most %d nodes"),
                         MOST_NODES_BY_TURNS);
    if ((routing == TH_ROUTING_WEST_FIRST || routing == TH_ROUTING_SPLIT_NORTH) &&
        !th_topology_is_plane(topology))
        return th_refuse(error, _("%s is for a mesh of two dimensions"), th_routing_names[routing]);
    if (routing == TH_ROUTING_NEGATIVE_FIRST && topology->shape != TH_NETWORK_MESH &&
        topology->shape != TH_NETWORK_HYPERCUBE)
        return th_refuse(error, _("%s is for a mesh or a hypercube"), th_routing_names[routing]);
    if ((routing == TH_ROUTING_ADAPTIVE || routing == TH_ROUTING_SPLIT_NORTH) &&
        design->channels < th_count_needed_channels(design))
        return th_refuse(
            error, _("%s routing needs %d channels here, so that one is left beside the escape channels"),
            th_routing_names[routing], th_count_needed_channels(design));
    if (design->switching != TH_SWITCHING_WORMHOLE && design->buffer < design->packet)
        return th_refuse(error,
                         _("with %s switching a buffer must hold a packet, of %d flits, but it holds %d"),
                         th_switching_names[design->switching], design->packet, design->buffer);
    return true;
}
