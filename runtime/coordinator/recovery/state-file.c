/* Appending entries to a state file, and reading them back from its mapping. */
#include "coordinator/recovery/state-file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n.h>
#include <sys/mman.h>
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

ThStateFile *th_state_file_new(int file, bool is_sealed)
{
    int error = file < 0 ? errno : 0;
    ThStateFile *state_file = g_new(ThStateFile, 1);

    *state_file = (ThStateFile){file, MAGIC_BYTES, is_sealed, error, g_hash_table_new(NULL, NULL)};
    th_state_file_write(state_file, 0, MAGIC, MAGIC_BYTES);
    return state_file;
}

void th_state_file_free(ThStateFile *state_file)
{
    if (state_file->file >= 0)
        close(state_file->file);
    g_hash_table_unref(state_file->values);
    g_free(state_file);
}

void th_state_file_write(ThStateFile *state_file, int64_t offset, const void *data, size_t bytes)
{
    if (state_file->error == 0)
        state_file->error = th_write_at(state_file->file, data, (int64_t)bytes, offset);
}

void th_state_file_sync(ThStateFile *state_file)
{
    if (state_file->error == 0 && state_file->is_sealed && fdatasync(state_file->file) != 0)
        state_file->error = errno;
}

static GChecksum *start_checksum(const Header *header)
{
    GChecksum *checksum = g_checksum_new(G_CHECKSUM_MD5);

    g_checksum_update(checksum, (const guchar *)header, sizeof *header);
    return checksum;
}

ThStateEntry th_state_file_begin(ThStateFile *state_file, ThEntryKind kind, int64_t bytes)
{
    Header header = {kind, bytes};
    ThStateEntry entry = {state_file, state_file->end, bytes, 0,
                          state_file->is_sealed ? start_checksum(&header) : NULL};

    th_state_file_write(state_file, entry.start, &header, sizeof header);
    state_file->end += entry_bytes(bytes);
    return entry;
}

bool th_state_file_fill(ThStateEntry *entry, const void *data, size_t bytes)
{
    guint8 seal[SEAL_BYTES] = {0};

    th_state_file_write(entry->state_file, entry->start + (int64_t)sizeof(Header) + entry->filled, data,
                        bytes);
    if (entry->checksum)
        g_checksum_update(entry->checksum, data, (gssize)bytes);
    entry->filled += (int64_t)bytes;
    if (entry->filled < entry->bytes)
        return false;

    if (entry->checksum)
        g_checksum_get_digest(entry->checksum, seal, &(gsize){sizeof seal});
    th_state_file_abandon(entry);
    th_state_file_write(entry->state_file, entry->start + entry_bytes(entry->bytes) - SEAL_BYTES, seal,
                        sizeof seal);
    return true;
}

void th_state_file_abandon(ThStateEntry *entry)
{
    g_clear_pointer(&entry->checksum, g_checksum_free);
}

void th_state_file_append(ThStateFile *state_file, ThEntryKind kind, const ThWriter *fields)
{
    size_t bytes = fields->length * sizeof(int64_t);
    ThStateEntry entry = th_state_file_begin(state_file, kind, (int64_t)bytes);

    th_state_file_fill(&entry, fields->words, bytes);
}

static void fill_entry(const void *bytes, size_t count, void *entry)
{
    th_state_file_fill(entry, bytes, count);
}

int64_t th_state_file_put_array(ThStateFile *state_file, const ThArrayFile *file, const ThSpan *box)
{
    ThStateEntry array = th_state_file_begin(
        state_file, TH_ENTRY_ARRAY, th_box_volume(box, file->rank) * (int64_t)th_type_size(file->type));

    if (!th_array_file_pour(file, box, fill_entry, &array, NULL) && state_file->error == 0)
        state_file->error = EIO;
    th_state_file_abandon(&array);
    return array.start;
}

static int64_t length_of(const ThStateFileReader *reader)
{
    return reader->file ? (int64_t)g_mapped_file_get_length(reader->file) : 0;
}

static const void *place_in(const ThStateFileReader *reader, int64_t offset)
{
    return g_mapped_file_get_contents(reader->file) + offset;
}

