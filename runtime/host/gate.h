/* Where a worker halts before a call, in a run that is paused or has breakpoints. */
#pragma once

#include "host/board.h"

/* The start of one operand of a halted call. */
typedef struct {
    ThType type;
    int count;
    int64_t total;
    ThCell elements[TH_PREVIEW_BYTES / sizeof(ThCell)];
} ThPreview;

/* A worker's own, in shared memory. */
typedef struct {
    atomic_bool is_news; /* It has halted, and the agent has yet to report that. */
    bool at_breakpoint;
    sem_t released;
    int n_previews;
    ThPreview previews[TH_MAX_ARGUMENTS + 1];
} ThGate;

/* Needs the board's lock. Returns NULL when memory is short. */
ThGate *th_gate_new(ThBoard *board);

static inline bool th_gate_is_shut(const ThBoard *board, const ThJob *job)
{
    return board->halts_at[TH_EVERY_STEP] || board->halts_at[job->step];
}

void th_gate_show(ThGate *gate, int operand, ThType type, const void *elements, const ThView *view);
/* Returns once the agent has released the call. */
void th_gate_halt(ThGate *gate, ThBoard *board, const ThJob *job, int n_operands);

/* For the agent. Does nothing unless the halt is news. */
void th_gate_report(ThGate *gate, const ThJob *job, ThWriter *reports);
