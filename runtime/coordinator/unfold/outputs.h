/* A large output is written to its file while the run goes on. A section is *final* if no later step can name
 * any of it; it then leaves its host as soon as it is made. The rest is written at the end. */
#pragma once

#include "coordinator/data/variable.h"
#include "coordinator/status/options.h"

/* For any new variable. Only one that is such an output gets a file. */
void th_variable_find_output_file(ThVariable *variable, const ThRunOptions *options);

/* For a piece that a step is about to make, of a variable that has a file. */
void th_mark_if_final(const ThVariable *variable, const ThStep *step, ThPiece *piece);
