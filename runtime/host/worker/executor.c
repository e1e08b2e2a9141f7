/* Preparing each operand in place or as a copy, and then running the job's routine or built-in operation. */
#include "host/worker/executor.h"

#include "host/bundle/bundle.h"
#include "host/routines/files.h"
#include "host/routines/isolation.h"
#include "host/shared/spilling.h"
#include "host/worker/debug-call.h"
#include "protocol/clock.h"
#include "protocol/prefetch.h"
#include "protocol/reduce.h"
#include "protocol/sample.h"

#include <stdlib.h>

/* Asking the kernel for a call's peak of memory takes some 20 µs. A shorter call than this cannot use much.
 */
#define LEAST_MEASURED_NANOSECONDS 2000000
#define MOST_HALT_SAMPLES ((size_t)8)

typedef struct {
    void *memory;
    size_t capacity;
} Buffer;

typedef struct {
    ThType type;
    int64_t bytes;
    ThView view;
    ThHostPiece *output;
    bool has_parts, is_discarded;
    bool is_values;
    ThReader values;
    ThCell literal;
    Buffer scratch;
} Operand;

typedef struct {
    ThHostPiece *piece; /* NULL for elements that came with the recipe. */
    const char *from;
    int64_t offset;
    ThView view;
} Part;

struct ThExecutor {
    ThJobTable *job_table;
    ThHaltPoint *halt_point;
    ThRepeater *repeater;
    femode_t floating_point; /* As the library and the setups have left it. */
    ThCaller *caller;

    ThJob *job;
    ThReader recipe;
    Buffer swapped;
    ThWriter samples;
    bool *is_measured; /* By routine: whether any of its calls has been. */
    void *pointers[TH_MAX_OPERANDS];
    int64_t extents[TH_MAX_OPERANDS][TH_MAX_RANK];
    Operand operands[TH_MAX_OPERANDS];
    ThArgument arguments[TH_MAX_OPERANDS];
};

ThExecutor *th_executor_new(ThJobTable *job_table, ThHaltPoint *halt_point, ThRepeater *repeater,
                            ThCaller *caller)
{
    ThExecutor *executor = memset(th_reallocate(NULL, sizeof *executor), 0, sizeof *executor);

    executor->job_table = job_table;
    executor->halt_point = halt_point;
    executor->repeater = repeater;
    fegetmode(&executor->floating_point);
    executor->caller = caller;
    size_t bytes = (size_t)caller->table->n_routines + 1;
    executor->is_measured = memset(th_reallocate(NULL, bytes), 0, bytes);
    return executor;
}

void th_executor_free(ThExecutor *executor)
{
    for (int i = 0; i < TH_MAX_OPERANDS; i++)
        free(executor->operands[i].scratch.memory);
    if (executor->repeater)
        th_repeater_free(executor->repeater);
    free(executor->swapped.memory);
    free(executor->is_measured);
    th_writer_clear(&executor->samples);
    free(executor);
}

static void *fail(ThExecutor *executor, ThCause cause, int64_t number)
{
    executor->job->cause = cause;
    executor->job->number = number;
    return NULL;
}

static void *or_out_of_memory(ThExecutor *executor, void *memory, int64_t bytes)
{
    return memory ? memory : fail(executor, TH_CAUSE_MEMORY, bytes);
}

static void *reserve(ThExecutor *executor, Buffer *buffer, int64_t bytes)
{
    if ((uint64_t)bytes >= buffer->capacity) {
        free(buffer->memory);
        *buffer = (Buffer){0};
        if ((uint64_t)bytes < SIZE_MAX / 2) {
            size_t capacity = ((size_t)bytes / TH_ALIGNMENT + 4) * TH_ALIGNMENT;
            buffer->memory = aligned_alloc(TH_ALIGNMENT, capacity);
            buffer->capacity = buffer->memory ? capacity : 0;
        }
    }
    return or_out_of_memory(executor, buffer->memory, bytes);
}

