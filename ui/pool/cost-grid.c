/* For each routine and host, the cost that the user gives, and under it the times that runs have learned. */
#include "editing/steps.h"
#include "panels/fields.h"
#include "pool/measurements.h"
#include "pool/parts.h"
#include "pool/table.h"
#include "trace/trace.h"

#include <glib/gi18n.h>
#include <math.h>

typedef struct {
    ThProject *project;
    ThElement *host, *routine;
    guint gesture;
    bool is_busy;
} Cell;

static ThElement *cost_of(const Cell *cell)
{
    TH_FOR_CHILDREN (cost, cell->project->pool->root) {
        if (cost->tag == TH_TAG_COST &&
            g_str_equal(th_element_text_of(cost, "host"), th_pool_element_name(cell->host)) &&
            g_str_equal(th_element_text_of(cost, "routine"), th_element_text_of(cell->routine, "name")))
            return cost;
    }
    return NULL;
}

static bool is_sound(const char *text)
{
    char *end;
    double cost = g_ascii_strtod(text, &end);

    return !text[0] || g_str_equal(text, "never") || (!*end && isnormal(cost) && cost > 0);
}

static void show_cell(GtkWidget *entry)
{
    Cell *cell = g_object_get_data(G_OBJECT(entry), "cell");
    const ThElement *cost = cost_of(cell);
    const char *text = cost ? th_element_text_of(cost, "value") : "";
    const char *fault = is_sound(text) ? NULL : _("A cost is a number above 0, such as 2.5, or “never”");
    bool was_busy = cell->is_busy;

    cell->is_busy = true;
    if (!was_busy)
        gtk_editable_set_text(GTK_EDITABLE(entry), text);
    cell->is_busy = was_busy;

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
    ThElement *cost = cost_of(cell);

    if (cell->is_busy)
        return;
    if (cost && !text[0])
        th_edit_delete(history, cost);
    else if (cost)
        th_edit_set(history, cost, "value", text);
    else if (text[0])
        th_edit_add(history, cell->project->pool->root, TH_TAG_COST, "routine",
                    th_element_text_of(cell->routine, "name"), "host", th_pool_element_name(cell->host),
                    "value", text, NULL);
    cell->is_busy = true;
    th_project_commit(cell->project, cell->gesture);
    cell->is_busy = false;
}

static GtkWidget *new_cell(ThProject *project, ThElement *host, ThElement *routine)
{
    Cell *cell = g_memdup2(&(Cell){project, host, routine, th_new_gesture()}, sizeof(Cell));
    GtkWidget *entry = g_object_new(GTK_TYPE_ENTRY, "placeholder-text", _("automatic"), "width-chars", 10,
                                    "max-width-chars", 10, "enable-undo", FALSE, "name", "cost", NULL);
    g_autofree char *label = g_strdup_printf(_("Cost of %s on %s"), th_element_text_of(routine, "name"),
                                             th_pool_element_name(host));

    th_set_accessible_label(entry, label);
    th_leave_undo_to_window(entry);
    g_object_set_data_full(G_OBJECT(entry), "cell", cell, g_free);
    g_signal_connect(entry, "changed", G_CALLBACK(on_cell_changed), cell);
    g_signal_connect_object(project, "changed", G_CALLBACK(show_cell), entry, G_CONNECT_SWAPPED);
    show_cell(entry);
    return entry;
}

static void show_whether_overridden(GtkWidget *time, GtkEditable *entry)
{
    bool is_overridden = gtk_editable_get_text(entry)[0] != '\0';

    th_set_css_class(time, "overridden", is_overridden);
    gtk_widget_set_tooltip_text(time, is_overridden ? _("Not used: your cost overrides it") : NULL);
}

