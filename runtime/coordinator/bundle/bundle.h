/* A bundle on its way: a task for each member. What it makes goes into no variable until it is *taken*, so it
 * can be dropped at any time, and its runs unfolded as if it had never been. */
#pragma once

#include "coordinator/bundle/shares.h"

typedef struct {
    ThPiece *tally;
    /* By array, or NULL where the member writes none of it; and then the total of each reduction. */
    ThPiece *outputs[TH_MOST_BUNDLE_ARRAYS];
} ThMemberResults;

typedef struct {
    ThTemplate *template;
    ThStaff staff;
    GArray *shares;
    ThMemberResults results[];
} ThBundle;

static inline const ThShare *th_bundle_share(const ThBundle *bundle, int member)
{
    return &g_array_index(bundle->shares, ThShare, member);
}

/* The place, in a variable that has elements, of a box of a footprint's or an array's variable. */
ThPlace th_place_in(ThVariable *variable, const ThSpan *box);

/* The bytes of its arrays that a host must have room for; or -1 if one is mostly holes, or goes to a file. */
int64_t th_bundle_bytes(const ThTemplate *template);

/* Both take over the template. The first returns NULL if the staff is too large for it. The second chooses a
 * host, and returns NULL if there is none. */
ThBundle *th_bundle_submit_loop(ThTaskTable *tasks, ThHosts *hosts, ThTemplate *template,
                                const ThStaff *staff, ThPace *pace);
ThBundle *th_bundle_submit_fan(ThTaskTable *tasks, ThHosts *hosts, ThTemplate *template, const ThPace *pace);
void th_bundle_free(ThBundle *bundle);

bool th_bundle_is_back(const ThBundle *bundle);
/* For one that is back. That of a member whose job has failed says that it gave up. */
const int64_t *th_bundle_tally(const ThBundle *bundle, int member);
/* The worst of its members'. */
ThBundleEnding th_bundle_ending(const ThBundle *bundle);
/* The runs that it has completed, if that is all of them or if it has stopped. */
int64_t th_bundle_count_runs(const ThBundle *bundle);
