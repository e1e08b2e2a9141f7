/* The dispatcher takes tasks that are ready, or soon will be, and decides which host gets each, and when. */
#pragma once

#include "coordinator/hosts/hosts.h"
#include "coordinator/schedule/costs.h"
#include "coordinator/schedule/needs.h"
#include "coordinator/schedule/placement.h"

#define TH_ECHOES_KEPT 4

/* In a pool of up to this many hosts, each is considered for every call. */
#define TH_FEW_HOSTS 16

/* The last round trips to a host. */
typedef struct {
    double seconds[TH_ECHOES_KEPT];
    unsigned count;
    double sent, next; /* The second is infinite while one is on its way. */
} ThEchoes;

/* The hosts that are considered for a task, with the load and the estimate of each. */
typedef struct {
    int count;
    int *hosts;
    ThHostLoad *loads;
    ThEstimate *estimates;
} ThCandidates;

/* Whether a journalled local call may be sent now. If so, it is. */
typedef bool (*ThAdmitLocal)(ThTask *task, void *data);

typedef struct {
    const ThRunOptions *options;
    const ThStatus *status;
    ThTaskTable *tasks;
    ThHosts *hosts;
    ThAdmitLocal admit_local;
    void *data;

    GQueue due, ahead, local;
    ThHeap *held; /* By host, like the next three. */
    ThEchoes *echoes;
    ThHostLoad *loads;
    double *transfers_end;
    int *n_tasks_at;     /* Those that have been sent there, and have not returned. */
    int64_t *held_slots; /* By routine: those that its held calls will take. */
    double longest_call; /* In seconds, so far. */
    ThCandidates candidates;
    ThQuotas quotas;
    /* In a large pool: the hosts whose load has changed, those with a slot to spare, and those with held
     * calls. */
    ThHostSet changed, idle, holding;
    int last_listed;
    int n_at_hosts; /* Tasks that have been sent, and have not returned. */
    int n_running;  /* Of those, the calls. */
    int64_t n_returned, n_returned_at_replan;
    double now, next_replan;
    bool holds_long_calls, is_closed;
    unsigned n_rankings;
} ThDispatcher;

void th_dispatcher_init(ThDispatcher *dispatcher, ThTaskTable *tasks, ThHosts *hosts,
                        ThAdmitLocal admit_local, void *data);
void th_dispatcher_clear(ThDispatcher *dispatcher);
/* It sends no more calls. */
void th_dispatcher_close(ThDispatcher *dispatcher);

/* All of the task's producers have been sent, or now all are done. */
void th_dispatch_reconsider(ThDispatcher *dispatcher, ThTask *task);
/* Sends all that should be sent now. */
void th_dispatch(ThDispatcher *dispatcher);

/* A host has been opened or closed, so the calls that have not been sent choose again. */
void th_dispatch_regroup(ThDispatcher *dispatcher);

/* A message has come,  and with it may come any of the next. */
void th_dispatch_hear(ThDispatcher *dispatcher);
void th_dispatch_echoed(ThDispatcher *dispatcher, int host);
/* The host now uses so many of its slots. */
void th_dispatch_share(ThDispatcher *dispatcher, int host, int slots);
/* For a call that has returned, having failed: sends it again, to another host if there is one; or, if its
 * node has taken the failure, has its outputs blanked. */
void th_dispatch_again(ThDispatcher *dispatcher, ThTask *task);
/* The task has left its host, done or not. A negative time means not. */
void th_dispatch_returned(ThDispatcher *dispatcher, ThTask *task, double seconds);