static const void *read_inline_elements(ThExecutor *executor, ThType type, int64_t *bytes)
{
    size_t length;
    const void *elements = th_get_blob(&executor->recipe, &length);

    *bytes = (int64_t)length;
    if (!executor->recipe.swap)
        return elements;
    void *swapped = reserve(executor, &executor->swapped, *bytes);
    if (swapped)
        th_swap_bytes(type, memcpy(swapped, elements, length), length);
    return swapped;
}

static bool holds_element(int64_t bytes, int64_t offset, int64_t size)
{
    return offset >= 0 && !__builtin_mul_overflow(offset, size, &offset) && offset <= bytes - size;
}

static bool part_fits(const Operand *operand, const Part *part, int64_t source_offset, int64_t source_bytes)
{
    int64_t size = (int64_t)th_type_size(operand->type);

    if (part->view.rank == 0)
        return holds_element(source_bytes, source_offset, size) &&
               holds_element(operand->bytes, part->offset, size);

    ThView target = operand->view;
    memcpy(target.extents, part->view.extents, (size_t)part->view.rank * sizeof(int64_t));
    return part->view.rank == target.rank && th_view_fits(&part->view, source_offset, source_bytes / size) &&
           th_view_fits(&target, part->offset, operand->bytes / size);
}

static bool read_part(ThExecutor *executor, const Operand *operand, Part *part)
{
    ThReader *recipe = &executor->recipe;
    int64_t size = (int64_t)th_type_size(operand->type);
    int64_t input = th_get_within(recipe, -1, executor->job->n_inputs);
    int64_t source_offset = th_get(recipe);
    int64_t source_bytes;

    part->offset = th_get(recipe);
    th_get_view(recipe, &part->view);
    part->piece = input < 0 ? NULL : executor->job->inputs[input].piece;
    if (part->piece) {
        source_bytes = part->piece->bytes;
        if (part->piece->arrival > executor->job->fed)
            executor->job->fed = part->piece->arrival;
        part->from =
            or_out_of_memory(executor, th_job_table_pin(executor->job_table, part->piece), source_bytes);
    } else {
        part->from = read_inline_elements(executor, operand->type, &source_bytes);
    }
    if (!part->from)
        return false;

    if (recipe->bad || !part_fits(operand, part, source_offset, source_bytes))
        return fail(executor, TH_CAUSE_PROTOCOL, 0);
    part->from += source_offset * size;
    return true;
}

/* Whether the part, where it lies in the store, already is the whole operand. */
static bool lies_ready(const Operand *operand, const Part *part)
{
    return part->piece && part->piece->block && (uintptr_t)part->from % TH_ALIGNMENT == 0 &&
           th_view_count(&part->view) == th_view_count(&operand->view) &&
           th_view_has_strides(&part->view, operand->view.strides);
}

/* An output takes over the storage of the piece that it replaces, if nothing else will read that. One that
 * has gone to the disk comes back, unless it is too large. */
static void *place_output(ThExecutor *executor, Operand *operand, const Part *first)
{
    ThHostPiece *output = operand->output;
    ThHostPiece *old = first && lies_ready(operand, first) ? first->piece : NULL;

    th_job_table_lock(executor->job_table);
    if (old && old->references == 1 && old->bytes == output->bytes &&
        (th_block_tier(old->block) == TH_IN_MEMORY ||
         !th_store_suits_memory(executor->job_table->store, old->bytes))) {
        output->block = old->block;
        old->block = NULL;
    } else {
        th_piece_find_room(executor->job_table, output, INT64_MAX);
    }
    th_job_table_unlock(executor->job_table);
    return or_out_of_memory(executor, th_job_table_pin(executor->job_table, output), output->bytes);
}

