/* A run's outputs and tables: a list of them all, with the values of scalars, beside the chosen one in full.
 */
#include "arrays/formats.h"
#include "base/interned.h"
#include "views/document-view.h"
#include "views/output-view.h"

#include <glib/gi18n.h>

#define LIST_CHARACTERS 18

typedef struct {
    ThWatch *watch;
    GtkWidget *stack, *sidebar, *list, *pages, *output_view, *document_view;
    guint n_listed; /* The outputs, the tables that the run wrote and, last, any table of its vectors. */
    guint n_records;
    char *chosen_name; /* It is chosen again in the next run. It is empty for a table. */
    bool is_filling;
} ResultsView;

static const char *text_at(const ThArray *array, int64_t element)
{
    return th_interned_at(th_array_element(array, element))->text;
}

static GtkWidget *new_row(const char *title, const char *text, bool is_scalar)
{
    GtkWidget *name = th_line_new(title, "caption-heading");
    GtkWidget *value = th_line_new(text, is_scalar ? "numeric" : "caption dim-label");
    GtkWidget *row = th_box_of(GTK_ORIENTATION_VERTICAL, 0, name, value, NULL);

    gtk_label_set_max_width_chars(GTK_LABEL(name), LIST_CHARACTERS);
    gtk_label_set_max_width_chars(GTK_LABEL(value), LIST_CHARACTERS);
    g_object_set(row, "margin-top", 3, "margin-bottom", 3, "hexpand", FALSE, NULL);
    return row;
}

static GtkWidget *new_output_row(const ThTraceOutput *output)
{
    bool is_scalar = output->view.rank == 0 && output->array && output->type != TH_OBJECT;
    g_autofree char *text = !is_scalar                ? th_name_layout(output)
                            : output->type == TH_FILE ? g_filename_display_basename(text_at(output->array, 0))
                                                      : th_name_briefly(th_element_of(output->array, 0));
    g_autofree char *line = g_strdelimit(g_utf8_make_valid(text, (gssize)strnlen(text, 200)), "\n\r", ' ');

    return new_row(output->name, g_str_equal(line, ".") ? "" : line, is_scalar);
}

static bool is_column(const ThTraceOutput *output)
{
    return output->view.rank == 1 && output->array && output->type <= TH_STRING;
}

/* The largest set of vectors that have one length, if it has several; or NULL. */
static GPtrArray *find_columns(const ThTrace *trace)
{
    GPtrArray *best = NULL;

    for (int first = 0; first < (int)trace->outputs->len; first++) {
        const ThTraceOutput *model = th_trace_output(trace, first);
        g_autoptr(GPtrArray) columns = g_ptr_array_new();
        for (int i = first; is_column(model) && i < (int)trace->outputs->len; i++) {
            if (is_column(th_trace_output(trace, i)) &&
                th_trace_output(trace, i)->view.extents[0] == model->view.extents[0])
                g_ptr_array_add(columns, th_trace_output(trace, i));
        }
        if (columns->len > (best ? best->len : 1)) {
            g_clear_pointer(&best, g_ptr_array_unref);
            best = g_steal_pointer(&columns);
        }
    }
    return best;
}

static void show_columns(ResultsView *self, const char *title, const ThTraceOutput *const *outputs,
                         guint count)
{
    g_autofree const char **headings = g_new0(const char *, count + 1);
    g_autofree const ThArray **columns = g_new(const ThArray *, count);
    g_autofree char *name = g_strconcat(count > 1 ? "table" : title, ".csv", NULL);
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);

    for (guint i = 0; i < count; i++) {
        headings[i] = outputs[i]->name;
        columns[i] = outputs[i]->array;
    }
    th_write_csv_table(stream, headings, columns);
    fclose(stream);
    g_autoptr(GBytes) bytes = g_bytes_new_take(text, size);
    th_document_view_show_bytes(self->document_view, title, name, bytes);
}

