/* Arithmetic on boxes: their unions, their strides, and cutting them into tiles. */
#include "base/box.h"

bool th_box_union_is_box(const ThSpan *a, const ThSpan *b, int rank)
{
    int n_different = 0;

    for (int d = 0; d < rank; d++) {
        if (a[d].lo > b[d].hi || b[d].lo > a[d].hi)
            return false;
        n_different += a[d].lo != b[d].lo || a[d].hi != b[d].hi;
    }
    return n_different <= 1 || th_box_contains(a, b, rank) || th_box_contains(b, a, rank);
}

ThView th_box_view(const ThSpan *box, int rank, bool column_major)
{
    ThView view;

    view.rank = rank;
    for (int d = 0; d < rank; d++)
        view.extents[d] = box[d].hi - box[d].lo;
    th_view_make_dense(&view, column_major);
    return view;
}

void th_box_tiling(int64_t *tiling, const ThSpan *box, int rank, bool column_major, int64_t limit)
{
    for (int i = 0; i < rank; i++) {
        int d = column_major ? i : rank - 1 - i;
        tiling[d] = CLAMP(box[d].hi - box[d].lo, 1, limit);
        limit /= tiling[d];
    }
}

static ThSpan tile_span(int64_t lo, ThSpan whole, int64_t length)
{
    return (ThSpan){lo, lo + MIN(length, whole.hi - lo)};
}

void th_box_tile_at(ThSpan *tile, const ThSpan *point, const ThSpan *box, int rank, const int64_t *tiling)
{
    for (int d = 0; d < rank; d++)
        tile[d] = tile_span(point[d].lo - (point[d].lo - box[d].lo) % tiling[d], box[d], tiling[d]);
}

bool th_box_next_tile(ThSpan *tile, const ThSpan *box, int rank, const int64_t *tiling)
{
    for (int d = rank - 1; d >= 0; d--) {
        bool wraps = tile[d].hi == box[d].hi;
        tile[d] = tile_span(wraps ? box[d].lo : tile[d].hi, box[d], tiling[d]);
        if (!wraps)
            return true;
    }
    return false;
}

ThSlabs th_slabs_of(const ThSpan *box, int rank, bool column_major, int64_t limit)
{
    ThSlabs slabs = {.rank = rank, .column_major = column_major, .is_through = th_box_volume(box, rank) == 0};

    th_box_copy(slabs.box, box, rank);
    th_box_tiling(slabs.tiling, box, rank, column_major, limit);
    th_box_tile_at(slabs.slab, box, box, rank, slabs.tiling);
    return slabs;
}

void th_slabs_advance(ThSlabs *slabs)
{
    for (int i = 0; i < slabs->rank; i++) {
        int d = slabs->column_major ? i : slabs->rank - 1 - i;
        if (th_box_next_tile(&slabs->slab[d], &slabs->box[d], 1, &slabs->tiling[d]))
            return;
    }
    slabs->is_through = true;
}

char *th_format_section(const char *name, const ThSpan *box, int rank, unsigned slices)
{
    GString *text = g_string_new(name);

    for (int d = 0; d < rank; d++) {
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, d > 0 ? ", " : "[", box[d].lo);
        if (slices >> d & 1 || (uint64_t)box[d].hi - (uint64_t)box[d].lo != 1)
            g_string_append_printf(text, ":%" G_GINT64_FORMAT, box[d].hi);
    }
    if (rank > 0)
        g_string_append_c(text, ']');
    return g_string_free(text, FALSE);
}
