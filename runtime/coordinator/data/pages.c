/* Reading and writing the pages that hold a variable's single elements. */
#include "coordinator/data/pages.h"

#include "base/freelist.h"

#define PAGE_ELEMENTS 512

struct ThPage {
    ThBoxNode node;
    uint64_t present[PAGE_ELEMENTS / 64];
    int length, n_present, n_awaited;
    ThPiece **awaited;
    ThMark *makers;     /* NULL while all are 0. */
    ThMark joint_maker; /* Of the whole page, if that has been worked out. */
    ThCell cells[];
};

void th_pages_init(ThPages *pages, ThPieceRegistry *registry, ThType type, const ThSpan *whole, int rank)
{
    int64_t stride = 1;

    pages->registry = registry;
    pages->type = type;
    pages->whole = whole;
    pages->tree = (ThBoxTree){.rank = rank};
    memset(pages->recent, 0, sizeof pages->recent);
    th_box_tiling(pages->tiling, whole, rank, false, PAGE_ELEMENTS);
    for (int d = rank - 1; d >= 0; d--) {
        pages->strides[d] = stride;
        stride *= pages->tiling[d];
    }
}

static int cell_of(const ThPages *pages, const ThPage *page, const ThSpan *point)
{
    return (int)th_box_offset(page->node.box, point, pages->strides, pages->tree.rank);
}

static void *value_at(const ThPages *pages, ThPage *page, int cell)
{
    return (char *)page->cells + (size_t)cell * th_type_size(pages->type);
}

static bool is_present(const ThPage *page, int cell)
{
    return page->present[cell / 64] >> cell % 64 & 1;
}

static void set_present(ThPage *page, int cell, bool present)
{
    if (is_present(page, cell) == present)
        return;
    page->present[cell / 64] ^= UINT64_C(1) << cell % 64;
    page->n_present += present ? 1 : -1;
}

static ThPiece *awaited_at(const ThPage *page, int cell)
{
    return page->awaited ? page->awaited[cell] : NULL;
}

static void set_maker(ThPage *page, int cell, ThMark maker)
{
    if (!page->makers && maker == 0)
        return;
    if (!page->makers)
        page->makers = g_new0(ThMark, page->length);
    page->makers[cell] = maker;
    page->joint_maker = 0;
}

static void stop_awaiting(ThPage *page, int cell)
{
    ThPiece *piece = awaited_at(page, cell);

    if (!piece)
        return;
    page->awaited[cell] = NULL;
    if (--page->n_awaited == 0)
        g_clear_pointer(&page->awaited, th_freelist_free);
    if (--piece->n_mapped == 0)
        piece->awaited_by = NULL;
    th_piece_release(piece);
}

static void clear_page(void *data)
{
    ThPage *page = data;

    for (int cell = 0; page->awaited; cell++)
        stop_awaiting(page, cell);
    g_free(page->makers);
}

void th_pages_clear(ThPages *pages)
{
    th_box_tree_clear(&pages->tree, clear_page);
    memset(pages->recent, 0, sizeof pages->recent);
}

static ThPage *remember(ThPages *pages, ThPage *page)
{
    for (int i = TH_N_RECENT_PAGES - 1; i > 0; i--)
        pages->recent[i] = pages->recent[i - 1];
    return pages->recent[0] = page;
}

ThPage *th_pages_find(ThPages *pages, const ThSpan *point)
{
    for (int i = 0; i < TH_N_RECENT_PAGES; i++) {
        if (pages->recent[i] && th_box_contains(pages->recent[i]->node.box, point, pages->tree.rank))
            return pages->recent[i];
    }
    ThPage *page = th_box_tree_next(&pages->tree, NULL, point);
    return page ? remember(pages, page) : NULL;
}

ThPage *th_pages_add(ThPages *pages, const ThSpan *tile, const ThPiece *background)
{
    int rank = pages->tree.rank;
    size_t size = th_type_size(pages->type);
    /* Only a tile's slowest dimension is ever cut short, so its cells have no gaps. */
    int length = (int)th_box_volume(tile, rank);
    ThPage *page = th_box_tree_add(&pages->tree, sizeof(ThPage) + (size_t)length * size, tile);

    page->length = length;
    if (background) {
        th_view_copy(page->cells, (const int64_t[]){1}, background->storage, &(ThView){1, {length}, {0}},
                     size);
        memset(page->present, 0xff, sizeof page->present);
        page->n_present = length;
        for (int cell = 0; background->maker != 0 && cell < length; cell++)
            set_maker(page, cell, background->maker);
    }
    return remember(pages, page);
}

bool th_pages_locate(ThPages *pages, const ThSpan *point, ThLocation *location)
{
    ThPage *page = th_pages_find(pages, point);
    if (!page)
        return false;

    int cell = cell_of(pages, page, point);
    location->piece = awaited_at(page, cell);
    location->value = location->piece ? NULL : value_at(pages, page, cell);
    location->maker = page->makers ? page->makers[cell] : 0;
    return is_present(page, cell);
}

static void set_value(ThPages *pages, ThPage *page, int cell, const void *value, ThMark maker)
{
    th_copy_element(value_at(pages, page, cell), value, pages->type);
    set_maker(page, cell, maker);
    stop_awaiting(page, cell);
}

void th_pages_set(ThPages *pages, ThPage *page, const ThSpan *point, ThLocation source)
{
    int cell = cell_of(pages, page, point);
    ThPiece *piece = source.piece;

    set_present(page, cell, true);
    if (source.value) {
        set_value(pages, page, cell, source.value, source.maker);
        return;
    }

    g_assert(piece);
    set_maker(page, cell, 0);
    /* Counted first, so that the array is not freed and made again. */
    if (page->n_awaited++ == 0) {
        size_t bytes = (size_t)page->length * sizeof(ThPiece *);
        page->awaited = memset(th_freelist_alloc(bytes), 0, bytes);
    }
    stop_awaiting(page, cell);
    g_assert(page->awaited);
    page->awaited[cell] = th_piece_claim(piece);
    piece->n_mapped++;
    piece->awaited_by = pages;
}

