/* Finding what is where, through an index, so that a frame costs by what it shows. */
#include "canvas/scene.h"

#include <math.h>

/* Outlines, ports and labels reach this far past a shape or a curve. */
#define SHAPE_MARGIN 16
#define WIRE_MARGIN 160
#define CURVE_SAMPLES 64

typedef struct {
    ThBoxNode node;
    ThShape *shape;
    ThWire *wire;
} Entry;

graphene_point_t th_shape_port(const ThShape *shape, bool outgoing)
{
    const graphene_rect_t *rect = &shape->rect;
    float top = shape->element->tag == TH_TAG_FAN ? -TH_FAN_DEPTH : 0;

    return GRAPHENE_POINT_INIT(rect->origin.x + rect->size.width / 2,
                               rect->origin.y + (outgoing ? rect->size.height : top));
}

ThCurve th_curve_between(graphene_point_t from, graphene_point_t to)
{
    float drop = to.y - from.y;
    float bend = drop > 0 ? MAX(drop * 0.6F, 28) : MIN(60 - drop / 3, 200);

    return (ThCurve){{from, {from.x, from.y + bend}, {to.x, to.y - bend}, to}};
}

graphene_point_t th_curve_at(const ThCurve *curve, float t)
{
    ThCurve rest = *curve;

    for (int count = 3; count > 0; count--) {
        for (int i = 0; i < count; i++)
            graphene_point_interpolate(&rest.points[i], &rest.points[i + 1], t, &rest.points[i]);
    }
    return rest.points[0];
}

graphene_rect_t th_curve_bounds(const ThCurve *curve)
{
    graphene_rect_t bounds = {curve->points[0], {0, 0}};

    for (int i = 1; i < 4; i++)
        graphene_rect_union(&bounds, &(graphene_rect_t){curve->points[i], {0, 0}}, &bounds);
    return bounds;
}

static ThCurve curve_of(const ThWire *wire)
{
    return th_curve_between(th_shape_port(wire->from, true), th_shape_port(wire->to, false));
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
    for (guint i = 0; i < parent->wires->len; i++) {
        ThCurve curve = curve_of(parent->wires->pdata[i]);
        box_of(box, th_curve_bounds(&curve), WIRE_MARGIN, SHAPE_MARGIN);
        ((Entry *)th_box_tree_add(&scene->index, sizeof(Entry), box))->wire = parent->wires->pdata[i];
    }
}

void th_scene_index(ThScene *scene)
{
    index_children(scene, scene->root);
}

static int compare_shapes(const void *a, const void *b)
{
    return (*(ThShape *const *)a)->depth - (*(ThShape *const *)b)->depth;
}

static int compare_wires(const void *a, const void *b)
{
    return (*(ThWire *const *)a)->from->depth - (*(ThWire *const *)b)->from->depth;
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

static float distance_to_segment(graphene_point_t point, graphene_point_t a, graphene_point_t b)
{
    float dx = b.x - a.x, dy = b.y - a.y;
    float along = ((point.x - a.x) * dx + (point.y - a.y) * dy) / MAX(dx * dx + dy * dy, 1e-6F);

    along = CLAMP(along, 0, 1);
    return hypotf(a.x + along * dx - point.x, a.y + along * dy - point.y);
}

ThWire *th_scene_wire_at(const ThScene *scene, graphene_point_t point, float reach)
{
    g_autoptr(GPtrArray) wires = g_ptr_array_new();
    graphene_rect_t area = around(point, reach);
    ThWire *nearest = NULL;

    th_scene_search(scene, &area, NULL, wires);
    for (guint i = 0; i < wires->len; i++) {
        ThCurve curve = curve_of(wires->pdata[i]);
        for (int sample = 0; sample < CURVE_SAMPLES; sample++) {
            float distance = distance_to_segment(point, th_curve_at(&curve, (float)sample / CURVE_SAMPLES),
                                                 th_curve_at(&curve, (float)(sample + 1) / CURVE_SAMPLES));
            if (distance <= reach) {
                reach = distance;
                nearest = wires->pdata[i];
            }
        }
    }
    return nearest;
}
