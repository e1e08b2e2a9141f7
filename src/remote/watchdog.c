/* The watchdog's thread, which watches the deadline and the daemons' keepers. */
#include "remote/watchdog.h"

#include "base/error.h"

#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include <pvm3.h>

#define LOOK_MICROSECONDS 10000

struct ThWatchdog {
    GThread *thread;
    GAsyncQueue *dismissal;
    int socket;
    ThChannel *keeper;

    GMutex lock;
    gint64 deadline;
    GHashTable *owners; /* By keeper. */
    void *suspect;
    bool has_fired;
};

static gboolean has_ended(void *keeper, void *owner, void *unused)
{
    return th_channel_has_ended(keeper);
}

/* Needs the lock. */
static void look(ThWatchdog *watchdog)
{
    if (watchdog->has_fired)
        return;
    void *dead = g_hash_table_find(watchdog->owners, has_ended, NULL);
    if (!dead && g_get_monotonic_time() < watchdog->deadline)
        return;

    watchdog->has_fired = true;
    watchdog->suspect = dead ? dead : watchdog->suspect;
    if (watchdog->keeper)
        th_channel_hang_up(watchdog->keeper);
    else
        shutdown(watchdog->socket, SHUT_RDWR);
}

static void *keep_watch(void *data)
{
    ThWatchdog *watchdog = data;

    while (!g_async_queue_timeout_pop(watchdog->dismissal, LOOK_MICROSECONDS) &&
           !th_watchdog_has_fired(watchdog, NULL))
        continue;
    return NULL;
}

ThWatchdog *th_watchdog_start(int seconds, ThChannel *keeper, GError **error)
{
    ThWatchdog *watchdog = g_new(ThWatchdog, 1);
    int *sockets;

    *watchdog = (ThWatchdog){NULL,
                             g_async_queue_new(),
                             !keeper && pvm_getfds(&sockets) > 0 ? sockets[0] : -1,
                             keeper,
                             .deadline = th_deadline_in(seconds),
                             .owners = g_hash_table_new(NULL, NULL)};
    g_mutex_init(&watchdog->lock);
    if (!(watchdog->thread = th_thread_new("watchdog", keep_watch, watchdog, error)))
        g_clear_pointer(&watchdog, th_watchdog_stop);
    return watchdog;
}

void th_watchdog_stop(ThWatchdog *watchdog)
{
    g_async_queue_push(watchdog->dismissal, watchdog);
    g_clear_pointer(&watchdog->thread, g_thread_join);
    g_async_queue_unref(watchdog->dismissal);
    g_hash_table_unref(watchdog->owners);
    g_mutex_clear(&watchdog->lock);
    g_free(watchdog);
}

void th_watchdog_allow(ThWatchdog *watchdog, int seconds, void *suspect)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&watchdog->lock);

    watchdog->deadline = th_deadline_in(seconds);
    watchdog->suspect = watchdog->has_fired ? watchdog->suspect : suspect;
}

void th_watchdog_watch(ThWatchdog *watchdog, ThChannel *keeper, void *owner)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&watchdog->lock);

    g_hash_table_insert(watchdog->owners, keeper, owner);
}

bool th_watchdog_has_fired(ThWatchdog *watchdog, void **cause)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&watchdog->lock);

    look(watchdog);
    if (cause)
        *cause = watchdog->has_fired ? watchdog->suspect : NULL;
    return watchdog->has_fired;
}
