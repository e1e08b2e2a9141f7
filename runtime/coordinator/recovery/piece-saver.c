/* Fetching pieces from their hosts a chunk at a time, and appending each entry once it has them all. */
#include "coordinator/recovery/piece-saver.h"

#include "coordinator/hosts/downloads.h"
#include "coordinator/hosts/transfers.h"
#include "coordinator/recovery/saved-values.h"

/* Fewer bytes than this stand in the entry itself. */
#define INLINE_BYTES 512

typedef struct {
    ThStateEntry array;
    ThPendingEntry *entry;
} Fetch;

void th_piece_saver_init(ThPieceSaver *saver, ThHosts *hosts)
{
    *saver = (ThPieceSaver){hosts};
}

ThPendingEntry *th_pending_entry_new(ThPieceSaver *saver, ThStateFile *state_file, ThEntryKind kind)
{
    ThPendingEntry *entry = g_new(ThPendingEntry, 1);

    *entry = (ThPendingEntry){{entry}, saver, state_file, kind, .n_missing = 1};
    g_queue_push_tail_link(&saver->pending, &entry->link);
    return entry;
}

static void free_entry(ThPendingEntry *entry)
{
    g_queue_unlink(&entry->saver->pending, &entry->link);
    th_writer_clear(&entry->fields);
    g_free(entry);
}

void th_pending_entry_close(ThPendingEntry *entry)
{
    void (*appended)(void *) = entry->appended;
    void *data = entry->data;

    if (--entry->n_missing > 0)
        return;
    th_state_file_append(entry->state_file, entry->kind, &entry->fields);
    if (entry->tally && entry->state_file->error == 0)
        ++*entry->tally;
    free_entry(entry);
    if (appended)
        appended(data);
}

static void put_elements(ThPendingEntry *entry, ThType type, const char *from, const ThView *view,
                         int64_t total)
{
    size_t size = th_type_size(type);

    if (total * (int64_t)size <= INLINE_BYTES) {
        th_put(&entry->fields, 0);
        void *room = th_put_blob(&entry->fields, (size_t)total * size);
        if (total > 0)
            th_view_pack(room, from, view, size, 0, total);
        th_save_values(entry->state_file, type, room, total);
        return;
    }

    int64_t per_chunk = MIN(total, TH_CHUNK_BYTES / (int64_t)size);
    g_autofree void *chunk = g_malloc((size_t)per_chunk * size);
    ThStateEntry array = th_state_file_begin(entry->state_file, TH_ENTRY_ARRAY, total * (int64_t)size);
    th_put(&entry->fields, array.start);
    for (int64_t first = 0; first < total; first += per_chunk) {
        int64_t count = MIN(per_chunk, total - first);
        th_view_pack(chunk, from, view, size, first, count);
        th_state_file_fill(&array, chunk, (size_t)count * size);
        th_save_values(entry->state_file, type, chunk, count);
    }
}

static void put_known(ThPendingEntry *entry, const ThPiece *piece, const ThSpan *box)
{
    ThView view;
    size_t offset = (size_t)th_piece_view_as_stored(piece, box, &view) * th_type_size(piece->type);

    put_elements(entry, piece->type, (const char *)piece->storage + offset, &view,
                 piece->flags & TH_PIECE_UNIFORM ? 1 : th_view_count(&view));
}

void th_pending_entry_put_array(ThPendingEntry *entry, const ThArray *array)
{
    int64_t count = th_view_count(&array->view);
    put_elements(entry, array->type, array->data, &(ThView){1, {count}, {1}}, count);
}

static void fill_array(const void *chunk, size_t bytes, int64_t offset, void *fetch)
{
    th_state_file_fill(&((Fetch *)fetch)->array, chunk, bytes);
}

static void end_fetch(int cause, void *data)
{
    g_autofree Fetch *fetch = data;

    if (cause == 0)
        th_pending_entry_close(fetch->entry);
    else
        th_state_file_abandon(&fetch->array);
}

void th_pending_entry_put(ThPendingEntry *entry, const ThPiece *piece, const ThSpan *box)
{
    if (th_piece_is_known(piece)) {
        put_known(entry, piece, box);
        return;
    }
    if (piece->flags & TH_PIECE_FILED) {
        th_put(&entry->fields, th_state_file_put_array(entry->state_file, piece->file, box));
        return;
    }
    Fetch *fetch = g_new(Fetch, 1);
    int64_t bytes = th_box_volume(box, th_piece_rank(piece)) * (int64_t)th_type_size(piece->type);

    *fetch = (Fetch){th_state_file_begin(entry->state_file, TH_ENTRY_ARRAY, bytes), entry};
    th_put(&entry->fields, fetch->array.start);
    entry->n_missing++;
    th_download(entry->saver->hosts, piece, box, piece->flags & TH_PIECE_COLUMN_MAJOR,
                (ThReceiver){fill_array, end_fetch, fetch});
}

void th_piece_saver_abandon(ThPieceSaver *saver)
{
    th_abandon_downloads(saver->hosts, end_fetch);
    while (saver->pending.head)
        free_entry(saver->pending.head->data);
}
