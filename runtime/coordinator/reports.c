/* What the agents report. */
#include "coordinator/reports.h"

#include "coordinator/failed-calls.h"
#include "coordinator/hosts/downloads.h"
#include "coordinator/hosts/failure-text.h"
#include "coordinator/hosts/liveness.h"
#include "coordinator/hosts/results.h"
#include "coordinator/tasks/probes.h"
#include "coordinator/tracing/records.h"

#include <glib/gi18n.h>
#include <unistd.h>

static const char *name_of(const ThRun *run, int host)
{
    return run->options->hosts[host].name;
}

static ThTask *sent_task(ThRun *run, int host, int64_t ticket, ThReader *message)
{
    ThTask *task = th_task_table_find(&run->tasks, ticket);

    if (task && task->state == TH_TASK_SENT && task->host == host)
        return task;
    message->bad = true;
    return NULL;
}

static void take_done(ThRun *run, int host, ThReader *message)
{
    ThTask *task = sent_task(run, host, th_get(message), message);
    int worker = th_get_below(message, th_count_workers(run->options, host));
    int64_t start = th_get_time(message);
    int64_t duration = th_get_time(message);
    int64_t fed = th_get_time(message);
    double seconds = (double)duration * 1e-9;

    for (int i = 0; task && i < task->n_operands; i++) {
        ThPiece *output = th_task_stored_output(task, i);
        size_t bytes;
        if (output && output->flags & TH_PIECE_REPORTED && task->refusal)
            th_get_blob(message, &bytes);
        else if (output && output->flags & TH_PIECE_REPORTED)
            th_get_elements(message, output->type, th_piece_learn(output), (size_t)output->bytes);
    }
    if (!task || message->bad)
        return;
    if (task->refusal) {
        if (run->tracer)
            th_tracer_started(task, worker, start);
        th_handle_failure(run, task, TH_CAUSE_BAD_RETURN, 0, g_steal_pointer(&task->refusal));
        return;
    }
    if (task->has_results && run->tracer && run->tracer->probes && !task->has_failed)
        th_sample_results(run->tracer, task);
    if (task->is_withheld && (message->bad = !th_store_results(task)))
        return;

    if (run->tracer)
        th_tracer_done(task, worker, start, duration, fed);
    th_hosts_count_task(&run->hosts, task, seconds);
    th_dispatch_returned(&run->dispatcher, task, seconds);
    if (run->unfolder.bundling && task->kind == TH_TASK_CALL)
        th_bundling_note_call(run->unfolder.bundling, task, seconds);
    if (run->recovery && task->kind == TH_TASK_BUNDLE)
        run->recovery->journal.unsaved_seconds += seconds;
    if (run->reuse && task->kind == TH_TASK_CALL)
        th_reuse_keep(run->reuse, task, seconds);
    if (run->recovery && task->kind == TH_TASK_CALL)
        th_journal_finish(&run->recovery->journal, task, seconds);
    else
        th_task_done(task);
}

