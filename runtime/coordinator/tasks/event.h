/* Events carry the order that arcs impose. Each stands for "these steps, and all that are ordered before
 * them, have finished", and happens once. NULL is an event that has already happened. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct ThEvent ThEvent;

/* An event holds a reference to itself until it happens. */
struct ThEvent {
    int references;
    int n_awaited;
    struct ThWatcher *watchers;
    ThEvent *next_due;
    unsigned pass; /* In which the next was found. */
    float longest_wait;
};

/* Owns a run's events, and frees any that are left when it is cleared. */
typedef struct {
    GHashTable *slabs; /* A set. */
    void *spare;
    int n_pending; /* Events that will happen without any more unfolding. */
} ThEvents;

/* Gathers events into one, making a new event only if it must. It starts zeroed. */
typedef struct {
    ThEvent *event;
    bool open;
} ThJoin;

void th_events_init(ThEvents *events);
void th_events_clear(ThEvents *events);

/* An event that happens after `after` and after one th_event_signal(). */
ThEvent *th_event_new(ThEvents *events, ThEvent *after);
void th_event_signal(ThEvents *events, ThEvent *event);

static inline bool th_event_has_happened(const ThEvent *event)
{
    return !event || event->n_awaited == 0;
}

/* The event must not have happened. */
void th_event_watch(ThEvents *events, ThEvent *event, GDestroyNotify callback, void *data);

/* The most that `weigh` gives for any watcher of the event or of a later one. Answers are kept for a pass. */
double th_event_longest_wait(ThEvent *event, unsigned pass, double (*weigh)(GDestroyNotify, const void *));

void th_events_give_back(ThEvents *events, void *cell);

static inline ThEvent *th_event_ref(ThEvent *event)
{
    if (th_event_has_happened(event))
        return NULL;
    event->references++;
    return event;
}

static inline void th_event_unref(ThEvents *events, ThEvent *event)
{
    if (event && --event->references == 0)
        th_events_give_back(events, event);
}

/* Unrefs `*place`, and stores the caller's reference to `event` there. */
static inline void th_event_replace(ThEvents *events, ThEvent **place, ThEvent *event)
{
    th_event_unref(events, *place);
    *place = event;
}

void th_join_add(ThEvents *events, ThJoin *join, ThEvent *event);
/* Hands over the joint event, and leaves the join empty. */
ThEvent *th_join_seal(ThEvents *events, ThJoin *join);
