/* Edits of a graph's shape. None of them leaves a cycle, or an arc whose step has gone. */
#pragma once

#include "editing/history.h"

/* Whether it may hold steps and arcs. */
bool th_is_body(const ThElement *element);
/* For an `if`, its <then>. NULL for a node. */
ThElement *th_body_of(ThElement *element);

/* The step at the arc's "from" or "to", or NULL. */
ThElement *th_arc_end(const ThElement *arc, const char *end);

/* The steps among `elements` that are not within another of them. */
GPtrArray *th_outermost_steps(GPtrArray *elements);

/* Its id is `stem`, or the tag's name, made unique. */
ThElement *th_edit_add_step(ThHistory *history, ThElement *body, ThTag tag, const char *stem);
void th_edit_set_position(ThHistory *history, ThElement *step, double x, double y);
/* Takes out any element, with what refers to it: a step's arcs, a host's costs. */
void th_edit_delete(ThHistory *history, ThElement *element);

typedef enum { TH_ARC_POSSIBLE, TH_ARC_NESTED, TH_ARC_EXISTS, TH_ARC_CYCLE } ThArcVerdict;

/* Both replace each step with the block around it, as far out as it takes for the two to share a body. The
 * first returns whether they then do. */
bool th_find_siblings(ThElement **from, ThElement **to);
ThArcVerdict th_judge_arc(ThElement **from, ThElement **to);
ThArcVerdict th_edit_connect(ThHistory *history, ThElement *from, ThElement *to);

/* A step can be put into an arc of its body if it has no arcs yet. */
bool th_can_insert(const ThElement *step, const ThElement *arc);
void th_edit_insert(ThHistory *history, ThElement *step, ThElement *arc);

/* Arcs among the steps go with them, and others attach to the blocks around their ends where they can.
 * Returns how many arcs were lost: they would have closed a cycle, or joined a block to a step within it. */
int th_edit_move_steps(ThHistory *history, GPtrArray *steps, ThElement *body);
