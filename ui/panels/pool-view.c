/* The pool as a grid: a column for each host, with its slots, and a row of costs for each routine. */
#include "editing/steps.h"
#include "panels/fields.h"
#include "panels/panel.h"
#include "protocol/messages.h"

#include <glib/gi18n.h>
#include <math.h>

#define FIRST_COST_ROW 3
#define SCROLLBAR_ROOM 36

typedef struct {
    ThProject *project;
    ThElement *host, *routine; /* Without a routine, the cell holds the host's slots. */
    guint gesture;
    bool is_busy;
} Cell;

static ThElement *cost_of(const Cell *cell)
{
    TH_FOR_CHILDREN (cost, cell->project->pool->root) {
        if (cost->tag == TH_TAG_COST &&
            g_str_equal(th_element_text_of(cost, "host"), th_element_text_of(cell->host, "name")) &&
            g_str_equal(th_element_text_of(cost, "routine"), th_element_text_of(cell->routine, "name")))
            return cost;
    }
    return NULL;
}

static bool is_sound(const Cell *cell, const char *text)
{
    char *end;
    double cost = g_ascii_strtod(text, &end);

    if (!cell->routine)
        return !text[0] || g_ascii_string_to_unsigned(text, 10, 1, TH_MAX_SLOTS, NULL, NULL);
    return !text[0] || g_str_equal(text, "never") || (!*end && isnormal(cost) && cost > 0);
}

static char *fault_of(const Cell *cell, const char *text)
{
    if (is_sound(cell, text))
        return NULL;
    return cell->routine ? g_strdup(_("A cost is a number above 0, such as 2.5, or “never”"))
                         : g_strdup_printf(_("Slots are a whole number from 1 to %d"), TH_MAX_SLOTS);
}

static void show_cell(GtkWidget *entry)
{
    Cell *cell = g_object_get_data(G_OBJECT(entry), "cell");
    const ThElement *cost = cell->routine ? cost_of(cell) : NULL;
    const char *text = !cell->routine ? th_element_text_of(cell->host, "slots")
                       : cost         ? th_element_text_of(cost, "value")
                                      : "";
    bool was_busy = cell->is_busy;

    cell->is_busy = true;
    if (!was_busy)
        gtk_editable_set_text(GTK_EDITABLE(entry), text);
    cell->is_busy = was_busy;

    g_autofree char *fault = fault_of(cell, text);
    th_set_css_class(entry, "error", fault);
    g_object_set(entry, "secondary-icon-name", fault ? "dialog-error-symbolic" : NULL, "tooltip-text", fault,
                 NULL);
    gtk_accessible_update_property(GTK_ACCESSIBLE(entry), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                   fault ? fault : "", -1);
}

static void on_cell_changed(GtkEditable *entry, Cell *cell)
{
    ThHistory *history = cell->project->history;
    const char *text = gtk_editable_get_text(entry);
    ThElement *cost = cell->routine ? cost_of(cell) : NULL;

    if (cell->is_busy)
        return;
    if (!cell->routine)
        th_edit_set(history, cell->host, "slots", text[0] ? text : NULL);
    else if (cost && !text[0])
        th_edit_delete(history, cost);
    else if (cost)
        th_edit_set(history, cost, "value", text);
    else if (text[0])
        th_edit_add(history, cell->project->pool->root, TH_TAG_COST, "routine",
                    th_element_text_of(cell->routine, "name"), "host", th_element_text_of(cell->host, "name"),
                    "value", text, NULL);
    cell->is_busy = true;
    th_project_commit(cell->project, cell->gesture);
    cell->is_busy = false;
}

