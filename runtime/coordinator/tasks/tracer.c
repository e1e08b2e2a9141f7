#include "coordinator/run-private.h"

#include "protocol/clock.h"

#include <math.h>

#define FLUSH_NANOSECONDS INT64_C(40000000)
#define PING_NANOSECONDS INT64_C(1000000000)

static void write_step(ThTraceWriter *writer, const ThStep *step)
{
    g_autofree char *id = th_step_full_id(step);

    TH_TRACE(writer, TH_RECORD_STEP, step->kind, step->owner->block ? step->owner->block->number - 1 : -1);
    th_trace_put_string(writer, id);
    th_trace_put_string(writer, step->routine ? step->routine->name : NULL);
    th_trace_put_string(writer, step->index);
    th_trace_put(writer, step->owner->graph->number);
    th_trace_put(writer, step->routine && step->routine->graph ? step->routine->graph->number : -1);
    th_trace_put(writer, step->routine && step->routine->local);
}

static void write_graph(ThTraceWriter *writer, const ThGraph *graph)
{
    g_autofree char *path = g_canonicalize_filename(graph->path, NULL);

    TH_TRACE(writer, TH_RECORD_GRAPH, graph->number);
    th_trace_put_string(writer, path);
    th_trace_put_string(writer, graph->prefix);
    th_trace_put_string(writer, graph->text);
}

static void write_links(ThTraceWriter *writer, const ThRunOptions *options)
{
    for (int pair = 0; pair < options->n_hosts * options->n_hosts; pair++) {
        const ThLinkSpec *link = &options->links[pair];
        if (link->is_measured)
            TH_TRACE(writer, TH_RECORD_CAPACITY, pair / options->n_hosts, pair % options->n_hosts,
                     llround(link->alone.latency * 1e9), llround(link->alone.bandwidth),
                     llround(link->contended.latency * 1e9), llround(link->contended.bandwidth));
    }
}

void th_trace_program(const ThRunOptions *options)
{
    ThTraceWriter *writer = options->trace;
    g_autofree char *path = g_canonicalize_filename(options->plan->path, NULL);

    TH_TRACE(writer, TH_RECORD_PROGRAM, options->serial);
    th_trace_put_string(writer, path);
    th_trace_put_string(writer, options->plan->name);
    th_trace_put_string(writer, options->program_text);
    th_trace_put_string(writer, options->pool_text);
    for (guint i = 1; i < options->plan->graphs->len; i++)
        write_graph(writer, options->plan->graphs->pdata[i]);
    for (guint i = 0; i < options->plan->steps->len; i++)
        write_step(writer, options->plan->steps->pdata[i]);
}

ThTracer *th_tracer_new(const ThRun *run)
{
    const ThRunOptions *options = run->options;
    ThTraceWriter *writer = options->trace;
    ThTracer *tracer = g_new(ThTracer, 1);

    *tracer = (ThTracer){
        .writer = writer,
        .first_lanes = g_new0(int, options->n_hosts),
        .clock_offsets = g_new0(int64_t, options->n_hosts),
    };
    for (int host = 0, n_lanes = 0; host < options->n_hosts; host++) {
        tracer->first_lanes[host] = n_lanes;
        n_lanes += th_run_count_workers(run, host);
        TH_TRACE(writer, TH_RECORD_HOST, options->hosts[host].slots, th_run_count_workers(run, host));
        th_trace_put_string(writer, options->hosts[host].name);
        th_trace_put(writer, llround(options->costs->speeds[host] * 1000));
    }
    write_links(writer, options);
    return tracer;
}

void th_tracer_free(ThTracer *tracer)
{
    g_free(tracer->first_lanes);
    g_free(tracer->clock_offsets);
    g_free(tracer);
}

int64_t th_tracer_time(const ThRun *run, int host, int64_t time)
{
    int64_t offset = host == TH_COORDINATOR ? 0 : run->tracer->clock_offsets[host];
    return run->start > 0 ? MAX(time - offset - run->start, 0) : 0;
}

