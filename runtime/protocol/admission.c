/* The most pressing job that fits starts first. One that does not fit may be passed by a few others; after
 * that, what it needs is set aside for it as it comes free. */
#include "protocol/admission.h"

/* Passing fills the slots that a wide job would leave idle while it waits. */
#define PASSES_PER_SLOT 2

int th_count_fitting(ThNeeds needs, ThNeeds host)
{
    int64_t count = host.cores / th_slots_taken(needs, host.cores);

    if (needs.gpus > 0 && host.gpus / needs.gpus < count)
        count = host.gpus / needs.gpus;
    if (needs.memory > 0 && host.memory / needs.memory < count)
        count = host.memory / needs.memory;
    return (int)count;
}

size_t th_admission_bytes(int n_routines)
{
    return sizeof(ThAdmission) + (size_t)(n_routines + 1) * sizeof(ThJobClass);
}

void th_admission_init(ThAdmission *admission, ThNeeds host)
{
    *admission = (ThAdmission){host, .limit = host.cores};
    th_admission_class(admission, (ThNeeds){0});
}

void th_admission_empty(ThAdmission *admission)
{
    *admission =
        (ThAdmission){admission->host, .limit = admission->host.cores, .n_classes = admission->n_classes};
    for (int job_class = 0; job_class < admission->n_classes; job_class++)
        admission->classes[job_class].jobs = (ThHeap){0};
}

int th_admission_class(ThAdmission *admission, ThNeeds needs)
{
    for (int job_class = 0; job_class < admission->n_classes; job_class++) {
        ThNeeds other = admission->classes[job_class].needs;
        if (other.cores == needs.cores && other.gpus == needs.gpus && other.memory == needs.memory)
            return job_class;
    }
    admission->classes[admission->n_classes] = (ThJobClass){needs};
    return admission->n_classes++;
}

static uint64_t gpu_bits(int first, int count)
{
    return count == 0 ? 0 : UINT64_MAX >> (TH_MAX_GPUS - count) << first;
}

/* Returns -1 if so many are not free. */
static int find_gpus(const ThAdmission *admission, int count)
{
    for (int first = 0; first + count <= admission->host.gpus; first += count) {
        if (!(admission->busy_gpus & gpu_bits(first, count)))
            return first;
    }
    return -1;
}

/* `aside` is for another job. One that needs GPUs keeps them all from being given out, or those that come
 * free might never be adjacent. */
static bool fits(const ThAdmission *admission, ThNeeds needs, const ThNeeds *aside)
{
    int slots = th_slots_taken(needs, admission->host.cores) +
                (aside ? th_slots_taken(*aside, admission->host.cores) : 0);
    /* Other runs may have lowered the limit below what one job needs. */
    bool is_alone = admission->used.cores == 0 && admission->limit > 0 && !aside;
    int64_t memory = admission->host.memory - admission->used.memory - (aside ? aside->memory : 0);

    return (is_alone || admission->used.cores + slots <= admission->limit) &&
           (needs.memory == 0 || needs.memory <= memory) &&
           (needs.gpus == 0 || (!(aside && aside->gpus > 0) && find_gpus(admission, needs.gpus) >= 0));
}

static bool is_before(const ThJobClass *job_class, const ThJobClass *other)
{
    return job_class->jobs.least && (!other || job_class->jobs.least->key < other->jobs.least->key);
}

static ThJobClass *choose(ThAdmission *admission)
{
    ThJobClass *end = admission->classes + admission->n_classes, *first = NULL, *passing = NULL;

    for (ThJobClass *job_class = admission->classes; job_class < end; job_class++)
        first = is_before(job_class, first) ? job_class : first;
    if (!first || fits(admission, first->needs, NULL)) {
        admission->n_passes = 0;
        return first;
    }
    bool is_reserved = admission->n_passes >= PASSES_PER_SLOT * admission->host.cores;
    for (ThJobClass *job_class = admission->classes; job_class < end; job_class++) {
        if (is_before(job_class, passing) &&
            fits(admission, job_class->needs, is_reserved ? &first->needs : NULL))
            passing = job_class;
    }
    admission->n_passes += passing && !is_reserved;
    return passing;
}

ThHeapNode *th_admit(ThAdmission *admission, ThGrant *grant)
{
    ThJobClass *job_class = choose(admission);

    if (!job_class)
        return NULL;
    int n_slots = th_slots_taken(job_class->needs, admission->host.cores);
    *grant =
        (ThGrant){(int)(job_class - admission->classes), -1, find_gpus(admission, job_class->needs.gpus)};
    for (int slot = 0, n_taken = 0; n_taken < n_slots; slot++) {
        if (admission->holders[slot] != 0)
            continue;
        grant->first_slot = n_taken++ == 0 ? slot : grant->first_slot;
        admission->holders[slot] = (uint16_t)(grant->first_slot + 1);
    }
    admission->used.cores += n_slots;
    admission->used.memory += job_class->needs.memory;
    admission->busy_gpus |= gpu_bits(grant->first_gpu, job_class->needs.gpus);
    return th_heap_pop(&job_class->jobs);
}

void th_admission_release(ThAdmission *admission, ThGrant grant)
{
    ThNeeds needs = admission->classes[grant.job_class].needs;

    for (int slot = grant.first_slot; slot < admission->host.cores; slot++) {
        if (admission->holders[slot] == grant.first_slot + 1)
            admission->holders[slot] = 0;
    }
    admission->used.cores -= th_slots_taken(needs, admission->host.cores);
    admission->used.memory -= needs.memory;
    admission->busy_gpus &= ~gpu_bits(grant.first_gpu, needs.gpus);
}

int th_list_more_slots(const ThAdmission *admission, ThGrant grant, int64_t *slots)
{
    int count = 0;

    for (int slot = grant.first_slot + 1; slot < admission->host.cores; slot++) {
        if (admission->holders[slot] == grant.first_slot + 1)
            slots[count++] = slot;
    }
    return count;
}
