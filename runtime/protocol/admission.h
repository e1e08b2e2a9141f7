/* Which of a host's ready jobs may start, so that those that run never ask together for more slots, memory or
 * GPUs than it has. It allocates nothing, so it works in shared memory, and the predictor uses it too. */
#pragma once

#include "protocol/heap.h"
#include "protocol/messages.h"

#define TH_MAX_GPUS 64
#define TH_MOST_MEMORY ((int64_t)1 << 49)

/* What a call needs, or what a host has. A routine that declares no cores has 0, and takes one slot. */
typedef struct {
    int cores, gpus;
    int64_t memory;
} ThNeeds;

static inline bool th_needs_anything(ThNeeds needs)
{
    return needs.cores > 0 || needs.gpus > 0 || needs.memory > 0;
}

static inline int th_slots_taken(ThNeeds needs, int host_slots)
{
    return needs.cores <= 1 || host_slots <= 1 ? 1 : needs.cores < host_slots ? needs.cores : host_slots;
}

/* How many such calls the host can run at once. */
int th_count_fitting(ThNeeds needs, ThNeeds host);

/* The ready jobs that have the same needs. */
typedef struct {
    ThNeeds needs;
    ThHeap jobs;
} ThJobClass;

/* What a job holds while it runs. Its GPUs are adjacent, and start at a multiple of their number. */
typedef struct {
    int job_class, first_slot, first_gpu;
} ThGrant;

typedef struct {
    ThNeeds host, used;
    int limit;    /* The slots that may be in use. */
    int n_passes; /* Jobs that have started since the most pressing one began to wait. */
    uint64_t busy_gpus;
    uint16_t holders[TH_MAX_SLOTS]; /* By slot: the first slot of the job that has it, plus one; or 0. */
    int n_classes;
    ThJobClass classes[];
} ThAdmission;

/* With room for the class of each routine. */
size_t th_admission_bytes(int n_routines);
/* The host's cores are its slots. Class 0 is for jobs that need nothing. */
void th_admission_init(ThAdmission *admission, ThNeeds host);
/* Forgets its jobs, and keeps its classes. */
void th_admission_empty(ThAdmission *admission);
/* Finds or adds the class. */
int th_admission_class(ThAdmission *admission, ThNeeds needs);

/* Takes a job out of its class, or returns NULL if none may start now. */
ThHeapNode *th_admit(ThAdmission *admission, ThGrant *grant);
void th_admission_release(ThAdmission *admission, ThGrant grant);
/* Lists the job's slots after its first. Returns how many they are. */
int th_list_more_slots(const ThAdmission *admission, ThGrant grant, int64_t *slots);
