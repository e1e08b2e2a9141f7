/* The fields in which an experiment is chosen. */
#pragma once

#include "lab/experiment.h"

/* `changed` takes `owner`. */
GtkWidget *th_lab_form_new(GCallback changed, GtkWidget *owner);
/* Also shows just the fields that bear on it. */
ThExperiment th_lab_form_read(GtkWidget *form);
