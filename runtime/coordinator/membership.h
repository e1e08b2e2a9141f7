/* Taking supplied hosts into a run, and seeing them out. Neither stops the others, and no work is done again.
 */
#pragma once

#include "coordinator/control.h"
#include "coordinator/schedule/dispatch.h"

typedef struct ThMembership ThMembership;

/* For one attempt of a run that has a supplier. */
ThMembership *th_membership_new(ThDispatcher *dispatcher);
void th_membership_free(ThMembership *membership);

/* Called at each turn of the run. `control` may be NULL. */
void th_membership_advance(ThMembership *membership, ThControl *control);
/* Whether the run can go on once a host has come or gone. */
bool th_membership_is_awaited(const ThMembership *membership);
