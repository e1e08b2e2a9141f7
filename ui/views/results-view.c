/* A run's outputs: a list of them all, with the values of scalars, beside the chosen one in full. */
#include "views/output-view.h"

#include <glib/gi18n.h>

#define LIST_CHARACTERS 18

typedef struct {
    ThWatch *watch;
    GtkWidget *stack, *sidebar, *list, *output_view;
    guint n_listed;
    char *chosen_name; /* It is chosen again in the next run. */
    bool is_filling;
} ResultsView;

static GtkWidget *new_row(const ThTraceOutput *output)
{
    bool is_scalar = output->view.rank == 0 && output->array;
    g_autofree char *text =
        is_scalar ? th_name_briefly(th_element_of(output->array, 0)) : th_name_layout(output);
    GtkWidget *name = th_line_new(output->name, "caption-heading");
    GtkWidget *value = th_line_new(text, is_scalar ? "numeric" : "caption dim-label");
    GtkWidget *row = th_box_of(GTK_ORIENTATION_VERTICAL, 0, name, value, NULL);

    gtk_label_set_max_width_chars(GTK_LABEL(name), LIST_CHARACTERS);
    gtk_label_set_max_width_chars(GTK_LABEL(value), LIST_CHARACTERS);
    g_object_set(row, "margin-top", 3, "margin-bottom", 3, "hexpand", FALSE, NULL);
    return row;
}

/* The one chosen before, or else the first that makes a picture, a plot, or neither. */
static int choose_output(ResultsView *self)
{
    const ThTrace *trace = self->watch->trace;
    int best = 0;

    for (int i = 0; i < (int)trace->outputs->len; i++) {
        const ThTraceOutput *output = th_trace_output(trace, i);
        if (g_strcmp0(output->name, self->chosen_name) == 0)
            return i;
        if (th_view_count(&output->view) > 0 &&
            MIN(output->view.rank, 2) > th_trace_output(trace, best)->view.rank)
            best = i;
    }
    return best;
}

static void list_outputs(ResultsView *self)
{
    const ThTrace *trace = self->watch->trace;
    GtkListBox *list = GTK_LIST_BOX(self->list);

    self->is_filling = true;
    for (; self->n_listed < trace->outputs->len; self->n_listed++)
        gtk_list_box_append(list, new_row(th_trace_output(trace, (int)self->n_listed)));
    gtk_list_box_select_row(list, gtk_list_box_get_row_at_index(list, choose_output(self)));
    self->is_filling = false;
    gtk_widget_set_visible(self->sidebar, self->n_listed > 1);
}

static void explain_absence(ResultsView *self)
{
    const ThTrace *trace = self->watch->trace;

    if (!trace || trace->state == TH_TRACE_GROWING)
        th_show_notice(self->stack, _("No Results Yet"),
                       _("The program’s outputs are shown here when a run ends."));
    else if (trace->state == TH_TRACE_SUCCEEDED)
        th_show_notice(self->stack, _("No Outputs"), _("To see a result here, give the program an output."));
    else
        th_show_notice(self->stack, _("No Results"), _("The run did not finish."));
}

static void update(void *view, ThWatchChange changes)
{
    ResultsView *self = view;
    const ThTrace *trace = self->watch->trace;

    if (changes & TH_WATCH_TRACE) {
        gtk_list_box_select_row(GTK_LIST_BOX(self->list), NULL);
        th_remove_children(self->list);
        th_output_view_show(self->output_view, NULL);
        self->n_listed = 0;
    } else if (trace && trace->outputs->len > self->n_listed) {
        list_outputs(self);
    }
    if (self->n_listed > 0)
        th_show_notice(self->stack, NULL, NULL);
    else
        explain_absence(self);
}

static void on_row_selected(GtkListBox *list, GtkListBoxRow *row, void *view)
{
    ResultsView *self = view;
    if (!row)
        return;

    g_autoptr(ThOutput) output = th_output_new(self->watch->trace, gtk_list_box_row_get_index(row));
    if (!self->is_filling) {
        g_free(self->chosen_name);
        self->chosen_name = g_strdup(output->record.name);
    }
    th_output_view_show(self->output_view, output);
}

static void free_view(void *view)
{
    g_free(((ResultsView *)view)->chosen_name);
    g_free(view);
}

GtkWidget *th_results_view_new(ThWatch *watch)
{
    ResultsView *self = g_new0(ResultsView, 1);

    self->watch = watch;
    self->output_view = th_output_view_new(watch);
    self->list =
        g_object_new(GTK_TYPE_LIST_BOX, "name", "outputs", "selection-mode", GTK_SELECTION_BROWSE, NULL);
    gtk_widget_add_css_class(self->list, "navigation-sidebar");
    th_set_accessible_label(self->list, _("Outputs"));
    g_signal_connect(self->list, "row-selected", G_CALLBACK(on_row_selected), self);

    GtkWidget *scroller = th_scroller_new(self->list);
    g_object_set(scroller, "propagate-natural-width", TRUE, "hexpand", FALSE, "width-request", 96, NULL);
    self->sidebar =
        th_box_of(GTK_ORIENTATION_HORIZONTAL, 0, scroller, gtk_separator_new(GTK_ORIENTATION_VERTICAL), NULL);
    self->stack = th_notice_stack_new(
        "results-view", th_box_of(GTK_ORIENTATION_HORIZONTAL, 0, self->sidebar, self->output_view, NULL));
    th_follow_watch(self->stack, watch, update, self, free_view);
    return self->stack;
}
