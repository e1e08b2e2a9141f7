/* A trace's indexes, and the parts that fill them:
 *
 *   reader.c    takes the file apart into records
 *   records/    checks each against what came before, and adds it
 *   progress.c  follows tasks from known to ended */
#pragma once

#include "trace/series.h"

/* Something that happened at a time, with a running total where there is one. */
typedef struct {
    ThTime time;
    int64_t total;
    int number;
} ThMoment;

typedef enum {
    TH_STAGE_KNOWN,
    TH_STAGE_READY,
    TH_STAGE_STARTED,
    TH_STAGE_DONE,
    TH_STAGE_FAILED,
    TH_STAGE_GIVEN_UP,
    TH_N_STAGES
} ThStage;

typedef struct {
    ThSeries stages[TH_N_STAGES];
    ThSeries reused; /* Some of those that are done. */
    int end;         /* The first step after it that is not within it. */
    bool has_calls;
    int64_t last_counted; /* The store's `n_counted`, when a task within it last was. */
    int first_block;      /* Or TH_NONE. */
    GArray *blocks;       /* Of ThMoment: each run of it, as it starts. */
    GArray *invocations;  /* Of ThMoment, if it calls a graph: each run of it, as it becomes known. */
} ThStepIndex;

typedef struct {
    GArray *ended; /* Of ThMoment: its tasks, with the time worked. */
    int running;
} ThLaneIndex;

typedef struct {
    GArray *arrived;    /* Of ThMoment: its transfers, with the bytes carried. */
    GArray *travelling; /* Of int. */
} ThLinkIndex;

typedef struct {
    GArray *memory, *disk; /* Of ThMoment. */
    int64_t peak_memory, peak_disk;
    int open_loss, open_absence; /* Or TH_NONE. */
} ThHostIndex;

/* The edges that wait for a task to end are a list, through `next_waiters`. */
typedef struct {
    int n_awaited;
    int first_waiter;
    int more_lanes; /* Where the task's start in the store's list. */
} ThTaskIndex;

typedef struct {
    ThTrace public;
    char *path;
    int descriptor;
    GByteArray *unread; /* The start of a record. */
    int64_t offset;     /* Of that, in the file. */
    bool has_finished;

    GStringChunk *strings;
    GPtrArray *sample_values;
    GArray *step_indexes, *lane_indexes, *link_indexes, *host_indexes, *task_indexes;
    GArray *more_lanes;          /* Of int. */
    GArray *next_waiters;        /* Of int, by edge. */
    GArray *frame_ends;          /* Of ThTime, by frame: the latest end in it so far. */
    GHashTable *step_numbers;    /* By id. */
    GHashTable *turns;           /* From a loop's block to a GArray of ThMoment. */
    GHashTable *capacities;      /* From a pair of hosts. */
    GHashTable *link_places;     /* From a pair of hosts to its link, plus one. */
    GHashTable *routine_numbers; /* By name, plus one. */
    GHashTable *tiles; /* From the GBytes of a variable's number and a box to that box's list of sections. */
    GArray *freed;     /* Of int: tasks whose last dependency has just ended. */
    int64_t n_counted;
    int n_of_kind[TH_STEP_GRAPH + 1];
} ThTraceStore;

static inline const ThTraceStore *th_store_of(const ThTrace *trace)
{
    return (const ThTraceStore *)trace;
}

static inline ThStepIndex *th_step_index(const ThTraceStore *store, int step)
{
    return &g_array_index(store->step_indexes, ThStepIndex, step);
}

/* A record's fields. As with messages, what is out of range sets `bad` and gives a harmless value. */
typedef struct {
    const uint8_t *next, *end;
    bool bad;
} ThFields;

/* reader.c. The number must lie in [low, high). */
int64_t th_field(ThFields *fields, int64_t low, int64_t high);
const char *th_field_bytes(ThFields *fields, size_t *bytes);

/* records/records.c. A kind that is not known is passed over. */
void th_take_record(ThTraceStore *store, int64_t kind, ThFields *fields);
/* Appends a moment to an array that is made if need be, no earlier than the last. `amount` adds to the total.
 */
ThMoment *th_add_moment(GArray **moments, ThTime time, int number, int64_t amount);

/* progress.c. The first is for the last task, whose edges are in place. */
void th_progress_add(ThTraceStore *store);
void th_progress_start(ThTraceStore *store, int number, int lane, ThTime time);
/* A try has failed, and leaves its worker's lane. The call counts as running until its last. */
void th_progress_take_back(ThTraceStore *store, int number);
void th_progress_end(ThTraceStore *store, int number, ThTime time, bool failed);
/* Gives up the tasks from this one on that have not ended. */
void th_progress_give_up(ThTraceStore *store, int first, ThTime time);
/* Nothing more will come: what is still running was cut off. */
void th_progress_cut_off(ThTraceStore *store);

static inline void *th_host_pair(int from, int to)
{
    return GINT_TO_POINTER(from << 16 | to);
}
