/* Task Bench's patterns: which cells of the row above a cell reads. */
#pragma once

#include "peer.h"

#define MOST_INPUTS 64

typedef enum { INDEPENDENT, STENCIL, BUTTERFLY, TREE, ALL_TO_ALL } Pattern;

typedef struct {
    Pattern pattern;
    int width, turns, steps;
    int64_t *cells; /* A fresh row for each turn. */
} Graph;

/* PATTERN WIDTH TURNS STEPS */
static inline Graph graph_from(char **words)
{
    static const char *const names[] = {"independent", "stencil", "butterfly", "tree", "all-to-all"};
    Graph graph = {INDEPENDENT, number(words[1]), number(words[2]), number(words[3])};

    while (graph.pattern < ALL_TO_ALL && strcmp(words[0], names[graph.pattern]) != 0)
        graph.pattern++;
    graph.cells = calloc((size_t)(graph.turns + 1) * (size_t)graph.width, sizeof(int64_t));
    return graph;
}

static inline int64_t *cell(const Graph *graph, int turn, int i)
{
    return &graph->cells[(size_t)turn * (size_t)graph->width + (size_t)i];
}

static inline int inputs_of(const Graph *graph, int turn, int i, int *inputs)
{
    int first = 0, end = graph->width, count = 0;

    if (graph->pattern == INDEPENDENT)
        return 0;
    if (graph->pattern == BUTTERFLY) {
        inputs[0] = i;
        inputs[1] = i ^ 1 << turn % __builtin_ctz((unsigned)graph->width);
        return 2;
    }
    if (graph->pattern == TREE) {
        first = i / 2;
        end = first + 1;
    } else if (graph->pattern == STENCIL) {
        first = i > 0 ? i - 1 : 0;
        end = i + 2 < end ? i + 2 : end;
    }
    while (first < end)
        inputs[count++] = first++;
    return count;
}

static inline void compute(const Graph *graph, int turn, int i)
{
    int inputs[MOST_INPUTS], count = inputs_of(graph, turn, i, inputs);
    int64_t values[MOST_INPUTS];

    for (int k = 0; k < count; k++)
        values[k] = *cell(graph, turn, inputs[k]);
    *cell(graph, turn + 1, i) = combine(turn + i, graph->steps, count, values);
}

static inline double total_of(const Graph *graph)
{
    int64_t total = 0;

    for (const int64_t *value = graph->cells; value < cell(graph, graph->turns + 1, 0); value++)
        total += *value;
    return (double)total;
}
