/* Growing a message as it is written, and checking its bounds as it is read. */
#include "protocol/wire.h"

#include <stdio.h>
#include <stdlib.h>

void *th_reallocate(void *memory, size_t bytes)
{
    memory = realloc(memory, bytes > 0 ? bytes : 1);
    if (!memory) {
        perror("thence");
        abort();
    }
    return memory;
}

void th_writer_grow(ThWriter *writer, size_t words)
{
    if (writer->length + words <= writer->capacity)
        return;
    writer->capacity = writer->length + words + writer->capacity + 64;
    writer->words = th_reallocate(writer->words, writer->capacity * sizeof(int64_t));
}

void th_writer_clear(ThWriter *writer)
{
    free(writer->words);
    *writer = (ThWriter){0};
}

void th_put_records(ThWriter *writer, ThWriter *from)
{
    /* The first word is the byte-order mark. */
    for (size_t i = writer->length > 0; i < from->length; i++)
        th_put(writer, from->words[i]);
    from->length = 0;
}

void *th_put_blob(ThWriter *writer, size_t bytes)
{
    size_t words = th_words_for(bytes);

    th_put(writer, (int64_t)bytes);
    th_writer_grow(writer, words);
    int64_t *room = writer->words + writer->length;
    if (words > 0)
        room[words - 1] = 0;
    writer->length += words;
    return room;
}

void th_put_bytes(ThWriter *writer, const void *data, size_t bytes)
{
    memcpy(th_put_blob(writer, bytes), data, bytes);
}

void th_put_string(ThWriter *writer, const char *text)
{
    th_put_bytes(writer, text, strlen(text) + 1);
}

ThReader th_reader_open(const void *message, size_t bytes)
{
    ThReader reader = {.next = message, .end = (const int64_t *)message + bytes / sizeof(int64_t)};
    uint64_t mark = (uint64_t)th_get(&reader);

    reader.swap = __builtin_bswap64(mark) == TH_BYTE_ORDER_MARK;
    reader.bad = bytes % sizeof(int64_t) != 0 || (mark != TH_BYTE_ORDER_MARK && !reader.swap);
    return reader;
}

const char *th_get_string(ThReader *reader)
{
    size_t bytes;
    const char *text = th_get_blob(reader, &bytes);

    if (bytes > 0 && text[bytes - 1] == '\0')
        return text;
    reader->bad = true;
    return "";
}

void th_get_elements(ThReader *reader, ThType type, void *to, size_t bytes)
{
    size_t given;
    const void *blob = th_get_blob(reader, &given);

    if (given != bytes) {
        reader->bad = true;
        return;
    }
    memcpy(to, blob, bytes);
    if (reader->swap)
        th_swap_bytes(type, to, bytes);
}
