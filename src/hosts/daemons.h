/* Starting PVM's daemons, each under a keeper. The channels of the keepers on this machine go into `keepers`.
 */
#pragma once

#include "hosts/deployment.h"

/* The command gets `socket`, unless it is -1, as descriptor 3. Returns the keeper's directory. */
char *th_start_keeper(GPtrArray *keepers, const ThDeployment *deployment, char *const *command, int socket,
                      GError **error);

/* Afterwards libpvm finds the master. */
bool th_start_master(GPtrArray *keepers, const ThDeployment *deployment, GError **error);
/* Adds the other stations that work. This process must be enrolled. */
void th_start_slaves(GPtrArray *keepers, const ThDeployment *deployment);

/* What PVM calls the station with this place in the deployment. */
char *th_daemon_name(const ThDeployment *deployment, guint place);
