/* Noticing hosts that are frozen or cut off, which PVM takes minutes to do. Agents run none of the user's
 * code, so a busy host beats as steadily as an idle one. */
#pragma once

#include "coordinator/hosts/hosts.h"

/* For the run's link, which must outlast it. A send on that which is stuck costs the host its route. */
ThLiveness *th_liveness_new(ThHosts *hosts);
void th_liveness_free(ThLiveness *liveness);

/* The host is new to the link. */
void th_liveness_await(ThLiveness *liveness, int host);
void th_liveness_hear(ThLiveness *liveness, int host);
/* It is opening its routes, and cannot beat until the other hosts have opened theirs. */
void th_liveness_excuse(ThLiveness *liveness, int host);
/* The first host's route to the second has failed. */
void th_liveness_suspect(ThLiveness *liveness, int witness, int host);
/* Loses the hosts that have been silent too long. All that has come must have been heard. */
void th_liveness_judge(ThLiveness *liveness);
