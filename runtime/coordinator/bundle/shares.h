/* Sharing a template out among its members: the entries of each, the *region* of each array that it keeps,
 * and the parcels by which every region is kept up to date. */
#pragma once

#include "coordinator/bundle/staffing.h"

typedef struct {
    bool is_used, is_written;
    ThSpan kept[TH_MAX_RANK];
    ThSpan written[TH_MAX_RANK]; /* Within that: a box around what this member answers for. */
} ThRegion;

typedef struct {
    ThRegion *regions; /* By array. */
    int n_peers, peers[TH_MOST_PEERS];
    ThWriter phases, parcels; /* As a recipe has them, but for the count of the second. */
    int64_t n_parcels;
} ThShare;

/* By member; or NULL if one would have too many peers. */
GArray *th_share_out(const ThTemplate *template, const ThStaff *staff);
