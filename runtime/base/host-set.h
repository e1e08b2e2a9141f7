/* A set of hosts in which every operation takes constant time, so that a call costs no more in a large pool.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    int *members;
    int *places; /* By host: its place among the members plus one, or 0. */
    int count, cursor;
} ThHostSet;

static inline ThHostSet th_host_set_new(int n_hosts)
{
    return (ThHostSet){g_new(int, n_hosts), g_new0(int, n_hosts)};
}

static inline void th_host_set_clear(ThHostSet *set)
{
    g_free(set->members);
    g_free(set->places);
}

static inline void th_host_set_put(ThHostSet *set, int host, bool is_member)
{
    int place = set->places[host];

    if (is_member && place == 0) {
        set->members[set->count] = host;
        set->places[host] = ++set->count;
    } else if (!is_member && place > 0) {
        int last = set->members[place - 1] = set->members[--set->count];
        set->places[last] = place;
        set->places[host] = 0;
    }
}

/* These two need a member. The first gives each in turn. */
static inline int th_host_set_next(ThHostSet *set)
{
    set->cursor = set->cursor + 1 < set->count ? set->cursor + 1 : 0;
    return set->members[set->cursor];
}

static inline int th_host_set_pop(ThHostSet *set)
{
    int host = set->members[0];

    th_host_set_put(set, host, false);
    return host;
}
