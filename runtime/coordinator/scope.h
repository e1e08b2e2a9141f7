/* Evaluating a step's expressions against the variables of its frame, some of which hold values that do not
 * exist yet. */
#pragma once

#include "coordinator/frame.h"
#include "coordinator/sections.h"

typedef struct {
    ThEvaluator evaluator;
    ThRun *run;
    ThStepRun *at;
    const ThStep *step; /* For messages; at a body's entry, the making of one variable. */
    bool taping;
    ThPiece *awaited; /* After TH_LATER or TH_BLOCKED: what to park on. */
} ThScope;

ThScope th_scope_enter(ThRun *run, ThStepRun *at);
/* Forgets what was kept for the step in case it parked. */
void th_scope_reset(ThStepRun *at);

static inline ThOrigin th_scope_origin(const ThScope *scope)
{
    const ThStepRun *at = scope->at;
    return (ThOrigin){scope->step, at->frame->indices, at->after, at->frame->mark, at->causes};
}

/* For the lineage: the step has read a value, to compute with or else to find its way. */
void th_scope_note_read(ThScope *scope, ThMark maker, ThType type, bool is_operand);

/* Evaluates the subscripts, and checks the bounds and for races. Never gives TH_LATER. */
ThOutcome th_scope_resolve(ThScope *scope, const ThSection *section, ThPlace *place);

/* Gives TH_KNOWN and a cell, or TH_LATER; then th_scope_defer() must come before any other evaluation. */
ThOutcome th_scope_evaluate(ThScope *scope, const ThExpr *expr, ThType type, ThCell *cell);
/* Leaves the expression to a task. Returns a claim on the uniform piece that it will fill. If `ends_step`,
 * the step has not finished until that is done. */
ThPiece *th_scope_defer(ThScope *scope, const ThExpr *expr, ThType type, const ThSpan *box, int rank,
                        bool ends_step);

/* nodes.c. Each gives TH_KNOWN once the step is unfolded. */
ThOutcome th_unfold_entry(ThScope *scope);
ThOutcome th_unfold_store(ThScope *scope);
ThOutcome th_unfold_copy(ThScope *scope);
/* calls.c */
ThOutcome th_unfold_call(ThScope *scope);
