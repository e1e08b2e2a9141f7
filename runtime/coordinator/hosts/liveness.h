/* Noticing hosts that are frozen or cut off, which PVM takes minutes to do. Agents run none of the user's
 * code, so a busy host beats as steadily as an idle one. */
#pragma once

#include "coordinator/hosts/hosts.h"

/* For the run's link, which must outlast it. */
ThLiveness *th_liveness_new(ThHosts *hosts);
void th_liveness_free(ThLiveness *liveness);

void th_liveness_hear(ThLiveness *liveness, int host);
/* It is opening its routes, and cannot beat until the other hosts have opened theirs. */
void th_liveness_excuse(ThLiveness *liveness, int host);
/* The first host's route to the second has failed. */
void th_liveness_suspect(ThLiveness *liveness, int witness, int host);
/* Loses the hosts that have been silent too long. All that has come must have been heard. */
void th_liveness_judge(ThLiveness *liveness);

/* As th_link_flush(), but a send that is stuck costs the host its route. */
void th_liveness_send(ThLiveness *liveness, int host, ThWriter *orders);
