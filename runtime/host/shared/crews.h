/* Libraries read their thread counts and their GPUs once, when they load. So in a program whose routines need
 * cores or GPUs, a host has a *crew* of workers for each such setting, and a job goes to the crew that fits
 * what it has been granted. */
#pragma once

#include "host/shared/job-table.h"

typedef struct {
    ThNeeds needs;
    bool may_run_here;
} ThRoutineNeeds;

typedef struct {
    ThQueue queue;
    int cores, gpus, first_gpu;
    int n_workers;
} ThCrew;

struct ThCrews {
    ThAdmission *admission;
    int n_routines;
    int *classes; /* By routine. */
    bool assigns_gpus;
    int count; /* The workers of routines that need neither are in none of these. */
    ThCrew crews[];
};

/* All need the job table's lock. The first returns NULL when memory is short. */
ThCrews *th_crews_new(ThSharedArena *arena, ThNeeds host, const ThRoutineNeeds *routines, int n_routines);
void th_crews_add_job(ThCrews *crews, ThJob *job);
/* Returns a job that may start, or NULL. Its crew is NULL for the usual workers. */
ThJob *th_crews_admit(ThCrews *crews, ThCrew **crew);
