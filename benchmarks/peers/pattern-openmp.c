#include "pattern.h"

static void spawn(const Graph *graph, int turn, int i)
{
    int inputs[MOST_INPUTS], count = inputs_of(graph, turn, i, inputs);

    if (count == 0) {
#pragma omp task
        compute(graph, turn, i);
        return;
    }
    /* clang-format off */
#pragma omp task depend(iterator(k = 0:count), in: *cell(graph, turn, inputs[k])) \
                 depend(out: *cell(graph, turn + 1, i))
    /* clang-format on */
    compute(graph, turn, i);
}

int main(int argc, char **argv)
{
    Graph graph = graph_from(argv + 1);

#pragma omp parallel num_threads(2)
#pragma omp single
    {
        double start = now();
        for (int turn = 0; turn < graph.turns; turn++) {
            for (int i = 0; i < graph.width; i++)
                spawn(&graph, turn, i);
        }
#pragma omp taskwait
        report(start, total_of(&graph));
    }
    return 0;
}
