/* All of a run's tasks, with the events that order them and the failures of their steps. The table knows
 * nothing of hosts: it tells the layers above through its hooks. */
#pragma once

#include "coordinator/tasks/taken-failure.h"
#include "coordinator/tasks/tracer.h"

#define TH_N_RECENT_TASKS 4096

typedef struct {
    /* A call is being submitted. The hook may set its `here`, `is_journalled` and `cost`. */
    void (*submitted)(ThTask *task, void *data);
    /* All of the task's producers have been sent, or now all are done. */
    void (*ready)(ThTask *task, void *data);
    /* Gives the outputs of a call that was marked `here`. Returns a failure's message, or NULL. */
    char *(*replay)(ThTask *task, void *data);
    /* A piece that is to go to its file has been made. */
    void (*finalised)(ThPiece *piece, void *data);
    void *data;
} ThTaskHooks;

struct ThTaskTable {
    const ThRunOptions *options;
    ThStatus *status;
    ThPieceRegistry *registry;
    ThTracer *tracer; /* NULL unless the run is traced. */
    ThTaskHooks hooks;

    ThEvents events;
    GPtrArray *by_ticket;
    GQueue spare;
    int count, n_here, n_journalled, n_withheld, n_awaiting_lookup;
    int64_t bulk; /* Of all the tasks. */
    int64_t last_age;
    GPtrArray *failures; /* Of steps; each becomes the run's error once its predecessors have finished. */
    const ThTask *failed_call;               /* The one whose failure that is, if a host ran it. */
    int n_abandoned;                         /* Of the failures, those that the run has gone on past. */
    GPtrArray *taken;                        /* Of ThTakenFailure. */
    const ThTask *recent[TH_N_RECENT_TASKS]; /* By age. Only for prefetching. */
};

void th_task_table_init(ThTaskTable *table, ThStatus *status, ThPieceRegistry *registry, ThTracer *tracer,
                        ThTaskHooks hooks);
/* Drops every task, event and failure, for a new attempt. */
void th_task_table_empty(ThTaskTable *table);
void th_task_table_clear(ThTaskTable *table);

/* Returns NULL if no task has the ticket. */
static inline ThTask *th_task_table_find(const ThTaskTable *table, int64_t ticket)
{
    ThTask *task = ticket >= 0 && ticket < table->by_ticket->len ? table->by_ticket->pdata[ticket] : NULL;
    return task && task->table ? task : NULL;
}

/* Takes over the message. `call` is the step's task if a host has run it, and otherwise NULL. */
void th_fail_step(ThTaskTable *table, const ThOrigin *origin, char *message, const ThTask *call);
/* Likewise, but it ends only the steps that depend on it. */
void th_abandon_step(ThTaskTable *table, const ThOrigin *origin, char *message, const ThTask *call);
/* Puts all such failures before the error's message. */
void th_list_abandoned_steps(const ThTaskTable *table, GError **error);
