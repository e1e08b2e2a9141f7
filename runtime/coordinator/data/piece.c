/* The life of a piece and of its copies on other hosts, and the parts that sections are read as. */
#include "coordinator/data/piece.h"

#include "base/freelist.h"
#include "protocol/messages.h"

#define INLINE_BYTES ((int64_t)TH_SMALL_VOLUME * TH_MAX_ELEMENT_SIZE)

ThPiece *th_piece_new(ThPieceRegistry *registry, ThType type, const ThSpan *box, int rank, unsigned flags)
{
    int64_t bytes = (int64_t)th_type_size(type) * (flags & TH_PIECE_UNIFORM ? 1 : th_box_volume(box, rank));
    /* Handles mean nothing to a host, so they are only ever here. */
    flags |= th_type_is_number(type) ? 0 : TH_PIECE_REPORTED;
    size_t extra = flags & TH_PIECE_REPORTED && bytes <= INLINE_BYTES ? (size_t)bytes : 0;
    ThPiece *piece = th_freelist_alloc(sizeof(ThPiece) + (size_t)rank * sizeof(ThSpan) + extra);

    *piece = (ThPiece){
        .registry = registry,
        .references = 1,
        .claims = 1,
        .id = th_new_piece_id(registry),
        .bytes = bytes,
        .type = type,
        .flags = flags,
        .host = TH_NO_HOST,
        .storage = extra > 0 ? piece->box + rank : NULL,
        .copies.rank = rank,
    };
    th_box_copy(piece->box, box, rank);
    if (registry->pieces)
        g_hash_table_add(registry->pieces, piece);
    return piece;
}

ThPiece *th_piece_new_uniform(ThPieceRegistry *registry, ThType type, const ThSpan *box, int rank,
                              const void *element)
{
    ThPiece *piece = th_piece_new(registry, type, box, rank, TH_PIECE_UNIFORM | TH_PIECE_REPORTED);

    memcpy(th_piece_learn(piece), element, th_type_size(type));
    return piece;
}

static void release_copy(void *data)
{
    ThCopy *copy = data;

    if (copy->original) {
        g_queue_unlink(&copy->piece->registry->file_copies[copy->piece->host], &copy->link);
        copy->piece->registry->file_copy_bytes[copy->piece->host] -= copy->piece->bytes;
    }
    if (!copy->alike) {
        th_piece_release(copy->piece);
        return;
    }
    g_hash_table_unref(copy->by_host);
    g_ptr_array_unref(copy->alike);
}

static void leave_host(ThPiece *piece)
{
    TH_PUT_RECORD(th_orders_to(piece->registry, piece->host), TH_ORDER_FORGET, piece->id);
    piece->host = TH_NO_HOST;
}

void th_piece_withdraw(ThPiece *piece)
{
    if (piece->host != TH_NO_HOST)
        leave_host(piece);
    piece->id = th_new_piece_id(piece->registry);
}

static void leave_hosts(ThPiece *piece)
{
    if (piece->host != TH_NO_HOST)
        leave_host(piece);
    if (piece->copies.root)
        th_box_tree_clear(&piece->copies, release_copy);
}

void th_piece_unclaim(ThPiece *piece)
{
    if (--piece->claims == 0)
        leave_hosts(piece);
}

void th_piece_unref(ThPiece *piece)
{
    if (--piece->references > 0)
        return;
    if (piece->flags & TH_PIECE_ORPHAN) {
        piece->registry->orphan_bytes -= piece->bytes;
        piece->registry->n_orphans--;
    }
    if (piece->flags & TH_PIECE_OWNS_STORAGE)
        g_free(piece->storage);
    if (piece->file)
        th_array_file_unref(piece->file);
    if (piece->registry->pieces)
        g_hash_table_remove(piece->registry->pieces, piece);
    th_freelist_free(piece);
}

void th_piece_release(ThPiece *piece)
{
    th_piece_unclaim(piece);
    th_piece_unref(piece);
}

void *th_piece_learn(ThPiece *piece)
{
    if (!piece->storage) {
        piece->storage = g_malloc((size_t)piece->bytes);
        piece->flags |= TH_PIECE_OWNS_STORAGE;
    }
    piece->flags |= TH_PIECE_KNOWN;
    leave_hosts(piece);
    return piece->storage;
}

void th_piece_adopt(ThPiece *piece, ThArray *array)
{
    if (piece->storage) {
        memcpy(piece->storage, array->data, (size_t)piece->bytes);
    } else {
        piece->storage = g_steal_pointer(&array->data);
        piece->flags |= TH_PIECE_OWNS_STORAGE;
    }
    th_piece_learn(piece);
}

