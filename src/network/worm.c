/* Growing a route. */
#include "network/worm.h"

int th_route_extend(ThRoute *route, int parent, int link, ThChannels channels)
{
    if (!route->hops)
        route->hops = g_array_new(FALSE, FALSE, sizeof(ThHop));

    int first = parent != TH_NO_HOP    ? th_route_hop(route, parent)->first_child
                : route->hops->len > 0 ? 0
                                       : TH_NO_HOP;
    for (int hop = first; hop != TH_NO_HOP; hop = th_route_hop(route, hop)->next_sibling) {
        if (th_route_hop(route, hop)->link == link)
            return hop;
    }
    int added = (int)route->hops->len;
    g_array_append_vals(route->hops, &(ThHop){link, channels, parent, TH_NO_HOP, first}, 1);
    if (parent != TH_NO_HOP)
        g_array_index(route->hops, ThHop, parent).first_child = added;
    return added;
}

void th_route_clear(ThRoute *route)
{
    g_clear_pointer(&route->hops, g_array_unref);
}
