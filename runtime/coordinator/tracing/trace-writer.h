/* Appending records to a trace file. A trace that cannot be written must not cost the run, so the first
 * failure is kept for the end, and nothing is written after it. */
#pragma once

#include "base/array.h"
#include "protocol/strided.h"
#include "protocol/trace.h"
#include "protocol/types.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct ThTraceWriter ThTraceWriter;

/* Replaces the file, and locks it so that readers can tell that it is still being written. */
ThTraceWriter *th_trace_writer_new(const char *path, GError **error);
/* Frees the writer. Fails if the file is not whole. */
bool th_trace_writer_close(ThTraceWriter *writer, GError **error);

/* Starts a record, which lasts until the next one or a flush. */
void th_trace_begin(ThTraceWriter *writer, ThRecordKind kind);
void th_trace_put(ThTraceWriter *writer, int64_t number);
void th_trace_put_bytes(ThTraceWriter *writer, const void *data, size_t bytes);
/* NULL is written as the empty string. */
void th_trace_put_string(ThTraceWriter *writer, const char *text);
/* A whole record. The array is row-major, or NULL to leave it out; so is one that is large. */
void th_trace_put_output(ThTraceWriter *writer, const char *name, const char *path, ThType type,
                         const ThView *view, const ThArray *array);
void th_trace_flush(ThTraceWriter *writer);

/* Starts a record with these numbers. */
#define TH_TRACE(writer, kind, ...)                                                                          \
    th_trace_begin_with(writer, kind, (const int64_t[]){__VA_ARGS__},                                        \
                        sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
void th_trace_begin_with(ThTraceWriter *writer, ThRecordKind kind, const int64_t *numbers, size_t count);
