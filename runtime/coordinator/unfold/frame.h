/* The state of unfolding: a tree of frames, one for each run of a body that is not yet wholly unfolded.
 * Between steps none of it is on the C stack, so it can be parked, resumed in any order, and copied. */
#pragma once

#include "coordinator/unfold/unfold.h"

#define TH_FIRST_MERGE_HINTS 8

typedef struct ThBlock ThBlock;
typedef struct ThStepRun ThStepRun;

/* A read or a write that a later step may yet race with. */
typedef struct {
    ThBoxNode node;
    GList link;
    ThFrame *frame;
    ThBoxTree *tree;
    const ThSection *section;
} ThAccess;

/* A step's place among those who wait for a task. */
typedef struct {
    ThDependent dependent;
    ThUnfolder *unfolder;
} ThParking;

/* One run of a step. */
struct ThStepRun {
    GList link;
    ThFrame *frame;
    const ThStep *step;
    int n_waiting; /* Predecessors that are not yet unfolded. */
    ThJoin predecessors;
    /* At first, all before the step has finished; in the end, the step has too. */
    ThEvent *after;
    ThCauses causes; /* Likewise. */
    ThBlock *block;
    ThParking parked;
    ThTask *sizing;     /* Its call, while it waits for that to give its outputs their sizes. */
    bool has_sized;     /* That is done, and the step has only to finish. */
    GSList *reductions; /* Begun before the step parked, and not to be begun again. */
};

struct ThFrame {
    GList link;
    ThFrame *parent;
    ThBlock *block;
    const ThBody *body;
    ThInvocation *invocation; /* The outermost frame of a graph holds the reference. */
    int64_t ordinal;          /* Among its block's runs. */
    int n_variables_made, n_steps_left;
    int64_t local_bytes;
    ThJoin end;
    ThCauses end_causes;
    ThMark mark;
    GQueue accesses;
    int64_t *indices; /* By depth. */
    ThVariable **variables;
    ThStepRun *steps;
};

/* What the 2^level instances of a fan from `first` on come to, or as many of them as there are. */
typedef struct {
    int64_t first;
    int level;
    ThVariable *parts[]; /* By reducer. */
} ThSubtotal;

/* One run of a block. */
struct ThBlock {
    ThStepRun *at;
    const ThBody *body;
    int64_t index, stride, n_started;
    uint64_t n_left;
    bool stalled;
    GQueue frames;
    GQueue bundles; /* Of its next runs, in order. It has either these or frames. */
    ThJoin end;
    ThCauses end_causes;
    ThMark mark;

    /* For a fan with reductions. */
    ThPlace *targets;      /* By reducer. */
    GHashTable *subtotals; /* By first instance: those that wait for their neighbour. */

    /* Stands for all its frames that are gone, in races. */
    ThFrame past;
    /* The last access that came to it from each place in the plan. The table doubles when two collide. */
    ThAccess **merge_hints;
    unsigned n_merge_hints;
    ThAccess *first_merge_hints[TH_FIRST_MERGE_HINTS];

    /* For a pipe: how many items each stage has unfolded, and when the last of them finishes it. */
    struct {
        int64_t n_items;
        ThEvent *end;
        ThCauses causes;
    } stages[];
};

static inline ThVariable *th_frame_variable(const ThFrame *frame, const ThDeclaration *declaration)
{
    while (frame->body->depth > declaration->depth)
        frame = frame->parent;
    return frame->variables[declaration->slot];
}

/* Counts them against the window, for as long as the frame lasts. */
static inline void th_frame_add_bytes(ThUnfolder *unfolder, ThFrame *frame, int64_t bytes)
{
    frame->local_bytes += bytes;
    unfolder->local_bytes += bytes;
}

/* unfold.c. It is the next to be unfolded. */
void th_step_schedule(ThUnfolder *unfolder, ThStepRun *at);
/* It goes on once the task is done. */
void th_step_park(ThUnfolder *unfolder, ThStepRun *at, ThTask *task);
/* The step's block starts zeroed. */
ThBlock *th_block_new(ThStepRun *at, const ThBody *body);
/* Tells any trace of it. Only a restored block has frames that are started and unfinished. */
void th_block_trace(ThUnfolder *unfolder, ThBlock *block, size_t n_unfinished);
ThFrame *th_block_add_frame(ThUnfolder *unfolder, ThBlock *block, int64_t ordinal, int64_t index);
void th_block_enter_frame(ThUnfolder *unfolder, ThFrame *frame);
/* Queues it for its next run of its body. */
void th_block_requeue(ThUnfolder *unfolder, ThBlock *block);

/* Likewise, once another task is done. */
void th_block_await_tasks(ThUnfolder *unfolder, ThBlock *block);
/* For 2^level instances that have had no frames. `totals` go by reducer, and are known. */
void th_block_add_subtotal(ThUnfolder *unfolder, ThBlock *block, int64_t first, int level,
                           ThPiece *const *totals);

/* bundling.c. Takes the block's bundles that are back, and submits more. Returns false if its next run is to
 * be unfolded. */
bool th_block_bundle(ThUnfolder *unfolder, ThBlock *block);
void th_block_drop_bundles(ThBlock *block);

/* reductions.c. The first takes over the targets, whose subscripts have been checked. */
void th_reductions_init(ThBlock *block, ThPlace *targets);
/* Its parts start as NULL. Returns NULL if the block has one from that instance already. */
ThSubtotal *th_reductions_add_subtotal(ThBlock *block, int64_t first, int level);
/* Takes the frame's parts, which are those of 2^level instances. `end` is its end, and is put off until they
 * are joined with those before. */
void th_reductions_leave_frame(ThUnfolder *unfolder, ThFrame *frame, int level, ThEvent **end);
void th_reductions_store(ThUnfolder *unfolder, ThBlock *block);
void th_reductions_clear(ThBlock *block);

/* The point that stands for the extents of an open variable, in races. */
extern const ThSpan th_size_point[TH_MAX_RANK];

/* races.c. Records an access, unchecked. */
ThAccess *th_races_note(ThFrame *frame, const ThSection *section, ThVariable *variable, const ThSpan *box);
/* Records an access. Returns a description of the race that it is in, or NULL. */
char *th_races_check(ThStepRun *at, const ThSection *section, ThVariable *variable, const ThSpan *box);
/* For runs of the block that have no frames: whether an access of theirs would be in a race, and recording
 * it. */
bool th_races_foresee(ThBlock *block, const ThSection *section, ThVariable *variable, const ThSpan *box);
void th_races_note_past(ThBlock *block, const ThSection *section, ThVariable *variable, const ThSpan *box);
/* The frame, or the block, is wholly unfolded: its accesses pass outwards, or are forgotten. */
void th_races_leave_frame(ThFrame *frame);
void th_races_leave_block(ThBlock *block);
/* The first and the last thing done to a block. */
void th_races_init_block(ThBlock *block);
void th_races_clear_block(ThBlock *block);
