/* A search in depth finds a vertex that is on a cycle, and one in breadth the shortest way back to it. */
#include "network/digraph.h"

static int *new_arc_numbers(int count)
{
    int *numbers = g_new(int, count);

    for (int i = 0; i < count; i++)
        numbers[i] = TH_NO_ARC;
    return numbers;
}

ThDigraph *th_digraph_new(int n_vertices)
{
    return g_memdup2(&(ThDigraph){n_vertices, new_arc_numbers(n_vertices),
                                  g_array_new(FALSE, FALSE, sizeof(ThDigraphArc))},
                     sizeof(ThDigraph));
}

void th_digraph_free(ThDigraph *graph)
{
    g_free(graph->first_arcs);
    g_array_unref(graph->arcs);
    g_free(graph);
}

static const ThDigraphArc *arc_at(const ThDigraph *graph, int arc)
{
    return &g_array_index(graph->arcs, ThDigraphArc, arc);
}

void th_digraph_add(ThDigraph *graph, int from, int to, int label)
{
    g_array_append_vals(graph->arcs, &(ThDigraphArc){from, to, label, graph->first_arcs[from]}, 1);
    graph->first_arcs[from] = (int)graph->arcs->len - 1;
}

bool th_digraph_has(const ThDigraph *graph, int from, int to)
{
    int arc = graph->first_arcs[from];

    while (arc != TH_NO_ARC && arc_at(graph, arc)->to != to)
        arc = arc_at(graph, arc)->next;
    return arc != TH_NO_ARC;
}

/* Returns -1 if there is none. */
static int find_vertex_on_cycle(const ThDigraph *graph)
{
    g_autofree int *untried = g_memdup2(graph->first_arcs, sizeof(int) * (size_t)graph->n_vertices);
    g_autofree int *path = g_new(int, graph->n_vertices);
    g_autofree bool *is_on_path = g_new0(bool, graph->n_vertices);

    for (int root = 0; root < graph->n_vertices; root++) {
        path[0] = root;
        for (int depth = 0; depth >= 0;) {
            int vertex = path[depth];
            is_on_path[vertex] = untried[vertex] != TH_NO_ARC;
            if (!is_on_path[vertex]) {
                depth--;
                continue;
            }
            const ThDigraphArc *arc = arc_at(graph, untried[vertex]);
            if (is_on_path[arc->to])
                return arc->to;
            untried[vertex] = arc->next;
            path[++depth] = arc->to;
        }
    }
    return -1;
}

GArray *th_digraph_find_cycle(const ThDigraph *graph)
{
    int start = find_vertex_on_cycle(graph), n_reached = 1;

    if (start < 0)
        return NULL;

    g_autofree int *ways_in = new_arc_numbers(graph->n_vertices);
    g_autofree int *reached = g_new0(int, graph->n_vertices + 1);
    GArray *labels = g_array_new(FALSE, FALSE, sizeof(int));
    reached[0] = start;
    for (int i = 0; ways_in[start] == TH_NO_ARC; i++) {
        for (int arc = graph->first_arcs[reached[i]]; arc != TH_NO_ARC; arc = arc_at(graph, arc)->next) {
            if (ways_in[arc_at(graph, arc)->to] == TH_NO_ARC) {
                ways_in[arc_at(graph, arc)->to] = arc;
                reached[n_reached++] = arc_at(graph, arc)->to;
            }
        }
    }
    for (int vertex = start; vertex != start || labels->len == 0;
         vertex = arc_at(graph, ways_in[vertex])->from)
        g_array_prepend_val(labels, arc_at(graph, ways_in[vertex])->label);
    return labels;
}
