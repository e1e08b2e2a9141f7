/* M TOLERANCE, on two ranks: the `cg` example, with its routines. M is even. */
#include "peer.h"

#include <cblas.h>
#include <math.h>
#include <mpi.h>

void laplace(int rows, int m, const double *p, double *q);
void redirect(int n, double beta, const double *r, double *p);

static double dot(int n, const double *x, const double *y)
{
    double own = cblas_ddot(n, x, 1, y, 1), total;

    MPI_Allreduce(&own, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return total;
}

int main(int argc, char **argv)
{
    int m = number(argv[1]), rows = m / 2, n = rows * m, rank;
    double *x = calloc((size_t)n, sizeof *x), *r = malloc(sizeof *r * n), *q = malloc(sizeof *q * n);
    double *with_halos = calloc((size_t)n + 2 * (size_t)m, sizeof(double)), *p = with_halos + m;

    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    double start = now();
    for (int i = 0; i < n; i++)
        r[i] = 1.0 / pow(m + 1, 2);
    double rr = pow(1.0 / pow(m + 1, 2) * m, 2), goal = pow(strtod(argv[2], NULL), 2) * rr, beta = 0;
    while (rr > goal) {
        double old = rr;
        redirect(n, beta, r, p);
        MPI_Sendrecv(rank == 0 ? p + n - m : p, m, MPI_DOUBLE, !rank, 0, rank == 0 ? p + n : with_halos, m,
                     MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        laplace(rows, m, with_halos, q);
        double alpha = old / dot(n, p, q);
        cblas_daxpy(n, alpha, p, 1, x, 1);
        cblas_daxpy(n, -alpha, q, 1, r, 1);
        rr = dot(n, r, r);
        beta = rr / old;
    }
    if (rank == 1)
        report(start, x[m / 2]);
    return MPI_Finalize();
}
