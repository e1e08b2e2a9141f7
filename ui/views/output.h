/* One of a run's outputs, read and saved without holding up the window. */
#pragma once

#include "views/slice.h"

typedef struct {
    ThTrace *trace;
    ThTraceOutput record; /* Its array is NULL until it has been loaded. */
    ThArray *loaded;
} ThOutput;

ThOutput *th_output_new(ThTrace *trace, int number);
ThOutput *th_output_ref(ThOutput *output);
void th_output_unref(ThOutput *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ThOutput, th_output_unref)

/* From the file that the run saved. */
void th_output_load(ThOutput *output, GCancellable *cancellable, GAsyncReadyCallback loaded, void *data);
bool th_output_load_finish(GAsyncResult *result, GError **error);

/* In the format that the path ends in; for .png, the slice as it is drawn. A failure is shown near `owner`.
 */
void th_output_save(ThOutput *output, const ThSlice *slice, const char *path, GtkWidget *owner);
