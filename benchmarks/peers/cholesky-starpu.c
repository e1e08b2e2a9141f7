/* N TILE */
#include "peer.h"

#include <starpu.h>

#define MOST_TILES 64

typedef enum { MAKE, FACTOR, SOLVE, UPDATE_DIAGONAL, UPDATE } Kernel;

static int b;
static double *a[MOST_TILES][MOST_TILES], logs[MOST_TILES];
static starpu_data_handle_t handles[MOST_TILES][MOST_TILES];

static void run(void **buffers, void *arguments)
{
    Kernel kernel;
    int i, j, k;

    starpu_codelet_unpack_args(arguments, &kernel, &i, &j, &k);
    if (kernel == MAKE)
        make_tile(b, i * b, j * b, a[i][j] = aligned_alloc(64, sizeof(double) * b * b));
    else if (kernel == FACTOR)
        logs[k] = factor(b, a[k][k]);
    else if (kernel == SOLVE)
        solve(b, a[k][k], a[i][k]);
    else if (kernel == UPDATE_DIAGONAL)
        update_diagonal(b, a[i][k], a[i][i]);
    else
        update(b, a[i][k], a[j][k], a[i][j]);
}

static void submit(Kernel kernel, int i, int j, int k)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {run}, .nbuffers = STARPU_VARIABLE_NBUFFERS};
    static const int n_tiles[] = {1, 1, 2, 2, 3};
    struct starpu_data_descr tiles[] = {
        {handles[i][j], STARPU_RW}, {handles[j][k], STARPU_R}, {handles[i][k], STARPU_R}};

    starpu_task_insert(&codelet, STARPU_DATA_MODE_ARRAY, tiles, n_tiles[kernel], STARPU_VALUE, &kernel,
                       sizeof kernel, STARPU_VALUE, &i, sizeof i, STARPU_VALUE, &j, sizeof j, STARPU_VALUE,
                       &k, sizeof k, 0);
}

int main(int argc, char **argv)
{
    b = number(argv[2]);
    int count = number(argv[1]) / b;
    if (count > MOST_TILES || starpu_init(NULL) != 0)
        return 1;
    for (int i = 0; i < count * count; i++)
        starpu_void_data_register(&handles[i / count][i % count]);

    double start = now(), total = 0;
    for (int i = 0; i < count; i++) {
        for (int j = 0; j <= i; j++)
            submit(MAKE, i, j, 0);
    }
    for (int k = 0; k < count; k++) {
        submit(FACTOR, k, k, k);
        for (int i = k + 1; i < count; i++)
            submit(SOLVE, i, k, k);
        for (int i = k + 1; i < count; i++) {
            for (int j = k + 1; j <= i; j++)
                submit(j == i ? UPDATE_DIAGONAL : UPDATE, i, j, k);
        }
    }
    starpu_task_wait_for_all();
    for (int k = 0; k < count; k++)
        total += logs[k];
    report(start, total);

    for (int i = 0; i < count * count; i++)
        starpu_data_unregister(handles[i / count][i % count]);
    starpu_shutdown();
    return 0;
}
