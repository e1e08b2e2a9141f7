/* The examples of the welcome page, each with the settings that show it best. */
#pragma once

#include "window.h"

typedef struct {
    const char *name, *title, *lesson; /* The last two are yet to be translated. */
    const char *inputs[3];             /* "name=value". They make the run long enough to watch. */
    const char *probes, *views;        /* As for th_run_page_prepare(). */
} ThExample;

/* It ends with one that has no name. */
extern const ThExample th_examples[];

/* Opens a draft of it, ready to run on four hosts. Returns its window, or NULL. */
ThWindow *th_window_open_example(ThWindow *self, const char *name);
