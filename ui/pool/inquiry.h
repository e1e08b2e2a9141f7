/* A check or a probe of a project's pool. It is a child `thence pool`, so a host that hangs cannot block the
 * window. */
#pragma once

#include "project/project.h"

typedef enum { TH_QUESTION_CHECK, TH_QUESTION_PROBE } ThQuestion;

typedef struct ThInquiry ThInquiry;

/* By then the project has its new verdicts or map. `trouble` is what those do not tell, or NULL. */
typedef void (*ThInquiryEnded)(void *data, const char *trouble);

/* Saves the project first. A check builds the program too, unless it has errors. */
ThInquiry *th_inquiry_start(ThProject *project, ThQuestion question, ThInquiryEnded ended, void *data,
                            GError **error);
/* One that has not ended is stopped, and never calls back. */
void th_inquiry_free(ThInquiry *self);
