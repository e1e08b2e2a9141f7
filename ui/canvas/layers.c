/* Arranging a body that is too large for Graphviz, whose time grows with the square of the steps. Each step
 * goes in the row after its last predecessor's, as near to the middle of its predecessors as there is room.
 */
#include "canvas/scene.h"

typedef struct {
    const ThShape *shape;
    GPtrArray *successors;
    int n_predecessors, n_unplaced;
    double middle; /* The sum of its predecessors' middles, and then their mean. */
    guint number;
} Vertex;

static void link_vertices(const ThShape *body, Vertex *vertices)
{
    g_autoptr(GHashTable) by_shape = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < body->children->len; i++) {
        vertices[i] = (Vertex){body->children->pdata[i], g_ptr_array_new(), .number = i};
        g_hash_table_insert(by_shape, body->children->pdata[i], &vertices[i]);
    }
    for (guint i = 0; i < body->wires->len; i++) {
        const ThWire *wire = body->wires->pdata[i];
        Vertex *from = g_hash_table_lookup(by_shape, wire->from),
               *to = g_hash_table_lookup(by_shape, wire->to);
        g_ptr_array_add(from->successors, to);
        to->n_unplaced++;
    }
}

static int compare_middles(const void *a, const void *b)
{
    const Vertex *first = *(Vertex *const *)a, *second = *(Vertex *const *)b;

    return first->middle != second->middle
               ? (first->middle > second->middle) - (first->middle < second->middle)
               : (int)first->number - (int)second->number;
}

/* Returns its height. Steps that are in the way of others push those to the right, and the row then moves
 * back. */
static float place_row(GPtrArray *row, float top, graphene_point_t *corners)
{
    double right = -INFINITY, drift = 0;
    float height = 0;

    g_ptr_array_sort(row, compare_middles);
    for (guint i = 0; i < row->len; i++) {
        const Vertex *vertex = row->pdata[i];
        double width = vertex->shape->rect.size.width,
               left = fmax(vertex->middle - width / 2, right + TH_STEP_GAP);
        drift += (left + width / 2 - vertex->middle) / row->len;
        right = left + width;
        height = MAX(height, vertex->shape->rect.size.height);
        corners[vertex->number] = GRAPHENE_POINT_INIT((float)left, top);
    }
    for (guint i = 0; i < row->len; i++)
        corners[((Vertex *)row->pdata[i])->number].x -= (float)round(drift);
    return height;
}

static GPtrArray *list_next_row(const GPtrArray *row, const graphene_point_t *corners)
{
    GPtrArray *next = g_ptr_array_new();

    for (guint i = 0; i < row->len; i++) {
        const Vertex *vertex = row->pdata[i];
        for (guint j = 0; j < vertex->successors->len; j++) {
            Vertex *successor = vertex->successors->pdata[j];
            successor->middle += corners[vertex->number].x + vertex->shape->rect.size.width / 2;
            successor->n_predecessors++;
            if (--successor->n_unplaced != 0)
                continue;
            successor->middle /= successor->n_predecessors;
            g_ptr_array_add(next, successor);
        }
    }
    return next;
}

graphene_point_t *th_arrange_in_rows(const ThShape *body)
{
    guint count = body->children->len, first_unplaced = 0;
    g_autofree Vertex *vertices = g_new(Vertex, count);
    graphene_point_t *corners = g_new0(graphene_point_t, count);
    GPtrArray *row = g_ptr_array_new();
    float top = 0, leftmost = INFINITY;

    link_vertices(body, vertices);
    for (guint i = 0; i < count; i++) {
        if (vertices[i].n_unplaced == 0)
            g_ptr_array_add(row, &vertices[i]);
    }
    for (guint n_placed = 0; n_placed < count;) {
        /* Only a cycle leaves the row empty, and it is broken anywhere. */
        for (; row->len == 0; first_unplaced++) {
            if (vertices[first_unplaced].n_unplaced > 0) {
                vertices[first_unplaced].n_unplaced = 0;
                g_ptr_array_add(row, &vertices[first_unplaced]);
            }
        }
        g_autoptr(GPtrArray) placed = row;
        top += place_row(placed, top, corners) + TH_ROW_GAP;
        n_placed += placed->len;
        row = list_next_row(placed, corners);
    }
    g_ptr_array_unref(row);
    for (guint i = 0; i < count; i++)
        leftmost = MIN(leftmost, corners[i].x);
    for (guint i = 0; i < count; i++) {
        corners[i].x = roundf(corners[i].x - leftmost);
        g_ptr_array_unref(vertices[i].successors);
    }
    return corners;
}
