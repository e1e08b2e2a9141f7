/* Keeping a variable's map from boxes to pieces up to date, as steps read and write it. */
#include "coordinator/data/variable.h"

#include "base/freelist.h"

/* A piece stays in its host's memory whole while any of it is current. It counts as sparse, and the rest of
 * it is worth copying out, once that is less than this fraction. Elimination row by row leaves one
 * element of every piece, so only those no larger than their own records are let be. */
#define SPARSE_FRACTION 8
#define SPARSE_BYTES 512

ThVariable *th_variable_new(ThPieceRegistry *registry, const ThDeclaration *declaration,
                            const int64_t *extents)
{
    int rank = declaration->rank;
    ThVariable *variable = th_freelist_alloc(sizeof(ThVariable) + (size_t)rank * sizeof(ThSpan));

    variable->declaration = declaration;
    variable->window = NULL;
    variable->file = NULL;
    variable->is_final_in = NULL;
    variable->rank = rank;
    variable->n_uses_left = declaration->n_uses;
    variable->pieces = variable->accesses[0] = variable->accesses[1] = (ThBoxTree){.rank = rank};
    variable->recent_reads = NULL;
    variable->n_reads = 0;
    variable->traced_as = 0;
    for (int d = 0; d < rank; d++)
        variable->whole[d] = (ThSpan){0, extents[d]};
    th_pages_init(&variable->pages, registry, declaration->type, variable->whole, rank);
    return variable;
}

ThVariable *th_variable_new_window(const ThDeclaration *declaration, const ThPlace *place)
{
    ThView shape = th_place_shape(place);
    ThVariable *variable = th_variable_new(place->variable->pages.registry, declaration, shape.extents);

    variable->window = g_memdup2(place, sizeof *place);
    return variable;
}

ThPlace th_place_of_whole(ThVariable *variable)
{
    ThPlace place = {variable, (1U << variable->rank) - 1};

    th_box_copy(place.box, variable->whole, variable->rank);
    return place;
}

ThView th_place_shape(const ThPlace *place)
{
    ThView shape = {0};

    for (int d = 0; d < place->variable->rank; d++) {
        if (place->slices >> d & 1)
            shape.extents[shape.rank++] = place->box[d].hi - place->box[d].lo;
    }
    return shape;
}

char *th_place_describe(const ThPlace *place)
{
    return th_format_section(place->variable->declaration->name, place->box, place->variable->rank,
                             place->slices);
}

void th_place_follow(ThPlace *place)
{
    while (place->variable->window) {
        ThPlace inner = *place;
        const ThPlace *window = inner.variable->window;

        *place = *window;
        place->slices = 0;
        for (int d = 0, kept = 0; d < window->variable->rank; d++) {
            if (!(window->slices >> d & 1))
                continue;
            place->box[d] =
                (ThSpan){window->box[d].lo + inner.box[kept].lo, window->box[d].lo + inner.box[kept].hi};
            place->slices |= (inner.slices >> kept++ & 1) << d;
        }
    }
}

static void clear_mapping(void *data)
{
    ThMapping *mapping = data;

    th_piece_unmap(mapping->piece, th_box_volume(mapping->node.box, th_piece_rank(mapping->piece)));
    th_piece_release(mapping->piece);
}

static void forget_read(ThRecentRead *read)
{
    read->in_use = false;
    g_clear_pointer(&read->piece, th_piece_release);
}

static void forget_reads(ThVariable *variable, const ThSpan *box)
{
    for (int i = 0; variable->recent_reads && i < TH_N_RECENT_READS; i++) {
        if (th_box_overlaps(variable->recent_reads[i].box, box, variable->rank))
            forget_read(&variable->recent_reads[i]);
    }
}

static void drop_elements(ThVariable *variable)
{
    forget_reads(variable, variable->whole);
    th_box_tree_clear(&variable->pieces, clear_mapping);
    th_pages_clear(&variable->pages);
}

