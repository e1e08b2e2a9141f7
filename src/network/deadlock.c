/* At first every waiting head is taken to be stuck. One is cleared if a channel that it may have is free, or
 * would be freed even if all the stuck heads stayed. Those that are left wait only for each other. */
#include "network/deadlock.h"

/* How many flits can ever leave the segment. */
static int64_t count_leaving(const ThFabric *fabric, const ThSegment *segment)
{
    int64_t count = segment->flight->worm.size;

    if (segment->n_stuck > 0 || (segment->n_wanted > 0 && segment->flight->is_stuck))
        return 0;
    for (const ThSegment *child = segment->first_child; child; child = child->next_sibling) {
        int64_t beyond = count_leaving(fabric, child);
        count = MIN(count, fabric->routing->design.buffer + beyond);
    }
    return count;
}

/* A branch may be free to go on, but starved because another branch blocks the buffer that they share. */
static bool will_be_freed(const ThFabric *fabric, const ThSegment *segment)
{
    int64_t size = segment->flight->worm.size;

    for (const ThSegment *above = segment->parent; segment->flight->worm.route && above && above->link >= 0;
         above = above->parent) {
        if (count_leaving(fabric, above) + fabric->routing->design.buffer < size)
            return false;
    }
    return count_leaving(fabric, segment) == size;
}

static bool is_blocked_for_ever(const ThFabric *fabric, const ThRequest *request)
{
    for (const ThRoutingChoice *choice = request->choices; choice < request->choices + request->n_choices;
         choice++) {
        if (!choice->channels || choice->channels & fabric->links[choice->link].free)
            return false;
        for (ThChannels rest = choice->channels; rest; rest &= rest - 1) {
            if (will_be_freed(fabric, *th_fabric_holder(fabric, choice->link, __builtin_ctz(rest))))
                return false;
        }
    }
    return true;
}

static void mark(ThRequest *request, bool is_stuck)
{
    request->is_stuck = is_stuck;
    request->segment->n_stuck += is_stuck ? 1 : -1;
}

/* The heads of a worm that goes in step are all stuck if one is. */
static void mark_halted(const ThFabric *fabric)
{
    for (guint i = 0; i < fabric->halted->len; i++) {
        ThFlight *flight = fabric->halted->pdata[i];
        flight->is_stuck = false;
        for (const GList *place = flight->requests.head; place; place = place->next)
            flight->is_stuck |= ((const ThRequest *)place->data)->is_stuck;
    }
}

static void mark_all(GPtrArray *stuck, const GQueue *requests)
{
    for (const GList *place = requests->head; place; place = place->next) {
        mark(place->data, true);
        g_ptr_array_add(stuck, place->data);
    }
}

static ThVirtualChannel first_channel(const ThRequest *request)
{
    return (ThVirtualChannel){request->choices->link, __builtin_ctz(request->choices->channels)};
}

static GArray *follow_waits(const ThFabric *fabric, const GPtrArray *stuck)
{
    g_autoptr(GHashTable) requests = g_hash_table_new(NULL, NULL), places = g_hash_table_new(NULL, NULL);
    GArray *cycle = g_array_new(FALSE, FALSE, sizeof(ThStuckPacket));
    ThFlight *flight = ((const ThRequest *)stuck->pdata[0])->segment->flight;
    ThVirtualChannel held = {0};

    for (guint i = 0; i < stuck->len; i++)
        g_hash_table_insert(requests, ((const ThRequest *)stuck->pdata[i])->segment->flight, stuck->pdata[i]);
    while (!g_hash_table_contains(places, flight)) {
        ThVirtualChannel awaited = first_channel(g_hash_table_lookup(requests, flight));
        g_hash_table_insert(places, flight, GUINT_TO_POINTER(cycle->len));
        g_array_append_vals(
            cycle,
            &(ThStuckPacket){flight->serial, flight->worm.source, flight->worm.destination, held, awaited},
            1);
        flight = (*th_fabric_holder(fabric, awaited.link, awaited.number))->flight;
        held = awaited;
    }
    g_array_remove_range(cycle, 0, GPOINTER_TO_UINT(g_hash_table_lookup(places, flight)));
    g_array_index(cycle, ThStuckPacket, 0).held = held;
    return cycle;
}

GArray *th_fabric_find_deadlock(ThFabric *fabric)
{
    g_autoptr(GPtrArray) stuck = g_ptr_array_new();

    for (int i = 0; i < fabric->routing->design.topology.n_routers; i++)
        mark_all(stuck, &fabric->stations[i].requests);
    for (guint i = 0; i < fabric->halted->len; i++)
        mark_all(stuck, &((ThFlight *)fabric->halted->pdata[i])->requests);
    for (guint before = 0; stuck->len != before;) {
        before = stuck->len;
        mark_halted(fabric);
        for (guint i = stuck->len; i-- > 0;) {
            if (!is_blocked_for_ever(fabric, stuck->pdata[i]))
                mark(g_ptr_array_remove_index_fast(stuck, i), false);
        }
    }
    GArray *cycle = stuck->len > 0 ? follow_waits(fabric, stuck) : NULL;
    for (guint i = 0; i < stuck->len; i++)
        mark(stuck->pdata[i], false);
    mark_halted(fabric);
    return cycle;
}