bool th_state_file_read(ThStateFileReader *reader, int file, bool is_sealed)
{
    *reader = (ThStateFileReader){file < 0 ? NULL : g_mapped_file_new_from_fd(file, FALSE, NULL),
                                  g_hash_table_new(NULL, NULL), MAGIC_BYTES, is_sealed,
                                  .descriptor = fcntl(file, F_DUPFD_CLOEXEC, 0)};
    return length_of(reader) >= MAGIC_BYTES && memcmp(place_in(reader, 0), MAGIC, MAGIC_BYTES) == 0;
}

void th_state_file_reader_clear(ThStateFileReader *reader)
{
    if (reader->arrays)
        close(reader->descriptor);
    g_clear_pointer(&reader->file, g_mapped_file_unref);
    g_clear_pointer(&reader->arrays, g_hash_table_unref);
}

/* A slab at a time, and each leaves the process's memory once it has been passed on. */
static void pour_mapped(const ThStateFileReader *reader, int64_t start, int64_t end, ThTakeBytes take,
                        void *data)
{
    for (int64_t next; start < end; start = next) {
        int64_t slab = start / TH_FILE_SLAB_BYTES * TH_FILE_SLAB_BYTES;
        next = MIN(slab + TH_FILE_SLAB_BYTES, end);
        take(place_in(reader, start), (size_t)(next - start), data);
        if (next == slab + TH_FILE_SLAB_BYTES)
            madvise((void *)place_in(reader, slab), TH_FILE_SLAB_BYTES, MADV_DONTNEED);
    }
}

static void append_bytes(const void *bytes, size_t count, void *data)
{
    ThStateFile *state_file = data;

    th_state_file_write(state_file, state_file->end, bytes, count);
    state_file->end += (int64_t)count;
}

void th_state_file_copy(const ThStateFileReader *reader, ThStateFile *to)
{
    pour_mapped(reader, MAGIC_BYTES, reader->next, append_bytes, to);
}

void th_state_file_place(const ThStateFileReader *reader, const void *elements, ThArrayFile *file)
{
    file->descriptor = reader->descriptor;
    file->start = (const char *)elements - (const char *)place_in(reader, 0);
}

void th_state_file_fill_piece(const ThStateFileReader *reader, const void *elements, ThPiece *piece)
{
    if (piece->bytes <= TH_INLINE_PART_BYTES || piece->flags & (TH_PIECE_REPORTED | TH_PIECE_FINAL)) {
        piece->storage = (void *)elements;
        th_piece_learn(piece);
        return;
    }
    g_autoptr(ThArrayFile) file =
        th_array_file_new(_("the checkpoint"), piece->type, piece->box, th_piece_rank(piece),
                          piece->flags & TH_PIECE_COLUMN_MAJOR);
    th_state_file_place(reader, elements, file);
    th_piece_leave_to_file(piece, file);
}

static void add_to_checksum(const void *bytes, size_t count, void *checksum)
{
    g_checksum_update(checksum, bytes, (gssize)count);
}

static bool has_good_seal(const ThStateFileReader *reader, const Header *header)
{
    int64_t start = reader->next + (int64_t)sizeof *header;
    g_autoptr(GChecksum) checksum = start_checksum(header);
    guint8 seal[SEAL_BYTES];

    pour_mapped(reader, start, start + header->bytes, add_to_checksum, checksum);
    g_checksum_get_digest(checksum, seal, &(gsize){sizeof seal});
    return memcmp(seal, (const char *)header + entry_bytes(header->bytes) - SEAL_BYTES, sizeof seal) == 0;
}

bool th_state_file_next(ThStateFileReader *reader, ThEntryKind *kind, ThReader *fields)
{
    for (int64_t left; (left = length_of(reader) - reader->next) >= entry_bytes(0);) {
        const Header *header = place_in(reader, reader->next);
        if (header->bytes < 0 || header->bytes > left || entry_bytes(header->bytes) > left)
            return false;
        bool is_whole = !reader->is_sealed || has_good_seal(reader, header);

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

const void *th_state_file_get_elements(const ThStateFileReader *reader, ThReader *fields, size_t *bytes)
{
    int64_t start = th_get_within(fields, 0, length_of(reader));
    if (start == 0)
        return th_get_blob(fields, bytes);

    const Header *header = place_in(reader, start);
    fields->bad |= !g_hash_table_contains(reader->arrays, header);
    *bytes = fields->bad ? 0 : (size_t)header->bytes;
    return header + 1;
}
