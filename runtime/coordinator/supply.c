/* Bringing operands to the host that needs them. What many hosts read spreads along a tree: a host that has a
 * copy, or is to get one, passes it on. */
#include "coordinator/run-private.h"

#include "protocol/clock.h"

/* A large part is passed on as it arrives, so a deep tree costs little; a small one waits for each hop. */
#define LARGE_FAN_OUT 2
#define SMALL_FAN_OUT 4

bool th_part_travels_inline(const ThPart *part)
{
    return th_piece_is_known(part->piece) &&
           (part->piece->flags & TH_PIECE_UNIFORM || th_part_bytes(part) <= TH_INLINE_PART_BYTES);
}

int64_t th_part_missing_bytes(const ThPart *part, int host)
{
    if (part->piece->host == host || th_part_travels_inline(part) ||
        th_piece_find_copy(part->piece, part->box, host))
        return 0;
    return th_part_bytes(part);
}

int64_t th_count_transfer(const ThTask *task, const ThPart *part, int from)
{
    if (from == task->host)
        return 0;
    task->run->statistics.bytes_between_hosts += th_part_bytes(part);
    return task->run->tracer ? th_tracer_transfer(task, part, from) : 0;
}

static void upload(ThRun *run, const ThPiece *piece, const ThPiece *copy, int64_t tag)
{
    ThReceipt receipt = {tag, TH_COORDINATOR, th_nanoseconds()};
    ThView view;
    size_t offset = (size_t)th_piece_view_as_stored(piece, copy->box, &view) * th_type_size(piece->type);

    for (int64_t sent = 0; sent < th_view_count(&view);) {
        sent = th_put_data(&run->ledger.orders[copy->host], TH_ORDER_DATA, copy->id, piece->type,
                           (const char *)piece->storage + offset, &view, sent, receipt);
        th_orders_flush(run, TH_CHUNK_BYTES);
    }
}

void th_supply_upload(ThRun *run, ThPiece *piece, int host)
{
    piece->host = piece->origin = host;
    upload(run, piece, piece, 0);
}

static void order_transfer(ThRun *run, const ThPiece *source, const ThSpan *box, int to, int64_t id,
                           int64_t priority, int64_t tag)
{
    ThWriter *orders = &run->ledger.orders[source->host];
    ThView view;
    int64_t offset = th_piece_view_as_stored(source, box, &view);

    TH_PUT_RECORD(orders, TH_ORDER_JOB, -1, priority, TH_LANE_AGENT, 0, 1, source->id, 0);
    size_t length_at = orders->length;
    TH_PUT(orders, 0, to, tag, id, source->type, offset);
    th_put_view(orders, &view);
    orders->words[length_at] = (int64_t)((orders->length - length_at - 1) * sizeof(int64_t));
}

void th_supply_coordinator(ThRun *run, const ThPiece *piece, const ThSpan *box, int64_t id)
{
    order_transfer(run, piece, box, TH_COORDINATOR, id, 0, 0);
}

static double seconds_to_send(const ThRun *run, int from, int to, int64_t bytes)
{
    const ThLinkSpeed *speed = &run->options->links[from * run->options->n_hosts + to].alone;
    return speed->latency + (double)bytes / speed->bandwidth;
}

/* Of those that hold the part and may send it once more, the nearest to the root, and then the quickest. */
static const ThPiece *choose_source(const ThRun *run, const ThPart *part, int to)
{
    const ThPiece *piece = part->piece, *holders[TH_MAX_HOSTS + 1] = {piece}, *best = piece;
    int64_t bytes = th_part_bytes(part);
    int fan_out = bytes > TH_CHUNK_BYTES ? LARGE_FAN_OUT : SMALL_FAN_OUT;
    int n_sent[TH_MAX_HOSTS] = {0}, n_holders = 1;
    double least = G_MAXDOUBLE;
    ThSpan corner[TH_MAX_RANK];

    th_box_first_point(corner, part->box, th_piece_rank(piece));
    TH_FOR_OVERLAPS (ThCopy, copy, &piece->copies, corner) {
        if (copy->piece->hops > 0 && n_holders <= TH_MAX_HOSTS &&
            th_box_contains(copy->node.box, part->box, th_piece_rank(piece))) {
            holders[n_holders++] = copy->piece;
            n_sent[copy->piece->origin]++;
        }
    }
    for (int i = 0; i < n_holders; i++) {
        int from = i == 0 ? piece->origin : holders[i]->host;
        double seconds = (n_sent[from] + 1) * seconds_to_send(run, from, to, bytes);
        if (n_sent[from] < fan_out && (least == G_MAXDOUBLE || holders[i]->hops < best->hops ||
                                       (holders[i]->hops == best->hops && seconds < least))) {
            best = holders[i];
            least = seconds;
        }
    }
    return best;
}

const ThPiece *th_supply(const ThTask *task, const ThPart *part)
{
    ThRun *run = task->run;
    ThPiece *piece = part->piece;
    ThPiece *copy = th_piece_find_copy(piece, part->box, task->host);

    if (copy)
        return copy;
    const ThPiece *source =
        piece->copies.root && piece->origin != task->host ? choose_source(run, part, task->host) : piece;

    copy = th_piece_add_copy(piece, part->box, 0);
    copy->host = task->host;
    copy->origin = source == piece ? piece->origin : source->host;
    copy->hops = source->hops + (copy->origin != copy->host);
    int64_t tag = th_count_transfer(task, part, copy->origin);
    if (source->host == TH_NO_HOST) {
        upload(run, source, copy, tag);
    } else {
        TH_PUT_RECORD(&run->ledger.orders[copy->host], TH_ORDER_EXPECT, copy->id, copy->bytes);
        order_transfer(run, source, copy->box, copy->host, copy->id, task->by_priority.key, tag);
    }
    return copy;
}