void th_piece_leave_to_file(ThPiece *piece, ThArrayFile *file)
{
    leave_hosts(piece);
    if (piece->flags & TH_PIECE_OWNS_STORAGE)
        g_free(piece->storage);
    piece->storage = NULL;
    piece->origin = 0;
    piece->flags &=
        ~(unsigned)(TH_PIECE_KNOWN | TH_PIECE_OWNS_STORAGE | TH_PIECE_FINAL | TH_PIECE_COLUMN_MAJOR);
    piece->flags |= TH_PIECE_FILED | (file->column_major ? TH_PIECE_COLUMN_MAJOR : 0);
    th_array_file_ref(file);
    g_clear_pointer(&piece->file, th_array_file_unref);
    piece->file = file;
}

int64_t th_piece_view(const ThPiece *piece, const ThSpan *box, ThView *view)
{
    int rank = th_piece_rank(piece);
    int64_t stride = piece->flags & TH_PIECE_UNIFORM ? 0 : 1;

    view->rank = rank;
    for (int i = 0; i < rank; i++) {
        int d = piece->flags & TH_PIECE_COLUMN_MAJOR ? i : rank - 1 - i;
        view->extents[d] = box[d].hi - box[d].lo;
        view->strides[d] = stride;
        stride *= piece->box[d].hi - piece->box[d].lo;
    }
    return th_box_offset(piece->box, box, view->strides, rank);
}

int64_t th_piece_view_as_stored(const ThPiece *piece, const ThSpan *box, ThView *view)
{
    return th_piece_view_in_order(piece, box, piece->flags & TH_PIECE_COLUMN_MAJOR, view);
}

int64_t th_piece_view_in_order(const ThPiece *piece, const ThSpan *box, bool column_major, ThView *view)
{
    ThView natural;
    int64_t offset = th_piece_view(piece, box, &natural);

    view->rank = 0;
    for (int i = 0; i < natural.rank; i++) {
        int d = column_major ? natural.rank - 1 - i : i;
        if (natural.extents[d] == 1)
            continue;
        view->extents[view->rank] = natural.extents[d];
        view->strides[view->rank++] = natural.strides[d];
    }
    return offset;
}

int64_t th_piece_offset(const ThPiece *piece, const ThSpan *box)
{
    ThView view;
    return piece->bytes == (int64_t)th_type_size(piece->type) ? 0 : th_piece_view(piece, box, &view);
}

const void *th_piece_element(const ThPiece *piece, const ThSpan *point)
{
    return (const char *)piece->storage + (size_t)th_piece_offset(piece, point) * th_type_size(piece->type);
}

void th_piece_unmap(ThPiece *piece, int64_t count)
{
    piece->n_mapped -= count;
    if (piece->n_mapped > 0 || piece->flags & TH_PIECE_SUCCEEDED || th_piece_is_only_filed(piece) ||
        piece->bytes < TH_LARGE_BYTES)
        return;
    piece->flags |= TH_PIECE_ORPHAN;
    piece->registry->orphan_bytes += piece->bytes;
    piece->registry->n_orphans++;
}

ThPiece *th_piece_find_copy(const ThPiece *piece, const ThSpan *box, int host)
{
    ThSpan corner[TH_MAX_RANK];

    if (!piece->copies.root)
        return NULL;
    th_box_first_point(corner, box, th_piece_rank(piece));
    TH_FOR_OVERLAPS (ThCopy, copy, &piece->copies, corner) {
        int holder = copy->piece->flags & TH_PIECE_REPORTED ? TH_NO_HOST : copy->piece->host;
        ThPiece *held = holder == host  ? copy->piece
                        : copy->by_host ? g_hash_table_lookup(copy->by_host, GINT_TO_POINTER(host))
                                        : NULL;
        if (held && th_box_contains(copy->node.box, box, th_piece_rank(piece)))
            return held;
    }
    return NULL;
}

ThCopy *th_piece_find_alike(const ThPiece *piece, const ThSpan *box)
{
    ThSpan corner[TH_MAX_RANK];

    th_box_first_point(corner, box, th_piece_rank(piece));
    TH_FOR_OVERLAPS (ThCopy, copy, &piece->copies, corner) {
        if (!(copy->piece->flags & TH_PIECE_REPORTED) &&
            th_box_equal(copy->node.box, box, th_piece_rank(piece)))
            return copy;
    }
    return NULL;
}

