/* A run's virtual machine: an agent on each host, with a PVM daemon unless the host is streamed. Each daemon
 * or streamed agent has a keeper, which ends it and all that it has started when this process stops the
 * machine or dies. A PVM that is joined is left as it is. */
#pragma once

#include "hosts/deployment.h"

typedef struct ThMachine ThMachine;

/* Starts thence-host in the given role on each target that works. One where that fails gets a finding, and
 * the others become the link's peers, in order. With `has_resident`, the first agent outlasts a restart.
 * libpvm allows one such machine in the life of a process. */
ThMachine *th_machine_start(ThDeployment *deployment, const char *role, bool has_resident, GError **error);
/* One agent on a socket, and no PVM. */
ThMachine *th_machine_start_serial(const ThDeployment *deployment, GError **error);

/* If any target is streamed, this is a hub. */
ThLink *th_machine_link(const ThMachine *machine);

/* Ends the PVM and its link, and starts another, on the targets that work. */
bool th_machine_restart(ThMachine *machine, ThDeployment *deployment, GError **error);
/* Whether it has a resident agent, and has never had to replace it. */
bool th_machine_has_first_resident(const ThMachine *machine);

/* Returns once nothing of it is left on this machine. Freeing the deployment waits for the others. */
void th_machine_stop(ThMachine *machine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThMachine, th_machine_stop)
