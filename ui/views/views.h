/* The views of a run that are about its program. Each keeps a reference to the watch, and follows it. */
#pragma once

#include "watch/watch.h"

GtkWidget *th_live_graph_new(ThWatch *watch);
/* The graph unrolled, with a box for each call. */
GtkWidget *th_calls_view_new(ThWatch *watch);
/* Which host has each tile of an array, and which tiles the running calls use. */
GtkWidget *th_arrays_view_new(ThWatch *watch);
GtkWidget *th_probes_view_new(ThWatch *watch);
GtkWidget *th_results_view_new(ThWatch *watch);
/* What routines printed, and what Thence had to say. */
GtkWidget *th_console_view_new(ThWatch *watch);
/* Why the run was not faster. */
GtkWidget *th_analysis_view_new(ThWatch *watch);
/* This run beside the one before. */
GtkWidget *th_comparison_view_new(ThWatch *watch);
/* The calls that are halted at the cursor, with their arguments. */
GtkWidget *th_halts_view_new(ThWatch *watch);

/* run-legend.c. It explains the marks of all the views. */
GtkWidget *th_run_legend_button_new(ThWatch *watch);
/* export-button.c. It saves the widget as it looks or, for a notebook, the tab in front. */
GtkWidget *th_export_button_new(GtkWidget *subject);
