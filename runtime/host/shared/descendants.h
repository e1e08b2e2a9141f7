/* Ending the processes that descend from this one. It must be their subreaper. */
#pragma once

#include <sys/types.h>

/* Ends and reaps a child that has not been reaped, with the group that it leads, if any. */
void th_kill_group(pid_t leader);
/* Likewise, and then all other descendants, but for the child `spared` and its own. Either may be 0. */
void th_kill_descendants(pid_t leader, pid_t spared);
