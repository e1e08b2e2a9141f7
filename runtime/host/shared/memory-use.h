/* What the kernel says of the memory that processes use. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* The most that the process has had since this was last asked, without the arrays of the store. */
int64_t th_take_peak_memory(pid_t pid);

/* How many processes the kernel has killed for want of memory. Nothing else tells that from another SIGKILL.
 */
long th_count_starvations(void);
