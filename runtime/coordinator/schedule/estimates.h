/* Estimating what a task would cost on a host. */
#pragma once

#include "coordinator/schedule/dispatch.h"

/* Gives a call its class of costs, if it could go to any slot. */
void th_task_classify(ThTask *task);
bool th_task_is_short(const ThTask *task);
ThEstimate th_task_estimate(const ThDispatcher *dispatcher, const ThTask *task, int host);
/* The task is about to be sent on that estimate. */
void th_task_book_links(ThDispatcher *dispatcher, const ThTask *task, const ThEstimate *estimate);