ThPiece *th_piece_add_copy(ThPiece *piece, const ThSpan *box, int host)
{
    ThCopy *copy = host != TH_NO_HOST && piece->copies.root ? th_piece_find_alike(piece, box) : NULL;
    ThPiece *made =
        th_piece_new(piece->registry, piece->type, box, th_piece_rank(piece),
                     (host == TH_NO_HOST ? TH_PIECE_REPORTED : 0) | (piece->flags & TH_PIECE_COLUMN_MAJOR));

    made->host = host;
    if (!copy) {
        copy = th_box_tree_add(&piece->copies, sizeof(ThCopy), box);
        copy->alike = NULL;
        copy->by_host = NULL;
        copy->original = NULL;
        return copy->piece = made;
    }
    if (!copy->alike) {
        copy->alike = g_ptr_array_new_with_free_func((GDestroyNotify)th_piece_release);
        copy->by_host = g_hash_table_new(NULL, NULL);
        g_ptr_array_add(copy->alike, copy->piece);
    }
    g_ptr_array_add(copy->alike, made);
    g_hash_table_insert(copy->by_host, GINT_TO_POINTER(host), made);
    return made;
}

void th_piece_drop_copies(ThPiece *piece, int host)
{
    if (!piece->copies.root)
        return;
    g_autoptr(GPtrArray) dropped = g_ptr_array_new();

    TH_FOR_OVERLAPS (ThCopy, copy, &piece->copies, piece->box) {
        if (copy->piece->host == host ||
            (copy->by_host && g_hash_table_contains(copy->by_host, GINT_TO_POINTER(host))))
            g_ptr_array_add(dropped, copy);
    }
    for (guint i = 0; i < dropped->len; i++) {
        release_copy(dropped->pdata[i]);
        th_box_tree_remove(&piece->copies, dropped->pdata[i]);
    }
}

GPtrArray *th_list_pieces(const ThPieceRegistry *registry)
{
    GPtrArray *pieces = g_ptr_array_new_with_free_func((GDestroyNotify)th_piece_unref);
    GHashTableIter each;
    void *piece;

    for (g_hash_table_iter_init(&each, registry->pieces); g_hash_table_iter_next(&each, &piece, NULL);) {
        ((ThPiece *)piece)->references++;
        g_ptr_array_add(pieces, piece);
    }
    return pieces;
}

void th_piece_keep_file_copy(ThPiece *piece, ThPiece *copy)
{
    ThCopy *kept = th_box_tree_add(&piece->copies, sizeof(ThCopy), copy->box);

    *kept = (ThCopy){kept->node, copy, .original = piece, .link.data = kept};
    g_queue_push_tail_link(&piece->registry->file_copies[copy->host], &kept->link);
    piece->registry->file_copy_bytes[copy->host] += copy->bytes;
}

void th_trim_file_copies(ThPieceRegistry *registry, int host, int64_t most_bytes)
{
    while (registry->file_copy_bytes[host] > most_bytes) {
        ThCopy *oldest = registry->file_copies[host].head->data;
        release_copy(oldest);
        th_box_tree_remove(&oldest->original->copies, oldest);
    }
}

int64_t th_part_bytes(const ThPart *part)
{
    return th_box_volume(part->box, th_piece_rank(part->piece)) * (int64_t)th_type_size(part->piece->type);
}

bool th_part_travels_inline(const ThPart *part)
{
    if (part->piece->flags & TH_PIECE_FILED)
        return !part->piece->file->read && th_part_bytes(part) <= TH_INLINE_PART_BYTES;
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

void th_parts_add(ThParts *parts, ThScratch *scratch, ThPiece *piece, const ThSpan *box)
{
    int rank = th_piece_rank(piece);
    ThPart *part = th_scratch_alloc(scratch, sizeof(ThPart) + (size_t)rank * sizeof(ThSpan));

    part->next = NULL;
    part->piece = th_piece_claim(piece);
    th_box_copy(part->box, box, rank);
    th_parts_append(parts, (ThParts){part, part, 1});
}

void th_parts_append(ThParts *parts, ThParts more)
{
    if (more.count == 0)
        return;
    *(parts->last ? &parts->last->next : &parts->first) = more.first;
    parts->last = more.last;
    parts->count += more.count;
}

void th_parts_release(ThParts *parts)
{
    for (ThPart *part = parts->first; part; part = part->next)
        th_piece_release(part->piece);
    *parts = (ThParts){0};
}

void th_parts_assemble(const ThParts *parts, void *to, const ThSpan *box, int rank, bool column_major)
{
    ThView target = th_box_view(box, rank, column_major);

    for (const ThPart *part = parts->first; part; part = part->next) {
        size_t size = th_type_size(part->piece->type);
        ThView source;
        size_t offset = (size_t)th_piece_view(part->piece, part->box, &source);
        th_view_copy((char *)to + (size_t)th_box_offset(box, part->box, target.strides, rank) * size,
                     target.strides, (const char *)part->piece->storage + offset * size, &source, size);
    }
}
