/* A star and a ring are circles, and a bus is rows. A cube's dimensions go across and down in turn, each
 * later one repeating the whole of those before. A fat tree's levels are rows above its nodes. */
#include "charts/topology-map.h"

#include <math.h>

#define BLOCK_GAP 0.4
#define BEND 0.12

static bool is_circle(const ThTopology *topology)
{
    return topology->shape == TH_NETWORK_STAR || (th_topology_is_cube(topology) && topology->dimensions == 1);
}

static int bus_columns(const ThTopology *topology)
{
    return MIN((int)ceil(sqrt(2.0 * topology->n_hosts)), topology->n_hosts);
}

/* In units of the spacing. The last node's place gives the size. */
static ThSpot place_in_grid(const ThTopology *topology, int node)
{
    double place[2] = {0}, stride[2] = {1, 1};

    if (topology->shape == TH_NETWORK_BUS) {
        div_t cell = div(node, bus_columns(topology));
        return (ThSpot){cell.rem, cell.quot};
    }
    for (int d = 0; d < topology->dimensions; d++) {
        place[d % 2] += th_topology_coordinate(topology, node, d) * stride[d % 2];
        stride[d % 2] = stride[d % 2] * topology->radix + BLOCK_GAP;
    }
    return (ThSpot){place[0], place[1]};
}

ThTopologyMap th_topology_map_of(const ThTopology *topology, ThArea room)
{
    ThSpot centre = th_area_centre(room);

    if (topology->shape == TH_NETWORK_FAT_TREE) {
        double level = room.height / (topology->dimensions + 0.5);
        return (ThTopologyMap){*topology,
                               {room.x, room.y + level / 4, room.width, room.height - level / 2},
                               fmin(2 * room.width / topology->n_nodes, level)};
    }
    if (is_circle(topology)) {
        double side = fmin(room.width, room.height) * 0.88;
        return (ThTopologyMap){*topology,
                               {centre.x - side / 2, centre.y - side / 2, side, side},
                               fmin(G_PI * side / topology->n_nodes, side / 4)};
    }
    ThSpot last = place_in_grid(topology, topology->n_nodes - 1);
    last.x = topology->shape == TH_NETWORK_BUS ? bus_columns(topology) - 1 : last.x;
    double spacing = fmin(room.width / (last.x + 1), room.height / (last.y + 1));
    return (ThTopologyMap){*topology,
                           {centre.x - last.x * spacing / 2, centre.y - last.y * spacing / 2,
                            last.x * spacing, last.y * spacing},
                           spacing};
}

/* The nodes are row 0. */
static ThSpot place_in_tree(const ThTopologyMap *map, int row, int place, int count)
{
    return (ThSpot){map->room.x + map->room.width * (place + 0.5) / count,
                    map->room.y + map->room.height * (1 - (double)row / map->topology.dimensions)};
}

ThSpot th_map_node(const ThTopologyMap *map, int node)
{
    if (map->topology.shape == TH_NETWORK_FAT_TREE)
        return place_in_tree(map, 0, node, map->topology.n_nodes);
    if (is_circle(&map->topology)) {
        ThSpot centre = th_area_centre(map->room);
        double angle = 2 * G_PI * node / map->topology.n_nodes, radius = map->room.width / 2;
        return (ThSpot){centre.x + radius * sin(angle), centre.y - radius * cos(angle)};
    }
    ThSpot place = place_in_grid(&map->topology, node);
    double down = place.y * map->spacing;
    return (ThSpot){map->room.x + place.x * map->spacing,
                    map->room.y + (map->is_upright ? map->room.height - down : down)};
}

ThSpot th_map_router(const ThTopologyMap *map, int router)
{
    int count = map->topology.n_nodes / map->topology.radix;

    return map->topology.shape == TH_NETWORK_FAT_TREE
               ? place_in_tree(map, 1 + router / count, router % count, count)
               : th_map_node(map, router);
}

