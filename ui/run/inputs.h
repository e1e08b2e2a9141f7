/* The values of a program's inputs for its next run. */
#pragma once

#include "project/project.h"

/* A button that drops down the form. Enter in a field activates the action "run.again". */
GtkWidget *th_inputs_button_new(ThProject *project);
/* If an input needs a value, drops down the form with the cursor in its field, and returns true. */
bool th_inputs_ask_for_missing(GtkWidget *button, ThProject *project);

/* Each is NAME=VALUE, as --in takes them or else as --set does. */
char **th_inputs_list(ThProject *project, bool of_files);
void th_inputs_add_options(ThProject *project, GStrvBuilder *command);
