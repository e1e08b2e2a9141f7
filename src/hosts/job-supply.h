/* The jobs of a pool's queues, as the coordinator's supplier of hosts. */
#pragma once

#include "hosts/machine.h"
#include "hosts/pool-model.h"

/* It starts with its ThHostSupplier. */
typedef struct ThJobSupply ThJobSupply;

ThJobSupply *th_job_supply_new(ThPoolModel *pool_model, const ThMachine *machine, GError **error);
/* Cancels the jobs. Their agents must have been stopped, or lost. */
void th_job_supply_free(ThJobSupply *supply);

/* For a job that has been lost, whose link is to be made anew. */
void th_job_supply_lose(ThJobSupply *supply, int host);
