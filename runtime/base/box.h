/* A box is a rectangular part of an array: a half-open span for each dimension. A point is a box of one
 * element. Boxes are plain arrays, and their rank is passed beside them. */
#pragma once

#include "protocol/strided.h"

#include <glib.h>

typedef struct {
    int64_t lo, hi;
} ThSpan;

static inline void th_box_copy(ThSpan *to, const ThSpan *from, int rank)
{
    for (int d = 0; d < rank; d++)
        to[d] = from[d];
}

static inline int64_t th_box_volume(const ThSpan *box, int rank)
{
    uint64_t volume = 1;
    for (int d = 0; d < rank; d++)
        volume *= (uint64_t)(box[d].hi - box[d].lo);
    return (int64_t)volume;
}

static inline bool th_box_overlaps(const ThSpan *a, const ThSpan *b, int rank)
{
    for (int d = 0; d < rank; d++) {
        if (MAX(a[d].lo, b[d].lo) >= MIN(a[d].hi, b[d].hi))
            return false;
    }
    return true;
}

static inline bool th_box_contains(const ThSpan *outer, const ThSpan *inner, int rank)
{
    for (int d = 0; d < rank; d++) {
        if (inner[d].lo < outer[d].lo || inner[d].hi > outer[d].hi)
            return false;
    }
    return true;
}

static inline bool th_box_equal(const ThSpan *a, const ThSpan *b, int rank)
{
    return th_box_contains(a, b, rank) && th_box_contains(b, a, rank);
}

static inline void th_box_intersect(ThSpan *result, const ThSpan *a, const ThSpan *b, int rank)
{
    for (int d = 0; d < rank; d++)
        result[d] = (ThSpan){MAX(a[d].lo, b[d].lo), MIN(a[d].hi, b[d].hi)};
}

/* Widens `bounds` to take in `box`. */
static inline void th_box_enclose(ThSpan *bounds, const ThSpan *box, int rank)
{
    for (int d = 0; d < rank; d++)
        bounds[d] = (ThSpan){MIN(bounds[d].lo, box[d].lo), MAX(bounds[d].hi, box[d].hi)};
}

/* Where `inner` starts in an array that starts with `outer` and has these strides. */
static inline int64_t th_box_offset(const ThSpan *outer, const ThSpan *inner, const int64_t *strides,
                                    int rank)
{
    int64_t offset = 0;
    for (int d = 0; d < rank; d++)
        offset += (inner[d].lo - outer[d].lo) * strides[d];
    return offset;
}

static inline bool th_box_first_point(ThSpan *point, const ThSpan *box, int rank)
{
    for (int d = 0; d < rank; d++)
        point[d] = (ThSpan){box[d].lo, box[d].lo + 1};
    return true;
}

static inline bool th_box_next_point(ThSpan *point, const ThSpan *box, int rank)
{
    for (int d = rank - 1; d >= 0; d--) {
        int64_t next = point[d].hi < box[d].hi ? point[d].hi : box[d].lo;
        point[d] = (ThSpan){next, next + 1};
        if (next != box[d].lo)
            return true;
    }
    return false;
}

/* Visits the points of a box that is not empty, last subscript fastest. */
#define TH_FOR_POINTS(point, box, rank)                                                                      \
    for (bool more_ = th_box_first_point(point, box, rank); more_;                                           \
         more_ = th_box_next_point(point, box, rank))

/* Whether the two boxes together make a box. */
bool th_box_union_is_box(const ThSpan *a, const ThSpan *b, int rank);

/* A dense array of the box's extents. */
ThView th_box_view(const ThSpan *box, int rank, bool column_major);

/* Tiles cut a box into runs of at most `limit` elements that are adjacent in its layout. This gives their
 * extents. */
void th_box_tiling(int64_t *tiling, const ThSpan *box, int rank, bool column_major, int64_t limit);
/* The tile in which `point` starts. */
void th_box_tile_at(ThSpan *tile, const ThSpan *point, const ThSpan *box, int rank, const int64_t *tiling);
/* Moves on, last subscript fastest. Returns false after the last tile. */
bool th_box_next_tile(ThSpan *tile, const ThSpan *box, int rank, const int64_t *tiling);

/* A *slab* is such a tile. These come in the order of the layout, so together they are the box's elements one
 * after another. */
typedef struct {
    ThSpan slab[TH_MAX_RANK], box[TH_MAX_RANK];
    int64_t tiling[TH_MAX_RANK];
    int rank;
    bool column_major, is_through;
} ThSlabs;

ThSlabs th_slabs_of(const ThSpan *box, int rank, bool column_major, int64_t limit);
void th_slabs_advance(ThSlabs *slabs);

#define TH_FOR_SLABS(slabs, box, rank, column_major, limit)                                                  \
    for (ThSlabs slabs = th_slabs_of(box, rank, column_major, limit); !(slabs).is_through;                   \
         th_slabs_advance(&(slabs)))

/* "a[2, 0:5]"; a span of one element is written as an index, unless its bit is set in `slices`. */
char *th_format_section(const char *name, const ThSpan *box, int rank, unsigned slices);
