#include "coordinator/spool.h"

#include <errno.h>
#include <unistd.h>

#define MAGIC "\x89thence state\r\n\x1a"
#define MAGIC_BYTES ((int64_t)sizeof MAGIC - 1)
#define SEAL_BYTES 16

typedef struct {
    int64_t kind, bytes;
} Header;

static int64_t entry_bytes(int64_t bytes)
{
    return (int64_t)(sizeof(Header) + th_words_for((size_t)bytes) * sizeof(int64_t)) + SEAL_BYTES;
}

ThSpool *th_spool_new(int file, bool is_sealed)
{
    int error = file < 0 ? errno : 0;
    ThSpool *spool = g_new(ThSpool, 1);

    *spool = (ThSpool){file, MAGIC_BYTES, is_sealed, error};
    th_spool_write(spool, 0, MAGIC, MAGIC_BYTES);
    return spool;
}

void th_spool_free(ThSpool *spool)
{
    if (spool->file >= 0)
        close(spool->file);
    g_free(spool);
}

void th_spool_write(ThSpool *spool, int64_t offset, const void *data, size_t bytes)
{
    for (size_t done = 0; done < bytes && spool->error == 0;) {
        ssize_t written =
            pwrite(spool->file, (const char *)data + done, bytes - done, offset + (int64_t)done);
        if (written < 0)
            spool->error = errno;
        else
            done += (size_t)written;
    }
}

void th_spool_sync(ThSpool *spool)
{
    if (spool->error == 0 && spool->is_sealed && fdatasync(spool->file) != 0)
        spool->error = errno;
}

static GChecksum *start_checksum(const Header *header)
{
    GChecksum *checksum = g_checksum_new(G_CHECKSUM_MD5);

    g_checksum_update(checksum, (const guchar *)header, sizeof *header);
    return checksum;
}

ThSpoolEntry th_spool_begin(ThSpool *spool, ThEntryKind kind, int64_t bytes)
{
    Header header = {kind, bytes};
    ThSpoolEntry entry = {spool, spool->end, bytes, 0, spool->is_sealed ? start_checksum(&header) : NULL};

    th_spool_write(spool, entry.start, &header, sizeof header);
    spool->end += entry_bytes(bytes);
    return entry;
}

bool th_spool_fill(ThSpoolEntry *entry, const void *data, size_t bytes)
{
    guint8 seal[SEAL_BYTES] = {0};

    th_spool_write(entry->spool, entry->start + (int64_t)sizeof(Header) + entry->filled, data, bytes);
    if (entry->checksum)
        g_checksum_update(entry->checksum, data, (gssize)bytes);
    entry->filled += (int64_t)bytes;
    if (entry->filled < entry->bytes)
        return false;

    if (entry->checksum)
        g_checksum_get_digest(entry->checksum, seal, &(gsize){sizeof seal});
    th_spool_abandon(entry);
    th_spool_write(entry->spool, entry->start + entry_bytes(entry->bytes) - SEAL_BYTES, seal, sizeof seal);
    return true;
}

void th_spool_abandon(ThSpoolEntry *entry)
{
    g_clear_pointer(&entry->checksum, g_checksum_free);
}

void th_spool_append(ThSpool *spool, ThEntryKind kind, const ThWriter *fields)
{
    size_t bytes = fields->length * sizeof(int64_t);
    ThSpoolEntry entry = th_spool_begin(spool, kind, (int64_t)bytes);

    th_spool_fill(&entry, fields->words, bytes);
}

static int64_t length_of(const ThSpoolReader *reader)
{
    return reader->file ? (int64_t)g_mapped_file_get_length(reader->file) : 0;
}

static const void *place_in(const ThSpoolReader *reader, int64_t offset)
{
    return g_mapped_file_get_contents(reader->file) + offset;
}

bool th_spool_read(ThSpoolReader *reader, int file, bool is_sealed)
{
    *reader = (ThSpoolReader){file < 0 ? NULL : g_mapped_file_new_from_fd(file, FALSE, NULL),
                              g_hash_table_new(NULL, NULL), MAGIC_BYTES, is_sealed};
    return length_of(reader) >= MAGIC_BYTES && memcmp(place_in(reader, 0), MAGIC, MAGIC_BYTES) == 0;
}

void th_spool_reader_clear(ThSpoolReader *reader)
{
    g_clear_pointer(&reader->file, g_mapped_file_unref);
    g_clear_pointer(&reader->arrays, g_hash_table_unref);
}

static bool has_good_seal(const Header *header)
{
    g_autoptr(GChecksum) checksum = start_checksum(header);
    guint8 seal[SEAL_BYTES];

    g_checksum_update(checksum, (const guchar *)(header + 1), header->bytes);
    g_checksum_get_digest(checksum, seal, &(gsize){sizeof seal});
    return memcmp(seal, (const char *)header + entry_bytes(header->bytes) - SEAL_BYTES, sizeof seal) == 0;
}

bool th_spool_next(ThSpoolReader *reader, ThEntryKind *kind, ThReader *fields)
{
    for (int64_t left; (left = length_of(reader) - reader->next) >= entry_bytes(0);) {
        const Header *header = place_in(reader, reader->next);
        if (header->bytes < 0 || header->bytes > left || entry_bytes(header->bytes) > left)
            return false;
        bool is_whole = !reader->is_sealed || has_good_seal(header);

        /* An array whose host was lost before it had all come is harmless, since no entry names it. */
        if ((reader->is_damaged = !is_whole && header->kind != TH_ENTRY_ARRAY))
            return false;
        reader->next += entry_bytes(header->bytes);
        if (header->kind != TH_ENTRY_ARRAY) {
            const int64_t *words = (const int64_t *)(header + 1);
            *kind = (ThEntryKind)header->kind;
            *fields = (ThReader){words, words + (size_t)header->bytes / sizeof *words};
            return true;
        }
        reader->has_broken_array |= !is_whole;
        if (is_whole)
            g_hash_table_add(reader->arrays, (void *)header);
    }
    return false;
}

const void *th_spool_get_elements(const ThSpoolReader *reader, ThReader *fields, size_t *bytes)
{
    int64_t start = th_get_within(fields, 0, length_of(reader));
    if (start == 0)
        return th_get_blob(fields, bytes);

    const Header *header = place_in(reader, start);
    fields->bad |= !g_hash_table_contains(reader->arrays, header);
    *bytes = fields->bad ? 0 : (size_t)header->bytes;
    return header + 1;
}