int64_t th_tracer_now(const ThRun *run)
{
    return th_tracer_time(run, TH_COORDINATOR, th_run_now(run));
}

int th_tracer_lane(const ThRun *run, int host, int worker)
{
    return run->tracer->first_lanes[host] + worker;
}

void th_tracer_ping(ThRun *run)
{
    run->tracer->last_ping = th_nanoseconds();
    for (int host = 0; host < run->options->n_hosts; host++) {
        ThWriter *orders = th_orders_to(&run->registry, host);
        if (run->host_states[host] != TH_HOST_READY)
            continue;
        th_put_receipt(orders, TH_ORDER_RECEIPT, &(ThReceipt){0, TH_COORDINATOR, th_nanoseconds()});
        th_orders_send(run, host);
        run->tracer->n_pings++;
    }
}

void th_tracer_tick(ThRun *run, int64_t now)
{
    ThTracer *tracer = run->tracer;

    if (run->start == 0 || run->ended || now - tracer->last_flush < FLUSH_NANOSECONDS)
        return;
    tracer->last_flush = now;
    TH_TRACE(tracer->writer, TH_RECORD_NOW, now - run->start);
    th_trace_flush(tracer->writer);
    if (now - tracer->last_ping > PING_NANOSECONDS)
        th_tracer_ping(run);
}

static ThMark close_task(ThRun *run, ThTraceKind kind, const ThOrigin *origin)
{
    th_lineage_depend(run->registry.lineage, origin->causes.decided, 0);
    return th_lineage_close(run->registry.lineage, kind, origin->step->number, origin->frame,
                            th_tracer_now(run));
}

/* Whether it may have to go from one host's store to another's. */
static bool is_stored(const ThPart *part)
{
    return !(part->piece->flags & TH_PIECE_REPORTED) && !th_part_travels_inline(part);
}

/* Which bytes a task reads tells a prediction what a host has already. */
static void write_reads(const ThTask *task, int count)
{
    ThTraceWriter *writer = task->run->tracer->writer;

    th_trace_put(writer, count);
    for (const ThOperand *operand = task->operands; operand < task->operands + task->n_operands; operand++) {
        TH_FOR_PARTS (part, operand) {
            const ThPiece *piece = part->piece;
            if (!is_stored(part))
                continue;
            th_trace_put(writer, piece->maker ? task->mark - piece->maker : 0);
            th_trace_put(writer, piece->id);
            th_trace_put(writer, piece->bytes);
            th_trace_put(writer, th_piece_offset(piece, part->box) * (int64_t)th_type_size(piece->type));
            th_trace_put(writer, th_part_bytes(part));
            th_trace_put_string(writer, operand->name ? operand->name : piece->name);
        }
    }
}

void th_tracer_task(ThTask *task)
{
    ThLineage *lineage = task->run->registry.lineage;
    bool is_call = task->kind == TH_TASK_CALL;
    int n_stored = 0;

    for (const ThOperand *operand = task->operands; operand < task->operands + task->n_operands; operand++) {
        TH_FOR_PARTS (part, operand) {
            th_lineage_depend(lineage, part->piece->maker, th_part_bytes(part));
            n_stored += is_stored(part);
        }
    }
    if (is_call || task->kind == TH_TASK_EVALUATE)
        th_lineage_depend_on_reads(lineage);
    if (is_call && !task->origin.step->routine->pure)
        th_lineage_depend(lineage, task->origin.causes.finished, 0);

    /* A call that is replayed from the journal only stores what it once returned. */
    task->mark = close_task(task->run,
                            !is_call     ? TH_TRACE_BUILTIN
                            : task->here ? TH_TRACE_ASSIGNMENT
                                         : TH_TRACE_CALL,
                            &task->origin);
    if (n_stored > 0)
        write_reads(task, n_stored);
    for (int i = 0; i < task->n_operands; i++) {
        if (task->operands[i].output)
            task->operands[i].output->maker = task->mark;
    }
}

ThMark th_tracer_assignment(ThRun *run, const ThOrigin *origin)
{
    th_lineage_depend_on_reads(run->registry.lineage);
    return close_task(run, origin->step->kind == TH_STEP_ENTRY ? TH_TRACE_JUNCTION : TH_TRACE_ASSIGNMENT,
                      origin);
}

