/* Steps on the clipboard. A clipping is a small program: the steps, the arcs among them, and the declarations
 * that they use, so that it can be pasted into another. */
#pragma once

#include "editing/history.h"

/* `positions` has an x and a y for each step. */
char *th_clipping_make(GPtrArray *steps, const double *positions);

/* Adds the steps under ids of their own, shifted by (x, y), and the declarations that are missing. Returns
 * the steps, or NULL if the text is no program. */
GPtrArray *th_edit_paste(ThHistory *history, const char *program_path, ThElement *body, const char *text,
                         double x, double y);

/* Gives another program the routines that are called within `user`, or the <use> that they come from. */
void th_edit_copy_routines(ThHistory *history, const ThElement *user, ThElement *program,
                           const char *program_path);
