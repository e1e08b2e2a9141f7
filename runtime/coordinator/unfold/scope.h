/* Evaluating a step's expressions against the variables of its frame, some of which hold values that do not
 * exist yet. */
#pragma once

#include "coordinator/unfold/frame.h"
#include "coordinator/unfold/sections.h"

typedef struct {
    ThEvaluator evaluator;
    ThUnfolder *unfolder;
    ThStepRun *at;
    const ThStep *step; /* For messages; at a body's entry, the making of one variable. */
    bool taping;
    ThPiece *awaited; /* After TH_LATER or TH_BLOCKED: what to park on. */
} ThScope;

ThScope th_scope_enter(ThUnfolder *unfolder, ThStepRun *at);
/* Forgets what was kept for the step in case it parked. */
void th_scope_reset(ThStepRun *at);

static inline ThOrigin th_scope_origin(const ThScope *scope)
{
    const ThStepRun *at = scope->at;
    return (ThOrigin){scope->step,     at->frame->indices, at->after,
                      at->frame->mark, at->causes,         at->frame->invocation};
}

/* After TH_FAILED. */
void th_scope_report_failure(ThScope *scope);

/* For the lineage: the step has read a value, to compute with or else to find its way. */
void th_scope_note_read(ThScope *scope, ThMark maker, ThType type, bool is_operand);

/* Evaluates the subscripts, and checks the bounds and for races. Never gives TH_LATER. */
ThOutcome th_scope_locate(ThScope *scope, const ThSection *section, ThPlace *place);

/* Likewise, and goes on to where the elements are. */
static inline ThOutcome th_scope_resolve(ThScope *scope, const ThSection *section, ThPlace *place)
{
    ThOutcome outcome = th_scope_locate(scope, section, place);

    if (outcome == TH_KNOWN && place->variable->window)
        th_place_follow(place);
    return outcome;
}

/* Fails if what a call writes overlaps another of its sections. Both have been followed. */
ThOutcome th_scope_check_overlap(ThScope *scope, const ThPlace *written, const ThPlace *other);

/* Gives TH_KNOWN and a cell, or TH_LATER; then th_scope_defer() must come before any other evaluation. */
ThOutcome th_scope_evaluate(ThScope *scope, const ThExpr *expr, ThType type, ThCell *cell);
/* Leaves the expression to a task. Returns a claim on the uniform piece that it will fill. If `ends_step`,
 * the step has not finished until that is done. */
ThPiece *th_scope_defer(ThScope *scope, const ThExpr *expr, ThType type, const ThSpan *box, int rank,
                        bool ends_step);

/* assignments.c. Each gives TH_KNOWN once the step is unfolded. */
ThOutcome th_unfold_entry(ThScope *scope);
ThOutcome th_unfold_store(ThScope *scope);
ThOutcome th_unfold_copy(ThScope *scope);
/* calls.c */
ThOutcome th_unfold_call(ThScope *scope);
/* For a step whose call is done, and has given the sizes that it waited for. */
void th_store_sized_outputs(ThUnfolder *unfolder, ThStepRun *at);
/* Calls the routine that joins two parts of a reduction, and leaves the result in the first. */
ThOutcome th_unfold_joining(ThScope *scope, const ThReducer *reducer, ThVariable *left, ThVariable *right);
/* graphs.c. The step goes on as a block. */
ThOutcome th_unfold_graph(ThScope *scope);
/* reductions.c. For a fan that is about to start with that many instances. */
ThOutcome th_find_reductions_targets(ThScope *scope, uint64_t n_instances, ThPlace *targets);
