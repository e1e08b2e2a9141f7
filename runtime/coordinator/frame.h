/* The state of unfolding: a tree of frames, one for each run of a body that is not yet wholly unfolded.
 * Between steps none of it is on the C stack, so it can be parked, resumed in any order, and copied. */
#pragma once

#include "coordinator/run-private.h"

#define TH_FIRST_MERGE_HINTS 8

typedef struct ThBlock ThBlock;

/* A read or a write that a later step may yet race with. */
typedef struct {
    ThBoxNode node;
    GList link;
    ThFrame *frame;
    ThBoxTree *tree;
    const ThSection *section;
} ThAccess;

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
    ThDependent parked;
    GSList *reductions; /* Begun before the step parked, and not to be begun again. */
};

struct ThFrame {
    GList link;
    ThFrame *parent;
    ThBlock *block;
    const ThBody *body;
    int64_t ordinal; /* Among its block's runs. */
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

/* One run of a block. */
struct ThBlock {
    ThStepRun *at;
    const ThBody *body;
    int64_t index, stride, n_started;
    uint64_t n_left;
    bool stalled;
    GQueue frames;
    ThJoin end;
    ThCauses end_causes;
    ThMark mark;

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

/* unfold.c. The step's block starts zeroed. */
ThBlock *th_block_new(ThStepRun *at, const ThBody *body);
/* Tells any trace of it. Only a restored block has frames that are started and unfinished. */
void th_block_trace(ThRun *run, ThBlock *block, size_t n_unfinished);
ThFrame *th_block_add_frame(ThRun *run, ThBlock *block, int64_t ordinal, int64_t index);
/* Queues it for its next run of its body. */
void th_block_requeue(ThRun *run, ThBlock *block);

/* races.c. Records an access, unchecked. */
ThAccess *th_races_note(ThFrame *frame, const ThSection *section, ThVariable *variable, const ThSpan *box);
/* Records an access. Returns a description of the race that it is in, or NULL. */
char *th_races_check(ThStepRun *at, const ThSection *section, ThVariable *variable, const ThSpan *box);
/* The frame, or the block, is wholly unfolded: its accesses pass outwards, or are forgotten. */
void th_races_leave_frame(ThFrame *frame);
void th_races_leave_block(ThBlock *block);
/* The first and the last thing done to a block. */
void th_races_init_block(ThBlock *block);
void th_races_clear_block(ThBlock *block);
