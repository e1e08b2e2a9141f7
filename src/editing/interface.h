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
} ThInterface;

ThInterface th_interface_of(GPtrArray *steps);
void th_interface_clear(ThInterface *interface);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ThInterface, th_interface_clear)

/* A copy of a step that names the args in place of the sections. */
ThElement *th_interface_copy(const ThInterface *interface, const ThElement *step);
