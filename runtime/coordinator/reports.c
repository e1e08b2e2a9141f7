/* What the agents report. */
#include "coordinator/run-private.h"

#include <glib/gi18n.h>
#include <unistd.h>

static const char *name_of(const ThRun *run, int host)
{
    return run->options->hosts[host].name;
}

static ThTask *sent_task(ThRun *run, int host, int64_t ticket, ThReader *message)
{
    ThTask *task = ticket >= 0 && ticket < run->tasks->len ? run->tasks->pdata[ticket] : NULL;

    if (task && task->run && task->state == TH_TASK_SENT && task->host == host)
        return task;
    message->bad = true;
    return NULL;
}

static void take_done(ThRun *run, int host, ThReader *message)
{
    ThTask *task = sent_task(run, host, th_get(message), message);
    double seconds = (double)th_get_within(message, 0, INT64_MAX) * 1e-9;

    for (int i = 0; task && i < task->n_operands; i++) {
        ThPiece *output = task->operands[i].output;
        if (output && output->flags & TH_PIECE_REPORTED)
            th_get_elements(message, output->type, th_piece_learn(output), (size_t)th_piece_bytes(output));
    }
    if (!task || message->bad)
        return;

    run->statistics.hosts[host].busy_seconds += seconds;
    run->statistics.hosts[host].calls += task->kind == TH_TASK_CALL;
    run->statistics.calls += task->kind == TH_TASK_CALL;
    th_dispatch_returned(task, seconds);
    th_task_done(task);
}

static char *describe_signal(int number)
{
    const char *name = sigabbrev_np(number);

    return name ? g_strdup_printf("SIG%s (%s)", name, g_strsignal(number))
                : g_strdup_printf(_("signal %d"), number);
}

static char *describe_failure(const char *who, const char *host, ThCause cause, int64_t number,
                              const char *text)
{
    g_autofree char *detail = NULL;

    switch (cause) {
    case TH_CAUSE_SIGNAL:
        detail = describe_signal((int)number);
        return g_strdup_printf(_("%s was killed by %s on host '%s'"), who, detail, host);
    case TH_CAUSE_EXIT:
        return g_strdup_printf(_("%s called exit or STOP, with status %d, on host '%s'"), who, (int)number,
                               host);
    case TH_CAUSE_MEMORY:
        detail = g_format_size((guint64)number);
        return g_strdup_printf(_("host '%s' is out of memory: it has no room for %s"), host, detail);
    case TH_CAUSE_OVERFLOW:
        return g_strdup(_("integer overflow"));
    case TH_CAUSE_SYSTEM:
        detail = g_utf8_make_valid(text, -1);
        return g_strdup_printf(_("host '%s' cannot run the program: %s"), host, detail);
    default:
        return g_strdup_printf(_("host '%s' got a message that it does not understand"), host);
    }
}

static void take_failure(ThRun *run, int host, ThReader *message)
{
    int64_t ticket = th_get(message);
    ThCause cause = (ThCause)th_get_below(message, TH_N_CAUSES);
    int64_t number = th_get(message);
    const char *text = th_get_string(message);
    ThTask *task = ticket == -1 ? NULL : sent_task(run, host, ticket, message);

    if (message->bad)
        return;
    g_autofree char *who = task && task->kind == TH_TASK_CALL
                               ? g_strdup_printf(_("routine '%s'"), task->origin.step->routine->name)
                               : g_strdup(_("a worker"));
    g_autofree char *description = describe_failure(who, name_of(run, host), cause, number, text);
    if (task) {
        th_dispatch_returned(task, -1);
        th_task_fail(task, g_steal_pointer(&description));
    } else {
        th_run_fail(run, "%s", description);
    }
}

static void take_print(ThRun *run, ThReader *message)
{
    int descriptor = (int)th_get_within(message, STDOUT_FILENO, STDERR_FILENO + 1);
    size_t bytes;
    const char *lines = th_get_blob(message, &bytes);

    if (!message->bad)
        run->options->print(descriptor, lines, bytes, run->options->data);
}

void th_take_reports(ThRun *run, int host, ThReader *message)
{
    while (th_reader_has_more(message)) {
        switch ((ThReport)th_get_below(message, TH_REPORT_STOPPED + 1)) {
        case TH_REPORT_READY:
            g_free(run->statistics.hosts[host].architecture);
            run->statistics.hosts[host].architecture = g_utf8_make_valid(th_get_string(message), -1);
            run->host_states[host] = TH_HOST_READY;
            break;
        case TH_REPORT_DONE:
            take_done(run, host, message);
            break;
        case TH_REPORT_FAILED:
            take_failure(run, host, message);
            break;
        case TH_REPORT_PRINT:
            take_print(run, message);
            break;
        case TH_REPORT_STOPPED:
            run->host_states[host] = TH_HOST_STOPPED;
            break;
        }
    }
    if (message->bad)
        th_run_fail(run, _("host '%s' sent a malformed message"), name_of(run, host));
}
