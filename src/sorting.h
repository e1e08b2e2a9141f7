/* Sorting arrays of strings by their bytes, so that the order is the same in every locale. */
#pragma once

#include <string.h>

static inline int th_compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}
