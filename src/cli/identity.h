/* What tells one run from another, so that a checkpoint is never resumed by the wrong one. */
#pragma once

#include "cli/bindings.h"

/* Digests of the program and then of each arg. The drawing, the descriptions and the routines' code are left
 * out: a run may go on once a routine has been mended. */
char **th_identify_run(const char *program_text, const ThBindings *bindings);
