/* Ending a child that a routine has forked, before it can touch the worker's shared memory. */
#include "host/routines/isolation.h"

#include "host/shared/store.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static bool is_forked_child;

static void note_fork(void)
{
    is_forked_child = true;
    th_store_unshare();
}

void th_watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

void th_end_forked_child(void)
{
    if (is_forked_child)
        _exit(EXIT_SUCCESS);
}