void th_variable_end_use(ThVariable *variable)
{
    if (--variable->n_uses_left == 0)
        drop_elements(variable);
}

void th_variable_resize(ThVariable *variable, const int64_t *extents)
{
    drop_elements(variable);
    variable->traced_as = 0;
    for (int d = 0; d < variable->rank; d++)
        variable->whole[d].hi = extents[d];
    th_pages_init(&variable->pages, variable->pages.registry, variable->pages.type, variable->whole,
                  variable->rank);
    if (!variable->window)
        return;
    th_box_copy(variable->window->box, variable->whole, variable->rank);
    th_variable_resize(variable->window->variable, extents);
}

void th_variable_free(ThVariable *variable)
{
    drop_elements(variable);
    g_free(variable->window);
    g_free(variable->is_final_in);
    g_free(variable->recent_reads);
    th_box_tree_clear(&variable->accesses[0], NULL);
    th_box_tree_clear(&variable->accesses[1], NULL);
    th_freelist_free(variable);
}

static ThLocation locate_in(ThPiece *piece, const ThSpan *point)
{
    return (ThLocation){th_piece_is_known(piece) ? th_piece_element(piece, point) : NULL, piece,
                        piece->maker};
}

ThLocation th_variable_locate(ThVariable *variable, const ThSpan *point)
{
    ThLocation location;

    if (th_pages_locate(&variable->pages, point, &location))
        return location;
    return locate_in(((ThMapping *)th_box_tree_next(&variable->pieces, NULL, point))->piece, point);
}

void th_variable_read(ThVariable *variable, const ThSpan *box, ThParts *parts, ThScratch *scratch)
{
    ThParts on_top = {0};
    ThSpan common[TH_MAX_RANK];

    if (th_pages_read(&variable->pages, box, &on_top, scratch) < th_box_volume(box, variable->rank)) {
        TH_FOR_OVERLAPS (ThMapping, mapping, &variable->pieces, box) {
            th_box_intersect(common, mapping->node.box, box, variable->rank);
            th_parts_add(parts, scratch, mapping->piece, common);
        }
    }
    for (ThPart *part = on_top.first; part; part = part->next)
        part->piece->name = variable->declaration->name;
    th_parts_append(parts, on_top);
}

/* A new page takes over the fill beneath it, which saves reads from piecing the two together. */
static ThPage *page_for(ThVariable *variable, const ThSpan *point)
{
    ThPage *page = th_pages_find(&variable->pages, point);
    ThSpan tile[TH_MAX_RANK];

    if (page)
        return page;
    th_box_tile_at(tile, point, variable->whole, variable->rank, variable->pages.tiling);
    const ThMapping *beneath = th_box_tree_next(&variable->pieces, NULL, tile);
    bool is_fill = beneath && beneath->piece->flags & TH_PIECE_UNIFORM && th_piece_is_known(beneath->piece) &&
                   th_box_contains(beneath->node.box, tile, variable->rank);
    return th_pages_add(&variable->pages, tile, is_fill ? beneath->piece : NULL);
}

static void add_mapping(ThVariable *variable, const ThSpan *box, ThPiece *piece)
{
    ThMapping *mapping = th_box_tree_add(&variable->pieces, sizeof(ThMapping), box);

    mapping->piece = th_piece_claim(piece);
    piece->n_mapped += th_box_volume(box, variable->rank);
}

static bool is_sparse(const ThPiece *piece)
{
    return piece->n_mapped < th_box_volume(piece->box, th_piece_rank(piece)) / SPARSE_FRACTION &&
           piece->bytes >= SPARSE_BYTES && !th_piece_is_only_filed(piece);
}

