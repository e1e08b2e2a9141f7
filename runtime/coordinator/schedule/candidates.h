/* Choosing the hosts that are considered for a task. */
#pragma once

#include "coordinator/schedule/dispatch.h"

/* The list lasts until the next call. */
ThCandidates th_task_candidates(ThDispatcher *dispatcher, const ThTask *task);
