/* The sections of arrays that tasks use, and samples of their values. */
#include "trace/records/records.h"

#include <math.h>

void th_take_variable(ThTraceStore *store, ThFields *fields)
{
    ThTraceVariable variable = {.type = (ThType)th_field(fields, 0, TH_N_TYPES), .frame = TH_NONE};

    variable.view.rank = (int)th_field(fields, 1, TH_MAX_RANK + 1);
    for (int d = 0; d < variable.view.rank; d++)
        variable.view.extents[d] = th_field(fields, 1, INT64_MAX);
    g_autofree char *name = g_strdup(th_field_text(store, fields));
    if (fields->bad)
        return;
    variable.name = g_string_chunk_insert_const(store->strings, name);
    variable.uses = g_array_new(FALSE, FALSE, sizeof(int));
    variable.tiles = g_array_new(FALSE, FALSE, sizeof(GArray *));
    g_array_append_val(store->public.variables, variable);
}

static int outer_frame(const ThTrace *trace, int frame)
{
    return th_trace_block(trace, th_trace_frame(trace, frame)->block)->frame;
}

/* A frame is numbered after those around it. */
static int common_frame(const ThTrace *trace, int one, int other)
{
    while (one != other) {
        if (one > other)
            one = outer_frame(trace, one);
        else
            other = outer_frame(trace, other);
    }
    return one;
}

static int add_box(ThTrace *trace, const ThSpan *box, int rank)
{
    g_array_append_vals(trace->spans, box, (guint)rank);
    return (int)trace->spans->len - rank;
}

static void add_section(ThTraceStore *store, ThTraceSection section, const ThSpan *box)
{
    ThTrace *trace = &store->public;
    ThTraceVariable *variable = th_trace_variable(trace, section.variable);
    int number = (int)trace->sections->len, frame = th_trace_task(trace, section.task)->frame;
    ThSpan key[TH_MAX_RANK + 1] = {{section.variable}};

    variable->frame = variable->uses->len == 0 ? frame : common_frame(trace, variable->frame, frame);
    section.box = add_box(trace, box, variable->view.rank);
    g_array_append_val(trace->sections, section);
    g_array_append_val(variable->uses, number);
    if (!(section.use & TH_SECTION_IS_WRITTEN))
        return;

    th_box_copy(key + 1, box, variable->view.rank);
    g_autoptr(GBytes) bytes = g_bytes_new(key, (size_t)(variable->view.rank + 1) * sizeof *key);
    GArray *tile = g_hash_table_lookup(store->tiles, bytes);
    if (!tile) {
        g_hash_table_insert(store->tiles, g_bytes_ref(bytes), tile = g_array_new(FALSE, FALSE, sizeof(int)));
        g_array_append_val(variable->tiles, tile);
    }
    g_array_append_val(tile, number);
}

void th_take_sections(ThTraceStore *store, ThFields *fields)
{
    const ThTrace *trace = &store->public;
    int task = th_field_number(fields, trace->tasks);

    fields->bad |=
        trace->sections->len > 0 && task < th_trace_section(trace, (int)trace->sections->len - 1)->task;
    while (!fields->bad && fields->next < fields->end) {
        ThTraceSection section = {task, th_field_number(fields, trace->variables), .last_move = TH_NONE};
        ThSpan box[TH_MAX_RANK];
        section.use = (unsigned)th_field(fields, 1, (TH_SECTION_IS_READ | TH_SECTION_IS_WRITTEN) + 1);
        for (int d = 0; !fields->bad && d < th_trace_variable(trace, section.variable)->view.rank; d++) {
            int64_t extent = th_trace_variable(trace, section.variable)->view.extents[d];
            box[d].lo = th_field(fields, 0, extent);
            box[d].hi = box[d].lo + th_field(fields, 1, extent - box[d].lo + 1);
        }
        if (!fields->bad)
            add_section(store, section, box);
    }
}

