/* Each slab is put together from downloads, files and known pieces. Only known pieces ever lie over others,
 * so they are laid last. */
#include "coordinator/reuse/section-reader.h"

#include "coordinator/hosts/downloads.h"
#include "coordinator/hosts/orders.h"

#define MOST_STARTED 16
#define BYTES_PER_ADVANCE ((int64_t)8 << 20)

typedef struct {
    GList link;
    ThSectionReaders *readers;
    ThSectionSink sink;
    ThParts parts;
    size_t size;
    ThSlabs slabs;
    char *slab; /* NULL until it has started. */
    int n_downloads;
    bool is_filled, has_failed;
    ThScratch scratch;
} Reader;

typedef struct {
    Reader *reader;
    ThSpan box[TH_MAX_RANK];
    char elements[];
} Download;

void th_read_section(ThSectionReaders *readers, const ThParts *parts, const ThSpan *box, bool column_major,
                     ThSectionSink sink)
{
    Reader *reader = g_new(Reader, 1);
    size_t size = th_type_size(parts->first->piece->type);

    *reader = (Reader){{reader},
                       readers,
                       sink,
                       .size = size,
                       .slabs = th_slabs_of(box, th_piece_rank(parts->first->piece), column_major,
                                            TH_FILE_SLAB_BYTES / (int64_t)size)};
    th_scratch_init(&reader->scratch);
    for (const ThPart *part = parts->first; part; part = part->next)
        th_parts_add(&reader->parts, &reader->scratch, part->piece, part->box);
    g_queue_push_tail_link(&readers->waiting, &reader->link);
}

static void end_reader(Reader *reader, bool is_whole)
{
    reader->readers->n_started -= reader->slab != NULL;
    reader->sink.end(is_whole, reader->sink.data);
    th_parts_release(&reader->parts);
    th_scratch_clear(&reader->scratch);
    g_free(reader->slab);
    g_free(reader);
}

static void lay(Reader *reader, const ThSpan *box, const void *from, const ThView *view)
{
    const ThSlabs *slabs = &reader->slabs;
    ThView slab = th_box_view(slabs->slab, slabs->rank, slabs->column_major);

    th_view_copy(reader->slab +
                     (size_t)th_box_offset(slabs->slab, box, slab.strides, slabs->rank) * reader->size,
                 slab.strides, from, view, reader->size);
}

static void take_chunk(const void *chunk, size_t bytes, int64_t offset, void *download)
{
    memcpy(((Download *)download)->elements + offset, chunk, bytes);
}

static void end_download(int cause, void *data)
{
    g_autofree Download *download = data;
    Reader *reader = download->reader;
    ThView view = th_box_view(download->box, reader->slabs.rank, reader->slabs.column_major);

    reader->has_failed |= cause != 0;
    if (cause == 0)
        lay(reader, download->box, download->elements, &view);
    if (--reader->n_downloads == 0)
        g_queue_push_tail_link(&reader->readers->ready, &reader->link);
}

static void fetch(Reader *reader, const ThPiece *piece, const ThSpan *box)
{
    int rank = reader->slabs.rank;
    Download *download = g_malloc(sizeof *download + (size_t)th_box_volume(box, rank) * reader->size);
    GError *error = NULL;

    download->reader = reader;
    th_box_copy(download->box, box, rank);
    if (!(piece->flags & TH_PIECE_FILED)) {
        reader->n_downloads++;
        th_download(reader->readers->hosts, piece, box, reader->slabs.column_major,
                    (ThReceiver){take_chunk, end_download, download});
        return;
    }
    ThView view = th_box_view(box, rank, piece->file->column_major);
    if (th_array_file_read(piece->file, box, download->elements, &error))
        lay(reader, box, download->elements, &view);
    else
        th_status_fail_with(reader->readers->hosts->status, error);
    reader->has_failed |= error != NULL;
    g_free(download);
}

static void fill(Reader *reader, bool takes_known)
{
    ThSpan box[TH_MAX_RANK];
    ThView view;

    for (const ThPart *part = reader->parts.first; part; part = part->next) {
        if (th_piece_is_known(part->piece) != takes_known ||
            !th_box_overlaps(part->box, reader->slabs.slab, reader->slabs.rank))
            continue;
        th_box_intersect(box, part->box, reader->slabs.slab, reader->slabs.rank);
        if (takes_known)
            lay(reader, box,
                (const char *)part->piece->storage +
                    (size_t)th_piece_view(part->piece, box, &view) * reader->size,
                &view);
        else
            fetch(reader, part->piece, box);
    }
}

static int64_t slab_bytes(const Reader *reader)
{
    return th_box_volume(reader->slabs.slab, reader->slabs.rank) * (int64_t)reader->size;
}

static void advance(Reader *reader)
{
    if (!reader->is_filled)
        fill(reader, false);
    if ((reader->is_filled = reader->n_downloads > 0))
        return;
    if (!reader->has_failed) {
        fill(reader, true);
        reader->sink.take(reader->slab, (size_t)slab_bytes(reader), reader->sink.data);
        th_slabs_advance(&reader->slabs);
    }
    if (reader->has_failed || reader->slabs.is_through)
        end_reader(reader, !reader->has_failed);
    else
        g_queue_push_head_link(&reader->readers->ready, &reader->link);
}

static Reader *take_next(ThSectionReaders *readers)
{
    if (readers->ready.head)
        return g_queue_pop_head_link(&readers->ready)->data;
    if (!readers->waiting.head || readers->n_started == MOST_STARTED)
        return NULL;
    Reader *reader = g_queue_pop_head_link(&readers->waiting)->data;

    /* The first slab is the largest. */
    reader->slab = g_malloc((size_t)slab_bytes(reader));
    readers->n_started++;
    return reader;
}

bool th_section_readers_advance(ThSectionReaders *readers)
{
    int64_t bytes = 0;

    for (Reader *reader; bytes < BYTES_PER_ADVANCE && (reader = take_next(readers));) {
        bytes += slab_bytes(reader);
        advance(reader);
    }
    if (bytes > 0)
        th_orders_flush(readers->hosts);
    return bytes > 0;
}

void th_section_readers_abandon(ThSectionReaders *readers)
{
    th_abandon_downloads(readers->hosts, end_download);
    while (readers->ready.head || readers->waiting.head)
        end_reader(g_queue_pop_head_link(readers->ready.head ? &readers->ready : &readers->waiting)->data,
                   false);
}
