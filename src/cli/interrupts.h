/* How a run takes SIGINT, SIGTERM and SIGHUP. At first they end the process at once, since there is nothing
 * to wind up that the keepers will not. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* Returns the flag that they set. */
const volatile sig_atomic_t *th_catch_interrupts(bool json);
/* From here on the run gets a moment in which to finish starting its hosts, so that it can end its trace. */
void th_interrupts_wait_briefly(void);
/* From here on the run is left to wind up, unless the user interrupts it again. */
void th_interrupts_wait(void);
