/* A run's own virtual machine: a PVM daemon and an agent for each host, under a keeper that ends them all
 * when this process stops the machine or dies. */
#pragma once

#include "coordinator/run.h"

typedef struct ThMachine ThMachine;

/* Sets each host's address. libpvm allows one such machine in the life of a process. */
ThMachine *th_machine_start(ThHostSpec *hosts, int n_hosts, GError **error);
/* One agent on a socket, and no PVM. */
ThMachine *th_machine_start_serial(GError **error);

ThLink *th_machine_link(const ThMachine *machine);

/* Returns once nothing of it is left. */
void th_machine_stop(ThMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThMachine, th_machine_stop)