/* Replaces a mapping with those of its sides that lie outside the hole. */
static void cut_out(ThVariable *variable, ThMapping *mapping, const ThSpan *hole, GSList **sparse)
{
    ThPiece *piece = mapping->piece;
    bool was_sparse = is_sparse(piece);
    ThSpan rest[TH_MAX_RANK];

    th_box_copy(rest, mapping->node.box, variable->rank);
    int64_t volume = th_box_volume(rest, variable->rank);
    th_box_tree_remove(&variable->pieces, mapping);

    for (int d = 0; d < variable->rank; d++) {
        ThSpan span = rest[d];
        ThSpan sides[] = {{span.lo, hole[d].lo}, {hole[d].hi, span.hi}};
        for (int side = 0; side < 2; side++) {
            rest[d] = sides[side];
            if (rest[d].lo < rest[d].hi)
                add_mapping(variable, rest, piece);
        }
        th_box_intersect(&rest[d], &span, &hole[d], 1);
    }

    th_piece_unmap(piece, volume);
    if (piece->n_mapped > 0 && !was_sparse && is_sparse(piece))
        *sparse = g_slist_prepend(*sparse, piece);
    else
        th_piece_release(piece);
}

void th_variable_write(ThVariable *variable, ThPiece *piece, GSList **sparse)
{
    th_variable_write_part(variable, piece, piece->box, sparse);
}

void th_variable_write_part(ThVariable *variable, ThPiece *piece, const ThSpan *box, GSList **sparse)
{
    ThSpan point[TH_MAX_RANK];

    piece->name = variable->declaration->name;
    forget_reads(variable, box);
    if (th_box_volume(piece->box, variable->rank) <= TH_SMALL_VOLUME) {
        TH_FOR_POINTS (point, box, variable->rank)
            th_pages_set(&variable->pages, page_for(variable, point), point, locate_in(piece, point));
        return;
    }

    th_pages_erase(&variable->pages, box);
    TH_FOR_OVERLAPS (ThMapping, mapping, &variable->pieces, box)
        cut_out(variable, mapping, box, sparse);
    add_mapping(variable, box, piece);
}

void th_variable_fill(ThVariable *variable, const ThSpan *box, const void *element, ThMark maker,
                      GSList **sparse)
{
    int64_t volume = th_box_volume(box, variable->rank);

    if (volume == 1) {
        forget_reads(variable, box);
        th_pages_set(&variable->pages, page_for(variable, box), box, (ThLocation){element, .maker = maker});
    } else if (volume > 1) {
        ThPiece *piece = th_piece_new_uniform(variable->pages.registry, variable->pages.type, box,
                                              variable->rank, element);
        piece->maker = maker;
        th_variable_write(variable, piece, sparse);
        th_piece_release(piece);
    }
}

void th_variable_remap(ThVariable *variable, ThMapping *mapping, ThPiece *copy)
{
    int64_t volume = th_box_volume(copy->box, variable->rank);
    ThSpan point[TH_MAX_RANK];
    ThLocation newer;

    if (volume > TH_SMALL_VOLUME) {
        mapping->piece = th_piece_claim(copy);
        copy->n_mapped = volume;
        return;
    }
    th_box_tree_remove(&variable->pieces, mapping);
    TH_FOR_POINTS (point, copy->box, variable->rank) {
        if (!th_pages_locate(&variable->pages, point, &newer))
            th_pages_set(&variable->pages, page_for(variable, point), point, locate_in(copy, point));
    }
}

ThRecentRead *th_variable_recall_read(ThVariable *variable, const ThSpan *box, bool column_major, bool note)
{
    for (int i = 0; variable->recent_reads && i < TH_N_RECENT_READS; i++) {
        ThRecentRead *read = &variable->recent_reads[i];
        if (read->in_use && read->column_major == column_major &&
            th_box_equal(read->box, box, variable->rank))
            return read;
    }
    if (!note)
        return NULL;

    if (!variable->recent_reads)
        variable->recent_reads = g_new0(ThRecentRead, TH_N_RECENT_READS);
    ThRecentRead *read = &variable->recent_reads[variable->n_reads++ % TH_N_RECENT_READS];
    forget_read(read);
    read->in_use = true;
    read->column_major = column_major;
    th_box_copy(read->box, box, variable->rank);
    return NULL;
}
