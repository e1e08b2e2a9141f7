#include "coordinator/recovery/recovery.h"

/* Fewer bytes than this stand in the entry itself. */
#define INLINE_BYTES 512

typedef struct {
    int64_t id;
    int host;
    ThStateEntry array;
    ThPendingEntry *filing;
} Fetch;

ThPendingEntry *th_filing_new(ThRun *run, ThStateFile *state_file, ThEntryKind kind)
{
    ThPendingEntry *filing = g_new(ThPendingEntry, 1);

    *filing = (ThPendingEntry){{filing}, state_file, kind, .n_missing = 1};
    g_queue_push_tail_link(&run->recovery->filings, &filing->link);
    return filing;
}

static void free_filing(ThRun *run, ThPendingEntry *filing)
{
    g_queue_unlink(&run->recovery->filings, &filing->link);
    th_writer_clear(&filing->fields);
    g_free(filing);
}

void th_filing_close(ThRun *run, ThPendingEntry *filing)
{
    void (*filed)(ThRun *) = filing->filed;

    if (--filing->n_missing > 0)
        return;
    th_state_file_append(filing->state_file, filing->kind, &filing->fields);
    if (filing->tally && filing->state_file->error == 0)
        ++*filing->tally;
    free_filing(run, filing);
    if (filed)
        filed(run);
}

static void put_known(ThPendingEntry *filing, const ThPiece *piece, const ThSpan *box)
{
    ThView view;
    size_t size = th_type_size(piece->type);
    const char *from =
        (const char *)piece->storage + (size_t)th_piece_view_as_stored(piece, box, &view) * size;
    int64_t total = piece->flags & TH_PIECE_UNIFORM ? 1 : th_view_count(&view);

    if (total * (int64_t)size <= INLINE_BYTES) {
        th_put(&filing->fields, 0);
        th_view_pack(th_put_blob(&filing->fields, (size_t)total * size), from, &view, size, 0, total);
        return;
    }

    int64_t per_chunk = MIN(total, TH_CHUNK_BYTES / (int64_t)size);
    g_autofree void *chunk = g_malloc((size_t)per_chunk * size);
    ThStateEntry array = th_state_file_begin(filing->state_file, TH_ENTRY_ARRAY, total * (int64_t)size);
    th_put(&filing->fields, array.start);
    for (int64_t first = 0; first < total; first += per_chunk) {
        int64_t count = MIN(per_chunk, total - first);
        th_view_pack(chunk, from, &view, size, first, count);
        th_state_file_fill(&array, chunk, (size_t)count * size);
    }
}

void th_filing_put(ThRun *run, ThPendingEntry *filing, const ThPiece *piece, const ThSpan *box)
{
    if (th_piece_is_known(piece)) {
        put_known(filing, piece, box);
        return;
    }

    Fetch *fetch = g_new(Fetch, 1);
    int64_t bytes = th_box_volume(box, th_piece_rank(piece)) * (int64_t)th_type_size(piece->type);
    *fetch = (Fetch){++run->registry.last_id, piece->host,
                     th_state_file_begin(filing->state_file, TH_ENTRY_ARRAY, bytes), filing};
    g_hash_table_insert(run->recovery->fetches, &fetch->id, fetch);
    th_put(&filing->fields, fetch->array.start);
    filing->n_missing++;
    th_download_piece(run, piece, box, fetch->id);
}

void th_filing_take_data(ThRun *run, int host, ThReader *message)
{
    int64_t id = th_get(message);
    ThType type = (ThType)th_get_below(message, TH_N_TYPES);
    int64_t total = th_get(message);
    int64_t offset = th_get(message);
    size_t bytes;
    void *chunk = (void *)th_get_blob(message, &bytes);
    Fetch *fetch = g_hash_table_lookup(run->recovery->fetches, &id);

    /* Its filing has been abandoned. */
    if (!fetch)
        return;
    if (message->bad || fetch->host != host || total != fetch->array.bytes || offset != fetch->array.filled ||
        (int64_t)bytes > total - offset || bytes % th_type_size(type) != 0) {
        message->bad = true;
        return;
    }
    if (message->swap)
        th_swap_bytes(type, chunk, bytes);
    if (!th_state_file_fill(&fetch->array, chunk, bytes))
        return;

    ThPendingEntry *filing = fetch->filing;
    g_hash_table_remove(run->recovery->fetches, &id);
    th_filing_close(run, filing);
}

static gboolean abandon_fetch(void *id, void *fetch, void *unused)
{
    th_state_file_abandon(&((Fetch *)fetch)->array);
    return TRUE;
}

void th_filings_abandon(ThRun *run)
{
    g_hash_table_foreach_remove(run->recovery->fetches, abandon_fetch, NULL);
    while (run->recovery->filings.head)
        free_filing(run, run->recovery->filings.head->data);
}
