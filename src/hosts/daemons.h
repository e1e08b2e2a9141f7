/* Starting PVM's daemons, each under a keeper. The channels of the keepers on this machine go into `keepers`.
 */
#pragma once

#include "hosts/deployment.h"

/* The command gets `socket`, unless it is -1, as descriptor 3. Returns the keeper's directory, which is a new
 * one unless `directory` is given. */
char *th_start_keeper(GPtrArray *keepers, const ThDeployment *deployment, const char *directory,
                      char *const *command, int socket, GError **error);

/* Afterwards libpvm finds the master. It remembers the directory, so `place` is NULL at first and is then
 * kept. */
bool th_start_master(GPtrArray *keepers, const ThDeployment *deployment, char **place, GError **error);
/* Adds the other stations that work. This process must be enrolled. */
void th_start_slaves(GPtrArray *keepers, const ThDeployment *deployment);

/* What PVM calls the station with this place in the deployment. */
char *th_daemon_name(const ThDeployment *deployment, guint place);
