/* A region is the box around all that a member uses of an array. Whatever another member writes within it is
 * sent, so a band of a grid gets just its halo. A phase with no call is not shared: every member does all of
 * it. */
#include "coordinator/bundle/shares.h"

typedef struct {
    const ThTemplate *template;
    const ThStaff *staff;
    ThShare *shares;
    guint *phase_starts; /* With one more, for the end of the last. */
    bool *has_calls;     /* By phase. */
    int n_phases;
} Sharer;

static const ThTemplateEntry *entry_at(const Sharer *self, int64_t place)
{
    return &g_array_index(self->template->entries, ThTemplateEntry, place);
}

static const ThTemplateUse *uses_of(const Sharer *self, const ThTemplateEntry *entry)
{
    return &g_array_index(self->template->uses, ThTemplateUse, entry->first_use);
}

/* A fan's one worker takes all the entries as they come. */
static void find_phases(Sharer *self)
{
    bool is_loop = self->template->nest->block->kind == TH_STEP_LOOP;

    self->n_phases = is_loop ? self->template->n_phases : 1;
    self->phase_starts = g_new0(guint, self->n_phases + 1);
    self->has_calls = g_new0(bool, self->n_phases);
    for (guint i = 0; i < self->template->entries->len; i++) {
        int phase = is_loop ? entry_at(self, i)->phase : 0;
        self->phase_starts[phase + 1] = i + 1;
        self->has_calls[phase] |= entry_at(self, i)->is_call;
    }
}

static ThSpan entries_of(const Sharer *self, int phase, int member)
{
    int64_t first = self->phase_starts[phase], count = self->phase_starts[phase + 1] - first;
    ThSpan share = self->has_calls[phase] ? th_staff_share(self->staff, member, count) : (ThSpan){0, count};

    return (ThSpan){first + share.lo, first + share.hi};
}

static void widen(bool *has_box, ThSpan *box, const ThSpan *more, int rank)
{
    (*has_box ? th_box_enclose : th_box_copy)(box, more, rank);
    *has_box = true;
}

static void take_entries(const Sharer *self, int member)
{
    ThShare *share = &self->shares[member];
    ThSpan box[TH_MAX_RANK];

    th_put(&share->phases, self->n_phases);
    for (int phase = 0; phase < self->n_phases; phase++) {
        ThSpan own = entries_of(self, phase, member);
        th_put(&share->phases, own.hi - own.lo);
        for (int64_t i = own.lo; i < own.hi; i++) {
            const ThTemplateEntry *entry = entry_at(self, i);
            th_put_words(&share->phases, self->template->words.words + entry->first_word, entry->n_words);
            for (guint k = 0; k < entry->n_uses; k++) {
                const ThTemplateUse *use = &uses_of(self, entry)[k];
                ThRegion *region = &share->regions[use->array];
                th_footprint_sweep(&use->footprint, self->template->repeats, box);
                widen(&region->is_used, region->kept, box, use->footprint.rank);
                if (use->writes && (member == 0 || self->has_calls[phase]))
                    widen(&region->is_written, region->written, box, use->footprint.rank);
            }
        }
    }
}

/* Along a dimension in which anything moves, each region is the whole hull, so that a parcel stays within
 * both of its own. */
static void complete_regions(const Sharer *self)
{
    const ThTemplate *template = self->template;
    unsigned moving[TH_MOST_BUNDLE_ARRAYS] = {0};
    ThSpan hull[TH_MAX_RANK];

    for (guint i = 0; i < template->uses->len; i++) {
        const ThTemplateUse *use = &g_array_index(template->uses, ThTemplateUse, i);
        for (int d = 0; d < use->footprint.rank; d++)
            moving[use->array] |= (unsigned)(use->footprint.shift[d] != 0) << d;
    }
    for (guint array = 0; array < template->arrays->len; array++) {
        int rank = th_template_hull(template, th_template_array(template, array), hull);
        for (int member = 0; member < self->staff->n_members; member++) {
            ThRegion *region = &self->shares[member].regions[array];
            if (template->nest->block->kind == TH_STEP_FAN) {
                widen(&region->is_used, region->kept, hull, rank);
                widen(&region->is_written, region->written, hull, rank);
                region->is_written = th_template_array(template, array)->is_written;
            }
            if (!region->is_used)
                th_box_first_point(region->kept, hull, rank);
            for (int d = 0; region->is_used && d < rank; d++)
                region->kept[d] = moving[array] >> d & 1 ? hull[d] : region->kept[d];
        }
    }
}

