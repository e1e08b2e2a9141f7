/* Copying and packing views, with the inner dimensions merged where they are contiguous. */
#include "protocol/strided.h"

#include <string.h>

/* Transposing in squares of this many elements keeps both sides in the first-level cache. */
#define TILE 32

typedef struct {
    int64_t extent;
    ptrdiff_t to;
    ptrdiff_t from;
} Axis;

void th_view_make_dense(ThView *view, bool column_major)
{
    uint64_t stride = 1; /* Unsigned, because the other extents of an empty array may be anything. */
    for (int i = 0; i < view->rank; i++) {
        int d = column_major ? i : view->rank - 1 - i;
        view->strides[d] = (int64_t)stride;
        stride *= (uint64_t)view->extents[d];
    }
}

int64_t th_view_count(const ThView *view)
{
    uint64_t count = 1;
    for (int d = 0; d < view->rank; d++)
        count *= (uint64_t)view->extents[d];
    return (int64_t)count;
}

bool th_view_fits(const ThView *view, int64_t offset, int64_t count)
{
    int64_t last = offset;
    int64_t most_bytes = TH_MAX_ELEMENT_SIZE; /* With a stride of 0, `count` does not bound the view's own. */
    for (int d = 0; d < view->rank; d++) {
        int64_t reach;
        if (view->extents[d] < 1 || view->strides[d] < 0 ||
            view->strides[d] > INT64_MAX / TH_MAX_ELEMENT_SIZE ||
            __builtin_mul_overflow(most_bytes, view->extents[d], &most_bytes) ||
            __builtin_mul_overflow(view->extents[d] - 1, view->strides[d], &reach) ||
            __builtin_add_overflow(last, reach, &last))
            return false;
    }
    return offset >= 0 && last < count;
}

bool th_view_has_strides(const ThView *view, const int64_t *strides)
{
    for (int d = 0; d < view->rank; d++) {
        if (view->extents[d] > 1 && view->strides[d] != strides[d])
            return false;
    }
    return true;
}

/* Inlined with a constant size, the memcpy becomes one move. */
static inline void copy_each(char *to, const char *from, Axis axis, size_t size)
{
    for (ptrdiff_t i = 0; i < axis.extent; i++)
        memcpy(to + i * axis.to, from + i * axis.from, size);
}

static void copy_line(char *to, const char *from, Axis axis, size_t size)
{
    if (axis.to == (ptrdiff_t)size && axis.from == (ptrdiff_t)size)
        memcpy(to, from, (size_t)axis.extent * size);
    else if (size == 8)
        copy_each(to, from, axis, 8);
    else if (size == 4)
        copy_each(to, from, axis, 4);
    else
        copy_each(to, from, axis, size);
}

static void transpose(char *to, const char *from, Axis outer, Axis inner, size_t size)
{
    for (ptrdiff_t top = 0; top < outer.extent; top += TILE) {
        for (ptrdiff_t left = 0; left < inner.extent; left += TILE) {
            Axis line = {inner.extent - left < TILE ? inner.extent - left : TILE, inner.to, inner.from};
            for (ptrdiff_t i = top; i < top + TILE && i < outer.extent; i++)
                copy_line(to + i * outer.to + left * inner.to, from + i * outer.from + left * inner.from,
                          line, size);
        }
    }
}

static void copy_axes(char *to, const char *from, const Axis *axes, int n_axes, size_t size)
{
    if (n_axes == 0) {
        memcpy(to, from, size);
    } else if (n_axes == 1) {
        copy_line(to, from, axes[0], size);
    } else if (n_axes == 2 && axes[0].from < axes[1].from) {
        transpose(to, from, axes[0], axes[1], size);
    } else {
        for (ptrdiff_t i = 0; i < axes->extent; i++)
            copy_axes(to + i * axes->to, from + i * axes->from, axes + 1, n_axes - 1, size);
    }
}

void th_view_copy(void *to, const int64_t *to_strides, const void *from, const ThView *view, size_t size)
{
    Axis axes[TH_MAX_RANK];
    int n_axes = 0;

    /* Sorted so that the target is written in address order. */
    for (int d = 0; d < view->rank; d++) {
        if (view->extents[d] == 0)
            return;
        if (view->extents[d] == 1)
            continue;
        Axis axis = {view->extents[d], (ptrdiff_t)(to_strides[d] * (int64_t)size),
                     (ptrdiff_t)(view->strides[d] * (int64_t)size)};
        int place = n_axes++;
        for (; place > 0 && axes[place - 1].to < axis.to; place--)
            axes[place] = axes[place - 1];
        axes[place] = axis;
    }

    /* Rows that follow each other on both sides make one longer row. */
    for (; n_axes > 1; n_axes--) {
        Axis *outer = &axes[n_axes - 2];
        Axis inner = axes[n_axes - 1];
        if (outer->to != inner.to * inner.extent || outer->from != inner.from * inner.extent)
            break;
        *outer = (Axis){outer->extent * inner.extent, inner.to, inner.from};
    }
    copy_axes(to, from, axes, n_axes, size);
}

void th_view_pack(void *to, const void *from, const ThView *view, size_t size, int64_t first, int64_t count)
{
    int last = view->rank - 1;
    int64_t width = last < 0 ? 1 : view->extents[last];
    int64_t stride = last < 0 ? 1 : view->strides[last];
    char *next = to;

    while (count > 0) {
        int64_t offset = 0;
        int64_t rest = first;
        for (int d = last; d >= 0; d--) {
            offset += rest % view->extents[d] * view->strides[d];
            rest /= view->extents[d];
        }
        int64_t length = width - first % width < count ? width - first % width : count;
        Axis line = {length, (ptrdiff_t)size, (ptrdiff_t)(stride * (int64_t)size)};
        copy_line(next, (const char *)from + (size_t)offset * size, line, size);
        next += (size_t)length * size;
        first += length;
        count -= length;
    }
}