static void *assemble(ThExecutor *executor, Operand *operand)
{
    size_t size = th_type_size(operand->type);
    size_t n_parts = th_get_count(&executor->recipe);
    Part part;

    operand->has_parts = n_parts > 0;
    if (n_parts > 0 && !read_part(executor, operand, &part))
        return NULL;
    if (n_parts == 1 && !operand->output && lies_ready(operand, &part))
        return (void *)part.from;

    char *memory = operand->output && operand->bytes > TH_INLINE_PIECE_BYTES
                       ? place_output(executor, operand, n_parts > 0 ? &part : NULL)
                       : reserve(executor, &operand->scratch, operand->bytes);
    for (size_t i = 0; memory && i < n_parts; i++) {
        if (i > 0 && !read_part(executor, operand, &part))
            return NULL;
        if (part.from == memory)
            continue;
        if (part.view.rank == 0)
            th_copy_element(memory + (size_t)part.offset * size, part.from, operand->type);
        else
            th_view_copy(memory + (size_t)part.offset * size, operand->view.strides, part.from, &part.view,
                         size);
    }
    return memory;
}

static void *prepare_section(ThExecutor *executor, Operand *operand, int64_t *extents)
{
    ThReader *recipe = &executor->recipe;
    int64_t output = th_get_within(recipe, -1, executor->job->n_outputs);
    bool column_major = th_get(recipe) != 0;
    bool overflow = false;

    operand->output = output < 0 ? NULL : executor->job->outputs[output].piece;
    operand->view.rank = th_get_below(recipe, TH_MAX_RANK + 1);
    for (int d = 0; d < operand->view.rank; d++) {
        extents[d] = operand->view.extents[d] = th_get_within(recipe, 0, INT64_MAX);
        overflow |= __builtin_mul_overflow(operand->bytes, extents[d], &operand->bytes);
    }
    if (recipe->bad || (overflow && operand->bytes != 0) ||
        (operand->output && operand->output->bytes != operand->bytes))
        return fail(executor, TH_CAUSE_PROTOCOL, 0);

    th_view_make_dense(&operand->view, column_major);
    return assemble(executor, operand);
}

static void *prepare_values(ThExecutor *executor, Operand *operand, int64_t *extents)
{
    ThReader *recipe = &executor->recipe;
    int rank = th_get_below(recipe, TH_MAX_RANK + 1);
    size_t bytes;

    for (int d = 0; d < rank; d++)
        extents[d] = th_get_within(recipe, TH_OPEN_EXTENT, INT64_MAX);
    const void *values = th_get_blob(recipe, &bytes);
    operand->values = th_reader_open(values, bytes);
    operand->bytes = 0;
    return &operand->literal;
}

static void *prepare_operand(ThExecutor *executor, Operand *operand, int64_t *extents)
{
    ThReader *recipe = &executor->recipe;
    int64_t form = th_get(recipe);

    operand->type = (ThType)th_get_below(recipe, TH_N_TYPES);
    operand->bytes = (int64_t)th_type_size(operand->type);
    operand->output = NULL;
    operand->is_discarded = form == TH_OPERAND_DISCARDED;
    operand->is_values = form == TH_OPERAND_VALUES;
    if (form == TH_OPERAND_SECTION)
        return prepare_section(executor, operand, extents);

    operand->view.rank = 0;
    if (operand->is_values)
        return prepare_values(executor, operand, extents);
    if (form == TH_OPERAND_TEXT) {
        const char *text = th_get_string(recipe);
        extents[0] = (int64_t)strlen(text);
        char *copy = reserve(executor, &operand->scratch, operand->bytes = extents[0] + 1);
        return copy ? memcpy(copy, text, (size_t)operand->bytes) : NULL;
    }
    th_get_elements(recipe, operand->type, &operand->literal, (size_t)operand->bytes);
    return &operand->literal;
}

static void reduce(ThExecutor *executor, int n_operands)
{
    const Operand *operands = executor->operands;
    uint64_t reduction = (uint64_t)operands[0].literal.integer;

    if (n_operands != 3 || reduction > TH_REDUCE_MAX || operands[1].type > TH_FLOAT64)
        fail(executor, TH_CAUSE_PROTOCOL, 0);
    else if (!th_reduce((ThReduction)reduction, operands[1].type, executor->pointers[1],
                        (size_t)operands[1].bytes / th_type_size(operands[1].type), executor->pointers[2]))
        fail(executor, TH_CAUSE_OVERFLOW, 0);
}

