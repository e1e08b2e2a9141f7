/* What tells one run from another, so that a checkpoint is never resumed by the wrong one. */
#pragma once

#include "cli/bindings.h"
#include "hosts/deployment.h"

/* Digests of the program, of each arg, and of the sources. The first leaves out the drawing, the descriptions
 * and the routines' code: a run may go on once a routine has been mended. Then come the other inputs of the
 * builds, as th_checkpoint_open() takes them. */
char **th_identify_run(const char *program_text, const ThBindings *bindings, const ThProgramFiles *files,
                       const ThDeployment *deployment);
