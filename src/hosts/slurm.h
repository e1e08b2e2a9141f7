/* Slurm's commands, run on the machine that submits a queue's jobs. */
#pragma once

#include "hosts/target.h"

/* When its connection ends, however that happens, all its jobs are cancelled. */
typedef struct {
    const ThPoolHost *queue;
    char *job_name; /* No other's jobs have it. */
    ThShell *shell; /* NULL until it is needed, and after it has been lost. */
} ThSlurm;

typedef struct {
    char *id, *node;
    char *reason; /* For which it waits. */
    bool is_running;
    double seconds_left, seconds_in_all; /* They may be infinite. */
} ThSlurmJob;

void th_slurm_init(ThSlurm *slurm, const ThPoolHost *queue);
/* Cancels its jobs. */
void th_slurm_clear(ThSlurm *slurm);

/* Returns the job's id. An error is in Slurm's own words. */
char *th_slurm_submit(ThSlurm *slurm, GError **error);
/* Of ThSlurmJob: those that wait or run. NULL if Slurm does not answer. */
GArray *th_slurm_list(ThSlurm *slurm);
void th_slurm_cancel(ThSlurm *slurm, const char *id);

/* Gives a queue's target a finding if Slurm would refuse its jobs. It submits none. */
void th_slurm_check(ThTarget *queue);
