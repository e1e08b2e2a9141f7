/* Which nodes the next run will not reuse. It goes by the record of the last run and by the program's own
 * files, and builds and runs nothing. */
#pragma once

#include "reuse/history.h"

/* As --set and --in have them. Either may be NULL. */
typedef struct {
    char **values, **files;
} ThGivenInputs;

typedef enum {
    TH_OUTLOOK_REUSED,
    TH_OUTLOOK_MAY_RUN, /* Its calls run only if their args turn out to be new. */
    TH_OUTLOOK_WILL_RUN,
} ThOutlook;

typedef struct {
    ThOutlook outlook;
    char *why; /* NULL if it is reused. */
} ThForecast;

/* By step number; or NULL if the program has not run with the cache. */
GArray *th_forecast(const char *cache, const ThPlan *plan, ThGivenInputs inputs);

void th_record_for_forecast(GKeyFile *record, const ThRunHistory *history, ThGivenInputs inputs,
                            bool has_succeeded);
