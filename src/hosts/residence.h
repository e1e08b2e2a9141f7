/* The first host's agent under a keeper of its own, so that it outlasts a PVM. See host/resident.h. */
#pragma once

#include "hosts/deployment.h"

typedef struct ThResidence ThResidence;

/* `directory` is the master's. */
ThResidence *th_residence_new(const ThDeployment *deployment, const char *directory, GError **error);
/* Has the agent join the PVM that this process is in. Returns its tid; or 0 if the agent is sound but the
 * PVM is not; or -1 if the agent does not answer. */
int th_residence_enrol(ThResidence *residence, int seconds);
void th_residence_free(ThResidence *residence);
