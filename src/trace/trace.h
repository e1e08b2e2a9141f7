/* A trace in memory: what a run did, as far as its file has been read. Things are numbered by their places in
 * its arrays, which only grow; pointers into them last until the next th_trace_read(). timeline.h says how
 * things stood at a given time. */
#pragma once

#include "base/array.h"
#include "network/topology.h"
#include "plan/plan.h"
#include "protocol/sample.h"
#include "protocol/trace.h"

/* Nanoseconds since the run started, by the coordinator's clock. */
typedef int64_t ThTime;

#define TH_NEVER INT64_MAX
#define TH_NONE (-1)

typedef struct {
    const char *name, *architecture;
    const char *route; /* Such as "ssh", if PVM did not reach it; otherwise empty. */
    int slots;         /* May be 0: the user's machine may only keep the inputs and run local routines. */
    double speed;      /* Relative, as the pool or its map has it. */
    int first_lane, n_lanes; /* A lane for each slot, and then any for local routines. */
    int64_t memory;          /* 0 if the trace does not say. */
    int n_gpus;
} ThTraceHost;

/* A worker, which does one task at a time. */
typedef struct {
    int host, slot;
    bool is_local;
} ThTraceLane;

/* The program that was run, which comes first, or one that it calls. */
typedef struct {
    const char *path;
    const char *prefix; /* Of the ids of its steps. */
    GBytes *text;
} ThTraceGraph;

/* A block comes before the steps in it. A node that calls a graph runs as a block, but has no steps in it. */
typedef struct {
    const char *id;
    ThStepKind kind;
    int parent;
    int graph, callee;           /* The one that it is in, and any that it calls. */
    const char *routine, *index; /* Empty if it has none. */
    int routine_number;          /* In the order of first use; TH_NONE unless it calls a subroutine. */
    bool is_local;
    ThNeeds needs; /* As its routine declares them. */
    int granted_cores;
    int64_t peak_memory; /* Of its calls so far; 0 if none was measured. */
} ThTraceStep;

/* One run of a block's body: an instance of a fan, a turn of a loop, an item of a pipe. */
typedef struct {
    int64_t index;
    ThTime start,
        end; /* Of the calls in it so far, at any depth; TH_NEVER if none started, or some not ended. */
    int block;
    int host; /* Of its first call. */
    int n_open;
    bool failed, has_reused;
} ThTraceFrame;

/* One run of a block. */
typedef struct {
    int step, frame;
    int depth;         /* The blocks around it. */
    int64_t n_planned; /* How often it runs its body, or TH_NONE if a test decides. */
    int64_t n_earlier; /* How often it had besides, before the snapshot that the run went on from. */
    GArray *frames;    /* Of int, in order. */
} ThTraceBlock;

/* A task comes after all that it depends on. A time that has not come is TH_NEVER. */
typedef struct {
    ThTime known; /* The coordinator came to it. */
    ThTime ready; /* All that it depends on had ended too. */
    ThTime fed;   /* The last of its operands that came from other hosts had arrived; 0 if none did. */
    ThTime start, end;
    int step, frame;
    int lane; /* TH_NONE if no worker has started it. */
    int first_edge, n_edges;
    uint8_t n_more_lanes; /* That a call with several cores has had beside `lane`. */
    uint8_t kind;         /* ThTraceKind */
    bool failed;          /* Or was cut off, by a rollback or the end of the run. */
    bool is_taken;        /* Its call failed, but its node took that, so the run went on. */
    bool is_reused;       /* A cache had its call, so it took no time and has no lane. */
} ThTraceTask;

/* `to` depends on `from`: for these bytes or, with none, for order alone. */
typedef struct {
    int from, to;
    int64_t bytes;
} ThTraceEdge;

/* Bytes that a task reads of one version of an array, which may have to travel between hosts. */
typedef struct {
    int task, maker; /* The second is TH_NONE for an input. */
    int64_t piece, piece_bytes;
    ThSpan bytes;
    const char *variable;
} ThTraceRead;

typedef struct {
    ThTime departure, arrival; /* Both are TH_NEVER until it has left, and the second while it travels. */
    int64_t bytes;
    const char *variable, *section; /* "a" and "a[0:4, 2:3]". */
    int from, to;                   /* Hosts. */
    int maker;                      /* The task that made the data, or TH_NONE. */
    int task;                       /* The first to need it. */
    int via;  /* The last host on its way: `from`, or in a prediction an earlier destination of the same
                 message. */
    int move; /* Or TH_NONE. */
} ThTraceTransfer;

