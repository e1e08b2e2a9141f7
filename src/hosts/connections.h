/* The commands that give a shell on each kind of host. */
#pragma once

#include "pool/pool.h"
#include "remote/shell.h"

/* For a host that is neither virtual, nor joined, nor a job. A queue's is on the machine that submits its
 * jobs. */
ThShell *th_connect_to(const ThPoolHost *host, const char *prologue, GError **error);
/* For one of a queue's jobs that is running on that node. Its processes have TH_JOB_VARIABLE set to its id.
 */
ThShell *th_connect_to_job(const ThPoolHost *host, const char *id, const char *node, GError **error);

/* The last that is said on a connection whose setup has failed. */
#define TH_SETUP_FAILED "thence-setup-has-failed"

#define TH_JOB_VARIABLE "THENCE_JOB"
/* A script for Slurm's commands to start with. They would take the settings of any job that we are in for
 * their options. */
#define TH_LEAVE_OWN_JOB                                                                                     \
    "unset $(env | grep -v '^SLURM_CONF' | sed -n 's/^\\(SLURM_[A-Z0-9_]*\\)=.*/\\1/p')\n"

/* "ssh", "srun" or "PBS" */
const char *th_connection_name(const ThPoolHost *host);
