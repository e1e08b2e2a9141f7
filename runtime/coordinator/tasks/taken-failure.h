/* A failure of a call that its node has taken, so that the run went on. */
#pragma once

#include "coordinator/tasks/task.h"

typedef struct ThTakenFailure {
    const ThStep *step;
    GArray *indices; /* Of int64_t: those of the blocks around it, outermost first, through any callers. */
    char *call;      /* "node 'try' (i = 2)" */
    char *host, *message;
} ThTakenFailure;

/* Takes over the message. */
ThTakenFailure *th_taken_failure_new(const ThOrigin *origin, const char *host, char *message);
void th_taken_failure_free(ThTakenFailure *failure);
/* By step and then by indices, for g_ptr_array_sort(). */
int th_compare_taken_failures(const void *a, const void *b);

/* For checkpoints. The second returns NULL if it is damaged. */
void th_put_taken_failure(ThWriter *writer, const ThTakenFailure *failure);
ThTakenFailure *th_get_taken_failure(ThReader *reader, const ThPlan *plan);
