/* The views of a run that are about its hosts. Each keeps a reference to the watch, and follows it. */
#pragma once

#include "watch/watch.h"

/* A lane for each slot, over utilisation and bandwidth, all on one axis of time. */
GtkWidget *th_space_time_new(ThWatch *watch);
/* The hosts and the links between them or, for a prediction, the network that was modelled. */
GtkWidget *th_network_or_topology_new(ThWatch *watch);
/* What each host has sent to each other. */
GtkWidget *th_traffic_matrix_new(ThWatch *watch);

/* Their charts' types, which need no display. */
GType th_topology_view_get_type(void);
GType th_traffic_matrix_get_type(void);
