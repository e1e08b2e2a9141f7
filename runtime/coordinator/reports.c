/* What the agents report. */
#include "coordinator/recovery/recovery.h"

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
    int worker = th_get_below(message, th_run_count_workers(run, host));
    int64_t start = th_get_time(message);
    int64_t duration = th_get_time(message);
    int64_t fed = th_get_time(message);
    double seconds = (double)duration * 1e-9;

    for (int i = 0; task && i < task->n_operands; i++) {
        ThPiece *output = task->operands[i].output;
        if (output && output->flags & TH_PIECE_REPORTED)
            th_get_elements(message, output->type, th_piece_learn(output), (size_t)output->bytes);
    }
    if (!task || message->bad)
        return;

    if (run->tracer)
        th_tracer_done(task, worker, start, duration, fed);
    run->statistics.hosts[host].busy_seconds += seconds;
    run->statistics.hosts[host].calls += task->kind == TH_TASK_CALL;
    run->statistics.calls += task->kind == TH_TASK_CALL;
    th_dispatch_returned(task, seconds);
    if (run->recovery && task->kind == TH_TASK_CALL)
        th_journal_finish(task, seconds);
    else
        th_task_done(task);
}

static void take_failure(ThRun *run, int host, ThReader *message)
{
    int64_t ticket = th_get(message);
    ThCause cause = (ThCause)th_get_below(message, TH_N_CAUSES);
    int64_t number = th_get(message);
    const char *text = th_get_string(message);
    const GPtrArray *setups = run->options->plan->setups;
    const ThStep *setup = ticket < -1 && -2 - ticket < setups->len ? setups->pdata[-2 - ticket] : NULL;
    ThTask *task = ticket == -1 || setup ? NULL : sent_task(run, host, ticket, message);

    if (message->bad)
        return;
    g_autofree char *description =
        setup ? th_describe_routine_failure(run, host, setup->routine, cause, number, text)
              : th_describe_failure(run, host, task, cause, number, text);
    if (setup) {
        th_run_fail_step(run, &(ThOrigin){.step = setup}, g_steal_pointer(&description));
    } else if (task) {
        th_dispatch_returned(task, -1);
        th_task_fail(task, g_steal_pointer(&description));
    } else if (run->has_restarted && host > 0 && run->host_states[host] == TH_HOST_STARTING) {
        th_run_warn(run, "%s", description);
        th_run_lose_host(run, host, TH_LOSS_NO_START);
    } else {
        th_run_fail(run, "%s", description);
    }
}

static void take_print(ThRun *run, int host, ThReader *message)
{
    int descriptor = (int)th_get_within(message, STDOUT_FILENO, STDERR_FILENO + 1);
    int64_t ticket = th_get(message);
    const ThTask *task = ticket == -1 ? NULL : sent_task(run, host, ticket, message);
    int64_t time = th_get_time(message);
    size_t bytes;
    const char *lines = th_get_blob(message, &bytes);

    if (message->bad)
        return;
    run->options->print(descriptor, lines, bytes, run->options->data);
    if (run->tracer)
        th_tracer_print(run, descriptor == STDOUT_FILENO ? TH_STREAM_OUTPUT : TH_STREAM_ERRORS, host, task,
                        time, lines, bytes);
}

static void take_ready(ThRun *run, int host, ThReader *message)
{
    if (run->host_states[host] != TH_HOST_STARTING)
        return;
    th_run_note_ready(run, host);
    if (run->tracer) {
        TH_TRACE(run->tracer->writer, TH_RECORD_HOST_READY, host, th_tracer_now(run));
        th_trace_put_string(run->tracer->writer, run->options->hosts[host].architecture);
    }
}

static void take_start(ThRun *run, int host, ThReader *message)
{
    const ThTask *task = sent_task(run, host, th_get(message), message);
    int worker = th_get_below(message, th_run_count_workers(run, host));
    int64_t start = th_get_time(message);

    if (task && !message->bad)
        th_tracer_started(task, worker, start);
}

static void take_halt(ThRun *run, int host, ThReader *message)
{
    ThTask *task = sent_task(run, host, th_get(message), message);

    if (task && task->kind == TH_TASK_CALL && run->control)
        th_control_take_halt(run->control, task, message);
    else
        message->bad = true;
}

static void take_receipt(ThRun *run, int host, ThReader *message)
{
    ThReceipt receipt;

    th_get_receipt(message, &receipt);
    int64_t time = th_get_time(message);
    if (!message->bad && !th_tracer_receipt(run, host, &receipt, time))
        message->bad = true;
}

