/* What `thence draw` runs: a program's graph, or a view of a trace, drawn to a file with no display. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *input, *output;
    const char *view, *seconds; /* Either may be empty. */
    const char *colouring;
    bool dark;
} ThDrawing;

bool th_draw(const ThDrawing *drawing, GError **error);
