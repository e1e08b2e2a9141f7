/* The graph unrolled: a place for each call, below all the calls that it needs. */
#pragma once

#include "charts/pen.h"
#include "trace/trace.h"

#define TH_MOST_UNROLLED_CALLS 4000

typedef struct {
    int task, level;
    ThArea area;
    GArray *sources; /* Of ThTraceEdge, whose `from` is a place among the calls. */
} ThUnrolledCall;

typedef struct {
    GArray *calls; /* In the order of their tasks. */
    ThArea extent;
    bool is_cut; /* The run has more calls than these, its first. */
} ThCallLayout;

/* A level that has too many calls for that ratio of width to height takes several rows. */
ThCallLayout *th_call_layout_new(const ThTrace *trace, double aspect);
void th_call_layout_free(ThCallLayout *layout);

static inline ThUnrolledCall *th_unrolled_call(const ThCallLayout *layout, guint place)
{
    return &g_array_index(layout->calls, ThUnrolledCall, place);
}

/* Returns its place, or TH_NONE. */
int th_call_layout_find(const ThCallLayout *layout, int task);
