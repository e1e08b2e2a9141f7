/* A section counts as using every byte from its first to its last, at all the repeats. So bands of rows share
 * just their edges, and columns or sections that move share nearly all. */
#include "host/bundle/sharing.h"

#include <stdlib.h>

/* Where a member starts or stops using an array. */
typedef struct {
    const ThBundleArray *array;
    int64_t offset;
    int user, change;
} Edge;

static ThStretch stretch_of(const ThBundleArgument *argument, int64_t repeats, int user)
{
    int64_t last = 0, travel = argument->shift * (repeats - 1);

    for (int d = 0; d < argument->view.rank; d++)
        last += (argument->view.extents[d] - 1) * argument->view.strides[d];
    return (ThStretch){argument->array, argument->start + (travel < 0 ? travel : 0),
                       argument->start + (travel > 0 ? travel : 0) +
                           (last + 1) * (int64_t)th_type_size(argument->type),
                       user};
}

static int compare_edges(const void *a, const void *b)
{
    const Edge *first = a, *second = b;

    return first->array != second->array
               ? (first->array > second->array) - (first->array < second->array)
               : (first->offset > second->offset) - (first->offset < second->offset);
}

static const ThBundleArgument *arguments_from(const ThBundleTemplate *template, size_t entry)
{
    return template->arguments + template->entries[entry].first_argument;
}

/* Returns how many there are. */
static size_t list_edges(const ThBundleTemplate *template, Edge *edges)
{
    bool is_written[TH_MOST_BUNDLE_ARRAYS] = {false};
    size_t count = 0;

    for (const ThBundleArgument *argument = template->arguments;
         argument < template->arguments + template->n_arguments; argument++) {
        if (argument->flags & TH_ARGUMENT_IS_WRITTEN)
            is_written[argument->array - template->arrays] = true;
    }
    for (size_t phase = 0; phase < template->n_phases; phase++) {
        for (int member = 0; member < template->n_members; member++) {
            for (const ThBundleArgument *argument =
                     arguments_from(template, th_share_start(template, phase, member));
                 argument < arguments_from(template, th_share_start(template, phase, member + 1));
                 argument++) {
                if (!argument->array || !is_written[argument->array - template->arrays])
                    continue;
                ThStretch used = stretch_of(argument, template->repeats,
                                            template->is_shared[phase] ? member : TH_SEVERAL_MEMBERS);
                edges[count++] = (Edge){used.array, used.start, used.user, 1};
                edges[count++] = (Edge){used.array, used.end, used.user, -1};
            }
        }
    }
    qsort(edges, count, sizeof *edges, compare_edges);
    return count;
}

static void find_stretches(ThSharing *sharing, const ThBundleTemplate *template)
{
    Edge *edges = th_reallocate(NULL, (2 * template->n_arguments + 1) * sizeof *edges);
    size_t n_edges = list_edges(template, edges);
    int counts[1 + TH_MOST_MEMBERS] = {0}, *n_uses = counts - TH_SEVERAL_MEMBERS;
    ThStretch *last = NULL;

    sharing->stretches = th_reallocate(NULL, (n_edges + 1) * sizeof *sharing->stretches);
    for (const Edge *edge = edges; edge + 1 < edges + n_edges; edge++) {
        ThStretch next = {edge->array, edge->offset, edge[1].offset};
        int n_users = 0;
        n_uses[edge->user] += edge->change;
        for (int user = TH_SEVERAL_MEMBERS; user < template->n_members; user++) {
            if (n_uses[user] > 0)
                next.user = n_users++ == 0 ? user : TH_SEVERAL_MEMBERS;
        }
        if (n_users == 0 || next.start == next.end)
            continue;
        if (last && last->array == next.array && last->end == next.start && last->user == next.user)
            last->end = next.end;
        else
            *(last = &sharing->stretches[sharing->n_stretches++]) = next;
    }
    free(edges);
}

static const ThStretch *first_overlap(const ThSharing *sharing, ThStretch wanted)
{
    const ThStretch *low = sharing->stretches, *high = low + sharing->n_stretches;

    while (low < high) {
        const ThStretch *middle = low + (high - low) / 2;
        if (middle->array < wanted.array || (middle->array == wanted.array && middle->end <= wanted.start))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void add_parcels(ThSharing *sharing, size_t *count, const ThBundleArgument *argument, int64_t repeats)
{
    ThStretch written = stretch_of(argument, repeats, 0);
    bool can_be_cut = argument->is_dense && argument->shift == 0;

    for (const ThStretch *stretch = first_overlap(sharing, written);
         stretch < sharing->stretches + sharing->n_stretches && stretch->array == written.array &&
         stretch->start < written.end;
         stretch++) {
        if (stretch->user != TH_SEVERAL_MEMBERS)
            continue;
        int64_t start = stretch->start > written.start ? stretch->start : written.start,
                end = stretch->end < written.end ? stretch->end : written.end;
        sharing->parcels = th_make_room(sharing->parcels, *count, sizeof *sharing->parcels);
        sharing->parcels[(*count)++] = can_be_cut ? (ThParcel){argument, start - written.start, end - start}
                                                  : (ThParcel){argument, 0, argument->bytes};
        if (!can_be_cut)
            return;
    }
}

ThSharing th_sharing_find(const ThBundleTemplate *template)
{
    ThSharing sharing = {.parcel_starts = th_reallocate(NULL, (template->n_entries + 1) * sizeof(size_t))};
    size_t count = sharing.parcel_starts[0] = 0;

    find_stretches(&sharing, template);
    for (size_t entry = 0; entry < template->n_entries; entry++) {
        for (const ThBundleArgument *argument = arguments_from(template, entry);
             argument < arguments_from(template, entry + 1); argument++) {
            if (argument->flags & TH_ARGUMENT_IS_WRITTEN)
                add_parcels(&sharing, &count, argument, template->repeats);
        }
        sharing.parcel_starts[entry + 1] = count;
    }
    return sharing;
}

void th_sharing_clear(ThSharing *sharing)
{
    free(sharing->stretches);
    free(sharing->parcels);
    free(sharing->parcel_starts);
}
