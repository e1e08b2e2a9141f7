/* Reuse Results: whether runs use the editor's cache, and marking the nodes that will run again. */
#pragma once

#include "project/project.h"

GtkWidget *th_reuse_button_new(ThProject *project);
void th_reuse_add_options(const ThProject *project, GStrvBuilder *command);
