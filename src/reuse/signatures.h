/* Digests of what a program's text says, by which an outlook knows a step again under another id or in
 * another place. */
#pragma once

#include "base/digest.h"
#include "plan/plan.h"

/* Of its call or assignment, of the variables that it names, and of the blocks around it. */
ThDigest th_sign_step(const ThStep *step);
/* The variables and parameters among those that it reads. */
GPtrArray *th_list_step_inputs(const ThStep *step);

/* Of what the text says about building and setting up a routine, beyond its declaration. */
ThDigest th_sign_settings(const ThPlan *plan, const ThRoutine *routine);
