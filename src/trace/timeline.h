/* How a run stood at any time. Each answer takes a search, never a pass over the trace. */
#pragma once

#include "trace/trace.h"

/* A lane's tasks have places from 0, in order of time. This is the place of the first to end after `time`. */
int th_lane_seek(const ThTrace *trace, int lane, ThTime time);
/* Returns TH_NONE for a place that has none. */
int th_lane_task(const ThTrace *trace, int lane, int place);
/* The task that is running, or TH_NONE. */
int th_lane_task_at(const ThTrace *trace, int lane, ThTime time);
/* How long it had worked by then. */
ThTime th_lane_busy(const ThTrace *trace, int lane, ThTime time);

/* Likewise for a link's transfers that have left, in order of arrival. */
int th_link_seek(const ThTrace *trace, int link, ThTime time);
int th_link_transfer(const ThTrace *trace, int link, int place);
/* How much it had carried by then, with a share of what was on its way. */
double th_link_bytes(const ThTrace *trace, int link, ThTime time);

/* The bytes of arrays in a host's memory, and the most that there have been in the whole trace. */
int64_t th_host_memory(const ThTrace *trace, int host, ThTime time);
int64_t th_host_peak_memory(const ThTrace *trace, int host);
/* Likewise for those that have gone to its disk. */
int64_t th_host_disk(const ThTrace *trace, int host, ThTime time);
int64_t th_host_peak_disk(const ThTrace *trace, int host);
bool th_host_is_lost(const ThTrace *trace, int host, ThTime time);
/* For one that is a batch job: whether that has yet to start, or has ended. */
bool th_host_is_away(const ThTrace *trace, int host, ThTime time);

/* A node's calls or assignments by their state; for a block, those of all the nodes in it. A call of a graph
 * is running from the start of the first call within it to the end of the last, and counting those takes a
 * pass. */
typedef struct {
    int64_t waiting, ready, running, done, failed;
    int64_t reused; /* Of those that are done. */
} ThStepCounts;

ThStepCounts th_step_counts(const ThTrace *trace, int step, ThTime time);
int64_t th_trace_count_reused(const ThTrace *trace, ThTime time);
/* The last run of a block to have started a call or, before any has, the first. TH_NONE if there is none. */
int th_step_block_at(const ThTrace *trace, int step, ThTime time);
/* For a loop: how many of its turns had started. */
int th_block_turns(const ThTrace *trace, int block, ThTime time);

/* The nearest time after or before this one at which a task starts or ends, or a transfer leaves or arrives.
 * If there is none, the trace's end or 0. */
ThTime th_trace_next_event(const ThTrace *trace, ThTime time);
ThTime th_trace_previous_event(const ThTrace *trace, ThTime time);

bool th_trace_is_paused(const ThTrace *trace, ThTime time);