static void combine(ThExecutor *executor, int n_operands)
{
    const Operand *operands = executor->operands;
    uint64_t reduction = (uint64_t)operands[0].literal.integer;

    if (n_operands != 3 || reduction > TH_REDUCE_MAX || !th_type_is_number(operands[1].type) ||
        operands[1].bytes != operands[2].bytes)
        fail(executor, TH_CAUSE_PROTOCOL, 0);
    else if (!th_combine((ThReduction)reduction, operands[1].type, executor->pointers[1],
                         (size_t)operands[1].bytes / th_type_size(operands[1].type), executor->pointers[2]))
        fail(executor, TH_CAUSE_OVERFLOW, 0);
}

static void blank(ThExecutor *executor, int n_operands)
{
    for (int i = 0; i < n_operands; i++) {
        const Operand *operand = &executor->operands[i];
        ThCell cell = th_blank_cell(operand->type);
        ThView all = {1, {operand->bytes / (int64_t)th_type_size(operand->type)}, {0}};
        if (operand->output && !operand->has_parts)
            th_view_copy(executor->pointers[i], (const int64_t[]){1}, &cell, &all,
                         th_type_size(operand->type));
    }
}

/* Gives the job the samples that have been taken, in place of any that it had. They are let go if memory is
 * short. */
static void hand_over_samples(ThExecutor *executor)
{
    ThJob *job = executor->job;
    ThWriter *samples = &executor->samples;

    th_job_table_lock(executor->job_table);
    if (job->samples)
        th_shared_free(executor->job_table->arena, job->samples, job->n_sample_words * sizeof(int64_t));
    job->samples = samples->length > 0 ? th_job_table_keep(executor->job_table, samples->words,
                                                           samples->length * sizeof(int64_t))
                                       : NULL;
    job->n_sample_words = job->samples ? samples->length : 0;
    th_job_table_unlock(executor->job_table);
    samples->length = 0;
}

/* Those from before the call are handed over at once, so that they tell of a call that crashes too. */
static void serve_probes(ThExecutor *executor, int n_operands, bool is_after)
{
    th_put_words(&executor->samples, executor->job->samples, executor->job->n_sample_words);
    for (ThReader probes = executor->recipe; th_reader_has_more(&probes);) {
        int64_t probe = th_get_within(&probes, 0, INT32_MAX);
        int number = th_get_below(&probes, n_operands);
        bool is_due = (th_get(&probes) != 0) == is_after;
        ThSampling sampling = th_get_sampling(&probes);
        const Operand *operand = &executor->operands[number];
        if (probes.bad || !is_due || operand->is_values || !th_sampling_fits(&sampling, &operand->view))
            continue;
        th_put(&executor->samples, probe + 1);
        th_put_sample(&executor->samples, &sampling, operand->type, executor->pointers[number],
                      &operand->view);
    }
    hand_over_samples(executor);
}

static void halt(ThExecutor *executor, int n_operands)
{
    for (int i = 0; i < n_operands; i++) {
        const Operand *operand = &executor->operands[i];
        th_halt_point_show(executor->halt_point, i, operand->type, executor->pointers[i],
                           operand->is_values ? &(ThView){1} : &operand->view);
        if (operand->view.rank == 0 || !operand->has_parts ||
            executor->samples.length > MOST_HALT_SAMPLES * TH_MOST_SAMPLED)
            continue;
        ThSampling sampling = th_choose_sampling(&operand->view, NULL, NULL);
        th_put(&executor->samples, i + 1);
        th_put_sample(&executor->samples, &sampling, operand->type, executor->pointers[i], &operand->view);
    }
    hand_over_samples(executor);
    th_halt_point_halt(executor->halt_point, executor->job_table, executor->job, n_operands);
    hand_over_samples(executor);
}

