/* Turning tasks, transfers and hosts' times into the records of a trace. */
#include "coordinator/tasks/tracer.h"

#include "coordinator/tasks/task-table.h"
#include "coordinator/tracing/records.h"

#include <math.h>

#define FLUSH_NANOSECONDS INT64_C(40000000)

static void write_step(const ThRunOptions *options, const ThStep *step)
{
    g_autofree char *id = th_step_full_id(step);
    const ThRoutine *routine = step->routine;

    bool has_needs = options->needs && routine && step->kind == TH_STEP_CALL;

    th_record_step(options->trace,
                   &(ThStepRecord){step->kind, step->owner->block ? step->owner->block->number - 1 : -1, id,
                                   routine ? routine->name : NULL, step->index, step->owner->graph->number,
                                   routine && routine->graph ? routine->graph->number : -1,
                                   routine && routine->local, has_needs ? routine->needs : (ThNeeds){0},
                                   has_needs ? options->needs[routine->number].cores : 0});
}

static GBytes *bytes_of(const char *text)
{
    return g_bytes_new_static(text, text ? strlen(text) : 0);
}

void th_trace_program(const ThRunOptions *options)
{
    const ThPlan *plan = options->plan;
    g_autofree char *path = g_canonicalize_filename(plan->path, NULL);
    g_autoptr(GBytes) text = bytes_of(options->program_text);

    th_record_program(options->trace, options->serial, path, plan->name, text, options->pool_text);
    for (guint i = 1; i < plan->graphs->len; i++) {
        const ThGraph *graph = plan->graphs->pdata[i];
        g_autofree char *graph_path = g_canonicalize_filename(graph->path, NULL);
        g_autoptr(GBytes) graph_text = bytes_of(graph->text);
        th_record_graph(options->trace, graph->number, graph_path, graph->prefix, graph_text);
    }
    for (guint i = 0; i < plan->steps->len; i++)
        write_step(options, plan->steps->pdata[i]);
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

ThTracer *th_tracer_new(const ThStatus *status, const double *speeds)
{
    const ThRunOptions *options = status->options;
    ThTraceWriter *writer = options->trace;
    ThTracer *tracer = g_new(ThTracer, 1);

    *tracer = (ThTracer){
        .options = options,
        .status = status,
        .writer = writer,
        .first_lanes = g_new0(int, options->n_hosts),
        .clock_offsets = g_new0(int64_t, options->n_hosts),
        .sections = g_array_new(FALSE, FALSE, sizeof(int64_t)),
        .shapes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .peaks = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    for (int host = 0, n_lanes = 0; host < options->n_hosts; host++) {
        tracer->first_lanes[host] = n_lanes;
        n_lanes += th_count_workers(options, host);
        TH_TRACE(writer, TH_RECORD_HOST, options->hosts[host].slots, th_count_workers(options, host));
        th_trace_put_string(writer, options->hosts[host].name);
        th_trace_put(writer, llround(speeds[host] * 1000));
        th_trace_put(writer, options->hosts[host].memory);
        th_trace_put(writer, options->hosts[host].n_gpus);
    }
    write_links(writer, options);
    return tracer;
}

void th_tracer_free(ThTracer *tracer)
{
    g_clear_pointer(&tracer->lineage, th_lineage_free);
    g_clear_pointer(&tracer->probes, g_ptr_array_unref);
    g_array_unref(tracer->sections);
    g_hash_table_unref(tracer->shapes);
    g_hash_table_unref(tracer->peaks);
    g_free(tracer->first_lanes);
    g_free(tracer->clock_offsets);
    g_free(tracer);
}

void th_tracer_start(ThTracer *tracer)
{
    if (tracer->lineage)
        return;
    th_record_start(tracer->writer, g_get_real_time());
    tracer->lineage = th_lineage_new(tracer->writer, tracer->options->plan->has_ordinary_calls);
}

bool th_tracer_tick(ThTracer *tracer, int64_t now)
{
    const ThStatus *status = tracer->status;

    if (status->start == 0 || status->has_ended || now - tracer->last_flush < FLUSH_NANOSECONDS)
        return false;
    tracer->last_flush = now;
    TH_TRACE(tracer->writer, TH_RECORD_NOW, now - status->start);
    th_trace_flush(tracer->writer);
    return true;
}

int64_t th_tracer_time(const ThTracer *tracer, int host, int64_t time)
{
    int64_t offset = host == TH_COORDINATOR ? 0 : tracer->clock_offsets[host];
    return tracer->status->start > 0 ? MAX(time - offset - tracer->status->start, 0) : 0;
}

int64_t th_tracer_now(const ThTracer *tracer)
{
    return th_tracer_time(tracer, TH_COORDINATOR, th_status_now(tracer->status));
}

int th_tracer_lane(const ThTracer *tracer, int host, int worker)
{
    return tracer->first_lanes[host] + worker;
}

static ThMark close_task(ThTracer *tracer, ThTraceKind kind, const ThOrigin *origin)
{
    th_lineage_depend(tracer->lineage, origin->causes.decided, 0);
    return th_lineage_close(tracer->lineage, kind, origin->step->number, origin->frame,
                            th_tracer_now(tracer));
}

/* Whether it may have to go from one host's store to another's. */
static bool is_stored(const ThPart *part)
{
    return !(part->piece->flags & TH_PIECE_REPORTED) && !th_part_travels_inline(part);
}

/* Which bytes a task reads tells a prediction what a host has already. */
static void write_reads(const ThTask *task, int count)
{
    ThTraceWriter *writer = task->table->tracer->writer;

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

static void write_variable(ThTracer *tracer, ThVariable *variable)
{
    ThPlace whole = th_place_of_whole(variable);
    ThView shape = th_place_shape(&whole);

    variable->traced_as = ++tracer->n_variables;
    g_hash_table_insert(tracer->shapes, (char *)variable->declaration->name, g_memdup2(&shape, sizeof shape));
    TH_TRACE(tracer->writer, TH_RECORD_VARIABLE, variable->pages.type, shape.rank);
    for (int d = 0; d < shape.rank; d++)
        th_trace_put(tracer->writer, shape.extents[d]);
    th_trace_put_string(tracer->writer, variable->declaration->name);
}

void th_tracer_note_section(ThTracer *tracer, ThVariable *variable, const ThSpan *box, unsigned use)
{
    if (variable->rank == 0 || tracer->n_sections >= TH_MOST_TRACED_SECTIONS ||
        th_box_volume(box, variable->rank) == 0)
        return;
    if (variable->traced_as == 0)
        write_variable(tracer, variable);
    tracer->n_sections++;
    g_array_append_vals(tracer->sections, (int64_t[]){variable->traced_as - 1, use}, 2);
    for (int d = 0; d < variable->rank; d++)
        g_array_append_vals(tracer->sections, (int64_t[]){box[d].lo, box[d].hi - box[d].lo}, 2);
}

void th_tracer_write_sections(ThTracer *tracer, ThMark mark)
{
    GArray *fields = tracer->sections;

    if (fields->len > 0)
        TH_TRACE(tracer->writer, TH_RECORD_SECTIONS, mark - 1);
    for (guint i = 0; i < fields->len; i++)
        th_trace_put(tracer->writer, g_array_index(fields, int64_t, i));
    fields->len = 0;
}

void th_tracer_task(ThTask *task)
{
    ThLineage *lineage = task->table->tracer->lineage;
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
    task->mark = close_task(task->table->tracer,
                            !is_call     ? TH_TRACE_BUILTIN
                            : task->here ? TH_TRACE_ASSIGNMENT
                                         : TH_TRACE_CALL,
                            &task->origin);
    if (n_stored > 0)
        write_reads(task, n_stored);
    if (is_call)
        th_tracer_write_sections(task->table->tracer, task->mark);
    for (int i = 0; i < task->n_operands; i++) {
        if (task->operands[i].output)
            task->operands[i].output->maker = task->mark;
    }
}

ThMark th_tracer_assignment(ThTracer *tracer, const ThOrigin *origin)
{
    th_lineage_depend_on_reads(tracer->lineage);
    return close_task(tracer, origin->step->kind == TH_STEP_ENTRY ? TH_TRACE_JUNCTION : TH_TRACE_ASSIGNMENT,
                      origin);
}

void th_tracer_widen(const ThTask *task, const int *slots, int count)
{
    const ThTracer *tracer = task->table->tracer;

    if (task->mark == 0)
        return;
    TH_TRACE(tracer->writer, TH_RECORD_LANES, task->mark - 1);
    for (int i = 0; i < count; i++)
        th_trace_put(tracer->writer, th_tracer_lane(tracer, task->host, slots[i]));
}

void th_tracer_peak(const ThTask *task, int64_t bytes)
{
    const ThTracer *tracer = task->table->tracer;
    const int64_t *most = g_hash_table_lookup(tracer->peaks, task->origin.step);

    if (most && *most >= bytes)
        return;
    g_hash_table_insert(tracer->peaks, (void *)task->origin.step, g_memdup2(&bytes, sizeof bytes));
    TH_TRACE(tracer->writer, TH_RECORD_PEAK, task->origin.step->number - 1, bytes);
}

void th_tracer_started(const ThTask *task, int worker, int64_t start)
{
    const ThTracer *tracer = task->table->tracer;

    if (task->mark != 0 && !task->has_failed)
        TH_TRACE(tracer->writer, TH_RECORD_STARTED, task->mark - 1,
                 th_tracer_lane(tracer, task->host, worker), th_tracer_time(tracer, task->host, start));
}

void th_tracer_done(const ThTask *task, int worker, int64_t start, int64_t duration, int64_t fed)
{
    const ThTracer *tracer = task->table->tracer;

    if (task->mark != 0 && !task->has_failed)
        TH_TRACE(tracer->writer, TH_RECORD_ENDED, task->mark - 1, th_tracer_lane(tracer, task->host, worker),
                 th_tracer_time(tracer, task->host, start), duration,
                 fed > 0 ? th_tracer_time(tracer, task->host, fed) : 0, false);
}

static void end_now(const ThTracer *tracer, ThMark mark, bool failed)
{
    if (mark != 0)
        TH_TRACE(tracer->writer, TH_RECORD_ENDED, mark - 1, -1, th_tracer_now(tracer), 0, 0, failed);
}

void th_tracer_reused(const ThTask *task)
{
    TH_TRACE(task->table->tracer->writer, TH_RECORD_REUSED, task->mark - 1,
             th_tracer_now(task->table->tracer));
}

void th_tracer_ended(const ThTask *task, bool failed)
{
    if (task->kind != TH_TASK_CALL || !(task->here || task->has_failed))
        end_now(task->table->tracer, task->mark, failed);
}

void th_tracer_failed_try(const ThTask *task, const char *message)
{
    ThTracer *tracer = task->table->tracer;

    th_tracer_print(tracer, TH_STREAM_FAILURE, task->host, task,
                    th_nanoseconds() + tracer->clock_offsets[task->host], message, strlen(message));
    TH_TRACE(tracer->writer, TH_RECORD_FAILED_TRY, task->mark - 1, th_tracer_now(tracer), task->has_failed);
}

int64_t th_tracer_contents(const ThTask *task, const char *name, int64_t bytes, bool are_results)
{
    ThTracer *tracer = task->table->tracer;

    TH_TRACE(tracer->writer, TH_RECORD_TRANSFER, are_results ? task->host : 0, are_results ? 0 : task->host,
             bytes, are_results ? task->mark - 1 : -1, are_results ? -1 : task->mark - 1);
    th_trace_put_string(tracer->writer, name);
    th_trace_put(tracer->writer, 0);
    return ++tracer->last_transfer;
}

void th_tracer_failed_step(ThTracer *tracer, const ThOrigin *origin)
{
    end_now(tracer, close_task(tracer, TH_TRACE_BUILTIN, origin), true);
}

int64_t th_tracer_transfer(const ThTask *task, const ThPart *part, int from)
{
    ThTracer *tracer = task->table->tracer;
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

bool th_tracer_receipt(ThTracer *tracer, int host, const ThReceipt *receipt, int64_t time)
{
    if (receipt->tag > tracer->last_transfer || receipt->sender >= tracer->options->n_hosts)
        return false;
    if (receipt->sender == TH_COORDINATOR)
        tracer->clock_offsets[host] =
            th_align_clock(tracer->clock_offsets[host], receipt->departure, time, th_nanoseconds());
    if (receipt->tag == 0)
        return true;

    /* What is left of the clocks' error is less than a round trip, but that may be more than a transfer
     * takes. */
    int64_t arrival = th_tracer_time(tracer, host, time);
    int64_t departure = MIN(th_tracer_time(tracer, receipt->sender, receipt->departure), arrival);
    th_record_moved(tracer->writer, receipt->tag - 1, departure, receipt->is_last ? arrival : -1);
    return true;
}

void th_tracer_print(ThTracer *tracer, ThTraceStream stream, int host, const ThTask *task, int64_t time,
                     const char *text, size_t bytes)
{
    TH_TRACE(tracer->writer, TH_RECORD_PRINT, th_tracer_time(tracer, host, time), stream, host,
             task ? task->mark - 1 : -1);
    th_trace_put_bytes(tracer->writer, text, bytes);
}

void th_tracer_event(ThTracer *tracer, int host, const char *text)
{
    th_tracer_print(tracer, TH_STREAM_EVENT, host, NULL, th_nanoseconds() + tracer->clock_offsets[host], text,
                    strlen(text));
}

void th_tracer_lose_host(ThTracer *tracer, int host)
{
    TH_TRACE(tracer->writer, TH_RECORD_HOST_LOST, host, th_tracer_now(tracer));
}

void th_tracer_roll_back(ThTracer *tracer)
{
    TH_TRACE(tracer->writer, TH_RECORD_ROLLBACK, th_tracer_now(tracer));
    th_trace_flush(tracer->writer);
}
