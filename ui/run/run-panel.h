/* Running the program: a form for its inputs, a console, and its outputs. The run is a child `thence run`, so
 * nothing that it does can block or harm the window. */
#pragma once

#include "project/project.h"

#define TH_TYPE_RUN_PANEL (th_run_panel_get_type())
G_DECLARE_FINAL_TYPE(ThRunPanel, th_run_panel, TH, RUN_PANEL, GtkBox)

/* The signal "state-changed" says that a run has started or ended. */
GtkWidget *th_run_panel_new(ThProject *project);

/* The project must have been saved. */
void th_run_panel_start(ThRunPanel *self);
void th_run_panel_stop(ThRunPanel *self);
bool th_run_panel_is_running(ThRunPanel *self);

/* inputs.c */
GtkWidget *th_inputs_new(ThProject *project);
void th_inputs_add_options(ThProject *project, GStrvBuilder *command);

/* outputs.c. The first has each output written to the desk; the second shows what was written there. */
void th_outputs_add_options(ThProject *project, GStrvBuilder *command);
void th_outputs_show(ThProject *project, GtkBox *box);

/* console.c */
void th_console_append(GtkTextView *console, const char *bytes, gsize length);
/* Takes the errors and warnings that name a file and a line as the project's remarks. */
void th_console_collect_remarks(GtkTextView *console, ThProject *project);
