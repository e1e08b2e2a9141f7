/* Dependencies are inferred from handles, of which a few rows are used in turn, as in Task Bench. */
#include "pattern.h"

#include <starpu.h>

#define ROWS 5

static Graph graph;
static starpu_data_handle_t handles[ROWS][MOST_INPUTS];

static void run(void **buffers, void *place)
{
    compute(&graph, (int)((intptr_t)place / graph.width), (int)((intptr_t)place % graph.width));
}

static void submit(int turn, int i)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {run}, .nbuffers = STARPU_VARIABLE_NBUFFERS};
    int inputs[MOST_INPUTS], count = inputs_of(&graph, turn, i, inputs);
    struct starpu_task *task = starpu_task_create();

    task->cl = &codelet;
    task->cl_arg = (void *)((intptr_t)turn * graph.width + i);
    task->nbuffers = count > 0 ? count + 1 : 0;
    if (task->nbuffers > STARPU_NMAXBUFS) {
        task->dyn_handles = calloc((size_t)task->nbuffers, sizeof(starpu_data_handle_t));
        task->dyn_modes = calloc((size_t)task->nbuffers, sizeof *task->dyn_modes);
    }
    for (int k = 0; k <= count && count > 0; k++) {
        STARPU_TASK_SET_HANDLE(
            task, k < count ? handles[turn % ROWS][inputs[k]] : handles[(turn + 1) % ROWS][i], k);
        STARPU_TASK_SET_MODE(task, k < count ? STARPU_R : STARPU_W, k);
    }
    if (starpu_task_submit(task) != 0)
        abort();
}

int main(int argc, char **argv)
{
    graph = graph_from(argv + 1);
    if (starpu_init(NULL) != 0)
        return 1;
    for (int i = 0; i < ROWS * graph.width; i++)
        starpu_void_data_register(&handles[i / graph.width][i % graph.width]);

    double start = now();
    for (int turn = 0; turn < graph.turns; turn++) {
        for (int i = 0; i < graph.width; i++)
            submit(turn, i);
    }
    starpu_task_wait_for_all();
    report(start, total_of(&graph));

    for (int i = 0; i < ROWS * graph.width; i++)
        starpu_data_unregister(handles[i / graph.width][i % graph.width]);
    starpu_shutdown();
    return 0;
}
