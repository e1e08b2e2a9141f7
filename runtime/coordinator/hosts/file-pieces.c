/* A host on the coordinator's machine reads and writes the files itself. For any other, the coordinator does.
 */
#include "coordinator/hosts/file-pieces.h"

#include "coordinator/hosts/downloads.h"
#include "coordinator/hosts/orders.h"
#include "coordinator/hosts/transfers.h"

#include <errno.h>

/* An agent reads this much between two heartbeats. */
#define BYTES_PER_READ ((int64_t)8 << 20)
#define N_READS_REMEMBERED 65536
/* Copies of files may fill so small a part of a host's memory for arrays. */
#define PARTS_OF_BUDGET 3

static bool reads_itself(const ThHosts *hosts, const ThArrayFile *file, int host)
{
    return hosts->options->hosts[host].sees_files && !file->read;
}

void th_send_from_file(ThHosts *hosts, const ThArrayFile *file, const ThPiece *piece, int64_t tag)
{
    g_autofree char *path = reads_itself(hosts, file, piece->host) ? th_array_file_path(file) : NULL;
    ThReceipt receipt = {tag, TH_COORDINATOR, th_status_now(hosts->status)};
    int64_t size = (int64_t)th_type_size(file->type), offset = 0;
    GError *error = NULL;

    /* After a failure the piece must still exist for the orders that name it. */
    TH_PUT_RECORD(th_orders_to(hosts->registry, piece->host), TH_ORDER_EXPECT, piece->id, piece->bytes);
    TH_FOR_SLABS (slabs, piece->box, file->rank, file->column_major,
                  (path ? BYTES_PER_READ : TH_CHUNK_BYTES) / size) {
        ThWriter *orders = th_orders_to(hosts->registry, piece->host);
        int64_t bytes = th_box_volume(slabs.slab, file->rank) * size;
        size_t length = orders->length;

        receipt.is_last = offset + bytes == piece->bytes;
        if (tag != 0 && (offset == 0 || receipt.is_last))
            th_put_receipt(orders, TH_ORDER_RECEIPT, &receipt);
        TH_PUT_RECORD(orders, path ? TH_ORDER_READ : TH_ORDER_DATA, piece->id, piece->type, piece->bytes,
                      offset);
        if (path) {
            ThFileView view = th_array_file_view(file, slabs.slab);
            th_put_file_view(orders, path, &view);
        } else if (!th_array_file_read(file, slabs.slab, th_put_blob(orders, (size_t)bytes), &error)) {
            orders->length = length;
            th_status_fail_with(hosts->status, error);
            return;
        }
        offset += bytes;
        th_orders_send_beyond(hosts, piece->host, TH_CHUNK_BYTES);
    }
}

/* Most sections of a large file are read only once, so a copy is kept from the second time on. */
static bool is_read_again(ThHosts *hosts, const ThPart *part)
{
    uint64_t hash = (uint64_t)part->piece->id;

    for (int d = 0; d < th_piece_rank(part->piece); d++)
        hash = (hash * 31 + (uint64_t)part->box[d].lo + ((uint64_t)part->box[d].hi << 32)) *
               UINT64_C(0x9e3779b97f4a7c15);
    if (!hosts->file_reads)
        hosts->file_reads = g_new0(uint64_t, N_READS_REMEMBERED);
    uint64_t *last = &hosts->file_reads[(hash >> 40) % N_READS_REMEMBERED];
    bool is_again = *last == hash;
    *last = hash;
    return is_again;
}

const ThPiece *th_copy_from_file(ThHosts *hosts, const ThTask *task, const ThPart *part)
{
    ThPiece *piece = part->piece;
    ThPiece *copy = th_piece_new(hosts->registry, piece->type, part->box, th_piece_rank(piece),
                                 piece->flags & TH_PIECE_COLUMN_MAJOR);

    copy->host = task->host;
    th_send_from_file(hosts, piece->file, copy,
                      reads_itself(hosts, piece->file, task->host) ? 0
                                                                   : th_count_transfer(hosts, task, part, 0));
    if (is_read_again(hosts, part))
        th_piece_keep_file_copy(piece, copy);
    else
        g_ptr_array_add(hosts->passing_copies, copy);
    return copy;
}

void th_release_file_copies(ThHosts *hosts, int host)
{
    while (hosts->passing_copies->len > 0)
        th_piece_release(g_ptr_array_steal_index_fast(hosts->passing_copies, 0));
    if (hosts->registry->file_copy_bytes[host] > 0)
        th_trim_file_copies(hosts->registry, host,
                            th_array_budget(&hosts->options->hosts[host]) / PARTS_OF_BUDGET);
}

typedef struct {
    ThHosts *hosts;
    ThPiece *piece;
    int cause;
} Writing;

static void write_chunk(const void *chunk, size_t bytes, int64_t offset, void *data)
{
    Writing *writing = data;
    ThFileView view = th_array_file_view(writing->piece->file, writing->piece->box);

    if (writing->cause == 0)
        writing->cause =
            th_file_view_write(&view, offset / (int64_t)view.size, (int64_t)(bytes / view.size), chunk);
}

static void end_writing(int cause, void *data)
{
    g_autofree Writing *writing = data;
    ThPiece *piece = writing->piece;
    GError *error = NULL;

    piece->registry->unwritten_bytes -= piece->bytes;
    piece->registry->n_unwritten--;
    if (cause != ECANCELED &&
        th_array_file_check_write(piece->file->name, cause ? cause : writing->cause, &error))
        th_piece_leave_to_file(piece, piece->file);
    if (error)
        th_status_fail_with(writing->hosts->status, error);
    th_piece_release(piece);
}

static void write_known(ThHosts *hosts, ThPiece *piece)
{
    g_autofree void *slab = g_malloc((size_t)MIN(piece->bytes, TH_FILE_SLAB_BYTES));
    size_t size = th_type_size(piece->type);
    GError *error = NULL;
    ThView view;

    TH_FOR_SLABS (slabs, piece->box, th_piece_rank(piece), false, TH_FILE_SLAB_BYTES / (int64_t)size) {
        size_t offset = (size_t)th_piece_view(piece, slabs.slab, &view) * size;
        th_view_pack(slab, (const char *)piece->storage + offset, &view, size, 0, th_view_count(&view));
        if (!th_array_file_write(piece->file, slabs.slab, slab, &error)) {
            th_status_fail_with(hosts->status, error);
            return;
        }
    }
    th_piece_leave_to_file(piece, piece->file);
}

void th_write_final_piece(ThHosts *hosts, ThPiece *piece)
{
    if (th_piece_is_known(piece)) {
        write_known(hosts, piece);
        return;
    }
    Writing writing = {hosts, th_piece_claim(piece)};
    piece->registry->unwritten_bytes += piece->bytes;
    piece->registry->n_unwritten++;
    th_download_to_file(hosts, piece, piece->file,
                        (ThReceiver){write_chunk, end_writing, g_memdup2(&writing, sizeof writing)});
}
