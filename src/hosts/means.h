/* A host's cores, memory and GPUs: what its machine allows Thence, shared among the hosts that are on it. */
#pragma once

#include "hosts/deployment.h"

/* A script for a survey. It starts no program. */
extern const char th_questions_of_means[];
void th_target_take_means(ThTarget *target, const char *answers);

/* For a job, which shares them with no other host. */
void th_target_take_all_means(ThTarget *target);
/* Gives each target its slots, its memory and its GPUs. Those that were not surveyed are on this machine. */
void th_share_out_means(const ThDeployment *deployment);
