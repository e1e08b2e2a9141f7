/* The view in which worms move, with its controls. */
#pragma once

#include "lab/experiment.h"

GtkWidget *th_lab_player_new(void);
/* It starts again, and goes on playing if it was. */
void th_lab_player_show(GtkWidget *player, const ThExperiment *experiment);
