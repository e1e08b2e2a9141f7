/* What a build finds that may make a run's results wrong, though the program is not surely so: static data
 * that routines share, random numbers, and declarations that do not fit the code or cannot be held against
 * it.
 *
 * The facts are kept with the build. The warnings are made from them for every run, since they depend on the
 * graph and on the shapes, which are no part of the build. */
#pragma once

#include "compiler/builder.h"
#include "effects/effects.h"

void th_note_hazards(const ThBuilder *builder, GKeyFile *notes);
/* Lines, which may be none. */
char *th_warn_of_hazards(const ThPlan *plan, GKeyFile *notes);

/* shared-state.c. `effects` go by routine; one is NULL if it is not called, or if its code is not at hand.
 * `zeroed` are the names of the static variables that start as 0. */
void th_warn_of_shared_state(const ThPlan *plan, ThEffects *const *effects, const char *const *zeroed,
                             GString *warnings);