static void take_memory(ThRun *run, int host, ThReader *message)
{
    int64_t time = th_tracer_time(run, host, th_get_time(message));
    int64_t bytes = th_get_within(message, 0, INT64_MAX);

    TH_TRACE(run->tracer->writer, TH_RECORD_MEMORY, host, time, bytes);
}

static void take_share(ThRun *run, int host, ThReader *message)
{
    int slots = run->options->hosts[host].slots;
    int share = (int)th_get_within(message, 1, slots + 1);

    run->dispatcher.loads[host].slots = share;
    if (!run->tracer)
        return;
    g_autofree char *text =
        share < slots ? g_strdup_printf(_("Other runs are using its cores, so it uses %d of its %d slots."),
                                        share, slots)
                      : g_strdup(_("It uses all its slots again."));
    th_tracer_print(run, TH_STREAM_EVENT, host, NULL, th_nanoseconds() + run->tracer->clock_offsets[host],
                    text, strlen(text));
}

static void take_echo(ThRun *run, int host, ThReader *message)
{
    th_dispatch_echoed(run, host);
}

static void take_withdrawal(ThRun *run, int host, ThReader *message)
{
    th_journal_withdrawn(run);
}

static void take_heartbeat(ThRun *run, int host, ThReader *message)
{
}

static void take_meeting(ThRun *run, int host, ThReader *message)
{
    if (run->liveness)
        th_liveness_excuse(run->liveness, host);
}

static void take_replacement(ThRun *run, int host, ThReader *message)
{
    ThCause cause = (ThCause)th_get_below(message, TH_N_CAUSES);
    g_autofree char *death = th_describe_failure(run, host, NULL, cause, th_get(message), "");

    if (!message->bad)
        th_run_warn(run, _("%s; it was idle, and has been replaced"), death);
}

static void take_difference(ThRun *run, int host, ThReader *message)
{
    const ThTask *task = sent_task(run, host, th_get(message), message);
    int64_t number = th_get(message);

    message->bad |= task && task->kind != TH_TASK_CALL;
    if (!task || message->bad || !g_hash_table_add(run->impure_routines, (void *)task->origin.step->routine))
        return;
    g_autofree char *difference = th_describe_difference(task, number);
    th_run_warn(run, "%s", difference);
}

static void take_unreachable(ThRun *run, int host, ThReader *message)
{
    int other = th_get_below(message, run->options->n_hosts);

    if (other == host)
        th_run_lose_host(run, host, TH_LOSS_UNREACHABLE);
    else if (run->liveness)
        th_liveness_suspect(run->liveness, host, other);
}

static void take_stop(ThRun *run, int host, ThReader *message)
{
    if (run->is_stopping)
        run->host_states[host] = TH_HOST_STOPPED;
    else
        message->bad = true;
}

void th_take_reports(ThRun *run, int host, ThReader *message)
{
    static const struct {
        void (*take)(ThRun *run, int host, ThReader *message);
        bool needs_trace, needs_recovery;
    } reports[] = {
        [TH_REPORT_READY] = {take_ready},
        [TH_REPORT_DONE] = {take_done},
        [TH_REPORT_FAILED] = {take_failure},
        [TH_REPORT_PRINT] = {take_print},
        [TH_REPORT_STARTED] = {take_start, true},
        [TH_REPORT_HALTED] = {take_halt, true},
        [TH_REPORT_RECEIPT] = {take_receipt, true},
        [TH_REPORT_MEMORY] = {take_memory, true},
        [TH_REPORT_SHARE] = {take_share},
        [TH_REPORT_ECHO] = {take_echo},
        [TH_REPORT_DATA] = {th_filing_take_data, .needs_recovery = true},
        [TH_REPORT_WITHDRAWN] = {take_withdrawal, .needs_recovery = true},
        [TH_REPORT_HEARTBEAT] = {take_heartbeat},
        [TH_REPORT_UNREACHABLE] = {take_unreachable},
        [TH_REPORT_STOPPED] = {take_stop},
        [TH_REPORT_MEETING] = {take_meeting},
        [TH_REPORT_REPLACED] = {take_replacement},
        [TH_REPORT_DIFFERED] = {take_difference},
    };

    th_dispatch_hear(run);
    while (th_reader_has_more(message)) {
        int kind = th_get_below(message, G_N_ELEMENTS(reports));
        if ((reports[kind].needs_trace && !run->tracer) || (reports[kind].needs_recovery && !run->recovery))
            message->bad = true;
        if (!message->bad)
            reports[kind].take(run, host, message);
    }
    if (message->bad)
        th_run_fail(run, _("host '%s' sent a malformed message"), name_of(run, host));
}
