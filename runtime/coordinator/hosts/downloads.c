/* Ordering downloads, and checking their chunks as they come. */
#include "coordinator/hosts/downloads.h"

#include "coordinator/hosts/transfers.h"

#include <errno.h>

typedef struct {
    int64_t id;
    int host;
    int64_t bytes, received;
    ThReceiver receiver;
} Download;

static int64_t add_download(ThHosts *hosts, const ThPiece *piece, const ThSpan *box, ThReceiver receiver)
{
    Download *download = g_new(Download, 1);

    *download = (Download){th_new_piece_id(hosts->registry), piece->host,
                           th_box_volume(box, th_piece_rank(piece)) * (int64_t)th_type_size(piece->type), 0,
                           receiver};
    g_hash_table_insert(hosts->downloads, &download->id, download);
    return download->id;
}

void th_download(ThHosts *hosts, const ThPiece *piece, const ThSpan *box, bool column_major,
                 ThReceiver receiver)
{
    th_order_download(hosts, piece, box, column_major, add_download(hosts, piece, box, receiver), NULL);
}

void th_download_to_file(ThHosts *hosts, const ThPiece *piece, const ThArrayFile *file, ThReceiver receiver)
{
    th_order_download(hosts, piece, piece->box, file->column_major,
                      add_download(hosts, piece, piece->box, receiver),
                      hosts->options->hosts[piece->host].sees_files ? file : NULL);
}

static void end_download(ThHosts *hosts, const Download *download, int cause)
{
    ThReceiver receiver = download->receiver;

    g_hash_table_remove(hosts->downloads, &download->id);
    receiver.end(cause, receiver.data);
}

void th_take_download(ThHosts *hosts, int host, ThReader *message)
{
    int64_t id = th_get(message);
    ThType type = (ThType)th_get_below(message, TH_N_TYPES);
    int64_t total = th_get(message);
    int64_t offset = th_get(message);
    size_t bytes;
    void *chunk = (void *)th_get_blob(message, &bytes);
    Download *download = g_hash_table_lookup(hosts->downloads, &id);

    /* It has been abandoned. */
    if (!download)
        return;
    if ((message->bad |= download->host != host || total != download->bytes || offset != download->received ||
                         (int64_t)bytes > total - offset || bytes % th_type_size(type) != 0))
        return;
    if (message->swap)
        th_swap_bytes(type, chunk, bytes);
    download->receiver.take(chunk, bytes, offset, download->receiver.data);
    download->received += (int64_t)bytes;
    if (download->received == total)
        end_download(hosts, download, 0);
}

void th_take_written(ThHosts *hosts, int host, ThReader *message)
{
    int64_t id = th_get(message);
    int cause = th_get_below(message, G_MAXINT);
    const Download *download = g_hash_table_lookup(hosts->downloads, &id);

    if (download && !(message->bad |= download->host != host || !hosts->options->hosts[host].sees_files))
        end_download(hosts, download, cause);
}

void th_abandon_downloads(ThHosts *hosts, void (*end)(int cause, void *data))
{
    g_autoptr(GList) all = g_hash_table_get_values(hosts->downloads);

    for (const GList *item = all; item; item = item->next) {
        if (!end || ((const Download *)item->data)->receiver.end == end)
            end_download(hosts, item->data, ECANCELED);
    }
}
