/* libpvm waits for minutes on a host that has died or gone silent, and has no time-outs. A watchdog cuts this
 * process off from its daemon at a deadline, or as soon as another daemon ends. That makes the call in hand,
 * and all later ones, fail. */
#pragma once

#include "remote/channel.h"

typedef struct ThWatchdog ThWatchdog;

/* `keeper` is the daemon's, which is then made to end it. If it is NULL, the process must be enrolled. */
ThWatchdog *th_watchdog_start(int seconds, ThChannel *keeper, GError **error);
void th_watchdog_stop(ThWatchdog *watchdog);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThWatchdog, th_watchdog_stop)

/* Sets a new deadline. If that passes, the suspect is taken for the cause; it may be NULL. */
void th_watchdog_allow(ThWatchdog *watchdog, int seconds, void *suspect);
/* Watches another daemon's keeper. If that ends, its owner is taken for the cause. */
void th_watchdog_watch(ThWatchdog *watchdog, ThChannel *keeper, void *owner);
/* `cause` may be NULL. */
bool th_watchdog_has_fired(ThWatchdog *watchdog, void **cause);
