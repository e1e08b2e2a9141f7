/* Bringing operands to the host that needs them. What many hosts read spreads along a tree: a host that has a
 * copy, or is to get one, passes it on. */
#include "coordinator/hosts/transfers.h"

#include "coordinator/hosts/file-pieces.h"
#include "coordinator/hosts/orders.h"

/* A large part is passed on as it arrives, so a deep tree costs little; a small one waits for each hop. */
#define LARGE_FAN_OUT 2
#define SMALL_FAN_OUT 4
/* With this many copies, whole levels of either tree, the next sender is found by counting. */
#define LARGE_TREE_TOP 30
#define SMALL_TREE_TOP 20
#define MOST_HOLDERS 32

int64_t th_count_transfer(ThHosts *hosts, const ThTask *task, const ThPart *part, int from)
{
    if (from == task->host)
        return 0;
    hosts->statistics.bytes_between_hosts += th_part_bytes(part);
    return hosts->tracer ? th_tracer_transfer(task, part, from) : 0;
}

static void upload(ThHosts *hosts, const ThPiece *piece, const ThPiece *copy, int64_t tag)
{
    ThReceipt receipt = {tag, TH_COORDINATOR, th_status_now(hosts->status)};
    ThView view;
    size_t offset = (size_t)th_piece_view_as_stored(piece, copy->box, &view) * th_type_size(piece->type);

    for (int64_t sent = 0; sent < th_view_count(&view);) {
        sent = th_put_data(th_orders_to(hosts->registry, copy->host), TH_ORDER_DATA, copy->id, piece->type,
                           (const char *)piece->storage + offset, &view, sent, receipt);
        th_orders_send_beyond(hosts, copy->host, TH_CHUNK_BYTES);
    }
}

void th_upload_piece(ThHosts *hosts, ThPiece *piece, int host)
{
    piece->host = piece->origin = host;
    upload(hosts, piece, piece, 0);
}

/* Returns where the recipe's length is to go. */
static size_t begin_transfer(ThWriter *orders, const ThPiece *source, int to, int64_t id, int64_t priority,
                             int64_t tag)
{
    TH_PUT_RECORD(orders, TH_ORDER_JOB, -1, priority, TH_LANE_AGENT, 0, 1, source->id, 0);
    size_t length_at = orders->length;
    TH_PUT(orders, 0, to, tag, id, source->type);
    return length_at;
}

static void end_transfer(ThWriter *orders, size_t length_at)
{
    orders->words[length_at] = (int64_t)((orders->length - length_at - 1) * sizeof(int64_t));
}

static void order_transfer(ThHosts *hosts, const ThPiece *source, const ThPiece *copy, int64_t priority,
                           int64_t tag)
{
    ThWriter *orders = th_orders_to(hosts->registry, source->host);
    size_t length_at = begin_transfer(orders, source, copy->host, copy->id, priority, tag);
    ThView view;

    th_put(orders, th_piece_view_as_stored(source, copy->box, &view));
    th_put_view(orders, &view);
    end_transfer(orders, length_at);
}

void th_order_download(ThHosts *hosts, const ThPiece *piece, const ThSpan *box, bool column_major, int64_t id,
                       const ThArrayFile *file)
{
    ThWriter *orders = th_orders_to(hosts->registry, piece->host);
    size_t length_at = begin_transfer(orders, piece, file ? TH_TO_FILE : TH_TO_COORDINATOR, id, 0, 0);
    ThView view;

    th_put(orders, th_piece_view_in_order(piece, box, column_major, &view));
    th_put_view(orders, &view);
    if (file) {
        g_autofree char *path = th_array_file_path(file);
        ThFileView place = th_array_file_view(file, box);
        th_put_file_view(orders, path, &place);
    }
    end_transfer(orders, length_at);
}

/* It keeps its id. One that is still to be made is the output of a call that has failed. */
static void move_piece(ThHosts *hosts, ThPiece *piece, int to)
{
    int64_t count = piece->bytes / (int64_t)th_type_size(piece->type);
    ThWriter *orders = th_orders_to(hosts->registry, piece->host);

    TH_PUT_RECORD(th_orders_to(hosts->registry, to), TH_ORDER_EXPECT, piece->id, piece->bytes);
    if (!piece->producer) {
        size_t length_at = begin_transfer(orders, piece, to, piece->id, 0, 0);
        th_put(orders, 0);
        th_put_view(orders, &(ThView){1, {count}, {1}});
        end_transfer(orders, length_at);
    }
    piece->host = piece->origin = to;
}

