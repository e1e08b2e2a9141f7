/* Fitting what routines need to what hosts have. A host itself sees to it that its calls fit together. */
#pragma once

#include "coordinator/schedule/costs.h"
#include "coordinator/status/options.h"
#include "coordinator/tasks/task.h"

/* Gives the routine an infinite cost on each host that it does not fit, and cuts its cores down to the most
 * that any other has. A serial run's one slot counts as `serial_cores`, which is otherwise 0. Returns why its
 * memory or its GPUs fit no host, or NULL. */
char *th_grant_needs(ThNeeds *needs, int routine, ThCosts *costs, const ThHostSpec *hosts, int serial_cores);

/* Where memory or GPUs allow a host fewer calls of a routine than its slots would, it gets only that many at
 * a time. The others wait here, so that they hold up no other routine and may go to whichever host is free
 * first. */
typedef struct {
    const ThRunOptions *options;
    int *n_left;     /* By routine and then host; NULL if no routine has needs. */
    GQueue *waiting; /* By routine. Calls for which no host is present yet wait here too. */
    bool *has_quota; /* Likewise. */
} ThQuotas;

void th_quotas_init(ThQuotas *quotas, const ThRunOptions *options);
/* For a host that has no tasks, and whose means may have changed. */
void th_quotas_renew(ThQuotas *quotas, int host);
void th_quotas_clear(ThQuotas *quotas);

static inline bool th_task_has_quota(const ThQuotas *quotas, const ThTask *task)
{
    return quotas->n_left && task->cost && quotas->has_quota[task->origin.step->routine->number];
}

/* How many more the host may be given. The task must have a quota. */
static inline int *th_quota_left(const ThQuotas *quotas, const ThTask *task, int host)
{
    return &quotas->n_left[task->origin.step->routine->number * quotas->options->n_hosts + host];
}
