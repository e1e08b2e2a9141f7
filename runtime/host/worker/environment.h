/* The variables that tell a worker's routines, and their libraries, how many cores and which GPUs they have.
 */
#pragma once

#include "host/shared/crews.h"

/* `crews` and `crew` may be NULL. `gpus` are the names of all the host's. */
void th_set_worker_environment(const ThCrews *crews, const ThCrew *crew, char *const *gpus);