void th_move_pieces(ThHosts *hosts, int from, int to)
{
    g_autoptr(GPtrArray) pieces = th_list_pieces(hosts->registry);

    for (guint i = 0; i < pieces->len; i++)
        th_piece_drop_copies(pieces->pdata[i], from);
    for (guint i = 0; i < pieces->len; i++) {
        ThPiece *piece = pieces->pdata[i];
        if (piece->host == from && piece->flags & TH_PIECE_FILED)
            th_piece_leave_to_file(piece, piece->file);
        else if (piece->host == from)
            move_piece(hosts, piece, to);
    }
}

static double seconds_to_send(const ThHosts *hosts, int from, int to, int64_t bytes)
{
    const ThLinkSpeed *speed = &hosts->options->links[from * hosts->options->n_hosts + to].alone;
    return speed->latency + (double)bytes / speed->bandwidth;
}

static int find_holders(const ThPart *part, const ThPiece **holders)
{
    const ThPiece *piece = part->piece;
    int count = 0;
    ThSpan corner[TH_MAX_RANK];

    holders[count++] = piece;
    th_box_first_point(corner, part->box, th_piece_rank(piece));
    TH_FOR_OVERLAPS (ThCopy, copy, &piece->copies, corner) {
        if (!th_box_contains(copy->node.box, part->box, th_piece_rank(piece)))
            continue;
        /* Of many, the latest have sent least. */
        for (guint i = copy->alike ? copy->alike->len : 1; i > 0 && count < MOST_HOLDERS; i--) {
            holders[count] = copy->alike ? copy->alike->pdata[i - 1] : copy->piece;
            count += holders[count]->hops > 0;
        }
    }
    return count;
}

/* Of those that hold the part and may send it once more, the nearest to the root, and then the quickest. */
static const ThPiece *choose_source(const ThHosts *hosts, const ThPart *part, int to)
{
    const ThPiece *holders[MOST_HOLDERS], *best = part->piece;
    const ThCopy *same = th_piece_find_alike(part->piece, part->box);
    int64_t bytes = th_part_bytes(part);
    guint fan_out = bytes > TH_CHUNK_BYTES ? LARGE_FAN_OUT : SMALL_FAN_OUT;
    double least = G_MAXDOUBLE;

    if (same && same->alike &&
        same->alike->len >= (fan_out == LARGE_FAN_OUT ? LARGE_TREE_TOP : SMALL_TREE_TOP))
        return same->alike->pdata[same->alike->len / fan_out - 1];

    int n_holders = find_holders(part, holders);
    for (int i = 0; i < n_holders; i++) {
        int from = i == 0 ? part->piece->origin : holders[i]->host;
        guint n_sent = 0;
        for (int other = 1; other < n_holders; other++)
            n_sent += holders[other]->origin == from;
        double seconds = (n_sent + 1) * seconds_to_send(hosts, from, to, bytes);
        if (n_sent < fan_out && (least == G_MAXDOUBLE || holders[i]->hops < best->hops ||
                                 (holders[i]->hops == best->hops && seconds < least))) {
            best = holders[i];
            least = seconds;
        }
    }
    return best;
}

const ThPiece *th_transfer_part(ThHosts *hosts, const ThTask *task, const ThPart *part)
{
    ThPiece *piece = part->piece;
    ThPiece *copy = th_piece_find_copy(piece, part->box, task->host);

    if (copy || th_piece_is_only_filed(piece))
        return copy ? copy : th_copy_from_file(hosts, task, part);
    const ThPiece *source = piece->copies.root && piece->origin != task->host && !hosts->options->never_relays
                                ? choose_source(hosts, part, task->host)
                                : piece;

    copy = th_piece_add_copy(piece, part->box, task->host);
    copy->origin = source == piece ? piece->origin : source->host;
    copy->hops = source->hops + (copy->origin != copy->host);
    int64_t tag = th_count_transfer(hosts, task, part, copy->origin);
    if (source->host == TH_NO_HOST) {
        upload(hosts, source, copy, tag);
    } else {
        TH_PUT_RECORD(th_orders_to(hosts->registry, copy->host), TH_ORDER_EXPECT, copy->id, copy->bytes);
        order_transfer(hosts, source, copy, task->by_priority.key, tag);
    }
    return copy;
}
