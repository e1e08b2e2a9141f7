/* What a build finds that may make a run's results wrong, though the program is not surely so: static data
 * that routines share, random numbers, and declarations that do not fit the code or cannot be held against
 * it.
 *
 * The facts are kept with the build. The warnings are made from them for every run, since they depend on the
 * graph and on the shapes, which are no part of the build. */
#pragma once

#include "compiler/builder.h"
#include "effects/effects.h"

/* The writer of what a static arg stands for. */
#define TH_BINDER_WRITER "(arg)"

void th_note_hazards(ThBuilder *builder, GKeyFile *notes);
/* Lines, which may be none. */
char *th_warn_of_hazards(const ThPlan *plan, GKeyFile *notes);

/* shared-state.c. `effects` go by routine; one is NULL if it is not called, or if its code is not at hand.
 * `zeroed` are the names of the static variables that start as 0. `args` go from a ThMemory, with no writer,
 * to the starts of the <arg>s that would stand for it, each on a line. */
void th_warn_of_shared_state(const ThPlan *plan, ThEffects *const *effects, const char *const *zeroed,
                             GHashTable *args, GString *warnings);

/* bound-effects.c. What a call does to memory, with the routines that it is given, and with its static args
 * accounted for; or NULL if its code is not at hand. An arg's memory has its slot. A static arg that is used
 * against its intent counts as an arg that is written, or needed. */
ThEffects *th_effects_of_call(ThBuilder *builder, const ThLinkage *linkage);
