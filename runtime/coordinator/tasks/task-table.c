/* The life of the table of tasks, and the failures of steps. */
#include "coordinator/tasks/task-table.h"

#include <glib/gi18n.h>

typedef struct {
    ThTaskTable *table;
    char *message;
    const ThTask *call;
    bool is_abandoned;
} Failure;

static void free_failure(void *data)
{
    g_free(((Failure *)data)->message);
    g_free(data);
}

void th_task_table_init(ThTaskTable *table, ThStatus *status, ThPieceRegistry *registry, ThTracer *tracer,
                        ThTaskHooks hooks)
{
    *table = (ThTaskTable){status->options,
                           status,
                           registry,
                           tracer,
                           hooks,
                           .by_ticket = g_ptr_array_new_with_free_func(g_free),
                           .failures = g_ptr_array_new_with_free_func(free_failure),
                           .taken = g_ptr_array_new_with_free_func((GDestroyNotify)th_taken_failure_free)};
    th_events_init(&table->events);
}

void th_task_table_empty(ThTaskTable *table)
{
    for (guint ticket = 0; ticket < table->by_ticket->len; ticket++) {
        ThTask *task = th_task_table_find(table, ticket);
        if (task)
            th_task_free(task);
    }
    table->n_here = table->n_journalled = table->n_withheld = table->n_awaiting_lookup = table->n_abandoned =
        0;
    table->failed_call = NULL;
    g_ptr_array_set_size(table->taken, 0);
    g_ptr_array_set_size(table->failures, 0);
    th_events_clear(&table->events);
    th_events_init(&table->events);
}

void th_task_table_clear(ThTaskTable *table)
{
    th_task_table_empty(table);
    th_events_clear(&table->events);
    g_ptr_array_unref(table->by_ticket);
    g_ptr_array_unref(table->failures);
    g_ptr_array_unref(table->taken);
}

static void confirm_failure(void *data)
{
    Failure *failure = data;

    if (!failure->table->status->error)
        failure->table->failed_call = failure->call;
    th_status_set_error(failure->table->status, TH_ERROR_FAILED, failure->message);
}

static Failure *add_failure(ThTaskTable *table, const ThOrigin *origin, char *message, const ThTask *call)
{
    g_autofree char *step = th_step_describe(origin->step, origin->indices);
    g_autofree char *callers = th_invocation_describe(origin->invocation);
    g_autofree char *own = g_strdup_printf(_("%s:%d: error: %s: %s"), origin->step->owner->graph->path,
                                           origin->step->line, step, message);
    Failure *failure = g_new(Failure, 1);

    *failure = (Failure){table, g_strconcat(own, callers, NULL), call};
    g_free(message);
    g_ptr_array_add(table->failures, failure);
    return failure;
}

void th_abandon_step(ThTaskTable *table, const ThOrigin *origin, char *message, const ThTask *call)
{
    add_failure(table, origin, message, call)->is_abandoned = true;
    if (table->n_abandoned++ == 0)
        table->failed_call = call;
}

void th_list_abandoned_steps(const ThTaskTable *table, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);

    for (guint i = 0; i < table->failures->len; i++) {
        const Failure *failure = table->failures->pdata[i];
        if (failure->is_abandoned)
            g_string_append_printf(list, "%s\n", failure->message);
    }
    g_prefix_error_literal(error, list->str);
}

/* A step that ran ahead may have failed only because one before it will. So a failure stops the unfolding,
 * but it is the run's only once all the steps before it have finished. */
void th_fail_step(ThTaskTable *table, const ThOrigin *origin, char *message, const ThTask *call)
{
    Failure *failure = add_failure(table, origin, message, call);

    if (th_event_has_happened(origin->after))
        confirm_failure(failure);
    else
        th_event_watch(&table->events, origin->after, confirm_failure, failure);
}
