/* Placing the steps of one body. */
#include "canvas/scene.h"

#include <gvc.h>
#include <math.h>

#define LEAST_GAP 16
#define PUSHED_GAP 48
#define FARTHEST 4e6
#define MOST_STEPS_FOR_GRAPHVIZ 200

static float snap(double length)
{
    return (float)round(length / TH_GRID) * TH_GRID;
}

static void set_number(void *object, const char *name, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    agsafeset(object, (char *)name, g_ascii_dtostr(text, sizeof text, number), "");
}

static Agraph_t *to_graphviz(const ThShape *body, GHashTable *nodes)
{
    Agraph_t *graph = agopen("body", Agstrictdirected, NULL);

    agattr(graph, AGNODE, "shape", "box");
    agattr(graph, AGNODE, "label", "");
    agattr(graph, AGNODE, "fixedsize", "true");
    agattr(graph, AGRAPH, "splines", "none");
    set_number(graph, "nodesep", TH_STEP_GAP / (double)POINTS_PER_INCH);
    set_number(graph, "ranksep", TH_ROW_GAP / (double)POINTS_PER_INCH);

    for (guint i = 0; i < body->children->len; i++) {
        ThShape *step = body->children->pdata[i];
        g_autofree char *name = g_strdup_printf("%u", i);
        Agnode_t *node = agnode(graph, name, TRUE);
        set_number(node, "width", step->rect.size.width / (double)POINTS_PER_INCH);
        set_number(node, "height", step->rect.size.height / (double)POINTS_PER_INCH);
        g_hash_table_insert(nodes, step, node);
    }
    for (guint i = 0; i < body->wires->len; i++) {
        const ThWire *wire = body->wires->pdata[i];
        if (wire->from != wire->to)
            agedge(graph, g_hash_table_lookup(nodes, wire->from), g_hash_table_lookup(nodes, wire->to), NULL,
                   TRUE);
    }
    return graph;
}

/* Returns a corner for each step. Those of one rank are lined up by their tops. */
static graphene_point_t *ask_graphviz(const ThShape *body)
{
    static GVC_t *context;
    g_autoptr(GHashTable) nodes = g_hash_table_new(NULL, NULL);
    graphene_point_t *corners = g_new0(graphene_point_t, body->children->len);
    g_autofree double *tops = g_new0(double, body->children->len);

    if (!context)
        context = gvContext();
    Agraph_t *graph = to_graphviz(body, nodes);
    if (gvLayout(context, graph, "dot") == 0) {
        for (int pass = 0; pass < 2; pass++) {
            for (guint i = 0; i < body->children->len; i++) {
                const ThShape *step = body->children->pdata[i];
                Agnode_t *node = g_hash_table_lookup(nodes, step);
                double *top = &tops[CLAMP(ND_rank(node), 0, (int)body->children->len - 1)];
                *top = MAX(*top, ND_coord(node).y + step->rect.size.height / 2);
                corners[i] = GRAPHENE_POINT_INIT(snap(ND_coord(node).x - GD_bb(graph).LL.x) -
                                                     step->rect.size.width / 2,
                                                 snap(GD_bb(graph).UR.y - *top));
            }
        }
        gvFreeLayout(context, graph);
    }
    agclose(graph);
    return corners;
}

/* The scene context keeps each body's last arrangement, under all that it depends on. */
static void arrange_automatically(ThSceneContext *scene_context, ThShape *body)
{
    g_autoptr(GString) key = g_string_new(NULL);

    for (guint i = 0; i < body->children->len; i++) {
        const ThShape *step = body->children->pdata[i];
        g_string_append_printf(key, "%p %.0f %.0f,", (void *)step->element, step->rect.size.width,
                               step->rect.size.height);
    }
    for (guint i = 0; i < body->wires->len; i++) {
        const ThWire *wire = body->wires->pdata[i];
        g_string_append_printf(key, "%p %p,", (void *)wire->from->element, (void *)wire->to->element);
    }

    GHashTable *last = g_hash_table_lookup(scene_context->arrangements, body->element);
    if (!last || !g_hash_table_contains(last, key->str)) {
        last = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
        g_hash_table_insert(last, g_strdup(key->str),
                            body->children->len > MOST_STEPS_FOR_GRAPHVIZ ? th_arrange_in_rows(body)
                                                                          : ask_graphviz(body));
        g_hash_table_insert(scene_context->arrangements, body->element, last);
    }
    const graphene_point_t *corners = g_hash_table_lookup(last, key->str);
    for (guint i = 0; i < body->children->len; i++)
        ((ThShape *)body->children->pdata[i])->rect.origin = corners[i];
}

static float coordinate(const ThElement *step, const char *attribute, float otherwise)
{
    double value = g_ascii_strtod(th_element_text_of(step, attribute), NULL);
    return th_element_get(step, attribute) && isfinite(value)
               ? (float)round(CLAMP(value, -FARTHEST, FARTHEST))
               : otherwise;
}

static int compare_corners(const void *a, const void *b)
{
    graphene_point_t first = (*(ThShape *const *)a)->rect.origin,
                     second = (*(ThShape *const *)b)->rect.origin;
    return first.y != second.y ? (first.y > second.y) - (first.y < second.y)
                               : (first.x > second.x) - (first.x < second.x);
}

static void box_of(ThSpan *box, const graphene_rect_t *rect)
{
    box[0] = (ThSpan){lroundf(rect->origin.y), lroundf(rect->origin.y + rect->size.height) + LEAST_GAP};
    box[1] = (ThSpan){lroundf(rect->origin.x), lroundf(rect->origin.x + rect->size.width) + LEAST_GAP};
}

/* A step that has grown pushes its neighbours aside: those level with it to the right, the others down. */
static void push_apart(const ThShape *body)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    ThBoxTree placed = {.rank = 2};
    ThSpan box[2];

    g_ptr_array_extend(steps, body->children, NULL, NULL);
    g_ptr_array_sort(steps, compare_corners);
    for (guint i = 0; i < steps->len; i++) {
        graphene_rect_t *rect = &((ThShape *)steps->pdata[i])->rect;
        const ThBoxNode *obstacle;
        for (box_of(box, rect); (obstacle = th_box_tree_next(&placed, NULL, box)); box_of(box, rect)) {
            if (box[0].lo - obstacle->box[0].lo < TH_HEADING_HEIGHT && box[1].lo > obstacle->box[1].lo)
                rect->origin.x = (float)obstacle->box[1].hi + LEAST_GAP;
            else
                rect->origin.y = (float)(obstacle->box[0].hi - LEAST_GAP + PUSHED_GAP);
        }
        th_box_tree_add(&placed, sizeof(ThBoxNode), box);
    }
    th_box_tree_clear(&placed, NULL);
}

void th_arrange(ThSceneContext *scene_context, ThShape *body)
{
    bool any_placed = false;
    float bottom = 0;

    for (guint i = 0; i < body->children->len; i++) {
        const ThShape *step = body->children->pdata[i];
        any_placed |= th_element_get(step->element, "x") || th_element_get(step->element, "y");
        bottom = MAX(bottom, coordinate(step->element, "y", 0) + step->rect.size.height + PUSHED_GAP);
    }
    if (!any_placed && body->children->len > 1)
        arrange_automatically(scene_context, body);
    for (guint i = 0; any_placed && i < body->children->len; i++) {
        ThShape *step = body->children->pdata[i];
        step->rect.origin =
            GRAPHENE_POINT_INIT(coordinate(step->element, "x", 0), coordinate(step->element, "y", bottom));
    }
    push_apart(body);
}
