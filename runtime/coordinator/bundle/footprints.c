/* A race here only means that no bundle is made. The unfolder then comes to it, and says what it is. */
#include "coordinator/bundle/footprints.h"

#define MOST_FOOTPRINTS 96

static ThFootprint *at(const GArray *footprints, guint place)
{
    return &g_array_index(footprints, ThFootprint, place);
}

bool th_footprint_is_fixed(const ThFootprint *footprint)
{
    for (int d = 0; d < footprint->rank; d++) {
        if (footprint->shift[d] != 0)
            return false;
    }
    return true;
}

static bool may_conflict(const ThFootprint *a, const ThFootprint *b)
{
    return a->section->variable == b->section->variable && (a->section->writes || b->section->writes);
}

/* For how many repeats the first stays below the second in that dimension. */
static int64_t count_repeats_below(const ThFootprint *low, const ThFootprint *high, int d)
{
    int64_t gap = high->box[d].lo - low->box[d].hi, closing = low->shift[d] - high->shift[d];

    return gap < 0 ? 0 : closing <= 0 ? INT64_MAX : gap / closing + 1;
}

bool th_footprints_keep_apart(const ThFootprint *a, const ThFootprint *b, int64_t *repeats)
{
    int64_t most = 0;

    for (int d = 0; d < a->rank; d++) {
        int64_t below = count_repeats_below(a, b, d), above = count_repeats_below(b, a, d);
        most = MAX(most, MAX(below, above));
    }
    *repeats = MIN(*repeats, MAX(most, 1));
    return most > 0;
}

static bool are_ordered(const ThFootprint *earlier, const ThFootprint *later, ThJoining joining, int depth)
{
    return joining == TH_JOIN_BY_ARCS ? th_step_reaches(th_step_enclosing(earlier->section->step, depth),
                                                        th_step_enclosing(later->section->step, depth))
                                      : joining == TH_JOIN_ORDERED;
}

static bool can_merge(const ThFootprint *a, const ThFootprint *b)
{
    return a->section == b->section && memcmp(a->shift, b->shift, (size_t)a->rank * sizeof *a->shift) == 0 &&
           th_box_union_is_box(a->box, b->box, a->rank);
}

bool th_footprints_join(GArray *footprints, guint first, guint middle, ThJoining joining, int depth,
                        int64_t *repeats)
{
    guint end = middle;

    for (guint later = middle; later < footprints->len; later++) {
        for (guint earlier = first; earlier < middle; earlier++) {
            const ThFootprint *a = at(footprints, earlier), *b = at(footprints, later);
            if (may_conflict(a, b) && !are_ordered(a, b, joining, depth) &&
                !th_footprints_keep_apart(a, b, repeats))
                return false;
        }
    }
    for (guint later = middle; later < footprints->len; later++) {
        ThFootprint joined = *at(footprints, later);
        for (guint place = end; place-- > first;) {
            if (!can_merge(at(footprints, place), &joined))
                continue;
            th_box_enclose(joined.box, at(footprints, place)->box, joined.rank);
            *at(footprints, place) = *at(footprints, --end);
            place = end;
        }
        *at(footprints, end++) = joined;
    }
    g_array_set_size(footprints, end);
    return end <= MOST_FOOTPRINTS;
}

static bool sweeps_a_box(const ThFootprint *footprint)
{
    int n_moving = 0;

    for (int d = 0; d < footprint->rank; d++) {
        if (ABS(footprint->shift[d]) > footprint->box[d].hi - footprint->box[d].lo)
            return false;
        n_moving += footprint->shift[d] != 0;
    }
    return n_moving <= 1;
}

static bool are_apart_at_other_repeats(const ThFootprint *a, const ThFootprint *b)
{
    for (int d = 0; d < a->rank; d++) {
        int64_t width = MAX(a->box[d].hi, b->box[d].hi) - MIN(a->box[d].lo, b->box[d].lo);
        if (a->shift[d] == b->shift[d] &&
            (a->shift[d] == 0 ? !th_box_overlaps(&a->box[d], &b->box[d], 1) : width <= ABS(a->shift[d])))
            return true;
    }
    return false;
}

bool th_footprints_can_repeat(const GArray *footprints, bool is_concurrent)
{
    for (guint i = 0; i < footprints->len; i++) {
        if (!sweeps_a_box(at(footprints, i)))
            return false;
        for (guint j = 0; is_concurrent && j <= i; j++) {
            if (may_conflict(at(footprints, i), at(footprints, j)) &&
                !are_apart_at_other_repeats(at(footprints, i), at(footprints, j)))
                return false;
        }
    }
    return true;
}

void th_put_footprint(ThWriter *words, guint array, unsigned flags, unsigned slices,
                      const ThFootprint *footprint)
{
    TH_PUT(words, array, flags, slices);
    for (int d = 0; d < footprint->rank; d++)
        TH_PUT(words, footprint->box[d].lo, footprint->box[d].hi - footprint->box[d].lo, footprint->shift[d]);
}

void th_footprint_sweep(const ThFootprint *footprint, int64_t repeats, ThSpan *box)
{
    for (int d = 0; d < footprint->rank; d++) {
        int64_t distance = footprint->shift[d] * (repeats - 1);
        box[d] = (ThSpan){footprint->box[d].lo + MIN(distance, 0), footprint->box[d].hi + MAX(distance, 0)};
    }
}
