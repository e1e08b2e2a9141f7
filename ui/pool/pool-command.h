/* A check or a probe of a project's pool. It is a child `thence pool`, so a host that hangs cannot block the
 * window. */
#pragma once

#include "project/project.h"

typedef enum { TH_QUESTION_CHECK, TH_QUESTION_PROBE } ThQuestion;

typedef struct ThPoolCommand ThPoolCommand;

/* By then the project has its new verdicts or map. `trouble` is what those do not tell, or NULL. */
typedef void (*ThPoolCommandEnded)(void *data, const char *trouble);

/* Saves the project first. A check builds the program too, unless it has errors. */
ThPoolCommand *th_pool_command_start(ThProject *project, ThQuestion question, ThPoolCommandEnded ended,
                                     void *data, GError **error);
/* One that has not ended is stopped, and never calls back. */
void th_pool_command_free(ThPoolCommand *self);
