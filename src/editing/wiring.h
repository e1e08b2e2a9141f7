/* Joining a port that writes to one that reads. */
#pragma once

#include "editing/ports.h"

/* Why it cannot be done, or NULL. */
char *th_judge_wiring(const ThPort *from, const ThPort *to);
/* Fills in the args, declares any variable, input or output that this takes, and adds the arc. A block's
 * index becomes a subscript where the ranks call for one, and an open arg that is an extent gets the array's.
 */
void th_edit_wire(ThHistory *history, const ThPorts *ports, const ThPort *from, const ThPort *to);
