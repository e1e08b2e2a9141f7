/* Fields that many kinds of record have. */
#include "trace/records/records.h"

int th_field_number(ThFields *fields, const GArray *array)
{
    return (int)th_field(fields, 0, array->len);
}

int th_field_optional(ThFields *fields, const GArray *array)
{
    return (int)th_field(fields, TH_NONE, array->len);
}

ThTime th_note_trace_time(ThTraceStore *store, const ThFields *fields, ThTime time)
{
    if (!fields->bad)
        store->public.end = MAX(store->public.end, time);
    return time;
}

ThTime th_field_time(ThTraceStore *store, ThFields *fields)
{
    return th_note_trace_time(store, fields, th_field(fields, 0, TH_TRACE_LATEST_TIME));
}

bool th_field_flag(ThFields *fields)
{
    return th_field(fields, 0, 2) != 0;
}

const char *th_keep_trace_text(ThTraceStore *store, const char *text, size_t bytes)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)bytes);
    return g_string_chunk_insert(store->strings, valid);
}

const char *th_field_text(ThTraceStore *store, ThFields *fields)
{
    size_t bytes;
    const char *text = th_field_bytes(fields, &bytes);

    return th_keep_trace_text(store, text, bytes);
}

const char *th_field_path(ThTraceStore *store, ThFields *fields)
{
    size_t bytes;
    const char *path = th_field_bytes(fields, &bytes);

    return g_string_chunk_insert_len(store->strings, path, (gssize)bytes);
}