bool th_map_has_link(const ThTopologyMap *map, int link)
{
    ThLinkEnds ends = th_topology_link(&map->topology, link);

    return ends.node >= 0 ? !th_topology_is_cube(&map->topology) : ends.to >= 0;
}

static ThSpot between(ThSpot from, ThSpot to, double share)
{
    return (ThSpot){from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share};
}

/* A parabola, by its ends and its control point. A link that passes other nodes bends round them, and each
 * direction keeps a little to its own side. */
static void find_curve(const ThTopologyMap *map, int link, ThSpot *points)
{
    if (map->topology.shape == TH_NETWORK_STAR) {
        points[link % 2 ? 2 : 0] = th_map_node(map, link / 2);
        points[link % 2 ? 0 : 2] = th_area_centre(map->room);
    } else {
        ThLinkEnds ends = th_topology_link(&map->topology, link);
        points[0] = ends.from >= 0 ? th_map_router(map, ends.from) : th_map_node(map, ends.node);
        points[2] = ends.to >= 0 ? th_map_router(map, ends.to) : th_map_node(map, ends.node);
    }
    double dx = points[2].x - points[0].x, dy = points[2].y - points[0].y, length = fmax(hypot(dx, dy), 1);
    bool passes_others =
        th_topology_is_cube(&map->topology) && !is_circle(&map->topology) && length > 1.01 * map->spacing;
    double aside = map->spacing * 0.05 / length;
    double bend = passes_others ? fmin(BEND * 2, 0.8 * map->spacing / length) * (dx + dy > 0 ? 1 : -1) : 0;

    points[1] = between(points[0], points[2], 0.5);
    for (int i = 0; i < 3; i++) {
        points[i].x -= dy * (aside + (i == 1 ? bend : 0));
        points[i].y += dx * (aside + (i == 1 ? bend : 0));
    }
}

/* From a host down to its row's cable, and along that to the spine at the left. */
static void find_way_to_spine(const ThTopologyMap *map, int host, ThSpot *points)
{
    points[0] = th_map_node(map, host);
    points[1] = (ThSpot){points[0].x, points[0].y + 0.4 * map->spacing};
    points[2] = (ThSpot){map->room.x - 0.4 * map->spacing, points[1].y};
}

void th_map_trace_link(const ThTopologyMap *map, cairo_t *cr, int link)
{
    ThSpot points[3];

    for (int host = 0; map->topology.shape == TH_NETWORK_BUS && host < map->topology.n_hosts; host++) {
        find_way_to_spine(map, host, points);
        cairo_move_to(cr, points[0].x, points[0].y);
        cairo_line_to(cr, points[1].x, points[1].y);
        cairo_line_to(cr, points[2].x, points[2].y);
        cairo_line_to(cr, points[2].x, map->room.y + 0.4 * map->spacing);
    }
    if (map->topology.shape == TH_NETWORK_BUS)
        return;
    find_curve(map, link, points);
    ThSpot first = between(points[0], points[1], 2.0 / 3), second = between(points[2], points[1], 2.0 / 3);
    cairo_move_to(cr, points[0].x, points[0].y);
    cairo_curve_to(cr, first.x, first.y, second.x, second.y, points[2].x, points[2].y);
}

ThSpot th_map_along(const ThTopologyMap *map, int link, double share, int from, int to)
{
    ThSpot out[3], back[3];

    if (map->topology.shape != TH_NETWORK_BUS) {
        find_curve(map, link, out);
        return between(between(out[0], out[1], share), between(out[1], out[2], share), share);
    }
    find_way_to_spine(map, from, out);
    find_way_to_spine(map, to, back);
    bool same_row = out[1].y == back[1].y;
    ThSpot way[] = {out[0],  out[1], same_row ? out[1] : out[2], same_row ? back[1] : back[2],
                    back[1], back[0]};
    int leg = MIN((int)(share * 5), 4);
    return between(way[leg], way[leg + 1], share * 5 - leg);
}
