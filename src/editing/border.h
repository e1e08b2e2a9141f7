/* What passes between some steps of one body and the rest of the program, as the args of a graph.
 *
 * A call uses all of each section that it passes, and two calls race if theirs meet. So an array is passed
 * as the very sections that the steps use, where those are known before they start; and otherwise whole. */
#pragma once

#include "model/element.h"

typedef struct {
    ThElement *args;      /* A <program> that has them. */
    GPtrArray *arguments; /* What the call passes for each. */
    GHashTable *sections; /* From the text of one to what the graph says in its place. */
} ThBorder;

ThBorder th_border_of(GPtrArray *steps);
void th_border_clear(ThBorder *border);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThBorder, th_border_clear)

/* A copy of a step that names the args in place of the sections. */
ThElement *th_border_copy(const ThBorder *border, const ThElement *step);
