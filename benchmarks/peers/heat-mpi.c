/* N SWEEPS, on two ranks. */
#include "peer.h"

#include <mpi.h>

int main(int argc, char **argv)
{
    int n = number(argv[1]), sweeps = number(argv[2]), rows = n / 2, rank;
    double *bands[] = {malloc(sizeof(double) * rows * n), malloc(sizeof(double) * rows * n)};
    double *halos[] = {calloc((size_t)n, sizeof(double)), calloc((size_t)n, sizeof(double))};
    double total;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    make_band(rows, n, rank * rows, bands[0]);
    for (int t = 0; t < sweeps; t++) {
        const double *old = bands[t % 2];
        MPI_Sendrecv(rank == 0 ? old + (size_t)(rows - 1) * n : old, n, MPI_DOUBLE, !rank, 0, halos[!rank], n,
                     MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        relax(rows, n, halos[0], old, halos[1], bands[1 - t % 2]);
    }
    double own = add_band(rows, n, bands[sweeps % 2]);
    MPI_Reduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        report(start, total);
    return MPI_Finalize();
}
