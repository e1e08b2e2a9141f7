/* A whole array in the launcher's memory: a program's input or output. */
#pragma once

#include "protocol/strided.h"

#include <glib.h>

typedef struct {
    ThType type;
    bool column_major;
    ThView view;
    char *data;
} ThArray;

/* The bytes of an array with these extents, or -1 if that overflows. */
int64_t th_array_bytes(ThType type, int rank, const int64_t *extents);

/* The elements start undefined. Fails if they do not fit in memory. */
ThArray *th_array_new(ThType type, int rank, const int64_t *extents, bool column_major, GError **error);
void th_array_free(ThArray *array);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThArray, th_array_free)

/* As NumPy would print it, but for the lone comma: "(3, 4)", "(3)", "()". */
char *th_format_shape(int rank, const int64_t *extents);
