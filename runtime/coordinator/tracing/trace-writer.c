/* Encoding a trace's numbers and text, and buffering them on their way to the file. */
#include "coordinator/tracing/trace-writer.h"

#include "base/error.h"
#include "base/interned.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

#define LARGEST_OUTPUT ((int64_t)16 << 20)
#define FLUSH_BYTES ((size_t)256 * 1024)
#define LONGEST_NUMBER 10

struct ThTraceWriter {
    char *path;
    FILE *file;
    int failure;
    uint8_t *buffer;
    size_t length, capacity;
    size_t fields_at; /* Where the open record's fields start, after a byte for their length; or 0. */
};

static uint8_t *reserve(ThTraceWriter *writer, size_t bytes)
{
    if (writer->length + bytes > writer->capacity) {
        writer->capacity = writer->length + bytes + FLUSH_BYTES;
        writer->buffer = g_realloc(writer->buffer, writer->capacity);
    }
    return writer->buffer + writer->length;
}

static size_t encode(uint8_t *to, int64_t number)
{
    uint64_t bits = (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
    size_t length = 0;

    for (; bits >= 0x80; bits >>= 7)
        to[length++] = (uint8_t)(bits | 0x80);
    to[length] = (uint8_t)bits;
    return length + 1;
}

void th_trace_put(ThTraceWriter *writer, int64_t number)
{
    writer->length += encode(reserve(writer, LONGEST_NUMBER), number);
}

static void append(ThTraceWriter *writer, const void *data, size_t bytes)
{
    if (bytes > 0)
        memcpy(reserve(writer, bytes), data, bytes);
    writer->length += bytes;
}

void th_trace_put_bytes(ThTraceWriter *writer, const void *data, size_t bytes)
{
    th_trace_put(writer, (int64_t)bytes);
    append(writer, data, bytes);
}

void th_trace_put_string(ThTraceWriter *writer, const char *text)
{
    th_trace_put_bytes(writer, text, text ? strlen(text) : 0);
}

static void end_record(ThTraceWriter *writer)
{
    if (writer->fields_at == 0)
        return;
    size_t bytes = writer->length - writer->fields_at;
    uint8_t length[LONGEST_NUMBER];
    size_t extra = encode(length, (int64_t)bytes) - 1;

    if (extra > 0) {
        reserve(writer, extra);
        memmove(writer->buffer + writer->fields_at + extra, writer->buffer + writer->fields_at, bytes);
        writer->length += extra;
    }
    memcpy(writer->buffer + writer->fields_at - 1, length, extra + 1);
    writer->fields_at = 0;
}

void th_trace_flush(ThTraceWriter *writer)
{
    end_record(writer);
    if (writer->failure == 0 && fwrite(writer->buffer, 1, writer->length, writer->file) < writer->length)
        writer->failure = errno;
    writer->length = 0;
}

void th_trace_begin(ThTraceWriter *writer, ThRecordKind kind)
{
    end_record(writer);
    if (writer->length >= FLUSH_BYTES)
        th_trace_flush(writer);
    th_trace_put(writer, kind);
    th_trace_put(writer, 0);
    writer->fields_at = writer->length;
}

void th_trace_begin_with(ThTraceWriter *writer, ThRecordKind kind, const int64_t *numbers, size_t count)
{
    th_trace_begin(writer, kind);
    for (size_t i = 0; i < count; i++)
        th_trace_put(writer, numbers[i]);
}

/* Strings go one after another, each with its NUL. */
static void put_elements(ThTraceWriter *writer, const ThArray *array)
{
    g_autoptr(GString) texts = g_string_new(NULL);
    bool is_text = !th_type_is_number(array->type);

    for (int64_t i = 0; is_text && i < th_view_count(&array->view) && texts->len <= LARGEST_OUTPUT; i++)
        g_string_append_c(g_string_append(texts, th_interned_at(th_array_element(array, i))->text), '\0');
    int64_t bytes =
        is_text ? (int64_t)texts->len : th_array_bytes(array->type, array->view.rank, array->view.extents);
    th_trace_put_bytes(writer, is_text ? texts->str : array->data,
                       bytes <= LARGEST_OUTPUT ? (size_t)bytes : 0);
}

void th_trace_put_output(ThTraceWriter *writer, const char *name, const char *path, ThType type,
                         const ThView *view, const ThArray *array)
{
    TH_TRACE(writer, TH_RECORD_OUTPUT, type, G_BYTE_ORDER == G_BIG_ENDIAN, view->rank);
    for (int d = 0; d < view->rank; d++)
        th_trace_put(writer, view->extents[d]);
    th_trace_put_string(writer, name);
    th_trace_put_string(writer, path);
    if (array)
        put_elements(writer, array);
    else
        th_trace_put_bytes(writer, "", 0);
}

/* The lock comes before the truncation, so that a second run cannot spoil the trace of one that is going. */
static FILE *open_locked(const char *path, GError **error)
{
    FILE *file = fopen(path, "abe");
    struct flock lock = {.l_type = F_WRLCK};

    if (!file) {
        th_refuse(error, _("%s: error: cannot write it: %s"), path, g_strerror(errno));
        return NULL;
    }
    /* Some file systems have no locks, and pipes cannot be truncated; both will do. */
    if (fcntl(fileno(file), F_OFD_SETLK, &lock) != 0 && errno == EAGAIN)
        th_refuse(error, _("%s: error: another run is writing its trace there"), path);
    else if (ftruncate(fileno(file), 0) != 0 && errno != EINVAL)
        th_refuse(error, _("%s: error: cannot write it: %s"), path, g_strerror(errno));
    else
        return file;
    fclose(file);
    return NULL;
}

ThTraceWriter *th_trace_writer_new(const char *path, GError **error)
{
    FILE *file = open_locked(path, error);
    if (!file)
        return NULL;

    ThTraceWriter *writer = g_new(ThTraceWriter, 1);
    *writer = (ThTraceWriter){.path = g_strdup(path), .file = file};
    setvbuf(file, NULL, _IONBF, 0);
    append(writer, TH_TRACE_MAGIC, strlen(TH_TRACE_MAGIC));
    th_trace_put(writer, TH_TRACE_VERSION);
    th_trace_flush(writer);
    return writer;
}

bool th_trace_writer_close(ThTraceWriter *writer, GError **error)
{
    th_trace_flush(writer);
    int failure = fclose(writer->file) != 0 && writer->failure == 0 ? errno : writer->failure;

    if (failure != 0)
        g_set_error(error, TH_ERROR, TH_ERROR_FAILED, _("%s: warning: the trace is cut short: %s"),
                    writer->path, g_strerror(failure));
    g_free(writer->buffer);
    g_free(writer->path);
    g_free(writer);
    return failure == 0;
}
