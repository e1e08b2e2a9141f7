/* Putting first the tasks that head the longest chains of work. */
#pragma once

#include "coordinator/schedule/dispatch.h"

/* Sets the priority of every task; none may be in a heap. */
void th_rank_tasks(ThDispatcher *dispatcher);
