/* Laying out a table whose columns scroll under fixed labels. */
#include "pool/table.h"

#include "model/element.h"
#include "pool/pool.h"

#define SCROLLBAR_ROOM 24
#define LONGEST_NAME 12

GtkWidget *th_host_label_new(const char *name, const char *classes)
{
    GtkWidget *label = th_label_new(name, classes);

    if (g_utf8_strlen(name, -1) > LONGEST_NAME)
        g_object_set(label, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, "width-chars", LONGEST_NAME,
                     "max-width-chars", LONGEST_NAME, "tooltip-text", name, NULL);
    return label;
}

static GtkGrid *new_grid(void)
{
    return g_object_new(GTK_TYPE_GRID, "row-spacing", 4, "column-spacing", 4, "halign", GTK_ALIGN_START,
                        "valign", GTK_ALIGN_START, NULL);
}

ThTable th_table_new(const GPtrArray *hosts, float name_alignment)
{
    ThTable table = {new_grid(), new_grid()};

    for (guint i = 0; i < hosts->len; i++) {
        GtkWidget *name = th_host_label_new(th_pool_element_name(hosts->pdata[i]), "inset");
        gtk_label_set_xalign(GTK_LABEL(name), name_alignment);
        gtk_grid_attach(table.cells, name, (int)i, 0, 1, 1);
    }
    th_table_label_row(table, 0, th_label_new(NULL, NULL));
    return table;
}

/* The label is as high as the cells beside it, though they are in another grid. */
void th_table_label_row(ThTable table, int row, GtkWidget *label)
{
    g_autoptr(GtkSizeGroup) group = gtk_size_group_new(GTK_SIZE_GROUP_VERTICAL);

    gtk_grid_attach(table.labels, label, 0, row, 1, 1);
    if (!gtk_grid_get_child_at(table.cells, 0, row))
        gtk_grid_attach(table.cells, th_label_new(NULL, NULL), 0, row, 1, 1);
    gtk_size_group_add_widget(group, label);
    gtk_size_group_add_widget(group, gtk_grid_get_child_at(table.cells, 0, row));
}

GtkWidget *th_table_finish(ThTable table)
{
    GtkWidget *columns = th_scroller_new(th_padded(GTK_WIDGET(table.cells), 2));

    gtk_widget_set_margin_bottom(GTK_WIDGET(table.cells), SCROLLBAR_ROOM);
    g_object_set(columns, "hscrollbar-policy", GTK_POLICY_AUTOMATIC, "vscrollbar-policy", GTK_POLICY_NEVER,
                 "overlay-scrolling", FALSE, "hexpand", TRUE, "vexpand", FALSE, NULL);
    return th_box_of(GTK_ORIENTATION_HORIZONTAL, 12, th_padded(GTK_WIDGET(table.labels), 2), columns, NULL);
}
