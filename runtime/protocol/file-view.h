/* Reading and writing a view of an array that lies in a file. */
#pragma once

#include "protocol/messages.h"

typedef struct {
    int descriptor;
    int64_t start; /* Of the view's first element, in bytes. */
    ThView view;   /* Its strides fall from first to last. */
    size_t size;   /* Of an element. */
} ThFileView;

/* In memory the elements are dense and row-major. Both return an errno, or 0; ENODATA is for a file that ends
 * too soon. The second writes only so many of the view's elements, from `first` on. */
int th_file_view_read(const ThFileView *file, void *to);
int th_file_view_write(const ThFileView *file, int64_t first, int64_t count, const void *from);

/* Likewise, for bytes that are adjacent. */
int th_write_at(int descriptor, const void *bytes, int64_t count, int64_t position);

/* As messages.h has it. The second returns the path, and needs the size. */
void th_put_file_view(ThWriter *writer, const char *path, const ThFileView *file);
const char *th_get_file_view(ThReader *reader, ThFileView *file);

/* How many of its elements at a time are adjacent. */
int64_t th_view_run_length(const ThView *view);
