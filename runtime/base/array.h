/* A whole array as the launcher has it: a program's input or output. */
#pragma once

#include "base/array-file.h"
#include "protocol/strided.h"

#include <glib.h>

typedef struct {
    ThType type;
    bool column_major;
    ThView view;
    char *data;
    ThArrayFile *file; /* A large one may have this in place of data. */
} ThArray;

/* The bytes of an array with these extents, or -1 if that overflows. */
int64_t th_array_bytes(ThType type, int rank, const int64_t *extents);

/* The elements start undefined. Fails if they do not fit in memory. */
ThArray *th_array_new(ThType type, int rank, const int64_t *extents, bool column_major, GError **error);
/* For one whose like is in memory already. It starts as zeros, and an open extent counts as 0. */
ThArray *th_array_new_small(ThType type, const ThView *shape, bool column_major);
/* Takes over the reference. */
ThArray *th_array_new_in_file(ThArrayFile *file);
/* Brings its elements into memory, unless they are there. */
bool th_array_load(ThArray *array, GError **error);
/* Passes on its elements, wherever they are. */
bool th_array_pour(const ThArray *array, ThTakeBytes take, void *data, GError **error);
/* A copy with elements of that type, by the language's rules for storing. */
ThArray *th_array_convert(const ThArray *from, ThType type, GError **error);
/* A copy in that order. */
ThArray *th_array_reorder(const ThArray *array, bool column_major);
void th_array_free(ThArray *array);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThArray, th_array_free)

static inline void *th_array_element(const ThArray *array, int64_t offset)
{
    return array->data + (size_t)offset * th_type_size(array->type);
}

/* As NumPy would print it, but for the lone comma: "(3, 4)", "(3)", "()". */
char *th_format_shape(int rank, const int64_t *extents);
