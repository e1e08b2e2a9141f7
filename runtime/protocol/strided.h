/* Copying between rectangular views of arrays. Strides count elements; a source stride of 0 repeats one. */
#pragma once

#include "protocol/types.h"

typedef struct {
    int rank;
    int64_t extents[TH_MAX_RANK];
    int64_t strides[TH_MAX_RANK];
} ThView;

/* Sets the strides of a dense array from its extents. */
void th_view_make_dense(ThView *view, bool column_major);

int64_t th_view_count(const ThView *view);

/* Whether a view that starts at `offset` stays within an array of `count` elements. */
bool th_view_fits(const ThView *view, int64_t offset, int64_t count);

/* Whether `strides` would address the same elements as the view's own. */
bool th_view_has_strides(const ThView *view, const int64_t *strides);

void th_view_copy(void *to, const int64_t *to_strides, const void *from, const ThView *view, size_t size);

/* Copies elements `first` to `first + count` of the view, counted in row-major order, to dense memory. */
void th_view_pack(void *to, const void *from, const ThView *view, size_t size, int64_t first, int64_t count);
