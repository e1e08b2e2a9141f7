/* Making a wire for each arc and each flow, leading it around the steps in its way, and labelling it. */
#include "canvas/scene.h"

#include <glib/gi18n.h>
#include <math.h>

/* A flow that has no arc is left out if it is longer, since no one could follow it; and an arc goes straight.
 */
#define LONGEST_ROUTE 3000
#define CLEARANCE 10
#define LANE_WIDTH 6
#define N_LANES 3
#define SAMPLES 24
#define LABEL_HEIGHT 20

typedef struct {
    ThScene *scene;
    GHashTable *lanes; /* From the side of a shape to the sources of the wires that pass it. */
    GHashTable *seen;  /* Of what has been drawn or labelled, as text. */
    ThBoxTree labels;
} Layer;

static ThWire *add_wire(ThScene *scene, ThWire wire)
{
    g_ptr_array_add(scene->all_wires, g_memdup2(&wire, sizeof wire));
    return scene->all_wires->pdata[scene->all_wires->len - 1];
}

void th_make_arc_wires(ThScene *scene, ThShape *body)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = body->children->len; i > 0; i--) {
        ThShape *child = body->children->pdata[i - 1];
        g_hash_table_insert(by_id, (char *)th_element_text_of(child->element, "id"), child);
    }
    TH_FOR_CHILDREN (arc, body->element) {
        ThShape *from = g_hash_table_lookup(by_id, th_element_text_of(arc, "from"));
        ThShape *to = g_hash_table_lookup(by_id, th_element_text_of(arc, "to"));
        if (arc->tag != TH_TAG_ARC || !from || !to)
            continue;
        g_ptr_array_add(body->wires, add_wire(scene, (ThWire){TH_WIRE_ORDER, arc, from, to, from, to}));
        g_hash_table_insert(scene->wires, arc, body->wires->pdata[body->wires->len - 1]);
    }
}

/* A port that is not shown is stood for by its block, towards what lies outside that. */
static bool find_end(const ThScene *scene, const ThPort *port, const ThPort *other, const ThShape **shape,
                     graphene_point_t *point)
{
    const ThSocket *socket = g_hash_table_lookup(scene->sockets, port);

    *shape = th_scene_shape_of(scene, port->step);
    if (!socket) {
        *point = th_shape_port(*shape, port->is_written);
        return !th_element_is_within(other->step, (*shape)->element);
    }
    *point = th_socket_point(socket, port->is_written);
    if (!th_socket_is_pill(socket))
        point->y += (port->is_written ? 1.0F : -1.0F) * TH_MARK_SIZE / 2;
    return true;
}

static void add_flow(Layer *layer, const ThFlow *flow, ThWireKind kind)
{
    ThScene *scene = layer->scene;
    ThWire *of_arc = g_hash_table_lookup(scene->wires, flow->arc);
    ThWire wire = of_arc ? *of_arc : (ThWire){0};
    graphene_point_t from, to;

    if (!find_end(scene, flow->from, flow->to, &wire.start, &from) ||
        !find_end(scene, flow->to, flow->from, &wire.end, &to) ||
        (!of_arc && graphene_point_distance(&from, &to, NULL, NULL) > LONGEST_ROUTE) ||
        !g_hash_table_add(layer->seen, g_strdup_printf("%.0f %.0f %.0f %.0f", from.x, from.y, to.x, to.y)))
        return;
    wire.kind = kind;
    wire.source = flow->from;
    wire.sink = flow->to;
    wire.path = th_path_between(from, to);
    if (of_arc && of_arc->kind == TH_WIRE_ORDER)
        *of_arc = wire;
    else
        add_wire(scene, wire);
}

static bool holds(const ThShape *outer, const ThShape *inner)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

static bool crosses(const ThPath *path, graphene_rect_t rect)
{
    graphene_rect_inset(&rect, -CLEARANCE / 2.0F, 0);
    for (int i = 1; i < SAMPLES; i++) {
        graphene_point_t point = th_path_at(path, (float)i / SAMPLES);
        if (graphene_rect_contains_point(&rect, &point))
            return true;
    }
    return false;
}

