/* Making a host's crews from its routines' needs, and finding each job's. */
#include "host/shared/crews.h"

static ThCrew *find_crew(ThCrews *crews, ThNeeds needs, int first_gpu)
{
    for (ThCrew *crew = crews->crews; crew < crews->crews + crews->count; crew++) {
        if (crew->cores == needs.cores && crew->gpus == needs.gpus && crew->first_gpu == first_gpu)
            return crew;
    }
    return NULL;
}

/* Those that have GPUs have one worker for each set of them. A call gets the first set that is free. */
static void add_crews(ThCrews *crews, ThNeeds needs, ThNeeds host)
{
    int n_crews = needs.gpus > 0 ? host.gpus / needs.gpus : needs.cores > 0;
    int n_workers = needs.gpus > 0 ? 1 : th_count_fitting(needs, host);

    for (int i = 0; i < n_crews; i++) {
        ThCrew *crew = find_crew(crews, needs, i * needs.gpus);
        if (!crew) {
            crew = &crews->crews[crews->count++];
            *crew = (ThCrew){{.limit = INT_MAX}, needs.cores, needs.gpus, i * needs.gpus};
        }
        crew->n_workers = n_workers > crew->n_workers ? n_workers : crew->n_workers;
    }
}

ThCrews *th_crews_new(ThSharedArena *arena, ThNeeds host, const ThRoutineNeeds *routines, int n_routines)
{
    size_t most_crews = (size_t)n_routines * (size_t)(host.gpus + 1);
    ThCrews *crews = th_shared_alloc(arena, sizeof *crews + most_crews * sizeof(ThCrew));
    ThAdmission *admission = th_shared_alloc(arena, th_admission_bytes(n_routines));
    int *classes = th_shared_alloc(arena, (size_t)n_routines * sizeof *classes);

    if (!crews || !admission || !classes)
        return NULL;
    *crews = (ThCrews){admission, n_routines, classes};
    th_admission_init(admission, host);
    for (int i = 0; i < n_routines; i++) {
        crews->assigns_gpus |= routines[i].needs.gpus > 0;
        classes[i] = routines[i].may_run_here ? th_admission_class(admission, routines[i].needs) : 0;
        if (routines[i].may_run_here)
            add_crews(crews, routines[i].needs, host);
    }
    return crews;
}

void th_crews_add_job(ThCrews *crews, ThJob *job)
{
    int64_t routine = th_job_operation(job);
    int job_class = routine >= 0 && routine < crews->n_routines ? crews->classes[routine] : 0;

    th_heap_push(&crews->admission->classes[job_class].jobs, &job->by_priority);
}

ThJob *th_crews_admit(ThCrews *crews, ThCrew **crew)
{
    ThGrant grant;
    ThJob *job = (ThJob *)th_admit(crews->admission, &grant);

    if (!job)
        return NULL;
    job->grant = grant;
    *crew = find_crew(crews, crews->admission->classes[grant.job_class].needs, grant.first_gpu);
    return job;
}
