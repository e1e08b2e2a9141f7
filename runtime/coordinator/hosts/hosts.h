/* The hosts on a run's link: how each stands, what each has done, and the listening for their messages. */
#pragma once

#include "coordinator/tasks/task-table.h"

typedef struct ThLiveness ThLiveness;

typedef enum { TH_HOST_STARTING, TH_HOST_READY, TH_HOST_STOPPED, TH_HOST_ABSENT } ThHostState;

typedef enum { TH_LOSS_CLOSED, TH_LOSS_SILENT, TH_LOSS_UNREACHABLE, TH_LOSS_NO_START } ThLossCause;

typedef struct {
    void (*message)(int host, ThReader *message, void *data);
    /* After each look at the link, and so at least ten times a second. */
    void (*tick)(int64_t now, void *data);
    void *data;
} ThHostHooks;

typedef struct {
    const ThRunOptions *options;
    ThStatus *status;
    ThPieceRegistry *registry;
    ThTracer *tracer;
    ThHostHooks hooks;

    ThLink *link; /* NULL between two sets of hosts. */
    ThHostState *states;
    ThAbsence *absences;
    bool *is_closed; /* By host: it is on its way in or out, and takes no tasks. */
    int *ports;      /* Likewise: where it awaits the other members of bundles, or 0. */
    int *n_bundles;  /* Likewise: those that are for it, and have not come back. */
    int n_slots;     /* Of those that are present. */
    bool is_stopping;
    ThLiveness *liveness;    /* NULL unless hosts have a timeout. */
    ThStatistics statistics; /* All but the time and the calls that are running. */
    int64_t last_ping;
    int n_pings;     /* Not yet answered. */
    GQueue *uploads; /* By host: the contents that are on their way there. */
    int n_uploads;
    GHashTable *downloads;        /* By id. */
    GPtrArray *passing_copies;    /* Of files, for the job that is being written. */
    uint64_t *file_reads;         /* Hashes of sections that have been read from files. */
    GHashTable *doubted_routines; /* Those whose numbers have been read with a warning. */
    ThWriter recipe, inputs;      /* Of the job that is being written. */
} ThHosts;

void th_hosts_init(ThHosts *hosts, ThStatus *status, const ThTaskTable *tasks, ThHostHooks hooks);
void th_hosts_clear(ThHosts *hosts);

/* Each waits until the agents on the link have answered. After the second there is no link. */
void th_hosts_start(ThHosts *hosts);
void th_hosts_stop(ThHosts *hosts);
/* Exchanges the link for one to new agents, as the options' restarter does it. They are yet to be started. */
bool th_hosts_restart(ThHosts *hosts, bool *has_local_process, GError **error);

/* For one that the supplier has put on the link. It is closed until it is opened. */
void th_hosts_add(ThHosts *hosts, int host);
void th_hosts_open(ThHosts *hosts, int host);
void th_hosts_close(ThHosts *hosts, int host);
/* Tells one that is closed, and has neither tasks nor pieces, to leave. Once it has stopped, it is removed.
 */
void th_hosts_dismiss(ThHosts *hosts, int host);
void th_hosts_remove(ThHosts *hosts, int host);

/* Passes on the messages that have come. With `wait`, it waits a moment if there are none. */
void th_hosts_hear(ThHosts *hosts, bool wait);
void th_hosts_tick(ThHosts *hosts);

void th_hosts_note_ready(ThHosts *hosts, int host);
/* Returns false if it was not told to stop. */
bool th_hosts_note_stopped(ThHosts *hosts, int host);
void th_hosts_note_ping_answered(ThHosts *hosts);
void th_hosts_lose(ThHosts *hosts, int host, ThLossCause cause);

/* For the statistics. A rollback undoes all calls but so many for each host. */
void th_hosts_count_task(ThHosts *hosts, const ThTask *task, double seconds);
void th_hosts_reset_calls(ThHosts *hosts, const int64_t *n_calls, int64_t n_reused);
