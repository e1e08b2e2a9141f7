/* Turning `hits += f(i)` or `hits = hits + f(i)` in a fan, which would race, into a reduction. */
#pragma once

#include "editing/history.h"

/* It also knows `best = max(best, …)`, and `min`. */
bool th_can_become_reduction(const ThElement *node);
/* Returns the innermost fan that it has given a reduction. */
ThElement *th_edit_make_reduction(ThHistory *history, ThElement *node);