/* The highest shape that the rest of a wire would run through, of those that it could pass beside. */
static const ThShape *find_obstacle(const ThWire *wire, const GPtrArray *shapes, const ThPath *rest)
{
    const ThShape *highest = NULL;

    for (guint i = 0; i < shapes->len; i++) {
        const ThShape *shape = shapes->pdata[i];
        const graphene_rect_t *rect = &shape->rect;
        if (rect->origin.y + rect->size.height > rest->points[0].y + CLEARANCE &&
            rect->origin.y < rest->points[1].y - CLEARANCE &&
            (!highest || rect->origin.y < highest->rect.origin.y) && !holds(shape, wire->start) &&
            !holds(shape, wire->end) && crosses(rest, *rect))
            highest = shape;
    }
    return highest;
}

/* Wires from one port share a lane. */
static float choose_lane(Layer *layer, const ThShape *obstacle, const ThWire *wire, bool is_left)
{
    const void *side = is_left ? (const void *)&obstacle->rect.origin : &obstacle->rect.size;
    const void *source = wire->source ? (const void *)wire->source : wire->start;
    guint lane;

    if (!g_hash_table_contains(layer->lanes, side))
        g_hash_table_insert(layer->lanes, (void *)side, g_ptr_array_new());
    GPtrArray *sources = g_hash_table_lookup(layer->lanes, side);
    if (!g_ptr_array_find(sources, source, &lane)) {
        lane = sources->len;
        g_ptr_array_add(sources, (void *)source);
    }
    float offset = CLEARANCE + LANE_WIDTH * (float)(lane % N_LANES);
    return is_left ? obstacle->rect.origin.x - offset
                   : obstacle->rect.origin.x + obstacle->rect.size.width + offset +
                         (obstacle->element->tag == TH_TAG_FAN ? TH_FAN_DEPTH : 0);
}

static void route(Layer *layer, ThWire *wire)
{
    g_autoptr(GPtrArray) shapes = g_ptr_array_new();
    graphene_rect_t bounds = th_path_bounds(&wire->path);
    ThPath *path = &wire->path, rest = *path;
    graphene_point_t end = rest.points[1];

    if (bounds.size.width + bounds.size.height > LONGEST_ROUTE)
        return;
    th_scene_search(layer->scene, &bounds, shapes, NULL);
    for (const ThShape *obstacle;
         path->n_points + 2 <= TH_MOST_WIRE_POINTS && (obstacle = find_obstacle(wire, shapes, &rest));) {
        const graphene_rect_t *rect = &obstacle->rect;
        float top = rect->origin.y, bottom = top + rect->size.height;
        /* Beside a shape that is level with one of its ends, it keeps to that end's side. */
        float near = bottom > end.y - CLEARANCE           ? end.x
                     : top < rest.points[0].y + CLEARANCE ? rest.points[0].x
                                                          : (rest.points[0].x + end.x) / 2;
        float x = choose_lane(layer, obstacle, wire, near < rect->origin.x + rect->size.width / 2);

        path->n_points--;
        if (top > rest.points[0].y + CLEARANCE)
            path->points[path->n_points++] = GRAPHENE_POINT_INIT(x, top);
        if (bottom < end.y - CLEARANCE)
            path->points[path->n_points++] = GRAPHENE_POINT_INIT(x, bottom);
        path->points[path->n_points++] = end;
        rest.points[0] = GRAPHENE_POINT_INIT(x, bottom);
    }
}

static graphene_point_t point_at_height(const ThPath *path, float y)
{
    float low = 0, high = 1;

    for (int i = 0; i < 12; i++)
        *(th_path_at(path, (low + high) / 2).y < y ? &low : &high) = (low + high) / 2;
    return th_path_at(path, low);
}

