/* The encoding of messages. A message is a byte-order mark and then records, made of 64-bit words and of
 * blobs padded to whole words. The sender writes in its own byte order; the receiver swaps if it must. */
#pragma once

#include "protocol/types.h"

#include <string.h>

/* "Thence" and the protocol's version. */
#define TH_BYTE_ORDER_MARK INT64_C(0x5468656e63650003)

typedef struct {
    int64_t *words;
    size_t length;
    size_t capacity;
} ThWriter;

/* Reading past the end, or a value out of range, sets `bad` and gives a harmless value, so that a caller
 * can read a whole record and then test once. */
typedef struct {
    const int64_t *next;
    const int64_t *end;
    bool swap;
    bool bad;
} ThReader;

/* realloc() that ends the process when memory runs out, as GLib's does. */
void *th_reallocate(void *memory, size_t bytes);

void th_writer_grow(ThWriter *writer, size_t words);
void th_writer_clear(ThWriter *writer);

static inline size_t th_words_for(size_t bytes)
{
    return (bytes + sizeof(int64_t) - 1) / sizeof(int64_t);
}

static inline void th_put(ThWriter *writer, int64_t word)
{
    if (writer->length == writer->capacity)
        th_writer_grow(writer, 1);
    writer->words[writer->length++] = word;
}

static inline void th_put_words(ThWriter *writer, const int64_t *words, size_t count)
{
    if (writer->capacity - writer->length < count)
        th_writer_grow(writer, count);
    size_t length = writer->length;
    int64_t *room = writer->words + length;
    for (size_t i = 0; i < count; i++)
        room[i] = words[i];
    writer->length = length + count;
}

#define TH_PUT(writer, ...)                                                                                  \
    th_put_words(writer, (const int64_t[]){__VA_ARGS__},                                                     \
                 sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))

/* Starts the message, unless it has been started. */
static inline ThWriter *th_writer_begin(ThWriter *writer)
{
    if (writer->length == 0)
        th_put(writer, TH_BYTE_ORDER_MARK);
    return writer;
}

/* Starts a record: its kind, and any of its words. */
#define TH_PUT_RECORD(writer, ...) TH_PUT(th_writer_begin(writer), __VA_ARGS__)

/* Moves all the records of one message to the end of another. */
void th_put_records(ThWriter *writer, ThWriter *from);

/* Returns room for the blob's bytes, valid until the next write. */
void *th_put_blob(ThWriter *writer, size_t bytes);
void th_put_bytes(ThWriter *writer, const void *data, size_t bytes);

/* A blob of one element. */
static inline void th_put_element(ThWriter *writer, ThType type, const void *element)
{
    int64_t word;

    if (th_type_size(type) != sizeof word) {
        th_put_bytes(writer, element, th_type_size(type));
        return;
    }
    memcpy(&word, element, sizeof word);
    TH_PUT(writer, sizeof word, word);
}

void th_put_string(ThWriter *writer, const char *text);

/* `message` must be aligned for words. */
ThReader th_reader_open(const void *message, size_t bytes);

static inline bool th_reader_has_more(const ThReader *reader)
{
    return !reader->bad && reader->next < reader->end;
}

static inline int64_t th_get(ThReader *reader)
{
    if (reader->next == reader->end) {
        reader->bad = true;
        return 0;
    }
    int64_t word = *reader->next++;
    return reader->swap ? (int64_t)__builtin_bswap64((uint64_t)word) : word;
}

/* A word that must lie in [low, high). */
static inline int64_t th_get_within(ThReader *reader, int64_t low, int64_t high)
{
    int64_t word = th_get(reader);
    if (word >= low && word < high)
        return word;
    reader->bad = true;
    return low;
}

static inline int th_get_below(ThReader *reader, int limit)
{
    return (int)th_get_within(reader, 0, limit);
}

/* The number of items that follow, each of at least one word. */
static inline size_t th_get_count(ThReader *reader)
{
    return (size_t)th_get_within(reader, 0, reader->end - reader->next);
}

/* The blob stays in the message, in the sender's byte order. */
static inline const void *th_get_blob(ThReader *reader, size_t *bytes)
{
    int64_t room = (reader->end - reader->next - 1) * (int64_t)sizeof(int64_t);

    *bytes = (size_t)th_get_within(reader, 0, room + 1);
    const void *blob = reader->next;
    reader->next += th_words_for(*bytes);
    return blob;
}

const char *th_get_string(ThReader *reader);

/* Copies out a blob of exactly `bytes`, in our byte order. */
void th_get_elements(ThReader *reader, ThType type, void *to, size_t bytes);
