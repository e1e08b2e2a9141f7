/* libpvm waits for minutes on a host that has gone silent, and has no time-outs. A watchdog cuts this process
 * off from its daemon at a deadline, which makes the call in hand, and all later ones, fail. */
#pragma once

#include "remote/channel.h"

typedef struct ThWatchdog ThWatchdog;

/* `keeper` is the daemon's, which is then made to end it. If it is NULL, the process must be enrolled. */
ThWatchdog *th_watchdog_start(int seconds, ThChannel *keeper);
void th_watchdog_stop(ThWatchdog *watchdog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThWatchdog, th_watchdog_stop)
