/* Events and those who wait for them, kept in slabs because a run makes millions. */
#include "coordinator/tasks/event.h"

#include "protocol/sanitizer.h"

/* The sanitizer must see every cell freed. */
#define SLAB_CELLS (TH_IS_SANITIZED ? 1 : 1024)

typedef struct ThWatcher {
    struct ThWatcher *next;
    GDestroyNotify callback; /* NULL if `data` is a later event. */
    void *data;
} Watcher;

typedef union Cell {
    union Cell *next_spare;
    ThEvent event;
    Watcher watcher;
} Cell;

void th_events_init(ThEvents *events)
{
    *events = (ThEvents){.slabs = g_hash_table_new_full(NULL, NULL, g_free, NULL)};
}

void th_events_clear(ThEvents *events)
{
    g_clear_pointer(&events->slabs, g_hash_table_unref);
}

void th_events_give_back(ThEvents *events, void *cell)
{
    if (TH_IS_SANITIZED) {
        g_hash_table_remove(events->slabs, cell);
        return;
    }
    ((Cell *)cell)->next_spare = events->spare;
    events->spare = cell;
}

static Cell *take_cell(ThEvents *events)
{
    if (!events->spare) {
        Cell *slab = g_new(Cell, SLAB_CELLS);
        g_hash_table_add(events->slabs, slab);
        for (int i = 1; i < SLAB_CELLS; i++)
            th_events_give_back(events, &slab[i]);
        return slab;
    }
    Cell *cell = events->spare;
    events->spare = cell->next_spare;
    __builtin_prefetch(events->spare, 1);
    return cell;
}

void th_event_watch(ThEvents *events, ThEvent *event, GDestroyNotify callback, void *data)
{
    Watcher *watcher = &take_cell(events)->watcher;

    *watcher = (Watcher){event->watchers, callback, data};
    event->watchers = watcher;
}

static void require(ThEvents *events, ThEvent *event, ThEvent *after)
{
    if (th_event_has_happened(after))
        return;
    event->n_awaited++;
    th_event_watch(events, after, NULL, event);
}

ThEvent *th_event_new(ThEvents *events, ThEvent *after)
{
    ThEvent *event = &take_cell(events)->event;

    *event = (ThEvent){.references = 2, .n_awaited = 1};
    require(events, event, after);
    events->n_pending++;
    return event;
}

/* One signal may set off thousands of events in a chain, so they are queued, not recursed into. */
void th_event_signal(ThEvents *events, ThEvent *event)
{
    for (ThEvent *due = --event->n_awaited == 0 ? event : NULL; due;) {
        event = due;
        due = event->next_due;
        for (Watcher *watcher = event->watchers, *next; watcher; watcher = next) {
            ThEvent *later = watcher->data;
            if (watcher->callback) {
                watcher->callback(watcher->data);
            } else if (--later->n_awaited == 0) {
                later->next_due = due;
                due = later;
            }
            next = watcher->next;
            th_events_give_back(events, watcher);
        }
        events->n_pending--;
        th_event_unref(events, event);
    }
}

double th_event_longest_wait(ThEvent *event, unsigned pass, double (*weigh)(GDestroyNotify, const void *))
{
    if (th_event_has_happened(event))
        return 0;
    if (event->pass != pass) {
        double longest = 0;
        for (const Watcher *watcher = event->watchers; watcher; watcher = watcher->next) {
            double wait = watcher->callback ? weigh(watcher->callback, watcher->data)
                                            : th_event_longest_wait(watcher->data, pass, weigh);
            longest = MAX(longest, wait);
        }
        event->pass = pass;
        event->longest_wait = (float)longest;
    }
    return event->longest_wait;
}

void th_join_add(ThEvents *events, ThJoin *join, ThEvent *event)
{
    if (th_event_has_happened(event) || event == join->event)
        return;
    if (th_event_has_happened(join->event)) {
        th_event_replace(events, &join->event, th_event_ref(event));
        return;
    }
    if (!join->open) {
        th_event_replace(events, &join->event, th_event_new(events, join->event));
        join->open = true;
        events->n_pending--;
    }
    require(events, join->event, event);
}

ThEvent *th_join_seal(ThEvents *events, ThJoin *join)
{
    ThJoin sealed = *join;

    *join = (ThJoin){0};
    if (sealed.open) {
        events->n_pending++;
        th_event_signal(events, sealed.event);
    }
    return sealed.event;
}