/* For strings, files and objects. */
static void show_texts(ResultsView *self, const ThTraceOutput *output)
{
    if (output->type == TH_STRING && output->array && output->view.rank > 0) {
        show_columns(self, output->name, &output, 1);
    } else if (output->type == TH_STRING && output->array) {
        g_autoptr(GBytes) bytes = g_bytes_new(text_at(output->array, 0), strlen(text_at(output->array, 0)));
        g_autofree char *name = g_strconcat(output->name, ".txt", NULL);
        th_document_view_show_bytes(self->document_view, output->name, name, bytes);
    } else {
        int64_t count = output->array ? th_view_count(&output->view) : 1;
        g_autofree const char **paths = g_new0(const char *, count + 1);
        for (int64_t i = 0; i < count; i++)
            paths[i] = output->array ? text_at(output->array, i) : output->path;
        th_document_view_show_files(self->document_view, output->name, paths);
    }
}

/* The one chosen before, or else the first that makes a picture, a plot, or neither. */
static int choose_output(ResultsView *self)
{
    const ThTrace *trace = self->watch->trace;
    int best = 0;

    if (g_strcmp0(self->chosen_name, "") == 0)
        return (int)self->n_listed - 1;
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
    gtk_list_box_select_row(list, NULL);
    th_remove_children(self->list);
    for (int i = 0; i < (int)trace->outputs->len; i++)
        gtk_list_box_append(list, new_output_row(th_trace_output(trace, i)));
    for (guint i = 0; i < trace->tables->len; i++) {
        g_autofree char *name = g_filename_display_basename(g_array_index(trace->tables, const char *, i));
        gtk_list_box_append(list, new_row(name, _("table"), false));
    }
    g_autoptr(GPtrArray) columns = trace->tables->len == 0 ? find_columns(trace) : NULL;
    if (columns)
        gtk_list_box_append(list, new_row(_("Side by Side"), _("table"), false));
    self->n_records = trace->outputs->len + trace->tables->len;
    self->n_listed = self->n_records + (columns != NULL);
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
        self->n_listed = self->n_records = 0;
    } else if (trace && trace->outputs->len + trace->tables->len > self->n_records) {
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

    ThTrace *trace = self->watch->trace;
    guint place = (guint)gtk_list_box_row_get_index(row);
    const ThTraceOutput *record = place < trace->outputs->len ? th_trace_output(trace, (int)place) : NULL;
    g_autoptr(ThOutput) output =
        record && th_type_is_number(record->type) ? th_output_new(trace, (int)place) : NULL;
    if (!self->is_filling) {
        g_free(self->chosen_name);
        self->chosen_name = g_strdup(record ? record->name : "");
    }
    gtk_stack_set_visible_child(GTK_STACK(self->pages), output ? self->output_view : self->document_view);
    th_output_view_show(self->output_view, output);
    if (record && !output) {
        show_texts(self, record);
    } else if (!record && place < self->n_records) {
        const char *path = g_array_index(trace->tables, const char *, place - trace->outputs->len);
        th_document_view_show_files(self->document_view, _("Table"), (const char *[]){path, NULL});
    } else if (!record) {
        g_autoptr(GPtrArray) columns = find_columns(trace);
        show_columns(self, _("Side by Side"), (const ThTraceOutput **)columns->pdata, columns->len);
    }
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
    self->document_view = th_document_view_new(watch);
    self->pages = g_object_new(GTK_TYPE_STACK, "hhomogeneous", FALSE, "vhomogeneous", FALSE, NULL);
    gtk_stack_add_child(GTK_STACK(self->pages), self->output_view);
    gtk_stack_add_child(GTK_STACK(self->pages), self->document_view);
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
        "results-view", th_box_of(GTK_ORIENTATION_HORIZONTAL, 0, self->sidebar, self->pages, NULL));
    th_follow_watch(self->stack, watch, update, self, free_view);
    return self->stack;
}