static bool writes_in(const Sharer *self, const int *ranks, const ThShare *writer, const ThShare *keeper)
{
    for (guint i = 0; i < self->template->arrays->len; i++) {
        if (writer->regions[i].is_written && keeper->regions[i].is_used &&
            th_box_overlaps(writer->regions[i].written, keeper->regions[i].kept, ranks[i]))
            return true;
    }
    return false;
}

/* Returns the peer's place, or -1 if there is no room for it. */
static int find_peer(ThShare *share, int member)
{
    int place = 0;

    while (place < share->n_peers && share->peers[place] != member)
        place++;
    if (place == TH_MOST_PEERS)
        return -1;
    share->peers[place] = member;
    share->n_peers = MAX(share->n_peers, place + 1);
    return place;
}

static bool add_parcel(const Sharer *self, int phase, int writer, int keeper, const ThTemplateUse *use)
{
    const ThRegion *region = &self->shares[keeper].regions[use->array];
    ThFootprint part = use->footprint;

    if (!use->writes || !region->is_used || !th_box_overlaps(part.box, region->kept, part.rank))
        return true;
    th_box_intersect(part.box, use->footprint.box, region->kept, part.rank);
    for (int is_sent = false; is_sent <= true; is_sent++) {
        ThShare *share = &self->shares[is_sent ? writer : keeper];
        int peer = find_peer(share, is_sent ? keeper : writer);
        if (peer < 0)
            return false;
        TH_PUT(&share->parcels, phase, peer, is_sent);
        th_put_footprint(&share->parcels, use->array, 0, (1U << part.rank) - 1, &part);
        share->n_parcels++;
    }
    return true;
}

typedef struct {
    int writer, keeper;
} Pair;

static GArray *list_pairs(const Sharer *self)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(Pair));
    int ranks[TH_MOST_BUNDLE_ARRAYS], count = self->staff->n_members;

    for (guint i = 0; i < self->template->arrays->len; i++)
        ranks[i] = th_template_rank(th_template_array(self->template, i));
    for (int writer = 0; writer < count; writer++) {
        for (int keeper = 0; keeper < count; keeper++) {
            if (keeper != writer && writes_in(self, ranks, &self->shares[writer], &self->shares[keeper]))
                g_array_append_vals(pairs, &(Pair){writer, keeper}, 1);
        }
    }
    return pairs;
}

static bool add_parcels(const Sharer *self)
{
    g_autoptr(GArray) pairs = list_pairs(self);
    bool has_room = true;

    for (int phase = 0; phase < self->n_phases; phase++) {
        for (guint i = 0; has_room && self->has_calls[phase] && i < pairs->len; i++) {
            Pair pair = g_array_index(pairs, Pair, i);
            for (ThSpan own = entries_of(self, phase, pair.writer); own.lo < own.hi; own.lo++) {
                const ThTemplateEntry *entry = entry_at(self, own.lo);
                for (guint k = 0; has_room && k < entry->n_uses; k++)
                    has_room = add_parcel(self, phase, pair.writer, pair.keeper, &uses_of(self, entry)[k]);
            }
        }
    }
    return has_room;
}

static void clear_share(void *data)
{
    ThShare *share = data;

    g_free(share->regions);
    th_writer_clear(&share->phases);
    th_writer_clear(&share->parcels);
}

GArray *th_share_out(const ThTemplate *template, const ThStaff *staff)
{
    g_autoptr(GArray) shares =
        g_array_set_size(g_array_new(FALSE, TRUE, sizeof(ThShare)), (guint)staff->n_members);
    Sharer self = {template, staff, &g_array_index(shares, ThShare, 0)};

    g_array_set_clear_func(shares, clear_share);
    find_phases(&self);
    for (int member = 0; member < staff->n_members; member++) {
        self.shares[member].regions = g_new0(ThRegion, template->arrays->len + 1);
        take_entries(&self, member);
    }
    complete_regions(&self);
    bool is_sound = staff->n_members == 1 || add_parcels(&self);
    g_free(self.phase_starts);
    g_free(self.has_calls);
    return is_sound ? g_steal_pointer(&shares) : NULL;
}