void th_pages_erase(ThPages *pages, const ThSpan *box)
{
    int rank = pages->tree.rank;
    ThSpan region[TH_MAX_RANK], point[TH_MAX_RANK];

    TH_FOR_OVERLAPS (ThPage, page, &pages->tree, box) {
        if (!th_box_contains(box, page->node.box, rank)) {
            th_box_intersect(region, box, page->node.box, rank);
            TH_FOR_POINTS (point, region, rank) {
                int cell = cell_of(pages, page, point);
                stop_awaiting(page, cell);
                set_present(page, cell, false);
            }
            if (page->n_present > 0)
                continue;
        }
        clear_page(page);
        th_box_tree_remove(&pages->tree, page);
        memset(pages->recent, 0, sizeof pages->recent);
    }
}

static ThMark join_makers(ThPages *pages, ThPage *page, const ThSpan *box)
{
    ThLineage *lineage = pages->registry->lineage;
    bool is_whole = th_box_volume(box, pages->tree.rank) == page->length;
    ThSpan point[TH_MAX_RANK];

    if (is_whole && page->joint_maker != 0)
        return page->joint_maker;
    TH_FOR_POINTS (point, box, pages->tree.rank)
        th_lineage_depend(lineage, page->makers[cell_of(pages, page, point)],
                          (int64_t)th_type_size(pages->type));
    ThMark joint = th_lineage_close_junction(lineage);
    if (is_whole)
        page->joint_maker = joint;
    return joint;
}

static void add_snapshot(ThPages *pages, ThPage *page, const ThSpan *box, ThParts *parts, ThScratch *scratch)
{
    int rank = pages->tree.rank;
    ThPiece *piece = th_piece_new(pages->registry, pages->type, box, rank, TH_PIECE_REPORTED);
    ThView dense = th_box_view(box, rank, false);
    ThView source = dense;

    memcpy(source.strides, pages->strides, (size_t)rank * sizeof(int64_t));
    th_view_copy(th_piece_learn(piece), dense.strides, value_at(pages, page, cell_of(pages, page, box)),
                 &source, th_type_size(pages->type));
    if (page->makers && pages->registry->lineage)
        piece->maker = join_makers(pages, page, box);
    th_parts_add(parts, scratch, piece, box);
    th_piece_release(piece);
}

/* Reads a region in runs along its last dimension: of known elements, unless they are already taken, and of
 * elements that await one piece. */
static int64_t read_runs(ThPages *pages, ThPage *page, const ThSpan *region, bool known_taken, ThParts *parts,
                         ThScratch *scratch)
{
    int rank = pages->tree.rank;
    ThSpan run[TH_MAX_RANK];
    int64_t count = 0;

    TH_FOR_POINTS (run, region, rank) {
        int cell = cell_of(pages, page, run);
        if (!is_present(page, cell))
            continue;
        ThPiece *awaited = awaited_at(page, cell);
        while (rank > 0 && run[rank - 1].hi < region[rank - 1].hi && is_present(page, ++cell) &&
               awaited_at(page, cell) == awaited)
            run[rank - 1].hi++;

        if (awaited)
            th_parts_add(parts, scratch, awaited, run);
        else if (!known_taken)
            add_snapshot(pages, page, run, parts, scratch);
        count += th_box_volume(run, rank);
    }
    return count;
}

static int64_t read_page(ThPages *pages, ThPage *page, const ThSpan *region, ThParts *parts,
                         ThScratch *scratch)
{
    int64_t volume = th_box_volume(region, pages->tree.rank);
    bool at_once = page->n_present == page->length && (page->n_awaited == 0 || volume > TH_SMALL_VOLUME);

    if (at_once)
        add_snapshot(pages, page, region, parts, scratch);
    return at_once && page->n_awaited == 0 ? volume : read_runs(pages, page, region, at_once, parts, scratch);
}

int64_t th_pages_read(ThPages *pages, const ThSpan *box, ThParts *parts, ThScratch *scratch)
{
    int rank = pages->tree.rank;
    ThSpan region[TH_MAX_RANK];
    int64_t count = 0;

    if (th_box_volume(box, rank) == 0)
        return 0;
    ThPage *only = th_pages_find(pages, box);
    if (!only || th_box_contains(only->node.box, box, rank))
        return only ? read_page(pages, only, box, parts, scratch) : 0;
    TH_FOR_OVERLAPS (ThPage, page, &pages->tree, box) {
        th_box_intersect(region, box, page->node.box, rank);
        count += read_page(pages, page, region, parts, scratch);
    }
    return count;
}

void th_pages_foreach_known(ThPages *pages, void (*action)(const void *element))
{
    TH_FOR_OVERLAPS (ThPage, page, &pages->tree, pages->whole) {
        for (int cell = 0; cell < page->length; cell++) {
            if (is_present(page, cell) && !awaited_at(page, cell))
                action(value_at(pages, page, cell));
        }
    }
}

void th_pages_fold(ThPages *pages, ThPiece *piece)
{
    int rank = pages->tree.rank;
    ThSpan point[TH_MAX_RANK];

    g_assert(piece);
    TH_FOR_POINTS (point, piece->box, rank) {
        ThPage *page = th_pages_find(pages, point);
        int cell = page ? cell_of(pages, page, point) : 0;
        if (page && awaited_at(page, cell) == piece)
            set_value(pages, page, cell, th_piece_element(piece, point), piece->maker);
    }
}
