/* Which nodes the next run will not reuse. It goes by the record of the last run and by the program's own
 * files, and builds and runs nothing. */
#pragma once

#include "reuse/history.h"
#include "reuse/rerun.h"

/* As --set and --in have them. Either may be NULL. */
typedef struct {
    char **values, **files;
    const char *directory; /* Where the run starts, or NULL for here. */
} ThGivenInputs;

/* By step number; or NULL if the program has not run with the cache. `unsaved` is the set of the absolute
 * paths of files that will be saved with changes before it runs. */
GArray *th_list_outlooks(const char *cache, const ThPlan *plan, ThGivenInputs inputs, GHashTable *unsaved);

void th_record_for_outlook(GKeyFile *record, const ThRunHistory *history, ThGivenInputs inputs,
                           bool has_succeeded);
