/* The chart of latency against load, or of a collective's time against its size, with a curve for each
 * experiment. */
#pragma once

#include "lab/experiment.h"

GtkWidget *th_lab_curves_new(void);
/* It is what the buttons will measure. */
void th_lab_curves_offer(GtkWidget *curves, const ThExperiment *experiment);