void th_tracer_started(const ThTask *task, int worker, int64_t start)
{
    const ThRun *run = task->run;

    if (task->mark != 0)
        TH_TRACE(run->tracer->writer, TH_RECORD_STARTED, task->mark - 1,
                 th_tracer_lane(run, task->host, worker), th_tracer_time(run, task->host, start));
}

void th_tracer_done(const ThTask *task, int worker, int64_t start, int64_t duration, int64_t fed)
{
    const ThRun *run = task->run;

    if (task->mark != 0)
        TH_TRACE(run->tracer->writer, TH_RECORD_ENDED, task->mark - 1,
                 th_tracer_lane(run, task->host, worker), th_tracer_time(run, task->host, start), duration,
                 fed > 0 ? th_tracer_time(run, task->host, fed) : 0, false);
}

static void end_now(const ThRun *run, ThMark mark, bool failed)
{
    if (mark != 0)
        TH_TRACE(run->tracer->writer, TH_RECORD_ENDED, mark - 1, -1, th_tracer_now(run), 0, 0, failed);
}

void th_tracer_ended(const ThTask *task, bool failed)
{
    if (task->kind != TH_TASK_CALL || !task->here)
        end_now(task->run, task->mark, failed);
}

void th_tracer_failed_step(ThRun *run, const ThOrigin *origin)
{
    end_now(run, close_task(run, TH_TRACE_BUILTIN, origin), true);
}

int64_t th_tracer_transfer(const ThTask *task, const ThPart *part, int from)
{
    ThTracer *tracer = task->run->tracer;
    const ThPiece *piece = part->piece;

    TH_TRACE(tracer->writer, TH_RECORD_TRANSFER, from, task->host, th_part_bytes(part), piece->maker - 1,
             task->mark - 1);
    th_trace_put_string(tracer->writer, piece->name);
    th_trace_put(tracer->writer, th_piece_rank(piece));
    for (int d = 0; d < th_piece_rank(piece); d++) {
        th_trace_put(tracer->writer, part->box[d].lo);
        th_trace_put(tracer->writer, part->box[d].hi);
    }
    return ++tracer->last_transfer;
}

bool th_tracer_receipt(ThRun *run, int host, const ThReceipt *receipt, int64_t time)
{
    ThTracer *tracer = run->tracer;

    if (receipt->tag > tracer->last_transfer || receipt->sender >= run->options->n_hosts)
        return false;
    if (receipt->sender == TH_COORDINATOR)
        tracer->clock_offsets[host] =
            th_align_clock(tracer->clock_offsets[host], receipt->departure, time, th_nanoseconds());
    if (receipt->tag == 0) {
        tracer->n_pings--;
        return true;
    }

    /* What is left of the clocks' error is less than a round trip, but that may be more than a transfer
     * takes. */
    int64_t arrival = th_tracer_time(run, host, time);
    int64_t departure = MIN(th_tracer_time(run, receipt->sender, receipt->departure), arrival);
    TH_TRACE(tracer->writer, TH_RECORD_MOVED, receipt->tag - 1, departure, receipt->is_last ? arrival : -1);
    return true;
}

void th_tracer_print(ThRun *run, ThTraceStream stream, int host, const ThTask *task, int64_t time,
                     const char *text, size_t bytes)
{
    TH_TRACE(run->tracer->writer, TH_RECORD_PRINT, th_tracer_time(run, host, time), stream, host,
             task ? task->mark - 1 : -1);
    th_trace_put_bytes(run->tracer->writer, text, bytes);
}

void th_tracer_lose_host(ThRun *run, int host)
{
    TH_TRACE(run->tracer->writer, TH_RECORD_HOST_LOST, host, th_tracer_now(run));
}

void th_tracer_roll_back(ThRun *run)
{
    TH_TRACE(run->tracer->writer, TH_RECORD_ROLLBACK, th_tracer_now(run));
    th_trace_flush(run->tracer->writer);
}
