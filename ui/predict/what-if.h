/* The page on which the latest run is predicted for other hosts, beside the network laboratory. */
#pragma once

#include "run/run-page.h"

/* The Run page must be in the same window. */
GtkWidget *th_what_if_new(ThRunPage *run);