/* One run of a variable that is an array. One that changes its size counts as another. */
typedef struct {
    const char *name;
    ThType type;
    ThView view;   /* Its rank and extents. */
    int frame;     /* The innermost that holds all the tasks that use it, or TH_NONE. */
    GArray *uses;  /* Of int: its sections, in the program's order. */
    GArray *tiles; /* Of GArray of int: the sections that write it, in one list for each box. */
} ThTraceVariable;

/* A box of a variable that a call or an assignment uses. They are in the order of their tasks. */
typedef struct {
    int task, variable;
    unsigned use; /* ThSectionUse */
    int box;      /* Its first span, of the trace's. */
    int last_move;
} ThTraceSection;

/* A transfer, as the part of a section that it brought. */
typedef struct {
    int transfer, section, box;
    int previous; /* For the same section, or TH_NONE. */
} ThTraceMove;

typedef struct {
    int task;
    ThSampling sampling; /* Each axis's `origin` is where its first value is, and its `first` is 0. */
    double *values;
} ThTraceSample;

typedef struct {
    const char *name; /* "relax:new" */
    int step;
    bool is_after_call;
    GArray *samples;
    double low, high, least_magnitude; /* Of its finite values; the last leaves out 0. They start infinite. */
} ThTraceProbe;

/* The transfers from one host to another. There is one for each pair that has had any. */
typedef struct {
    int from, to;
} ThTraceLink;

/* What `thence pool probe` measured of a link: alone, and with all the hosts sending at once. */
typedef struct {
    ThTime latency, contended_latency;
    double bandwidth, contended_bandwidth; /* Bytes a second. */
} ThTraceCapacity;

/* A line, without its end, in valid UTF-8. */
typedef struct {
    ThTime time;
    const char *text;
    ThTraceStream stream;
    int host, task; /* Either may be TH_NONE. */
} ThTraceLine;

typedef struct {
    ThTime start, end;
} ThTracePause;

typedef struct {
    ThTime start, end; /* The second is when the host was back, or TH_NEVER. */
    int host;
} ThTraceLoss;

/* The run went back to what it had saved, and gave up those of its tasks so far that had not ended. */
typedef struct {
    ThTime time;
    int n_tasks;
} ThTraceRollback;

typedef struct {
    const char *name;     /* The routine's name for it. */
    const char *section;  /* What is passed, if that is part of a variable; otherwise empty. */
    const char *value;    /* Cut short for a long array, and empty for an `out`. */
    ThTraceSample sample; /* It has no values, unless the argument is an array that is read. */
} ThTraceArgument;

/* A call that a worker held back, with its arguments at hand, because the run was paused. */
typedef struct {
    ThTime start, end;
    int task, lane;
    bool at_breakpoint;
    GArray *arguments; /* Of ThTraceArgument. */
} ThTraceHalt;

typedef struct {
    const char *name;
    ThType type;
    ThView view;      /* Its rank and extents. */
    ThArray *array;   /* NULL if it was too large to be put in the trace. For files it has their paths. */
    const char *path; /* Where the run saved it, or empty. */
} ThTraceOutput;

typedef enum {
    TH_TRACE_GROWING,
    TH_TRACE_SUCCEEDED,
    TH_TRACE_FAILED,
    TH_TRACE_INTERRUPTED,
    TH_TRACE_CUT_SHORT, /* It has no end, and nothing is writing it. */
} ThTraceState;

typedef struct {
    ThTraceState state;
    /* The rest is empty until this is set. The program, the hosts, the lanes and the steps are then whole. */
    bool has_started;
    const char *program_path, *program_name;
    GBytes *program, *pool; /* Their files. */
    bool serial;
    const char *prediction; /* What was modelled, in words; NULL if the run was real. */
    ThTopology topology;    /* A prediction's. A real run's is taken for a star. */
    int64_t started_at;     /* Microseconds since 1970. */

    ThTime end;     /* The latest time that it tells of. */
    ThTime elapsed; /* When the last step finished, before outputs were collected; until then, `end`. */
    int n_slots;
    int64_t n_reused;
    int64_t n_calls; /* That have ended well. */
    int64_t bytes_between_hosts;

    /* Each of the type that it is named for. */
    GArray *hosts, *lanes, *graphs, *steps, *blocks, *frames, *tasks, *edges, *reads, *transfers, *links,
        *lines, *pauses, *losses, *absences, *rollbacks, *halts, *outputs;
    GArray *variables, *sections, *spans, *moves, *probes;
    GArray *tables; /* Of the paths of those that the run wrote. */
    int64_t n_taken_failures;
} ThTrace;