int th_add_move(ThTraceStore *store, int task, const char *name, const ThSpan *box, int rank)
{
    ThTrace *trace = &store->public;

    TH_FOR_SECTIONS (number, trace, task) {
        ThTraceSection *section = th_trace_section(trace, number);
        const ThTraceVariable *variable = th_trace_variable(trace, section->variable);
        if (!(section->use & TH_SECTION_IS_READ) || variable->view.rank != rank ||
            (name && !g_str_equal(name, variable->name)) ||
            !th_box_contains(th_trace_box(trace, section->box), box, rank))
            continue;
        ThTraceMove move = {(int)trace->transfers->len, number, add_box(trace, box, rank),
                            section->last_move};
        g_array_append_val(trace->moves, move);
        return section->last_move = (int)trace->moves->len - 1;
    }
    return TH_NONE;
}

void th_take_probe(ThTraceStore *store, ThFields *fields)
{
    ThTraceProbe probe = {.step = th_field_number(fields, store->public.steps),
                          .low = INFINITY,
                          .high = -INFINITY,
                          .least_magnitude = INFINITY};

    probe.is_after_call = th_field_flag(fields);
    const char *arg = th_field_text(store, fields);
    if (fields->bad)
        return;
    g_autofree char *name = g_strconcat(th_trace_step(&store->public, probe.step)->id, ":", arg, NULL);
    probe.name = g_string_chunk_insert(store->strings, name);
    probe.samples = g_array_new(FALSE, FALSE, sizeof(ThTraceSample));
    g_array_append_val(store->public.probes, probe);
}

static ThTraceSample read_sample(ThTraceStore *store, ThFields *fields)
{
    ThTraceSample sample = {th_field_number(fields, store->public.tasks)};
    ThSampling *sampling = &sample.sampling;
    size_t bytes;

    sampling->rank = (int)th_field(fields, 0, 3);
    for (int d = 0; d < 2; d++) {
        ThSampleAxis *axis = &sampling->axes[d];
        *axis = (ThSampleAxis){.extent = 1, .step = 1, .count = 1};
        if (d < 2 - sampling->rank)
            continue;
        axis->extent = th_field(fields, 1, INT64_MAX);
        axis->step = th_field(fields, 1, INT64_MAX);
        axis->origin = th_field(fields, 0, axis->extent);
        axis->count = th_field(fields, 1, TH_MOST_SAMPLED + 1);
    }
    const char *values = th_field_bytes(fields, &bytes);
    if ((fields->bad |=
         !th_sampling_is_sound(sampling) || bytes != (size_t)th_sample_count(sampling) * sizeof(double)))
        return sample;
    g_ptr_array_add(store->sample_values, sample.values = g_memdup2(values, bytes));
    if (G_BYTE_ORDER == G_BIG_ENDIAN)
        th_swap_bytes(TH_FLOAT64, sample.values, bytes);
    return sample;
}

void th_take_probe_sample(ThTraceStore *store, ThFields *fields)
{
    int number = th_field_number(fields, store->public.probes);
    ThTraceSample sample = read_sample(store, fields);
    if (!sample.values)
        return;

    ThTraceProbe *probe = th_trace_probe(&store->public, number);
    g_array_append_val(probe->samples, sample);
    for (const double *value = sample.values; value < sample.values + th_sample_count(&sample.sampling);
         value++) {
        if (!isfinite(*value))
            continue;
        probe->low = MIN(probe->low, *value);
        probe->high = MAX(probe->high, *value);
        probe->least_magnitude =
            *value == 0 ? probe->least_magnitude : MIN(probe->least_magnitude, fabs(*value));
    }
}

/* It follows its halt. */
void th_take_halt_sample(ThTraceStore *store, ThFields *fields)
{
    const GArray *halts = store->public.halts;
    const ThTraceHalt *halt = halts->len > 0 ? th_trace_halt(&store->public, (int)halts->len - 1) : NULL;
    int arg = (int)th_field(fields, 0, halt ? halt->arguments->len : 0);
    ThTraceSample sample = read_sample(store, fields);

    if (halt && sample.values)
        g_array_index(halt->arguments, ThTraceArgument, arg).sample = sample;
}