static GtkWidget *new_time(double seconds, GtkWidget *entry)
{
    g_autofree char *text = seconds > 0 ? th_format_time((ThTime)(MIN(seconds, 1e9) * 1e9)) : g_strdup("–");
    GtkWidget *time = th_label_new(text, seconds > 0 ? "numeric inset" : "dim-label inset");

    if (seconds == 0)
        return time;
    gtk_widget_set_name(time, "learned");
    g_signal_connect_object(entry, "changed", G_CALLBACK(show_whether_overridden), time, G_CONNECT_SWAPPED);
    show_whether_overridden(time, GTK_EDITABLE(entry));
    return time;
}

/* A call's size class is the number of bits in the size of its arrays. */
static GtkWidget *new_size_label(int size_class)
{
    g_autofree char *limit = g_format_size((guint64)1 << size_class);
    g_autofree char *text =
        size_class > 0 ? g_strdup_printf(_("learned, for data under %s"), limit) : g_strdup(_("learned"));

    return th_label_new(text, "dim-label caption inset");
}

/* Adds no row if none of the hosts has a time. */
static bool add_learned_row(ThTable table, int row, int entries_row, ThProject *project, const char *routine,
                            int size_class)
{
    g_autoptr(GPtrArray) hosts = th_project_hosts(project);
    g_autofree double *seconds = g_new(double, hosts->len);
    bool has_time = false;

    for (guint i = 0; i < hosts->len; i++) {
        ThPoolHost *host = th_host_identity(hosts->pdata[i]);
        seconds[i] = th_timings_get(project->timings.file, routine, size_class, host);
        has_time |= seconds[i] > 0;
        th_pool_host_free(host);
    }
    if (!has_time)
        return false;
    for (int i = 0; i < (int)hosts->len; i++)
        gtk_grid_attach(table.cells, new_time(seconds[i], gtk_grid_get_child_at(table.cells, i, entries_row)),
                        i, row, 1, 1);
    th_table_label_row(table, row, new_size_label(size_class));
    return true;
}

static GtkWidget *new_table(ThProject *project)
{
    g_autoptr(GPtrArray) hosts = th_project_hosts(project);
    ThTable table = th_table_new(hosts, 0);
    int row = 1;

    TH_FOR_CHILDREN (routine, project->program->root) {
        if (routine->tag != TH_TAG_ROUTINE)
            continue;
        const char *name = th_element_text_of(routine, "name");
        int entries_row = row++;
        for (guint i = 0; i < hosts->len; i++)
            gtk_grid_attach(table.cells, new_cell(project, hosts->pdata[i], routine), (int)i, entries_row, 1,
                            1);
        th_table_label_row(table, entries_row, th_label_new(name, "code"));
        for (int size = 0; project->timings.file && size < TH_N_SIZE_CLASSES; size++) {
            if (th_timings_have(project->timings.file, name, size))
                row += add_learned_row(table, row, entries_row, project, name, size);
        }
    }
    return th_table_finish(table);
}

static GtkWidget *build(ThProject *project)
{
    if (!th_element_child(project->program->root, TH_TAG_ROUTINE))
        return g_object_new(ADW_TYPE_STATUS_PAGE, "title", _("No Routines"), "description",
                            _("Each routine of the program will have a cost on each host."), NULL);

    GtkWidget *about = th_paragraph_new(
        _("Runs on the pool learn how long a call takes on each host, and place calls by that. A cost that "
          "you enter overrides what is learned: it says how long the routine takes there, relative to the "
          "other hosts, and “never” keeps it off the host."),
        "dim-label");
    return th_scroller_new(
        th_padded(th_box_of(GTK_ORIENTATION_VERTICAL, 18, about, new_table(project), NULL), 18));
}

static void summarise(ThProject *project, GString *summary)
{
    g_string_append_printf(summary, "%u", project->timings.edition);
    th_summarise_hosts(project, summary);
    TH_FOR_CHILDREN (routine, project->program->root) {
        if (routine->tag == TH_TAG_ROUTINE)
            g_string_append_printf(summary, " %p %s", (void *)routine, th_element_text_of(routine, "name"));
    }
}

GtkWidget *th_cost_grid_new(ThProject *project)
{
    return th_panel_new(project, summarise, build);
}
