/* What became of each node's calls in a run, beside a *record* of the program's last run with the same cache.
 * No result depends on a record: it serves only to say what has changed. */
#pragma once

#include "reuse/codes.h"

typedef struct {
    int64_t fates[TH_N_FATES];
    bool *has_new_values; /* By arg: whether a call that was made had one that the last run did not. */
} ThStepHistory;

/* Of one arg of one routine: short digests of its values. */
typedef struct {
    GArray *last; /* Sorted; NULL if they are not known. */
    GArray *seen;
} ThArgHistory;

typedef struct {
    const ThCodes *codes;
    GKeyFile *last;       /* It is empty if there was no such run. */
    ThStepHistory *steps; /* By number. */
    ThArgHistory **args;  /* By routine, and then by arg. */
} ThRunHistory;

ThRunHistory *th_run_history_new(const char *cache, const ThCodes *codes);
void th_run_history_free(ThRunHistory *history);
/* For ThReuseOptions, whose data is a history. */
void th_run_history_note(const ThStep *step, ThFate fate, const ThDigest *args, void *data);
/* A routine that this run has not reached stays as it was in the last record. */
GKeyFile *th_run_history_record(ThRunHistory *history);

/* The first gives an empty record if there is none that is sound. */
GKeyFile *th_program_record_load(const char *cache, const ThPlan *plan);
void th_program_record_save(GKeyFile *record, const ThResultCache *cache, const ThPlan *plan);
/* The group that tells of a routine. */
char *th_record_group(const ThRoutine *routine);
/* NULL if the record has none. */
GPtrArray *th_recorded_ingredients(GKeyFile *record, const ThRoutine *routine);