/* Reads nothing yet. The file may be empty so far. */
ThTrace *th_trace_open(const char *path, GError **error);
ThTrace *th_trace_ref(ThTrace *trace);
void th_trace_unref(ThTrace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThTrace, th_trace_unref)

/* Takes in about `most_bytes` more of the file, at some 50 MB a second. Returns how many it took: 0 when
 * there are no more for now, and -1 if the file is no trace or is damaged; what was read before stays. */
gssize th_trace_read(ThTrace *trace, gsize most_bytes, GError **error);
/* Opens a file, and reads all that is in it. Fails unless its run has started. */
ThTrace *th_trace_load(const char *path, GError **error);

#define TH_TRACE_ACCESSOR(Type, name, array)                                                                 \
    static inline Type *th_trace_##name(const ThTrace *trace, int number)                                    \
    {                                                                                                        \
        return &g_array_index(trace->array, Type, number);                                                   \
    }
TH_TRACE_ACCESSOR(ThTraceHost, host, hosts)
TH_TRACE_ACCESSOR(ThTraceLane, lane, lanes)
TH_TRACE_ACCESSOR(ThTraceGraph, graph, graphs)
TH_TRACE_ACCESSOR(ThTraceStep, step, steps)
TH_TRACE_ACCESSOR(ThTraceBlock, block, blocks)
TH_TRACE_ACCESSOR(ThTraceFrame, frame, frames)
TH_TRACE_ACCESSOR(ThTraceTask, task, tasks)
TH_TRACE_ACCESSOR(ThTraceEdge, edge, edges)
TH_TRACE_ACCESSOR(ThTraceTransfer, transfer, transfers)
TH_TRACE_ACCESSOR(ThTraceLink, link, links)
TH_TRACE_ACCESSOR(ThTraceLine, line, lines)
TH_TRACE_ACCESSOR(ThTracePause, pause, pauses)
TH_TRACE_ACCESSOR(ThTraceLoss, loss, losses)
/* The times for which a host that comes and goes in good order was not there. */
TH_TRACE_ACCESSOR(ThTraceLoss, absence, absences)
TH_TRACE_ACCESSOR(ThTraceRollback, rollback, rollbacks)
TH_TRACE_ACCESSOR(ThTraceHalt, halt, halts)
TH_TRACE_ACCESSOR(ThTraceOutput, output, outputs)
TH_TRACE_ACCESSOR(ThTraceVariable, variable, variables)
TH_TRACE_ACCESSOR(ThTraceSection, section, sections)
TH_TRACE_ACCESSOR(ThSpan, box, spans)
TH_TRACE_ACCESSOR(ThTraceMove, move, moves)
TH_TRACE_ACCESSOR(ThTraceProbe, probe, probes)

/* The number of its first section or, if it has none, of the first that a later task has. */
int th_trace_first_section(const ThTrace *trace, int task);
#define TH_FOR_SECTIONS(number, trace, of_task)                                                              \
    for (int number = th_trace_first_section(trace, of_task);                                                \
         (number) < (int)(trace)->sections->len && th_trace_section(trace, number)->task == (of_task);       \
         (number)++)
/* NULL if none has the name. */
const ThTraceProbe *th_trace_find_probe(const ThTrace *trace, const char *name);
/* Which turn of the innermost loop or pipe around it the task is in, from 0. Outside those, it is how deep in
 * graphs it is, or else which instance of the outermost fan it is in, or else 0. `block` may be NULL, or gets
 * that step. */
int64_t th_trace_iteration(const ThTrace *trace, int task, int *block);

/* NULL if the link was never measured. */
const ThTraceCapacity *th_trace_capacity(const ThTrace *trace, int from, int to);

/* Returns TH_NONE if no step has the id. */
int th_trace_find_step(const ThTrace *trace, const char *id);
/* Whether `step` is `outer`, or is within it at any depth. False for TH_NONE. */
bool th_trace_step_is_within(const ThTrace *trace, int step, int outer);

/* "i = 2, j = 0", or an empty string. */
char *th_trace_format_indices(const ThTrace *trace, int frame);
/* "update (i = 2, j = 0)" */
char *th_trace_describe_task(const ThTrace *trace, int task);
/* The calls that a task depends on, directly or through what is not a call, each once. Of ThTraceEdge. */
GArray *th_trace_list_sources(const ThTrace *trace, int task);

/* "alpha was lost at 3.40 s, and was back at 9.10 s" */
char *th_describe_loss(const char *host, ThTime lost, ThTime returned);

/* To three figures: "1.25 ms", "3.40 s", "1:02:03". */
char *th_format_time(ThTime time);