static GtkWidget *new_cell(ThProject *project, ThElement *host, ThElement *routine)
{
    Cell *cell = g_memdup2(&(Cell){project, host, routine, th_new_gesture()}, sizeof(Cell));
    GtkWidget *entry =
        g_object_new(GTK_TYPE_ENTRY, "placeholder-text", routine ? "1" : _("automatic"), "width-chars", 12,
                     "max-width-chars", 12, "enable-undo", FALSE, "name", routine ? "cost" : "slots", NULL);
    g_autofree char *label = routine
                                 ? g_strdup_printf(_("Cost of %s on %s"), th_element_text_of(routine, "name"),
                                                   th_element_text_of(host, "name"))
                                 : g_strdup_printf(_("Slots of %s"), th_element_text_of(host, "name"));

    th_set_accessible_label(entry, label);
    th_leave_undo_to_window(entry);
    g_object_set_data_full(G_OBJECT(entry), "cell", cell, g_free);
    g_signal_connect(entry, "changed", G_CALLBACK(on_cell_changed), cell);
    g_signal_connect_object(project, "changed", G_CALLBACK(show_cell), entry, G_CONNECT_SWAPPED);
    show_cell(entry);
    return entry;
}

static void on_add_host(GtkWidget *button)
{
    GtkWidget *panel = gtk_widget_get_ancestor(button, TH_TYPE_PANEL);
    ThProject *project = th_project_around(button);
    ThElement *host = th_add_declaration(project, project->pool->root, TH_TAG_HOST, "host");

    th_edit_set(project->history, host, "virtual", "true");
    th_edit_set(project->history, host, "slots", "1");
    th_project_commit(project, 0);
    th_panel_update(TH_PANEL(panel));
    th_scroll_when_sized(
        gtk_scrolled_window_get_hadjustment(GTK_SCROLLED_WINDOW(th_find_widget(panel, "hosts"))), G_MAXINT);
}

static void add_column(GtkGrid *grid, int column, ThProject *project, ThElement *host)
{
    GtkWidget *name =
        th_row_of(th_name_field_new(project, host, "name", _("Host")), th_delete_button_new(host));
    int row = FIRST_COST_ROW;

    gtk_widget_set_hexpand(name, FALSE);
    gtk_grid_attach(grid, name, column, 0, 1, 1);
    gtk_grid_attach(grid, new_cell(project, host, NULL), column, 1, 1, 1);
    TH_FOR_CHILDREN (routine, project->program->root) {
        if (routine->tag == TH_TAG_ROUTINE)
            gtk_grid_attach(grid, new_cell(project, host, routine), column, row++, 1, 1);
    }
}

static GtkGrid *new_grid(void)
{
    return g_object_new(GTK_TYPE_GRID, "row-spacing", 6, "column-spacing", 12, "halign", GTK_ALIGN_START,
                        "valign", GTK_ALIGN_START, NULL);
}

/* The label is as high as the cells beside it, though they are in another grid. */
static void label_row(GtkGrid *labels, GtkGrid *cells, int row, GtkWidget *label)
{
    g_autoptr(GtkSizeGroup) group = gtk_size_group_new(GTK_SIZE_GROUP_VERTICAL);

    gtk_grid_attach(labels, label, 0, row, 1, 1);
    if (!gtk_grid_get_child_at(cells, 0, row))
        gtk_grid_attach(cells, th_label_new(NULL, NULL), 0, row, 1, 1);
    gtk_size_group_add_widget(group, label);
    gtk_size_group_add_widget(group, gtk_grid_get_child_at(cells, 0, row));
}

