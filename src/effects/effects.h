/* What a function, with all that it calls, does to memory that outlasts it. This is an estimate, for
 * warnings: it does not see into libraries, nor follow a pointer that is kept in static data back to what it
 * points to. */
#pragma once

#include "effects/gimple.h"

typedef enum {
    TH_EFFECT_NEEDS,     /* It may be read before the function has written it. */
    TH_EFFECT_READS,     /* At any time, or may be by a library. */
    TH_EFFECT_WRITES,    /* Static data have their writer here, and in the next. */
    TH_EFFECT_CACHES,    /* Those writes that may be making a table once, or filling a scratch array. */
    TH_EFFECT_HANDS_OUT, /* Before the function has written it, a library gets it, and may do either. */
    TH_EFFECT_CARRIES,   /* Each call computes it from its old value, and its results from that. */
    TH_EFFECT_UPDATES,   /* It is computed from its old value. If nothing else uses that, it is not among the
                            needs. */
    TH_EFFECT_TAKES,     /* A static arg gives it its value. The build adds this, and not the analysis. */
    TH_N_EFFECTS,
} ThEffect;

/* Sets of ThMemory. */
typedef struct {
    GHashTable *sets[TH_N_EFFECTS];
    GHashTable *fills;   /* What counts as written once it has returned. */
    GHashTable *returns; /* What its result may point to. */
} ThEffects;

ThEffects *th_effects_new(void);
void th_effects_free(ThEffects *effects);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThEffects, th_effects_free)

/* Any of the set's that overlaps the memory, or NULL. */
const ThMemory *th_memory_find_overlap(GHashTable *set, const ThMemory *memory);

typedef struct ThAnalyser ThAnalyser;

/* The GIMPLE must outlast it. */
ThAnalyser *th_analyser_new(const ThGimple *gimple);
void th_analyser_free(ThAnalyser *analyser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThAnalyser, th_analyser_free)

/* For the function with that linker's name, or NULL if no source has it. They are the analyser's. */
const ThEffects *th_effects_of(ThAnalyser *analyser, const char *name);