static void call_for_debugging(ThExecutor *executor, int routine, int n_operands, int64_t *start)
{
    const int64_t(*extents)[TH_MAX_RANK] = (const int64_t(*)[TH_MAX_RANK])executor->extents;
    ThDebugOperand debugged[TH_MAX_OPERANDS];
    ThJob *job = executor->job;

    for (int i = 0; i < n_operands; i++) {
        const Operand *operand = &executor->operands[i];
        debugged[i] = (ThDebugOperand){executor->pointers[i], operand->bytes, operand->type,
                                       !operand->output || operand->has_parts, operand->output != NULL};
        debugged[i].is_written |= operand->is_discarded;
    }
    bool is_sampled =
        executor->repeater && th_repeater_sample(executor->repeater, routine, debugged, n_operands, extents);
    int64_t number = 0;
    ThCause cause = th_debug_call(executor->caller->stubs[routine], debugged, n_operands, extents, &number);

    th_end_forked_child();
    fail(executor, cause, number);
    if (!is_sampled || cause != TH_CAUSE_NONE)
        return;
    /* The repetition counts neither towards the call's time nor against its limit. */
    int64_t end = th_nanoseconds();
    job->is_repeating = true;
    job->has_differed =
        th_repeater_repeat(executor->repeater, debugged, n_operands, end - *start, &job->difference);
    *start += th_nanoseconds() - end;
}

/* Results that would make too long a report go as contents. */
static void keep_results(ThExecutor *executor, ThCall *call)
{
    size_t bytes = call->results.length * sizeof(int64_t);
    bool is_long = bytes > TH_CHUNK_BYTES;
    ThContentsId id = is_long ? th_take_in_bytes(call, call->results.words, bytes) : (ThContentsId){0};
    ThWriter message = {0};
    ThJob *job = executor->job;

    TH_PUT_RECORD(&message, (int64_t)call->made.length / 3);
    th_put_words(&message, call->made.words, call->made.length);
    th_put_bytes(&message, call->results.words, is_long ? 0 : bytes);
    if (is_long)
        th_put_contents_id(&message, id);
    job->result_bytes = message.length * sizeof(int64_t);
    th_job_table_lock(executor->job_table);
    job->results = th_job_table_keep(executor->job_table, message.words, job->result_bytes);
    th_job_table_unlock(executor->job_table);
    if (!job->results)
        th_call_fail(call, TH_CAUSE_MEMORY, (int64_t)job->result_bytes, "");
    th_writer_clear(&message);
}

static void call_with_values(ThExecutor *executor, ThCall *call, int64_t *start)
{
    ThJob *job = executor->job;

    for (int i = 0; i < call->routine->n_operands; i++) {
        const Operand *operand = &executor->operands[i];
        executor->arguments[i] =
            (ThArgument){NULL, executor->extents[i], executor->pointers[i], operand->bytes, operand->values};
    }
    if (th_prepare_call(call)) {
        *start = th_nanoseconds();
        th_make_call(call);
    }
    th_end_forked_child();
    if (call->cause == TH_CAUSE_NONE && call->results.length > 0)
        keep_results(executor, call);
    if (call->cause != TH_CAUSE_NONE) {
        fail(executor, call->cause, call->number);
        th_job_table_lock(executor->job_table);
        job->backtrace = th_job_table_keep(executor->job_table, call->text, strlen(call->text) + 1);
        th_job_table_unlock(executor->job_table);
    }
    th_call_clear(call);
}

static void call_routine(ThExecutor *executor, int number, unsigned flags, int n_operands, int64_t *start)
{
    const ThRoutineSpec *routine = &executor->caller->table->routines[number];

    if (n_operands != routine->n_operands)
        fail(executor, TH_CAUSE_PROTOCOL, 0);
    else if (!routine->is_plain)
        call_with_values(executor, &(ThCall){executor->caller, routine, executor->arguments, flags}, start);
    else if (executor->job_table->debugs_calls)
        call_for_debugging(executor, number, n_operands, start);
    else
        executor->caller->stubs[number](executor->pointers, (const int64_t(*)[TH_MAX_RANK])executor->extents);
}

