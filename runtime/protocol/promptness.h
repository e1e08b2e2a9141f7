/* Getting the processor soon after being woken, for the processes that others wait for. */
#pragma once

/* Asks the kernel to run this process as soon as it is woken, and not when a worker's time slice ends. That
 * gives it no greater share of the processor, and its children do not inherit it. Linux before 6.12 needs no
 * asking. */
void th_wake_promptly(void);
