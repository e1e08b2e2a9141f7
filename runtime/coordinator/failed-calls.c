/* Choosing among a retry, the node's `failed`, --keep-going and the end of the run. */
#include "coordinator/failed-calls.h"

#include <errno.h>
#include <glib/gi18n.h>

/* A host's own trouble, such as a full disk, must not pass for a point of a sweep that has no answer. */
static bool is_fault_of_call(ThCause cause, int64_t number)
{
    switch (cause) {
    case TH_CAUSE_MEMORY:
    case TH_CAUSE_DISK:
    case TH_CAUSE_SYSTEM:
    case TH_CAUSE_PROTOCOL:
    case TH_CAUSE_FILE_LIMIT:
    case TH_CAUSE_STATE_LOST:
    case TH_CAUSE_CHANGED_INPUT:
    case TH_CAUSE_UNSET_OUTPUT:
        return false;
    case TH_CAUSE_FILE:
        return number == ENOENT || number == ELOOP || number == ENOTSUP;
    default:
        return true;
    }
}

static void trace_try(const ThTask *task, const char *message)
{
    g_autofree char *step = th_step_describe(task->origin.step, task->origin.indices);
    g_autofree char *line =
        g_strdup_printf(_("%s:%d: warning: %s: %s"), task->origin.step->owner->graph->path,
                        task->origin.step->line, step, message);

    th_tracer_failed_try(task, line);
}

void th_handle_failure(ThRun *run, ThTask *task, ThCause cause, int64_t number, char *message)
{
    const ThStep *step = task->origin.step;

    th_dispatch_returned(&run->dispatcher, task, -1);
    if (!task->is_withheld || task->has_failed || !is_fault_of_call(cause, number)) {
        th_task_fail(task, message);
        return;
    }
    bool is_last_try = task->n_failures++ == step->routine->retries;
    if (is_last_try && !step->failed) {
        if (task->is_journalled && run->options->keeps_going)
            th_journal_withdrawn(&run->recovery->journal);
        (run->options->keeps_going ? th_task_abandon : th_task_fail)(task, message);
        return;
    }

    task->has_failed = is_last_try;
    if (run->tracer)
        trace_try(task, message);
    if (task->has_failed) {
        task->taken = th_taken_failure_new(&task->origin, run->options->hosts[task->host].name, message);
        g_ptr_array_add(run->tasks.taken, (void *)task->taken);
    } else {
        g_free(message);
    }
    if (!run->status.has_ended)
        th_dispatch_again(&run->dispatcher, task);
}
