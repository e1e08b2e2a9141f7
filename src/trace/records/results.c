/* What a run prints and gives, and how it ends. */
#include "trace/records/records.h"

#include "base/error.h"

void th_add_trace_line(ThTraceStore *store, ThTraceLine line)
{
    GArray *lines = store->public.lines;

    if (lines->len > 0)
        line.time = MAX(line.time, th_trace_line(&store->public, (int)lines->len - 1)->time);
    g_array_append_val(lines, line);
}

static void take_lines(ThTraceStore *store, ThFields *fields, ThTraceLine line)
{
    size_t bytes;

    for (const char *text = th_field_bytes(fields, &bytes), *end = text + bytes;
         text < end && !fields->bad;) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        size_t length = (size_t)((newline ? newline : end) - text);
        line.text = th_keep_trace_text(store, text, length);
        th_add_trace_line(store, line);
        text += length + (newline != NULL);
    }
}

void th_take_print(ThTraceStore *store, ThFields *fields)
{
    ThTraceLine line = {.time = th_field_time(store, fields)};

    line.stream = (ThTraceStream)th_field(fields, 0, TH_N_STREAMS);
    line.host = th_field_optional(fields, store->public.hosts);
    line.task = th_field_optional(fields, store->public.tasks);
    take_lines(store, fields, line);
}

void th_take_finished(ThTraceStore *store, ThFields *fields)
{
    store->public.elapsed = th_field_time(store, fields);
    store->has_finished = !fields->bad;
}

/* Strings, or the paths of files. Returns NULL unless each of them is there. */
static ThArray *read_texts(const ThView *shape, const char *texts, size_t bytes)
{
    int64_t count = 0;

    for (size_t i = 0; i < bytes; i++)
        count += texts[i] == '\0';
    if (count != th_array_bytes(TH_UINT8, shape->rank, shape->extents))
        return NULL;
    ThArray *array = th_array_new_small(TH_STRING, shape, false);
    for (int64_t i = 0; i < count; i++, texts += strlen(texts) + 1)
        th_copy_element(th_array_element(array, i), &th_intern_string(texts)->handle, TH_STRING);
    return array;
}

void th_take_table(ThTraceStore *store, ThFields *fields)
{
    const char *path = th_field_path(store, fields);

    if (!fields->bad)
        g_array_append_val(store->public.tables, path);
}

void th_take_output(ThTraceStore *store, ThFields *fields)
{
    ThType type = (ThType)th_field(fields, 0, TH_N_TYPES);
    bool is_swapped = th_field_flag(fields) != (G_BYTE_ORDER == G_BIG_ENDIAN);
    int rank = (int)th_field(fields, 0, TH_MAX_RANK + 1);
    int64_t extents[TH_MAX_RANK];
    size_t bytes;

    for (int d = 0; d < rank; d++)
        extents[d] = th_field(fields, 0, INT64_MAX);
    ThTraceOutput output = {.name = th_field_text(store, fields), .type = type, .view.rank = rank};
    memcpy(output.view.extents, extents, (size_t)rank * sizeof *extents);
    output.path = th_field_path(store, fields);
    const char *elements = th_field_bytes(fields, &bytes);
    if (!th_type_is_number(type) && !(fields->bad |= th_array_bytes(type, rank, extents) < 0)) {
        output.array = read_texts(&output.view, elements, bytes);
        g_array_append_val(store->public.outputs, output);
        return;
    }
    bool is_present = th_array_bytes(type, rank, extents) == (int64_t)bytes;
    if ((fields->bad |= th_array_bytes(type, rank, extents) < 0 || (!is_present && bytes > 0)))
        return;

    output.array = is_present ? th_array_new(type, rank, extents, false, NULL) : NULL;
    if (output.array && bytes > 0)
        memcpy(output.array->data, elements, bytes);
    if (output.array && is_swapped)
        th_swap_bytes(type, output.array->data, bytes);
    g_array_append_val(store->public.outputs, output);
}

void th_take_end(ThTraceStore *store, ThFields *fields)
{
    int64_t status = th_field(fields, 0, 256);

    take_lines(store, fields, (ThTraceLine){store->public.end, NULL, TH_STREAM_FAILURE, TH_NONE, TH_NONE});
    if (!fields->bad)
        store->public.state = status == 0                      ? TH_TRACE_SUCCEEDED
                              : status == TH_ERROR_INTERRUPTED ? TH_TRACE_INTERRUPTED
                                                               : TH_TRACE_FAILED;
}
