/* A grid with a column for each host. The columns scroll sideways, and the rows' labels stay. */
#pragma once

#include "panels/widgets.h"

typedef struct {
    GtkGrid *labels, *cells;
} ThTable;

/* Row 0 has the hosts' names. */
ThTable th_table_new(const GPtrArray *hosts, float name_alignment);
/* Comes after the row's cells. */
void th_table_label_row(ThTable table, int row, GtkWidget *label);
GtkWidget *th_table_finish(ThTable table);

/* A label that is cut short if the name is long. */
GtkWidget *th_host_label_new(const char *name, const char *classes);