/* The hosts scroll sideways, and the rows' labels stay. */
static GtkWidget *new_table(ThProject *project)
{
    GtkGrid *labels = new_grid(), *cells = new_grid();
    GtkWidget *costs = th_label_new(_("Relative costs"), "heading");
    GtkWidget *hosts = th_scroller_new(th_padded(GTK_WIDGET(cells), 2));
    int column = 0, row = FIRST_COST_ROW;

    TH_FOR_CHILDREN (host, project->pool->root) {
        if (host->tag == TH_TAG_HOST)
            add_column(cells, column++, project, host);
    }
    gtk_widget_set_margin_top(costs, 12);
    label_row(labels, cells, 0, th_label_new(_("Host"), "heading"));
    label_row(labels, cells, 1, th_label_new(_("Slots"), "heading"));
    label_row(labels, cells, 2, costs);
    TH_FOR_CHILDREN (routine, project->program->root) {
        if (routine->tag == TH_TAG_ROUTINE)
            label_row(labels, cells, row++, th_label_new(th_element_get(routine, "name"), "code"));
    }
    gtk_widget_set_margin_bottom(GTK_WIDGET(cells), SCROLLBAR_ROOM);
    g_object_set(hosts, "name", "hosts", "hscrollbar-policy", GTK_POLICY_AUTOMATIC, "vscrollbar-policy",
                 GTK_POLICY_NEVER, "overlay-scrolling", FALSE, "hexpand", TRUE, "valign", GTK_ALIGN_START,
                 NULL);
    return th_scroller_new(th_row_of(th_padded(GTK_WIDGET(labels), 2), hosts));
}

static void on_pool_chosen(GtkWidget *panel, const char *path)
{
    g_autoptr(GError) error = NULL;

    if (!th_project_open_pool(th_project_around(panel), path, &error))
        th_show_error(panel, _("Could Not Open the Pool"), error);
}

static void on_open(GtkWidget *button)
{
    th_choose_file(gtk_widget_get_ancestor(button, TH_TYPE_PANEL),
                   (ThFileRequest){_("Open Pool"), _("Pools"), "pool",
                                   .beside = th_project_saved_path(th_project_around(button))},
                   on_pool_chosen);
}

static GtkWidget *new_warning(const GError *error)
{
    g_autofree char *reason = g_utf8_make_valid(error->message, (gssize)strcspn(error->message, "\n"));
    g_autofree char *text =
        g_strdup_printf(_("This is a new pool, since the program’s own cannot be read.\n%s"), reason);

    return th_row_of(gtk_image_new_from_icon_name("dialog-warning-symbolic"),
                     th_paragraph_new(text, "warning"));
}

static GtkWidget *build(ThProject *project)
{
    GtkWidget *add = gtk_button_new_with_mnemonic(_("Add _Host"));
    GtkWidget *open = gtk_button_new_with_mnemonic(_("_Open Pool…"));
    g_autofree char *name = g_filename_display_basename(project->pool->path);
    GtkWidget *heading = th_row_of(th_line_new(name, "title-4"), add, open);
    GtkWidget *about = th_paragraph_new(
        _("Each host is a PVM host on this machine, and runs as many calls at once as it has slots. "
          "A cost says how long a routine takes there, relative to the other hosts; “never” keeps it off "
          "the host. To use the pool, choose it on the Run page."),
        "dim-label");
    GtkWidget *page = th_box_of(GTK_ORIENTATION_VERTICAL, 14, heading, about, new_table(project), NULL);

    g_signal_connect(add, "clicked", G_CALLBACK(on_add_host), NULL);
    g_signal_connect(open, "clicked", G_CALLBACK(on_open), NULL);
    if (project->pool_error)
        gtk_box_insert_child_after(GTK_BOX(page), new_warning(project->pool_error), heading);
    return th_padded(page, 18);
}

static void summarise(ThProject *project, GString *summary)
{
    g_string_append(summary, project->pool->path);
    TH_FOR_CHILDREN (host, project->pool->root) {
        if (host->tag == TH_TAG_HOST)
            g_string_append_printf(summary, " %p", (void *)host);
    }
    TH_FOR_CHILDREN (routine, project->program->root) {
        if (routine->tag == TH_TAG_ROUTINE)
            g_string_append_printf(summary, " %p %s", (void *)routine, th_element_text_of(routine, "name"));
    }
}

GtkWidget *th_pool_view_new(ThProject *project)
{
    return th_panel_new(project, summarise, build);
}
