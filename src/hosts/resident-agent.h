/* The first host's agent under a keeper of its own, so that it outlasts a PVM. See host/agent/resident.h. */
#pragma once

#include "hosts/deployment.h"

typedef struct ThResidentAgent ThResidentAgent;

/* `directory` is the master's. */
ThResidentAgent *th_resident_agent_new(const ThDeployment *deployment, const char *directory, GError **error);
/* Has the agent join the PVM that this process is in. Returns its tid; or 0 if the agent is sound but the
 * PVM is not; or -1 if the agent does not answer. */
int th_resident_agent_enrol(ThResidentAgent *resident_agent, int seconds);
void th_resident_agent_free(ThResidentAgent *resident_agent);
