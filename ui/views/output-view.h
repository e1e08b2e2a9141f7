/* One output in full, under a bar for choosing how to see it and for saving it. */
#pragma once

#include "views/output.h"

GtkWidget *th_output_view_new(ThWatch *watch);
/* `output` may be NULL. */
void th_output_view_show(GtkWidget *view, ThOutput *output);

/* "float64, 3 × 4" */
char *th_name_layout(const ThTraceOutput *output);
