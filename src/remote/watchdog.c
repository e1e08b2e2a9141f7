#include "remote/watchdog.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include <pvm3.h>

struct ThWatchdog {
    GThread *thread;
    GAsyncQueue *dismissal;
    int seconds, socket;
    ThChannel *keeper;
};

static void *keep_watch(void *data)
{
    ThWatchdog *watchdog = data;

    if (g_async_queue_timeout_pop(watchdog->dismissal, (guint64)watchdog->seconds * G_USEC_PER_SEC))
        return NULL;
    if (watchdog->keeper)
        th_channel_hang_up(watchdog->keeper);
    else
        shutdown(watchdog->socket, SHUT_RDWR);
    return NULL;
}

ThWatchdog *th_watchdog_start(int seconds, ThChannel *keeper)
{
    ThWatchdog *watchdog = g_new(ThWatchdog, 1);
    int *sockets;

    *watchdog = (ThWatchdog){NULL, g_async_queue_new(), seconds,
                             !keeper && pvm_getfds(&sockets) > 0 ? sockets[0] : -1, keeper};
    watchdog->thread = g_thread_new("watchdog", keep_watch, watchdog);
    return watchdog;
}

void th_watchdog_stop(ThWatchdog *watchdog)
{
    g_async_queue_push(watchdog->dismissal, watchdog);
    g_thread_join(watchdog->thread);
    g_async_queue_unref(watchdog->dismissal);
    g_free(watchdog);
}
