/* Finding what is where, through an index, so that a frame costs by what it shows. */
#include "canvas/scene.h"

#include <math.h>

/* Outlines, ports and labels reach this far past a shape or a curve. */
#define SHAPE_MARGIN 16
#define WIRE_MARGIN 160
#define CORNER_INSET 10

typedef struct {
    ThBoxNode node;
    ThShape *shape;
    ThWire *wire;
} Entry;

graphene_point_t th_shape_port(const ThShape *shape, bool outgoing)
{
    const graphene_rect_t *rect = &shape->rect;
    float top = shape->element->tag == TH_TAG_FAN ? -TH_FAN_DEPTH : 0;
    bool has_strip =
        shape->element->tag == TH_TAG_NODE && (outgoing ? shape->bottom_strip : shape->top_strip) > 0;

    return GRAPHENE_POINT_INIT(rect->origin.x + (has_strip ? CORNER_INSET : rect->size.width / 2),
                               rect->origin.y + (outgoing ? rect->size.height : top));
}

static void box_of(ThSpan *box, graphene_rect_t rect, float across, float down)
{
    box[0] =
        (ThSpan){lroundf(rect.origin.y - down) - 1, lroundf(rect.origin.y + rect.size.height + down) + 1};
    box[1] =
        (ThSpan){lroundf(rect.origin.x - across) - 1, lroundf(rect.origin.x + rect.size.width + across) + 1};
}

static void index_children(ThScene *scene, const ThShape *parent)
{
    ThSpan box[2];

    for (guint i = 0; i < parent->children->len; i++) {
        ThShape *shape = parent->children->pdata[i];
        box_of(box, shape->rect, SHAPE_MARGIN, SHAPE_MARGIN);
        ((Entry *)th_box_tree_add(&scene->index, sizeof(Entry), box))->shape = shape;
        index_children(scene, shape);
    }
}

void th_scene_index_shapes(ThScene *scene)
{
    index_children(scene, scene->root);
}

void th_scene_index_wire(ThScene *scene, ThWire *wire)
{
    ThSpan box[2];

    box_of(box, th_path_bounds(&wire->path), wire->label ? WIRE_MARGIN : SHAPE_MARGIN, SHAPE_MARGIN);
    ((Entry *)th_box_tree_add(&scene->index, sizeof(Entry), box))->wire = wire;
}

static int compare_shapes(const void *a, const void *b)
{
    return (*(ThShape *const *)a)->depth - (*(ThShape *const *)b)->depth;
}

static int compare_wires(const void *a, const void *b)
{
    return (int)(*(ThWire *const *)a)->kind - (int)(*(ThWire *const *)b)->kind;
}

void th_scene_search(const ThScene *scene, const graphene_rect_t *area, GPtrArray *shapes, GPtrArray *wires)
{
    ThSpan box[2];

    box_of(box, *area, 0, 0);
    TH_FOR_OVERLAPS (Entry, entry, &scene->index, box) {
        if (entry->shape && shapes)
            g_ptr_array_add(shapes, entry->shape);
        if (entry->wire && wires)
            g_ptr_array_add(wires, entry->wire);
    }
    if (shapes)
        g_ptr_array_sort(shapes, compare_shapes);
    if (wires)
        g_ptr_array_sort(wires, compare_wires);
}

bool th_shape_is_among(const ThShape *shape, GHashTable *elements)
{
    while (elements && shape && !g_hash_table_contains(elements, shape->element))
        shape = shape->parent;
    return elements && shape;
}

static graphene_rect_t around(graphene_point_t point, float reach)
{
    return GRAPHENE_RECT_INIT(point.x - reach, point.y - reach, 2 * reach, 2 * reach);
}

ThShape *th_scene_shape_at(const ThScene *scene, graphene_point_t point, GHashTable *ignored)
{
    g_autoptr(GPtrArray) shapes = g_ptr_array_new();
    graphene_rect_t area = around(point, 0);

    th_scene_search(scene, &area, shapes, NULL);
    for (guint i = shapes->len; i > 0; i--) {
        ThShape *shape = shapes->pdata[i - 1];
        if (graphene_rect_contains_point(&shape->rect, &point) && !th_shape_is_among(shape, ignored))
            return shape;
    }
    return scene->root;
}

ThShape *th_scene_port_at(const ThScene *scene, graphene_point_t point, float reach)
{
    g_autoptr(GPtrArray) shapes = g_ptr_array_new();
    graphene_rect_t area = around(point, reach);

    th_scene_search(scene, &area, shapes, NULL);
    for (guint i = shapes->len; i > 0; i--) {
        ThShape *shape = shapes->pdata[i - 1];
        graphene_point_t port = th_shape_port(shape, true);
        if (th_tag_is_step(shape->element->tag) &&
            graphene_point_distance(&port, &point, NULL, NULL) <= reach)
            return shape;
    }
    return NULL;
}

const ThSocket *th_scene_socket_at(const ThScene *scene, graphene_point_t point, float reach, bool whole)
{
    g_autoptr(GPtrArray) shapes = g_ptr_array_new();
    graphene_rect_t area = around(point, reach);

    th_scene_search(scene, &area, shapes, NULL);
    g_ptr_array_add(shapes, scene->root);
    for (guint i = 0; i < shapes->len; i++) {
        const GPtrArray *sockets = ((ThShape *)shapes->pdata[i])->sockets;
        for (guint j = 0; j < sockets->len; j++) {
            const ThSocket *socket = sockets->pdata[j];
            graphene_point_t mark = th_socket_point(socket, socket->port->is_written);
            if (((whole || th_socket_is_pill(socket)) &&
                 graphene_rect_contains_point(&socket->rect, &point)) ||
                graphene_point_distance(&mark, &point, NULL, NULL) <= reach)
                return socket;
        }
    }
    return NULL;
}

ThWire *th_scene_wire_at(const ThScene *scene, graphene_point_t point, float reach)
{
    g_autoptr(GPtrArray) wires = g_ptr_array_new();
    graphene_rect_t area = around(point, reach);
    ThWire *nearest = NULL;

    th_scene_search(scene, &area, NULL, wires);
    for (guint i = 0; i < wires->len; i++) {
        ThWire *wire = wires->pdata[i];
        bool is_on_label = wire->label &&
                           fabsf(point.x - wire->label_centre.x) < th_text_width(wire->label) / 2 + 6 &&
                           fabsf(point.y - wire->label_centre.y) < th_text_height(wire->label) / 2 + 2;
        float distance = is_on_label                  ? 0
                         : wire->kind == TH_WIRE_RACE ? INFINITY
                                                      : th_path_distance(&wire->path, point);
        if (distance <= reach) {
            reach = distance;
            nearest = wire;
        }
    }
    return nearest;
}
