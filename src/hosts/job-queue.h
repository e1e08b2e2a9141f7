/* Keeping as many of one queue's jobs submitted as there is work for. A thread does it, since Slurm may be
 * slow to answer, and also gets each job ready once it runs. A *seat* is the place of one job at a time. */
#pragma once

#include "hosts/slurm.h"

typedef struct ThJobQueue ThJobQueue;

/* News goes into that queue, as ThSupplyNews. Its seats are the hosts from `first_host` on. */
ThJobQueue *th_job_queue_new(const ThTarget *queue, int first_host, GAsyncQueue *news, GError **error);
/* Cancels its jobs. */
void th_job_queue_free(ThJobQueue *self);

/* How many jobs there is work for, beyond those that have been taken. */
void th_job_queue_want(ThJobQueue *self, int n_jobs);
/* Why it submits no more, or NULL. */
const char *th_job_queue_failure(ThJobQueue *self);

/* Returns a target whose agent awaits its first order, or NULL. */
ThTarget *th_job_queue_take(ThJobQueue *self, int *host);
/* For one that has been taken. */
double th_job_queue_seconds_left(ThJobQueue *self, int host, double *in_all);
/* Takes over the shell, which may be NULL. */
void th_job_queue_release(ThJobQueue *self, int host, ThShell *shell);
