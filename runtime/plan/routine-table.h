/* Telling hosts of a program's routines, and of the files that those need. */
#pragma once

#include "plan/plan.h"

/* Each array goes by the plan's list of the same name. */
typedef struct {
    const ThInterned **attachments, **python_sources;
    char *runner; /* The text of runner.py, or NULL. */
} ThProgramFiles;

/* As a blob, with the message that protocol/routines.h describes. `files` may be NULL if the plan has none.
 */
void th_put_routine_table(ThWriter *writer, const ThPlan *plan, const ThProgramFiles *files);