/* In the gap between the arc's steps, unless another label is there. */
static void add_label(Layer *layer, ThWire *wire)
{
    const ThSocket *socket = g_hash_table_lookup(layer->scene->sockets, wire->source);
    float top = wire->from->rect.origin.y + wire->from->rect.size.height, bottom = wire->to->rect.origin.y;
    PangoLayout *label =
        socket && socket->text
            ? socket->text
            : th_texts_get(layer->scene->scene_context->texts, TH_FONT_SMALL_CODE,
                           wire->source->syntax ? wire->source->syntax->text : wire->source->section);
    graphene_point_t centre =
        bottom > top ? point_at_height(&wire->path, top + MIN((bottom - top) / 2 - 3, 2 * LABEL_HEIGHT))
                     : th_path_at(&wire->path, 0.5F);
    float half = th_text_width(label) / 2 + 6;
    ThSpan box[] = {{lroundf(centre.y - LABEL_HEIGHT / 2.0F), lroundf(centre.y + LABEL_HEIGHT / 2.0F)},
                    {lroundf(centre.x - half), lroundf(centre.x + half)}};

    if (th_box_tree_next(&layer->labels, NULL, box) ||
        !g_hash_table_add(layer->seen, g_strdup_printf("%p %p", (void *)wire->source, (void *)wire->element)))
        return;
    th_box_tree_add(&layer->labels, sizeof(ThBoxNode), box);
    wire->label = label;
    wire->label_centre = centre;
}

static void label_midway(const ThScene *scene, ThWire *wire, const char *text)
{
    wire->label = th_texts_get(scene->scene_context->texts, TH_FONT_SMALL, text);
    wire->label_centre = th_path_at(&wire->path, 0.5F);
}

void th_lay_wires(ThScene *scene)
{
    g_autoptr(GHashTable) lanes = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Layer layer = {scene, lanes, seen, {.rank = 2}};

    for (guint i = 0; i < scene->flows->flows->len; i++)
        add_flow(&layer, &g_array_index(scene->flows->flows, ThFlow, i), TH_WIRE_FLOW);
    for (guint i = 0; scene->scene_context->is_editable && i < scene->flows->unordered->len; i++)
        add_flow(&layer, &g_array_index(scene->flows->unordered, ThFlow, i), TH_WIRE_OFFER);
    for (guint i = 0; i < scene->all_wires->len; i++) {
        ThWire *wire = scene->all_wires->pdata[i];
        if (wire->kind == TH_WIRE_ORDER)
            wire->path = th_path_between(th_shape_port(wire->from, true), th_shape_port(wire->to, false));
        route(&layer, wire);
        if (wire->kind == TH_WIRE_OFFER)
            label_midway(scene, wire, _("add arc"));
        else if (wire->kind == TH_WIRE_FLOW && wire->element)
            add_label(&layer, wire);
    }
    th_box_tree_clear(&layer.labels, NULL);
    for (guint i = 0; i < scene->all_wires->len; i++)
        th_scene_index_wire(scene, scene->all_wires->pdata[i]);
}

/* It joins their facing sides or, if one is above the other, their right sides. */
void th_scene_add_race(ThScene *scene, const ThElement *one, const ThElement *other)
{
    const ThShape *left = th_scene_shape_of(scene, one), *right = th_scene_shape_of(scene, other);
    if (!left || !right || left == right)
        return;

    if (left->rect.origin.x > right->rect.origin.x) {
        const ThShape *swapped = left;
        left = right;
        right = swapped;
    }
    float end = left->rect.origin.x + left->rect.size.width;
    graphene_point_t from = {end, left->rect.origin.y + left->rect.size.height / 2};
    graphene_point_t to = {right->rect.origin.x + (right->rect.origin.x > end ? 0 : right->rect.size.width),
                           right->rect.origin.y + right->rect.size.height / 2};
    ThWire *wire = add_wire(
        scene, (ThWire){TH_WIRE_RACE, .start = left, .end = right, .path = th_path_between(from, to)});

    wire->label = th_texts_get(scene->scene_context->texts, TH_FONT_SMALL, _("race"));
    graphene_point_interpolate(&from, &to, 0.5, &wire->label_centre);
    th_scene_index_wire(scene, wire);
}
