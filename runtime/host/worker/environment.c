/* Setting a worker's thread counts and its GPUs, before it loads anything. */
#include "host/worker/environment.h"

#include <stdio.h>
#include <stdlib.h>

/* Without declared cores, the slots already fill the machine. Libraries prefer their own setting to OpenMP's,
 * so a user who has set OpenMP's is then left to it. */
static void set_threads(int cores)
{
    static const char *const settings[] = {TH_THREAD_VARIABLES};
    bool is_left_to_user = cores == 0 && getenv(settings[0]);
    char count[16];

    snprintf(count, sizeof count, "%d", cores > 0 ? cores : 1);
    setenv("THENCE_CORES", count, true);
    for (size_t i = 0; !is_left_to_user && i < sizeof settings / sizeof *settings; i++)
        setenv(settings[i], count, cores > 0);
    if (cores > 0)
        unsetenv("OMP_THREAD_LIMIT");
}

static void set_gpus(char *const *gpus, int count)
{
    char *list = NULL;
    size_t length;
    FILE *text = open_memstream(&list, &length);

    for (int i = 0; text && i < count; i++)
        fprintf(text, "%s%s", i > 0 ? "," : "", gpus[i]);
    if (!text || fclose(text) != 0)
        abort();
    setenv("CUDA_VISIBLE_DEVICES", list, true);
    free(list);
}

void th_set_worker_environment(const ThCrews *crews, const ThCrew *crew, char *const *gpus)
{
    set_threads(crew ? crew->cores : 0);
    if (crews && crews->assigns_gpus)
        set_gpus(crew ? gpus + crew->first_gpu : gpus, crew ? crew->gpus : 0);
}
