/* The panels of the Pool page. */
#pragma once

#include "panels/panel.h"

/* host-list.c */
GtkWidget *th_host_list_new(ThProject *project);
/* The one that the form shows, or NULL if the pool has none. */
ThElement *th_chosen_host(ThProject *project);
/* Such as "Emulated s390x". */
char *th_describe_kind(const ThElement *element);

GtkWidget *th_host_form_new(ThProject *project);
GtkWidget *th_cost_grid_new(ThProject *project);
GtkWidget *th_map_view_new(ThProject *project);

/* Adds to a panel's summary all that the hosts' measurements are kept under. */
void th_summarise_hosts(ThProject *project, GString *summary);