/* It is done with no tally, so it is dropped. The call at fault then fails by itself. */
static void give_up_bundle(ThRun *run, ThTask *task)
{
    for (int i = 0; i < task->n_operands; i++) {
        if (task->operands[i].output)
            th_piece_withdraw(task->operands[i].output);
    }
    th_dispatch_returned(&run->dispatcher, task, -1);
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
    if (task && task->kind == TH_TASK_BUNDLE && cause != TH_CAUSE_PROTOCOL) {
        give_up_bundle(run, task);
        return;
    }
    g_autofree char *description =
        setup ? th_describe_routine_failure(run->options, host, setup->routine, cause, number, text)
              : th_describe_failure(run->options, host, task, cause, number, text);
    if (setup) {
        th_fail_step(&run->tasks, &(ThOrigin){.step = setup}, g_steal_pointer(&description), NULL);
    } else if (task) {
        th_handle_failure(run, task, cause, number, g_steal_pointer(&description));
    } else if (run->status.has_restarted && host > 0 && run->hosts.states[host] == TH_HOST_STARTING) {
        th_status_warn(&run->status, "%s", description);
        th_hosts_lose(&run->hosts, host, TH_LOSS_NO_START);
    } else {
        th_status_fail(&run->status, "%s", description);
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
        th_tracer_print(run->tracer, descriptor == STDOUT_FILENO ? TH_STREAM_OUTPUT : TH_STREAM_ERRORS, host,
                        task, time, lines, bytes);
}

static void take_ready(ThRun *run, int host, ThReader *message)
{
    if (run->hosts.states[host] != TH_HOST_STARTING)
        return;
    th_hosts_note_ready(&run->hosts, host);
    if (!run->tracer)
        return;
    th_record_host_ready(run->tracer->writer, host, th_tracer_now(run->tracer),
                         run->options->hosts[host].architecture);
    th_trace_put_string(run->tracer->writer, run->options->hosts[host].route);
}

static void take_start(ThRun *run, int host, ThReader *message)
{
    const ThTask *task = sent_task(run, host, th_get(message), message);
    int worker = th_get_below(message, th_count_workers(run->options, host));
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
    if (!message->bad && !th_tracer_receipt(run->tracer, host, &receipt, time))
        message->bad = true;
    if (!message->bad && receipt.tag == 0)
        th_hosts_note_ping_answered(&run->hosts);
}

static void take_memory(ThRun *run, int host, ThReader *message)
{
    int64_t time = th_tracer_time(run->tracer, host, th_get_time(message));
    int64_t bytes = th_get_within(message, 0, INT64_MAX);

    int64_t on_disk = th_get_within(message, 0, INT64_MAX);

    TH_TRACE(run->tracer->writer, TH_RECORD_MEMORY, host, time, bytes, on_disk);
}

static void take_share(ThRun *run, int host, ThReader *message)
{
    int slots = run->options->hosts[host].slots;
    int share = (int)th_get_within(message, 1, slots + 1);

    th_dispatch_share(&run->dispatcher, host, share);
    if (!run->tracer)
        return;
    g_autofree char *text =
        share < slots ? g_strdup_printf(_("Other runs are using its cores, so it uses %d of its %d slots."),
                                        share, slots)
                      : g_strdup(_("It uses all its slots again."));
    th_tracer_event(run->tracer, host, text);
}

static void take_echo(ThRun *run, int host, ThReader *message)
{
    th_dispatch_echoed(&run->dispatcher, host);
}

static void take_withdrawal(ThRun *run, int host, ThReader *message)
{
    th_journal_withdrawn(&run->recovery->journal);
}

static void take_heartbeat(ThRun *run, int host, ThReader *message)
{
}

static void take_meeting(ThRun *run, int host, ThReader *message)
{
    if (run->hosts.liveness)
        th_liveness_excuse(run->hosts.liveness, host);
}

static void take_replacement(ThRun *run, int host, ThReader *message)
{
    ThCause cause = (ThCause)th_get_below(message, TH_N_CAUSES);
    g_autofree char *death = th_describe_failure(run->options, host, NULL, cause, th_get(message), "");

    if (!message->bad)
        th_status_warn(&run->status, _("%s; it was idle, and has been replaced"), death);
}

static void take_difference(ThRun *run, int host, ThReader *message)
{
    const ThTask *task = sent_task(run, host, th_get(message), message);
    int64_t number = th_get(message);

    message->bad |= task && task->kind != TH_TASK_CALL;
    if (!task || message->bad || !g_hash_table_add(run->impure_routines, (void *)task->origin.step->routine))
        return;
    g_autofree char *difference = th_describe_difference(task, number);
    th_status_warn(&run->status, "%s", difference);
}

static void take_unreachable(ThRun *run, int host, ThReader *message)
{
    int other = th_get_below(message, run->options->n_hosts);

    if (other == host)
        th_hosts_lose(&run->hosts, host, TH_LOSS_UNREACHABLE);
    else if (run->hosts.liveness)
        th_liveness_suspect(run->hosts.liveness, host, other);
}

static void take_stop(ThRun *run, int host, ThReader *message)
{
    message->bad |= !th_hosts_note_stopped(&run->hosts, host);
}

static void take_data(ThRun *run, int host, ThReader *message)
{
    th_take_download(&run->hosts, host, message);
}

static void take_written(ThRun *run, int host, ThReader *message)
{
    th_take_written(&run->hosts, host, message);
}

static void take_contents(ThRun *run, int host, ThReader *message)
{
    int error = run->options->contents ? th_take_contents_chunk(message, run->options->contents) : 0;

    message->bad |= !run->options->contents;
    if (error != 0)
        th_status_fail(&run->status,
                       _("cannot keep the run's files in %s: %s; TMPDIR may name another place"),
                       run->options->contents, g_strerror(error));
}

static void take_results(ThRun *run, int host, ThReader *message)
{
    ThTask *task = sent_task(run, host, th_get(message), message);

    if (task)
        th_take_results(&run->hosts, task, message);
}

static void take_samples(ThRun *run, int host, ThReader *message)
{
    const ThTask *task = sent_task(run, host, th_get(message), message);

    if (task)
        th_take_samples(run->tracer, TH_RECORD_SAMPLE, task, message);
}

static void take_slots(ThRun *run, int host, ThReader *message)
{
    const ThTask *task = sent_task(run, host, th_get(message), message);
    int count = th_get_below(message, TH_MAX_SLOTS), slots[TH_MAX_SLOTS];

    for (int i = 0; i < count; i++)
        slots[i] = th_get_below(message, run->options->hosts[host].slots);
    if (task && !message->bad)
        th_tracer_widen(task, slots, count);
}

static void take_peak(ThRun *run, int host, ThReader *message)
{
    const ThTask *task = sent_task(run, host, th_get(message), message);
    int64_t bytes = th_get_within(message, 0, TH_MOST_MEMORY);

    if (task && !message->bad && task->kind == TH_TASK_CALL)
        th_tracer_peak(task, bytes);
}

static void take_port(ThRun *run, int host, ThReader *message)
{
    int port = th_get_below(message, G_MAXUINT16 + 1);

    run->hosts.ports[host] = run->options->hosts[host].ip_address ? port : 0;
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
        [TH_REPORT_DATA] = {take_data},
        [TH_REPORT_WRITTEN] = {take_written},
        [TH_REPORT_WITHDRAWN] = {take_withdrawal, .needs_recovery = true},
        [TH_REPORT_HEARTBEAT] = {take_heartbeat},
        [TH_REPORT_UNREACHABLE] = {take_unreachable},
        [TH_REPORT_STOPPED] = {take_stop},
        [TH_REPORT_MEETING] = {take_meeting},
        [TH_REPORT_REPLACED] = {take_replacement},
        [TH_REPORT_DIFFERED] = {take_difference},
        [TH_REPORT_CONTENTS] = {take_contents},
        [TH_REPORT_RESULTS] = {take_results},
        [TH_REPORT_SAMPLES] = {take_samples, true},
        [TH_REPORT_SLOTS] = {take_slots, true},
        [TH_REPORT_PEAK] = {take_peak, true},
        [TH_REPORT_PORT] = {take_port},
    };

    th_dispatch_hear(&run->dispatcher);
    while (th_reader_has_more(message)) {
        int kind = th_get_below(message, G_N_ELEMENTS(reports));
        if ((reports[kind].needs_trace && !run->tracer) || (reports[kind].needs_recovery && !run->recovery))
            message->bad = true;
        if (!message->bad)
            reports[kind].take(run, host, message);
    }
    if (message->bad)
        th_status_fail(&run->status, _("host '%s' sent a malformed message"), name_of(run, host));
}
