/* A directed graph with numbered vertices, in which to look for a cycle. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define TH_NO_ARC (-1)

typedef struct {
    int from, to, label;
    int next; /* From the same vertex. */
} ThDigraphArc;

typedef struct {
    int n_vertices;
    int *first_arcs;
    GArray *arcs;
} ThDigraph;

ThDigraph *th_digraph_new(int n_vertices);
void th_digraph_free(ThDigraph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThDigraph, th_digraph_free)

void th_digraph_add(ThDigraph *graph, int from, int to, int label);
bool th_digraph_has(const ThDigraph *graph, int from, int to);
/* Returns, as ints, the labels on the shortest cycle through some vertex; or NULL if there is no cycle. */
GArray *th_digraph_find_cycle(const ThDigraph *graph);