/* That of the process that ran the routine, and of the args that it had in the store. */
static void measure_memory(ThExecutor *executor, int routine, int n_operands)
{
    ThJob *job = executor->job;

    if (executor->is_measured[routine] && job->number < LEAST_MEASURED_NANOSECONDS)
        return;
    executor->is_measured[routine] = true;
    job->peak_memory = th_caller_take_peak_memory(executor->caller, routine);
    for (int i = 0; i < n_operands; i++) {
        if (executor->pointers[i] != executor->operands[i].scratch.memory)
            job->peak_memory += executor->operands[i].bytes;
    }
}

static ThBundleWorker bundle_worker(const ThExecutor *executor)
{
    return (ThBundleWorker){executor->job_table, executor->caller, &executor->floating_point};
}

static void lead_bundle(ThExecutor *executor, int n_operands)
{
    ThBundleWorker worker = bundle_worker(executor);
    ThBundleOperand operands[TH_MAX_OPERANDS];

    for (int i = 0; i < n_operands; i++)
        operands[i] = (ThBundleOperand){executor->pointers[i], executor->operands[i].bytes,
                                        executor->operands[i].output};
    fail(executor, th_lead_bundle(&worker, executor->recipe, operands, n_operands), 0);
}

static void prefetch_job(const ThJob *job)
{
    th_prefetch(job, job->size);
    for (int i = 0; i < job->n_inputs; i++)
        __builtin_prefetch(job->inputs[i].piece, 1);
    for (int i = 0; i < job->n_outputs; i++)
        __builtin_prefetch(job->outputs[i].piece, 1);
}

void th_executor_run(ThExecutor *executor, ThJob *job)
{
    prefetch_job(job);
    int64_t start = th_nanoseconds();

    th_store_unpin();
    if (job->is_helper) {
        ThBundleWorker worker = bundle_worker(executor);
        th_help_bundle(&worker, job);
        return;
    }
    executor->job = job;
    executor->recipe = job->recipe;
    int64_t operation =
        th_get_within(&executor->recipe, TH_OPERATION_BUNDLE, executor->caller->table->n_routines);
    unsigned flags = (unsigned)th_get(&executor->recipe);
    int n_operands = th_get_below(&executor->recipe, TH_MAX_OPERANDS + 1);

    for (int i = 0; i < n_operands; i++) {
        executor->pointers[i] = prepare_operand(executor, &executor->operands[i], executor->extents[i]);
        if (!executor->pointers[i])
            return;
    }

    if (executor->halt_point && operation >= 0 && th_job_must_halt(executor->job_table, job)) {
        halt(executor, n_operands);
        start = th_nanoseconds();
    }
    bool is_probed = operation != TH_OPERATION_BUNDLE && th_reader_has_more(&executor->recipe);
    if (is_probed)
        serve_probes(executor, n_operands, false);
    atomic_store_explicit(&job->start, start, memory_order_relaxed);

    /* The graph's own arithmetic must round here as it does at the coordinator. */
    if (operation < 0 && operation != TH_OPERATION_BUNDLE)
        fesetmode(FE_DFL_MODE);
    if (executor->recipe.bad)
        fail(executor, TH_CAUSE_PROTOCOL, 0);
    else if (operation >= 0)
        call_routine(executor, (int)operation, flags, n_operands, &start);
    else if (operation == TH_OPERATION_REDUCE)
        reduce(executor, n_operands);
    else if (operation == TH_OPERATION_COMBINE)
        combine(executor, n_operands);
    else if (operation == TH_OPERATION_BLANK)
        blank(executor, n_operands);
    else if (operation == TH_OPERATION_BUNDLE)
        lead_bundle(executor, n_operands);
    th_end_forked_child();
    th_reset_floating_point(&executor->floating_point);
    if (job->cause != TH_CAUSE_NONE)
        return;

    if (is_probed)
        serve_probes(executor, n_operands, true);
    for (int i = 0; i < n_operands; i++) {
        ThHostPiece *output = executor->operands[i].output;
        if (output && output->bytes <= TH_INLINE_PIECE_BYTES)
            memcpy(output->cells, executor->pointers[i], (size_t)output->bytes);
    }
    job->number = th_nanoseconds() - start;
    if (executor->job_table->traced && operation >= 0)
        measure_memory(executor, (int)operation, n_operands);
}
