/* A *footprint* is exactly the elements that one section of the program names in some runs of a block: a box,
 * which moves by its shift at each repeat. A template has a list of them, in which those of each new run are
 * joined with the ones before. */
#pragma once

#include "coordinator/bundle/affine.h"
#include "coordinator/data/variable.h"

typedef struct {
    const ThSection *section;
    ThVariable *variable; /* NULL for one of the nest's own. */
    int rank;
    ThSpan box[TH_MAX_RANK];
    int64_t shift[TH_MAX_RANK];
} ThFootprint;

/* How the footprints that are joined stand to the earlier ones. */
typedef enum { TH_JOIN_ORDERED, TH_JOIN_CONCURRENT, TH_JOIN_BY_ARCS } ThJoining;

bool th_footprint_is_fixed(const ThFootprint *footprint);

/* Cuts the repeats down to those at which the two do not overlap. Returns false if they do at the first. */
bool th_footprints_keep_apart(const ThFootprint *a, const ThFootprint *b, int64_t *repeats);

/* Joins those from `middle` on with those from `first` on. For arcs, they are of a step in the body of that
 * depth. Returns false if there is a race, or if too many are left. */
bool th_footprints_join(GArray *footprints, guint first, guint middle, ThJoining joining, int depth,
                        int64_t *repeats);

/* Whether each makes a box over any number of repeats; and, if those are concurrent, whether none races with
 * another. */
bool th_footprints_can_repeat(const GArray *footprints, bool is_concurrent);
/* That box. */
void th_footprint_sweep(const ThFootprint *footprint, int64_t repeats, ThSpan *box);

/* As an argument in a recipe. */
void th_put_footprint(ThWriter *words, guint array, unsigned flags, unsigned slices,
                      const ThFootprint *footprint);
