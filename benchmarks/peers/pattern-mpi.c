/* The stencil, on two ranks that each have half of the columns. */
#include "pattern.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    Graph graph = graph_from(argv + 1);
    int rank, half = graph.width / 2;
    int64_t own = 0, total;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    for (int turn = 0; turn < graph.turns; turn++) {
        for (int i = rank * half; i < (rank + 1) * half; i++) {
            compute(&graph, turn, i);
            own += *cell(&graph, turn + 1, i);
        }
        MPI_Sendrecv(cell(&graph, turn + 1, half - 1 + rank), 1, MPI_INT64_T, !rank, 0,
                     cell(&graph, turn + 1, half - rank), 1, MPI_INT64_T, !rank, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
    MPI_Reduce(&own, &total, 1, MPI_INT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        report(start, (double)total);
    return MPI_Finalize();
}
